// SPDX-License-Identifier: GPL-2.0
/* ksled report: each function's calls and time. */
#include "view.h"

#define MAX_TARGETS	4

static const struct column columns[] = {
	{ "module" },
	{ "function" },
	{ "calls", "CALLS", COLUMN_RIGHT },
	{ "total_ns", "TOTAL", COLUMN_RIGHT },
	{ "self_ns", "SELF", COLUMN_RIGHT },
	{ "sleep_ns" },
	{ "preempt_ns" },
	{ "irq_ns" },
	{ "max_ns", "MAX", COLUMN_RIGHT },
	{ "id" },
	{ "inferred" },
	{ "untimed" },
	{ "left" },
	{ "left_to" },
	{ NULL, "FUNCTION" },
	{ NULL, "NOTE", COLUMN_SHRINK | COLUMN_OPTIONAL },
	{}
};

/* One function, over all loads of its module. */
struct row {
	const struct ksled_func *func;
	uint64_t calls;
	uint64_t total, self, sleep, preempt, irq, max;
	uint32_t flags;		/* of all its calls together */
	uint64_t inferred, untimed, left;
	const char *targets[MAX_TARGETS + 1];	/* the last only says that there are more */
};

static void note_target(struct row *row, const char *target)
{
	for (size_t i = 0; i < ARRAY_SIZE(row->targets); i++) {
		if (!row->targets[i])
			row->targets[i] = target;
		if (row->targets[i] == target || !strcmp(row->targets[i], target))
			return;
	}
}

static int add_call(void *rows, struct ksled_call *call)
{
	struct row *row = (struct row *)rows + call->func->group;

	if (!row->calls++)
		row->func = call->func;
	row->flags |= call->flags;
	row->total += call->unique.total;
	row->sleep += call->unique.sleep;
	row->preempt += call->unique.preempt;
	row->irq += call->unique.irq;
	row->self += call->self;

	if (call->flags & KSLED_CALL_UNTIMED)
		row->untimed++;
	else if (call->flags & KSLED_CALL_INFERRED)
		row->inferred++;
	else if (call->time.total > row->max)
		row->max = call->time.total;

	if (call->flags & KSLED_CALL_LEFT) {
		row->left++;
		note_target(row, call->target);
	}
	return 0;
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (!x->calls || !y->calls)
		return compare_u64(y->calls, x->calls);
	return compare_u64(y->total, x->total) ?: compare_u64(x->func->group, y->func->group);
}

static char *join_targets(const struct row *row)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < ARRAY_SIZE(row->targets) && row->targets[i]; i++)
		fprintf(out, "%s%s", i ? " " : "", i < MAX_TARGETS ? row->targets[i] : "...");
	fclose(out);
	return must(text);
}

static char *make_note(const struct row *row, const char *targets)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (row->inferred)
		fprintf(out, "%s inferred", text_count(row->inferred).s);
	if (row->untimed)
		fprintf(out, "%s%s untimed", ftell(out) ? ", " : "", text_count(row->untimed).s);
	if (row->left)
		fprintf(out, "%s%s left to %s", ftell(out) ? ", " : "", text_count(row->left).s,
			*targets ? targets : "unnamed code");
	fclose(out);
	return must(text);
}

static void print_time(const struct view *view, struct table *table, bool known, uint64_t cycles,
		       const char *mark)
{
	if (known)
		table_ns(table, view_ns(view, cycles), mark);
	else
		table_none(table);
}

static void print_row(const struct view *view, struct table *table, const struct row *row)
{
	char *targets = join_targets(row), *note = make_note(row, targets);
	const char *mark = ending_mark(row->flags);
	bool timed = row->calls > row->untimed;

	table_text(table, row->func->mod->name);
	table_text(table, row->func->name);
	table_count(table, row->calls);
	print_time(view, table, timed, row->total, mark);
	print_time(view, table, timed, row->self, row->flags & KSLED_CALL_SELF_BOUND ? "~" : mark);
	print_time(view, table, timed, row->sleep, mark);
	print_time(view, table, timed, row->preempt, mark);
	print_time(view, table, timed, row->irq, mark);
	print_time(view, table, row->calls > row->untimed + row->inferred, row->max,
		   ending_mark(row->flags & KSLED_CALL_LEFT));
	table_number(table, row->func->id);
	table_number(table, row->inferred);
	table_number(table, row->untimed);
	table_number(table, row->left);
	table_text(table, targets);
	table_text(table, func_label(row->func, view->several_modules).s);
	table_text(table, note);
	free(targets);
	free(note);
}

static int run(int argc, char **argv)
{
	static const struct ksled_pair_ops ops = { .end = add_call };
	struct view view = {};
	const struct opt opts[] = { VIEW_OPTIONS(&view), {} };
	struct table *table;
	struct row *rows;
	size_t count;

	parse_options(&cmd_report, argc, argv, opts);
	view_open(&view);
	count = ksled_trace_nr_groups(view.trace);
	rows = zalloc(count, sizeof(*rows));
	check(ksled_reader_pair(view.reader, &ops, rows));
	qsort(rows, count, sizeof(*rows), compare_rows);

	table = table_new(view.format, columns);
	for (size_t i = 0; i < count && rows[i].calls; i++)
		print_row(&view, table, &rows[i]);
	table_finish(table);
	if (!view.summary->calls)
		warnx("%s holds no calls", view.input);

	free(rows);
	view_close(&view);
	return EXIT_SUCCESS;
}

const struct command cmd_report = {
	.name = "report",
	.summary = "Show each function's calls and time",
	.usage = "[OPTION]...",
	.help = "TOTAL counts recursion once. SELF leaves out traced callees.\n"
		"'>' marks a lower bound: calls left the module by a jump.\n"
		"'~' marks a bound: exits were inferred. MAX leaves those calls out.\n"
		"Untimed calls were cut off, or still open when the trace ended.\n\n"
		"Examples:\n"
		"  ksled report | head -20\n"
		"  ksled report -i old.data --format csv\n",
	.run = run,
};
