/* SPDX-License-Identifier: GPL-2.0 */
/* Rows on standard output: for people, as CSV, or as a JSON array of objects. */
#ifndef KSLED_TABLE_H
#define KSLED_TABLE_H

#include <assert.h>

#include "units.h"

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	NR_FORMATS
};

#define FORMAT_OPTION(format)								\
	{ 0, "format", "FORMAT", "table (the default), csv or json", opt_choice, format,	\
	  CHOICES("table", "csv", "json") }

#define COLUMN_RIGHT	(1U << 0)	/* aligned to the right */
#define COLUMN_SHRINK	(1U << 1)	/* may be cut to fit the terminal */
#define COLUMN_OPTIONAL	(1U << 2)	/* people do not see it if all its cells are empty */

/* For people, a zero that does not keep an optional column on show. */
#define CELL_NOTHING	"-"

/**
 * struct column - a column. An array of them ends with {}.
 * @key: Its name in CSV and JSON, or NULL to leave it out of those.
 * @title: Its heading for people, or NULL to leave it out there.
 * @flags: COLUMN_* bits.
 * @width: If the first column with a title has one, rows are printed as they
 *	come, with these widths. Otherwise they are kept until table_finish(),
 *	and this is the most room that other columns are dropped to give it.
 * @spare: If not 0, a narrow terminal may go without it. The highest goes first.
 */
struct column {
	const char *key;
	const char *title;
	unsigned int flags;
	int width;
	int spare;
};

/* The last two columns that people see of a function's row. */
#define FUNCTION_COLUMN	((struct column){ NULL, "FUNCTION", COLUMN_SHRINK, 32 })
#define NOTE_COLUMN	((struct column){ NULL, "NOTE", COLUMN_SHRINK | COLUMN_OPTIONAL })

/* For columns that depend on the options. */
struct columns {
	struct column list[40];
	size_t count;
};

static inline void columns_add(struct columns *columns, struct column column)
{
	assert(columns->count + 1 < ARRAY_SIZE(columns->list));
	columns->list[columns->count++] = column;
}

#define TABLE_BAR		"########################################"
#define TABLE_BAR_COLUMN	{ NULL, "", COLUMN_SHRINK, sizeof(TABLE_BAR) }

/**
 * struct cell - a figure in a table, whether it comes from a trace or from a profile
 * @kind: With CELL_NONE there is no figure.
 * @number: A count, or a time in nanoseconds.
 * @ratio: For CELL_RATIO.
 * @mark: What people see before a time: "<" for an upper bound, ">" for a lower one,
 *	"~" for one that rests on inference, or "".
 * @makeshift: It is not what the column's key says, so only people see it.
 * @quiet: If it is zero, people see %CELL_NOTHING.
 */
struct cell {
	enum { CELL_NONE, CELL_COUNT, CELL_NS, CELL_RATIO } kind;
	uint64_t number;
	double ratio;
	const char *mark;
	bool makeshift;
	bool quiet;
};

/* As people see it. */
struct text cell_text(struct cell cell);
/* The greater value comes first, and none last. */
int cell_compare(struct cell a, struct cell b);
/* Has the user named this column, by its key or its title? */
bool column_is_named(const struct column *column, const char *name);

struct table;

struct table *table_new(enum format format, const struct column *columns);
void table_finish(struct table *table);

/* Each fills the next cell, shown or not. The last cell of a row ends it. */
void table_cell(struct table *table, struct cell cell);
void table_text(struct table *table, const char *text);
/* A bar as long as @part is of @whole, for a column that is TABLE_BAR_COLUMN. */
void table_bar(struct table *table, uint64_t part, uint64_t whole);
void table_number(struct table *table, uint64_t number);
void table_signed(struct table *table, int64_t number);
/* An infinity or a NaN is no value. */
void table_decimal(struct table *table, double value, int decimals);
/* People see separators between thousands. */
void table_count(struct table *table, uint64_t count);
/* People see a unit, after @mark. */
void table_ns(struct table *table, uint64_t ns, const char *mark);
/* There is no value: empty in CSV, null in JSON. */
void table_none(struct table *table);

/* Give the next cell of a kept table a COLOUR_*, on a terminal. */
void table_colour(struct table *table, const char *sequence);

/* One CSV field that no spreadsheet takes for a formula. */
void csv_text(const char *text);

#endif /* KSLED_TABLE_H */
