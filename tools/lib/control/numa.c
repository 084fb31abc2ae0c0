// SPDX-License-Identifier: GPL-2.0
/* Which NUMA node a CPU is on. */
#include <glob.h>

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

bool ksled__node_cpus(const int *nodes, u32 nr_cpus, int node, struct cpus *cpus)
{
	if (node == NO_NODE || sched_getaffinity(0, sizeof(*cpus), cpus->set))
		return false;
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		if (nodes[cpu] != node)
			CPU_CLR_S(cpu, sizeof(*cpus), cpus->set);
	}
	return CPU_COUNT_S(sizeof(*cpus), cpus->set);
}
