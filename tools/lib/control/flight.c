// SPDX-License-Identifier: GPL-2.0
/*
 * Writing out overwriting rings.
 *
 * Each snapshot is a trace of its own, and counts only its own losses.
 *
 * A CULPRIT record marks where each call that fired a trigger began, and the
 * pairing keeps that call open across any gap. It comes after the entry, or in
 * place of one that is missing. A missing exit is put back too. What is put back
 * has a gap on either side, so the call is seen to be partial.
 */
#include "control/flight.h"
#include "control/marks.h"

#define BATCH_SLOTS	(16 * SEGMENT)

/**
 * struct output - one CPU's records on their way to the file
 * @flight: The snapshot.
 * @writer: The file.
 * @cpu: The CPU.
 * @window: Its records.
 * @mark: The next mark to write, which may be a later CPU's.
 * @marks_end: The end of all marks.
 * @lost: The function events that are missing from the snapshot so far.
 * @in_gap: Records are missing after the last that was added.
 * @err: The first failure.
 * @count: The slots in @batch.
 * @batch: Whole records. Less than a segment more than %BATCH_SLOTS is added at once.
 */
struct output {
	const struct flight *flight;
	struct writer *writer;
	u32 cpu;
	const struct window *window;
	const struct mark *mark, *marks_end;
	u64 lost;
	bool in_gap;
	int err;
	size_t count;
	struct ksled_record batch[BATCH_SLOTS + SEGMENT] __attribute__((aligned(16)));
};

static void flush(struct output *out)
{
	out->err = out->err ?: ksled__writer_add_slots(out->writer, out->cpu, out->batch, out->count);
	out->count = 0;
}

/* Returns where the next records go. They may take up to a segment. */
static struct ksled_record *make_room(struct output *out)
{
	if (out->count > BATCH_SLOTS)
		flush(out);
	return out->batch + out->count;
}

static struct ksled_record *add_slots(struct output *out, const struct ksled_record *slots,
				      size_t count)
{
	struct ksled_record *to = make_room(out);

	out->count += count;
	return memcpy(to, slots, count * sizeof(*slots));
}

static void add_record(struct output *out, struct ksled_record record, u32 kind, u32 id,
		       const void *payload, size_t bytes)
{
	struct ksled_record *to = make_room(out);

	*to = record;
	to->what = kind << 24 | id;
	out->count += ksled__payload_set(to, payload, bytes);
}

static void add_sync(struct output *out, u64 tsc)
{
	struct ksled_sync sync = { tsc, out->lost, out->in_gap ? KSLED_SYNC_GAP : 0 };

	add_record(out, (struct ksled_record){ tsc << 8 }, KSLED_EV_SYNC, out->cpu, &sync, sizeof(sync));
	out->in_gap = false;
}

static void add_culprit(struct output *out, struct ksled_record entry, const struct ksled_firing *f)
{
	add_record(out, entry, KSLED_EVENT_CULPRIT, f->function, &f->trigger_tsc,
		   sizeof(f->trigger_tsc));
}

static void add_missing(struct output *out, const struct mark *mark)
{
	const struct ksled_firing *f = mark->firing;
	struct ksled_record record = { mark->tsc << 8, f->sp, f->context, f->exit_what };
	struct ksled_fired fired = { f->entry_tsc, f->value, f->cause };
	bool has_value = KSLED_RECORD_KIND(&record) == KSLED_EV_EXIT &&
			 (out->flight->options & KSLED_OPT_RETVAL ||
			  (out->flight->options & KSLED_OPT_ERRORS && f->value));

	add_record(out, (struct ksled_record){ record.stamp }, KSLED_EV_TASK, f->pid, &f->task,
		   sizeof(f->task));
	if (mark->kind == MARK_ENTRY)
		add_culprit(out, record, f);
	else if (mark->kind == MARK_EXIT)
		add_record(out, record, KSLED_RECORD_KIND(&record), KSLED_RECORD_ID(&record), &f->value,
			   has_value ? sizeof(f->value) : 0);
	else
		add_record(out, record, KSLED_EV_TRIGGER, f->function, &fired, sizeof(fired));
}

static bool mark_is_before(const struct output *out, u64 end)
{
	return out->mark < out->marks_end && out->mark->cpu == out->cpu && out->mark->pos < end;
}

/* Put back what fell into the gap before the segment at @pos. */
static void fill_gap(struct output *out, u64 pos)
{
	const struct mark *last = NULL;

	for (; out->mark < out->marks_end && out->mark->cpu == out->cpu && out->mark->pos <= pos &&
	       !out->mark->present; last = out->mark++) {
		const struct mark *mark = out->mark;

		/* No call is lost between an exit and the triggers that it fires. */
		if (!last || last->kind == MARK_ENTRY || mark->kind != MARK_TRIGGER ||
		    last->firing->exit_tsc != mark->firing->exit_tsc) {
			out->in_gap = true;
			add_sync(out, mark->tsc);
		}
		add_missing(out, mark);
		out->in_gap = true;
	}
}

/* A snapshot that starts within a segment needs the TASK that its first events belong to. */
static void add_current_task(struct output *out, const struct ksled_record *segment, size_t first)
{
	for (size_t i = first; i-- && KSLED_RECORD_KIND(segment + i) != KSLED_EV_SWITCH;) {
		if (KSLED_RECORD_KIND(segment + i) == KSLED_EV_TASK) {
			add_slots(out, segment + i, record_end(segment, i, first) - i)->stamp =
				segment[first].stamp;
			return;
		}
	}
}

/* Add the slots of the segment at @pos from @first on, with a SYNC of the snapshot's own. */
static void add_segment(struct output *out, u64 pos, const struct ksled_record *segment, size_t first,
		      size_t count)
{
	struct ksled_sync sync = segment_sync(segment);

	if (!first) {
		fill_gap(out, pos);
		out->in_gap |= sync.flags & KSLED_SYNC_GAP;
	}
	out->lost = sync.lost - min_u64(sync.lost, out->window->start.lost);
	add_sync(out, record_time(segment + first, sync.tsc));
	add_current_task(out, segment, first);

	first = first ?: record_end(segment, 0, count);
	/* It has done its work by opening the segment. */
	first += first < count && KSLED_RECORD_KIND(segment + first) == KSLED_EV_RELEASE;

	for (; mark_is_before(out, pos + count); out->mark++) {
		size_t entry = out->mark->pos - pos, end = record_end(segment, entry, count);

		if (entry < first)
			continue;
		add_slots(out, segment + first, end - first);
		add_culprit(out, segment[entry], out->mark->firing);
		first = end;
	}
	add_slots(out, segment + first, count - first);
}

static struct file_cpu write_window(struct output *out)
{
	const struct window *w = out->window;
	u64 idle_until = 0;

	out->lost = 0;
	out->in_gap = false;
	for_each_segment(pos, w) {
		size_t first = max_u64(pos, w->start.pos) - pos, count;
		const struct ksled_record *segment = ksled__window_segment(w, pos, &count);

		while (first < count && !record_has_time(segment + first))
			first++;
		if (first < count)
			add_segment(out, pos, segment, first, count);
		if (count)
			idle_until = ksled__window_idle_until(w, pos);
		if (count == min_u64(SEGMENT, w->end.pos - pos))
			continue;
		/* A gap starts at the record before it. */
		if (idle_until && !out->in_gap)
			add_sync(out, idle_until);
		out->in_gap = true;
	}
	fill_gap(out, UINT64_MAX);
	flush(out);

	return (struct file_cpu) {
		.lost = w->end.lost - w->start.lost,
		.flags = (w->wrapped ? FILE_CPU_WRAPPED : 0) |
			 (w->ends_in_gap || out->in_gap ? FILE_CPU_GAP : 0),
	};
}

int ksled__flight_write(const struct flight *flight, struct writer *writer)
{
	struct file_cpu *ends = calloc(flight->nr_cpus, sizeof(*ends));
	struct output *out = calloc(1, sizeof(*out));
	int err = ends && out ? 0 : fail_nomem();
	struct marks marks = {};

	err = err ?: ksled__marks_find(&marks, flight->windows, flight->nr_cpus, flight->firings,
				       flight->nr_firings);
	if (!err) {
		out->flight = flight;
		out->writer = writer;
		out->mark = marks.list;
		out->marks_end = marks.list + marks.count;
	}
	for (u32 cpu = 0; !err && cpu < flight->nr_cpus; cpu++) {
		out->cpu = cpu;
		out->window = &flight->windows[cpu];
		ends[cpu] = write_window(out);
		err = out->err;
	}
	err = err ?: ksled__writer_add(writer, CHUNK_END, 0, ends, flight->nr_cpus * sizeof(*ends));
	free(marks.list);
	free(out);
	free(ends);
	return err;
}
