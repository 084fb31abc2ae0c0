/* SPDX-License-Identifier: GPL-2.0 */
/* Running a profile: what stat and top share of options, waiting and warnings. */
#ifndef KSLED_PROFILE_PROFILE_H
#define KSLED_PROFILE_PROFILE_H

#include "live/session.h"
#include "rows.h"

/**
 * struct profile - a profile. The options set the members before @profiler.
 * @session: What to profile.
 * @events: With which counters.
 * @sort: The column to sort by.
 * @profiler: NULL once finished.
 * @start_ns: When profiling began.
 * @rows: As of the last profile_read(). They outlive profile_finish().
 */
struct profile {
	struct session session;
	struct events events;
	const char *sort;

	struct ksled_profiler *profiler;
	uint64_t start_ns;
	struct rows rows;
};

#define PROFILE_OPTIONS(p) OPT_GROUP(							\
	SESSION_OPTIONS(&(p)->session),							\
	PID_OPTIONS(&(p)->session),							\
	{ 'e', "event", "LIST", "also count these events, four at most", opt_events,	\
	  &(p)->events },								\
	{ 's', "sort", "COLUMN", "by calls, total, self, p50, p99, max or an event",	\
	  opt_string, &(p)->sort, CHOICES("calls", "total", "self", "p50", "p99", "max") })

/* Patch, and let @command run if it is not empty. For @doing, see session_release(). Failures exit. */
void profile_start(struct profile *profile, char **command, const char *doing);
uint64_t profile_elapsed_ns(const struct profile *profile);

/* These two return false after an error, which is the library's. */
bool profile_wait(struct profile *profile, uint64_t until_ns);
bool profile_read(struct profile *profile);

/* Say what went amiss with awaited modules. Returns false if nothing was profiled. */
bool profile_check_late(struct profile *profile);
/* Restore the text, end the command, and return its status. */
int profile_finish(struct profile *profile);

#endif /* KSLED_PROFILE_PROFILE_H */
