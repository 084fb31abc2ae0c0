/* SPDX-License-Identifier: GPL-2.0 */
/* Running a profile: what stat and top share of options, waiting and warnings. */
#ifndef KSLED_PROFILE_SESSION_H
#define KSLED_PROFILE_SESSION_H

#include "live/subject.h"
#include "rows.h"

#define NS_PER_MS	1000000

/**
 * struct session - a profile. The options set the members before @profiler.
 * @subject: What to profile.
 * @events: With which counters.
 * @sort: The column to sort by.
 * @profiler: NULL once finished.
 * @start_ns: When profiling began.
 * @over: It is time to stop.
 * @rows: As of the last session_read(). They outlive session_finish().
 */
struct session {
	struct subject subject;
	struct events events;
	const char *sort;

	struct ksled_profiler *profiler;
	uint64_t start_ns;
	bool over;
	struct rows rows;
};

#define SESSION_OPTIONS(s) OPT_GROUP(							\
	SUBJECT_OPTIONS(&(s)->subject),							\
	PID_OPTIONS(&(s)->subject),							\
	{ 'e', "event", "LIST", "also count these events, four at most", opt_events,	\
	  &(s)->events },								\
	{ 's', "sort", "COLUMN", "by calls, total, self, p50, p99, max or an event",	\
	  opt_string, &(s)->sort })

/* Patch, and let @command run if it is not empty. Failures exit. */
void session_start(struct session *session, char **command);
uint64_t session_elapsed_ns(const struct session *session);

/* These two return false after an error, which is the library's. */
bool session_wait(struct session *session, uint64_t until_ns);
bool session_read(struct session *session);

/* Say what went amiss with awaited modules. Returns false if nothing was profiled. */
bool session_check_late(struct session *session);
/* Restore the text, end the command, and return its status. */
int session_finish(struct session *session);

#endif /* KSLED_PROFILE_SESSION_H */
