// SPDX-License-Identifier: GPL-2.0
/* A trace's calls, added up for each function, and perhaps for each task, CPU or time. */
#include <search.h>
#include <sys/param.h>

#include "breakdown.h"
#include "values.h"

#define CACHE_WAYS		16
#define CACHE_LINE_BYTES	64
#define BATCH_CALLS		16
#define ROWS_CHUNK_BYTES	(1 << 20)
/* What most calls touch of their row. */
#define HOT_ROW_BYTES		offsetof(struct row, stats.durations.exact)

/* The copy of @call outlives its parent. */
struct ended {
	struct ksled_call call;
	const struct ksled_func *caller;
	uint64_t part;
	struct row **cached;
};

/*
 * The rows of a large module do not fit in the CPU's cache. Calls are added to
 * them a batch at a time, so that the misses overlap.
 */
struct batch {
	struct breakdown *breakdown;
	size_t count;
	struct ended calls[BATCH_CALLS];
};

static int compare_comms(const void *a, const void *b)
{
	return strcmp(((const struct ksled_name *)a)->comm, ((const struct ksled_name *)b)->comm);
}

/* A number that all names of the same text share. */
static uint32_t comm_of(struct breakdown *breakdown, const struct ksled_name *name)
{
	if (name != breakdown->last_name) {
		const struct ksled_name **first = must(tsearch(name, &breakdown->comms, compare_comms));

		breakdown->last_name = name;
		breakdown->last_comm = (*first)->index;
	}
	return breakdown->last_comm;
}

static uint64_t part_of(struct breakdown *breakdown, const struct ksled_call *call)
{
	switch (breakdown->split) {
	case SPLIT_TASK:
		return call->name->index;
	case SPLIT_COMM:
		return comm_of(breakdown, call->name);
	case SPLIT_CPU:
		return call->cpu;
	case SPLIT_CONTEXT:
		return call->context;
	case SPLIT_CALLER:
		return call->parent ? call->parent->func->group + 1 : 0;
	case SPLIT_VALUE:
		return (uintptr_t)pool_take(&breakdown->values, values_text(call));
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
						     const struct ended *ended)
{
	struct row key, *row, **found;

	key.func = ended->call.func;
	key.part = ended->part;
	found = tfind(&key, &breakdown->index, compare_keys);
	if (found)
		return *found;

	row = obstack_alloc(&breakdown->memory, sizeof(*row));
	*row = (struct row) {
		.func = ended->call.func,
		.part = ended->part,
		.thread = ended->call.thread,
		.name = ended->call.name,
		.caller = ended->caller,
	};
	must(tsearch(row, &breakdown->index, compare_keys));

	if (powerof2(breakdown->count))
		breakdown->rows = must(reallocarray(breakdown->rows, 2 * breakdown->count ?: 1,
						    sizeof(struct row *)));
	breakdown->rows[breakdown->count++] = row;
	return row;
}

static void add_batch(struct batch *batch)
{
	struct breakdown *breakdown = batch->breakdown;
	struct ended *ended, *end = batch->calls + batch->count;

	for (ended = batch->calls; ended < end; ended++) {
		ended->cached = &breakdown->latest[ended->part % CACHE_WAYS * breakdown->nr_groups +
						   ended->call.func->group];
#pragma GCC unroll 4
		for (size_t at = 0; at < HOT_ROW_BYTES; at += CACHE_LINE_BYTES)
			__builtin_prefetch((void *)*ended->cached + at, 1);
	}
	for (ended = batch->calls; ended < end; ended++) {
		struct row **row = ended->cached;

		if (!*row || (*row)->part != ended->part)
			*row = get_row(breakdown, ended);
		stats_add(&(*row)->stats, breakdown->view, &ended->call, true);
	}
	batch->count = 0;
}

static int add_call(void *ctx, struct ksled_call *call)
{
	struct batch *batch = ctx;
	struct breakdown *breakdown = batch->breakdown;
	struct ended *ended = &batch->calls[batch->count];

	if (!filter_lasts(&breakdown->view->filter, call) ||
	    (breakdown->split == SPLIT_VALUE && !call->values)) {
		call->flags |= KSLED_CALL_IGNORED;
		return 0;
	}
	ended->call = *call;
	ended->caller = call->parent ? call->parent->func : NULL;
	ended->part = breakdown->split ? part_of(breakdown, call) : 0;
	if (++batch->count == BATCH_CALLS)
		add_batch(batch);
	return 0;
}

void breakdown_read(struct breakdown *breakdown)
{
	const struct ksled_pair_ops ops = {
		.end = add_call,
		.flags = KSLED_PAIR_UNORDERED | (breakdown->clipped ? KSLED_PAIR_BOUNDS : 0),
	};
	struct batch batch = { breakdown };
	struct view *view = breakdown->view;

	breakdown->nr_groups = ksled_trace_nr_groups(view->trace);
	breakdown->latest = zalloc(CACHE_WAYS * breakdown->nr_groups, sizeof(struct row *));
	breakdown->rows = zalloc(1, sizeof(struct row *));
	obstack_specify_allocation(&breakdown->memory, ROWS_CHUNK_BYTES, CACHE_LINE_BYTES, malloc, free);
	view_pair(view, &ops, &batch);
	add_batch(&batch);
	for (size_t i = 0; i < breakdown->count; i++)
		stats_finish(&breakdown->rows[i]->stats, view);
}

static void keep(void *item)
{
}

void breakdown_free(struct breakdown *breakdown)
{
	tdestroy(breakdown->index, keep);
	tdestroy(breakdown->comms, keep);
	pool_uninit(&breakdown->values);
	obstack_free(&breakdown->memory, NULL);
	free(breakdown->latest);
	free(breakdown->rows);
}
