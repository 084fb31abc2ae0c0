/* SPDX-License-Identifier: GPL-2.0 */
/* The --event option of record: the kernel's tracepoints. */
#ifndef KSLED_RECORD_EVENTS_H
#define KSLED_RECORD_EVENTS_H

#include "cli.h"

/* @matched has the patterns that some event has been found for, and @paths those events. */
struct events {
	struct strings patterns;
	struct strings matched;
	struct strings paths;
};

void opt_event(const struct opt *opt, const char *text);	/* struct events */

/* Exit if there are patterns, and tracefs cannot be read. */
void events_prepare(const struct events *events);
/* Record those that are new since the last call, and store their formats. Errors are the library's. */
int events_arm(struct events *events, struct ksled_recording *recording);
/* Returns false, after saying so, if a pattern has matched no event. */
bool events_check(const struct events *events);
void events_uninit(struct events *events);

#endif /* KSLED_RECORD_EVENTS_H */
