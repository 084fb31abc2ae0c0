// SPDX-License-Identifier: GPL-2.0
/* The lines above a report: how much it covers, and what the tracer added. */
#include "report.h"

/* A function is hot if it has this many calls, and this share of them all. */
#define HOT_CALLS	1000
#define HOT_PERCENT	1
#define MAX_ADVISED	8

/* What a shell leaves alone, and a pattern takes literally. */
#define PLAIN_CHARS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:#"

/* Whether recording a call costs more than the call itself does. */
static bool is_tiny(const struct stats *stats, const struct ksled_trace_info *info)
{
	uint64_t own = stats->time.total - stats_cost_in_total(stats, info);

	return !stats->untimed && own < cost_of(info, stats->calls, stats->calls);
}

static int compare_calls(const void *a, const void *b)
{
	const struct row *x = *(struct row * const *)a, *y = *(struct row * const *)b;

	return stats_compare(&x->stats, &y->stats, METRIC_CALLS) ?:
	       compare_u64(x->func->group, y->func->group);
}

static void advise(const struct breakdown *breakdown, uint64_t calls)
{
	const struct view *view = breakdown->view;
	struct phrase options = {};
	uint64_t saved = 0;
	int advised = 0;

	qsort(breakdown->rows, breakdown->count, sizeof(struct row *), compare_calls);
	for (size_t i = 0; i < breakdown->count && advised < MAX_ADVISED; i++) {
		const struct row *row = breakdown->rows[i];
		struct label label = func_label(row->func, view->several_modules);

		if (row->stats.calls < HOT_CALLS || row->stats.calls * 100 < calls * HOT_PERCENT)
			break;
		if (!is_tiny(&row->stats, view->info) || label.s[strspn(label.s, PLAIN_CHARS)])
			continue;
		phrase_add(&options, " ", "-x %s", label.s);
		saved += row->stats.calls;
		advised++;
	}
	if (advised)
		print_remark("%s of the calls take less time than recording them does. To leave them out, record with %s",
			     text_percent(saved, calls).s, options.s);
	free(options.s);
}

void report_summary(const struct breakdown *breakdown)
{
	const struct view *view = breakdown->view;
	const struct ksled_trace_info *info = view->info;
	uint64_t calls = 0, on_cpu = 0, tracer = 0, untimed = 0;
	uint32_t flags = 0;

	for (size_t i = 0; i < breakdown->count; i++) {
		const struct stats *stats = &breakdown->rows[i]->stats;

		calls += stats->calls;
		untimed += stats->untimed;
		flags |= stats->flags;
		on_cpu += stats->self_cpu;
		tracer += stats_cost_in_self(stats, info);
	}

	print_remark("%s%s%s call%s in a trace of %s.",
		     calls < view->summary->calls ? text_count(calls).s : "",
		     calls < view->summary->calls ? " of " : "",
		     text_count(view->summary->calls).s, plural(view->summary->calls),
		     text_ns(view_time(view, view->summary->last_tsc)).s);
	view_remark_on_times(view);
	if (untimed)
		print_remark("%s of them had no end in the trace, and so no time.",
			     text_count(untimed).s);
	if (flags & KSLED_CALL_LEFT)
		print_remark("'>' is a lower bound: calls left by a jump to code that is not traced.");
	if (flags & CALL_CLIPPED)
		print_remark("'>' is a lower bound: calls began before the trace, or were open at its end.");
	if (flags & KSLED_CALL_INFERRED)
		print_remark("'~' is a bound: exits were inferred.");
	if (!info->call_millicycles || !on_cpu)
		return;
	print_remark("Their own time on a CPU is %s, as recorded. The tracer's share is %s (%s).",
		     text_ns(view_ns(view, on_cpu)).s, text_ns(view_ns(view, tracer)).s,
		     text_percent(tracer, on_cpu).s);
	/* A part of a function's calls says too little about the function. */
	if (!breakdown->split && calls == view->summary->calls)
		advise(breakdown, calls);
}
