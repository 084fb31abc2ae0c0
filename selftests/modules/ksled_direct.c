// SPDX-License-Identifier: GPL-2.0
/* Takes a function's entry with an ftrace direct call, as a BPF trampoline does. */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/version.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>

#include "fix.h"

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 4
#define register_ftrace_direct			register_ftrace_direct_multi
#define unregister_ftrace_direct(ops, addr, ...)	unregister_ftrace_direct_multi(ops, addr)
#endif

static ulong function;
module_param(function, ulong, 0);
MODULE_PARM_DESC(function, "The address of the function");

static ulong direct_hits;
module_param_named(hits, direct_hits, ulong, 0444);
MODULE_PARM_DESC(hits, "How often it has been entered");

asm(".pushsection .text, \"ax\"\n"
	".globl direct_trampoline\n"
	".type direct_trampoline, @function\n"
	"direct_trampoline:\n"
	ASM_ENDBR
	"lock incq direct_hits(%rip)\n"
	ASM_RET
	".size direct_trampoline, . - direct_trampoline\n"
	".popsection\n");

static struct ftrace_ops direct_ops;

static int __init direct_init(void)
{
	int err = ftrace_set_filter_ip(&direct_ops, function, 0, 1);

	if (err)
		return err;
	err = register_ftrace_direct(&direct_ops, (unsigned long)direct_trampoline);
	if (err)
		ftrace_free_filter(&direct_ops);
	return err;
}

static void __exit direct_exit(void)
{
	unregister_ftrace_direct(&direct_ops, (unsigned long)direct_trampoline, false);
	ftrace_free_filter(&direct_ops);
}

module_init(direct_init);
module_exit(direct_exit);

MODULE_DESCRIPTION("Another direct caller, for ksled's tests");
MODULE_LICENSE("GPL");
