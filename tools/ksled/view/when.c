// SPDX-License-Identifier: GPL-2.0
/* The --time option: which clock says when something happened. */
#include "when.h"

void opt_when(const struct opt *opt, const char *text)
{
	struct when *when = opt->value;

	if (!strcmp(text, "trace"))
		*when = (struct when){};
	else if (!strcmp(text, "utc"))
		*when = (struct when){ true, KSLED_CLOCK_REALTIME };
	else if (!strcmp(text, "dmesg"))
		*when = (struct when){ true, KSLED_CLOCK_DMESG };
	else if (!strcmp(text, "monotonic"))
		*when = (struct when){ true, KSLED_CLOCK_MONOTONIC };
	else
		opt_refuse(opt, text, WHEN_NAMES);
}

void when_check(const struct when *when, const struct view *view)
{
	when_text(when, view, view->summary->first_tsc, 1);
}

struct text when_text(const struct when *when, const struct view *view, uint64_t tsc, int decimals)
{
	uint64_t ns = view_time(view, tsc);

	if (when->other)
		check(ksled_trace_time(view->trace, when->clock, tsc, &ns));
	return when_is_date(when) ? text_date(ns, decimals) : text_seconds(ns, decimals);
}
