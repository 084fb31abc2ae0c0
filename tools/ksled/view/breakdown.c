// SPDX-License-Identifier: GPL-2.0
/* A trace's calls, added up for each function, and perhaps for each task, CPU or time. */
#include <search.h>
#include <sys/param.h>

#include "breakdown.h"

#define CACHE_WAYS	16

static uint64_t part_of(const struct breakdown *breakdown, const struct ksled_call *call)
{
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

static __attribute__((noinline)) struct row *get_row(struct breakdown *breakdown,
						     const struct ksled_call *call, uint64_t part)
{
	struct row key, *row, **found;

	key.func = call->func;
	key.part = part;
	found = tfind(&key, &breakdown->index, compare_keys);
	if (found)
		return *found;

	row = zalloc(1, sizeof(*row));
	row->func = call->func;
	row->part = part;
	row->thread = call->thread;
	row->caller = call->parent ? call->parent->func : NULL;
	must(tsearch(row, &breakdown->index, compare_keys));

	if (powerof2(breakdown->count))
		breakdown->rows = must(reallocarray(breakdown->rows, 2 * breakdown->count ?: 1,
						    sizeof(struct row *)));
	breakdown->rows[breakdown->count++] = row;
	return row;
}

static int add_call(void *ctx, struct ksled_call *call)
{
	struct breakdown *breakdown = ctx;
	uint64_t part = breakdown->split ? part_of(breakdown, call) : 0;
	struct row **row = &breakdown->latest[part % CACHE_WAYS * breakdown->nr_groups +
					      call->func->group];

	if (!scope_lasts(&breakdown->view->scope, call)) {
		call->flags |= KSLED_CALL_IGNORED;
		return 0;
	}
	if (!*row || (*row)->part != part)
		*row = get_row(breakdown, call, part);
	stats_add(&(*row)->stats, breakdown->view, call, true);
	return 0;
}

void breakdown_read(struct breakdown *breakdown)
{
	static const struct ksled_pair_ops ops = { .end = add_call };
	struct view *view = breakdown->view;

	breakdown->nr_groups = ksled_trace_nr_groups(view->trace);
	breakdown->latest = zalloc(CACHE_WAYS * breakdown->nr_groups, sizeof(struct row *));
	breakdown->rows = zalloc(1, sizeof(struct row *));
	view_pair(view, &ops, breakdown);
	for (size_t i = 0; i < breakdown->count; i++)
		stats_finish(&breakdown->rows[i]->stats, view);
}

void breakdown_free(struct breakdown *breakdown)
{
	tdestroy(breakdown->index, free);
	free(breakdown->latest);
	free(breakdown->rows);
}
