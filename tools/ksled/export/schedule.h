/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which task has each CPU, as switches and wakeups that claim no more than the
 * trace knows. It is shown the same events in two passes. Failures exit.
 */
#ifndef KSLED_EXPORT_SCHEDULE_H
#define KSLED_EXPORT_SCHEDULE_H

#include "view/view.h"

/* What a task is from a switch until its next wakeup or switch. */
enum sched_state {
	SCHED_UNKNOWN,
	SCHED_RUNNABLE,
	SCHED_SLEEPING,
	SCHED_DEAD,
};

/* A @tid of 0 is the idle task, or one that is not known. @name may be NULL. */
struct sched_task {
	uint32_t tid;
	const char *name;
};

/* On each CPU these are in time order, and @prev is the @next of the one before. */
struct sched_switch {
	uint64_t tsc;
	uint32_t cpu;
	enum sched_state state;
	struct sched_task prev, next;
};

/**
 * struct schedule_ops - the user of a schedule
 * @meet: In the first pass: @identify may be asked about this thread.
 * @identify: In the second, as are the rest: what the thread of this index goes by.
 * @switched: A CPU changes hands.
 * @woken: A WAKE event, in time order with its CPU's switches. The waker of an interrupt's
 *	has the tid 0, for the task that it landed on had no part in it.
 */
struct schedule_ops {
	void (*meet)(void *ctx, const struct ksled_thread *thread);
	struct sched_task (*identify)(void *ctx, uint32_t index);
	void (*switched)(void *ctx, const struct sched_switch *change);
	void (*woken)(void *ctx, const struct ksled_event *event, struct sched_task waker,
		      struct sched_task woken);
};

struct schedule *schedule_new(const struct view *view, const struct schedule_ops *ops, void *ctx);
void schedule_free(struct schedule *s);
/* Take any event. Switches, wakeups and both ends of a gap matter. */
void schedule_event(struct schedule *s, const struct ksled_event *event);
/* Take a call that begins. It tells who has a CPU that has not switched yet. */
void schedule_call(struct schedule *s, const struct ksled_call *call);
/* End a pass, while its threads still live. */
void schedule_end_pass(struct schedule *s);

#endif /* KSLED_EXPORT_SCHEDULE_H */
