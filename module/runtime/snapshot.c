// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshots of overwriting rings that keep running.
 *
 * A firing joins the open set of firings. KSLED_IOC_CUT closes that set and
 * opens the other, and KSLED_IOC_RELEASE empties the closed one. Until then a set holds
 * the rings: they record on, but do not overwrite what its snapshot needs.
 *
 * A firing can come in any context, so it takes no lock. One increment of
 * @tickets gives it both its set and its place there. A cut exchanges
 * @tickets, and so learns how many firings it must wait for.
 */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/util.h"
#include "clock.h"
#include "snapshot.h"

/* The last place is kept for the slowest of those that find none. */
#define QUEUE_LEN	(KSLED_MAX_FIRINGS - 1)
#define NR_SPARES	(nr_cpu_ids * KSLED_LEVELS)
#define TICKET_STEP	2
#define NEVER		S64_MAX
/* As &ksled_firings.due: the rings are to overwrite nothing at all. */
#define FROZEN		0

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

/*
 * The stack of this context must be held, which makes its spare ours alone. Returns
 * true if the caller, who @can_announce, is to wake the reader.
 */
bool ksled_snapshot_request(struct ksled_snapshots *snaps, const struct ksled_firing *firing,
			    bool can_announce)
{
	u64 ticket, place, floor = READ_ONCE(snaps->floor_cycles);
	struct ksled_firings *set;
	bool announce;

	if (floor && firing_cycles(firing) <= floor) {
		atomic64_inc(&snaps->passed_over);
		return false;
	}

	ticket = atomic64_fetch_add(TICKET_STEP, &snaps->tickets);
	set = &snaps->sets[ticket % TICKET_STEP];
	place = ticket / TICKET_STEP;
	lower_to(&set->begun, firing->entry_tsc);
	lower_to(&set->due, firing->exit_tsc);
	if (place < QUEUE_LEN)
		set->firings[place] = *firing;
	else
		keep_slowest(set->firings + QUEUE_LEN + firing->cpu * KSLED_LEVELS + ksled_level(),
			     firing);
	announce = can_announce && !READ_ONCE(set->announced);
	if (announce)
		WRITE_ONCE(set->announced, true);
	/* Pairs with set_close(). */
	atomic64_inc_return_release(&set->stored);
	return announce;
}

bool ksled_snapshot_is_due(const struct ksled_snapshots *snaps)
{
	return atomic64_read(&snaps->tickets) >= TICKET_STEP;
}

/*
 * A snapshot needs its calls from their beginning, unless that is gone already.
 * It also needs what led up to them: half a ring, or as much of that as no
 * snapshot has yet. The rest of the ring is room to record on in.
 */
static bool set_needs(const struct ksled_snapshots *snaps, const struct ksled_firings *set,
		      u64 oldest, u64 second, u64 middle)
{
	u64 begun = atomic64_read(&set->begun), due = atomic64_read(&set->due);

	if (due == FROZEN || (oldest <= begun && begun < second))
		return true;
	return middle > due && second > READ_ONCE(snaps->saved_tsc);
}

/* Must a ring keep its oldest segment? These are the times at which three of them begin. */
bool ksled_snapshot_needs(const struct ksled_snapshots *snaps, u64 oldest, u64 second, u64 middle)
{
	return set_needs(snaps, &snaps->sets[0], oldest, second, middle) ||
	       set_needs(snaps, &snaps->sets[1], oldest, second, middle);
}

static struct ksled_firings *set_closed(struct ksled_snapshots *snaps)
{
	return &snaps->sets[!(atomic64_read(&snaps->tickets) % TICKET_STEP)];
}

static void set_empty(struct ksled_firings *set)
{
	if (atomic64_read(&set->stored) > QUEUE_LEN)
		memset(set->firings + QUEUE_LEN, 0, NR_SPARES * sizeof(*set->firings));
	atomic64_set(&set->begun, NEVER);
	atomic64_set(&set->due, NEVER);
	atomic64_set(&set->stored, 0);
	WRITE_ONCE(set->announced, false);
}

/* Returns the set that was open, once all of its firings are in it. */
static struct ksled_firings *set_close(struct ksled_snapshots *snaps)
{
	struct ksled_firings *next = set_closed(snaps), *set;
	u64 last;

	lockdep_assert_held(&snaps->cut_lock);

	set_empty(next);
	last = atomic64_xchg(&snaps->tickets, next - snaps->sets);
	set = &snaps->sets[last % TICKET_STEP];
	/* Pairs with ksled_snapshot_request(), which cannot be preempted. */
	while (atomic64_read_acquire(&set->stored) != last / TICKET_STEP)
		cpu_relax();
	return set;
}

/* Returns how many it put in @firings, which has KSLED_MAX_FIRINGS of zeros. */
static u32 set_read(const struct ksled_firings *set, struct ksled_firing *firings)
{
	u64 stored = atomic64_read(&set->stored);
	u32 i;

	for (i = 0; i < min_t(u64, stored, QUEUE_LEN); i++)
		firings[i] = set->firings[i];
	if (stored <= QUEUE_LEN)
		return stored;

	for (i = 0; i < NR_SPARES; i++)
		keep_slowest(&firings[QUEUE_LEN], &set->firings[QUEUE_LEN + i]);
	return KSLED_MAX_FIRINGS;
}

/* Without ksled_lock, which a module's load can keep for longer than the rings last. */
int ksled_snapshot_cut(struct ksled_snapshots *snaps, struct ksled_cut *cut)
{
	struct ksled_firing *firings;
	struct ksled_firings *set;
	int err;

	if (cut->flags & ~KSLED_CUT_FREEZE || cut->padding || !cut->element_bytes ||
	    cut->element_bytes > KSLED_MAX_ELEMENT_BYTES)
		return -EINVAL;
	if (cut->count < KSLED_MAX_FIRINGS)
		return -ENOSPC;
	firings = kvcalloc(KSLED_MAX_FIRINGS, sizeof(*firings), GFP_KERNEL);
	if (!firings)
		return -ENOMEM;

	mutex_lock(&snaps->cut_lock);
	set = set_close(snaps);
	cut->tsc = ksled_clock();
	lower_to(&set->due, cut->flags & KSLED_CUT_FREEZE ? FROZEN : cut->tsc);
	cut->count = set_read(set, firings);
	cut->begun_tsc = min_t(u64, atomic64_read(&set->begun), cut->tsc);
	cut->fired = atomic64_read(&set->stored);
	cut->passed_over = atomic64_xchg(&snaps->passed_over, 0);
	mutex_unlock(&snaps->cut_lock);

	err = ksled_copy_elements(u64_to_user_ptr(cut->firings), cut->element_bytes, firings,
				  sizeof(*firings), cut->count);
	kvfree(firings);
	return err;
}

int ksled_snapshot_release(struct ksled_snapshots *snaps, const struct ksled_release *release)
{
	if (release->flags || release->padding)
		return -EINVAL;

	mutex_lock(&snaps->cut_lock);
	WRITE_ONCE(snaps->saved_tsc, release->saved_tsc);
	WRITE_ONCE(snaps->floor_cycles, release->floor_cycles);
	set_empty(set_closed(snaps));
	mutex_unlock(&snaps->cut_lock);
	return 0;
}

/* A reader that stops the rings to read them needs no cut, and starting again is its release. */
void ksled_snapshots_forget(struct ksled_snapshots *snaps)
{
	mutex_lock(&snaps->cut_lock);
	set_empty(set_close(snaps));
	mutex_unlock(&snaps->cut_lock);
}

void ksled_snapshots_init(struct ksled_snapshots *snaps)
{
	mutex_init(&snaps->cut_lock);
	set_empty(&snaps->sets[0]);
	set_empty(&snaps->sets[1]);
}

/* Before the first trigger. */
int ksled_snapshots_allow_firings(struct ksled_snapshots *snaps)
{
	size_t each = QUEUE_LEN + NR_SPARES;
	struct ksled_firings *sets = snaps->sets;

	sets[0].firings = sets[0].firings ?: vcalloc(2 * each, sizeof(struct ksled_firing));
	if (!sets[0].firings)
		return -ENOMEM;
	sets[1].firings = sets[0].firings + each;
	return 0;
}

/* Nothing may be left in a recorder. */
void ksled_snapshots_uninit(struct ksled_snapshots *snaps)
{
	vfree(snaps->sets[0].firings);
}
