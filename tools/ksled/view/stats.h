/* SPDX-License-Identifier: GPL-2.0 */
/* What a set of calls adds up to, and its columns in a table. */
#ifndef KSLED_STATS_H
#define KSLED_STATS_H

#include "quantile.h"
#include "view.h"

#define MAX_TARGETS	4

enum metric {
	METRIC_CALLS,
	METRIC_TOTAL,
	METRIC_SELF,
	METRIC_SLEEP,
	METRIC_PREEMPT,
	METRIC_IRQ,
	METRIC_P50,
	METRIC_P99,
	METRIC_MAX,
	METRIC_MEAN,
	METRIC_SELF_CPU,
	METRIC_TRACER,
	METRIC_SELF_SLEEP,
	NR_METRICS
};

/* In CSV, the columns of this metric and of later ones come at the end of a row. */
#define FIRST_LATE_METRIC	METRIC_SELF_SLEEP

#define METRIC_CHOICES	CHOICES("calls", "total", "self", "sleep", "preempt", "irq", "p50", "p99", \
				"max", "mean", "self-cpu", "tracer", "self-sleep")
#define UNKNOWN		UINT64_MAX

/* By &enum metric. */
extern const struct column metric_columns[NR_METRICS];

void opt_metric(const struct opt *opt, const char *text);	/* enum metric */

/* All zero is no calls. Most members are sums of those of &struct ksled_call. */
struct stats {
	uint64_t calls;			/* that began in the trace */
	uint64_t timed;			/* those that have a time, and earlier ones that do */
	uint64_t outermost;		/* timed calls that are not inside another of the set */
	struct ksled_span time;
	uint64_t tracer_wait, detours;	/* of the outermost */
	uint64_t self, self_cpu, self_sleep, self_detours, children, hidden;
	uint64_t exact;			/* the sum of @durations */
	struct quantiles durations;	/* of calls that are not untimed, inferred or clipped */
	uint32_t flags;			/* of the calls that the next line counts */
	uint64_t inferred, untimed, partial, self_bound, left, earlier, unfinished;
	const char *targets[MAX_TARGETS + 1];	/* the last only says that there are more */
	uint64_t values[NR_METRICS];	/* from stats_finish(): a count, ns or UNKNOWN */
};

/* @recursive says that the set also gets the calls of this function around @call. */
void stats_add(struct stats *stats, const struct view *view, const struct ksled_call *call,
	       bool recursive);

static inline void stats_add_plain(struct stats *stats, const struct view *view,
				   const struct ksled_plain_call *call)
{
	struct ksled_span time = { call->total, .descendants = call->descendants };
	uint64_t duration = time.total - (view->subtract ? cost_in_total(view->info, 1, &time, 0) : 0);

	stats->calls++;
	stats->timed++;
	stats->outermost++;
	stats->time.total += call->total;
	stats->time.descendants += call->descendants;
	stats->self += call->self;
	stats->self_cpu += call->self;
	stats->children += call->children;
	stats->exact += duration;
	quantiles_add(&stats->durations, duration);
}

static inline uint64_t stats_cost_in_total(const struct stats *stats, const struct ksled_trace_info *info)
{
	return cost_in_total(info, stats->outermost, &stats->time, stats->detours);
}

static inline uint64_t stats_cost_in_self(const struct stats *stats, const struct ksled_trace_info *info)
{
	return cost_in_self(info, stats->timed, stats->children, stats->hidden, stats->self_detours,
			    stats->self_cpu);
}

/* No more can be added after this, and there is nothing left to free. */
void stats_finish(struct stats *stats, const struct view *view);

/* The greater value comes first, and an unknown one last. */
int stats_compare(const struct stats *a, const struct stats *b, enum metric metric);
struct cell stats_cell(const struct stats *stats, const struct view *view, enum metric metric);

/* The columns of stats_print(). People always see the one for @chosen. */
void stats_add_columns(struct columns *columns, enum metric chosen);
/* The metrics, the counts of odd endings, and then @label and a note for people. */
void stats_print(struct table *table, const struct stats *stats, const struct view *view,
		 const char *label);
/* These come last in a row: the counts of clipped calls, and the late metrics. */
void stats_add_last_columns(struct columns *columns);
void stats_print_last(struct table *table, const struct stats *stats, const struct view *view);

#endif /* KSLED_STATS_H */
