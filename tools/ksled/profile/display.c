// SPDX-License-Identifier: GPL-2.0
/* A profile on the whole of a terminal, and the keys that arrange it. */
#include <curses.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "display.h"
#include "print.h"

#define ESCAPE		27
#define RUBOUT		127
#define ESCAPE_DELAY_MS	50

#define GAP		2
#define MIN_CELL	8	/* "<1.23 ms" */
#define MIN_LABEL	28
#define BAR_COLUMN	34
#define FIRST_ROW	3	/* below the summary, the troubles and the titles */

#define LIST_KEYS	"q quit  Enter histogram  < > sort  / filter  c cumulative"
#define HISTOGRAM_KEYS	"q back  up, down other function  c cumulative"

/**
 * struct display - what is on the screen
 * @rows: What to show.
 * @chosen: The row of the cursor, which follows it. With NULL the cursor stays on the first.
 * @cursor: Its index among the rows shown.
 * @first_shown: The index of the first on the screen.
 * @histogram: Show that of @chosen.
 * @typing: Keys go to @filter.
 * @filter: As for rows_arrange().
 */
struct display {
	struct rows *rows;
	const struct profile_row *chosen;
	size_t cursor, first_shown;
	bool histogram;
	bool typing;
	char filter[64];
};

static void restore_terminal(void)
{
	if (stdscr && !isendwin())
		endwin();
}

struct display *display_open(struct rows *rows)
{
	struct display *d;

	if (!newterm(NULL, stdout, stdin))
		return NULL;
	if (!tigetstr("cup")) {
		endwin();
		return NULL;
	}
	atexit(restore_terminal);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);

	d = zalloc(1, sizeof(*d));
	d->rows = rows;
	return d;
}

void display_close(struct display *d)
{
	if (d)
		restore_terminal();
	free(d);
}

static size_t page_rows(void)
{
	return MAX(LINES - FIRST_ROW - 1, 1);
}

/* Text that does not fit ends in dots, as half of a name or a number would mislead. */
static void put(int y, int x, attr_t attributes, const char *text)
{
	int room = COLS - x, len = (int)strlen(text);

	if (y >= LINES || room < MIN(len, 3))
		return;
	attrset(attributes);
	mvaddnstr(y, x, text, len <= room ? len : room - 3);
	if (len > room)
		addstr("...");
}

static void put_right(int y, int x, int width, attr_t attributes, const char *text)
{
	put(y, x + width - (int)strlen(text), attributes, text);
}

static void put_phrase(int y, int x, attr_t attributes, struct phrase phrase)
{
	put(y, x, attributes, phrase_text(&phrase));
	free(phrase.s);
}

/* Sort and filter, and find the cursor's row again. */
static void arrange(struct display *d)
{
	struct rows *rows = d->rows;

	rows_arrange(rows, d->filter);
	d->cursor = d->chosen && rows->nr_shown ? MIN(d->cursor, rows->nr_shown - 1) : 0;
	for (size_t i = 0; i < rows->nr_shown; i++) {
		if (rows->shown[i] == d->chosen)
			d->cursor = i;
	}
	d->first_shown = MIN(d->first_shown, rows->nr_shown - MIN(rows->nr_shown, page_rows()));
	d->first_shown = MIN(d->first_shown, d->cursor);
	d->first_shown = MAX(d->first_shown + page_rows(), d->cursor + 1) - page_rows();
}

/* The width of each field, or 0 if there is no room for it. */
static void measure(const struct display *d, size_t end, int *widths)
{
	const struct rows *rows = d->rows;
	int total = MIN_LABEL;

	for (size_t f = 0; f < rows->nr_fields; f++) {
		const struct field *field = &rows->fields[f];

		widths[f] = field->column.title ? MAX((int)strlen(field->column.title), MIN_CELL) : 0;
		for (size_t i = d->first_shown; widths[f] && i < end; i++) {
			struct text text = cell_text(row_cell(rows, rows->shown[i], field));

			widths[f] = MAX(widths[f], (int)strlen(text.s));
		}
		total += widths[f] ? widths[f] + GAP : 0;
	}
	while (total > COLS) {
		size_t most = 0;

		for (size_t f = 1; f < rows->nr_fields; f++) {
			if (widths[f] && f != rows->sort &&
			    rows->fields[f].column.spare > rows->fields[most].column.spare)
				most = f;
		}
		if (!most)
			break;
		total -= widths[most] + GAP;
		widths[most] = 0;
	}
}

/* With no @row, the titles. */
static void draw_row(const struct display *d, int y, const struct profile_row *row,
		     const int *widths, attr_t attributes)
{
	const struct rows *rows = d->rows;
	int x = 0;

	mvhline(y, 0, ' ' | attributes, COLS);
	for (size_t f = 0; f < rows->nr_fields; f++) {
		const struct field *field = &rows->fields[f];

		if (!widths[f])
			continue;
		put_right(y, x, widths[f], attributes | (f == rows->sort ? A_BOLD : 0),
			  row ? cell_text(row_cell(rows, row, field)).s : field->column.title);
		x += widths[f] + GAP;
	}
	put(y, x, attributes, row ? row->label : "FUNCTION");
	if (row)
		put_phrase(y, x + (int)strlen(row->label) + GAP, attributes | A_DIM,
			   row_note(rows, row));
}

static void draw_list(const struct display *d)
{
	const struct rows *rows = d->rows;
	size_t end = MIN(rows->nr_shown, d->first_shown + page_rows());
	int widths[MAX_FIELDS] = {};

	measure(d, end, widths);
	draw_row(d, FIRST_ROW - 1, NULL, widths, A_UNDERLINE);
	for (size_t i = d->first_shown; i < end; i++)
		draw_row(d, FIRST_ROW + (int)(i - d->first_shown), rows->shown[i], widths,
			 i == d->cursor ? A_REVERSE : A_NORMAL);
}

/* If there are more buckets than lines, neighbours share one. */
static void draw_histogram(const struct display *d)
{
	const struct ksled_sums *sums = row_sums(d->rows, d->chosen);
	uint64_t tallest, calls[KSLED_NR_BUCKETS] = {}, room = MAX(COLS - BAR_COLUMN - GAP, 0);
	size_t first, end, step;

	put_phrase(FIRST_ROW - 1, 0, A_BOLD, histogram_title(d->rows, d->chosen));
	histogram_range(sums, &first, &end, &tallest);
	step = howmany(end - first, page_rows());
	for (size_t i = first; i < end; i++) {
		calls[(i - first) / step] += sums->histogram[i];
		tallest = MAX(tallest, calls[(i - first) / step]);
	}

	for (size_t i = first, line = 0; i < end; i += step, line++) {
		int y = FIRST_ROW + (int)line;

		put_right(y, 0, MIN_CELL, A_NORMAL, text_ns(rows_edge_ns(d->rows, i)).s);
		if (sums_stay_below(sums, i + step)) {
			put(y, MIN_CELL + 1, A_NORMAL, "to");
			put_right(y, MIN_CELL + 3, MIN_CELL, A_NORMAL,
				  text_ns(rows_edge_ns(d->rows, i + step)).s);
		} else {
			put(y, MIN_CELL + 1, A_NORMAL, "or more");
		}
		put_right(y, 0, BAR_COLUMN, A_NORMAL, text_count(calls[line]).s);
		mvhline(y, BAR_COLUMN + GAP, '#', (int)howmany(calls[line] * room, tallest));
	}
}

static void draw(const struct display *d)
{
	const struct field *sort = &d->rows->fields[d->rows->sort];
	struct phrase top = {}, bottom = {};

	if (d->rows->whole_ns)
		top = rows_summary(d->rows);
	else
		phrase_add(&top, "", "Waiting for the first update");
	phrase_add(&top, ", ", "by %s", sort->column.title ?: sort->column.key);
	if (*d->filter)
		phrase_add(&top, ", ", "filter '%s'", d->filter);
	if (d->typing)
		phrase_add(&bottom, "", "Filter: %s_", d->filter);
	else
		phrase_add(&bottom, "", "%s", d->histogram ? HISTOGRAM_KEYS : LIST_KEYS);

	erase();
	put_phrase(0, 0, A_BOLD, top);
	put_phrase(1, 0, A_STANDOUT, rows_troubles(d->rows));
	if (d->histogram)
		draw_histogram(d);
	else
		draw_list(d);
	put_phrase(MAX(LINES - 1, FIRST_ROW + 1), 0, d->typing ? A_BOLD : A_DIM, bottom);
	refresh();
}

static void move_cursor(struct display *d, long by)
{
	long last = (long)d->rows->nr_shown - 1;

	if (last < 0)
		return;
	d->cursor = MAX(0, MIN(last, (long)d->cursor + by));
	d->chosen = d->rows->shown[d->cursor];
}

static void move_sort(struct rows *rows, size_t by)
{
	do {
		rows->sort = (rows->sort + by) % rows->nr_fields;
	} while (!rows->fields[rows->sort].column.title);
}

/* Returns false if @key is not one that edits. */
static bool edit_filter(struct display *d, int key)
{
	size_t len = strlen(d->filter);

	if (key == ESCAPE)
		*d->filter = '\0';
	if (key == ESCAPE || key == '\n' || key == KEY_ENTER) {
		d->typing = false;
	} else if (key == KEY_BACKSPACE || key == RUBOUT || key == '\b') {
		d->filter[len - !!len] = '\0';
	} else if (key < ' ' || key > '~') {
		return false;
	} else if (len + 1 < sizeof(d->filter)) {
		d->filter[len] = (char)key;
		d->filter[len + 1] = '\0';
	}
	return true;
}

/* Returns false to quit. */
static bool press(struct display *d, int key)
{
	long all = (long)d->rows->nr_shown, page = (long)page_rows();

	if (d->typing && edit_filter(d, key))
		return true;

	switch (key) {
	case 'q':
		if (!d->histogram)
			return false;
		d->histogram = false;
		break;
	case ESCAPE:
		if (!d->histogram)
			*d->filter = '\0';
		d->histogram = false;
		break;
	case '\n':
	case KEY_ENTER:
	case 'h':
		move_cursor(d, 0);
		d->histogram = !d->histogram && all;
		break;
	case '/':
		*d->filter = '\0';
		d->typing = true;
		d->histogram = false;
		d->chosen = NULL;
		break;
	case 'c':
		d->rows->recent = !d->rows->recent;
		break;
	case KEY_LEFT:
	case '<':
		move_sort(d->rows, d->rows->nr_fields - 1);
		break;
	case KEY_RIGHT:
	case '>':
	case 's':
		move_sort(d->rows, 1);
		break;
	case KEY_UP:
	case 'k':
		move_cursor(d, -1);
		break;
	case KEY_DOWN:
	case 'j':
		move_cursor(d, 1);
		break;
	case KEY_PPAGE:
	case KEY_NPAGE:
		move_cursor(d, key == KEY_PPAGE ? -page : page);
		break;
	case KEY_HOME:
	case KEY_END:
		move_cursor(d, key == KEY_HOME ? -all : all);
		break;
	default:
		break;
	}
	return true;
}

static bool has_hung_up(void)
{
	struct pollfd input = { STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

bool display_serve(struct display *d)
{
	int key;

	for (arrange(d); (key = getch()) != ERR; arrange(d)) {
		if (!press(d, key))
			return false;
	}
	draw(d);
	return !has_hung_up();
}
