/* SPDX-License-Identifier: GPL-2.0 */
/* The ways that errors went, each stored once. */
#ifndef KSLED_ROUTES_H
#define KSLED_ROUTES_H

#include "code/places.h"

enum fate {
	FATE_ESCAPED,		/* the outermost recorded call returned it */
	FATE_HANDLED,		/* a caller returned something else */
	FATE_UNKNOWN,		/* the trace does not show what its callers did with it */
	NR_FATES,
};

/* What an error meant to the user, the gravest first. */
enum outcome {
	OUTCOME_FAILED,		/* its system call returned it */
	OUTCOME_PERHAPS_FAILED,	/* or one of its rivals */
	OUTCOME_LINKED,		/* its system call failed, and it is the likely reason */
	OUTCOME_UNANSWERED,	/* no caller made up for it, so the user may have been told */
	OUTCOME_BACKGROUND,	/* the same outside any system call */
	OUTCOME_NONE,
};

/* Besides a positive errno, &path.syscall is one of these. */
#define SYSCALL_OK		0
#define SYSCALL_UNKNOWN		(-1)
#define SYSCALL_NONE		(-2)

/**
 * struct step - a call that an error passed through. Equal paths share their steps.
 * @below: The step that it came from, or NULL if it arose here.
 * @func: The function called.
 * @error: The positive errno.
 * @jumper: Where it arose: the last child that could fail, if that left by a jump
 *	and so may have returned the error unseen. Otherwise NULL.
 * @target: Where that child jumped to.
 * @places: Where it arose: the place in @func, or NULL if the trace does not tell.
 * @unwanted: Where it arose: the view's filters leave that call out.
 * @origin: The first step.
 */
struct step {
	const struct step *below;
	const struct ksled_func *func;
	int error;
	const struct ksled_func *jumper;
	const char *target;
	const struct places *places;
	bool unwanted;
	const struct step *origin;
};

/* The call in which one error arose. Its task's name lives as long as the view's reader. */
struct instance {
	uint64_t start;
	uint32_t pid;
	const char *comm;
};

/* A set of functions, in the order of their groups. Equal sets are at one address. */
struct suspects {
	const struct suspects *next;
	const struct ksled_func *func;
};

/**
 * struct path - errors that went the same way
 * @top: The last step.
 * @fate: How they ended.
 * @handler: With FATE_HANDLED: the function that did not return them.
 * @became: The other errno that it returned, or 0.
 * @fork: The first function that got several errors and returned only one, if the
 *	trace does not show which. The path from there on is only a possible one.
 * @suspects: Where those errors arose, this one included; or those of which the
 *	system call returned one. NULL if there is no such doubt.
 * @returned: The outermost call returned it, or may have.
 * @stranded: The types of @handler and of all its callers have no room for an errno.
 * @doubtful: Nothing has shown that it is an error and not a number.
 * @became_doubtful: The same for @became.
 * @outcome: This and @syscall are known when the task's piece of work is over.
 * @syscall: The errno of its system call, or a SYSCALL_* value.
 * @count: Their number. The members from here on are no part of a path's identity.
 * @final: How many were the last error of their task to have an outcome for the user.
 * @latest: When the last of them ended.
 * @instance: Where that one arose.
 */
struct path {
	const struct step *top;
	enum fate fate;
	const struct ksled_func *handler;
	int became;
	const struct ksled_func *fork;
	const struct suspects *suspects;
	bool returned;
	bool stranded;
	bool doubtful;
	bool became_doubtful;
	enum outcome outcome;
	int syscall;
	uint64_t count;
	uint64_t final;
	uint64_t latest;
	struct instance instance;
};

/* @list is in order of appearance, and @index owns the paths. All zero is empty. */
struct path_set {
	struct path **list;
	size_t count;
	void *index;
};

/* It owns the steps and the sets of suspects. All zero is empty. */
struct routes {
	void *steps;
	void *suspects;
};

/* This fills in @step.origin. */
const struct step *routes_step(struct routes *routes, struct step step);
/* @set, which may be NULL, with @func in it. */
const struct suspects *routes_suspect(struct routes *routes, const struct suspects *set,
				      const struct ksled_func *func);
void routes_uninit(struct routes *routes);

/* Add @path's count to its equal in @set, which is made if need be, and return that. */
struct path *path_set_add(struct path_set *set, const struct path *path);
void path_set_clear(struct path_set *set);

#endif /* KSLED_ROUTES_H */
