/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands that read a trace share. Failures exit. */
#ifndef KSLED_VIEW_H
#define KSLED_VIEW_H

#include "cost.h"
#include "notes.h"
#include "print/table.h"
#include "print/terminal.h"
#include "print/units.h"
#include "filter.h"

/**
 * struct view - an open trace
 * @input: Its path; NULL means the default.
 * @format: What --format asked for.
 * @no_pager: The same for --no-pager.
 * @subtract: The same for --subtract. view_open() sets it if @corrects says so.
 * @raw: The same for --raw.
 * @corrects: Unless @raw, a table for people is to have the tracer's share taken out.
 * @filter: The same for FILTER_OPTIONS().
 * @trace: Set by view_open(), as are the rest.
 * @info: The trace's.
 * @reader: The current pass.
 * @summary: That pass's.
 * @furthest: That of the earlier pass that read the most.
 * @holes_told: A measure of what view_tell_of_holes() has said.
 * @several_modules: The trace has modules of more than one name.
 * @empty: Set it to have view_close() say that there was nothing to show.
 * @wanted: What there is none of; NULL means "call".
 * @notes: For view_note().
 */
struct view {
	const char *input;
	enum format format;
	bool no_pager;
	bool subtract;
	bool raw;
	bool corrects;
	struct filter filter;
	struct ksled_trace *trace;
	const struct ksled_trace_info *info;
	struct ksled_reader *reader;
	const struct ksled_summary *summary;
	struct ksled_summary furthest;
	uint64_t holes_told;
	bool several_modules;
	bool empty;
	const char *wanted;
	struct notes *notes;
};

#define INPUT_OPTION(view) \
	{ 'i', "input", "FILE", "read FILE, not " DEFAULT_TRACE, opt_string, &(view)->input }
#define OUTPUT_OPTIONS(view) OPT_GROUP( \
	FORMAT_OPTION(&(view)->format), \
	PAGER_OPTION(&(view)->no_pager))
#define VIEW_OPTIONS(view) OPT_GROUP(INPUT_OPTION(view), OUTPUT_OPTIONS(view))
#define SUBTRACT_OPTION(view) \
	{ 0, "subtract", NULL, "take the tracer's share out of the times", opt_flag, \
	  &(view)->subtract }
#define CORRECTION_OPTIONS(view) OPT_GROUP( \
	{ 0, "raw", NULL, "leave the tracer's share in a table's times", opt_flag, &(view)->raw }, \
	{ 0, "subtract", NULL, "take it out of those of CSV and JSON too", opt_flag, &(view)->subtract })

void view_open(struct view *view);
/* The same for a trace that is open already. The view takes it over. */
void view_adopt(struct view *view, struct ksled_trace *trace);
/* The same for two, where a pattern need only match in one. */
void view_open_both(struct view *a, struct view *b);
/* Start another pass. The threads of the last one are freed. */
void view_rewind(struct view *view);
/* Make this pass, through the filters. See filter_pair() for what @ops->end must do. */
void view_pair(struct view *view, const struct ksled_pair_ops *ops, void *ctx);
/* The same with no filters. @ops->size must be set. */
void view_pair_all(struct view *view, const struct ksled_pair_ops *ops, void *ctx);
/* Call it before the first output: on a terminal it starts the pager. */
void view_start_output(struct view *view);
/* That, and table_new(). */
struct table *view_table(struct view *view, const struct column *columns);
/* Tell people if the times that follow are corrected. */
void view_remark_on_times(const struct view *view);
/* Say what is missing from the trace, once: in the pager, or on standard error. */
void view_tell_of_holes(struct view *view);
/* That, and close it. */
void view_close(struct view *view);

static inline const struct note *view_note(struct view *view, const struct ksled_event *event)
{
	return note_read(&view->notes, view->trace, event);
}

static inline uint64_t view_ns(const struct view *view, uint64_t cycles)
{
	return ksled_trace_ns(view->trace, cycles);
}

/* The nanoseconds from the start of the trace to @tsc. */
static inline uint64_t view_time(const struct view *view, uint64_t tsc)
{
	return view_ns(view, tsc - view->summary->first_tsc);
}

/* An ended call's duration in cycles, less the tracer's share if that is asked for. */
static inline uint64_t view_total(const struct view *view, const struct ksled_call *call)
{
	return call->time.total -
	       (view->subtract ? cost_in_total(view->info, 1, &call->time, call->detours) : 0);
}

/* Only a part of such a call is in the trace, and its time is that part's. */
#define CALL_CLIPPED	(KSLED_CALL_EARLIER | KSLED_CALL_UNFINISHED)

/* For a call's flags: "return", "left", "inferred", "cut" or "open". */
const char *ending_name(uint32_t flags);
/* What goes before a time that such calls make up: ">" if left or clipped, "~" if inferred. */
const char *ending_mark(uint32_t flags);
/* The same for their self time. */
const char *self_mark(uint32_t flags);

#endif /* KSLED_VIEW_H */
