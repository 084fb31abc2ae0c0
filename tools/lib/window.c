// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a snapshot's records from an overwriting ring that is still running.
 *
 * The kernel holds the recent part of the ring, but may overwrite the rest at any
 * moment. So the blocks are copied first, and those that the head has reached by
 * then are thrown away.
 *
 * A snapshot starts where the one before ended. It starts earlier if one of its
 * calls did, and then the two overlap.
 */
#include <unistd.h>

#include "window.h"

#define SYNC_SLOTS	(1 + (sizeof(struct ksled_sync) + KSLED_DATA_BYTES - 1) / KSLED_DATA_BYTES)
/* A writer takes nanoseconds, unless an interrupt or a hypervisor holds it up. */
#define WAIT_US		100
#define MAX_WAITS	10000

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

/* The first block that a ring with this @head has not begun to overwrite. */
static u64 oldest_block(const struct window *w, u64 head)
{
	return max_u64(block_of(head + BLOCK - 1), w->nr_slots) - w->nr_slots;
}

static const struct ksled_record *ring_block(const struct window *w, u64 pos)
{
	return w->ring + pos % w->nr_slots;
}

static u8 slot_lap(const struct ksled_record *slot)
{
	/* Pairs with the kernel's store of the lap. */
	return __atomic_load_n(&slot->stamp, __ATOMIC_ACQUIRE);
}

/*
 * Count the whole records at the start of a block, and use up @waits on slots that
 * are claimed but not yet written. A writer that was held up for a lap leaves a
 * slot with the wrong one, which may be the payload of the record before.
 */
static size_t count_valid(const struct window *w, u64 pos, u32 *waits)
{
	size_t limit = min_u64(BLOCK, w->end.pos - pos), count = 0;
	const struct ksled_record *block = ring_block(w, pos);
	u8 due = KSLED_LAP(pos, w->nr_slots);

	while (count < limit) {
		u8 lap = slot_lap(block + count);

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
		while (count && KSLED_RECORD_KIND(block + count - 1) == KSLED_EV_DATA)
			count--;
		count -= count != 0;
	}
	return count >= SYNC_SLOTS && KSLED_RECORD_KIND(block) == KSLED_EV_SYNC ? count : 0;
}

int ksled__window_take(struct window *w, const struct rings *rings, const struct ksled_stats *now,
		       struct ring_place from, u64 since, bool copy)
{
	u32 waits = now->flags & KSLED_STATS_RUNNING ? MAX_WAITS : 0;
	size_t nr_blocks;
	u64 oldest;

	*w = (struct window) {
		.start = from,
		.end = { now->head, now->lost },
		.ends_in_gap = now->flags & KSLED_STATS_GAP,
		.ring = rings->slots + now->cpu * rings->nr_slots,
		.nr_slots = rings->nr_slots,
	};
	/* Begin with a block that has a record from before both the place and the time. */
	oldest = oldest_block(w, now->head);
	w->base = max_u64(block_of(from.pos - !!from.pos), oldest);
	while (w->base > oldest && block_sync(ring_block(w, w->base)).tsc >= since)
		w->base -= BLOCK;

	nr_blocks = (now->head - w->base) / BLOCK + 1;
	w->valid = calloc(nr_blocks, sizeof(*w->valid));
	w->copy = copy ? malloc(nr_blocks * BLOCK * sizeof(*w->copy)) : NULL;
	if (!w->valid || (copy && !w->copy))
		return fail(ENOMEM, "no memory for a copy of CPU %u's ring", now->cpu);

	for (u64 pos = w->base; pos < now->head; pos += BLOCK) {
		size_t count = count_valid(w, pos, &waits);

		w->valid[(pos - w->base) / BLOCK] = count;
		if (copy)
			memcpy(w->copy + (pos - w->base), ring_block(w, pos), count * sizeof(*w->copy));
	}
	return 0;
}

const struct ksled_record *ksled__window_block(const struct window *w, u64 pos, size_t *count)
{
	*count = min_u64(w->valid[(pos - w->base) / BLOCK], w->end.pos - pos);
	return w->copy ? w->copy + (pos - w->base) : ring_block(w, pos);
}

/*
 * Step back from @place to the end of the last record before the time @tsc. Returns
 * false if there is none from @limit on. Sets @gap if it steps over one.
 */
static bool step_back(const struct window *w, struct ring_place *place, u64 limit, u64 tsc,
		      bool *gap)
{
	while (place->pos > limit) {
		u64 pos = block_of(place->pos - 1);
		size_t count;
		const struct ksled_record *block = ksled__window_block(w, pos, &count);
		struct ksled_sync sync = count ? block_sync(block) : (struct ksled_sync){};

		if (count)
			place->lost = sync.lost;
		*gap |= count < place->pos - pos;
		for (size_t i = min_u64(count, place->pos - pos); i-- && pos + i >= limit;) {
			if (record_has_time(block + i) && record_time(block + i, sync.tsc) < tsc) {
				place->pos = pos + record_end(block, i, count);
				return true;
			}
		}
		*gap |= pos >= limit && sync.flags & KSLED_SYNC_GAP;
		place->pos = max_u64(pos, limit);
	}
	return false;
}

void ksled__window_trim(struct window *w, u64 head, u64 since, u64 until)
{
	u64 oldest = min_u64(max_u64(oldest_block(w, head), w->base), w->end.pos);
	struct ring_place from = w->start, end = w->end;
	bool gap = false;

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
	free(w->valid);
	free(w->copy);
}
