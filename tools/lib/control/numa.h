/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_NUMA_H
#define KSLED_LIB_NUMA_H

#include <sched.h>

#include "file/format.h"

#define NO_NODE		(-1)

struct cpus {
	cpu_set_t set[FILE_MAX_CPUS / CPU_SETSIZE];
};

/* Each CPU's node, or NO_NODE. The caller frees the array. NULL if memory is short. */
int *ksled__cpu_nodes(u32 nr_cpus);
/* Those of our CPUs that are on @node. Returns false if there are none. */
bool ksled__node_cpus(const int *nodes, u32 nr_cpus, int node, struct cpus *cpus);

#endif /* KSLED_LIB_NUMA_H */
