/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PERF_H
#define _KSLED_PERF_H

#include "ksled.h"

struct ksled_stack;

/* It does not change while any call is open. */
extern u32 ksled_nr_counters;

int ksled_perf_add(const struct ksled_counter *request);
void ksled_perf_uninit(void);

/* These need at least one counter, and preemption off. */
void ksled_perf_begin(struct ksled_stack *stack);
void ksled_perf_sample(struct ksled_stack *stack);
void ksled_perf_end(struct ksled_stack *stack, bool timed);
void ksled_perf_pause(const struct ksled_stack *stack);
void ksled_perf_switch(struct task_struct *prev, struct task_struct *next);

#endif /* _KSLED_PERF_H */
