// SPDX-License-Identifier: GPL-2.0
/* ksled report --histogram: how a function's durations are spread. */
#include <sys/param.h>

#include "report.h"

/* They start at 0, 1, 2, 5, 10, 20, 50 ... ns, and the last ends at 10^19. */
#define NR_BUCKETS	58

static const struct column columns[] = {
	{ "module" },
	{ "function" },
	{ "from_ns", "FROM", COLUMN_RIGHT },
	{ "below_ns", "BELOW", COLUMN_RIGHT },
	{ "calls", "CALLS", COLUMN_RIGHT },
	{ "total_ns", "TOTAL", COLUMN_RIGHT },
	{ "left" },
	TABLE_BAR_COLUMN,
	{}
};

struct histogram {
	const struct ksled_func *func;
	uint64_t calls, inexact, tallest;
	struct bucket {
		uint64_t calls, cycles, left;
	} buckets[NR_BUCKETS];
};

struct histograms {
	struct view *view;
	struct histogram **by_group;
	uint64_t edges[NR_BUCKETS + 1];
};

static int add_call(void *ctx, struct ksled_call *call)
{
	struct histograms *all = ctx;
	struct histogram **slot = &all->by_group[call->func->group], *histogram;
	uint64_t cycles = view_total(all->view, call), ns = view_ns(all->view, cycles);
	struct bucket *bucket;
	size_t i = 0;

	if (!filter_lasts(&all->view->filter, call))
		return 0;
	if (!*slot)
		*slot = zalloc(1, sizeof(**slot));
	histogram = *slot;
	histogram->func = call->func;
	histogram->calls++;
	if (call->flags & (KSLED_CALL_UNTIMED | KSLED_CALL_INFERRED)) {
		histogram->inexact++;
		return 0;
	}

	while (i < NR_BUCKETS - 1 && ns >= all->edges[i + 1])
		i++;
	bucket = &histogram->buckets[i];
	bucket->calls++;
	bucket->cycles += cycles;
	bucket->left += !!(call->flags & KSLED_CALL_LEFT);
	histogram->tallest = MAX(histogram->tallest, bucket->calls);
	return 0;
}

static void print_buckets(const struct histograms *all, const struct histogram *histogram,
			  struct table *table)
{
	uint64_t remaining = histogram->calls - histogram->inexact;
	size_t i = 0;

	while (remaining && !histogram->buckets[i].calls)
		i++;
	for (; remaining; remaining -= histogram->buckets[i++].calls) {
		const struct bucket *bucket = &histogram->buckets[i];

		table_text(table, histogram->func->module);
		table_text(table, histogram->func->name);
		table_ns(table, all->edges[i], "");
		/* A call that left by a jump can have taken any time. */
		if (bucket->left)
			table_none(table);
		else
			table_ns(table, all->edges[i + 1], "");
		table_count(table, bucket->calls);
		table_ns(table, view_ns(all->view, bucket->cycles), bucket->left ? ">" : "");
		table_number(table, bucket->left);
		table_bar(table, bucket->calls, histogram->tallest);
	}
}

static void print_for_people(const struct histograms *all, const struct histogram *histogram)
{
	struct table *table = table_new(FORMAT_TABLE, columns);

	printf("%s: %s call%s", func_label(histogram->func, all->view->several_modules).s,
	       text_count(histogram->calls).s, plural(histogram->calls));
	if (histogram->inexact)
		printf(", less %s with no exact time", text_count(histogram->inexact).s);
	putchar('\n');
	print_buckets(all, histogram, table);
	table_finish(table);
}

void report_histograms(struct view *view)
{
	static const struct ksled_pair_ops ops = { .end = add_call };
	size_t nr_groups = ksled_trace_nr_groups(view->trace), printed = 0;
	struct histograms all = { view, zalloc(nr_groups, sizeof(void *)), { 0, 1, 2, 5 } };
	struct table *table = NULL;

	for (size_t i = 4; i <= NR_BUCKETS; i++)
		all.edges[i] = 10 * all.edges[i - 3];
	view_pair(view, &ops, &all);

	view_start_output(view);
	if (view->format != FORMAT_TABLE)
		table = table_new(view->format, columns);
	for (size_t group = 0; group < nr_groups; group++) {
		if (!all.by_group[group])
			continue;
		if (!printed++)
			view_remark_on_times(view);
		else if (!table)
			putchar('\n');
		if (table)
			print_buckets(&all, all.by_group[group], table);
		else
			print_for_people(&all, all.by_group[group]);
		free(all.by_group[group]);
	}
	if (table)
		table_finish(table);
	view->empty = !printed;
	free(all.by_group);
}
