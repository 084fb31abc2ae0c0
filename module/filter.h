/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_FILTER_H
#define _KSLED_FILTER_H

#include <linux/sched.h>

#include "ring.h"

/* A bit for each process id. */
extern unsigned long *ksled_filter;

static inline bool ksled_filter_passes(const struct task_struct *task)
{
	return !(ksled_flags & KSLED_RECORD_FILTER) || test_bit(task->tgid, ksled_filter);
}

int ksled_filter_init(void);
void ksled_filter_uninit(void);
int ksled_filter_add(const struct ksled_task_filter *request);
void ksled_filter_fork(const struct task_struct *parent, const struct task_struct *child);

#endif /* _KSLED_FILTER_H */
