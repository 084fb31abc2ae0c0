/* SPDX-License-Identifier: GPL-2.0 */
/* When each thread ran, and what ended each of its waits. */
#ifndef KSLED_WHY_HISTORY_H
#define KSLED_WHY_HISTORY_H

#include "view/view.h"

#define NO_THREAD	UINT32_MAX

enum wait_kind {
	WAIT_UNKNOWN,
	WAIT_PREEMPTED,
	WAIT_WOKEN,
};

/**
 * struct wake - the end of a sleep
 * @tsc: When.
 * @since: When the interrupt that made it began, as far as that is known.
 * @thread: The index of the waker, or of the thread that the interrupt landed on.
 * @cpu: Where.
 * @comm: That thread's name.
 * @interrupt: What made it, in words; NULL if the thread itself did.
 */
struct wake {
	uint64_t tsc, since;
	uint32_t thread, cpu;
	const char *comm;
	const char *interrupt;
};

/**
 * struct wait - a thread's time off the CPU
 * @start: When it began, or since when it is known.
 * @kind: What the trace tells of it.
 * @func: The traced function that waits, or NULL.
 * @place: The function that it slept in, or "".
 * @holder: The task that had its CPU for most of the time that it was runnable, or "".
 * @tracer: The tracer's share of that time.
 * @wake: For %WAIT_WOKEN.
 */
struct wait {
	uint64_t start;
	enum wait_kind kind;
	const struct ksled_func *func;
	const char *place, *holder;
	uint64_t tracer;
	struct wake wake;
};

/* A thread's time on a CPU, from @in to @out, under the name @comm; and the wait @before that. */
struct run {
	uint64_t in, out;
	uint32_t cpu;
	const char *comm;
	struct wait before;
};

/**
 * struct life - all that is known of one thread
 * @pid: Its id.
 * @comm: Its latest name.
 * @whole: All of its switches are in the trace, but for gaps.
 * @runs: In order.
 * @count: Their number.
 * @now: The wait that it is in, while the history is read.
 * @gaps_ended: How many gaps had, when that began.
 */
struct life {
	uint32_t pid;
	const char *comm;
	bool whole;
	struct run *runs;
	size_t count;
	struct wait now;
	uint64_t gaps_ended;
};

/* @lives is by thread index. @strings has every string here once, so they compare by address. */
struct history {
	struct life *lives;
	size_t count;
	void *strings;
};

/* Make a pass of the view's, past its filters. */
void history_read(struct history *history, struct view *view);
const char *history_string(struct history *history, const char *text);
void history_free(struct history *history);

#endif /* KSLED_WHY_HISTORY_H */
