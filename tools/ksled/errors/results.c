// SPDX-License-Identifier: GPL-2.0
/*
 * Which results are errors, by a function's type and by all that it returns in a trace.
 *
 * An int can be an errno, an order or an index, and -1 is the favourite of all
 * three. Its type seldom tells which, but its other results often do.
 */
#include <errno.h>

#include "results.h"

#define SMALL	64

struct known_type {
	bool known;
	struct result_type type;
};

/**
 * struct habits - what a function has returned
 * @above: A bit for each number from 1 to %SMALL.
 * @below: The same for their negatives.
 * @large: A number above those.
 * @errnos: An errno other than EPERM.
 * @stray: A negative number that is no errno.
 * @called: It has been called.
 */
struct habits {
	uint64_t above;
	uint64_t below;
	bool large;
	bool errnos;
	bool stray;
	bool called;
};

struct result_type results_type(struct results *results, const struct ksled_func *func)
{
	struct known_type *entry = &results->types[func->id];

	if (!entry->known)
		*entry = (struct known_type){ true, result_type(func) };
	return entry->type;
}

static int note_result(void *ctx, struct ksled_call *call)
{
	struct results *results = ctx;
	struct result_type type = results_type(results, call->func);
	struct habits *habits = &results->habits[call->func->group];
	int64_t number = type.wide ? (int64_t)call->retval : (int32_t)call->retval;

	if (!habits->called) {
		habits->called = true;
		results->called++;
		results->untyped += type.fallible == FALLIBLE_UNTYPED;
	}
	if (!(call->flags & KSLED_CALL_RETVAL) || type.pointer)
		return 0;

	if (number > SMALL)
		habits->large = true;
	else if (number > 0)
		habits->above |= 1ULL << (number - 1);
	else if (number < 0 && number >= -SMALL)
		habits->below |= 1ULL << (-number - 1);

	if (number < -EPERM && result_errno(type, call->retval))
		habits->errnos = true;
	else if (number < -EPERM)
		habits->stray = true;
	return 0;
}

/* A comparator returns both a number and its negative: 1 and -1, or any difference. */
static bool orders(const struct habits *habits, struct result_type type)
{
	if (type.wide)
		return false;
	if (habits->above == 1 && habits->below == 1 && !habits->large && !habits->errnos)
		return true;
	return type.takes_a_pair && (habits->above & habits->below || habits->stray);
}

enum belief results_belief(struct results *results, const struct ksled_func *func, int error)
{
	const struct habits *habits = &results->habits[func->group];
	struct result_type type = results_type(results, func);

	if (type.fallible == FALLIBLE_NO)
		return BELIEF_NONE;
	if (type.fallible == FALLIBLE_UNTYPED)
		return func->mod->types ? BELIEF_NONE : BELIEF_DOUBTFUL;
	if (orders(habits, type))
		return error == EPERM && !habits->errnos ? BELIEF_NONE : BELIEF_DOUBTFUL;
	if (type.fallible == FALLIBLE_PERHAPS)
		return BELIEF_DOUBTFUL;
	return error != EPERM || type.pointer || habits->errnos ? BELIEF_CERTAIN : BELIEF_DOUBTFUL;
}

bool results_has_positive(const struct results *results, const struct ksled_func *func)
{
	return !results->has_all || results->habits[func->group].above || results->habits[func->group].large;
}

static uint32_t highest_id(const struct ksled_trace *trace)
{
	const struct ksled_mod *mod;
	uint32_t highest = 0;

	for (size_t i = 0; (mod = ksled_trace_mod(trace, i)); i++) {
		if (mod->nr_funcs && ksled_mod_func(mod, mod->nr_funcs - 1)->id > highest)
			highest = ksled_mod_func(mod, mod->nr_funcs - 1)->id;
	}
	return highest;
}

void results_init(struct results *results, struct view *view)
{
	static const struct ksled_pair_ops ops = {
		.size = sizeof(ops),
		.end = note_result,
		.flags = KSLED_PAIR_UNORDERED,
	};

	*results = (struct results) {
		.has_all = view->info->options & KSLED_OPT_RETVAL,
		.types = zalloc(highest_id(view->trace) + 1, sizeof(*results->types)),
		.habits = zalloc(ksled_trace_nr_groups(view->trace), sizeof(*results->habits)),
	};
	view_pair_all(view, &ops, results);
	view_rewind(view);
}

void results_uninit(struct results *results)
{
	free(results->habits);
	free(results->types);
}
