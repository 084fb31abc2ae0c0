// SPDX-License-Identifier: GPL-2.0
/*
 * ksled tree: each call under its caller.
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

#include "tree/tree.h"
#include "view/values.h"
#include "view/waker.h"

#define MAX_KEPT	100000
#define MAX_SLOWEST	1000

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
	struct ksled_call call;
	uint64_t args[KSLED_NR_ARGS];
};

struct tree {
	struct view view;
	struct printer printer;
	const char *slowest;
	const char *during;
	double min_percent;		/* negative if it was not given */
	uint32_t limit;
	uint32_t max_depth;
	bool no_fold;
	bool merge;

	uint64_t serial;
	void *long_calls;		/* for tsearch() */
	uint8_t *candidates;		/* by function group: --slowest matches it */
	struct slow_call *slow;		/* the slowest first */
	size_t nr_slow;
	uint64_t nr_inexact;		/* calls that could not be ranked */
	const struct slow_call *only;	/* what this pass is for, or NULL for all */
};

static int compare_serials(const void *a, const void *b)
{
	return compare_u64(((const struct long_call *)a)->serial,
			   ((const struct long_call *)b)->serial);
}

static void rank(struct tree *tree, const struct ksled_call *call, uint64_t serial)
{
	uint64_t total = view_total(&tree->view, call);
	size_t at = tree->nr_slow;

	tree->nr_inexact += !!(call->flags & CALL_INEXACT);
	if (call->flags & CALL_UNRANKED)
		return;
	/* The array has a spare element, for the one that drops out. */
	for (; at && tree->slow[at - 1].total < total; at--)
		tree->slow[at] = tree->slow[at - 1];
	tree->slow[at] = (struct slow_call){ serial, total };
	tree->nr_slow += tree->nr_slow < tree->limit;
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

	if (!filter_lasts(&tree->view.filter, call))
		return 0;
	if (tree->candidates && tree->candidates[call->func->group])
		rank(tree, call, serial);
	if (tree->serial - serial <= MAX_KEPT)
		return 0;

	kept = zalloc(1, sizeof(*kept));
	kept->serial = serial;
	kept->call = *call;
	if (call->args)
		kept->call.args = memcpy(kept->args, call->args, sizeof(kept->args));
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
	tree->view.empty = false;
	printer_add(&tree->printer, parent ? parent->line : NULL, line);
}

static void print_if_long(struct tree *tree, struct open_call *open)
{
	struct long_call key, **found;

	key.serial = open->serial;
	found = tfind(&key, &tree->long_calls, compare_serials);
	if (!found)
		return;

	(*found)->call.thread = open->owner->thread;
	(*found)->call.name = open->owner->name;
	line_set_call(open->line, &tree->view, &(*found)->call);
	/* Its children are not there to be compared, so it must not fold. */
	printer_flush(&tree->printer);
	add_line(tree, NULL, open->line);
	printer_flush(&tree->printer);
	open->line = NULL;
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct tree *tree = ctx;
	const struct ksled_call *above = filter_parent(&tree->view.filter, call);
	struct open_call *parent = above ? above->data : NULL, *open;
	uint64_t serial = tree->serial++;
	struct phrase callers = {};

	if (!parent && tree->only && serial != tree->only->serial)
		return 0;
	if (parent && parent->depth + 1 == tree->max_depth) {
		call->data = parent;
		return 0;
	}

	open = zalloc(1, sizeof(*open));
	*open = (struct open_call){ serial, call, parent, zalloc(1, sizeof(struct line)) };
	if (parent)
		open->depth = parent->depth + 1;
	else
		name_callers(&callers, &tree->view, call->parent);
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
	if (open->line && filter_lasts(&tree->view.filter, call)) {
		line_set_call(open->line, &tree->view, call);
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

static int mark_pause(void *ctx, const struct ksled_pause *pause)
{
	const struct open_call *open = pause->call ? pause->call->data : NULL;
	struct tree *tree = ctx;
	struct line *line;

	tree->serial++;
	if (!open || tree->view.format != FORMAT_TABLE ||
	    (pause->end - pause->start < tree->view.filter.min && pause->cpu == pause->end_cpu))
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
	line->total = pause->end - pause->start;
	line->depth = open->depth + 1;
	printer_add(&tree->printer, open->line, line);
	return 0;
}

static int add_message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	const struct open_call *open = call ? call->data : NULL;
	struct tree *tree = ctx;
	struct phrase text = {};
	struct line *line;

	tree->serial++;
	if (tree->view.format != FORMAT_TABLE || (!open && (tree->only || tree->view.filter.min)))
		return 0;

	phrase_add(&text, "", "%s %s", message_kind(event), message_text(event).s);
	line = zalloc(1, sizeof(*line));
	line->message = true;
	line->values = text.s;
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
		.flags = KSLED_PAIR_BOUNDS
	};

	view_rewind(&tree->view);
	tree->serial = 0;
	tree->only = only;
	view_pair(&tree->view, &ops, tree);
	printer_flush(&tree->printer);
}

static void print_trees(struct tree *tree)
{
	static const struct ksled_pair_ops survey = {
		.begin = survey_begin, .end = survey_end, .switch_in = survey_pause,
		.message = survey_message, .flags = KSLED_PAIR_BOUNDS
	};
	struct view *view = &tree->view;
	struct during during = {};
	bool found;

	if (tree->during) {
		during_find(&during, view, tree->during);
		tree->nr_inexact = during.nr_inexact;
	}
	if (tree->slowest) {
		tree->candidates = zalloc(ksled_trace_nr_groups(view->trace), 1);
		tree->slow = zalloc(tree->limit + 1, sizeof(*tree->slow));
		mark_functions(view->trace, tree->slowest, tree->candidates, 1);
	}
	if (!tree->during || during.func)
		view_pair(view, &survey, tree);
	found = during.func || tree->nr_slow;
	if (!found && (tree->during || tree->slowest))
		view->wanted = "timed call of that function";

	when_check(&tree->printer.when, view);
	tree->printer.view = view;
	tree->printer.fold = view->format == FORMAT_TABLE && !tree->no_fold;
	view_start_output(view);
	if (during.func && view->format == FORMAT_TABLE)
		during_remark(&during, view, &tree->printer.when);
	tree->printer.table = table_new(view->format, line_columns);
	for (size_t i = 0; i < tree->nr_slow; i++)
		print_pass(tree, &tree->slow[i]);
	if (tree->during ? found : !tree->slowest)
		print_pass(tree, NULL);
	table_finish(tree->printer.table);

	tdestroy(tree->long_calls, free);
	free(tree->candidates);
	free(tree->slow);
}

static void opt_percent(const struct opt *opt, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || text[strspn(text, "0123456789.%")] || (*end && strcmp(end, "%") != 0) ||
	    percent > 100)
		opt_refuse(opt, text, "a number from 0 to 100, such as 5 or 0.5");
	*(double *)opt->value = percent;
}

static int run(int argc, char **argv)
{
	struct tree tree = { .view.empty = true, .min_percent = -1 };
	const struct opt opts[] = {
		VIEW_OPTIONS(&tree.view),
		{ 0, "slowest", "GLOB", "only this function's slowest call", opt_string,
		  &tree.slowest },
		{ 'n', "limit", "N", "its N slowest calls", opt_count, &tree.limit },
		{ 0, "during", "GLOB", "all calls that overlap this function's slowest", opt_string,
		  &tree.during },
		{ 'd', "depth", "N", "only N levels", opt_count, &tree.max_depth },
		{ 0, "no-fold", NULL, "give each repeat its own line", opt_flag, &tree.no_fold },
		{ 0, "merge", NULL, "add up all calls that have the same path", opt_flag,
		  &tree.merge },
		{ 0, "min-percent", "N", "with --merge, only paths with N% of the time", opt_percent,
		  &tree.min_percent },
		WHEN_OPTION(&tree.printer.when),
		SUBTRACT_OPTION(&tree.view),
		FILTER_OPTIONS(&tree.view.filter),
		{}
	};

	parse_options(&cmd_tree, argc, argv, opts);
	if (tree.slowest && tree.merge)
		errx(EXIT_USAGE, "give only one of --slowest and --merge");
	if (tree.during && (tree.slowest || tree.merge))
		errx(EXIT_USAGE, "give only one of --during and %s", tree.merge ? "--merge" : "--slowest");
	if (tree.min_percent >= 0 && !tree.merge)
		errx(EXIT_USAGE, "--min-percent needs --merge");
	if (tree.limit && !tree.slowest)
		errx(EXIT_USAGE, "--limit needs --slowest");
	if (tree.limit > MAX_SLOWEST)
		errx(EXIT_USAGE, "--limit is at most %d; --min-time shows any number of slow calls",
		     MAX_SLOWEST);
	tree.limit = tree.limit ?: 1;

	view_open(&tree.view);
	if (tree.merge)
		tree_merge(&tree.view, tree.max_depth, tree.min_percent);
	else
		print_trees(&tree);
	view_close(&tree.view);
	if (tree.nr_inexact)
		warnx("warning: %s call%s of %s had no exact time, and could be slower",
		      text_count(tree.nr_inexact).s, plural(tree.nr_inexact),
		      tree.slowest ?: tree.during);
	return EXIT_SUCCESS;
}

const struct command cmd_tree = {
	.name = "tree",
	.summary = "Show each call under its caller",
	.usage = "[OPTION]...",
	.help = "'->' is a tail call. After a name it leads out of the module, and the time\n"
		"is a lower bound, marked '>'. '~' marks a time that rests on an inferred exit.\n"
		"A line with '[N calls]' adds up repeats. CSV and JSON have a row for each call.\n\n"
		"Examples:\n"
		"  ksled tree --slowest xfs_file_fsync --min-time 10us\n"
		"  ksled tree --during xfs_file_fsync --min-time 10us\n"
		"  ksled tree --merge --under xfs_create --depth 3\n"
		"  ksled tree --merge --min-percent 0.5\n"
		"  ksled tree --comm dd --since 1.5s --until 1.6s\n",
	.run = run,
};
