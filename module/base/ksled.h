/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_H
#define _KSLED_H

#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/preempt.h>

#include "../../uapi/ksled.h"
#include "compat.h"

/*
 * Covers all control state: clients, texts, what is patched, and the
 * recording's settings. Traced code never takes it, and nothing faults on user
 * memory under it. The module notifier takes it, so text that was there when
 * the lock was taken stays until it is dropped.
 *
 * It nests outside ftrace's locks, module_mutex, kprobe_mutex,
 * cpus_read_lock() and text_mutex.
 */
extern struct mutex ksled_lock;

/* The @what of a &struct ksled_record. */
static inline u32 ksled_what(enum ksled_kind kind, u32 id)
{
	return (u32)kind << 24 | id;
}

/* The contexts that can interrupt one another on a CPU. */
enum ksled_level {
	KSLED_LEVEL_TASK,
	KSLED_LEVEL_SOFTIRQ,
	KSLED_LEVEL_HARDIRQ,
	KSLED_LEVEL_NMI,
	KSLED_LEVELS
};

/* The kernel's own flag for a CPU that has switched to its stack for interrupts. */
extern bool __percpu *ksled_irq_stack_flag;

static __always_inline bool ksled_on_irq_stack(void)
{
	return raw_cpu_read(*ksled_irq_stack_flag);
}

/*
 * The kernel counts what runs on that stack between its handlers as the task's. It is
 * no work of the task, and its stack pointers have nothing to do with the task's.
 */
static __always_inline bool ksled_in_task(void)
{
	return in_task() && !ksled_on_irq_stack();
}

static __always_inline enum ksled_level ksled_level(void)
{
	if (likely(ksled_in_task()))
		return KSLED_LEVEL_TASK;
	return in_nmi() ? KSLED_LEVEL_NMI : in_hardirq() ? KSLED_LEVEL_HARDIRQ : KSLED_LEVEL_SOFTIRQ;
}

#endif /* _KSLED_H */
