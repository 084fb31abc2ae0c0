/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_MUTE_H
#define _KSLED_MUTE_H

#include <linux/percpu.h>

#include "base/ksled.h"
#include "shortcut.h"

/* The reasons for which a CPU may be muted. */
#define KSLED_MUTE_OWN		BIT(0)
#define KSLED_MUTE_OWN_NMI	BIT(1)
#define KSLED_MUTE_SLEEP	BIT(2)
#define KSLED_MUTE_SWITCH	BIT(3)
#define KSLED_MUTE_DYING	BIT(4)

DECLARE_PER_CPU(u32, ksled_mute_reasons);

bool ksled_mute_applies(void);
unsigned long ksled_mute_begin(void);
void ksled_mute_end(unsigned long irqs);
void ksled_mute_sleep(bool asleep);
void ksled_mute_switch(void);
void ksled_mute_reset(void);

/* Is what runs now to be left out? Preemption must be off. */
static __always_inline bool ksled_is_muted(void)
{
	return unlikely(raw_cpu_read(ksled_mute_reasons)) && ksled_mute_applies();
}

/*
 * Is this CPU on its way offline, or back? Before Linux 6.13 no tracepoint fires on a CPU
 * that is offline, so its last switch goes unseen, and nothing about its task may be kept.
 */
static inline bool ksled_mute_is_dying(void)
{
	return raw_cpu_read(ksled_mute_reasons) & KSLED_MUTE_DYING;
}

/* Might something be left out soon, even if this interrupt is not? */
static inline bool ksled_mute_is_pending(void)
{
	return raw_cpu_read(ksled_mute_reasons) & (KSLED_MUTE_OWN | KSLED_MUTE_OWN_NMI |
						   KSLED_MUTE_SLEEP | KSLED_MUTE_DYING);
}

/* Only then may this CPU have a shortcut. In a switch, the next task would inherit it. */
static inline bool ksled_mute_is_over(void)
{
	return !raw_cpu_read(ksled_mute_reasons);
}

/* No event on this CPU is wanted, in any context, unless a root is entered. Preemption is off. */
static inline void ksled_mute_for_epoch(u64 epoch)
{
	if (ksled_mute_is_over())
		raw_cpu_write(ksled_shortcut.skip, epoch);
}

#endif /* _KSLED_MUTE_H */
