// SPDX-License-Identifier: GPL-2.0
/*
 * The moments at which calls of the kernel's own functions are left out.
 *
 * - While ksled itself calls the kernel, from inside a traced call. This is what keeps
 *   the recorder from recursing, and its own work out of the trace.
 * - In a task switch, while the old task is still current on the new one's stack.
 * - While the firmware puts the machine to sleep, which can reset the clock.
 * - On a CPU that has gone offline. No teardown could wait for it.
 *
 * Each begins and ends inside one function, so a call is left out whole or not at all.
 * The assembly knows nothing of this: a muted CPU has no room and no shortcut, so it calls the
 * C code.
 */
#include <linux/cpumask.h>
#include <linux/sched/task_stack.h>

#include "head.h"
#include "mute.h"

/* These are static because a CPU that is offline may read them at any time. */
DEFINE_PER_CPU(u32, ksled_mute_reasons);
static DEFINE_PER_CPU(const struct task_struct *, leaving);

static u32 own_reason(void)
{
	return in_nmi() ? KSLED_MUTE_OWN_NMI : KSLED_MUTE_OWN;
}

static bool on_own_stack(void)
{
	return current_stack_pointer - (unsigned long)task_stack_page(current) < THREAD_SIZE;
}

/* The last switch of a CPU is to its idle task, which is also what brings it back. */
static bool is_dead(unsigned int cpu)
{
	return cpu_is_offline(cpu) && cpu_dying(cpu) &&
	       (is_idle_task(current) || (!in_nmi() && !on_own_stack()));
}

/* Nothing tells when a switch is over, so that reason is dropped here. */
bool ksled_mute_applies(void)
{
	u32 reasons = raw_cpu_read(ksled_mute_reasons);

	if (reasons & KSLED_MUTE_DYING && is_dead(raw_smp_processor_id()))
		return true;
	if (reasons & KSLED_MUTE_SWITCH) {
		if (current != raw_cpu_read(leaving))
			this_cpu_and(ksled_mute_reasons, ~(u32)KSLED_MUTE_SWITCH);
		else if (!in_nmi() && !on_own_stack())
			return true;
	}
	return reasons & (KSLED_MUTE_SLEEP | own_reason());
}

static void mute(u32 reason)
{
	this_cpu_or(ksled_mute_reasons, reason);
	ksled_ring_forget_task();
	ksled_shortcut_close();
}

/*
 * ksled is about to call the kernel. Interrupts wait meanwhile, so none is left out.
 * Pass the result to ksled_mute_end(). Such sections do not nest within one context.
 */
unsigned long ksled_mute_begin(void)
{
	unsigned long irqs;

	local_irq_save(irqs);
	mute(own_reason());
	return irqs;
}

void ksled_mute_end(unsigned long irqs)
{
	this_cpu_and(ksled_mute_reasons, ~own_reason());
	local_irq_restore(irqs);
}

/* On the one CPU that is still running. */
void ksled_mute_sleep(bool asleep)
{
	if (asleep)
		mute(KSLED_MUTE_SLEEP);
	else
		this_cpu_and(ksled_mute_reasons, ~(u32)KSLED_MUTE_SLEEP);
}

/* The current task is leaving this CPU. Its ring has no room until the next one runs. */
void ksled_mute_switch(void)
{
	raw_cpu_write(leaving, current);
	this_cpu_or(ksled_mute_reasons, KSLED_MUTE_SWITCH);
	ksled_shortcut_close();
	ksled_shortcut_stop_skipping();
	if (unlikely(cpu_dying(raw_smp_processor_id())))
		this_cpu_or(ksled_mute_reasons, KSLED_MUTE_DYING);
	else
		this_cpu_and(ksled_mute_reasons, ~(u32)KSLED_MUTE_DYING);
}

/* Forget what the last recording has left. No probe may be registered. */
void ksled_mute_reset(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(ksled_mute_reasons, cpu) = 0;
}
