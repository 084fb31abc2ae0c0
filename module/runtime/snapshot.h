/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SNAPSHOT_H
#define _KSLED_SNAPSHOT_H

#include "base/ksled.h"

/**
 * struct ksled_firings - the firings of one snapshot
 * @begun: When the earliest of their calls began, or S64_MAX.
 * @due: When the first of them fired, or the set was closed, or S64_MAX.
 * @stored: How many have finished with it.
 * @announced: The reader has been woken for it.
 * @firings: First those that found a place, in order. Then a spare for each CPU and context,
 *	which has the slowest that came there too late. NULL until there is a trigger.
 */
struct ksled_firings {
	atomic64_t begun;
	atomic64_t due;
	atomic64_t stored;
	bool announced;
	struct ksled_firing *firings;
};

/**
 * struct ksled_snapshots - the snapshots of one trace that are still to be saved
 * @sets: One is open, and the other closed.
 * @tickets: Twice the firings of the open set, plus that set's index.
 * @passed_over: As in &struct ksled_cut.
 * @saved_tsc: As in &struct ksled_release.
 * @floor_cycles: Likewise.
 * @cut_lock: Covers the closed set, and the closing of one. It nests inside ksled_lock.
 */
struct ksled_snapshots {
	struct ksled_firings sets[2];
	atomic64_t tickets;
	atomic64_t passed_over;
	u64 saved_tsc;
	u64 floor_cycles;
	struct mutex cut_lock;
};

void ksled_snapshots_init(struct ksled_snapshots *snaps);
int ksled_snapshots_allow_firings(struct ksled_snapshots *snaps);
void ksled_snapshots_uninit(struct ksled_snapshots *snaps);
void ksled_snapshots_forget(struct ksled_snapshots *snaps);

/* These three are safe in any context; the first with preemption off. */
bool ksled_snapshot_request(struct ksled_snapshots *snaps, const struct ksled_firing *firing,
			    bool can_announce);
bool ksled_snapshot_is_due(const struct ksled_snapshots *snaps);
bool ksled_snapshot_needs(const struct ksled_snapshots *snaps, u64 oldest, u64 second, u64 middle);

int ksled_snapshot_cut(struct ksled_snapshots *snaps, struct ksled_cut *cut);
int ksled_snapshot_release(struct ksled_snapshots *snaps, const struct ksled_release *release);

#endif /* _KSLED_SNAPSHOT_H */
