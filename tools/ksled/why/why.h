/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of ksled why. */
#ifndef KSLED_WHY_WHY_H
#define KSLED_WHY_WHY_H

#include "chain.h"
#include "history.h"

/* A call that is asked about. The members are &struct ksled_call's, but @thread is an index. */
struct subject {
	uint64_t start, end;
	uint32_t thread, cpu, context, depth, flags;
	const struct ksled_func *func;
};

/**
 * struct stretch - a time in which the path runs in one thread, in functions yet to be found
 * @start: When it begins.
 * @end: When it ends.
 * @thread: The thread's index.
 * @cpu: Where it runs.
 * @comm: Its name.
 * @parent: The link that the time is to go below.
 * @subject: The call asked about, if this is that call's own time. Otherwise NULL.
 */
struct stretch {
	uint64_t start, end;
	uint32_t thread, cpu;
	const char *comm;
	struct link *parent;
	const struct subject *subject;
};

/* Start with only @view set. @none is the history's empty string. */
struct why {
	struct view *view;
	struct history history;
	struct chain chain;
	const char *none;
	struct stretch *stretches;
	size_t nr_stretches;
};

/* Charge the waits on the critical path of @subject, and add to the stretches in which it runs. */
void why_follow(struct why *why, const struct subject *subject);
/* Make a pass of the view's, and charge the stretches. */
void why_charge_stretches(struct why *why);
/* @title says which calls they are. */
void why_print(const struct why *why, const char *title);

#endif /* KSLED_WHY_WHY_H */
