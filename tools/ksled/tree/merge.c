// SPDX-License-Identifier: GPL-2.0
/* ksled tree --merge: one line for all calls that were reached by the same path. */
#include <math.h>

#include "tree.h"
#include "view/paths.h"

/* Each context has a root, which stands for no call. */
struct path {
	struct path_node node;
	const struct ksled_func *func;
	struct stats stats;
	struct path *previous;	/* in the walk, so that callees can be weighed first */
	uint64_t callees_ns;	/* the sum of the weights of the paths that go on from it */
	bool pruned;
};

struct merge {
	struct view *view;
	struct table *table;
	uint32_t max_depth;
	double min_percent;
	struct paths paths;
	struct path roots[KSLED_CTX_NMI + 1];
};

static int begin(void *ctx, struct ksled_call *call)
{
	struct merge *merge = ctx;
	const struct ksled_call *parent = filter_parent(&merge->view->filter, call);
	struct path *from = parent ? parent->data : &merge->roots[call->context], *path;

	if (parent && (!from || from->node.depth == merge->max_depth))
		return 0;
	path = paths_find(&merge->paths, &from->node, call->func->group);
	if (!path) {
		path = paths_add(&merge->paths, &from->node, call->func->group);
		path->func = call->func;
	}
	call->data = path;
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct merge *merge = ctx;
	struct path *path = call->data;

	if (path && filter_lasts(&merge->view->filter, call))
		stats_add(&path->stats, merge->view, call, false);
	return 0;
}

/* A path whose calls were all untimed may hold anything, so it comes first. */
static int compare_paths(const void *a, const void *b)
{
	const struct path *x = *(struct path * const *)a, *y = *(struct path * const *)b;

	return compare_u64(y->stats.values[METRIC_TOTAL], x->stats.values[METRIC_TOTAL]) ?:
	       compare_u64(x->func->group, y->func->group);
}

/* A path's total. Untimed calls add nothing to that, but took as long as their callees. */
static uint64_t weight(const struct path *path)
{
	uint64_t total = path->stats.values[METRIC_TOTAL];

	if (total == UNKNOWN)
		return path->callees_ns;
	return path->stats.untimed ? MAX(total, path->callees_ns) : total;
}

static struct path *parent_of(const struct path *path)
{
	return (struct path *)path->node.parent;
}

/* It is NaN if it is not known. */
static double percent_of(uint64_t ns, uint64_t whole_ns)
{
	return ns == UNKNOWN || !whole_ns ? NAN : 100.0 * (double)ns / (double)whole_ns;
}

/* A path whose share is not known may hold anything, so it stays if its caller does. */
static bool is_pruned(const struct merge *merge, const struct path *path, uint64_t whole_ns)
{
	return parent_of(path)->pruned || (path->stats.values[METRIC_TOTAL] != UNKNOWN &&
					   percent_of(weight(path), whole_ns) < merge->min_percent);
}

static void print_path(struct merge *merge, const struct path *path, enum ksled_context context)
{
	uint64_t total_ns = path->stats.values[METRIC_TOTAL];
	uint64_t whole_ns = merge->roots[context].callees_ns;
	double percent = percent_of(total_ns, whole_ns);
	uint32_t depth = path->node.depth - 1;
	struct phrase label = {};

	phrase_add(&label, "", "%*s%s", 2 * (int)depth, "",
		   func_label(path->func, merge->view->several_modules).s);
	if (!depth && context != KSLED_CTX_TASK)
		phrase_add(&label, " ", "[%s]", ksled_context_name(context));

	table_text(merge->table, ksled_context_name(context));
	table_number(merge->table, depth);
	table_text(merge->table, path->func->module);
	table_text(merge->table, path->func->name);
	table_text(merge->table, isnan(percent) ? "" : text_percent(total_ns, whole_ns).s);
	stats_print(merge->table, &path->stats, merge->view, label.s);
	stats_print_last(merge->table, &path->stats, merge->view);
	table_decimal(merge->table, percent, 2);
	merge->view->empty = false;
	free(label.s);
}

static void print_context(struct merge *merge, enum ksled_context context)
{
	struct path *root = &merge->roots[context], *path, *last = NULL;

	for_each_path(path, root) {
		stats_finish(&path->stats, merge->view);
		path->previous = last;
		last = path;
	}
	for (path = last; path && path != root; path = path->previous)
		parent_of(path)->callees_ns += weight(path);

	paths_sort(&root->node, compare_paths);
	for_each_path(path, root) {
		path->pruned = path != root && is_pruned(merge, path, root->callees_ns);
		if (!path->stats.calls && !path->stats.earlier)
			continue;
		if (path->pruned)
			merge->view->wanted = "path with that share of the time";
		else
			print_path(merge, path, context);
	}
}

void tree_merge(struct view *view, uint32_t max_depth, double min_percent)
{
	static const struct ksled_pair_ops ops = {
		.begin = begin, .end = end, .flags = KSLED_PAIR_BOUNDS
	};
	struct merge merge = { .view = view, .max_depth = max_depth, .min_percent = min_percent };
	struct columns columns = { { { "context" }, { "depth" }, { "module" }, { "function" } }, 4 };

	paths_init(&merge.paths, sizeof(struct path));
	view_pair(view, &ops, &merge);

	columns_add(&columns, (struct column){ NULL, "%", COLUMN_RIGHT });
	stats_add_columns(&columns, METRIC_TOTAL);
	stats_add_last_columns(&columns);
	columns_add(&columns, (struct column){ "percent" });
	/* Indentation needs the room, and would leave nothing of a name that was cut. */
	for (struct column *c = columns.list; c < columns.list + columns.count; c++) {
		if (c->title && !strcmp(c->title, "FUNCTION"))
			*c = (struct column){ NULL, c->title, 0, 48 };
	}
	view_start_output(view);
	if (view->summary->calls)
		view_remark_on_times(view);
	merge.table = table_new(view->format, columns.list);
	for (enum ksled_context context = 0; context < ARRAY_SIZE(merge.roots); context++)
		print_context(&merge, context);
	table_finish(merge.table);
	paths_uninit(&merge.paths);
}
