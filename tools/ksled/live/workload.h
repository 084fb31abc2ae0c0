/* SPDX-License-Identifier: GPL-2.0 */
/* The command that runs while ksled records. */
#ifndef KSLED_WORKLOAD_H
#define KSLED_WORKLOAD_H

#include "cli.h"

/**
 * struct workload - a child process. All zeros means that there is none.
 * @stdout_taken: Set first, if a result goes to standard output. Its own then goes to
 *	standard error.
 * @argv: Its command.
 * @pid: 0 once it has been reaped.
 * @socket: Releases it, and carries back why it could not start.
 * @status: Once reaped: its exit status, as a shell would give it.
 */
struct workload {
	bool stdout_taken;
	char **argv;
	pid_t pid;
	int socket;
	int status;
};

/*
 * Fork a child that waits to be released, and exits if we do first. Call this
 * before changing signals or priority, which it must not inherit. @user may be NULL.
 */
void workload_prepare(struct workload *workload, char **argv, const char *user);
void workload_release(struct workload *workload);
/* Wait a moment, until it has started or failed to. */
void workload_await_exec(const struct workload *workload);
/* Returns true if it has ended. */
bool workload_reap(struct workload *workload, bool wait);
/* If the command could not be run, say why and return true. */
bool workload_failed_to_start(struct workload *workload);

#endif /* KSLED_WORKLOAD_H */
