// SPDX-License-Identifier: GPL-2.0
/* Which NUMA node a CPU is on. */
#include <glob.h>
#include <sched.h>

#include "control/numa.h"

#define NODES	"/sys/devices/system/node/"

int *ksled__cpu_nodes(u32 nr_cpus)
{
	int *nodes = calloc(nr_cpus, sizeof(*nodes));
	glob_t links = {};

	if (!nodes)
		return NULL;
	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		nodes[cpu] = NO_NODE;

	glob(NODES "node[0-9]*/cpu[0-9]*", GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char *rest;
		long node = strtol(links.gl_pathv[i] + strlen(NODES "node"), &rest, 10);
		unsigned long cpu = strtoul(rest + strlen("/cpu"), NULL, 10);

		if (cpu < nr_cpus)
			nodes[cpu] = (int)node;
	}
	globfree(&links);
	return nodes;
}

void ksled__keep_to_node(pthread_t thread, const int *nodes, u32 nr_cpus, int node)
{
	cpu_set_t set[FILE_MAX_CPUS / CPU_SETSIZE];

	if (node == NO_NODE || sched_getaffinity(0, sizeof(set), set))
		return;
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		if (nodes[cpu] != node)
			CPU_CLR_S(cpu, sizeof(set), set);
	}
	/* An empty set is refused, and changes nothing. */
	pthread_setaffinity_np(thread, sizeof(set), set);
}
