// SPDX-License-Identifier: GPL-2.0
/*
 * Hit a breakpoint that seems stale, which qemu_race retries, and tell what became
 * of its page. Or hit that of a broken patcher, which must oops.
 */

#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/pgtable.h>

static bool dirty;
module_param(dirty, bool, 0444);
MODULE_PARM_DESC(dirty, "Whether the page of the breakpoint was marked as written");

static bool broken;
module_param(broken, bool, 0);
MODULE_PARM_DESC(broken, "Act as a patcher that has no handler for its short-lived INT3");

/* This comes before qemu_race's. */
static int vm_on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	static int traps;

	if (trap != DIE_INT3)
		return NOTIFY_DONE;
	/* The patcher is done by the second trap, so one retry would hide its fault. */
	if (broken)
		return traps++ ? NOTIFY_STOP : NOTIFY_DONE;

	/* Make it seem that the nop has trapped. */
	regs->ip++;
	return NOTIFY_DONE;
}

static struct notifier_block vm_block = {
	.notifier_call = vm_on_trap,
};

/* Aligned, so that it lies in one page. */
static noinline __aligned(64) void vm_trap(void)
{
	asm volatile("int3; nop");
}

static int __init vm_trap_init(void)
{
	unsigned int level;
	pte_t *pte = lookup_address((unsigned long)vm_trap, &level);

	register_die_notifier(&vm_block);
	preempt_disable();
	native_set_pte(pte, pte_clear_flags(*pte, _PAGE_DIRTY));
	asm volatile("invlpg (%0)" : : "r" (vm_trap) : "memory");
	vm_trap();
	dirty = pte_flags(*pte) & _PAGE_DIRTY;
	preempt_enable();
	return unregister_die_notifier(&vm_block);
}
module_init(vm_trap_init);

MODULE_DESCRIPTION("Hits a breakpoint");
MODULE_LICENSE("GPL");
