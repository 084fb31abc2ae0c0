/* SPDX-License-Identifier: GPL-2.0 */
/* The part of an overwriting ring that goes into one snapshot. */
#ifndef KSLED_LIB_WINDOW_H
#define KSLED_LIB_WINDOW_H

#include "control/drain.h"

#define SEGMENT		KSLED_BLOCK_SLOTS

struct segment;

/**
 * struct ring_place - a point in a ring's history
 * @pos: The position of the record after it.
 * @lost: The function events that were dropped before it.
 */
struct ring_place {
	u64 pos;
	u64 lost;
};

/**
 * struct window - records of one ring. It starts as all zeros.
 * @from: Where the snapshot before ended.
 * @start: Where its records start.
 * @end: Where they end, and so where the next snapshot starts.
 * @wrapped: Records before @start belong in it, but have been overwritten.
 * @ends_in_gap: Records after @end belong in it, but were dropped.
 * @segments: The first @nr_kept are in order. Some may be missing between them.
 * @nr_segments: Their number.
 * @nr_kept: Those that are known to have been taken in time.
 * @nr_slots: The ring's.
 */
struct window {
	struct ring_place from, start, end;
	bool wrapped;
	bool ends_in_gap;
	struct segment **segments;
	size_t nr_segments;
	size_t nr_kept;
	size_t nr_slots;
};

/*
 * Add the segments that it lacks of the ring of @now, which may be running: from the
 * place @from or the time @since, whichever is earlier, to its head.
 */
int ksled__window_take(struct window *w, const struct rings *rings, const struct ksled_stats *now,
		       struct ring_place from, u64 since, bool copy);
/*
 * After each take, which began after the time @tsc: drop what may have been
 * overwritten, now that the head is at @head.
 */
void ksled__window_keep(struct window *w, u64 head, u64 tsc);
/* After the last: narrow it down to the very records, up to the time @until. */
void ksled__window_trim(struct window *w, struct ring_place from, u64 since, u64 until);
void ksled__window_uninit(struct window *w);

/* The segment at @pos, and in @count how many of its slots lie before any damage and the end. */
const struct ksled_record *ksled__window_segment(const struct window *w, u64 pos, size_t *count);
/* If the ring is known to have been idle after that segment's records: until when. Else 0. */
u64 ksled__window_idle_until(const struct window *w, u64 pos);

void ksled__payload_get(const struct ksled_record *record, void *payload, size_t bytes);
/* Returns the number of slots that the record takes. */
size_t ksled__payload_set(struct ksled_record *record, const void *payload, size_t bytes);

static inline u64 segment_of(u64 pos)
{
	return pos - pos % SEGMENT;
}

/* The position of each segment that has a part of the window. */
#define for_each_segment(at, w) \
	for (u64 at = segment_of((w)->start.pos); max_u64(at, (w)->start.pos) < (w)->end.pos; \
	     (at) += SEGMENT)

static inline struct ksled_sync segment_sync(const struct ksled_record *segment)
{
	struct ksled_sync sync;

	ksled__payload_get(segment, &sync, sizeof(sync));
	return sync;
}

/* Padding is stamped when the next segment opens, which may be after a gap. */
static inline bool record_has_time(const struct ksled_record *record)
{
	return KSLED_RECORD_KIND(record) != KSLED_EV_NONE &&
	       KSLED_RECORD_KIND(record) != KSLED_EV_DATA;
}

/* Of all times with the record's low 56 bits, the nearest to @near. */
static inline u64 record_time(const struct ksled_record *record, u64 near)
{
	return near + ((s64)((KSLED_RECORD_TSC(record) - near) << 8) >> 8);
}

/* The index after the record at @index, and its payload, in a segment of @count slots. */
static inline size_t record_end(const struct ksled_record *segment, size_t index, size_t count)
{
	while (++index < count && KSLED_RECORD_KIND(segment + index) == KSLED_EV_DATA)
		;
	return index;
}

#endif /* KSLED_LIB_WINDOW_H */
