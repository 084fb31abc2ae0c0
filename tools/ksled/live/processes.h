/* SPDX-License-Identifier: GPL-2.0 */
/* The running processes that a measurement keeps to. */
#ifndef KSLED_PROCESSES_H
#define KSLED_PROCESSES_H

#include "cli.h"

/**
 * struct processes - what --pid has named. All zeros means none.
 * @pids: The processes.
 * @count: Their number.
 * @children: Also those that they start from now on.
 * @watched: Those whose end is still awaited.
 */
struct processes {
	pid_t *pids;
	size_t count;
	bool children;
	size_t watched;
};

void opt_pids(const struct opt *opt, const char *text);		/* struct processes */

/* Make the epoll descriptor @events readable when one ends. Exits if one does not exist. */
void processes_watch(struct processes *processes, int events);
/* Returns true once all that were watched have ended. */
bool processes_ended(struct processes *processes, int events);

#endif /* KSLED_PROCESSES_H */
