// SPDX-License-Identifier: GPL-2.0
/*
 * Call a traceable function on behalf of each task that leaves a CPU, after the
 * scheduler's tracepoint has told ksled of the switch. KVM's preempt notifier does so.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "fix.h"

static struct tracepoint *sched_switch;

static traced void switcher_leave(void)
{
	barrier();
}

static notrace void probe_switch(void *data, bool preempt, struct task_struct *prev,
				 struct task_struct *next, unsigned int prev_state)
{
	switcher_leave();
}

static void __init match(struct tracepoint *tracepoint, void *data)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		sched_switch = tracepoint;
}

static int __init switcher_init(void)
{
	for_each_kernel_tracepoint(match, NULL);
	if (!sched_switch)
		return -ENOENT;
	return tracepoint_probe_register_prio(sched_switch, probe_switch, NULL,
					      TRACEPOINT_DEFAULT_PRIO - 1);
}

static void __exit switcher_exit(void)
{
	tracepoint_probe_unregister(sched_switch, probe_switch, NULL);
	tracepoint_synchronize_unregister();
}

module_init(switcher_init);
module_exit(switcher_exit);

MODULE_DESCRIPTION("Calls in the middle of a task switch, for ksled's tests");
MODULE_LICENSE("GPL");
