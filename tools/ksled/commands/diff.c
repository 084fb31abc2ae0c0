// SPDX-License-Identifier: GPL-2.0
/*
 * ksled diff: two traces, function by function.
 *
 * A rebuild changes ids and may rename a compiler's clone, so functions pair by
 * module and name. Those left over pair by the name up to its first dot, if
 * that leaves no choice. Pids change too, so with --by task, tasks pair by name.
 */
#include "view/breakdown.h"

enum side {
	OLD,
	NEW,
	NR_SIDES
};

/**
 * struct pair - a function in both traces
 * @rows: Its calls in each, or NULL.
 * @stats: Those rows', or a stand-in.
 * @absent: Why a side's numbers are unknown rather than zero, or NULL.
 * @comm: The name of its tasks with --by task, and otherwise "".
 */
struct pair {
	const struct row *rows[NR_SIDES];
	const struct stats *stats[NR_SIDES];
	const char *absent[NR_SIDES];
	const char *comm;
};

/* What why_absent() has said of a function, which with --by task has many rows. */
struct absence {
	bool known;
	const char *why;
};

struct diff {
	struct view views[NR_SIDES];
	struct breakdown breakdowns[NR_SIDES];
	enum metric metric;
	enum split split;
	uint32_t limit;
	struct pair *pairs;
	size_t count;
	struct stats no_calls[NR_SIDES], unknown;
	char keys[NR_METRICS][NR_SIDES][24];
};

static const char * const side_names[] = { "old", "new" };

static const struct ksled_func *pair_func(const struct pair *pair)
{
	assert(pair->rows[NEW] || pair->rows[OLD]);
	return (pair->rows[NEW] ?: pair->rows[OLD])->func;
}

static int compare_stems(const struct ksled_func *a, const struct ksled_func *b)
{
	size_t len = strcspn(a->name, ".");

	return strcmp(a->module, b->module) ?: compare_u64(len, strcspn(b->name, ".")) ?:
	       memcmp(a->name, b->name, len);
}

static int compare_names(const struct ksled_func *a, const struct ksled_func *b)
{
	return compare_stems(a, b) ?: strcmp(a->name, b->name) ?: compare_u64(a->ordinal, b->ordinal);
}

/* Pairs that are whole go last. */
static int compare_halves(const void *a, const void *b)
{
	const struct pair *x = a, *y = b;

	return compare_u64(x->rows[OLD] && x->rows[NEW], y->rows[OLD] && y->rows[NEW]) ?:
	       strcmp(x->comm, y->comm) ?: compare_names(pair_func(x), pair_func(y));
}

/* Join two halves wherever they, and no third, are the same to @compare. */
static void join_halves(struct diff *diff,
			int (*compare)(const struct ksled_func *, const struct ksled_func *))
{
	struct pair *pairs = diff->pairs;
	size_t kept = 0, run;

	qsort(pairs, diff->count, sizeof(*pairs), compare_halves);
	for (size_t i = 0; i < diff->count; i += run) {
		struct pair *a = &pairs[i];

		for (run = 1; i + run < diff->count; run++) {
			if ((a[run].rows[OLD] && a[run].rows[NEW]) ||
			    strcmp(a->comm, a[run].comm) != 0 || compare(pair_func(a), pair_func(&a[run])))
				break;
		}
		if (run == 2 && !a[0].rows[OLD] != !a[1].rows[OLD]) {
			pairs[kept++] = (struct pair){ { a[0].rows[OLD] ?: a[1].rows[OLD],
							 a[0].rows[NEW] ?: a[1].rows[NEW] },
						       .comm = a->comm };
		} else {
			memmove(&pairs[kept], a, run * sizeof(*a));
			kept += run;
		}
	}
	diff->count = kept;
}

/* NULL if @trace would have recorded a call of @wanted. */
static const char *why_absent(const struct ksled_trace *trace, const struct ksled_func *wanted)
{
	const char *why = "not in";
	const struct ksled_mod *mod;

	for (size_t m = 0; (mod = ksled_trace_mod(trace, m)); m++) {
		for (uint32_t i = 0; i < mod->nr_funcs; i++) {
			const struct ksled_func *func = ksled_mod_func(mod, i);

			if (strcmp(func->name, wanted->name) || compare_names(func, wanted))
				continue;
			if (func->flags & KSLED_FN_SELECTED)
				return NULL;
			why = "not traced in";
		}
	}
	return why;
}

/* Give each pair its numbers for @side, whether or not it has a row there. */
static void fill_side(struct diff *diff, enum side side)
{
	struct absence *absences = zalloc(diff->breakdowns[!side].nr_groups, sizeof(*absences));

	for (struct pair *pair = diff->pairs; pair < diff->pairs + diff->count; pair++) {
		const struct ksled_func *func = pair_func(pair);
		struct absence *absence;

		if (pair->rows[side]) {
			pair->stats[side] = &pair->rows[side]->stats;
			continue;
		}
		absence = &absences[func->group];
		if (!absence->known)
			*absence = (struct absence){ true, why_absent(diff->views[side].trace, func) };
		pair->absent[side] = absence->why;
		pair->stats[side] = absence->why ? &diff->unknown : &diff->no_calls[side];
	}
	free(absences);
}

static void make_pairs(struct diff *diff)
{
	diff->pairs = zalloc(diff->breakdowns[OLD].count + diff->breakdowns[NEW].count,
			     sizeof(*diff->pairs));
	for (enum side side = OLD; side < NR_SIDES; side++) {
		for (size_t i = 0; i < diff->breakdowns[side].count; i++) {
			const struct row *row = diff->breakdowns[side].rows[i];
			struct pair *pair = &diff->pairs[diff->count++];

			pair->rows[side] = row;
			pair->comm = diff->split ? row->name->comm : "";
		}
		stats_finish(&diff->no_calls[side], &diff->views[side]);
	}
	for (enum metric metric = 0; metric < NR_METRICS; metric++)
		diff->unknown.values[metric] = UNKNOWN;
	join_halves(diff, compare_names);
	join_halves(diff, compare_stems);
	fill_side(diff, OLD);
	fill_side(diff, NEW);
}

/* The size of the change, or UNKNOWN. */
static uint64_t distance(const struct pair *pair, enum metric metric)
{
	uint64_t old = pair->stats[OLD]->values[metric], new = pair->stats[NEW]->values[metric];

	if (old == UNKNOWN || new == UNKNOWN)
		return UNKNOWN;
	return old > new ? old - new : new - old;
}

/* A function that came or went weighs all that it has. */
static uint64_t weight(const struct pair *pair, enum metric metric)
{
	uint64_t old = pair->stats[OLD]->values[metric], new = pair->stats[NEW]->values[metric];

	if (old == UNKNOWN)
		return new == UNKNOWN ? 0 : new;
	return new == UNKNOWN ? old : distance(pair, metric);
}

static int compare_changes(const void *a, const void *b, void *ctx)
{
	enum metric metric = *(enum metric *)ctx;
	const struct pair *x = a, *y = b;

	return compare_u64(weight(y, metric), weight(x, metric)) ?:
	       compare_names(pair_func(x), pair_func(y)) ?: strcmp(x->comm, y->comm);
}

static void print_percent(struct table *table, const struct pair *pair, enum metric metric)
{
	uint64_t old = pair->stats[OLD]->values[metric], change = distance(pair, metric);
	bool worse = pair->stats[NEW]->values[metric] > old;
	char text[64] = "";

	if (change != UNKNOWN && old)
		snprintf(text, sizeof(text), "%s%s", !change ? "" : worse ? "+" : "-",
			 text_percent(change, old).s);
	if (change)
		table_colour(table, worse ? COLOUR_RED : COLOUR_GREEN);
	table_text(table, text);
}

static void print_change(const struct diff *diff, struct table *table, const struct pair *pair)
{
	enum metric metric = diff->metric;
	uint64_t change = distance(pair, metric);
	bool worse = pair->stats[NEW]->values[metric] > pair->stats[OLD]->values[metric];
	char text[64];

	if (change == UNKNOWN) {
		table_none(table);
	} else if (diff->views[NEW].format != FORMAT_TABLE) {
		table_signed(table, worse ? (int64_t)change : -(int64_t)change);
	} else {
		snprintf(text, sizeof(text), "%s%s", !change ? "" : worse ? "+" : "-",
			 (metric == METRIC_CALLS ? text_count : text_ns)(change).s);
		table_text(table, text);
	}
	print_percent(table, pair, metric);
	print_percent(table, pair, METRIC_P50);
}

static void print_note(struct table *table, const struct pair *pair)
{
	struct phrase note = {};

	if (pair->rows[OLD] && compare_names(pair->rows[OLD]->func, pair_func(pair)))
		phrase_add(&note, ", ", "was %s", func_label(pair->rows[OLD]->func, false).s);
	for (enum side side = OLD; side < NR_SIDES; side++) {
		const struct stats *stats = pair->stats[side];
		const char *name = side_names[side];

		if (pair->absent[side])
			phrase_add(&note, ", ", "%s %s", pair->absent[side], name);
		if (stats->untimed)
			phrase_add(&note, ", ", "%" PRIu64 " untimed in %s", stats->untimed, name);
		if (stats->inferred)
			phrase_add(&note, ", ", "%" PRIu64 " inferred in %s", stats->inferred, name);
		if (stats->left)
			phrase_add(&note, ", ", "%" PRIu64 " left to %s%s in %s", stats->left,
				   *stats->targets[0] ? stats->targets[0] : "unnamed code",
				   stats->targets[1] ? " and others" : "", name);
	}
	table_colour(table, COLOUR_DIM);
	table_text(table, phrase_text(&note));
	free(note.s);
}

/* Whether a metric has columns before the change. Only people see a late one there. */
static bool comes_early(const struct diff *diff, enum metric metric)
{
	return metric < FIRST_LATE_METRIC || metric == diff->metric;
}

static void add_metric_columns(struct diff *diff, struct columns *columns, enum metric metric)
{
	static const char * const titles[] = { "OLD", "NEW" };
	static const char * const call_titles[] = { "OLD CALLS", "NEW CALLS" };

	for (enum side side = OLD; side < NR_SIDES; side++) {
		struct column column = { NULL, NULL, COLUMN_RIGHT };

		snprintf(diff->keys[metric][side], sizeof(diff->keys[metric][side]), "%s_%s",
			 side_names[side], metric_columns[metric].key);
		if (metric < FIRST_LATE_METRIC)
			column.key = diff->keys[metric][side];
		if (metric == diff->metric) {
			column.title = titles[side];
		} else if (metric == METRIC_CALLS) {
			column.title = call_titles[side];
			column.spare = 2;
		}
		if (comes_early(diff, metric))
			columns_add(columns, column);
	}
}

static void add_columns(struct diff *diff, struct columns *columns)
{
	struct column note = NOTE_COLUMN;

	columns_add(columns, (struct column){ "module" });
	columns_add(columns, (struct column){ "function" });
	if (diff->split)
		columns_add(columns, (struct column){ NULL, "TASK" });
	for (enum metric metric = 0; metric < NR_METRICS; metric++)
		add_metric_columns(diff, columns, metric);
	columns_add(columns, (struct column){ "change", "CHANGE", COLUMN_RIGHT });
	columns_add(columns, (struct column){ NULL, "%", COLUMN_RIGHT });
	columns_add(columns, (struct column){ NULL, "P50 %", COLUMN_RIGHT, 0, 1 });
	columns_add(columns, FUNCTION_COLUMN);
	note.key = "note";
	columns_add(columns, note);
	for (enum metric metric = FIRST_LATE_METRIC; metric < NR_METRICS; metric++) {
		columns_add(columns, (struct column){ diff->keys[metric][OLD] });
		columns_add(columns, (struct column){ diff->keys[metric][NEW] });
	}
	if (diff->split)
		columns_add(columns, (struct column){ "comm" });
}

static void print_metric(const struct diff *diff, struct table *table, const struct pair *pair,
			 enum metric metric)
{
	for (enum side side = OLD; side < NR_SIDES; side++)
		table_cell(table, stats_cell(pair->stats[side], &diff->views[side], metric));
}

static void print_pairs(struct diff *diff)
{
	struct view *old = &diff->views[OLD], *new = &diff->views[NEW];
	bool several = old->several_modules || new->several_modules;
	struct columns columns = {};
	struct table *table;

	add_columns(diff, &columns);
	view_start_output(new);
	view_tell_of_holes(old);
	if (new->format == FORMAT_TABLE && diff->count)
		print_remark("%s of each function%s%s, greatest change first. The old trace lasts %s and the new one %s.",
			     metric_columns[diff->metric].title,
			     diff->split ? " in each task" : "",
			     new->subtract ? " less the tracer's share" : "",
			     text_ns(view_time(old, old->summary->last_tsc)).s,
			     text_ns(view_time(new, new->summary->last_tsc)).s);

	table = table_new(new->format, columns.list);
	for (size_t i = 0; i < diff->count && (!diff->limit || i < diff->limit); i++) {
		const struct pair *pair = &diff->pairs[i];

		table_text(table, pair_func(pair)->module);
		table_text(table, pair_func(pair)->name);
		if (diff->split)
			table_text(table, pair->comm);
		for (enum metric metric = 0; metric < NR_METRICS; metric++) {
			if (comes_early(diff, metric))
				print_metric(diff, table, pair, metric);
		}
		print_change(diff, table, pair);
		table_text(table, func_label(pair_func(pair), several).s);
		print_note(table, pair);
		for (enum metric metric = FIRST_LATE_METRIC; metric < NR_METRICS; metric++)
			print_metric(diff, table, pair, metric);
		if (diff->split)
			table_text(table, pair->comm);
	}
	table_finish(table);
}

static void opt_split(const struct opt *opt, const char *text)
{
	opt_choice(opt, text);
	*(enum split *)opt->value = SPLIT_COMM;
}

static void open_views(struct diff *diff, int argc, char **argv)
{
	struct view asked = {};
	const struct opt opts[] = {
		OUTPUT_OPTIONS(&asked),
		{ 's', "sort", "COLUMN", "compare self, calls, p99 or another, not total",
		  opt_metric, &diff->metric, METRIC_CHOICES },
		{ 'n', "limit", "N", "only the first N rows", opt_count, &diff->limit },
		{ 0, "by", "WHAT", "'task': a row for each name of a task", opt_split, &diff->split,
		  CHOICES("task") },
		SUBTRACT_OPTION(&asked),
		FILTER_OPTIONS(&asked.filter),
		{}
	};
	char **paths = parse_anywhere(&cmd_diff, argc, argv, opts);

	if (!paths[OLD] || !paths[NEW] || paths[NR_SIDES])
		errx(EXIT_USAGE, "diff needs two traces: ksled diff OLD NEW");
	for (enum side side = OLD; side < NR_SIDES; side++) {
		diff->views[side] = asked;
		diff->views[side].input = paths[side];
	}
	view_open_both(&diff->views[OLD], &diff->views[NEW]);
}

static int run(int argc, char **argv)
{
	struct diff diff = { .metric = METRIC_TOTAL };

	open_views(&diff, argc, argv);
	for (enum side side = OLD; side < NR_SIDES; side++) {
		diff.breakdowns[side].view = &diff.views[side];
		diff.breakdowns[side].split = diff.split;
		breakdown_read(&diff.breakdowns[side]);
		diff.views[side].empty = !diff.breakdowns[side].count;
	}
	make_pairs(&diff);
	qsort_r(diff.pairs, diff.count, sizeof(*diff.pairs), compare_changes, &diff.metric);
	print_pairs(&diff);

	free(diff.pairs);
	for (enum side side = OLD; side < NR_SIDES; side++) {
		breakdown_free(&diff.breakdowns[side]);
		view_close(&diff.views[side]);
	}
	return EXIT_SUCCESS;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "Compare two traces, function by function",
	.usage = "[OPTION]... OLD NEW",
	.help = "The module may have been rebuilt in between. The filters apply to both traces.\n"
		"'P50 %' is the change in a typical call, whatever the number of calls.\n\n"
		"Examples:\n"
		"  ksled diff before.data after.data\n"
		"  ksled diff --by task before.data after.data\n"
		"  ksled diff --sort p99 --under xfs_file_fsync before.data after.data\n",
	.run = run,
};
