/* SPDX-License-Identifier: GPL-2.0 */
/* What record, stat, top and blocks measure: which functions, for whom, and for how long. */
#ifndef KSLED_SUBJECT_H
#define KSLED_SUBJECT_H

#include "processes.h"
#include "selection.h"
#include "watch.h"

/**
 * struct subject - what is measured. The options set the members before @filter.
 * @selection: Which modules and functions.
 * @processes: For whom.
 * @watch: For how long.
 * @user: Who runs the command.
 * @only_command: Keep to the command and its children.
 * @wait: Accept a module that is not installed.
 * @filter: From @selection.
 * @device: Has the modules attached. NULL once detached.
 * @wakeups: An epoll descriptor that is readable when subject_is_over() may have a new
 *	answer. Others may be added to it, with data of zero.
 * @checked: The selection has been held against every module.
 */
struct subject {
	struct selection selection;
	struct processes processes;
	struct watch watch;
	const char *user;
	bool only_command;
	bool wait;

	struct ksled_filter *filter;
	struct ksled_device *device;
	int wakeups;
	bool checked;
};

#define SUBJECT_OPTIONS(s) OPT_GROUP(							\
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

/* These four go in this order, and exit on failure. @command may be empty. It is held back. */
void subject_prepare(struct subject *subject, char **command);
void subject_attach(struct subject *subject);
/* Unless a module is still awaited: is there something to trace? */
void subject_check(struct subject *subject);
void subject_catch_signals(struct subject *subject);

static inline bool subject_has_tasks(const struct subject *subject)
{
	return subject->processes.count || subject->only_command;
}

/* Whether only a signal can end the measurement. */
static inline bool subject_is_endless(const struct subject *subject)
{
	return !subject->watch.workload.argv && !subject->watch.duration_ns;
}

bool subject_is_over(struct subject *subject);
/*
 * Awaited modules can be checked only at the end. Say what was amiss, given how many
 * @functions were patched and how many loads were @missed. False means no result.
 */
bool subject_check_late(const struct subject *subject, uint64_t functions, uint64_t missed);
/* Restore the text. */
void subject_detach(struct subject *subject);
/* That, and end the command if it still runs. Returns its status. */
int subject_finish(struct subject *subject);

#endif /* KSLED_SUBJECT_H */
