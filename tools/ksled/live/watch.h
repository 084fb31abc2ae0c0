/* SPDX-License-Identifier: GPL-2.0 */
/* How long to measure: while a command runs, for a time, or until a signal. */
#ifndef KSLED_WATCH_H
#define KSLED_WATCH_H

#include <signal.h>

#include "workload.h"

/**
 * struct watch - the end of a measurement. The caller sets the first three, or leaves them zero.
 * @workload: The command, prepared but not released.
 * @duration_ns: The longest time to measure for.
 * @snapshots: SIGUSR1 and SIGUSR2 set @snapshot_wanted.
 * @signals: Readable when watch_is_over() may have a new answer.
 * @deadline_ns: When @duration_ns is up.
 * @old_mask: The signals that were blocked before.
 * @interrupted: One signal has been left to the command.
 * @snapshot_wanted: The caller clears it.
 */
struct watch {
	struct workload workload;
	uint64_t duration_ns;
	bool snapshots;
	int signals;
	uint64_t deadline_ns;
	sigset_t old_mask;
	bool interrupted;
	bool snapshot_wanted;
};

/* On the monotonic clock. */
uint64_t now_ns(void);
/* From here on, no signal that asks to stop ends the program. */
void watch_catch_signals(struct watch *watch);
/* Start the clock and release the command. */
void watch_release(struct watch *watch);
/* For poll(): the time that is left. */
int watch_timeout_ms(const struct watch *watch);
bool watch_is_over(struct watch *watch);
/* Let signals through again, end the command if it still runs, and return its status. */
int watch_finish(struct watch *watch);

#endif /* KSLED_WATCH_H */
