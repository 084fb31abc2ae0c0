// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the calls that fired triggers among a snapshot's records.
 *
 * The kernel times these calls apart from the rings. So where a ring has lost the
 * entry or the exit of one, its firing still tells all that the record would have.
 */
#include "control/marks.h"

#define NOWHERE		UINT32_MAX

/* Records of @cpu are missing between the times @from and @to, before the segment at @pos. */
struct gap {
	u32 cpu;
	u64 from, to;
	u64 pos;
};

struct search {
	struct marks *marks;
	struct gap *gaps;
	size_t nr_gaps;
};

/* Calls that end together fire from the inside out, and began from the outside in. */
static int by_time(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;
	int order = compare_u64((uintptr_t)a->firing, (uintptr_t)b->firing);

	return compare_u64(a->tsc, b->tsc) ?: compare_u64(a->kind, b->kind) ?:
	       a->kind == MARK_ENTRY ? -order : order;
}

static int by_place(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return compare_u64(a->cpu, b->cpu) ?: compare_u64(a->pos, b->pos) ?: by_time(a, b);
}

static struct mark *first_from(const struct marks *marks, u64 tsc)
{
	size_t low = 0, high = marks->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (marks->list[middle].tsc < tsc)
			low = middle + 1;
		else
			high = middle;
	}
	return marks->list + low;
}

static bool is_record_of(const struct mark *mark, const struct ksled_record *record)
{
	u32 kind = KSLED_RECORD_KIND(record);

	if (mark->kind == MARK_EXIT)
		return record->what == mark->firing->exit_what;
	if (KSLED_RECORD_ID(record) != mark->firing->function)
		return false;
	if (mark->kind == MARK_TRIGGER)
		return kind == KSLED_EV_TRIGGER;
	return kind == KSLED_EV_ENTRY || kind == KSLED_EV_HIDDEN;
}

/* Returns the time of the segment's last record. */
static u64 search_segment(struct marks *marks, u32 cpu, u64 pos, const struct ksled_record *segment,
			size_t count)
{
	const struct mark *end = marks->list + marks->count;
	u64 tsc = segment_sync(segment).tsc;
	u32 pid = 0;

	for (const struct ksled_record *record = segment; record < segment + count; record++) {
		if (!record_has_time(record))
			continue;
		tsc = record_time(record, tsc);
		if (KSLED_RECORD_KIND(record) == KSLED_EV_TASK)
			pid = KSLED_RECORD_ID(record);

		for (struct mark *mark = first_from(marks, tsc); mark < end && mark->tsc == tsc; mark++) {
			/* Each CPU has an idle task, and they all have pid 0. */
			if (mark->firing->pid != pid || (!pid && mark->firing->cpu != cpu) ||
			    !is_record_of(mark, record))
				continue;
			mark->cpu = cpu;
			mark->pos = pos + (record - segment);
			mark->present = true;
		}
	}
	return tsc;
}

static int add_gap(struct search *search, struct gap gap)
{
	struct gap *gaps = ksled__grow(search->gaps, search->nr_gaps, sizeof(*gaps));

	if (!gaps)
		return fail_nomem();
	search->gaps = gaps;
	gaps[search->nr_gaps++] = gap;
	return 0;
}

static int search_window(struct search *search, u32 cpu, const struct window *w)
{
	bool in_gap = w->wrapped;
	u64 last = 0;
	int err = 0;

	for_each_segment(pos, w) {
		size_t count;
		const struct ksled_record *segment = ksled__window_segment(w, pos, &count);

		if (count) {
			struct ksled_sync sync = segment_sync(segment);

			if (pos >= w->start.pos && (in_gap || sync.flags & KSLED_SYNC_GAP))
				err = err ?: add_gap(search, (struct gap){ cpu, last, sync.tsc, pos });
			last = search_segment(search->marks, cpu, pos, segment, count);
			last = max_u64(last, ksled__window_idle_until(w, pos));
		}
		in_gap = count < min_u64(SEGMENT, w->end.pos - pos);
	}
	if (!err && (in_gap || w->ends_in_gap))
		err = add_gap(search, (struct gap){ cpu, last, UINT64_MAX, UINT64_MAX });
	return err;
}

/* For an entry the CPU is a guess: the one that the call ended on, if that can be. */
static void put_in_gap(const struct search *search, struct mark *mark)
{
	for (const struct gap *gap = search->gaps; gap < search->gaps + search->nr_gaps; gap++) {
		if (mark->tsc < gap->from || mark->tsc > gap->to)
			continue;
		if (gap->cpu == mark->firing->cpu || (mark->kind == MARK_ENTRY && mark->cpu == NOWHERE)) {
			mark->cpu = gap->cpu;
			mark->pos = gap->pos;
		}
	}
}

/* A call and its tail calls share one exit. */
static bool same_exit(const struct mark *a, const struct mark *b)
{
	return a->kind == MARK_EXIT && b->kind == MARK_EXIT && a->cpu == b->cpu && a->tsc == b->tsc;
}

static void keep_needed(struct marks *marks)
{
	size_t count = 0;

	for (const struct mark *mark = marks->list; mark < marks->list + marks->count; mark++) {
		if (mark->cpu == NOWHERE || (mark->present && mark->kind != MARK_ENTRY) ||
		    (count && same_exit(mark, &marks->list[count - 1])))
			continue;
		marks->list[count++] = *mark;
	}
	marks->count = count;
}

int ksled__marks_find(struct marks *marks, const struct window *windows, u32 nr_cpus,
		      const struct ksled_firing *firings, size_t nr_firings)
{
	struct search search = { marks };
	int err = 0;

	*marks = (struct marks){};
	if (!nr_firings)
		return 0;
	marks->list = calloc(nr_firings * MARK_KINDS, sizeof(*marks->list));
	if (!marks->list)
		return fail_nomem();

	for (const struct ksled_firing *f = firings; f < firings + nr_firings; f++) {
		/* It has no exit. A census tells of it, and of all the calls around and inside it. */
		if (f->cause == KSLED_TRIGGER_STUCK)
			continue;
		marks->list[marks->count++] = (struct mark){ f, MARK_ENTRY, f->entry_tsc, NOWHERE };
		marks->list[marks->count++] = (struct mark){ f, MARK_EXIT, f->exit_tsc, NOWHERE };
		marks->list[marks->count++] = (struct mark){ f, MARK_TRIGGER, f->trigger_tsc, NOWHERE };
	}
	qsort(marks->list, marks->count, sizeof(*marks->list), by_time);
	for (u32 cpu = 0; !err && cpu < nr_cpus; cpu++)
		err = search_window(&search, cpu, &windows[cpu]);

	for (struct mark *mark = marks->list; mark < marks->list + marks->count; mark++) {
		if (!mark->present)
			put_in_gap(&search, mark);
	}
	free(search.gaps);
	qsort(marks->list, marks->count, sizeof(*marks->list), by_place);
	keep_needed(marks);
	return err;
}
