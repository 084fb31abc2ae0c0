/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's records, decoded one ahead of the merge. */
#ifndef KSLED_LIB_STREAM_H
#define KSLED_LIB_STREAM_H

#include "file/resets.h"

#define STREAM_OVER		UINT64_MAX
/* Room for six arguments, their padding, and a word of zeros. */
#define STREAM_FEW_VALUES	8
/* The kind of a stream that stands at the end of its deferred records. */
#define STREAM_DEFERRED		512

/* A place in the columns of short records, and what the next one's are steps from. */
struct shorts {
	const u32 *code;
	const u16 *delta;
	u64 clock;			/* a stream's tsc never goes back; this can */
	u16 sp;
	u16 context;
};

struct stream {
	/* The record that is next in line. */
	u64 tsc;			/* or STREAM_OVER */
	u32 kind;			/* an enum ksled_kind, or KSLED_EVENT_GAP* */
	u32 id;
	u16 sp;
	u16 context;
	u32 nr_values;
	u64 *values;			/* @few, or the data of @many */

	/* The rest of the chunk. */
	u32 nr_fast;			/* short records that surely have no payload */
	struct shorts shorts;
	u32 run_left;			/* short records after those, before a full one */
	u32 nr_deferred;		/* of @nr_fast: see ksled__stream_defer() */
	u32 short_left;			/* short records after that run */
	u32 full_left;
	const struct ksled_record *full;
	const u16 *run;

	/* Kept by the reader. */
	struct thread *thread;		/* whose function events these are */
	u32 running;			/* the pid that the scheduler last picked */
	u32 running_local;		/* the same as &ksled_thread.pid has it */
	u32 cpu;
	bool after_task;		/* the record before was a TASK */

	const struct trace_cpu *source;
	struct chunk_file *file;
	size_t max_slots;
	size_t next_chunk;
	struct buffer buffer;
	u64 lost;			/* in the gaps so far */
	u64 steps_back;			/* of the clock, by more than @slack */
	u32 slack;
	u32 nr_resets;			/* of the clock, so far */
	u64 shift;			/* added to recorded times because of those */
	u64 reset_from, reset_to;	/* the latest, as recorded */
	struct resets *resets;		/* of all CPUs; NULL while those are searched for */
	const struct ksled_trace *trace;
	size_t payload_bytes;		/* of a full record */
	bool open_start;		/* records before the first are missing */
	bool open_end;			/* and after the last */
	struct buffer many;
	u64 few[STREAM_FEW_VALUES];
};

void ksled__stream_init(struct stream *stream, const struct ksled_trace *trace, u32 cpu,
			struct chunk_file *file, struct resets *resets);
void ksled__stream_uninit(struct stream *stream);
int ksled__stream_advance_slow(struct stream *stream);
/*
 * If function events of task context come next, stand in line at the time of the
 * last, and return true. They are still to be read from @stream->shorts.
 */
bool ksled__stream_defer(struct stream *stream);

/* Pass the next short record. Its time and stack pointer are then those of @shorts. */
static inline void shorts_take(struct shorts *shorts, u32 *kind, u32 *id)
{
	u32 code = *shorts->code++;

	shorts->clock += *shorts->delta++;
	shorts->sp += code & SHORT_SP_MASK;
	*kind = code % SHORT_KINDS;
	*id = code >> 16;
}

static inline void stream_take_short(struct stream *stream)
{
	shorts_take(&stream->shorts, &stream->kind, &stream->id);
	stream->sp = stream->shorts.sp;
	stream->context = stream->shorts.context;
	stream->nr_values = 0;
}

/* Whether the record after this one is a short one that needs no checks. */
static inline bool stream_can_step(const struct stream *stream)
{
	return stream->nr_fast && *stream->shorts.code % SHORT_KINDS != KSLED_EV_NONE;
}

static inline void stream_step(struct stream *stream)
{
	/* The CPU's own prefetcher loses track of many streams. */
	__builtin_prefetch(stream->shorts.code + 32);
	__builtin_prefetch(stream->shorts.delta + 64);
	stream->nr_fast--;
	stream_take_short(stream);
	stream->tsc = stream->shorts.clock;
}

static inline int stream_advance(struct stream *stream)
{
	if (!stream_can_step(stream))
		return ksled__stream_advance_slow(stream);
	stream_step(stream);
	return 0;
}

#endif /* KSLED_LIB_STREAM_H */
