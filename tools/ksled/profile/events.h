/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events that a profile charges to functions. */
#ifndef KSLED_PROFILE_EVENTS_H
#define KSLED_PROFILE_EVENTS_H

#include "cli.h"

#define EVENT_NAME_BYTES	32

struct events {
	struct event {
		char name[EVENT_NAME_BYTES];
		uint32_t type;
		uint64_t config;
	} list[KSLED_NR_COUNTERS];
	size_t count;
};

#define EVENTS_HELP									\
	"An EVENT is one of these, as perf names them, or rNNN for a raw one in hex:\n"	\
	"  cycles instructions branches branch-misses cache-references cache-misses\n"	\
	"  ref-cycles L1-dcache-load-misses LLC-load-misses dTLB-load-misses\n"		\
	"  page-faults minor-faults major-faults context-switches cpu-migrations\n"	\
	"  cpu-clock\n\n"

void opt_events(const struct opt *opt, const char *text);	/* struct events */

/* Give them to @profiler. Those that this machine lacks are named, and dropped from @events. */
void events_add(struct events *events, struct ksled_profiler *profiler);
/* The index of the event that has the usual @name, or -1. */
int events_find(const struct events *events, const char *name);

#endif /* KSLED_PROFILE_EVENTS_H */
