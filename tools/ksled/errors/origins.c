// SPDX-License-Identifier: GPL-2.0
/*
 * Following each error from the call where it arose to the call where it ended.
 *
 * An open call holds the latest error of each errno that its children have
 * returned. If it returns one of those, that error climbs on and the rest are
 * handled. If it returns another, that one arose in it.
 *
 * Only a type makes a value an error. A call whose value has no certain meaning
 * can carry an error, and one whose value was not seen is taken to carry them all.
 */
#include <search.h>

#include "origins.h"
#include "view/values.h"

/**
 * struct error - an error that a child of an open call has returned
 * @next: The call's next.
 * @step: The last call known to have returned it.
 * @passed: The same, or a later call whose value was not seen.
 * @confirmed: A function that certainly returns errors has returned it.
 */
struct error {
	struct error *next;
	const struct step *step;
	const struct step *passed;
	bool confirmed;
};

/* An open call's data. It has none until a child leaves something in it. */
struct frame {
	struct error *errors;
	const struct ksled_func *jumper;
	const char *target;
};

struct known_func {
	bool seen;
	struct result_type type;
};

struct search {
	struct origins *origins;
	struct known_func *funcs;	/* by id */
	bool *called;			/* by group */
};

static int compare_funcs(const struct ksled_func *a, const struct ksled_func *b)
{
	return compare_u64(a ? a->group + 1ULL : 0, b ? b->group + 1ULL : 0);
}

static int compare_steps(const void *a, const void *b)
{
	const struct step *x = a, *y = b;

	return compare_u64((uintptr_t)x->below, (uintptr_t)y->below) ?:
	       compare_funcs(x->func, y->func) ?: x->error - y->error ?:
	       compare_funcs(x->jumper, y->jumper) ?: strcmp(x->target ?: "", y->target ?: "");
}

static int compare_paths(const void *a, const void *b)
{
	const struct path *x = a, *y = b;

	return compare_u64((uintptr_t)x->top, (uintptr_t)y->top) ?: compare_u64(x->fate, y->fate) ?:
	       compare_funcs(x->handler, y->handler) ?: x->became - y->became;
}

/* Find @key in @tree, or put a copy of it there. */
static void *intern(void **tree, const void *key, size_t bytes,
		    int (*compare)(const void *, const void *))
{
	void **slot = must(tsearch(key, tree, compare));

	if (*slot == key)
		*slot = memcpy(must(malloc(bytes)), key, bytes);
	return *slot;
}

static const struct step *get_step(struct origins *origins, struct step step)
{
	return intern(&origins->steps, &step, sizeof(step), compare_steps);
}

/* Count @error and free it. Of @end, only the fate and what goes with it are set. */
static void settle(struct origins *origins, struct error *error, struct path end)
{
	struct path *path;

	end.top = error->step;
	if (!error->confirmed) {
		origins->unconfirmed++;
		free(error);
		return;
	}
	free(error);

	path = intern(&origins->index, &end, sizeof(end), compare_paths);
	if (path->count++)
		return;
	for (path->origin = path->top; path->origin->below;)
		path->origin = path->origin->below;
	origins->paths = must(reallocarray(origins->paths, origins->nr_paths + 1, sizeof(void *)));
	origins->paths[origins->nr_paths++] = path;
}

static struct frame *frame_of(struct ksled_call *call)
{
	if (!call->data)
		call->data = zalloc(1, sizeof(struct frame));
	return call->data;
}

static struct error *take(struct frame *frame, int number)
{
	struct error **link = &frame->errors, *error;

	while ((error = *link) && error->step->error != number)
		link = &error->next;
	if (error)
		*link = error->next;
	return error;
}

/* @call has returned @error, or may have. */
static void hand_up(struct origins *origins, struct ksled_call *call, struct error *error,
		    bool certainly)
{
	struct error *earlier;
	struct frame *frame;

	if (!call->parent) {
		settle(origins, error, (struct path){ .fate = certainly ? FATE_ESCAPED : FATE_UNKNOWN });
		return;
	}
	frame = frame_of(call->parent);
	earlier = take(frame, error->step->error);
	if (earlier)
		settle(origins, earlier,
		       (struct path){ .fate = FATE_HANDLED, .handler = call->parent->func });
	error->next = frame->errors;
	frame->errors = error;
}

static void climb(struct origins *origins, struct error *error, const struct ksled_func *func)
{
	error->passed = get_step(origins, (struct step){ error->passed, func, error->step->error });
}

static void end_unseen(struct origins *origins, struct ksled_call *call, struct frame *frame)
{
	struct error *error;

	while ((error = frame->errors)) {
		frame->errors = error->next;
		/* A call that never ended has handed nothing to its caller. */
		if (call->flags & KSLED_CALL_UNTIMED) {
			settle(origins, error, (struct path){ .fate = FATE_UNKNOWN });
			continue;
		}
		climb(origins, error, call->func);
		hand_up(origins, call, error, false);
	}
}

static void end_seen(struct origins *origins, struct ksled_call *call, struct frame *frame,
		     struct result_type type)
{
	int number = result_errno(type, call->retval);
	struct error *error = take(frame, number), *other;
	bool certain = type.fallible == FALLIBLE_YES;
	struct path handled = { .fate = FATE_HANDLED, .handler = call->func };

	if (error) {
		climb(origins, error, call->func);
	} else if (number && type.fallible != FALLIBLE_UNTYPED) {
		error = zalloc(1, sizeof(*error));
		error->passed = get_step(origins, (struct step){ NULL, call->func, number,
								 frame->jumper, frame->target });
		handled.became = certain ? number : 0;
	}

	while ((other = frame->errors)) {
		frame->errors = other->next;
		settle(origins, other, handled);
	}
	if (error) {
		error->step = error->passed;
		error->confirmed |= certain;
		hand_up(origins, call, error, certain);
	}
}

static struct result_type type_of(struct search *search, const struct ksled_func *func)
{
	struct known_func *known = &search->funcs[func->id];

	if (known->seen)
		return known->type;
	*known = (struct known_func){ true, result_type(func) };
	if (!search->called[func->group]) {
		search->called[func->group] = true;
		search->origins->called++;
		search->origins->untyped += known->type.fallible == FALLIBLE_UNTYPED;
	}
	return known->type;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct search *search = ctx;
	struct result_type type = type_of(search, call->func);
	struct frame empty = {}, *frame = call->data ?: &empty;
	bool jumped = call->flags & KSLED_CALL_LEFT && type.fallible == FALLIBLE_YES;

	if (call->flags & KSLED_CALL_RETVAL ||
	    (type.fallible == FALLIBLE_NO && !(call->flags & KSLED_CALL_UNTIMED)))
		end_seen(search->origins, call, frame, type);
	else
		end_unseen(search->origins, call, frame);
	free(call->data);

	if (call->parent && (jumped || call->parent->data)) {
		frame = frame_of(call->parent);
		frame->jumper = jumped ? call->func : NULL;
		frame->target = jumped ? call->target : NULL;
	}
	return 0;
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

void origins_find(struct origins *origins, struct view *view)
{
	static const struct ksled_pair_ops ops = { .end = end };
	struct search search = {
		.origins = origins,
		.funcs = zalloc(highest_id(view->trace) + 1, sizeof(*search.funcs)),
		.called = zalloc(ksled_trace_nr_groups(view->trace), sizeof(*search.called)),
	};

	*origins = (struct origins){};
	view_pair(view, &ops, &search);
	free(search.called);
	free(search.funcs);
}

void origins_uninit(struct origins *origins)
{
	tdestroy(origins->index, free);
	tdestroy(origins->steps, free);
	free(origins->paths);
}
