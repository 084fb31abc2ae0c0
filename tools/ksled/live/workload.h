/* SPDX-License-Identifier: GPL-2.0 */
/* The command that runs while ksled records. */
#ifndef KSLED_WORKLOAD_H
#define KSLED_WORKLOAD_H

#include "cli.h"

/**
 * struct workload - a child process. All zeros means that there is none.
 * @argv: Its command.
 * @pid: 0 once it has been reaped.
 * @socket: Releases it, and carries back why it could not start.
 * @status: Once reaped: its exit status, as a shell would give it.
 */
struct workload {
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
/* Returns true if it has ended. */
bool workload_reap(struct workload *workload, bool wait);
/* Once it has ended: if the command never ran, say why and return true. */
bool workload_failed_to_start(struct workload *workload);

#endif /* KSLED_WORKLOAD_H */
