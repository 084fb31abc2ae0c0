/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands that read a trace share. Failures exit. */
#ifndef KSLED_VIEW_H
#define KSLED_VIEW_H

#include "scope.h"
#include "table.h"
#include "terminal.h"
#include "units.h"

/**
 * struct view - an open trace
 * @input: Its path; NULL means the default.
 * @format: What --format asked for.
 * @no_pager: The same for --no-pager.
 * @scope: The same for FILTER_OPTIONS().
 * @trace: Set by view_open(), as are the rest.
 * @info: The trace's.
 * @reader: The current pass.
 * @summary: That pass's.
 * @several_modules: The trace has modules of more than one name.
 */
struct view {
	const char *input;
	enum format format;
	bool no_pager;
	struct scope scope;
	struct ksled_trace *trace;
	const struct ksled_trace_info *info;
	struct ksled_reader *reader;
	const struct ksled_summary *summary;
	bool several_modules;
};

#define INPUT_OPTION(view) \
	{ 'i', "input", "FILE", "read FILE, not " DEFAULT_TRACE, opt_string, &(view)->input }
#define OUTPUT_OPTIONS(view) OPT_GROUP( \
	FORMAT_OPTION(&(view)->format), \
	{ 0, "no-pager", NULL, "write straight to the terminal", opt_flag, &(view)->no_pager })
#define VIEW_OPTIONS(view) OPT_GROUP(INPUT_OPTION(view), OUTPUT_OPTIONS(view))
#define FILTER_OPTIONS(view) SCOPE_OPTIONS(&(view)->scope)

void view_open(struct view *view);
/* Start another pass. The threads of the last one are freed. */
void view_rewind(struct view *view);
/* Make this pass, through the filters. See scope_pair() for what @ops->end must do. */
void view_pair(struct view *view, const struct ksled_pair_ops *ops, void *ctx);
/* Start the output, through a pager on a terminal. */
struct table *view_table(const struct view *view, const struct column *columns);
/* Say on standard error what this pass has found missing from the trace, and close it. */
void view_close(struct view *view);

static inline uint64_t view_ns(const struct view *view, uint64_t cycles)
{
	return ksled_trace_ns(view->trace, cycles);
}

/* For a call's flags: "return", "left", "inferred", "cut" or "open". */
const char *ending_name(uint32_t flags);
/* What goes before a time that such calls make up: ">" if left, "~" if inferred. */
const char *ending_mark(uint32_t flags);

#endif /* KSLED_VIEW_H */
