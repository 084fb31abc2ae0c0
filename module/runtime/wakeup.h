/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_WAKEUP_H
#define _KSLED_WAKEUP_H

#include "recording.h"

int ksled_wakeups_init(struct ksled_recording *rec);
void ksled_wakeups_uninit(struct ksled_recording *rec);

void ksled_wakeups_in_device(struct ksled_recording *rec, const char *name);
void ksled_wakeups_in_softirq(struct ksled_recording *rec, int nr);
void ksled_wakeups_in_timer(struct ksled_recording *rec, const void *function);
void ksled_wakeups_record(struct ksled_recording *rec, struct task_struct *task);
u32 ksled_wakeups_find_place(struct ksled_recording *rec, struct task_struct *task, char *place);
u32 ksled_wakeups_describe_switch(struct ksled_recording *rec, struct task_struct *next,
				  const unsigned long *frame, struct ksled_switch_detail *detail);

#endif /* _KSLED_WAKEUP_H */
