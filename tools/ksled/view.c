// SPDX-License-Identifier: GPL-2.0
/* Opening a trace for a view, and saying what it lacks. */
#include "view.h"

void view_open(struct view *view)
{
	const struct ksled_mod *mod;

	if (!view->input)
		view->input = DEFAULT_TRACE;
	check(ksled_trace_open(view->input, &view->trace));
	view->info = ksled_trace_info(view->trace);

	for (size_t i = 1; (mod = ksled_trace_mod(view->trace, i)); i++) {
		if (strcmp(mod->name, ksled_trace_mod(view->trace, 0)->name) != 0)
			view->several_modules = true;
	}
	view_rewind(view);
	scope_init(&view->scope, view->trace, view->summary->first_tsc);
}

void view_rewind(struct view *view)
{
	progress_stop();
	ksled_reader_free(view->reader);
	check(ksled_reader_new(view->trace, &view->reader));
	view->summary = ksled_reader_summary(view->reader);
	progress_start(&view->summary->events);
}

void view_pair(struct view *view, const struct ksled_pair_ops *ops, void *ctx)
{
	int ret = scope_pair(&view->scope, view->reader, ops, ctx);

	progress_stop();
	check(ret);
}

struct table *view_table(const struct view *view, const struct column *columns)
{
	pager_start(!view->no_pager);
	return table_new(view->format, columns);
}

void view_close(struct view *view)
{
	const struct ksled_summary *sum = view->summary;

	progress_stop();
	fflush(stdout);
	pager_stop();
	if (view->info->truncated)
		warnx("warning: %s was cut short; it is read up to its last whole chunk",
		      view->input);
	if (sum->lost)
		warnx("warning: %s has %s gap%s with %s lost event%s; no call is timed across one",
		      view->input, text_count(sum->gaps).s, plural(sum->gaps),
		      text_count(sum->lost).s, plural(sum->lost));
	else if (sum->gaps && !view->info->truncated)
		warnx("warning: %s has %s gap%s; no call is timed across one",
		      view->input, text_count(sum->gaps).s, plural(sum->gaps));
	if (sum->anomalies)
		warnx("warning: the CPUs' clocks disagree in %s (anomalies: %s)",
		      view->input, text_count(sum->anomalies).s);

	scope_uninit(&view->scope);
	ksled_reader_free(view->reader);
	ksled_trace_close(view->trace);
}

const char *ending_name(uint32_t flags)
{
	if (flags & KSLED_CALL_LEFT)
		return "left";
	if (flags & KSLED_CALL_INFERRED)
		return "inferred";
	if (flags & KSLED_CALL_CUT)
		return "cut";
	return flags & KSLED_CALL_OPEN ? "open" : "return";
}

const char *ending_mark(uint32_t flags)
{
	if (flags & KSLED_CALL_INFERRED)
		return "~";
	return flags & KSLED_CALL_LEFT ? ">" : "";
}
