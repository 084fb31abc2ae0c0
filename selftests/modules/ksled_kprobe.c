// SPDX-License-Identifier: GPL-2.0
/* A kprobe, where tracefs would refuse one: in a function that ftrace cannot trace. */
#include <linux/kprobes.h>
#include <linux/module.h>

static char *symbol;
module_param(symbol, charp, 0);
MODULE_PARM_DESC(symbol, "MODULE:FUNCTION");

static uint offset;
module_param(offset, uint, 0);
MODULE_PARM_DESC(offset, "Where in the function");

static ulong hits;
module_param(hits, ulong, 0400);
MODULE_PARM_DESC(hits, "How often it was reached");

static int count_hit(struct kprobe *probe, struct pt_regs *regs)
{
	hits++;
	return 0;
}

static struct kprobe probe = { .pre_handler = count_hit };

static int __init probe_init(void)
{
	probe.symbol_name = symbol;
	probe.offset = offset;
	return register_kprobe(&probe);
}

static void __exit probe_exit(void)
{
	unregister_kprobe(&probe);
}

module_init(probe_init);
module_exit(probe_exit);

MODULE_DESCRIPTION("One kprobe, for ksled's tests");
MODULE_LICENSE("GPL");
