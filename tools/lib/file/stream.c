// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding one CPU's chunks into records.
 *
 * The kernel marks a gap where it ends. A stream looks one record ahead, so it
 * can announce the gap where it begins.
 */
#include "file/stream.h"

/* A later time is damage; this leaves room for a chunk of deltas. */
#define MAX_CLOCK	(STREAM_OVER - (1ULL << 32))
/* How many cycles an unordered rdtsc may be ahead of the next. */
#define RDTSC_SLACK	4096

void ksled__stream_init(struct stream *stream, const struct ksled_trace *trace, u32 cpu,
			struct chunk_file *file, struct resets *resets)
{
	const struct trace_cpu *source = &trace->cpus[cpu];

	*stream = (struct stream) {
		.values = stream->few,
		.cpu = cpu,
		.running = KSLED_PID_UNKNOWN,
		.running_local = KSLED_PID_UNKNOWN,
		.source = source,
		.resets = resets,
		.trace = trace,
		.file = file,
		.max_slots = events_max_slots(trace->info.nr_cpus),
		.slack = trace->info.options & KSLED_RECORD_RDTSC ? RDTSC_SLACK : 0,
		.open_start = source->end.flags & FILE_CPU_WRAPPED,
		.open_end = trace->info.truncated || source->end.flags & FILE_CPU_GAP,
	};
	if (resets && resets->found) {
		stream->nr_resets = resets->missed[cpu];
		stream->shift = resets->shifts[stream->nr_resets];
	}
}

void ksled__stream_uninit(struct stream *stream)
{
	free(stream->buffer.data);
	free(stream->many.data);
}

static void start_run(struct stream *stream)
{
	stream->run_left = stream->full_left ? *stream->run++ : stream->short_left;
	stream->short_left -= stream->run_left;
}

static int load_chunk(struct stream *stream)
{
	u64 offset = stream->source->chunks[stream->next_chunk++], in_runs = 0;
	const struct file_events *events;
	struct chunk chunk;
	int err;

	err = ksled__chunk_read_header(stream->file, offset, &chunk);
	if (err)
		return err;
	if (chunk.raw_bytes < sizeof(*events) ||
	    chunk.raw_bytes > sizeof(*events) + stream->max_slots * FULL_BYTES)
		return fail_damaged(stream->file, "a chunk of events has an impossible size");
	err = ksled__chunk_read_payload(stream->file, offset, &chunk, &stream->buffer);
	if (err)
		return err;

	events = stream->buffer.data;
	if ((u64)events->nr_full + events->nr_short > stream->max_slots ||
	    chunk.raw_bytes != sizeof(*events) + events->nr_full * FULL_BYTES +
			       events->nr_short * SHORT_BYTES)
		return fail_damaged(stream->file, "a chunk of events has the wrong size");

	stream->full = (const void *)(events + 1);
	stream->shorts.code = (const void *)(stream->full + events->nr_full);
	stream->shorts.delta = (const void *)(stream->shorts.code + events->nr_short);
	stream->run = stream->shorts.delta + events->nr_short;
	for (u32 i = 0; i < events->nr_full; i++)
		in_runs += stream->run[i];
	if (in_runs > events->nr_short || !events->nr_full || stream->run[0])
		return fail_damaged(stream->file, "a chunk's columns do not agree");

	stream->full_left = events->nr_full;
	stream->short_left = events->nr_short;
	stream->shorts.sp = 0;
	stream->shorts.context = 0;
	start_run(stream);
	return 0;
}

static const struct ksled_record *next_full(struct stream *stream)
{
	stream->full_left--;
	start_run(stream);
	return stream->full++;
}

/* Of all times with the low 56 bits of @record, take the nearest. */
static s64 step_to(const struct stream *stream, const struct ksled_record *record)
{
	return (s64)((KSLED_RECORD_TSC(record) + stream->shift - stream->shorts.clock) << 8) >> 8;
}

static void take_full(struct stream *stream)
{
	const struct ksled_record *record = next_full(stream);

	stream->kind = KSLED_RECORD_KIND(record);
	stream->id = KSLED_RECORD_ID(record);
	stream->sp = record->sp;
	stream->context = record->context;
	stream->nr_values = 0;
	if (stream->kind == KSLED_EV_NONE || stream->kind == KSLED_EV_DATA)
		return;

	stream->shorts.clock += step_to(stream, record);
	if (stream->kind < SHORT_KINDS) {
		stream->shorts.sp = record->sp;
		stream->shorts.context = record->context & CONTEXT_MASK;
	}
}

static bool at_data(const struct stream *stream)
{
	return !stream->run_left && stream->full_left &&
	       KSLED_RECORD_KIND(stream->full) == KSLED_EV_DATA;
}

/* Move the @bytes of payload so far to where there is room for the rest. */
static __noinline int make_room(struct stream *stream, size_t bytes)
{
	size_t slots = 0;
	int err;

	while (slots < stream->full_left && KSLED_RECORD_KIND(stream->full + slots) == KSLED_EV_DATA)
		slots++;
	err = ksled__buffer_reserve(&stream->many, bytes + slots * KSLED_DATA_BYTES + sizeof(u64));
	if (!err)
		stream->values = memcpy(stream->many.data, stream->few, bytes);
	return err;
}

static int take_payload(struct stream *stream)
{
	size_t bytes = 0;

	stream->values = stream->few;
	for (; at_data(stream); bytes += KSLED_DATA_BYTES) {
		const struct ksled_data *data;

		if (unlikely(bytes + KSLED_DATA_BYTES + sizeof(u64) > sizeof(stream->few)) &&
		    stream->values == stream->few && make_room(stream, bytes))
			return -ENOMEM;
		data = (const void *)next_full(stream);
		memcpy((char *)stream->values + bytes, data->bytes, KSLED_DATA_BYTES);
	}
	stream->payload_bytes = bytes;
	stream->nr_values = bytes / sizeof(u64);

	/* Slots are padded with zeros. Anything else in a last part of a word is payload. */
	if (bytes) {
		memset((char *)stream->values + bytes, 0, sizeof(u64));
		stream->nr_values += stream->values[stream->nr_values] != 0;
	}
	return 0;
}

static void announce_gap(struct stream *stream, u64 lost, u64 until)
{
	stream->kind = KSLED_EVENT_GAP;
	stream->id = 0;
	stream->sp = 0;
	stream->context = 0;
	stream->values[0] = lost > stream->lost ? lost - stream->lost : 0;
	stream->values[1] = until;
	stream->nr_values = 2;
	stream->lost += stream->values[0];
}

static void finish(struct stream *stream)
{
	if (stream->open_end || stream->source->end.lost > stream->lost)
		announce_gap(stream, stream->source->end.lost, STREAM_OVER);
	else
		stream->tsc = STREAM_OVER;
}

static int take_sync(struct stream *stream)
{
	struct ksled_sync sync;

	if (stream->payload_bytes < sizeof(sync))
		return fail_damaged(stream->file, "a clock record is incomplete");
	memcpy(&sync, stream->values, sizeof(sync));

	sync.tsc += stream->shift;
	stream->shorts.clock = sync.tsc;
	if (sync.flags & KSLED_SYNC_GAP || sync.lost > stream->lost || stream->open_start)
		announce_gap(stream, sync.lost, max_u64(sync.tsc, stream->tsc));
	stream->open_start = false;
	return 0;
}

/* No skew between one CPU's own readings comes near a millisecond. */
static bool at_reset(const struct stream *stream)
{
	u32 kind = KSLED_RECORD_KIND(stream->full);

	return stream->tsc && kind != KSLED_EV_NONE && kind != KSLED_EV_DATA &&
	       step_to(stream, stream->full) < -(s64)stream->trace->info.tsc_khz;
}

/* Announce a gap that ends at the next record, which is left where it is. See resets.c. */
static __noinline int take_reset(struct stream *stream)
{
	u64 to = stream->shorts.clock + step_to(stream, stream->full), until = stream->tsc;
	struct resets *resets = stream->resets;
	int err = resets ? ksled__resets_find(resets, stream->trace, stream->file) : 0;

	if (err)
		return err;
	stream->reset_from = stream->tsc - stream->shift;
	stream->reset_to = to - stream->shift;
	stream->nr_resets++;
	if (resets && stream->nr_resets <= resets->count)
		until = max_u64(until, stream->reset_to + resets->shifts[stream->nr_resets]);

	stream->shift = until - stream->reset_to;
	stream->shorts.clock = until;
	announce_gap(stream, 0, until);
	return 0;
}

/* The first value of these is a time too. */
static void shift_payload(struct stream *stream)
{
	if (stream->kind == KSLED_EV_TRIGGER || stream->kind == KSLED_EVENT_CULPRIT)
		stream->values[0] += stream->shift;
}

static int take_next(struct stream *stream)
{
	int err;

	if (!stream->run_left && unlikely(at_reset(stream)))
		return take_reset(stream);
	if (stream->run_left) {
		stream->run_left--;
		stream_take_short(stream);
	} else {
		take_full(stream);
	}
	err = take_payload(stream);
	if (unlikely(stream->shift))
		shift_payload(stream);
	return !err && stream->kind == KSLED_EV_SYNC ? take_sync(stream) : err;
}

/* Returns 1 with a record, which may be padding, and 0 at the end. */
static int take_record(struct stream *stream)
{
	int err;

	if (!stream->run_left && !stream->full_left) {
		if (stream->next_chunk == stream->source->nr_chunks)
			return 0;
		err = load_chunk(stream);
		if (err)
			return err;
	}

	err = take_next(stream);
	if (err)
		return err;
	if (stream->shorts.clock > MAX_CLOCK)
		return fail_damaged(stream->file, "a record has an impossible time");
	return 1;
}

int ksled__stream_advance_slow(struct stream *stream)
{
	u64 before = stream->shorts.clock;
	int ret;

	stream->run_left += stream->nr_fast;
	stream->nr_fast = 0;

	if (stream->kind == KSLED_EVENT_GAP) {
		stream->kind = KSLED_EVENT_GAP_END;
		stream->tsc = stream->values[1];
		stream->nr_values = 0;
		return 0;
	}

	do {
		ret = take_record(stream);
	} while (ret > 0 && (stream->kind == KSLED_EV_NONE || stream->kind == KSLED_EV_DATA));
	if (ret < 0)
		return ret;
	if (!ret)
		finish(stream);
	if (!ret || stream->kind == KSLED_EVENT_GAP)
		return 0;

	stream->steps_back += stream->shorts.clock + stream->slack < before;
	if (stream->shorts.clock < stream->tsc)
		return 0;

	stream->tsc = stream->shorts.clock;
	/* The last record of a run is the one that can have a payload. */
	if (stream->run_left) {
		stream->nr_fast = stream->run_left - 1;
		stream->run_left = 1;
	}
	return 0;
}

bool ksled__stream_defer(struct stream *stream)
{
	u64 tsc = stream->shorts.clock;
	u32 count = 0;

	if (stream->shorts.context || stream->shorts.sp & KSLED_SP_IRQ_STACK)
		return false;
	while (count < stream->nr_fast &&
	       stream->shorts.code[count] % SHORT_KINDS - KSLED_EV_ENTRY < KSLED_EV_HIDDEN)
		tsc += stream->shorts.delta[count++];
	if (!count)
		return false;

	stream->nr_deferred = count;
	stream->kind = STREAM_DEFERRED;
	stream->tsc = tsc;
	return true;
}
