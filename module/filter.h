/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_FILTER_H
#define _KSLED_FILTER_H

#include <linux/sched.h>

#include "ring.h"

/* A bit for each process id. */
extern unsigned long *ksled_filter;
/* The process that holds the recording, if any of its threads are left out. Otherwise -1. */
extern pid_t ksled_filter_own_tgid;

bool ksled_filter_is_own_thread(struct task_struct *task);

static inline bool ksled_filter_passes(const struct task_struct *task)
{
	return !(ksled_flags & KSLED_RECORD_FILTER) || test_bit(task->tgid, ksled_filter);
}

/* Is the current thread one of the recorder's own? */
static inline bool ksled_filter_leaves_out(void)
{
	return unlikely(current->tgid == READ_ONCE(ksled_filter_own_tgid)) &&
	       ksled_filter_is_own_thread(current);
}

/* Is what runs now to be recorded? An interrupt is no work of the recorder's, wherever it lands. */
static inline bool ksled_filter_takes_current(void)
{
	return ksled_filter_passes(current) && !(ksled_filter_leaves_out() && in_task());
}

int ksled_filter_init(u32 flags);
void ksled_filter_uninit(void);
int ksled_filter_add(const struct ksled_task_filter *request);
int ksled_filter_leave_out_current(void);
void ksled_filter_death(const struct task_struct *task);
void ksled_filter_fork(const struct task_struct *parent, const struct task_struct *child);

#endif /* _KSLED_FILTER_H */
