/* SPDX-License-Identifier: GPL-2.0 */
/* What the subcommands that read a trace share. Failures exit. */
#ifndef KSLED_VIEW_H
#define KSLED_VIEW_H

#include "table.h"
#include "units.h"

/**
 * struct view - an open trace
 * @input: Its path; NULL means the default.
 * @format: What --format asked for.
 * @trace: Set by view_open(), as are the rest.
 * @info: The trace's.
 * @reader: The current pass.
 * @summary: That pass's.
 * @several_modules: The trace has modules of more than one name.
 */
struct view {
	const char *input;
	enum format format;
	struct ksled_trace *trace;
	const struct ksled_trace_info *info;
	struct ksled_reader *reader;
	const struct ksled_summary *summary;
	bool several_modules;
};

#define INPUT_OPTION(view) \
	{ 'i', "input", "FILE", "read FILE, not " DEFAULT_TRACE, opt_string, &(view)->input }
#define VIEW_OPTIONS(view) INPUT_OPTION(view), FORMAT_OPTION(&(view)->format)

void view_open(struct view *view);
/* Start another pass. The threads of the last one are freed. */
void view_rewind(struct view *view);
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
