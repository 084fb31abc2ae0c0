// SPDX-License-Identifier: GPL-2.0
/*
 * A table for people that is kept until its end, and then made to fit the terminal.
 *
 * libsmartcols would make room by cutting any cell without a sign, and half a
 * name can be another function's. So spare columns go first, and a cut shows.
 */
#include <libsmartcols.h>
#include <sys/param.h>

#include "layout.h"
#include "terminal.h"
#include "units.h"

#define SEPARATOR	"  "
#define ELLIPSIS	"..."
#define MIN_WIDTH	8

struct place {
	const struct column *column;
	struct libscols_column *out;
	int width;
	bool hidden;
};

struct layout {
	struct libscols_table *table;
	struct libscols_line *line;
	struct place *places;
	size_t count;
};

struct layout *layout_new(const struct column *columns)
{
	struct layout *layout = zalloc(1, sizeof(*layout));

	layout->table = must(scols_new_table());
	scols_table_set_column_separator(layout->table, SEPARATOR);
	scols_table_set_termforce(layout->table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_colors(layout->table, *colour(COLOUR_OFF));
	/* The library has escaped its strings already. */
	scols_table_enable_noencoding(layout->table, true);

	for (const struct column *c = columns; c->key || c->title; c++) {
		struct libscols_column *out;

		if (!c->title)
			continue;
		out = must(scols_table_new_column(layout->table, c->title, 0,
						  c->flags & COLUMN_RIGHT ? SCOLS_FL_RIGHT : 0));
		scols_cell_set_color(scols_column_get_header(out), COLOUR_BOLD);
		layout->places = must(reallocarray(layout->places, layout->count + 1,
						   sizeof(*layout->places)));
		layout->places[layout->count++] = (struct place){
			c, out, (int)strlen(c->title), c->flags & COLUMN_OPTIONAL
		};
	}
	return layout;
}

void layout_put(struct layout *layout, size_t index, const char *text, const char *sequence)
{
	struct place *place = &layout->places[index];

	if (!index)
		layout->line = must(scols_table_new_line(layout->table, NULL));
	if (!*text)
		return;
	place->hidden &= !strcmp(text, CELL_NOTHING);
	place->width = MAX(place->width, (int)strlen(text));
	scols_line_refer_data(layout->line, index, must(strdup(text)));
	if (sequence)
		scols_cell_set_color(scols_line_get_cell(layout->line, index), sequence);
}

/* The room that a column has before any other is dropped. */
static int claim(const struct place *place)
{
	const struct column *column = place->column;

	if (column->width || column->flags & COLUMN_SHRINK)
		return MIN(place->width, MAX(column->width, MIN_WIDTH));
	return place->width;
}

/* An optional column that can shrink only gets what the rest leave. */
static bool takes_leftovers(const struct place *place)
{
	return place->column->flags & COLUMN_SHRINK && place->column->flags & COLUMN_OPTIONAL;
}

static int total_claim(const struct layout *layout)
{
	int total = -(int)strlen(SEPARATOR);

	for (const struct place *p = layout->places; p < layout->places + layout->count; p++) {
		if (!p->hidden && !takes_leftovers(p))
			total += claim(p) + (int)strlen(SEPARATOR);
	}
	return total;
}

static struct place *most_spare(const struct layout *layout)
{
	struct place *most = NULL;

	for (struct place *p = layout->places; p < layout->places + layout->count; p++) {
		if (!p->hidden && p->column->spare > (most ? most->column->spare : 0))
			most = p;
	}
	return most;
}

static void cut(const struct layout *layout, size_t index, int width)
{
	struct libscols_iter *lines = must(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_line *line;

	while (!scols_table_next_line(layout->table, lines, &line)) {
		const char *text = scols_cell_get_data(scols_line_get_cell(line, index));
		struct phrase rest = {};

		if (!text || (int)strlen(text) <= width)
			continue;
		phrase_add(&rest, "", "%.*s" ELLIPSIS, width - (int)strlen(ELLIPSIS), text);
		scols_line_refer_data(line, index, rest.s);
	}
	scols_free_iter(lines);
}

static void fit(struct layout *layout, int width)
{
	struct phrase dropped = {};
	struct place *place;
	int room;

	while (total_claim(layout) > width && (place = most_spare(layout))) {
		place->hidden = true;
		phrase_add(&dropped, ", ", "%s", place->column->title);
	}

	room = width - total_claim(layout);
	for (size_t i = 0; i < layout->count; i++) {
		int had, gets;

		place = &layout->places[i];
		if (place->hidden)
			continue;
		had = takes_leftovers(place) ? -(int)strlen(SEPARATOR) : claim(place);
		gets = place->column->flags & COLUMN_SHRINK ? MIN(place->width, had + room) :
							      place->width;
		if (takes_leftovers(place) && gets < claim(place)) {
			place->hidden = true;
			phrase_add(&dropped, ", ", "%s", place->column->title);
			continue;
		}
		if (gets < place->width)
			cut(layout, i, MAX(gets, MIN_WIDTH));
		room -= gets - had;
	}
	if (dropped.len)
		print_remark("No room for %s; a pipe gets every column.", dropped.s);
	free(dropped.s);
}

/* libsmartcols pads every column but the last, even where the rest of a row is empty. */
static void print_trimmed(struct libscols_table *table)
{
	char *text = NULL, *rest, *line;

	scols_print_table_to_string(table, &text);
	for (line = strtok_r(must(text), "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		size_t len = strlen(line);

		while (len && line[len - 1] == ' ')
			len--;
		printf("%.*s\n", (int)len, line);
	}
	free(text);
}

void layout_finish(struct layout *layout)
{
	if (terminal_width() && layout->line)
		fit(layout, (int)terminal_width());
	for (struct place *p = layout->places; p < layout->places + layout->count; p++) {
		if (p->hidden)
			scols_column_set_flags(p->out, SCOLS_FL_HIDDEN);
	}
	print_trimmed(layout->table);
	scols_unref_table(layout->table);
	free(layout->places);
	free(layout);
}
