// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshots of overwriting rings that keep running.
 *
 * A firing joins the open batch. KSLED_IOC_CUT closes that batch and opens the
 * other, and KSLED_IOC_RELEASE empties the closed one. Until then a batch holds
 * the rings: they record on, but do not overwrite what its snapshot needs.
 *
 * A firing can come in any context, so it takes no lock. One increment of
 * @tickets gives it both its batch and its place there. A cut exchanges
 * @tickets, and so learns how many firings it must wait for.
 */
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/vmalloc.h>

#include "calls.h"
#include "clock.h"
#include "ring.h"
#include "snapshot.h"
#include "table.h"
#include "wake.h"

/* The last place is kept for the slowest of those that find none. */
#define QUEUE_LEN	(KSLED_MAX_FIRINGS - 1)
#define NR_SPARES	(nr_cpu_ids * KSLED_LEVELS)
#define TICKET_STEP	2
#define NEVER		S64_MAX
/* As &batch.due: the rings are to overwrite nothing at all. */
#define FROZEN		0

/**
 * struct batch - the firings of one snapshot
 * @begun: When the earliest of their calls began, or NEVER.
 * @due: When the first of them fired, or the batch was closed, or NEVER.
 * @stored: How many have finished with it.
 * @announced: The reader has been woken for it.
 * @firings: QUEUE_LEN in order, and then a spare for each CPU and context, which
 *	has the slowest that came there too late. NULL until there is a trigger.
 */
struct batch {
	atomic64_t begun;
	atomic64_t due;
	atomic64_t stored;
	bool announced;
	struct ksled_firing *firings;
};

#define EMPTY_BATCH	{ .begun = ATOMIC64_INIT(NEVER), .due = ATOMIC64_INIT(NEVER) }

static struct batch batches[2] = { EMPTY_BATCH, EMPTY_BATCH };
/* The firings of the open batch, in steps of TICKET_STEP, plus that batch's index. */
static atomic64_t tickets;
static atomic64_t passed_over;
/* As in &struct ksled_release. */
static u64 saved_tsc, floor_cycles;

/* Covers the closed batch, and the closing of one. It nests inside ksled_lock. */
static DEFINE_MUTEX(cut_lock);

static u64 firing_cycles(const struct ksled_firing *firing)
{
	return max_t(s64, firing->exit_tsc - firing->entry_tsc, 0);
}

static void keep_slowest(struct ksled_firing *kept, const struct ksled_firing *firing)
{
	if (firing->function && (!kept->function || firing_cycles(firing) > firing_cycles(kept)))
		*kept = *firing;
}

static void lower_to(atomic64_t *time, s64 tsc)
{
	s64 old = atomic64_read(time);

	while (tsc < old && !atomic64_try_cmpxchg(time, &old, tsc))
		;
}

/* The stack of this context must be held, which makes its spare ours alone. */
void ksled_snapshot_request(const struct ksled_firing *firing)
{
	u64 ticket, place, floor = READ_ONCE(floor_cycles);
	struct batch *batch;

	if (floor && firing_cycles(firing) <= floor) {
		atomic64_inc(&passed_over);
		return;
	}

	ticket = atomic64_fetch_add(TICKET_STEP, &tickets);
	batch = &batches[ticket % TICKET_STEP];
	place = ticket / TICKET_STEP;
	lower_to(&batch->begun, firing->entry_tsc);
	lower_to(&batch->due, firing->exit_tsc);
	if (place < QUEUE_LEN)
		batch->firings[place] = *firing;
	else
		keep_slowest(batch->firings + QUEUE_LEN + firing->cpu * KSLED_LEVELS + ksled_level(),
			     firing);
	if (!READ_ONCE(batch->announced) && ksled_wake_fired())
		WRITE_ONCE(batch->announced, true);
	/* Pairs with batch_close(). */
	atomic64_inc_return_release(&batch->stored);
}

bool ksled_snapshot_is_due(void)
{
	return atomic64_read(&tickets) >= TICKET_STEP;
}

/*
 * A snapshot needs its calls from their beginning, unless that is gone already.
 * It also needs what led up to them: half a ring, or as much of that as no
 * snapshot has yet. The rest of the ring is room to record on in.
 */
static bool batch_needs(const struct batch *batch, u64 oldest, u64 second, u64 middle)
{
	u64 begun = atomic64_read(&batch->begun), due = atomic64_read(&batch->due);

	if (due == FROZEN || (oldest <= begun && begun < second))
		return true;
	return middle > due && second > READ_ONCE(saved_tsc);
}

/* Must a ring keep its oldest block? These are the times at which three of its blocks begin. */
bool ksled_snapshot_needs(u64 oldest, u64 second, u64 middle)
{
	return batch_needs(&batches[0], oldest, second, middle) ||
	       batch_needs(&batches[1], oldest, second, middle);
}

static struct batch *batch_closed(void)
{
	return &batches[!(atomic64_read(&tickets) % TICKET_STEP)];
}

static void batch_empty(struct batch *batch)
{
	if (atomic64_read(&batch->stored) > QUEUE_LEN)
		memset(batch->firings + QUEUE_LEN, 0, NR_SPARES * sizeof(*batch->firings));
	atomic64_set(&batch->begun, NEVER);
	atomic64_set(&batch->due, NEVER);
	atomic64_set(&batch->stored, 0);
	WRITE_ONCE(batch->announced, false);
}

/* Returns the batch that was open, once all of its firings are in it. */
static struct batch *batch_close(void)
{
	struct batch *next = batch_closed(), *batch;
	u64 last;

	lockdep_assert_held(&cut_lock);

	batch_empty(next);
	last = atomic64_xchg(&tickets, next - batches);
	batch = &batches[last % TICKET_STEP];
	/* Pairs with ksled_snapshot_request(), which cannot be preempted. */
	while (atomic64_read_acquire(&batch->stored) != last / TICKET_STEP)
		cpu_relax();
	return batch;
}

/* Returns how many it put in @firings, which has KSLED_MAX_FIRINGS of zeros. */
static u32 batch_read(const struct batch *batch, struct ksled_firing *firings)
{
	u64 stored = atomic64_read(&batch->stored);
	u32 i;

	for (i = 0; i < min_t(u64, stored, QUEUE_LEN); i++)
		firings[i] = batch->firings[i];
	if (stored <= QUEUE_LEN)
		return stored;

	for (i = 0; i < NR_SPARES; i++)
		keep_slowest(&firings[QUEUE_LEN], &batch->firings[QUEUE_LEN + i]);
	return KSLED_MAX_FIRINGS;
}

/* Without ksled_lock, which a module's load can keep for longer than the rings last. */
int ksled_snapshot_cut(struct ksled_cut *cut)
{
	struct ksled_firing *firings;
	struct batch *batch;
	int err;

	if (cut->flags & ~KSLED_CUT_FREEZE || cut->padding || !cut->element_bytes ||
	    cut->element_bytes > KSLED_MAX_ELEMENT_BYTES || !(ksled_flags & KSLED_RECORD_OVERWRITE))
		return -EINVAL;
	if (cut->count < KSLED_MAX_FIRINGS)
		return -ENOSPC;
	firings = kvcalloc(KSLED_MAX_FIRINGS, sizeof(*firings), GFP_KERNEL);
	if (!firings)
		return -ENOMEM;

	mutex_lock(&cut_lock);
	batch = batch_close();
	cut->tsc = ksled_clock();
	lower_to(&batch->due, cut->flags & KSLED_CUT_FREEZE ? FROZEN : cut->tsc);
	cut->count = batch_read(batch, firings);
	cut->begun_tsc = min_t(u64, atomic64_read(&batch->begun), cut->tsc);
	cut->fired = atomic64_read(&batch->stored);
	cut->passed_over = atomic64_xchg(&passed_over, 0);
	mutex_unlock(&cut_lock);

	err = ksled_table_copy(u64_to_user_ptr(cut->firings), cut->element_bytes, firings,
			       sizeof(*firings), cut->count);
	kvfree(firings);
	return err;
}

static bool is_dropping(int cpu, void *unused)
{
	struct ksled_stats stats = { .cpu = cpu };

	ksled_ring_stats(&stats);
	return stats.flags & KSLED_STATS_GAP;
}

/* A gap lasts until the next record, which on a CPU that has gone idle may be far off. */
static void end_gap(void *unused)
{
	/* The record of this very interrupt may have done it. */
	if (is_dropping(smp_processor_id(), NULL))
		ksled_ring_write(ksled_what(KSLED_EV_RELEASE, 0), 0, NULL, 0);
}

int ksled_snapshot_release(const struct ksled_release *release)
{
	if (release->flags || release->padding || !(ksled_flags & KSLED_RECORD_OVERWRITE))
		return -EINVAL;

	mutex_lock(&cut_lock);
	WRITE_ONCE(saved_tsc, release->saved_tsc);
	WRITE_ONCE(floor_cycles, release->floor_cycles);
	batch_empty(batch_closed());
	mutex_unlock(&cut_lock);

	on_each_cpu_cond(is_dropping, end_gap, NULL, true);
	return 0;
}

/* A reader that stops the rings to read them needs no cut, and starting again is its release. */
void ksled_snapshots_forget(void)
{
	mutex_lock(&cut_lock);
	batch_empty(batch_close());
	mutex_unlock(&cut_lock);
}

/* Before the first trigger. */
int ksled_snapshots_init(void)
{
	size_t each = QUEUE_LEN + NR_SPARES;

	if (batches[0].firings)
		return 0;
	batches[0].firings = vcalloc(ARRAY_SIZE(batches) * each, sizeof(struct ksled_firing));
	if (!batches[0].firings)
		return -ENOMEM;
	batches[1].firings = batches[0].firings + each;
	return 0;
}

/* Nothing may be left in a recorder. */
void ksled_snapshots_uninit(void)
{
	ksled_snapshots_forget();
	vfree(batches[0].firings);
	batches[0].firings = NULL;
	batches[1].firings = NULL;
	atomic64_set(&passed_over, 0);
	saved_tsc = 0;
	floor_cycles = 0;
}
