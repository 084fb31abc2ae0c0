// SPDX-License-Identifier: GPL-2.0
/*
 * Work around a race in QEMU's emulator, when its vCPUs run in parallel.
 *
 * QEMU drops its translation of some code just before it lets a store change
 * that code. Another vCPU can translate the old bytes again in between. If that
 * store was the last step of the kernel's INT3 protocol, the guest goes on
 * executing an INT3 that is no longer in memory, and oopses. Flipping a static
 * key under load is enough.
 *
 * So, under that emulator alone, answer a breakpoint that nobody claims with a
 * store that changes nothing, and run the instruction again. Looking at the byte
 * would not do, as the next patch may have begun by then. A breakpoint that is
 * really there traps again and again, and so still oopses.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <asm/processor.h>
#include <asm/text-patching.h>
#include <asm/tsc.h>
#if __has_include("asm/cpuid/api.h")
#include <asm/cpuid/api.h>
#endif

#define CPUID_HYPERVISOR	0x40000000
#define SIGNATURE_TCG		0x54474354	/* "TCGT" */
#define REPEAT_MS		5
#define MAX_REPEATS		100

static DEFINE_PER_CPU(u64, last_trap);
static DEFINE_PER_CPU(int, repeats);

static unsigned int retries;
module_param(retries, uint, 0444);
MODULE_PARM_DESC(retries, "About how many breakpoints have been retried");

static int emulator_on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	unsigned long cr0 = native_read_cr0();
	u8 *code;

	if (trap != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;

	if (rdtsc() - this_cpu_xchg(last_trap, rdtsc()) > (u64)tsc_khz * REPEAT_MS)
		this_cpu_write(repeats, 0);
	if (this_cpu_inc_return(repeats) > MAX_REPEATS)
		return NOTIFY_DONE;

	/* Interrupts are off. The store is atomic, so it cannot undo another patcher's. */
	asm volatile("mov %[open], %%cr0; lock orb $0, %[code]; mov %[cr0], %%cr0"
		     : [code] "+m" (*code) : [open] "r" (cr0 & ~X86_CR0_WP), [cr0] "r" (cr0)
		     : "memory", "cc");
	regs->ip = (unsigned long)code;
	retries++;
	return NOTIFY_STOP;
}

static struct notifier_block emulator_block = {
	.notifier_call = emulator_on_trap,
	.priority = INT_MIN,
};

static int __init emulator_init(void)
{
	if (cpuid_ebx(CPUID_HYPERVISOR) != SIGNATURE_TCG)
		return -ENODEV;
	return register_die_notifier(&emulator_block);
}
module_init(emulator_init);

MODULE_DESCRIPTION("Recover from QEMU's stale translations of an INT3");
MODULE_LICENSE("GPL");
