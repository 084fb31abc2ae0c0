// SPDX-License-Identifier: GPL-2.0
/*
 * Printing each call under its caller.
 *
 * A call's line comes before its children's but needs its duration, so a tree
 * is kept until its root ends. To bound that, a first pass finds the few calls
 * that stay open while very many others begin. Those are printed as they begin.
 * The same pass finds the slowest calls, and each then gets a pass of its own.
 * With --during, one more pass comes before all of these, to find the window.
 *
 * Every pass numbers calls, pauses and messages alike as they come, so that it
 * can tell those that the first has found.
 */
#include <search.h>

#include "array.h"
#include "tree.h"
#include "view/values.h"
#include "view/waker.h"

#define MAX_KEPT	100000

/**
 * struct open_call - what &ksled_call.data points to
 * @serial: Its number.
 * @owner: Its call. Those below the depth limit share their ancestor's.
 * @parent: The one above it.
 * @line: Its line so far, or NULL if that has been printed.
 * @depth: The line's.
 */
struct open_call {
	uint64_t serial;
	const struct ksled_call *owner;
	struct open_call *parent;
	struct line *line;
	uint32_t depth;
};

struct slow_call {
	uint64_t serial;
	uint64_t total;
};

struct long_call {
	uint64_t serial;
	struct line line;
};

struct tree {
	struct view *view;
	const struct tree_options *options;
	struct printer printer;

	uint64_t serial;
	void *long_calls;		/* for tsearch() */
	uint8_t *candidates;		/* by function group: --slowest matches it */
	struct slow_call *slow;		/* the slowest first */
	size_t nr_slow;
	uint64_t nr_inexact;		/* calls that could not be ranked */
	const struct slow_call *only;	/* what this pass is for, or NULL for all */
	uint64_t *picked;		/* the serials of the calls that the options pick, in order */
	size_t nr_picked;
};

static int compare_serials(const void *a, const void *b)
{
	return compare_u64(((const struct long_call *)a)->serial,
			   ((const struct long_call *)b)->serial);
}

static void rank(struct tree *tree, const struct ksled_call *call, uint64_t serial)
{
	uint64_t total = view_total(tree->view, call);
	size_t at = tree->nr_slow;

	tree->nr_inexact += !!(call->flags & CALL_INEXACT);
	if (call->flags & CALL_UNRANKED)
		return;
	/* The array has a spare element, for the one that drops out. */
	for (; at && tree->slow[at - 1].total < total; at--)
		tree->slow[at] = tree->slow[at - 1];
	tree->slow[at] = (struct slow_call){ serial, total };
	tree->nr_slow += tree->nr_slow < tree->options->limit;
}

static bool is_picky(const struct tree_options *options)
{
	return options->errnos.any || options->fired || options->open;
}

/* With no types, a result that looks like an errno is taken for one. */
static bool picks(const struct tree_options *options, const struct ksled_call *call)
{
	int error = call->flags & KSLED_CALL_RETVAL ? result_errno(result_type(call->func), call->retval) : 0;

	return (!options->errnos.any || options->errnos.has[error]) &&
	       (!options->fired || call->flags & options->fired) &&
	       (!options->open || call->flags & (KSLED_CALL_OPEN | KSLED_CALL_UNFINISHED));
}

static bool is_picked(const struct tree *tree, uint64_t serial)
{
	return tree->nr_picked && bsearch(&serial, tree->picked, tree->nr_picked, sizeof(serial), compare_starts);
}

static int survey_begin(void *ctx, struct ksled_call *call)
{
	struct tree *tree = ctx;

	call->data = (void *)tree->serial++;	/* NOLINT(performance-no-int-to-ptr) */
	return 0;
}

static int survey_pause(void *ctx, const struct ksled_pause *pause)
{
	struct tree *tree = ctx;

	tree->serial++;
	return 0;
}

static int survey_message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	return survey_pause(ctx, NULL);
}

static int survey_end(void *ctx, struct ksled_call *call)
{
	uint64_t serial = (uintptr_t)call->data;
	struct tree *tree = ctx;
	struct long_call *kept;

	if (!filter_lasts(&tree->view->filter, call))
		return 0;
	if (is_picky(tree->options) && picks(tree->options, call)) {
		tree->picked = make_room(tree->picked, tree->nr_picked, sizeof(serial));
		tree->picked[tree->nr_picked++] = serial;
	}
	if (tree->candidates && tree->candidates[call->func->group] && picks(tree->options, call))
		rank(tree, call, serial);
	if (tree->serial - serial <= MAX_KEPT)
		return 0;

	kept = zalloc(1, sizeof(*kept));
	kept->serial = serial;
	line_set_call(&kept->line, tree->view, call);
	must(tsearch(kept, &tree->long_calls, compare_serials));
	return 0;
}

static void name_callers(struct phrase *path, const struct view *view, const struct ksled_call *call)
{
	if (!call)
		return;
	name_callers(path, view, call->parent);
	phrase_add(path, " > ", "%s", func_label(call->func, view->several_modules).s);
}

static void add_line(struct tree *tree, const struct open_call *parent, struct line *line)
{
	tree->view->empty = false;
	printer_add(&tree->printer, parent ? parent->line : NULL, line);
}

static void print_if_long(struct tree *tree, struct open_call *open)
{
	struct long_call key, **found;

	key.serial = open->serial;
	found = tfind(&key, &tree->long_calls, compare_serials);
	if (!found)
		return;

	line_copy_call(open->line, &(*found)->line);
	open->line->call.thread = open->owner->thread;
	open->line->call.name = open->owner->name;
	/* Its children are not there to be compared, so it must not fold. */
	printer_flush(&tree->printer);
	add_line(tree, NULL, open->line);
	printer_flush(&tree->printer);
	open->line = NULL;
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct tree *tree = ctx;
	const struct ksled_call *above = filter_parent(&tree->view->filter, call);
	struct open_call *parent = above ? above->data : NULL, *open;
	uint64_t serial = tree->serial++;
	struct phrase callers = {};

	if (!parent && tree->only && serial != tree->only->serial)
		return 0;
	/* Inside a call that is picked all are shown, unless only the open ones are wanted. */
	if (is_picky(tree->options) && (!parent || tree->options->open) && !is_picked(tree, serial))
		return 0;
	if (parent && parent->depth + 1 == tree->options->max_depth) {
		call->data = parent;
		return 0;
	}

	open = zalloc(1, sizeof(*open));
	*open = (struct open_call){ serial, call, parent, zalloc(1, sizeof(struct line)) };
	if (parent)
		open->depth = parent->depth + 1;
	else
		name_callers(&callers, tree->view, call->parent);
	open->line->depth = open->depth;
	open->line->callers = callers.s;
	call->data = open;
	print_if_long(tree, open);
	return 0;
}

/* A call too short to show takes its messages with it. Its caller shows its migrations. */
static void drop_line(struct tree *tree, const struct open_call *open)
{
	struct line *line = open->line, *pause;

	while (open->parent && (pause = line->first)) {
		line->first = pause->next;
		if (pause->message) {
			line_free(pause);
			continue;
		}
		pause->next = NULL;
		pause->depth--;
		pause->deeper = true;
		add_line(tree, open->parent, pause);
	}
	line_free(line);
}

static int end(void *ctx, struct ksled_call *call)
{
	struct open_call *open = call->data;
	struct tree *tree = ctx;
	bool done;

	if (!open || open->owner != call)
		return 0;
	if (open->line && filter_lasts(&tree->view->filter, call)) {
		line_set_call(open->line, tree->view, call);
		add_line(tree, open->parent, open->line);
	} else if (open->line) {
		drop_line(tree, open);
	} else {
		printer_flush(&tree->printer);
	}
	done = tree->only && !open->parent;
	free(open);
	return done;
}

static int add_pause(struct tree *tree, const struct ksled_pause *pause, bool unfinished)
{
	const struct open_call *open = pause->call ? pause->call->data : NULL;
	struct line *line;

	if (!open || tree->view->format != FORMAT_TABLE ||
	    (pause->end - pause->start < tree->view->filter.min && pause->cpu == pause->end_cpu))
		return 0;

	line = zalloc(1, sizeof(*line));
	line->pause = *pause;
	if (pause->wakeup) {
		line->wakeup = *pause->wakeup;
		line->pause.wakeup = &line->wakeup;
	}
	line->deeper = pause->call != open->owner;
	line->call.func = sleeper_of(pause);
	line->call.thread = pause->thread;
	line->call.name = pause->thread->name;
	line->call.context = pause->call->context;
	line->call.start = pause->start;
	line->call.cpu = pause->cpu;
	line->call.flags = unfinished ? KSLED_CALL_UNFINISHED : 0;
	line->total = pause->end - pause->start - (tree->view->subtract ? pause->tracer : 0);
	line->depth = open->depth + 1;
	printer_add(&tree->printer, open->line, line);
	return 0;
}

static int mark_pause(void *ctx, const struct ksled_pause *pause)
{
	struct tree *tree = ctx;

	tree->serial++;
	return tree->options->open ? 0 : add_pause(tree, pause, false);
}

/* Without its place, it would only repeat that the call is open. */
static int mark_last_pause(void *ctx, const struct ksled_pause *pause)
{
	return *pause->place ? add_pause(ctx, pause, true) : 0;
}

static char *describe_message(struct view *view, const struct ksled_event *event)
{
	const struct note *note = view_note(view, event);
	struct phrase text = {};

	if (event->type == KSLED_EVENT_TRACEPOINT)
		phrase_add(&text, "", "%s:%s %s", note->system, note->event.target, note->event.msg->text);
	else
		phrase_add(&text, "", "%s %s", message_kind(event),
			   ksled_is_note(event->type) ? note->event.msg->text : message_text(event).s);
	return text.s;
}

static int add_message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	const struct open_call *open = call ? call->data : NULL;
	struct tree *tree = ctx;
	struct line *line;

	tree->serial++;
	if (tree->view->format != FORMAT_TABLE || (tree->options->open && event->type != KSLED_EVENT_STUCK))
		return 0;
	if (!open && (tree->only || tree->view->filter.min || is_picky(tree->options) ||
		      event->type == KSLED_EVENT_LOG))
		return 0;

	line = zalloc(1, sizeof(*line));
	line->message = true;
	line->values = describe_message(tree->view, event);
	line->calls = 1;
	line->call.func = event->func ?: call ? call->func : NULL;
	line->call.thread = event->thread;
	line->call.name = event->thread->name;
	line->call.context = event->context;
	line->call.start = event->tsc;
	line->call.cpu = event->cpu;
	line->deeper = open ? call != open->owner || line->call.func != call->func : !!event->func;
	line->depth = open ? open->depth + 1 : 0;
	add_line(tree, open, line);
	return 0;
}

static void print_pass(struct tree *tree, const struct slow_call *only)
{
	static const struct ksled_pair_ops ops = {
		.begin = begin, .end = end, .switch_in = mark_pause, .message = add_message,
		.flags = KSLED_PAIR_BOUNDS | KSLED_PAIR_NOTES, .still_out = mark_last_pause
	};

	view_rewind(tree->view);
	tree->serial = 0;
	tree->only = only;
	view_pair(tree->view, &ops, tree);
	printer_flush(&tree->printer);
}

static void free_long_call(void *kept)
{
	free(((struct long_call *)kept)->line.values);
	free(((struct long_call *)kept)->line.expressions);
	free(kept);
}

static void survey(struct tree *tree)
{
	static const struct ksled_pair_ops ops = {
		.begin = survey_begin, .end = survey_end, .switch_in = survey_pause,
		.message = survey_message, .flags = KSLED_PAIR_BOUNDS | KSLED_PAIR_NOTES
	};

	view_pair(tree->view, &ops, tree);
	if (tree->nr_picked)
		qsort(tree->picked, tree->nr_picked, sizeof(*tree->picked), compare_starts);
}

uint64_t trees_print(struct view *view, const struct tree_options *options)
{
	struct tree tree = {
		view, options,
		{ view, .when = options->when, .fold = view->format == FORMAT_TABLE && !options->no_fold }
	};
	struct during during = {};
	bool found;

	if (options->during) {
		during_find(&during, view, options->during);
		tree.nr_inexact = during.nr_inexact;
	}
	if (options->slowest) {
		tree.candidates = zalloc(ksled_trace_nr_groups(view->trace), 1);
		tree.slow = zalloc(options->limit + 1, sizeof(*tree.slow));
		mark_functions(view->trace, options->slowest, tree.candidates, 1);
	}
	if (!options->during || during.func)
		survey(&tree);
	found = during.func || tree.nr_slow;
	if (!found && (options->during || options->slowest))
		view->wanted = "timed call of that function";
	else if (is_picky(options))
		view->wanted = "such call";

	when_check(&options->when, view);
	view_start_output(view);
	if (during.func && view->format == FORMAT_TABLE)
		during_remark(&during, view, &options->when);
	view_remark_on_times(view);
	tree.printer.table = table_new(view->format, line_columns);
	for (size_t i = 0; i < tree.nr_slow; i++)
		print_pass(&tree, &tree.slow[i]);
	if (options->during ? found : !options->slowest)
		print_pass(&tree, NULL);
	table_finish(tree.printer.table);

	tdestroy(tree.long_calls, free_long_call);
	free(tree.candidates);
	free(tree.picked);
	free(tree.slow);
	return tree.nr_inexact;
}
