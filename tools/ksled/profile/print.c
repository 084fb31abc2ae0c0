// SPDX-License-Identifier: GPL-2.0
/* A profile on standard output. */
#include <sys/param.h>

#include "print.h"
#include "print/terminal.h"

static void add_columns(struct printer *printer, const struct rows *rows)
{
	static const char * const keys[] = {
		"inferred", "left", "untracked", "uncounted", "open", "id", "inferred_children",
		"earlier"
	};
	struct columns *columns = &printer->columns;

	*columns = (struct columns){};
	if (printer->periodic) {
		columns_add(columns, (struct column){ "since_ns" });
		columns_add(columns, (struct column){ "until_ns" });
	}
	columns_add(columns, (struct column){ "module" });
	columns_add(columns, (struct column){ "function" });
	for (size_t i = 0; i < rows->nr_fields; i++) {
		columns_add(columns, rows->fields[i].column);
		if (i == rows->sort)
			columns->list[columns->count - 1].spare = 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		columns_add(columns, (struct column){ keys[i] });
	columns_add(columns, FUNCTION_COLUMN);
	columns_add(columns, NOTE_COLUMN);
}

static void print_row(const struct printer *printer, const struct rows *rows,
		      const struct profile_row *row)
{
	const struct ksled_sums *sums = row_sums(rows, row);
	struct phrase note = row_note(rows, row);
	struct table *table = printer->table;

	if (printer->periodic) {
		table_number(table, rows->recent ? rows->whole_ns - rows->last_ns : 0);
		table_number(table, rows->whole_ns);
	}
	table_text(table, row->module);
	table_text(table, row->name);
	for (size_t i = 0; i < rows->nr_fields; i++)
		table_cell(table, row_cell(rows, row, &rows->fields[i]));
	table_number(table, sums->inferred);
	table_number(table, sums->left);
	table_number(table, sums->untracked);
	table_number(table, sums->uncounted);
	table_number(table, row_open(row));
	table_number(table, row->id);
	table_number(table, sums->inferred_children);
	table_number(table, sums->earlier);
	table_text(table, row->label);
	table_colour(table, COLOUR_DIM);
	table_text(table, phrase_text(&note));
	free(note.s);
}

void printer_print(struct printer *printer, struct rows *rows)
{
	bool for_people = printer->format == FORMAT_TABLE;
	size_t count;

	rows_arrange(rows, "");
	count = MIN(rows->nr_shown, printer->limit ?: SIZE_MAX);
	if (for_people) {
		struct phrase summary = rows_summary(rows);

		print_remark("%s.", summary.s);
		free(summary.s);
		if (!count)
			return;
	}

	if (!printer->table) {
		add_columns(printer, rows);
		printer->table = table_new(printer->format, printer->columns.list);
	}
	for (size_t i = 0; i < count; i++)
		print_row(printer, rows, rows->shown[i]);
	if (for_people)
		printer_finish(printer);
}

void printer_finish(struct printer *printer)
{
	if (printer->table)
		table_finish(printer->table);
	printer->table = NULL;
}

void histogram_range(const struct ksled_sums *sums, size_t *first, size_t *end, uint64_t *tallest)
{
	*first = 0;
	*end = 0;
	*tallest = 0;
	for (size_t i = 0; i < KSLED_NR_BUCKETS; i++) {
		if (!sums->histogram[i])
			continue;
		*first = *end ? *first : i;
		*end = i + 1;
		*tallest = MAX(*tallest, sums->histogram[i]);
	}
}

struct phrase histogram_title(const struct rows *rows, const struct profile_row *row)
{
	uint64_t calls = sums_exact(row_sums(rows, row));
	struct phrase title = {}, note = row_note(rows, row);

	phrase_add(&title, "", "%s: %s timed call%s", row->label, text_count(calls).s, plural(calls));
	if (note.len)
		phrase_add(&title, " ", "(%s)", note.s);
	free(note.s);
	return title;
}

static void print_buckets(struct table *table, const struct rows *rows, const struct profile_row *row)
{
	const struct ksled_sums *sums = row_sums(rows, row);
	uint64_t tallest;
	size_t i, end;

	for (histogram_range(sums, &i, &end, &tallest); i < end; i++) {
		table_text(table, row->module);
		table_text(table, row->name);
		table_ns(table, rows_edge_ns(rows, i), "");
		if (sums_stay_below(sums, i + 1))
			table_ns(table, rows_edge_ns(rows, i + 1), "");
		else
			table_none(table);
		table_count(table, sums->histogram[i]);
		table_bar(table, sums->histogram[i], tallest);
	}
}

void print_histograms(struct rows *rows, enum format format)
{
	static const struct column columns[] = {
		{ "module" },
		{ "function" },
		{ "from_ns", "FROM", COLUMN_RIGHT },
		{ "below_ns", "BELOW", COLUMN_RIGHT },
		{ "calls", "CALLS", COLUMN_RIGHT },
		TABLE_BAR_COLUMN,
		{}
	};
	struct table *all = format == FORMAT_TABLE ? NULL : table_new(format, columns);
	size_t printed = 0;

	rows_arrange(rows, "");
	for (size_t i = 0; i < rows->nr_shown; i++) {
		const struct profile_row *row = rows->shown[i];
		struct table *own;
		struct phrase title;

		if (!row->chosen)
			continue;
		printed++;
		if (all) {
			print_buckets(all, rows, row);
			continue;
		}
		title = histogram_title(rows, row);
		printf("%s%s\n", printed > 1 ? "\n" : "", title.s);
		free(title.s);
		own = table_new(format, columns);
		print_buckets(own, rows, row);
		table_finish(own);
	}
	if (all)
		table_finish(all);
	if (!printed)
		warnx("no function that --histogram names was called");
}
