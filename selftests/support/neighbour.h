/* SPDX-License-Identifier: GPL-2.0 */
/* Put ksled and another patcher on the same functions, in every order. */
#ifndef _SUPPORT_NEIGHBOUR_H
#define _SUPPORT_NEIGHBOUR_H

#include <stdbool.h>

#include "machine.h"

/**
 * struct subject - a call, and what comes of it with ksled alone
 * @module: Where its functions are.
 * @patched: Those that ksled is to patch, with spaces between.
 * @function: The one that the neighbour works on.
 * @entry: The function of ksled_fix to call, with @arg. NULL means an ioctl of
 *	/dev/loop-control, which fails.
 * @arg: The argument.
 * @result: What the call returns.
 * @events: What ksled records, as rig_sequence() spells it.
 * @inferred: @function has an exit that ksled never sees.
 */
struct subject {
	const char *module, *patched, *function, *entry;
	long arg, result;
	const char *events;
	bool inferred;
};

/**
 * struct neighbour - another patcher
 * @subject: What it shares with ksled.
 * @attach: Returns 0 or a negative errno. @text is that of the module.
 * @detach: Undoes that.
 * @hits: How often it has seen the subject since it was last asked. May be NULL.
 * @nr_hits: What that should be after one call.
 * @result: If not 0, what the call returns while it is attached.
 * @events: If set, what ksled records while it is attached.
 * @events_after_it: If set, what ksled records if it patched second, until it unpatches.
 * @exclusive: It needs the direct call of the entry. So it is refused if ksled
 *	came first, and otherwise ksled takes the slow route.
 * @slow: It takes seconds to attach, so do that only twice.
 * @data: For the callbacks.
 */
struct neighbour {
	const struct subject *subject;
	int (*attach)(const struct neighbour *neighbour, const struct text *text);
	void (*detach)(const struct neighbour *neighbour);
	long (*hits)(const struct neighbour *neighbour);
	long nr_hits, result;
	const char *events, *events_after_it;
	bool exclusive, slow;
	const void *data;
};

/* loop_control_ioctl(), which has BTF wherever the kernel does. */
extern const struct subject loop_subject;

/*
 * Attach each first and detach each first. After every step, make the call and
 * check both sides. Returns the number of faults, each of which it has printed.
 */
int neighbour_try_orders(const struct neighbour *neighbour);

/* The same for "ksled record" and "report" on loop, with the neighbour attached first. */
int neighbour_try_report(const struct neighbour *neighbour);

/* Wait until a module's text is as it was. The kernel removes some kprobes lazily. */
void text_await_restored(const struct text *text);

/* The output of a line of shell, valid until the next. Its exit status goes to @status. */
const char *shell_output(const char *line, int *status);

#endif /* _SUPPORT_NEIGHBOUR_H */
