/* SPDX-License-Identifier: GPL-2.0 */
/* A live session of record, stat, top or blocks: which functions, for whom, and for how long. */
#ifndef KSLED_SESSION_H
#define KSLED_SESSION_H

#include "processes.h"
#include "selection.h"
#include "watch.h"

/**
 * struct session_kind - how one of the library's handles serves a session
 * @prepared: What is done to a load before it may go on, for warnings.
 * @bare: How it runs without that.
 * @poll: As ksled_recording_poll().
 * @add_task: As ksled_recording_add_task(). Only for a command that has --pid.
 */
struct session_kind {
	const char *prepared, *bare;
	int (*poll)(void *handle, int fd, int timeout_ms);
	int (*add_task)(void *handle, pid_t pid, bool children);
};

/**
 * struct session - what is measured. The options set the members before @filter.
 * @selection: Which modules and functions.
 * @processes: For whom.
 * @watch: For how long.
 * @user: Who runs the command.
 * @only_command: Keep to the command and its children.
 * @wait: Accept a module that is not installed.
 * @filter: From @selection.
 * @device: Has the modules attached. NULL once detached.
 * @kind: What @handle is.
 * @handle: The library's recording, profiler or counting.
 * @wakeups: An epoll descriptor that is readable when it may be time to stop.
 *	Others may be added to it, with data of zero.
 * @checked: The selection has been held against every module.
 * @over: It is time to stop.
 */
struct session {
	struct selection selection;
	struct processes processes;
	struct watch watch;
	const char *user;
	bool only_command;
	bool wait;

	struct ksled_filter *filter;
	struct ksled_device *device;
	const struct session_kind *kind;
	void *handle;
	int wakeups;
	bool checked;
	bool over;
};

#define SESSION_OPTIONS(s) OPT_GROUP(							\
	SELECTION_OPTIONS(&(s)->selection),						\
	{ 0, "wait", NULL, "accept a module that is not installed", opt_flag,		\
	  &(s)->wait },									\
	{ 'd', "duration", "TIME", "stop after TIME, such as 10s", opt_period,		\
	  &(s)->watch.duration_ns })
#define PID_OPTIONS(s) OPT_GROUP(							\
	{ 'p', "pid", "LIST", "only these processes, with all their threads", opt_pids,	\
	  &(s)->processes },								\
	{ 0, "children", NULL, "with --pid: also the processes that they start",	\
	  opt_flag, &(s)->processes.children })
#define ONLY_COMMAND_OPTION(s) \
	{ 0, "only-command", NULL, "only COMMAND and its children", opt_flag, &(s)->only_command }
#define USER_OPTION(s) \
	{ 'u', "user", "USER", "run COMMAND as USER", opt_string, &(s)->user }

/* These go in this order, and exit on failure. @command may be empty. It is held back. */
void session_prepare(struct session *session, char **command);
void session_attach(struct session *session);
/* Unless a module is still awaited: is there something to trace? */
void session_check(struct session *session);
/* From here on a signal only sets @over, so failures must return and not exit. */
void session_catch_signals(struct session *session);

/* Take on @handle, and tell it which processes to keep to. Errors are the library's. */
int session_hold(struct session *session, const struct session_kind *kind, void *handle);
/* Start the clock and the command. If only a signal can end the session, say what it is @doing. */
void session_release(struct session *session, const char *doing);
/* Wait once, for @most_ms at the most, and serve loads. Returns what the handle's poll does. */
int session_wait(struct session *session, uint64_t most_ms);

static inline bool session_has_tasks(const struct session *session)
{
	return session->processes.count || session->only_command;
}

/* Tell of @late loads, which did not wait, and of @missed ones, which could not be attached. */
void session_warn_of_loads(const struct session *session, uint64_t late, uint64_t missed);
/*
 * Awaited modules can be checked only at the end. Say what was amiss, given how many
 * @functions were patched and how many loads were @missed. False means no result.
 */
bool session_check_late(const struct session *session, uint64_t functions, uint64_t missed);
/* Restore the text. */
void session_detach(struct session *session);
/* That, and end the command if it still runs. Returns its status. */
int session_finish(struct session *session);

#endif /* KSLED_SESSION_H */
