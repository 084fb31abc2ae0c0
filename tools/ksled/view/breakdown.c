// SPDX-License-Identifier: GPL-2.0
/* A trace's calls, added up for each function, and perhaps for each task, CPU or time. */
#include <search.h>
#include <sys/param.h>

#include "breakdown.h"

#define CACHE_WAYS		16
#define CACHE_LINE_BYTES	64
#define ROWS_CHUNK_BYTES	(1 << 20)
/* What most calls touch of their row. */
#define HOT_ROW_BYTES		offsetof(struct row, stats.durations.exact)

static inline uint64_t part_of(const struct breakdown *breakdown, const struct ksled_call *call)
{
	if (breakdown->split == SPLIT_NONE)
		return 0;
	switch (breakdown->split) {
	case SPLIT_TASK:
		return call->thread->index;
	case SPLIT_CPU:
		return call->cpu;
	case SPLIT_CONTEXT:
		return call->context;
	case SPLIT_CALLER:
		return call->parent ? call->parent->func->group + 1 : 0;
	default:
		return view_time(breakdown->view, call->start) / breakdown->interval_ns;
	}
}

static int compare_keys(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return compare_u64(x->func->group, y->func->group) ?: compare_u64(x->part, y->part);
}

static struct row *find_row(struct breakdown *breakdown, const struct ksled_call *call,
			    uint64_t part)
{
	struct row key, *row, **found;

	key.func = call->func;
	key.part = part;
	found = tfind(&key, &breakdown->index, compare_keys);
	if (found)
		return *found;

	row = obstack_alloc(&breakdown->memory, sizeof(*row));
	*row = (struct row) {
		.func = call->func,
		.part = part,
		.thread = call->thread,
		.caller = call->parent ? call->parent->func : NULL,
	};
	must(tsearch(row, &breakdown->index, compare_keys));

	if (powerof2(breakdown->count))
		breakdown->rows = must(reallocarray(breakdown->rows, 2 * breakdown->count ?: 1,
						    sizeof(struct row *)));
	breakdown->rows[breakdown->count++] = row;
	return row;
}

static struct row **cached_row(const struct breakdown *breakdown, const struct ksled_call *call,
			       uint64_t part)
{
	return &breakdown->latest[part % CACHE_WAYS * breakdown->nr_groups + call->func->group];
}

static __attribute__((noinline)) struct row *get_row(struct breakdown *breakdown,
						     const struct ksled_call *call, uint64_t part)
{
	struct row **row = cached_row(breakdown, call, part);

	if (!*row || (*row)->part != part)
		*row = find_row(breakdown, call, part);
	return *row;
}

/* Guess the call's row while it runs: those of a large module do not fit in the CPU's cache. */
static int guess_row(void *ctx, struct ksled_call *call)
{
	const struct breakdown *breakdown = ctx;

	call->data = *cached_row(breakdown, call, part_of(breakdown, call));
	for (size_t at = 0; at < HOT_ROW_BYTES; at += CACHE_LINE_BYTES)
		__builtin_prefetch(call->data + at, 1);
	return 0;
}

static int add_call(void *ctx, struct ksled_call *call)
{
	struct breakdown *breakdown = ctx;
	uint64_t part = part_of(breakdown, call);
	struct row *row = call->data;

	if (!scope_lasts(&breakdown->view->scope, call)) {
		call->flags |= KSLED_CALL_IGNORED;
		return 0;
	}
	if (!row || row->part != part)
		row = get_row(breakdown, call, part);
	stats_add(&row->stats, breakdown->view, call, true);
	return 0;
}

void breakdown_read(struct breakdown *breakdown)
{
	static const struct ksled_pair_ops ops = { .begin = guess_row, .end = add_call };
	struct view *view = breakdown->view;

	breakdown->nr_groups = ksled_trace_nr_groups(view->trace);
	breakdown->latest = zalloc(CACHE_WAYS * breakdown->nr_groups, sizeof(struct row *));
	breakdown->rows = zalloc(1, sizeof(struct row *));
	obstack_specify_allocation(&breakdown->memory, ROWS_CHUNK_BYTES, CACHE_LINE_BYTES, malloc, free);
	view_pair(view, &ops, breakdown);
	for (size_t i = 0; i < breakdown->count; i++)
		stats_finish(&breakdown->rows[i]->stats, view);
}

static void keep_row(void *row)
{
}

void breakdown_free(struct breakdown *breakdown)
{
	tdestroy(breakdown->index, keep_row);
	obstack_free(&breakdown->memory, NULL);
	free(breakdown->latest);
	free(breakdown->rows);
}
