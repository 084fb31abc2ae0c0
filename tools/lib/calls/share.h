/* SPDX-License-Identifier: GPL-2.0 */
/* The tracer's share of the time that a task waits. */
#ifndef KSLED_LIB_SHARE_H
#define KSLED_LIB_SHARE_H

#include "calls/thread.h"

/**
 * struct share - the tracer's time on one CPU. It starts as zeros.
 * @clock: Counts the cycles by which the tracer has held up work there, up to the last switch.
 * @floor: @clock when work last came from outside. What sleeps did not wait for any before.
 * @running: The thread that the last switch has picked, or NULL if that is not known.
 * @since: When.
 * @cost: What recording had cost that thread by then, in thousandths of a cycle.
 */
struct share {
	u64 clock;
	u64 floor;
	const struct ksled_thread *running;
	u64 since;
	u64 cost;
};

struct pairing;

/* What the clock of the CPU of @event shows at that moment. */
u64 ksled__share_now(const struct pairing *p, const struct ksled_event *event);
/* This comes before anything else is done about the switch @event. */
void ksled__share_switch(struct pairing *p, const struct ksled_event *event);
/* Set the tracer's parts of @pause, which has just ended. */
void ksled__share_of_pause(const struct pairing *p, struct ksled_pause *pause);

#endif /* KSLED_LIB_SHARE_H */
