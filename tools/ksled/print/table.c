// SPDX-License-Identifier: GPL-2.0
/* Rows on standard output: for people, as CSV, or as a JSON array of objects. */
#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "json.h"
#include "layout.h"
#include "terminal.h"

struct table {
	enum format format;
	const struct column *columns;
	const struct column *column;	/* of the next cell */
	size_t nr_cells;		/* shown so far in this row */
	size_t nr_rows;
	int padding;			/* owed before the next text of a streamed row */
	yajl_gen json;
	struct layout *kept;
	const char *colour;		/* of the next cell */
};

void csv_text(const char *text)
{
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@", first);

	if (!formula && !strpbrk(text, ",;\"")) {
		fputs_unlocked(text, stdout);
		return;
	}

	fputs_unlocked(formula ? "\"'" : "\"", stdout);
	for (; *text; text++) {
		if (*text == '"')
			putchar_unlocked('"');
		putchar_unlocked(*text);
	}
	putchar_unlocked('"');
}

static bool shown(const struct table *table)
{
	return table->format == FORMAT_TABLE ? table->column->title : table->column->key;
}

static void next_cell(struct table *table)
{
	table->nr_cells += shown(table);
	table->colour = NULL;
	table->column++;
	if (table->column->key || table->column->title)
		return;

	if (table->json) {
		yajl_gen_map_close(table->json);
		yajl_gen_reset(table->json, NULL);
	} else if (!table->kept) {
		putchar_unlocked('\n');
	}
	if (ferror_unlocked(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	table->column = table->columns;
	table->nr_cells = 0;
	table->padding = 0;
	table->nr_rows++;
}

static void put_streamed(struct table *table, const char *text)
{
	int spare = table->column->width - (int)strlen(text);
	bool right = table->column->flags & COLUMN_RIGHT;

	if (spare < 0)
		spare = 0;
	table->padding += right ? spare : 0;
	if (*text) {
		printf("%*s%s", table->padding, "", text);
		table->padding = 0;
	}
	table->padding += (right ? 0 : spare) + 2;
}

/* Returns true if the cell is a machine's, and its value must follow. */
static bool start_cell(struct table *table)
{
	if (table->format == FORMAT_TABLE || !shown(table))
		return false;

	if (table->json) {
		if (!table->nr_cells) {
			fputs_unlocked(table->nr_rows ? ",\n" : "\n", stdout);
			yajl_gen_map_open(table->json);
		}
		json_string(table->json, table->column->key);
	} else if (table->nr_cells) {
		putchar_unlocked(',');
	}
	return true;
}

void table_text(struct table *table, const char *text)
{
	if (start_cell(table)) {
		if (table->json)
			json_string(table->json, text);
		else
			csv_text(text);
	} else if (shown(table)) {
		if (table->kept)
			layout_put(table->kept, table->nr_cells, text, table->colour);
		else
			put_streamed(table, text);
	}
	next_cell(table);
}

void table_none(struct table *table)
{
	if (!table->json) {
		table_text(table, "");
		return;
	}
	if (start_cell(table))
		yajl_gen_null(table->json);
	next_cell(table);
}

static void put_number(struct table *table, const char *digits)
{
	if (table->format == FORMAT_TABLE) {
		table_text(table, digits);
		return;
	}
	if (start_cell(table)) {
		if (table->json)
			yajl_gen_number(table->json, digits, strlen(digits));
		else
			fputs_unlocked(digits, stdout);
	}
	next_cell(table);
}

void table_number(struct table *table, uint64_t number)
{
	char digits[24], *first = digits + sizeof(digits) - 1;

	*first = '\0';
	do {
		*--first = (char)('0' + number % 10);
		number /= 10;
	} while (number);

	put_number(table, first);
}

void table_signed(struct table *table, int64_t number)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRId64, number);
	put_number(table, digits);
}

void table_decimal(struct table *table, double value, int decimals)
{
	char digits[DBL_MAX_10_EXP + 32];

	if (!isfinite(value)) {
		table_none(table);
		return;
	}
	snprintf(digits, sizeof(digits), "%.*f", decimals, value);
	put_number(table, digits);
}

void table_colour(struct table *table, const char *sequence)
{
	table->colour = sequence;
}

void table_bar(struct table *table, uint64_t part, uint64_t whole)
{
	size_t full = strlen(TABLE_BAR);

	table_colour(table, COLOUR_CYAN);
	table_text(table, &TABLE_BAR[full - howmany(part * full, whole)]);
}

struct text cell_text(struct cell cell)
{
	struct text text = {};

	if (cell.quiet && !cell.number)
		return (struct text){ CELL_NOTHING };
	if (cell.kind == CELL_COUNT)
		return text_count(cell.number);
	if (cell.kind == CELL_RATIO && cell.ratio >= 1000)
		return text_count((uint64_t)(2 * cell.ratio + 1) / 2);
	if (cell.kind == CELL_RATIO)
		snprintf(text.s, sizeof(text.s), "%.2f", cell.ratio);
	if (cell.kind == CELL_NS)
		snprintf(text.s, sizeof(text.s), "%s%.24s", cell.mark, text_ns(cell.number).s);
	return text;
}

int cell_compare(struct cell a, struct cell b)
{
	return compare_u64(b.kind, a.kind) ?: compare_u64(b.number, a.number) ?:
	       (b.ratio > a.ratio) - (b.ratio < a.ratio);
}

bool column_is_named(const struct column *column, const char *name)
{
	return (column->title && !strcasecmp(name, column->title)) || !strcmp(name, column->key);
}

void table_cell(struct table *table, struct cell cell)
{
	if (table->format == FORMAT_TABLE)
		table_text(table, shown(table) ? cell_text(cell).s : "");
	else if (cell.kind == CELL_NONE || cell.makeshift)
		table_none(table);
	else if (cell.kind == CELL_RATIO)
		table_decimal(table, cell.ratio, 3);
	else
		table_number(table, cell.number);
}

void table_count(struct table *table, uint64_t count)
{
	table_cell(table, (struct cell){ CELL_COUNT, count });
}

void table_ns(struct table *table, uint64_t ns, const char *mark)
{
	table_cell(table, (struct cell){ CELL_NS, ns, .mark = mark });
}

struct table *table_new(enum format format, const struct column *columns)
{
	struct table *table = zalloc(1, sizeof(*table));
	const struct column *first = columns;

	table->format = format;
	table->columns = columns;
	table->column = columns;
	while (!first->title && first->key)
		first++;

	if (format == FORMAT_JSON) {
		table->json = json_new(stdout);
		putchar('[');
	} else if (format == FORMAT_TABLE && !first->width) {
		table->kept = layout_new(columns);
	} else {
		for (const struct column *c = columns; c->key || c->title; c++)
			table_text(table, (format == FORMAT_CSV ? c->key : c->title) ?: "");
	}
	return table;
}

void table_finish(struct table *table)
{
	if (table->json) {
		puts(table->nr_rows ? "\n]" : "]");
		yajl_gen_free(table->json);
	}
	if (table->kept)
		layout_finish(table->kept);
	free(table);
}
