/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_NUMA_H
#define KSLED_LIB_NUMA_H

#include <pthread.h>

#include "file/format.h"

#define NO_NODE		(-1)

/* Each CPU's node, or NO_NODE. The caller frees the array. NULL if memory is short. */
int *ksled__cpu_nodes(u32 nr_cpus);
/* Keep @thread to those of our CPUs that are on @node, if there are any. */
void ksled__keep_to_node(pthread_t thread, const int *nodes, u32 nr_cpus, int node);

#endif /* KSLED_LIB_NUMA_H */
