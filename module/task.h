/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TASK_H
#define _KSLED_TASK_H

#include <linux/sched.h>

#include "ksled.h"

bool ksled_task_is_in_namespace(void);
void ksled_task_init(void);
void ksled_task_uninit(void);
void ksled_task_describe(struct task_struct *task, struct ksled_task *out);
u32 ksled_task_describe_switch(struct task_struct *prev, struct task_struct *next,
			       struct ksled_switch *out);
void ksled_task_renamed(struct task_struct *task, const char *comm);
struct task_struct *ksled_task_get_next(int *nr);

/* @task is the current one, or off its CPU. Only on PREEMPT_RT can it be that in a softirq. */
static inline bool ksled_task_serves_softirq(const struct task_struct *task)
{
#ifdef CONFIG_PREEMPT_RT
	return task->softirq_disable_cnt & SOFTIRQ_OFFSET;
#else
	return task == current && in_serving_softirq();
#endif
}

#endif /* _KSLED_TASK_H */
