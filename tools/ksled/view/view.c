// SPDX-License-Identifier: GPL-2.0
/* Opening a trace for a view, and saying what it lacks. */
#include <sys/param.h>

#include "spool.h"
#include "view.h"

/* Of the kernel, only the parts that were selected count. */
static bool has_several_modules(const struct ksled_trace *trace)
{
	const struct ksled_mod *mod;
	const char *seen = NULL;

	for (size_t m = 0; (mod = ksled_trace_mod(trace, m)); m++) {
		for (uint32_t i = 0; i < mod->nr_funcs; i++) {
			const struct ksled_func *func = ksled_mod_func(mod, i);

			if (func->module == seen || (mod->is_kernel && !(func->flags & KSLED_FN_SELECTED)))
				continue;
			if (seen && strcmp(seen, func->module) != 0)
				return true;
			seen = func->module;
		}
	}
	return false;
}

static void take_trace(struct view *view, struct ksled_trace *trace)
{
	view->trace = trace;
	view->info = ksled_trace_get_info(view->trace);
	view->several_modules = has_several_modules(view->trace);
	if (view->subtract && view->raw)
		errx(EXIT_USAGE, "give only one of --subtract and --raw");
	if (view->corrects && !view->raw && view->format == FORMAT_TABLE && view->info->call_millicycles)
		view->subtract = true;
	if (view->subtract && !view->info->call_millicycles)
		errx(EXIT_FAILURE, "cannot subtract: %s does not say what the tracer cost",
		     view->input);
}

static void open_trace(struct view *view)
{
	struct ksled_trace *trace;

	view->input = spool_input(view->input ?: DEFAULT_TRACE);
	check(ksled_trace_open(view->input, &trace));
	take_trace(view, trace);
}

static void start_reading(struct view *view)
{
	view_rewind(view);
	filter_init(&view->filter, view->trace, view->summary->first_tsc);
}

void view_open(struct view *view)
{
	open_trace(view);
	start_reading(view);
}

void view_adopt(struct view *view, struct ksled_trace *trace)
{
	take_trace(view, trace);
	start_reading(view);
}

void view_open_both(struct view *a, struct view *b)
{
	open_trace(a);
	open_trace(b);
	a->filter.peer = b->trace;
	b->filter.peer = a->trace;
	start_reading(a);
	start_reading(b);
}

static const struct ksled_summary *furthest(const struct view *view)
{
	const struct ksled_summary *now = view->summary, *before = &view->furthest;

	return now->events + now->gaps >= before->events + before->gaps ? now : before;
}

void view_rewind(struct view *view)
{
	progress_stop();
	if (view->reader)
		view->furthest = *furthest(view);
	ksled_reader_free(view->reader);
	check(ksled_reader_new(view->trace, &view->reader));
	view->summary = ksled_reader_summary(view->reader);
	progress_start(&view->summary->events);
}

void view_pair(struct view *view, const struct ksled_pair_ops *ops, void *ctx)
{
	struct ksled_pair_ops chosen = *ops;
	int ret;

	chosen.flags |= view->subtract ? KSLED_PAIR_LESS_WAITS : 0;
	progress_start(&view->summary->events);
	ret = filter_pair(&view->filter, view->reader, &chosen, ctx);
	progress_stop();
	check(ret);
}

void view_pair_all(struct view *view, const struct ksled_pair_ops *ops, void *ctx)
{
	int ret = ksled_reader_pair(view->reader, ops, ctx);

	progress_stop();
	check(ret);
}

static void tell_of_holes(const struct view *view, void (*tell)(const char *format, ...))
{
	const struct ksled_summary *sum = furthest(view);

	if (view->info->truncated)
		tell("warning: %s was cut short; it is read up to its last whole chunk", view->input);
	if (sum->lost)
		tell("warning: %s has %s gap%s with %s lost event%s; no call is timed across one",
		     view->input, text_count(sum->gaps).s, plural(sum->gaps),
		     text_count(sum->lost).s, plural(sum->lost));
	else if (sum->gaps && !view->info->truncated)
		tell("warning: %s has %s gap%s; no call is timed across one",
		     view->input, text_count(sum->gaps).s, plural(sum->gaps));
	if (sum->partial)
		tell("warning: the trigger's call is the exception: its total is exact, its parts are not");
	if (sum->anomalies)
		tell("warning: the CPUs' clocks disagree in %s (anomalies: %s)",
		     view->input, text_count(sum->anomalies).s);
}

void view_tell_of_holes(struct view *view)
{
	const struct ksled_summary *sum = furthest(view);
	uint64_t holes = view->info->truncated + sum->gaps + sum->anomalies + sum->partial;

	if (holes > view->holes_told)
		tell_of_holes(view, pager_is_running() && view->format == FORMAT_TABLE ?
				    print_remark : warnx);
	view->holes_told = MAX(view->holes_told, holes);
}

static void tell_of_nothing(const struct view *view)
{
	const struct filter *filter = &view->filter;
	const struct ksled_summary *sum = furthest(view);
	const char *wanted = view->wanted ?: "call";

	if (sum->calls + sum->earlier && (filter->narrowed || filter->min))
		warnx("no %s passes the filters; %s has %s call%s in %s", wanted, view->input,
		      text_count(sum->calls).s, plural(sum->calls),
		      text_ns(view_time(view, sum->last_tsc)).s);
	else
		warnx("%s holds no %s", view->input, view->wanted ?: "calls");
}

/* What is known by now is said now, for a reader may quit or a pipe close before the end. */
void view_start_output(struct view *view)
{
	progress_stop();
	pager_start(!view->no_pager);
	if (furthest(view)->events)
		view_tell_of_holes(view);
	progress_start(&view->summary->events);
}

void view_remark_on_times(const struct view *view)
{
	if (view->subtract && view->format == FORMAT_TABLE)
		print_remark("Times are corrected: the tracer's share is subtracted. --raw leaves it in.");
}

struct table *view_table(struct view *view, const struct column *columns)
{
	view_start_output(view);
	return table_new(view->format, columns);
}

void view_close(struct view *view)
{
	progress_stop();
	fflush(stdout);
	pager_stop();
	view_tell_of_holes(view);
	if (view->empty)
		tell_of_nothing(view);

	notes_free(view->notes);
	filter_uninit(&view->filter);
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
	return flags & (KSLED_CALL_OPEN | KSLED_CALL_UNFINISHED) ? "open" : "return";
}

const char *ending_mark(uint32_t flags)
{
	if (flags & KSLED_CALL_INFERRED)
		return "~";
	return flags & (KSLED_CALL_LEFT | CALL_CLIPPED) ? ">" : "";
}

const char *self_mark(uint32_t flags)
{
	return flags & KSLED_CALL_SELF_BOUND ? "~" : ending_mark(flags);
}
