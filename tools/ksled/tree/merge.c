// SPDX-License-Identifier: GPL-2.0
/* ksled tree --merge: one line for all calls that were reached by the same path. */
#include "tree.h"

#define HASH_BITS	18

struct path {
	const struct ksled_func *func;
	struct path *from, *same_hash;
	struct path *first, *next;	/* the paths that go on from it */
	uint32_t depth;
	struct stats stats;
};

struct merge {
	struct view *view;
	struct table *table;
	uint32_t max_depth;
	struct path **buckets;
	struct path roots[KSLED_CTX_NMI + 1];
};

static struct path *path_to(struct merge *merge, struct path *from, const struct ksled_func *func)
{
	uint64_t hash = ((uintptr_t)from + func->group) * 0x9e3779b97f4a7c15ULL;
	struct path **bucket = &merge->buckets[hash >> (64 - HASH_BITS)], *path;

	for (path = *bucket; path; path = path->same_hash) {
		if (path->from == from && path->func->group == func->group)
			return path;
	}

	path = zalloc(1, sizeof(*path));
	*path = (struct path){ func, from, *bucket, NULL, from->first };
	path->depth = from->func ? from->depth + 1 : 0;
	from->first = path;
	*bucket = path;
	return path;
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct merge *merge = ctx;
	const struct ksled_call *parent = scope_parent(&merge->view->scope, call);
	struct path *from = parent ? parent->data : &merge->roots[call->context];

	if (!parent || (from && from->depth + 1 != merge->max_depth))
		call->data = path_to(merge, from, call->func);
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct merge *merge = ctx;
	struct path *path = call->data;

	if (path && scope_lasts(&merge->view->scope, call))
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

static void print_path(struct merge *merge, const struct path *path, enum ksled_context context)
{
	bool tagged = !path->depth && context != KSLED_CTX_TASK;
	struct phrase label = {};

	phrase_add(&label, "", "%*s%s", 2 * (int)path->depth, "",
		   func_label(path->func, merge->view->several_modules).s);
	if (tagged)
		phrase_add(&label, " ", "[%s]", ksled_context_name(context));

	table_text(merge->table, ksled_context_name(context));
	table_number(merge->table, path->depth);
	table_text(merge->table, path->func->mod->name);
	table_text(merge->table, path->func->name);
	stats_print(merge->table, &path->stats, merge->view, label.s);
	merge->view->empty = false;
	free(label.s);
}

/* Print the paths that go on from @from, and free them. */
static void print_below(struct merge *merge, const struct path *from, enum ksled_context context)
{
	struct path **paths, *path;
	size_t count = 0;

	for (path = from->first; path; path = path->next)
		count++;
	paths = zalloc(count, sizeof(struct path *));
	for (count = 0, path = from->first; path; path = path->next) {
		stats_finish(&path->stats, merge->view);
		paths[count++] = path;
	}
	qsort(paths, count, sizeof(struct path *), compare_paths);

	for (size_t i = 0; i < count; i++) {
		if (paths[i]->stats.calls)
			print_path(merge, paths[i], context);
		print_below(merge, paths[i], context);
		free(paths[i]);
	}
	free(paths);
}

void tree_merge(struct view *view, uint32_t max_depth)
{
	static const struct ksled_pair_ops ops = { .begin = begin, .end = end };
	struct merge merge = { .view = view, .max_depth = max_depth };
	struct columns columns = { { { "context" }, { "depth" }, { "module" }, { "function" } }, 4 };

	merge.buckets = zalloc(1 << HASH_BITS, sizeof(struct path *));
	view_pair(view, &ops, &merge);
	free(merge.buckets);

	stats_add_columns(&columns, METRIC_TOTAL);
	/* Indentation needs the room, and would leave nothing of a name that was cut. */
	for (struct column *c = columns.list; c < columns.list + columns.count; c++) {
		if (c->title && !strcmp(c->title, "FUNCTION"))
			*c = (struct column){ NULL, c->title, 0, 48 };
	}
	merge.table = view_table(view, columns.list);
	for (enum ksled_context context = 0; context < ARRAY_SIZE(merge.roots); context++)
		print_below(&merge, &merge.roots[context], context);
	table_finish(merge.table);
}
