// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a snapshot's records from an overwriting ring that is still running.
 *
 * The kernel holds the recent part of the ring, but may overwrite the rest at any
 * moment. So the segments are copied first, and those that the head has reached by
 * then are thrown away.
 *
 * A snapshot starts where the one before ended. It starts earlier if one of its
 * calls did, and then the two overlap.
 */
#include <unistd.h>

#include "control/window.h"

#define SYNC_SLOTS	(1 + (sizeof(struct ksled_sync) + KSLED_DATA_BYTES - 1) / KSLED_DATA_BYTES)
/* A writer takes nanoseconds, unless an interrupt or a hypervisor holds it up. */
#define WAIT_US		100
#define MAX_WAITS	10000

/**
 * struct segment - a segment that has been taken
 * @pos: Its position.
 * @count: Its slots that are whole records.
 * @idle_until: See ksled__window_idle_until().
 * @slots: Those: @copy, or the ring's own.
 * @copy: Empty unless it was asked for.
 */
struct segment {
	u64 pos;
	size_t count;
	u64 idle_until;
	const struct ksled_record *slots;
	struct ksled_record copy[];
};

void ksled__payload_get(const struct ksled_record *record, void *payload, size_t bytes)
{
	const struct ksled_data *data = (const void *)(record + 1);

	for (size_t done = 0; done < bytes; done += KSLED_DATA_BYTES, data++)
		memcpy(payload + done, data->bytes, min_u64(bytes - done, KSLED_DATA_BYTES));
}

size_t ksled__payload_set(struct ksled_record *record, const void *payload, size_t bytes)
{
	struct ksled_record *slot = record + 1;

	for (size_t done = 0; done < bytes; done += KSLED_DATA_BYTES, slot++) {
		struct ksled_data data = { .kind = KSLED_EV_DATA };

		memcpy(data.bytes, payload + done, min_u64(bytes - done, KSLED_DATA_BYTES));
		memcpy(slot, &data, sizeof(data));
	}
	return slot - record;
}

/* The first segment that a ring with this @head has not begun to overwrite. */
static u64 oldest_segment(const struct window *w, u64 head)
{
	return max_u64(segment_of(head + SEGMENT - 1), w->nr_slots) - w->nr_slots;
}

static u8 slot_lap(const struct ksled_record *slot)
{
	/* Pairs with the kernel's store of the lap. */
	return __atomic_load_n(&slot->stamp, __ATOMIC_ACQUIRE);
}

/*
 * Count the whole records at the start of a segment, and use up @waits on slots that
 * are claimed but not yet written. A writer that was held up for a lap leaves a
 * slot with the wrong one, which may be the payload of the record before.
 */
static size_t count_valid(const struct window *w, const struct ksled_record *segment, u64 pos,
			  u32 *waits)
{
	size_t limit = min_u64(SEGMENT, w->end.pos - pos), count = 0;
	u8 due = KSLED_LAP(pos, w->nr_slots);

	while (count < limit) {
		u8 lap = slot_lap(segment + count);

		if (lap == due) {
			count++;
		} else if (lap == (u8)(due - 1) && *waits) {
			--*waits;
			usleep(WAIT_US);
		} else {
			break;
		}
	}
	if (count < limit) {
		while (count && KSLED_RECORD_KIND(segment + count - 1) == KSLED_EV_DATA)
			count--;
		count -= count != 0;
	}
	return count >= SYNC_SLOTS && KSLED_RECORD_KIND(segment) == KSLED_EV_SYNC ? count : 0;
}

static int compare_pos(const void *pos, const void *segment)
{
	return compare_u64(*(const u64 *)pos, (*(struct segment *const *)segment)->pos);
}

static const struct segment *find_segment(const struct window *w, u64 pos)
{
	struct segment **found;

	if (!w->nr_kept)
		return NULL;
	found = bsearch(&pos, w->segments, w->nr_kept, sizeof(struct segment *), compare_pos);
	return found ? *found : NULL;
}

static bool add_segment(struct window *w, u64 pos, const struct ksled_record *slots, size_t count,
		      bool copy)
{
	struct segment *segment = malloc(sizeof(*segment) + (copy ? count * sizeof(*slots) : 0));

	if (!segment)
		return false;
	segment->pos = pos;
	segment->count = count;
	segment->idle_until = 0;
	segment->slots = copy ? memcpy(segment->copy, slots, count * sizeof(*slots)) : slots;
	w->segments[w->nr_segments++] = segment;
	return true;
}

int ksled__window_take(struct window *w, const struct rings *rings, const struct ksled_stats *now,
		       struct ring_place from, u64 since, bool copy)
{
	const struct ksled_record *ring = rings->slots + now->cpu * rings->nr_slots;
	u32 waits = now->flags & KSLED_STATS_RUNNING ? MAX_WAITS : 0;
	struct segment **segments;
	u64 oldest, pos;

	w->nr_slots = rings->nr_slots;
	w->end = (struct ring_place){ now->head, now->lost };
	w->ends_in_gap = now->flags & KSLED_STATS_GAP;

	/* Begin with a segment that has a record from before both the place and the time. */
	oldest = oldest_segment(w, now->head);
	pos = max_u64(segment_of(from.pos - !!from.pos), oldest);
	while (pos > oldest && segment_sync(ring + pos % w->nr_slots).tsc >= since)
		pos -= SEGMENT;

	segments = reallocarray(w->segments, w->nr_segments + (now->head - pos) / SEGMENT + 1,
			      sizeof(struct segment *));
	if (!segments)
		return fail_nomem();
	w->segments = segments;

	for (; pos < now->head; pos += SEGMENT) {
		const struct ksled_record *slots = ring + pos % w->nr_slots;
		const struct segment *kept = find_segment(w, pos);

		if (kept && kept->count == min_u64(SEGMENT, now->head - pos))
			continue;
		if (!add_segment(w, pos, slots, count_valid(w, slots, pos, &waits), copy))
			return fail(ENOMEM, "no memory for a copy of CPU %u's ring", now->cpu);
	}
	return 0;
}

/* Of two takes of a segment, the fuller comes first. */
static int compare_segments(const void *left, const void *right)
{
	const struct segment *a = *(struct segment *const *)left, *b = *(struct segment *const *)right;

	return compare_u64(a->pos, b->pos) ?: compare_u64(b->count, a->count);
}

/* Should what follows @segment be overwritten, the gap will have begun no earlier than @tsc. */
static void note_idle(struct segment *segment, u64 tsc)
{
	size_t i = segment->count - 1;

	while (!record_has_time(segment->slots + i))
		i--;
	if (record_time(segment->slots + i, tsc) < tsc)
		segment->idle_until = tsc;
}

void ksled__window_keep(struct window *w, u64 head, u64 tsc)
{
	size_t count = w->nr_kept;
	struct segment *last;

	for (size_t i = w->nr_kept; i < w->nr_segments; i++) {
		if (w->segments[i]->pos >= oldest_segment(w, head))
			w->segments[count++] = w->segments[i];
		else
			free(w->segments[i]);
	}
	if (count)
		qsort(w->segments, count, sizeof(struct segment *), compare_segments);

	w->nr_kept = 0;
	for (size_t i = 0; i < count; i++) {
		if (!w->nr_kept || w->segments[i]->pos != w->segments[w->nr_kept - 1]->pos)
			w->segments[w->nr_kept++] = w->segments[i];
		else
			free(w->segments[i]);
	}
	w->nr_segments = w->nr_kept;

	last = w->nr_kept ? w->segments[w->nr_kept - 1] : NULL;
	if (last && last->count && last->pos + last->count == w->end.pos && !w->ends_in_gap)
		note_idle(last, tsc);
}

const struct ksled_record *ksled__window_segment(const struct window *w, u64 pos, size_t *count)
{
	const struct segment *segment = find_segment(w, pos);

	*count = segment ? min_u64(segment->count, w->end.pos - pos) : 0;
	return segment ? segment->slots : NULL;
}

u64 ksled__window_idle_until(const struct window *w, u64 pos)
{
	const struct segment *segment = find_segment(w, pos);

	return segment ? segment->idle_until : 0;
}

/*
 * Step back from @place to the end of the last record before the time @tsc. Returns
 * false if there is none from @limit on. Sets @gap if it steps over one.
 */
static bool step_back(const struct window *w, struct ring_place *place, u64 limit, u64 tsc,
		      bool *gap)
{
	while (place->pos > limit) {
		u64 pos = segment_of(place->pos - 1);
		size_t count;
		const struct ksled_record *segment = ksled__window_segment(w, pos, &count);
		struct ksled_sync sync = count ? segment_sync(segment) : (struct ksled_sync){};

		if (count)
			place->lost = sync.lost;
		*gap |= count < place->pos - pos;
		for (size_t i = min_u64(count, place->pos - pos); i-- && pos + i >= limit;) {
			if (record_has_time(segment + i) && record_time(segment + i, sync.tsc) < tsc) {
				place->pos = pos + record_end(segment, i, count);
				return true;
			}
		}
		*gap |= pos >= limit && sync.flags & KSLED_SYNC_GAP;
		place->pos = max_u64(pos, limit);
	}
	return false;
}

void ksled__window_trim(struct window *w, struct ring_place from, u64 since, u64 until)
{
	u64 oldest = w->nr_kept ? w->segments[0]->pos : w->end.pos;
	struct ring_place end = w->end;
	bool gap = false;

	w->from = from;
	w->start = from;
	w->start.pos = max_u64(from.pos, oldest);
	step_back(w, &end, w->start.pos, until + 1, &w->ends_in_gap);
	w->end.pos = end.pos;

	if (from.pos < oldest) {
		w->wrapped = true;
	} else if (since < until) {
		w->wrapped = !step_back(w, &w->start, oldest, since, &gap) && oldest;
		/* If it does not reach back after all, the last snapshot has counted these. */
		if (w->start.pos == from.pos)
			w->start = from;
	}
	w->ends_in_gap |= w->wrapped && w->start.pos == w->end.pos;
}

void ksled__window_uninit(struct window *w)
{
	for (size_t i = 0; i < w->nr_segments; i++)
		free(w->segments[i]);
	free(w->segments);
}
