/* SPDX-License-Identifier: GPL-2.0 */
/* The --time option: which clock says when something happened. */
#ifndef KSLED_WHEN_H
#define KSLED_WHEN_H

#include "view.h"

/* Zeros mean the seconds since the trace's time 0. */
struct when {
	bool other;
	enum ksled_clock clock;
};

#define WHEN_NAMES	"trace, utc, dmesg or monotonic"
#define WHEN_OPTION(when) \
	{ 0, "time", "CLOCK", "tell the time by " WHEN_NAMES, opt_when, when }

void opt_when(const struct opt *opt, const char *text);
/* Exit if the trace cannot tell the time so. */
void when_check(const struct when *when, const struct view *view);
struct text when_text(const struct when *when, const struct view *view, uint64_t tsc, int decimals);

static inline bool when_is_date(const struct when *when)
{
	return when->other && when->clock == KSLED_CLOCK_REALTIME;
}

#endif /* KSLED_WHEN_H */
