// SPDX-License-Identifier: GPL-2.0
/* A trace's calls, added up for each function, and perhaps for each task, CPU or time. */
#include <search.h>
#include <sys/param.h>

#include "breakdown.h"
#include "relay.h"
#include "values.h"

#define CACHE_WAYS		16
#define CACHE_LINE_BYTES	64
#define NEAR_CALLS		16
#define BATCH_CALLS		512
#define BATCH_PLAIN_CALLS	8192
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

/* Calls that have ended. One thread pairs them, while another adds the last batch to its rows. */
struct batch {
	size_t count;
	size_t nr_plain;
	struct ended calls[BATCH_CALLS];
	struct ksled_plain_call plain[BATCH_PLAIN_CALLS];
};

/* @by_id is the second thread's, as are the rows. */
struct pass {
	struct breakdown *breakdown;
	struct relay relay;
	struct batch *batch;
	struct row **by_id;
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

/* The rows of a large module do not fit in the CPU's cache, so the misses are made to overlap. */
static void add_calls(struct breakdown *breakdown, struct ended *first, const struct ended *end)
{
	struct ended *ended;

	for (ended = first; ended < end; ended++) {
		ended->cached = &breakdown->latest[ended->part % CACHE_WAYS * breakdown->nr_groups +
						   ended->call.func->group];
#pragma GCC unroll 4
		for (size_t at = 0; at < HOT_ROW_BYTES; at += CACHE_LINE_BYTES)
			__builtin_prefetch((void *)*ended->cached + at, 1);
	}
	for (ended = first; ended < end; ended++) {
		struct row **row = ended->cached;

		if (!*row || (*row)->part != ended->part)
			*row = get_row(breakdown, ended);
		stats_add(&(*row)->stats, breakdown->view, &ended->call, true);
	}
}

/* With no split, each function has one row. */
static void add_plain_calls(struct pass *pass, const struct batch *batch)
{
	struct breakdown *breakdown = pass->breakdown;

	for (const struct ksled_plain_call *call = batch->plain; call < batch->plain + batch->nr_plain; call++) {
		struct row **row = &pass->by_id[call->id];

		if (!*row) {
			*row = get_row(breakdown, &(struct ended) {
				.call.func = ksled_trace_func(breakdown->view->trace, call->id)
			});
		}
		stats_add_plain(&(*row)->stats, breakdown->view, call);
	}
}

static void add_batch(void *ctx, void *buffer)
{
	struct batch *batch = buffer;
	struct pass *pass = ctx;

	for (size_t done = 0; done < batch->count; done += NEAR_CALLS)
		add_calls(pass->breakdown, batch->calls + done, batch->calls + MIN(done + NEAR_CALLS, batch->count));
	add_plain_calls(pass, batch);
	batch->count = 0;
	batch->nr_plain = 0;
}

static int take_call(void *ctx, struct ksled_call *call)
{
	struct pass *pass = ctx;
	struct breakdown *breakdown = pass->breakdown;
	struct ended *ended = &pass->batch->calls[pass->batch->count];

	if (!filter_lasts(&breakdown->view->filter, call) ||
	    (breakdown->split == SPLIT_VALUE && !call->values)) {
		call->flags |= KSLED_CALL_IGNORED;
		return 0;
	}
	ended->call = *call;
	ended->caller = call->parent ? call->parent->func : NULL;
	ended->part = breakdown->split ? part_of(breakdown, call) : 0;
	if (++pass->batch->count == BATCH_CALLS)
		pass->batch = relay_pass(&pass->relay);
	return 0;
}

static int take_plain_calls(void *ctx, const struct ksled_plain_call *calls, size_t count)
{
	struct pass *pass = ctx;

	while (count) {
		size_t some = MIN(count, BATCH_PLAIN_CALLS - pass->batch->nr_plain);

		memcpy(pass->batch->plain + pass->batch->nr_plain, calls, some * sizeof(*calls));
		pass->batch->nr_plain += some;
		if (pass->batch->nr_plain == BATCH_PLAIN_CALLS)
			pass->batch = relay_pass(&pass->relay);
		calls += some;
		count -= some;
	}
	return 0;
}

void breakdown_read(struct breakdown *breakdown)
{
	const struct ksled_pair_ops ops = {
		.end = take_call,
		.flags = KSLED_PAIR_UNORDERED | (breakdown->clipped ? KSLED_PAIR_BOUNDS : 0),
		.plain = breakdown->split || breakdown->view->filter.min ? NULL : take_plain_calls,
	};
	struct pass pass = { breakdown, .by_id = zalloc(KSLED_PLAIN_IDS, sizeof(struct row *)) };
	struct view *view = breakdown->view;

	breakdown->nr_groups = ksled_trace_nr_groups(view->trace);
	breakdown->latest = zalloc(CACHE_WAYS * breakdown->nr_groups, sizeof(struct row *));
	breakdown->rows = zalloc(1, sizeof(struct row *));
	obstack_specify_allocation(&breakdown->memory, ROWS_CHUNK_BYTES, CACHE_LINE_BYTES, malloc, free);
	pass.batch = relay_start(&pass.relay, sizeof(struct batch), add_batch, &pass);
	view_pair(view, &ops, &pass);
	relay_finish(&pass.relay);
	free(pass.by_id);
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
