/* SPDX-License-Identifier: GPL-2.0 */
/* Which results are errors, by a function's type and by all that it returns in a trace. */
#ifndef KSLED_RESULTS_H
#define KSLED_RESULTS_H

#include "view/values.h"
#include "view/view.h"

/* How sure it is that a result which looks like an error is one. */
enum belief {
	BELIEF_NONE,		/* it is a number */
	BELIEF_DOUBTFUL,	/* only if a caller or the system call bears it out */
	BELIEF_CERTAIN,
};

/**
 * struct results - what the functions of a trace return
 * @has_all: The trace has every result, and not only those that look like errors.
 * @types: By function id.
 * @habits: By function group.
 * @called: Functions that were called.
 * @untyped: Those of them that have no types.
 */
struct results {
	bool has_all;
	struct known_type *types;
	struct habits *habits;
	uint64_t called;
	uint64_t untyped;
};

/* This makes a pass over the whole trace, whatever the view's filters, and rewinds it. */
void results_init(struct results *results, struct view *view);
void results_uninit(struct results *results);

struct result_type results_type(struct results *results, const struct ksled_func *func);
/* @func has returned what would be the positive errno @error. */
enum belief results_belief(struct results *results, const struct ksled_func *func, int error);
/* Whether @func has returned a number above zero, or may have. */
bool results_has_positive(const struct results *results, const struct ksled_func *func);

#endif /* KSLED_RESULTS_H */
