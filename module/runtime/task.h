/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TASK_H
#define _KSLED_TASK_H

#include <linux/sched.h>

#include "base/ksled.h"

struct ksled_tasks;

void ksled_task_init(void);
struct ksled_tasks *ksled_tasks_create(void);
void ksled_tasks_destroy(struct ksled_tasks *tasks);
bool ksled_task_is_in_namespace(void);

void ksled_task_identify(struct ksled_tasks *tasks, struct task_struct *task, struct ksled_task *out);
void ksled_task_describe(struct ksled_tasks *tasks, struct task_struct *task, struct ksled_task *out);
u32 ksled_task_describe_switch(const struct ksled_tasks *tasks, struct task_struct *prev,
			       struct task_struct *next, struct ksled_switch *out);
void ksled_task_renamed(struct ksled_tasks *tasks, struct task_struct *task, const char *comm);
bool ksled_task_is_unfinished(const struct ksled_tasks *tasks);
void ksled_task_finish(struct ksled_tasks *tasks);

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
