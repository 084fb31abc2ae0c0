/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_STUCK_H
#define _KSLED_STUCK_H

#include <linux/workqueue.h>

#include "runtime/recording.h"
#include "runtime/snapshot.h"

/* What has been read of one frame. Unless it is @sure, its call may be over. */
struct ksled_sighting {
	u64 tsc;
	u32 id;
	u16 sp;
	bool earlier;
	bool sure;
};

/**
 * struct ksled_stuck_watch - the search of one trace for calls that do not end
 * @rec: That trace.
 * @snapshots: Where the firings go.
 * @work: Makes one round.
 * @period: In jiffies, between two rounds. It is 0 until there is such a trigger.
 * @started: When the recording last did.
 * @searched: For each stack of a task, when a round last found it at rest.
 * @seen: The stack that is being searched.
 */
struct ksled_stuck_watch {
	struct ksled_recording *rec;
	struct ksled_snapshots *snapshots;
	struct delayed_work work;
	unsigned long period;
	u64 started;
	u64 *searched;
	struct ksled_sighting seen[KSLED_STACK_DEPTH];
};

void ksled_stuck_init(struct ksled_stuck_watch *watch, struct ksled_recording *rec,
		      struct ksled_snapshots *snapshots);
int ksled_stuck_allow(struct ksled_stuck_watch *watch, u64 cycles);
void ksled_stuck_start(struct ksled_stuck_watch *watch);
void ksled_stuck_halt(struct ksled_stuck_watch *watch);
void ksled_stuck_uninit(struct ksled_stuck_watch *watch);

#endif /* _KSLED_STUCK_H */
