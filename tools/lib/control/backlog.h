/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_BACKLOG_H
#define KSLED_LIB_BACKLOG_H

#include "control/drain.h"

/* The most rings that one thread drains. */
#define DRAINER_RINGS	4
/* The chunks that wait in memory take no more than so many times what their rings do. */
#define BACKLOG_RINGS	4

/**
 * struct backlog - some rings, and what has left them and is not in the file yet
 * @rings: All of the recording's.
 * @nr_cpus: How many of those are in this.
 * @cpus: Which.
 * @lock: Covers their tails, and the rest of this. Nobody holds it during a write.
 * @busy: The drainer is at work. Only then does its relief do any.
 * @writing_cpu: Whose slots it is writing.
 * @writing: How many, or 0 if they have been released.
 * @first: The chunks that wait. They are older than what is in the rings.
 * @end: Where the next is linked.
 * @bytes: Their size.
 */
struct backlog {
	struct rings *rings;
	u32 nr_cpus;
	u32 cpus[DRAINER_RINGS];
	pthread_mutex_t lock;
	bool busy;
	u32 writing_cpu;
	size_t writing;
	struct parcel *first, **end;
	size_t bytes;
};

/* It starts with no CPUs. */
void ksled__backlog_init(struct backlog *backlog, struct rings *rings);
void ksled__backlog_uninit(struct backlog *backlog);

/* These two are the drainer's. It is busy from the first until the second gives no 1. */
void ksled__backlog_begin(struct backlog *backlog);
/* Write the oldest chunk that waits, or else up to a lap of each ring. Returns 1 if more wait. */
int ksled__backlog_write(struct backlog *backlog, struct writer *writer);

/* For its relief, which has a @writer of its own: make room in the rings that need it. */
void ksled__backlog_relieve(struct backlog *backlog, struct writer *writer);

#endif /* KSLED_LIB_BACKLOG_H */
