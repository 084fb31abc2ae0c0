/* SPDX-License-Identifier: GPL-2.0 */
/* Following each error from the call where it arose to the call where it ended. */
#ifndef KSLED_ORIGINS_H
#define KSLED_ORIGINS_H

#include "view/view.h"

enum fate {
	FATE_ESCAPED,		/* the outermost recorded call returned it */
	FATE_HANDLED,		/* a caller returned something else */
	FATE_UNKNOWN,		/* the trace does not show what its callers returned */
	NR_FATES,
};

/**
 * struct step - a call that an error passed through. Equal paths share their steps.
 * @below: The step that it came from, or NULL if it arose here.
 * @func: The function called.
 * @error: The positive errno.
 * @jumper: Where it arose: the last child, if that left by a jump and so may
 *	have returned the error unseen. Otherwise NULL.
 * @target: Where that child jumped to.
 */
struct step {
	const struct step *below;
	const struct ksled_func *func;
	int error;
	const struct ksled_func *jumper;
	const char *target;
};

/**
 * struct path - errors that went the same way
 * @origin: The first step.
 * @top: The last.
 * @fate: How they ended.
 * @handler: With FATE_HANDLED: the function that did not return them.
 * @became: The other errno that it returned, or 0.
 * @count: Their number.
 */
struct path {
	const struct step *origin;
	const struct step *top;
	enum fate fate;
	const struct ksled_func *handler;
	int became;
	uint64_t count;
};

/**
 * struct origins - the errors of a trace
 * @paths: In order of appearance.
 * @nr_paths: Their number.
 * @called: Functions that were called.
 * @untyped: Those of them that have no types.
 * @unconfirmed: Results that look like errors, of %FALLIBLE_PERHAPS functions,
 *	that no caller returned.
 * @steps: Owns the steps.
 * @index: Owns the paths.
 */
struct origins {
	struct path **paths;
	size_t nr_paths;
	uint64_t called;
	uint64_t untyped;
	uint64_t unconfirmed;
	void *steps;
	void *index;
};

void origins_find(struct origins *origins, struct view *view);
void origins_uninit(struct origins *origins);

#endif /* KSLED_ORIGINS_H */
