// SPDX-License-Identifier: GPL-2.0
/* A profile as rows and columns, whichever way they are then shown. */
#include <ctype.h>
#include <fnmatch.h>
#include <sys/param.h>

#include "rows.h"

static const struct field time_fields[] = {
	{ QUANTITY_CALLS, { "calls", "CALLS", COLUMN_RIGHT } },
	{ QUANTITY_TOTAL, { "total_ns", "TOTAL", COLUMN_RIGHT } },
	{ QUANTITY_SELF, { "self_ns", "SELF", COLUMN_RIGHT, .spare = 1 } },
	{ QUANTITY_P50, { "p50_below_ns", "P50", COLUMN_RIGHT, .spare = 6 } },
	{ QUANTITY_P99, { "p99_below_ns", "P99", COLUMN_RIGHT, .spare = 5 } },
	{ QUANTITY_MAX, { "max_ns", "MAX", COLUMN_RIGHT, .spare = 3 } },
};

/* The key and the title of @field are what is to follow the name of @event. */
static void add_event_field(struct rows *rows, struct field field, const char *event)
{
	struct field *added = &rows->fields[rows->nr_fields++];

	*added = field;
	snprintf(added->key, sizeof(added->key), "%s%s", event, field.column.key);
	snprintf(added->title, sizeof(added->title), "%s%s", event, field.column.title ?: "");
	for (size_t i = 0; i < sizeof(added->key); i++) {
		added->key[i] = (char)(added->key[i] == '-' ? '_' : tolower(added->key[i]));
		added->title[i] = (char)toupper(added->title[i]);
	}
	added->column = (struct column){ added->key, field.column.title ? added->title : NULL,
					 COLUMN_RIGHT, .spare = field.column.spare };
}

void rows_set_fields(struct rows *rows, const struct events *events)
{
	int cycles = events_find(events, "cycles"), instructions = events_find(events, "instructions");

	memcpy(rows->fields, time_fields, sizeof(time_fields));
	rows->nr_fields = ARRAY_SIZE(time_fields);

	for (int i = 0; i < (int)events->count; i++) {
		const char *name = events->list[i].name;

		add_event_field(rows, (struct field){ QUANTITY_EVENTS, { "", "", .spare = 4 }, i }, name);
		add_event_field(rows, (struct field){ QUANTITY_EVENTS_SELF, { "_self" }, i }, name);
		add_event_field(rows, (struct field){ QUANTITY_EVENTS_PER_CALL,
						      { "_per_call", "/CALL", .spare = 2 }, i }, name);
	}
	if (cycles >= 0 && instructions >= 0)
		add_event_field(rows, (struct field){ QUANTITY_CPI, { "", "" }, cycles, instructions },
				"cpi");
}

bool rows_sort_by(struct rows *rows, const char *name)
{
	for (size_t i = 0; i < rows->nr_fields; i++) {
		if (column_is_named(&rows->fields[i].column, name)) {
			rows->sort = i;
			return true;
		}
	}
	return false;
}

static struct profile_row *row_new(const struct ksled_func *func, bool with_module)
{
	struct profile_row *row = zalloc(1, sizeof(*row));

	row->module = must(strdup(func->module));
	row->name = must(strdup(func->name));
	row->label = must(strdup(func_label(func, with_module).s));
	row->id = func->id;
	return row;
}

static void row_update(struct profile_row *row, const struct ksled_sums *now)
{
	const struct ksled_sums *before = &row->whole;

	row->last = (struct ksled_sums) {
		.calls = now->calls - before->calls,
		.left = now->left - before->left,
		.inferred = now->inferred - before->inferred,
		.inferred_children = now->inferred_children - before->inferred_children,
		.untracked = now->untracked - before->untracked,
		.total = now->total - before->total,
		.self = now->self - before->self,
		.max = now->max > before->max ? now->max : 0,
		.uncounted = now->uncounted - before->uncounted,
		.earlier = now->earlier - before->earlier,
	};
	for (size_t i = 0; i < KSLED_NR_COUNTERS; i++) {
		row->last.counter_total[i] = now->counter_total[i] - before->counter_total[i];
		row->last.counter_self[i] = now->counter_self[i] - before->counter_self[i];
	}
	for (size_t i = 0; i < KSLED_NR_BUCKETS; i++)
		row->last.histogram[i] = now->histogram[i] - before->histogram[i];
	row->whole = *now;
}

void rows_update(struct rows *rows, const struct ksled_profiler *profiler, uint64_t elapsed_ns)
{
	const struct ksled_profiler_info *info = ksled_profiler_get_info(profiler);

	rows->all = must(reallocarray(rows->all, info->functions + 1, sizeof(void *)));
	rows->shown = must(reallocarray(rows->shown, info->functions + 1, sizeof(void *)));
	for (size_t i = 0; i < info->functions; i++) {
		const struct ksled_sums *sums = ksled_profiler_sums(profiler, i);

		if (i == rows->nr_all)
			rows->all[rows->nr_all++] = row_new(sums->func, rows->several_modules);
		row_update(rows->all[i], sums);
	}
	rows->tsc_khz = info->tsc_khz;
	rows->last_ns = elapsed_ns - rows->whole_ns;
	rows->whole_ns = elapsed_ns;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->nr_all; i++) {
		free(rows->all[i]->module);
		free(rows->all[i]->name);
		free(rows->all[i]->label);
		free(rows->all[i]);
	}
	free(rows->all);
	free(rows->shown);
}

uint64_t sums_exact(const struct ksled_sums *sums)
{
	uint64_t calls = 0;

	for (size_t i = 0; i < KSLED_NR_BUCKETS; i++)
		calls += sums->histogram[i];
	return calls;
}

/*
 * Did the calls in the buckets before @bucket end before it starts? Those that left
 * by a jump may not have, and nothing says which buckets they are in.
 */
bool sums_stay_below(const struct ksled_sums *sums, size_t bucket)
{
	return bucket < KSLED_NR_BUCKETS && !sums->left;
}

static uint64_t sums_timed(const struct ksled_sums *sums)
{
	return sums_exact(sums) + sums->inferred;
}

uint64_t row_open(const struct profile_row *row)
{
	uint64_t ended = sums_timed(&row->whole) + row->whole.untracked;

	return row->whole.calls - MIN(row->whole.calls, ended);
}

static uint64_t to_ns(const struct rows *rows, uint64_t cycles)
{
	return cycles_to_ns(cycles, rows->tsc_khz);
}

uint64_t rows_edge_ns(const struct rows *rows, size_t bucket)
{
	return bucket ? to_ns(rows, 1ULL << bucket) : 0;
}

/* The bucket of the call that is @rank-th from the fastest. */
static size_t bucket_of(const struct ksled_sums *sums, uint64_t rank)
{
	uint64_t seen = sums->histogram[0];
	size_t i = 0;

	while (seen < rank)
		seen += sums->histogram[++i];
	return i;
}

/*
 * A time that @percent of the calls in the histogram stay below. Those that left by
 * a jump can have taken any time. If they are too many, it is a lower bound instead.
 */
static struct cell bound_cell(const struct rows *rows, const struct profile_row *row, int percent)
{
	const struct ksled_sums *sums = row_sums(rows, row);
	uint64_t count = sums_exact(sums), rank = howmany(count * percent, 100), edge;
	size_t i;

	if (!rank)
		return (struct cell){};
	if (rank + sums->left > count) {
		edge = rank == count && sums->max ? to_ns(rows, sums->max) :
						    rows_edge_ns(rows, bucket_of(sums, rank));
		return (struct cell){ CELL_NS, edge, .mark = ">", .makeshift = true };
	}

	/* The maximum is the better bound if it lies in that bucket, or the bucket has no end. */
	i = bucket_of(sums, rank + sums->left);
	edge = row->whole.max >> i == 1 || i + 1 == KSLED_NR_BUCKETS ?
	       to_ns(rows, row->whole.max) + 1 : rows_edge_ns(rows, i + 1);
	return (struct cell){ CELL_NS, edge, .mark = "<", .makeshift = percent == 100 };
}

static struct cell time_cell(const struct rows *rows, const struct profile_row *row, uint64_t cycles,
			     bool inferred)
{
	const struct ksled_sums *sums = row_sums(rows, row);
	bool at_least = sums->left || sums->earlier || row_open(row) || !sums_timed(sums);

	if (!sums_timed(sums) && !sums->total)
		return (struct cell){};
	return (struct cell){ CELL_NS, to_ns(rows, cycles), .mark = inferred ? "~" : at_least ? ">" : "" };
}

static struct cell ratio_cell(uint64_t dividend, uint64_t divisor)
{
	if (!divisor)
		return (struct cell){};
	return (struct cell){ CELL_RATIO, .ratio = (double)dividend / (double)divisor };
}

static struct cell event_cell(const struct ksled_sums *sums, const struct field *field)
{
	uint64_t timed = sums_timed(sums), total = sums->counter_total[field->counter];

	if (timed <= sums->uncounted)
		return (struct cell){};
	if (field->quantity == QUANTITY_EVENTS)
		return (struct cell){ CELL_COUNT, total };
	if (field->quantity == QUANTITY_EVENTS_SELF)
		return (struct cell){ CELL_COUNT, sums->counter_self[field->counter] };
	return ratio_cell(total, field->quantity == QUANTITY_CPI ?
				 sums->counter_total[field->divisor] : timed - sums->uncounted);
}

struct cell row_cell(const struct rows *rows, const struct profile_row *row,
		     const struct field *field)
{
	const struct ksled_sums *sums = row_sums(rows, row);

	switch (field->quantity) {
	case QUANTITY_CALLS:
		return (struct cell){ CELL_COUNT, sums->calls };
	case QUANTITY_TOTAL:
		return time_cell(rows, row, sums->total, sums->inferred);
	case QUANTITY_SELF:
		return time_cell(rows, row, sums->self, sums->inferred || sums->inferred_children);
	case QUANTITY_P50:
		return bound_cell(rows, row, 50);
	case QUANTITY_P99:
		return bound_cell(rows, row, 99);
	case QUANTITY_MAX:
		if (!sums->max)
			return bound_cell(rows, row, 100);
		return (struct cell){ CELL_NS, to_ns(rows, sums->max), .mark = sums->left ? ">" : "" };
	default:
		return event_cell(sums, field);
	}
}

static int compare_rows(const void *a, const void *b, void *ctx)
{
	const struct profile_row *x = *(void * const *)a, *y = *(void * const *)b;
	const struct rows *rows = ctx;
	const struct field *field = &rows->fields[rows->sort];

	return cell_compare(row_cell(rows, x, field), row_cell(rows, y, field)) ?:
	       compare_u64(x->id, y->id);
}

void rows_arrange(struct rows *rows, const char *glob)
{
	struct phrase pattern = {};

	phrase_add(&pattern, "", "*%s*", glob);
	rows->nr_shown = 0;
	for (size_t i = 0; i < rows->nr_all; i++) {
		const struct ksled_sums *sums = row_sums(rows, rows->all[i]);

		if ((sums->calls || sums->earlier || sums->total || sums->untracked ||
		     sums_timed(sums)) &&
		    !fnmatch(pattern.s, rows->all[i]->label, 0))
			rows->shown[rows->nr_shown++] = rows->all[i];
	}
	free(pattern.s);
	if (rows->nr_shown)
		qsort_r(rows->shown, rows->nr_shown, sizeof(void *), compare_rows, rows);
}

struct phrase row_note(const struct rows *rows, const struct profile_row *row)
{
	const struct ksled_sums *sums = row_sums(rows, row);
	struct phrase note = {};

	note_count(&note, sums_timed(sums) || sums->calls ? sums->earlier : row->whole.earlier,
		   "begun earlier");
	note_count(&note, sums->untracked, "untracked");
	note_count(&note, sums->uncounted, "uncounted");
	note_count(&note, sums->inferred, "inferred");
	note_count(&note, sums->left, "left");
	note_count(&note, row_open(row), "open");
	return note;
}

struct phrase rows_summary(const struct rows *rows)
{
	uint64_t calls = 0, functions = 0;
	struct phrase summary = {};

	for (size_t i = 0; i < rows->nr_all; i++) {
		calls += row_sums(rows, rows->all[i])->calls;
		functions += !!row_sums(rows, rows->all[i])->calls;
	}
	phrase_add(&summary, "", "%s call%s of %s function%s in %s%s", text_count(calls).s,
		   plural(calls), text_count(functions).s, plural(functions),
		   rows->recent ? "the last " : "",
		   text_ns(rows->recent ? rows->last_ns : rows->whole_ns).s);
	return summary;
}

struct phrase rows_troubles(const struct rows *rows)
{
	uint64_t untracked = 0, uncounted = 0;
	struct phrase troubles = {};

	for (size_t i = 0; i < rows->nr_all; i++) {
		untracked += row_sums(rows, rows->all[i])->untracked;
		uncounted += row_sums(rows, rows->all[i])->uncounted;
	}
	if (untracked)
		phrase_add(&troubles, "; ", "%s call%s untracked: too deep, too many tasks, or cut off",
			   text_count(untracked).s, plural(untracked));
	if (uncounted)
		phrase_add(&troubles, "; ", "%s call%s uncounted: a counter could not be read",
			   text_count(uncounted).s, plural(uncounted));
	return troubles;
}
