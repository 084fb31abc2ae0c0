/* SPDX-License-Identifier: GPL-2.0 */
/* The time of the critical path, added up as a tree for people and as rows. */
#ifndef KSLED_WHY_CHAIN_H
#define KSLED_WHY_CHAIN_H

#include "cli.h"

enum state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	STATE_UNKNOWN,
};

enum link_kind {
	LINK_WAIT,	/* @func waits in @place for @cause, and the path goes on below */
	LINK_BRANCH,	/* the path runs somewhere in @func */
	LINK_LEAF,	/* it is in @func itself */
};

/**
 * struct link - a part of the path. Its strings compare by address, and none is NULL.
 * @parent: What it is part of; NULL for a row.
 * @kind: What it says.
 * @state: That of the task.
 * @context: An &enum ksled_context.
 * @pid: The task's, in a row. The tree has 0, and so adds up the tasks of one name.
 * @comm: The task's name.
 * @func: Or NULL, outside traced code.
 * @place: Where the task sleeps.
 * @cause: Who wakes it, or who has its CPU.
 * @cycles: The time. This and the rest are no part of the key.
 * @first: The links below it, chained by @next.
 * @next: See @first.
 */
struct link {
	struct link *parent;
	enum link_kind kind;
	enum state state;
	uint32_t context;
	uint32_t pid;
	const char *comm;
	const struct ksled_func *func;
	const char *place, *cause;
	uint64_t cycles;
	struct link *first, *next;
};

/* It starts as zeros. @root stands for the calls asked about, and @rows has the rows below it. */
struct chain {
	struct link root, rows;
	void *index;
};

/* The link that is like @key, which is made if need be. */
struct link *chain_link(struct chain *chain, struct link key);
/* Add @cycles to the leaf that is like @key, to all above it, and to its row. */
void chain_charge(struct chain *chain, struct link key, uint64_t cycles);
/* The links below @parent, the longest first, and then NULL. Free the array. */
const struct link **chain_children(const struct link *parent);
/* For qsort() of pointers to links. */
int chain_longest_first(const void *a, const void *b);
void chain_free(struct chain *chain);

#endif /* KSLED_WHY_CHAIN_H */
