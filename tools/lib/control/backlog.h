/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_BACKLOG_H
#define KSLED_LIB_BACKLOG_H

#include "control/drain.h"

/* The most rings that one thread drains. */
#define DRAINER_RINGS	4
/* A ring's chunks that wait in memory take no more than so many times its size. */
#define BACKLOG_RINGS	4

/**
 * struct queue - what has left one ring, and is not in the file yet
 * @writing: The slots that the drainer is writing, until they are released.
 * @first: The oldest chunk that waits.
 * @end: Where the next is linked, if there is a @first.
 * @bytes: Their size.
 */
struct queue {
	size_t writing;
	struct parcel *first, **end;
	size_t bytes;
};

/**
 * struct backlog - the rings of one drainer
 * @rings: All of the recording's.
 * @nr_cpus: How many of those are in this.
 * @cpus: Which.
 * @lock: Covers their tails, and the rest of this. Nobody holds it during a write.
 * @busy: The drainer is at work. Only then does its relief do any.
 * @queues: For each of @cpus.
 */
struct backlog {
	struct rings *rings;
	u32 nr_cpus;
	u32 cpus[DRAINER_RINGS];
	pthread_mutex_t lock;
	bool busy;
	struct queue queues[DRAINER_RINGS];
};

/* It starts with no CPUs. */
void ksled__backlog_init(struct backlog *backlog, struct rings *rings);
void ksled__backlog_uninit(struct backlog *backlog);

/* These two are the drainer's. It is busy from the first until the second gives no 1. */
void ksled__backlog_begin(struct backlog *backlog);
/* Of each ring, write the oldest chunk that waits, or else up to a lap. Returns 1 if more wait. */
int ksled__backlog_write(struct backlog *backlog, struct writer *writer);

/* For its relief, which has a @writer of its own: make room in the rings that need it. */
void ksled__backlog_relieve(struct backlog *backlog, struct writer *writer);

#endif /* KSLED_LIB_BACKLOG_H */
