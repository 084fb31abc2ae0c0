/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as nested slices of time on tracks, for the formats that keep every call. */
#ifndef KSLED_EXPORT_TIMELINE_H
#define KSLED_EXPORT_TIMELINE_H

#include "export.h"
#include "schedule.h"

/* Ids from here up are no task's. This one is the process that has the CPUs' tracks. */
#define MADE_UP_ID	100000000U

/**
 * struct track - one stack of calls, or one CPU's gaps
 * @name: The task's, after the one that it began with if that was another; or a description.
 * @pid: Its process, or %MADE_UP_ID. A process whose id was taken has one above that.
 * @tid: Unique: the task's own for its task context, unless an earlier task has
 *	taken that, and else above %MADE_UP_ID.
 */
struct track {
	char name[160];
	uint32_t pid;
	uint32_t tid;
};

enum slice_kind {
	SLICE_CALL,
	SLICE_PAUSE,
	SLICE_GAP,
};

/**
 * struct slice - a call, a pause inside one, or a gap
 * @kind: Which.
 * @track: Where.
 * @func: A call's function.
 * @label: The name of a pause or a gap. Use slice_name().
 * @target: As in &struct ksled_call.
 * @args: The same.
 * @retval: The same. Use slice_retval().
 * @values: The same, as text, or NULL.
 * @place: The function in which a sleep began, or NULL.
 * @flow: The number of the wakeup that it begins with, or 0.
 * @start: On the trace's clock.
 * @end: The same.
 * @flags: A call's KSLED_CALL_* bits, as it will end.
 * @cpu: Where it begins, and for the end callback where it ends.
 */
struct slice {
	enum slice_kind kind;
	const struct track *track;
	const struct ksled_func *func;
	const char *label;
	const char *target;
	const uint64_t *args;
	uint64_t retval;
	const char *values;
	const char *place;
	uint64_t flow;
	uint64_t start;
	uint64_t end;
	uint32_t flags;
	uint32_t cpu;
};

/**
 * struct arrow - where the wakeup came from that ended a sleep in a call
 * @flow: Its number, from 1.
 * @track: The waker's.
 * @tsc: When.
 * @interrupt: As in &struct ksled_wakeup.
 * @woken: The sleeper's track.
 */
struct arrow {
	uint64_t flow;
	const struct track *track;
	uint64_t tsc;
	const char *interrupt;
	const struct track *woken;
};

/**
 * struct timeline_ops - a format. Any may be NULL.
 * @process: Comes before its tracks.
 * @track: All tracks come before any slice.
 * @begin: A slice begins. On each track, @begin and @end nest and are in time order.
 * @end: It ends.
 * @message: A message, or a note as view_note() gives it, in time order with those.
 * @arrow: It comes just before the slice that has its number, and so is late for its own
 *	track. Only a format that has this gets those slices.
 * @switched: As in &struct schedule_ops. Each thread that it names has a track.
 * @woken: The same. A format has both or neither.
 */
struct timeline_ops {
	void (*process)(void *ctx, uint32_t pid, const char *name);
	void (*track)(void *ctx, const struct track *track);
	void (*begin)(void *ctx, const struct slice *slice);
	void (*end)(void *ctx, const struct slice *slice);
	void (*message)(void *ctx, const struct track *track, const struct ksled_event *event);
	void (*arrow)(void *ctx, const struct arrow *arrow);
	void (*switched)(void *ctx, const struct sched_switch *change);
	void (*woken)(void *ctx, const struct ksled_event *event, struct sched_task waker,
		      struct sched_task woken);
};

/* Makes two passes, and returns the number of calls. Stops if writing @out fails. */
uint64_t timeline_write(struct view *view, const struct outfile *out,
			const struct timeline_ops *ops, void *ctx);

#define SLICE_NO_RETURN	(KSLED_CALL_LEFT | KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED | \
			 KSLED_CALL_UNFINISHED)

/* Whether it is a call that was seen whole, so that its name is its function's alone. */
static inline bool slice_is_plain(const struct slice *slice)
{
	return slice->func &&
	       !(slice->flags & (SLICE_NO_RETURN | KSLED_CALL_PARTIAL | KSLED_CALL_EARLIER));
}

/* Any other call has marks after its name. Free it. */
char *slice_name(const struct view *view, const struct slice *slice);

/* What a call returned, or "" if that is nothing or is not known. */
struct label slice_retval(const struct slice *slice);

/* A marker's label, a tracepoint's name, or else the kind of message. */
struct label instant_name(const struct ksled_event *event);

#endif /* KSLED_EXPORT_TIMELINE_H */
