/* SPDX-License-Identifier: GPL-2.0 */
/* Running a profile: what stat and top share of options, waiting and warnings. */
#ifndef KSLED_PROFILE_SESSION_H
#define KSLED_PROFILE_SESSION_H

#include "live/processes.h"
#include "live/selection.h"
#include "live/watch.h"
#include "rows.h"

#define NS_PER_MS	1000000

/**
 * struct session - a profile. The options set the members before @filter.
 * @selection: What to profile.
 * @processes: For whom.
 * @events: With which counters.
 * @watch: For how long.
 * @user: Who runs the command.
 * @sort: The column to sort by.
 * @only_command: Keep to the command and its children.
 * @wait: Accept a module that is not installed.
 * @filter: From @selection.
 * @device: NULL once finished.
 * @profiler: The same.
 * @wakeups: An epoll descriptor that ends session_wait(). The data of each member is zero,
 *	but for those of @processes.
 * @start_ns: When profiling began.
 * @checked: The selection has been held against every module.
 * @over: It is time to stop.
 * @rows: As of the last session_read(). They outlive session_finish().
 */
struct session {
	struct selection selection;
	struct processes processes;
	struct events events;
	struct watch watch;
	const char *user;
	const char *sort;
	bool only_command;
	bool wait;

	struct ksled_filter *filter;
	struct ksled_device *device;
	struct ksled_profiler *profiler;
	int wakeups;
	uint64_t start_ns;
	bool checked;
	bool over;
	struct rows rows;
};

#define SESSION_OPTIONS(s) OPT_GROUP(							\
	SELECTION_OPTIONS(&(s)->selection),						\
	{ 'e', "event", "LIST", "also count these events, four at most", opt_events,	\
	  &(s)->events },								\
	{ 'p', "pid", "LIST", "only these processes, with all their threads", opt_pids,	\
	  &(s)->processes },								\
	{ 0, "children", NULL, "with --pid: also the processes that they start",	\
	  opt_flag, &(s)->processes.children },						\
	{ 'd', "duration", "TIME", "stop after TIME, such as 10s", opt_period,		\
	  &(s)->watch.duration_ns },							\
	{ 0, "wait", NULL, "accept a module that is not installed", opt_flag,		\
	  &(s)->wait },									\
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
void session_free(struct session *session);

#endif /* KSLED_PROFILE_SESSION_H */
