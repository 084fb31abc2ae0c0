// SPDX-License-Identifier: GPL-2.0
/* ksled report: each function's calls and time. */
#include "report/report.h"

struct report {
	struct view view;
	struct breakdown breakdown;
	enum metric sort;
	uint32_t limit;
	const char *histogram;
	const char *callers;
};

/* By &enum split. Each is also the start of a row's cells; see print_part(). */
static const struct column part_columns[][3] = {
	[SPLIT_TASK]	= { { "pid", "PID", COLUMN_RIGHT }, { "comm", "TASK" } },
	[SPLIT_CPU]	= { { "cpu", "CPU", COLUMN_RIGHT } },
	[SPLIT_CONTEXT]	= { { "context", "CONTEXT" } },
	[SPLIT_CALLER]	= { { "caller" }, { NULL, "CALLER" } },
	[SPLIT_VALUE]	= { { "value", "VALUE" } },
	[SPLIT_TIME]	= { { "since_ns" }, { NULL, "SECONDS", COLUMN_RIGHT } },
};

static void opt_split(const struct opt *opt, const char *text)
{
	opt_choice(opt, text);
	*(enum split *)opt->value += SPLIT_TASK;
}

static const char *values_of(const struct row *row)
{
	return (const char *)row->part;		/* NOLINT(performance-no-int-to-ptr) */
}

static int compare_rows(const void *a, const void *b, void *ctx)
{
	const struct row *x = *(struct row * const *)a, *y = *(struct row * const *)b;
	const struct report *report = ctx;

	if (report->breakdown.split == SPLIT_TIME && x->part != y->part)
		return compare_u64(x->part, y->part);
	return stats_compare(&x->stats, &y->stats, report->sort) ?:
	       compare_u64(x->func->group, y->func->group) ?:
	       (report->breakdown.split == SPLIT_VALUE ? strcmp(values_of(x), values_of(y)) :
							 compare_u64(x->part, y->part));
}

static void print_part(const struct report *report, struct table *table, const struct row *row)
{
	uint64_t interval_ns = report->breakdown.interval_ns, since_ns = row->part * interval_ns;
	struct label caller = {};

	switch (report->breakdown.split) {
	case SPLIT_NONE:
	case SPLIT_COMM:
		break;
	case SPLIT_TASK:
		table_number(table, row->thread->pid);
		table_text(table, row->name->comm);
		break;
	case SPLIT_CPU:
		table_number(table, row->part);
		break;
	case SPLIT_CONTEXT:
		table_text(table, ksled_context_name(row->part));
		break;
	case SPLIT_CALLER:
		if (row->caller)
			caller = func_label(row->caller, report->view.several_modules);
		table_text(table, caller.s);
		table_text(table, row->caller ? caller.s : "(untraced code)");
		break;
	case SPLIT_VALUE:
		table_text(table, values_of(row));
		break;
	case SPLIT_TIME:
		table_number(table, since_ns);
		table_text(table, text_seconds(since_ns, interval_ns % 1000000 ? 9 : 3).s);
		break;
	}
}

static void print_rows(const struct report *report)
{
	const struct breakdown *breakdown = &report->breakdown;
	const struct view *view = &report->view;
	struct columns columns = {};
	struct table *table;
	uint32_t printed = 0;

	columns_add(&columns, (struct column){ "module" });
	columns_add(&columns, (struct column){ "function" });
	for (const struct column *c = part_columns[breakdown->split]; c->key || c->title; c++)
		columns_add(&columns, *c);
	stats_add_columns(&columns, report->sort);
	columns_add(&columns, (struct column){ "id" });
	stats_add_last_columns(&columns);

	table = table_new(view->format, columns.list);
	for (size_t i = 0; i < breakdown->count; i++) {
		const struct row *row = breakdown->rows[i];

		if (i && breakdown->split == SPLIT_TIME && row->part != breakdown->rows[i - 1]->part)
			printed = 0;
		if (report->limit && printed++ >= report->limit)
			continue;
		table_text(table, row->func->module);
		table_text(table, row->func->name);
		print_part(report, table, row);
		stats_print(table, &row->stats, view, func_label(row->func, view->several_modules).s);
		table_number(table, row->func->id);
		stats_print_last(table, &row->stats, view);
	}
	table_finish(table);
}

static void report_functions(struct report *report)
{
	struct breakdown *breakdown = &report->breakdown;
	struct view *view = &report->view;

	breakdown_read(breakdown);
	view->empty = !breakdown->count;
	if (breakdown->split == SPLIT_VALUE)
		view->wanted = "call with a value";
	view_start_output(view);
	if (view->format == FORMAT_TABLE && !view->empty)
		report_summary(breakdown);
	qsort_r(breakdown->rows, breakdown->count, sizeof(struct row *), compare_rows, report);
	print_rows(report);
	breakdown_free(breakdown);
}

static void parse(struct report *report, int argc, char **argv)
{
	struct breakdown *breakdown = &report->breakdown;
	struct view *view = &report->view;
	const struct opt opts[] = {
		VIEW_OPTIONS(view),
		{ 's', "sort", "COLUMN", "by self, calls, p99 or another, not by total", opt_metric,
		  &report->sort, METRIC_CHOICES },
		{ 'n', "limit", "N", "only the first N rows", opt_count, &report->limit },
		{ 0, "by", "WHAT", "a row for each task, cpu, context, caller or value", opt_split,
		  &breakdown->split, CHOICES("task", "cpu", "context", "caller", "value") },
		{ 0, "interval", "TIME", "rows for each stretch of TIME", opt_period,
		  &breakdown->interval_ns },
		{ 0, "callers", "GLOB", "who calls this function, and what it takes", opt_string,
		  &report->callers },
		{ 0, "histogram", "GLOB", "how this function's durations are spread", opt_string,
		  &report->histogram },
		CORRECTION_OPTIONS(view),
		FILTER_OPTIONS(&view->filter),
		{}
	};

	parse_options(&cmd_report, argc, argv, opts);
	if (!!breakdown->split + !!breakdown->interval_ns + !!report->callers +
	    !!report->histogram > 1)
		errx(EXIT_USAGE, "give only one of --by, --interval, --callers and --histogram");

	if (breakdown->interval_ns)
		breakdown->split = SPLIT_TIME;
	if (report->callers)
		breakdown->split = SPLIT_CALLER;
	if (report->callers || report->histogram)
		strings_add(&view->filter.include, report->callers ?: report->histogram);
}

static int run(int argc, char **argv)
{
	struct report report = {
		.view.corrects = true, .breakdown = { &report.view, .clipped = true }, .sort = METRIC_TOTAL
	};

	parse(&report, argc, argv);
	view_open(&report.view);
	if (report.histogram)
		report_histograms(&report.view);
	else
		report_functions(&report);
	view_close(&report.view);
	return EXIT_SUCCESS;
}

const struct command cmd_report = {
	.name = "report",
	.summary = "Show each function's calls and time",
	.usage = "[OPTION]...",
	.help = "TOTAL is from entry to return, and counts recursion once. SLEEP, PREEMPT and\n"
		"IRQ are parts of it. TRACER is what has been taken out of it or, with --raw, is\n"
		"one more part. SELF is TOTAL less traced callees; --sort self-cpu\n"
		"also takes sleep, preemption and interrupts out of that. SELF-SLEEP is the part\n"
		"of SLEEP that is in SELF.\n"
		"'>' marks a lower bound: calls left by a jump to other code, began before the\n"
		"trace or were open at its end. CALLS has only those that began in it.\n"
		"'~' marks a bound: exits were inferred. P50, P99 and MAX have only calls\n"
		"whose two ends were seen. Untimed calls were cut off.\n\n"
		"Examples:\n"
		"  ksled report --sort self-cpu -n 20\n"
		"  ksled report --sort self-sleep -n 10\n"
		"  ksled report --under xfs_file_fsync --since 2s --until 3s\n"
		"  ksled report -f xfs_file_write_iter --by task\n"
		"  ksled report --by value\n"
		"  ksled report --histogram xfs_buf_lock\n"
		"  ksled report -i old.data --format csv\n",
	.run = run,
};
