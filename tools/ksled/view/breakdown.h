/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's calls, added up for each function, and perhaps for each task, CPU or time. */
#ifndef KSLED_BREAKDOWN_H
#define KSLED_BREAKDOWN_H

#include <obstack.h>

#include "pool.h"
#include "stats.h"

enum split {
	SPLIT_NONE,
	SPLIT_TASK,
	SPLIT_CPU,
	SPLIT_CONTEXT,
	SPLIT_CALLER,
	SPLIT_VALUE,	/* only calls that have values */
	SPLIT_TIME,
	SPLIT_COMM,	/* as SPLIT_TASK, but all threads of one name are one part */
};

/**
 * struct row - one function over all loads of its module, or a part of that
 * @part: What the split tells apart, as a number.
 * @stats: Its calls.
 * @func: The function in one of the loads.
 * @thread: With a split, that of one of its calls. It lives as long as the view's reader.
 * @name: What that thread was called then.
 * @caller: The same call's caller, or NULL.
 */
struct row {
	uint64_t part;
	struct stats stats;
	const struct ksled_func *func;
	const struct ksled_thread *thread;
	const struct ksled_name *name;
	const struct ksled_func *caller;
};

/* Start with only @view, and perhaps @clipped, @split and @interval_ns, set. */
struct breakdown {
	struct view *view;
	bool clipped;		/* calls that are only partly in the trace have a time */
	enum split split;
	uint64_t interval_ns;	/* for SPLIT_TIME */
	struct row **rows;
	size_t count;
	size_t nr_groups;
	struct row **latest;	/* a cache, by part and function group */
	struct obstack memory;	/* of the rows, so that they share pages */
	void *index;		/* for tsearch() */
	void *comms;		/* the same, for SPLIT_COMM: the first &ksled_name of each text */
	struct pool values;	/* for SPLIT_VALUE, whose parts are the addresses of these */
	const struct ksled_name *last_name;	/* a cache of that search, with @last_comm */
	uint32_t last_comm;
};

/* Make the view's pass. Every row has a call. */
void breakdown_read(struct breakdown *breakdown);
void breakdown_free(struct breakdown *breakdown);

#endif /* KSLED_BREAKDOWN_H */
