/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_READER_H
#define KSLED_LIB_READER_H

#include "calls/thread.h"
#include "calls/tournament.h"

#define READ_AHEAD	32

/**
 * struct ksled_reader - one pass over a trace
 * @next: The index of the first of @ahead that has not been handed out.
 * @end: The end of those.
 * @summary: Of what has been handed out.
 * @trace: What it reads.
 * @streams: One for each CPU.
 * @nr_streams: Their number.
 * @tournament: Among those.
 * @held: The stream whose record @event points into, or NULL.
 * @defers: Nothing is read ahead, so that ksled__reader_defer() can be used.
 * @detour: @event is a function's, and had to write a TASK record first.
 * @err: Once it is set, it stays.
 * @event: The latest that was not read ahead.
 * @threads: Those met so far.
 * @file: Shared by the streams.
 * @msg: Where @event.msg points.
 * @msg_text: Where @msg.text points.
 * @val: Where @event.val points.
 * @val_text: Where @val.text may point.
 * @ahead: Function events with no payload, which are nearly all. Merging a batch
 *	of them keeps its cache misses apart from the branches of whoever uses them.
 * @resets: Shared by the streams.
 * @names: A tsearch() tree of the names that switches and wakeups have had.
 */
struct ksled_reader {
	u32 next, end;
	struct ksled_summary summary;
	const struct ksled_trace *trace;
	struct stream *streams;
	u32 nr_streams;
	struct tournament tournament;
	struct stream *held;
	bool defers;
	bool detour;
	int err;
	struct ksled_event event;
	struct threads threads;
	struct chunk_file file;
	struct ksled_msg msg;
	struct ksled_val val;
	union {
		char msg_text[4 * KSLED_LOG_BYTES + 1];
		char val_text[VALUE_TEXT_BYTES];
	};
	struct ksled_event ahead[READ_AHEAD];
	struct resets resets;
	void *names;
};

#define fail_no_function(reader) fail_damaged(&(reader)->file, "an event names no function")

/* Set the function of @event from its id. Returns false if there is none. */
static inline bool find_function(const struct ksled_trace *trace, struct ksled_event *event)
{
	const struct func *func = NULL;

	if (likely(event->type != KSLED_EV_LEAVE)) {
		if (event->id < trace->func_limit)
			func = trace->funcs[event->id];
	} else if (event->id < trace->sled_limit && trace->sleds[event->id]) {
		func = trace->sleds[event->id]->func;
		event->target = trace->sleds[event->id]->target_name;
	}
	if (unlikely(!func))
		return false;
	event->func = &func->pub;
	__builtin_prefetch(&func->pub.group);
	return true;
}

/*
 * If more of @thread's function events follow the latest event on its CPU, leave
 * them out of the merge. One event of type STREAM_DEFERRED comes in their place.
 */
void ksled__reader_defer(struct ksled_reader *reader, const struct ksled_thread *thread);

/* Fill @reader->ahead, or else @reader->event. Returns as ksled_reader_next() does. */
int ksled__reader_refill(struct ksled_reader *reader);

static inline int reader_next(struct ksled_reader *reader, const struct ksled_event **event)
{
	if (unlikely(reader->next == reader->end)) {
		int ret = ksled__reader_refill(reader);

		*event = &reader->event;
		if (reader->next == reader->end)
			return ret;
	}
	*event = &reader->ahead[reader->next++];
	reader->summary.last_tsc = (*event)->tsc;
	reader->summary.events++;
	return 1;
}

#endif /* KSLED_LIB_READER_H */
