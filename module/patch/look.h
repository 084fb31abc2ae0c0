/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_LOOK_H
#define _KSLED_LOOK_H

#include <linux/sched.h>

/* How an address was found on a stack. */
enum ksled_sighting {
	KSLED_SEEN,		/* by the unwinder, or as a word where that can miss one */
	KSLED_SEEN_ELSEWHERE,	/* as a word in the frame of another module's code */
	KSLED_SEEN_HOOKED,	/* another tracer's, where the unwinder cannot tell what it replaced */
};

typedef bool (*ksled_look_fn)(void *data, unsigned long addr, enum ksled_sighting how);

bool ksled_is_tracer_text(unsigned long addr);
bool ksled_look_at_stack(struct task_struct *task, ksled_look_fn note, void *data);

#endif /* _KSLED_LOOK_H */
