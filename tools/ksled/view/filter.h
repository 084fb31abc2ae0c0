/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The filters that views share: which calls of a trace are looked at.
 * A call is taken or left whole, so its times never depend on a filter.
 */
#ifndef KSLED_VIEW_FILTER_H
#define KSLED_VIEW_FILTER_H

#include "cli.h"

struct ranges {
	struct range {
		uint32_t first, last;
	} *list;
	size_t count;
};

/**
 * struct filter - what the options ask for. All zero takes every call.
 * @modules: Only functions of the modules that match one of these.
 * @include: Only functions that match one of these.
 * @exclude: None that match one of these.
 * @under: Only calls of these functions, and the calls inside those.
 * @comms: Only threads whose name matches one of these.
 * @pids: Only these threads, and the threads of these processes.
 * @cpus: Only calls that begin on these.
 * @contexts: A bit for each &enum ksled_context that is wanted.
 * @since_ns: Only calls that begin this long after the trace does, or later.
 * @until_ns: If not 0, only calls that begin before this.
 * @min_ns: Only calls that last this long.
 * @peer: Another trace, in which it is enough for a pattern to match; or NULL.
 * @since: @since_ns on the trace's clock. This and the rest are set by filter_init().
 * @until: The same for @until_ns, or UINT64_MAX.
 * @min: @min_ns in cycles.
 * @ends_from: With filter_set_window(), the earliest end of a call that passes. Otherwise 0.
 * @windowed: filter_set_window() has been called.
 * @groups: By function group: whether it is taken, and whether @under has it.
 * @narrowed: Something other than @min_ns is set.
 */
struct filter {
	struct strings modules, include, exclude, under, comms;
	struct ranges pids, cpus;
	uint32_t contexts;
	uint64_t since_ns, until_ns, min_ns;
	const struct ksled_trace *peer;
	uint64_t since, until, min, ends_from;
	bool windowed;
	uint8_t *groups;
	bool narrowed;
};

void opt_ranges(const struct opt *opt, const char *text);	/* struct ranges, from "1,4-7" */

#define FILTER_OPTIONS(filter) OPT_GROUP( \
	{ 'm', "module", "MODULE", "only this module, or a glob of them", opt_modules, \
	  &(filter)->modules }, \
	{ 'f', "function", "GLOB", "only these functions", opt_strings, &(filter)->include }, \
	{ 'x', "exclude", "GLOB", "not these functions", opt_strings, &(filter)->exclude }, \
	{ 0, "under", "GLOB", "only these functions and what they call", opt_strings, \
	  &(filter)->under }, \
	{ 'p', "pid", "LIST", "only these threads or processes", opt_ranges, &(filter)->pids }, \
	{ 0, "comm", "GLOB", "only tasks of this name", opt_strings, &(filter)->comms }, \
	{ 'C', "cpu", "LIST", "only calls that begin on CPUs such as 0,4-7", opt_ranges, \
	  &(filter)->cpus }, \
	{ 0, "context", "NAME", "only task, softirq, hardirq or nmi", opt_choices, \
	  &(filter)->contexts, CHOICES("task", "softirq", "hardirq", "nmi") }, \
	{ 0, "since", "TIME", "only calls that begin from TIME into the trace", opt_time, \
	  &(filter)->since_ns }, \
	{ 0, "until", "TIME", "only calls that begin before TIME", opt_period, \
	  &(filter)->until_ns }, \
	{ 0, "min-time", "TIME", "only calls that last TIME or longer", opt_time, \
	  &(filter)->min_ns })

/* Bits of &ksled_call.flags that filter_pair() sets. */
#define CALL_PASSED	(1U << 31)
#define CALL_UNDER	(1U << 30)

/* Exits if a pattern matches no function. */
void filter_init(struct filter *filter, const struct ksled_trace *trace, uint64_t first_tsc);
void filter_uninit(struct filter *filter);
/*
 * In place of --since and --until, take the calls, pauses and messages that overlap
 * the time from @start to @end. A pause is judged when it ends, at @switch_in.
 */
void filter_set_window(struct filter *filter, uint64_t start, uint64_t end);

/*
 * ksled_reader_pair(), less the calls, pauses and messages that do not pass. A
 * call's duration is not known when it begins, so @ops->end must ask filter_lasts().
 */
int filter_pair(const struct filter *filter, struct ksled_reader *reader,
		const struct ksled_pair_ops *ops, void *ctx);

/* What that does as each call begins, for whoever must see them all. Sets %CALL_PASSED, or not. */
bool filter_admits(const struct filter *filter, struct ksled_call *call);

/* Whether an ended call passes --min-time and reaches the window. If so, its ancestors do. */
static inline bool filter_lasts(const struct filter *filter, const struct ksled_call *call)
{
	return call->end - call->start >= filter->min && call->end >= filter->ends_from;
}

/* The nearest ancestor that filter_pair() has handed to the callbacks, or NULL. */
static inline struct ksled_call *filter_parent(const struct filter *filter,
					       const struct ksled_call *call)
{
	struct ksled_call *parent = call->parent;

	while (filter->narrowed && parent && !(parent->flags & CALL_PASSED))
		parent = parent->parent;
	return parent;
}

/* Set @bit in @groups for each function that matches. Exits, with near names, if none does. */
void mark_functions(const struct ksled_trace *trace, const char *pattern, uint8_t *groups,
		    uint8_t bit);

#endif /* KSLED_VIEW_FILTER_H */
