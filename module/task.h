/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TASK_H
#define _KSLED_TASK_H

#include <linux/sched.h>

#include "ksled.h"

void ksled_task_init(void);
void ksled_task_uninit(void);
void ksled_task_describe(struct task_struct *task, struct ksled_task *out);
u32 ksled_task_describe_switch(struct task_struct *prev, struct task_struct *next,
			       struct ksled_switch *out);
void ksled_task_renamed(struct task_struct *task);

#endif /* _KSLED_TASK_H */
