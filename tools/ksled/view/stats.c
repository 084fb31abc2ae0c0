// SPDX-License-Identifier: GPL-2.0
/* What a set of calls adds up to, and its columns in a table. */
#include "stats.h"

#define ODDITIES	(KSLED_CALL_UNTIMED | KSLED_CALL_INFERRED | KSLED_CALL_PARTIAL | \
			 KSLED_CALL_SELF_BOUND | KSLED_CALL_LEFT | CALL_CLIPPED)

#define TIME_COLUMN(key, title, flags, spare) { key, title, COLUMN_RIGHT | (flags), 0, spare }

const struct column metric_columns[NR_METRICS] = {
	[METRIC_CALLS]		= { "calls", "CALLS", COLUMN_RIGHT },
	[METRIC_TOTAL]		= TIME_COLUMN("total_ns", "TOTAL", 0, 0),
	[METRIC_SELF]		= TIME_COLUMN("self_ns", "SELF", 0, 1),
	[METRIC_SLEEP]		= TIME_COLUMN("sleep_ns", "SLEEP", COLUMN_OPTIONAL, 2),
	[METRIC_PREEMPT]	= TIME_COLUMN("preempt_ns", "PREEMPT", COLUMN_OPTIONAL, 7),
	[METRIC_IRQ]		= TIME_COLUMN("irq_ns", "IRQ", COLUMN_OPTIONAL, 8),
	[METRIC_P50]		= TIME_COLUMN("p50_ns", "P50", 0, 4),
	[METRIC_P99]		= TIME_COLUMN("p99_ns", "P99", 0, 5),
	[METRIC_MAX]		= TIME_COLUMN("max_ns", "MAX", 0, 3),
	[METRIC_MEAN]		= TIME_COLUMN("mean_ns", "MEAN", 0, 0),
	[METRIC_SELF_CPU]	= TIME_COLUMN("self_cpu_ns", "SELF-CPU", 0, 0),
	[METRIC_TRACER]		= TIME_COLUMN("tracer_ns", "TRACER", COLUMN_OPTIONAL, 6),
	[METRIC_SELF_SLEEP]	= TIME_COLUMN("self_sleep_ns", "SELF-SLEEP", COLUMN_OPTIONAL, 9),
};

/* The order of the columns. Only people see a late metric at its place here. */
static const enum metric metric_order[NR_METRICS] = {
	METRIC_CALLS, METRIC_TOTAL, METRIC_SELF, METRIC_SLEEP, METRIC_SELF_SLEEP, METRIC_PREEMPT,
	METRIC_IRQ, METRIC_P50, METRIC_P99, METRIC_MAX, METRIC_MEAN, METRIC_SELF_CPU, METRIC_TRACER,
};

void opt_metric(const struct opt *opt, const char *text)
{
	for (enum metric metric = 0; metric < NR_METRICS; metric++) {
		if (column_is_named(&metric_columns[metric], text)) {
			*(enum metric *)opt->value = metric;
			return;
		}
	}
	opt_choice(opt, text);
}

static void note_target(struct stats *stats, const char *target)
{
	for (size_t i = 0; i < ARRAY_SIZE(stats->targets); i++) {
		if (!stats->targets[i])
			stats->targets[i] = target;
		if (stats->targets[i] == target || !strcmp(stats->targets[i], target))
			return;
	}
}

static __attribute__((noinline)) void count_oddities(struct stats *stats,
						     const struct ksled_call *call)
{
	stats->flags |= call->flags;
	if (call->flags & KSLED_CALL_EARLIER) {
		stats->calls--;
		stats->earlier++;
		return;
	}
	stats->unfinished += !!(call->flags & KSLED_CALL_UNFINISHED);
	stats->untimed += !!(call->flags & KSLED_CALL_UNTIMED);
	stats->inferred += !!(call->flags & KSLED_CALL_INFERRED);
	stats->partial += !!(call->flags & KSLED_CALL_PARTIAL);
	stats->self_bound += !!(call->flags & KSLED_CALL_SELF_BOUND);
	if (call->flags & KSLED_CALL_LEFT) {
		stats->left++;
		note_target(stats, call->target);
	}
}

void stats_add(struct stats *stats, const struct view *view, const struct ksled_call *call,
	       bool recursive)
{
	const struct ksled_span *time = recursive ? &call->unique : &call->time;
	uint64_t duration;

	stats->calls++;
	if (call->flags & ODDITIES)
		count_oddities(stats, call);
	if (call->flags & KSLED_CALL_UNTIMED)
		return;

	stats->timed++;
	if (!recursive || call->flags & KSLED_CALL_OUTERMOST) {
		stats->outermost++;
		stats->tracer_wait += call->tracer_wait;
		stats->detours += call->detours;
	}
	stats->time.total += time->total;
	stats->time.sleep += time->sleep;
	stats->time.preempt += time->preempt;
	stats->time.irq += time->irq;
	stats->time.descendants += time->descendants;
	stats->self += call->self;
	stats->self_cpu += call->self_cpu;
	stats->self_sleep += call->self_sleep;
	stats->self_detours += call->self_detours;
	stats->children += call->children;
	stats->hidden += call->hidden;

	if (call->flags & (KSLED_CALL_INFERRED | CALL_CLIPPED))
		return;
	duration = view_total(view, call);
	stats->exact += duration;
	quantiles_add(&stats->durations, duration);
}

static void finish_sums(struct stats *stats, const struct view *view)
{
	uint64_t tracer = stats_cost_in_total(stats, view->info);
	uint64_t from_total = 0, from_self = 0, *values = stats->values;

	if (view->subtract) {
		from_total = tracer;
		from_self = stats_cost_in_self(stats, view->info);
	}
	values[METRIC_TOTAL] = view_ns(view, stats->time.total - from_total);
	values[METRIC_SELF] = view_ns(view, stats->self - from_self);
	values[METRIC_SELF_CPU] = view_ns(view, stats->self_cpu - from_self);
	values[METRIC_SLEEP] = view_ns(view, stats->time.sleep);
	values[METRIC_SELF_SLEEP] = view_ns(view, stats->self_sleep);
	values[METRIC_PREEMPT] = view_ns(view, stats->time.preempt);
	values[METRIC_IRQ] = view_ns(view, stats->time.irq);
	if (view->info->call_millicycles)
		values[METRIC_TRACER] = view_ns(view, tracer + stats->tracer_wait);
}

void stats_finish(struct stats *stats, const struct view *view)
{
	struct quantiles *durations = &stats->durations;
	uint64_t *values = stats->values;

	for (enum metric metric = 0; metric < NR_METRICS; metric++)
		values[metric] = UNKNOWN;
	values[METRIC_CALLS] = stats->calls;
	if (stats->timed || !(stats->calls + stats->earlier))
		finish_sums(stats, view);
	quantiles_finish(durations);
	if (durations->count) {
		values[METRIC_P50] = view_ns(view, quantiles_get(durations, 50));
		values[METRIC_P99] = view_ns(view, quantiles_get(durations, 99));
		values[METRIC_MAX] = view_ns(view, durations->max);
		values[METRIC_MEAN] = (view_ns(view, stats->exact) + durations->count / 2) /
				      durations->count;
	}
	quantiles_free(durations);
}

int stats_compare(const struct stats *a, const struct stats *b, enum metric metric)
{
	/* UNKNOWN wraps to 0. */
	return compare_u64(b->values[metric] + 1, a->values[metric] + 1);
}

static const char *stats_mark(const struct stats *stats, const struct view *view, enum metric metric)
{
	switch (metric) {
	case METRIC_TOTAL:
		return ending_mark(stats->flags);
	case METRIC_SELF:
	case METRIC_SELF_CPU:
		return self_mark(stats->flags);
	case METRIC_SELF_SLEEP:
		return stats->flags & KSLED_CALL_SELF_BOUND ? "~" : "";
	case METRIC_IRQ:
		return view->info->options & KSLED_OPT_IRQS ? "" : ">";
	case METRIC_P50 ... METRIC_MEAN:
		return stats->left ? ">" : "";
	default:
		return "";
	}
}

struct cell stats_cell(const struct stats *stats, const struct view *view, enum metric metric)
{
	if (stats->values[metric] == UNKNOWN)
		return (struct cell){};
	return (struct cell){ metric == METRIC_CALLS ? CELL_COUNT : CELL_NS, stats->values[metric],
			      .mark = stats_mark(stats, view, metric),
			      .quiet = metric_columns[metric].flags & COLUMN_OPTIONAL };
}

void stats_add_columns(struct columns *columns, enum metric chosen)
{
	for (size_t i = 0; i < NR_METRICS; i++) {
		enum metric metric = metric_order[i];
		struct column column = metric_columns[metric];

		if (metric == chosen)
			column = (struct column){ column.key, column.title, COLUMN_RIGHT };
		else if (metric == METRIC_MEAN || metric == METRIC_SELF_CPU)
			column.title = NULL;
		if (metric >= FIRST_LATE_METRIC)
			column.key = NULL;
		columns_add(columns, column);
	}
	columns_add(columns, (struct column){ "inferred" });
	columns_add(columns, (struct column){ "untimed" });
	columns_add(columns, (struct column){ "partial" });
	columns_add(columns, (struct column){ "self_bound" });
	columns_add(columns, (struct column){ "left" });
	columns_add(columns, (struct column){ "left_to" });
	columns_add(columns, FUNCTION_COLUMN);
	columns_add(columns, NOTE_COLUMN);
}

void stats_print(struct table *table, const struct stats *stats, const struct view *view,
		 const char *label)
{
	struct phrase targets = {}, note = {};

	for (size_t i = 0; i < ARRAY_SIZE(stats->targets) && stats->targets[i]; i++)
		phrase_add(&targets, " ", "%s", i < MAX_TARGETS ? stats->targets[i] : "...");
	note_count(&note, stats->earlier, "begun earlier");
	note_count(&note, stats->unfinished, "open");
	note_count(&note, stats->inferred, "inferred");
	note_count(&note, stats->untimed, "untimed");
	note_count(&note, stats->partial, "partial");
	if (stats->left)
		phrase_add(&note, ", ", "%s left to %s", text_count(stats->left).s,
			   targets.len ? targets.s : "unnamed code");

	for (size_t i = 0; i < NR_METRICS; i++)
		table_cell(table, stats_cell(stats, view, metric_order[i]));
	table_number(table, stats->inferred);
	table_number(table, stats->untimed);
	table_number(table, stats->partial);
	table_number(table, stats->self_bound);
	table_number(table, stats->left);
	table_text(table, phrase_text(&targets));
	table_text(table, label);
	table_colour(table, COLOUR_DIM);
	table_text(table, phrase_text(&note));
	free(targets.s);
	free(note.s);
}

void stats_add_last_columns(struct columns *columns)
{
	columns_add(columns, (struct column){ "earlier" });
	columns_add(columns, (struct column){ "open" });
	for (enum metric metric = FIRST_LATE_METRIC; metric < NR_METRICS; metric++)
		columns_add(columns, (struct column){ metric_columns[metric].key });
}

void stats_print_last(struct table *table, const struct stats *stats, const struct view *view)
{
	table_number(table, stats->earlier);
	table_number(table, stats->unfinished);
	for (enum metric metric = FIRST_LATE_METRIC; metric < NR_METRICS; metric++)
		table_cell(table, stats_cell(stats, view, metric));
}
