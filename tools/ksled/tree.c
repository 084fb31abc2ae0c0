// SPDX-License-Identifier: GPL-2.0
/*
 * ksled tree: each call under its caller.
 *
 * A call's line comes before its children's but needs its duration, so a tree
 * is kept until its root ends. To bound that, a first pass finds the few calls
 * that stay open while very many others begin. Those are printed as they begin.
 */
#include <search.h>

#include "view.h"

#define MAX_KEPT	250000

static const struct column columns[] = {
	{ "tsc" },
	{ "cpu", "CPU", COLUMN_RIGHT, 3 },
	{ "pid" },
	{ "context" },
	{ "depth" },
	{ "module" },
	{ "function" },
	{ "total_ns", "TOTAL", COLUMN_RIGHT, 9 },
	{ "self_ns", "SELF", COLUMN_RIGHT, 9 },
	{ "ending" },
	{ "left_to" },
	{ "retval" },
	{ NULL, "FUNCTION" },
	{}
};

struct node {
	uint64_t serial;	/* calls are numbered as they begin */
	struct ksled_call call;	/* as it ended */
	struct node *root;
	struct node *next;	/* in the order of printing */
	struct node *last;	/* in a root */
};

struct tree {
	struct view view;
	struct table *table;
	uint64_t serial;
	void *long_calls;	/* nodes, for tsearch() */
	const struct ksled_thread *thread;	/* of the last line */
	uint32_t context;
};

static int compare_serials(const void *a, const void *b)
{
	return compare_u64(((const struct node *)a)->serial, ((const struct node *)b)->serial);
}

static int survey_begin(void *ctx, struct ksled_call *call)
{
	struct node *node = must(malloc(sizeof(*node)));
	struct tree *tree = ctx;

	node->serial = tree->serial++;
	call->data = node;
	return 0;
}

static int survey_end(void *ctx, struct ksled_call *call)
{
	struct node *node = call->data;
	struct tree *tree = ctx;

	if (tree->serial - node->serial <= MAX_KEPT) {
		free(node);
		return 0;
	}
	node->call = *call;
	must(tsearch(node, &tree->long_calls, compare_serials));
	return 0;
}

static void print_heading(struct tree *tree, const struct ksled_call *call)
{
	const struct view *view = &tree->view;
	uint64_t ns = view_ns(view, call->start - view->summary->first_tsc);

	if (call->depth && call->thread == tree->thread && call->context == tree->context)
		return;
	tree->thread = call->thread;
	tree->context = call->context;

	putchar('\n');
	if (call->context != KSLED_CTX_TASK)
		printf("%s on ", ksled_context_name(call->context));
	printf("%s (%u) at %lu.%06lu s%s\n", call->thread->comm, call->thread->pid,
	       ns / 1000000000, ns % 1000000000 / 1000, call->depth ? ", continued" : "");
}

static void print_label(struct tree *tree, const struct ksled_call *call, const char *retval)
{
	bool odd = call->flags & (KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED);
	char *text;

	if (asprintf(&text, "%*s%s%s%s%s%s%s%s%s%s", 2 * (int)call->depth, "",
		     call->flags & KSLED_CALL_TAIL ? "-> " : "",
		     func_label(call->func, tree->view.several_modules).s,
		     call->target ? " -> " : "", call->target ?: "", *retval ? " = " : "", retval,
		     odd ? " (" : "", odd ? ending_name(call->flags) : "", odd ? ")" : "") < 0)
		text = NULL;
	table_text(tree->table, must(text));
	free(text);
}

static void print_call(struct tree *tree, const struct ksled_call *call)
{
	const char *mark = ending_mark(call->flags);
	const struct view *view = &tree->view;
	struct table *table = tree->table;
	char retval[24] = "";

	if (view->format == FORMAT_TABLE)
		print_heading(tree, call);
	if (call->flags & KSLED_CALL_RETVAL)
		snprintf(retval, sizeof(retval), "0x%lx", call->retval);

	table_number(table, call->start);
	table_number(table, call->cpu);
	table_number(table, call->thread->pid);
	table_text(table, ksled_context_name(call->context));
	table_number(table, call->depth);
	table_text(table, call->func->mod->name);
	table_text(table, call->func->name);
	if (call->flags & KSLED_CALL_UNTIMED) {
		table_none(table);
		table_none(table);
	} else {
		table_ns(table, view_ns(view, call->time.total), mark);
		table_ns(table, view_ns(view, call->self),
			 call->flags & KSLED_CALL_SELF_BOUND ? "~" : mark);
	}
	table_text(table, ending_name(call->flags));
	table_text(table, call->target ?: "");
	table_text(table, retval);
	print_label(tree, call, retval);
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct node *parent = call->parent ? call->parent->data : NULL, *node, **found;
	struct tree *tree = ctx;
	struct node key = { .serial = tree->serial++ };

	found = tfind(&key, &tree->long_calls, compare_serials);
	if (found) {
		(*found)->call.thread = call->thread;
		print_call(tree, &(*found)->call);
		return 0;
	}

	node = zalloc(1, sizeof(*node));
	node->root = parent ? parent->root : node;
	if (parent)
		node->root->last->next = node;
	node->root->last = node;
	call->data = node;
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct node *node = call->data, *next;

	if (!node)
		return 0;
	node->call = *call;
	if (node->root != node)
		return 0;

	for (; node; node = next) {
		next = node->next;
		print_call(ctx, &node->call);
		free(node);
	}
	return 0;
}

static int run(int argc, char **argv)
{
	static const struct ksled_pair_ops survey = { .begin = survey_begin, .end = survey_end };
	static const struct ksled_pair_ops print = { .begin = begin, .end = end };
	struct tree tree = {};
	const struct opt opts[] = { VIEW_OPTIONS(&tree.view), {} };

	parse_options(&cmd_tree, argc, argv, opts);
	view_open(&tree.view);
	check(ksled_reader_pair(tree.view.reader, &survey, &tree));

	view_rewind(&tree.view);
	tree.serial = 0;
	tree.table = table_new(tree.view.format, columns);
	check(ksled_reader_pair(tree.view.reader, &print, &tree));
	table_finish(tree.table);

	tdestroy(tree.long_calls, free);
	view_close(&tree.view);
	return EXIT_SUCCESS;
}

const struct command cmd_tree = {
	.name = "tree",
	.summary = "Show each call under its caller",
	.usage = "[OPTION]...",
	.help = "'->' is a tail call. After a name it leads out of the module, and the time\n"
		"is a lower bound, marked '>'. '~' marks a time that rests on an inferred exit.\n\n"
		"Examples:\n"
		"  ksled tree | less\n"
		"  ksled tree -i old.data --format csv\n",
	.run = run,
};
