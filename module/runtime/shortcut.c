// SPDX-License-Identifier: GPL-2.0
/*
 * Let the assembly repeat what the C code has just decided, for as long as that holds.
 *
 * Once the C code has paired a call, the assembly may pair the next ones on the same stack.
 * Once it has found that nothing on this CPU is wanted, a guard may leave out the next ones.
 * Either lasts until the CPU switches tasks, or until the epoch changes. That is how a
 * change of the recording reaches every CPU without an interrupt.
 *
 * The assembly never needs a shortcut, so it is always safe to end one.
 */
#include "arch/x86/layout.h"
#include "shortcut.h"

/* A stack's key is the epoch plus the context of the events that belong on it. */
#define EPOCH_STEP	BIT_ULL(32)

static_assert(offsetof(struct ksled_shortcut, stack) == KSLED_SHORTCUT_STACK);
static_assert(offsetof(struct ksled_shortcut, skip) == KSLED_SHORTCUT_SKIP);
static_assert(KSLED_PLACE_CONTEXT == ((u32)(KSLED_CONTEXT_NMI | KSLED_CONTEXT_HARDIRQ |
					    KSLED_CONTEXT_SOFTIRQ) << 16 | KSLED_SP_IRQ_STACK));

DEFINE_PER_CPU(struct ksled_shortcut, ksled_shortcut);
u64 ksled_epoch __read_mostly = EPOCH_STEP;

/* As much of a stack as the assembly reads to find that its key fits no epoch. */
static u64 no_stack[KSLED_STACK_KEY / sizeof(u64) + 1] __ro_after_init;

/* Nothing may be in a recorder that pairs calls. */
void ksled_shortcuts_reset(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(ksled_shortcut, cpu) = (struct ksled_shortcut) { (struct ksled_stack *)no_stack };
}

/* Something has changed that they may rest on. The caller holds ksled_lock, or acts for its holder. */
void ksled_shortcuts_end(void)
{
	/* Whoever sees the new epoch must see that change. */
	smp_store_release(&ksled_epoch, ksled_epoch + EPOCH_STEP);
}

void ksled_shortcut_close(void)
{
	this_cpu_write(ksled_shortcut.stack, (struct ksled_stack *)no_stack);
}
