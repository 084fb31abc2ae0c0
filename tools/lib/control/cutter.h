/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting overwriting rings into snapshots. */
#ifndef KSLED_LIB_CUTTER_H
#define KSLED_LIB_CUTTER_H

#include "control/flight.h"

struct cutter;

/**
 * struct cut - all that one snapshot takes from the kernel
 * @flight: Its firings and its records.
 * @slowest: Of those firings, or NULL.
 * @begun_tsc: With @slowest: when the earliest call that fired began.
 * @tsc: Where it ends.
 * @fired: The calls that fired, which can be more than @flight lists.
 * @passed_over: The calls that met a trigger since the last cut, and were only counted.
 * @untracked: As in &struct ksled_stats, of all CPUs.
 * @holds_rings: Its records are still in the rings.
 */
struct cut {
	struct flight flight;
	const struct ksled_firing *slowest;
	u64 begun_tsc;
	u64 tsc;
	u64 fired;
	u64 passed_over;
	u64 untracked;
	bool holds_rings;
};

enum cut_kind {
	CUT_ALWAYS,
	CUT_IF_SLOWEST,		/* only for a call slower than any of an earlier such cut */
	CUT_LAST,		/* the rings have stopped */
};

static inline u64 firing_cycles(const struct ksled_firing *firing)
{
	return firing->exit_tsc - min_u64(firing->exit_tsc, firing->entry_tsc);
}

/* It keeps a descriptor of its own for @device. @rings must outlive it. */
int ksled__cutter_new(int device, const struct rings *rings, struct cutter **cutter);
void ksled__cutter_free(struct cutter *cutter);
/* From now on, copy the rings as soon as a trigger fires. */
int ksled__cutter_start(struct cutter *cutter);
/* Poll this as well as the device: it is readable while such a copy waits. */
int ksled__cutter_fd(const struct cutter *cutter);
/* Returns 1 if a trigger has fired since the last cut, else 0. */
int ksled__cutter_is_due(struct cutter *cutter);

/* Returns 1 if @cut has records to save, else 0. Whatever it returns, @cut must be put. */
int ksled__cutter_get(struct cutter *cutter, enum cut_kind kind, struct cut *cut);
/* If it had records and they are @unsaved, the next cut takes what the rings still have of them. */
int ksled__cutter_put(struct cutter *cutter, struct cut *cut, bool unsaved);

#endif /* KSLED_LIB_CUTTER_H */
