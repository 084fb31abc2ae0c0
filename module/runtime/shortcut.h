/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SHORTCUT_H
#define _KSLED_SHORTCUT_H

#include <linux/percpu.h>

#include "base/ksled.h"

struct ksled_stack;

/**
 * struct ksled_shortcut - what the assembly may do on one CPU without asking
 * @stack: It may pair calls on this, if its key fits. It is never NULL.
 * @skip: While this is the epoch, a guard leaves out every event but a root's entry.
 */
struct ksled_shortcut {
	struct ksled_stack *stack;
	u64 skip;
};

/* These are static so that the recorder can reach each in one instruction. */
DECLARE_PER_CPU(struct ksled_shortcut, ksled_shortcut);
extern u64 ksled_epoch;

/* Read this before anything that a shortcut is to rest on. */
static __always_inline u64 ksled_epoch_now(void)
{
	/* Pairs with ksled_shortcuts_end(). */
	return smp_load_acquire(&ksled_epoch);
}

void ksled_shortcuts_reset(void);
void ksled_shortcuts_end(void);
void ksled_shortcut_close(void);

static __always_inline void ksled_shortcut_stop_skipping(void)
{
	raw_cpu_write(ksled_shortcut.skip, 0);
}

#endif /* _KSLED_SHORTCUT_H */
