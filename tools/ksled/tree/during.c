// SPDX-License-Identifier: GPL-2.0
/*
 * ksled tree --during: finding the call that sets the window.
 *
 * The filters say what to show of the window, which is often another task's work.
 * So only --since and --until have a say in which call that is.
 */
#include "tree.h"

struct search {
	const struct view *view;
	struct during *during;
	uint8_t *candidates;	/* by function group */
};

static int consider(void *ctx, struct ksled_call *call)
{
	const struct search *search = ctx;
	const struct filter *filter = &search->view->filter;
	struct during *during = search->during;
	uint64_t total;

	if (!search->candidates[call->func->group] ||
	    call->start < filter->since || call->start >= filter->until)
		return 0;
	during->nr_inexact += !!(call->flags & CALL_INEXACT);
	if (call->flags & CALL_UNRANKED)
		return 0;
	total = view_total(search->view, call);
	if (during->func && total <= during->total)
		return 0;

	during->func = call->func;
	during->start = call->start;
	during->end = call->end;
	during->total = total;
	during->flags = call->flags;
	during->context = call->context;
	during->pid = call->thread->pid;
	snprintf(during->comm, sizeof(during->comm), "%s", call->name->comm);
	return 0;
}

void during_find(struct during *during, struct view *view, const char *glob)
{
	static const struct ksled_pair_ops ops = {
		.size = sizeof(ops), .end = consider, .flags = KSLED_PAIR_BOUNDS
	};
	struct search search = { view, during, zalloc(ksled_trace_nr_groups(view->trace), 1) };
	int ret;

	mark_functions(view->trace, glob, search.candidates, 1);
	ret = ksled_reader_pair(view->reader, &ops, &search);
	progress_stop();
	check(ret);
	free(search.candidates);
	if (!during->func)
		return;

	filter_set_window(&view->filter, during->start, during->end);
	view_rewind(view);
}

void during_remark(const struct during *during, const struct view *view, const struct when *when)
{
	bool interrupt = during->context != KSLED_CTX_TASK;

	print_remark("During the slowest call of %s: %s%s in %s%s%s (%u), from %s%s.",
		     func_label(during->func, view->several_modules).s, ending_mark(during->flags),
		     text_ns(view_ns(view, during->total)).s,
		     interrupt ? ksled_context_name(during->context) : "", interrupt ? " on " : "",
		     during->comm, during->pid, when_text(when, view, during->start, 6).s,
		     when_is_date(when) ? "" : " s");
}
