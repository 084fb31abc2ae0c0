/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_H
#define _KSLED_H

#include <linux/mutex.h>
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

static __always_inline enum ksled_level ksled_level(void)
{
	if (likely(in_task()))
		return KSLED_LEVEL_TASK;
	return in_nmi() ? KSLED_LEVEL_NMI : in_hardirq() ? KSLED_LEVEL_HARDIRQ : KSLED_LEVEL_SOFTIRQ;
}

#endif /* _KSLED_H */
