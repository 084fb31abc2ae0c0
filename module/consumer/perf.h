/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PERF_H
#define _KSLED_PERF_H

#include "runtime/stack.h"

/**
 * struct ksled_perf - the counters of a profile
 * @nr_counters: It does not change while any call is open.
 * @meters: By &ksled_stack.index.
 * @events: One for each counter on each CPU. It is NULL where a CPU lacks the event.
 */
struct ksled_perf {
	u32 nr_counters;
	struct ksled_meter *meters;
	struct ksled_perf_events __percpu *events;
};

int ksled_perf_add(struct ksled_perf *perf, const struct ksled_counter *request, bool too_late);
void ksled_perf_uninit(struct ksled_perf *perf);

/* These need at least one counter, and preemption off. */
void ksled_perf_begin(struct ksled_perf *perf, struct ksled_stack *stack);
void ksled_perf_sample(struct ksled_perf *perf, struct ksled_stack *stack);
void ksled_perf_end(struct ksled_perf *perf, struct ksled_stack *stack, bool timed);
void ksled_perf_pause(struct ksled_perf *perf, const struct ksled_stack *stack, bool pause);

#endif /* _KSLED_PERF_H */
