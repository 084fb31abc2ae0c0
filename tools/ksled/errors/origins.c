// SPDX-License-Identifier: GPL-2.0
/*
 * Following each error from the call where it arose to the call where it ended.
 *
 * An open call holds the errors that its children have returned. If it returns the
 * errno of one, that error climbs on and the rest are handled. If it returns another,
 * that one arose in it. If several have the errno that it returns, nothing shows which
 * it passed on, so they all climb on together as rivals.
 *
 * results.c says which values are errors. A call whose value has no certain meaning
 * can carry an error, and one whose value was not seen is taken to carry them all.
 */
#include <errno.h>

#include "origins.h"
#include "outcomes.h"
#include "results.h"

/**
 * struct error - an error that a child of an open call has returned, or may have
 * @next: The call's next.
 * @step: The last call known to have returned it, or one of its rivals.
 * @passed: The same, or a later call whose value was not seen.
 * @fork: As in &struct path.
 * @suspects: The same.
 * @confirmed: A function that certainly returns errors has returned it.
 * @instance: As in &struct path.
 */
struct error {
	struct error *next;
	const struct step *step;
	const struct step *passed;
	const struct ksled_func *fork;
	const struct suspects *suspects;
	bool confirmed;
	struct instance instance;
};

/* An open call's data. It has none until a child leaves something in it. */
struct frame {
	struct error *errors;
	const struct ksled_func *jumper;
	const char *target;
	struct children children;
};

struct search {
	const struct ksled_trace_info *info;
	const struct filter *filter;
	struct placer *placer;
	struct routes *routes;
	struct results results;
	struct outcomes outcomes;
};

/* Count @error and free it. Of @end, only the fate and what goes with it are set. */
static void settle(struct search *search, const struct ksled_call *call, struct error *error,
		   struct path end)
{
	end.top = error->step;
	end.fork = error->fork;
	end.suspects = error->suspects;
	end.instance = error->instance;
	end.doubtful = !error->confirmed;
	if (end.fork && end.fate == FATE_ESCAPED)
		end.fate = FATE_UNKNOWN;
	outcomes_add(&search->outcomes, call, end);
	free(error);
}

static struct frame *frame_of(struct ksled_call *call)
{
	if (!call->data)
		call->data = zalloc(1, sizeof(struct frame));
	return call->data;
}

static struct error *pop(struct error **list)
{
	struct error *error = *list;

	if (error)
		*list = error->next;
	return error;
}

static void push(struct error **list, struct error *error)
{
	error->next = *list;
	*list = error;
}

/* Take the errors whose errno is @number out of @frame. */
static struct error *take(struct frame *frame, int number)
{
	struct error **link = &frame->errors, *taken = NULL;

	while (*link) {
		if ((*link)->step->error == number)
			push(&taken, pop(link));
		else
			link = &(*link)->next;
	}
	return taken;
}

/* What becomes of the errors that @call does not return. */
static struct path handled_by(struct search *search, const struct ksled_call *call)
{
	const struct ksled_call *up = call;

	while (up && results_type(&search->results, up->func).fallible == FALLIBLE_NO)
		up = up->parent;
	return (struct path){ .fate = FATE_HANDLED, .handler = call->func, .stranded = !up };
}

/* The filters must not change what becomes of an error. */
static bool same_way(const struct step *a, const struct step *b)
{
	for (; a && b && a != b; a = a->below, b = b->below) {
		if (a->func != b->func || a->error != b->error || a->jumper != b->jumper ||
		    a->target != b->target || a->places != b->places)
			return false;
	}
	return a == b;
}

/* @call has returned @error, or may have. */
static void hand_up(struct search *search, struct ksled_call *call, struct error *error,
		    bool certainly)
{
	struct error **link;

	if (!call->parent) {
		settle(search, call, error,
		       (struct path){ .fate = certainly ? FATE_ESCAPED : FATE_UNKNOWN, .returned = true });
		return;
	}

	/* Of two that came the same way, as in a retry, it is all one which climbs on. */
	link = &frame_of(call->parent)->errors;
	while (*link && !same_way((*link)->passed, error->passed))
		link = &(*link)->next;
	if (*link)
		settle(search, call, pop(link), handled_by(search, call->parent));
	push(link, error);
}

/* @call has returned just one of @errors, and the trace does not show which. */
static void make_rivals(struct search *search, const struct ksled_call *call, struct error *errors)
{
	const struct suspects *suspects = NULL;
	struct error *error;

	if (!errors || !errors->next)
		return;
	for (error = errors; error; error = error->next)
		suspects = routes_suspect(search->routes, suspects, error->step->origin->func);
	for (error = errors; error; error = error->next) {
		error->fork = error->fork ?: call->func;
		error->suspects = suspects;
	}
}

static void climb(struct search *search, struct error *error, const struct ksled_func *func)
{
	error->passed = routes_step(search->routes,
				    (struct step){ error->passed, func, error->step->error });
}

static void end_unseen(struct search *search, struct ksled_call *call, struct frame *frame)
{
	struct error *errors, *error;

	/* A call that never ended has handed nothing to its caller. */
	while (call->flags & KSLED_CALL_UNTIMED && (error = pop(&frame->errors)))
		settle(search, call, error, (struct path){ .fate = FATE_UNKNOWN });

	while (frame->errors) {
		errors = take(frame, frame->errors->step->error);
		make_rivals(search, call, errors);
		while ((error = pop(&errors))) {
			climb(search, error, call->func);
			hand_up(search, call, error, false);
		}
	}
}

/* @call has returned a new error, @number, so one that it holds may have become that. */
static void turn_into(struct search *search, const struct ksled_call *call, struct frame *frame,
		      int number, bool certain)
{
	struct error **link = &frame->errors, *causes = NULL, *error;
	struct path end = handled_by(search, call);

	while (*link) {
		if ((*link)->confirmed)
			push(&causes, pop(link));
		else
			link = &(*link)->next;
	}
	if (certain)
		make_rivals(search, call, causes);

	end.became = number;
	end.became_doubtful = !certain;
	while ((error = pop(&causes)))
		settle(search, call, error, end);
}

/* The filters choose among origins only, since every call is needed to follow an error. */
static struct error *arise(struct search *search, const struct ksled_call *call,
			   const struct frame *frame, int number)
{
	bool wanted = call->flags & CALL_PASSED && filter_lasts(search->filter, call);
	struct error *error = zalloc(1, sizeof(*error));

	error->passed = routes_step(search->routes, (struct step) {
		NULL, call->func, number, frame->jumper, frame->target,
		placer_find(search->placer, call, &frame->children, number), !wanted
	});
	error->instance = (struct instance){ call->start, call->thread->pid, call->name->comm };
	return error;
}

static void end_seen(struct search *search, struct ksled_call *call, struct frame *frame,
		     struct result_type type)
{
	int number = result_errno(type, call->retval);
	enum belief belief = number ? results_belief(&search->results, call->func, number) :
				      BELIEF_NONE;
	struct error *errors = take(frame, number), *error;

	make_rivals(search, call, errors);
	for (error = errors; error; error = error->next)
		climb(search, error, call->func);

	if (!errors && belief != BELIEF_NONE) {
		errors = arise(search, call, frame, number);
		turn_into(search, call, frame, number, belief == BELIEF_CERTAIN);
	}
	while ((error = pop(&frame->errors)))
		settle(search, call, error, handled_by(search, call));

	while ((error = pop(&errors))) {
		error->step = error->passed;
		error->confirmed |= belief == BELIEF_CERTAIN;
		hand_up(search, call, error, type.fallible == FALLIBLE_YES);
	}
}

static int begin(void *ctx, struct ksled_call *call)
{
	filter_admits(((struct search *)ctx)->filter, call);
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct search *search = ctx;
	struct result_type type = results_type(&search->results, call->func);
	struct frame empty = {}, *frame = call->data ?: &empty;
	bool jumped = call->flags & KSLED_CALL_LEFT && type.fallible == FALLIBLE_YES;

	if (call->flags & KSLED_CALL_RETVAL || call_returned_no_errno(search->info, call) ||
	    (type.fallible == FALLIBLE_NO && !(call->flags & KSLED_CALL_UNTIMED)))
		end_seen(search, call, frame, type);
	else
		end_unseen(search, call, frame);
	free(frame->children.list);
	free(call->data);
	if (call->parent && search->placer->known)
		placer_note_child(search->placer, &frame_of(call->parent)->children, call);

	/* A call that cannot fail, such as an unlock, says nothing of the one before it. */
	if (type.fallible == FALLIBLE_NO)
		return 0;
	if (!call->parent) {
		outcomes_note_root(&search->outcomes, call);
	} else if (jumped || call->parent->data) {
		frame = frame_of(call->parent);
		frame->jumper = jumped ? call->func : NULL;
		frame->target = jumped ? call->target : NULL;
	}
	return 0;
}

static int other(void *ctx, const struct ksled_event *event)
{
	struct search *search = ctx;

	outcomes_note_event(&search->outcomes, event);
	return 0;
}

/* A function whose -1 was once EPERM for certain, and that returns no counts, always means that. */
static void confirm_eperm(struct search *search, const struct path_set *paths, size_t nr_groups)
{
	bool *refuses = zalloc(nr_groups, sizeof(*refuses));

	for (size_t i = 0; i < paths->count; i++) {
		const struct path *path = paths->list[i];
		const struct ksled_func *func = path->top->origin->func;

		if (path->top->error == EPERM && !path->doubtful && !path->suspects)
			refuses[func->group] = !results_has_positive(&search->results, func);
	}
	for (size_t i = 0; i < paths->count; i++) {
		struct path *path = paths->list[i];

		if (path->top->error == EPERM && refuses[path->top->origin->func->group])
			path->doubtful = false;
	}
	free(refuses);
}

/* Paths that differ only in what nobody is shown become one. */
static void merge_paths(struct path_set *merged, struct path_set *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		struct path path = *paths->list[i];

		path.final = 0;
		path.stranded &= path.outcome == OUTCOME_UNANSWERED;
		path.returned &= path.fork || path.fate == FATE_ESCAPED;
		if (path.outcome == OUTCOME_NONE && path.fate == FATE_HANDLED)
			path.syscall = SYSCALL_UNKNOWN;
		path_set_add(merged, &path)->final += paths->list[i]->final;
	}
	path_set_clear(paths);
}

void origins_find(struct origins *origins, struct view *view)
{
	static const struct ksled_pair_ops ops = {
		.size = sizeof(ops), .begin = begin, .end = end, .gap = other, .other = other
	};
	struct search search = {
		view->info, &view->filter, &origins->placer, &origins->routes,
		.outcomes = { .routes = &origins->routes, .has_errors = view->info->options & KSLED_OPT_ERRORS },
	};

	*origins = (struct origins){};
	placer_init(&origins->placer, view->trace);
	results_init(&search.results, view);
	view_pair_all(view, &ops, &search);
	outcomes_finish(&search.outcomes);
	confirm_eperm(&search, &search.outcomes.paths, ksled_trace_nr_groups(view->trace));
	merge_paths(&origins->paths, &search.outcomes.paths);

	origins->called = search.results.called;
	origins->untyped = search.results.untyped;
	results_uninit(&search.results);
}

void origins_uninit(struct origins *origins)
{
	path_set_clear(&origins->paths);
	placer_uninit(&origins->placer);
	routes_uninit(&origins->routes);
}
