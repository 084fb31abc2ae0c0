// SPDX-License-Identifier: GPL-2.0
/* Counts on standard output: a row for each block, or beside the source. */
#include "coverage.h"
#include "print/terminal.h"
#include "print/units.h"

/* Lines without a count that are shown on each side of one that has it. */
#define CONTEXT		3

static struct text text_runs(uint32_t count)
{
	struct text text;

	snprintf(text.s, sizeof(text.s), "%s%.16s", count == KSLED_BLOCK_SATURATED ? ">=" : "",
		 text_count(count).s);
	return text;
}

static const char *colour_of(uint32_t count)
{
	if (count == KSLED_BLOCK_SATURATED)
		return COLOUR_YELLOW;
	return count ? NULL : COLOUR_RED;
}

static void print_block(struct table *table, const struct block *block, bool with_text)
{
	bool saturated = block->count == KSLED_BLOCK_SATURATED;
	struct source_file *file = block->place.file;
	struct phrase name = {}, place = {}, note = {};

	table_text(table, block->module);
	table_text(table, block->function);
	table_signed(table, block->offset_bytes);
	table_number(table, block->count);
	table_number(table, saturated);
	table_number(table, block->cold);
	if (file) {
		table_text(table, file->shown);
		table_number(table, block->place.line);
		phrase_add(&place, "", "%s:%" PRIu32, basename(file->shown), block->place.line);
	} else {
		table_none(table);
		table_none(table);
	}
	if (with_text) {
		const char *text = file ? source_file_line(file, block->place.line) : NULL;

		if (text)
			table_text(table, text + strspn(text, " "));
		else
			table_none(table);
	}

	phrase_add(&name, "", "%s%c0x%lx", block->label, block->offset_bytes < 0 ? '-' : '+',
		   labs(block->offset_bytes));
	if (saturated)
		phrase_add(&note, ", ", "saturated");
	if (block->cold)
		phrase_add(&note, ", ", "cold");
	table_colour(table, colour_of(block->count));
	table_text(table, text_runs(block->count).s);
	table_text(table, phrase_text(&name));
	table_text(table, phrase_text(&place));
	table_text(table, phrase_text(&note));
	free(name.s);
	free(place.s);
	free(note.s);
}

void print_blocks(const struct coverage *coverage, enum format format, bool only_bare,
		  bool with_text)
{
	static const char * const keys[] = {
		"module", "function", "offset", "count", "saturated", "cold", "file", "line", "text"
	};
	struct columns columns = {};
	struct table *table;

	for (size_t i = 0; i < ARRAY_SIZE(keys) - !with_text; i++)
		columns_add(&columns, (struct column){ keys[i] });
	columns_add(&columns, (struct column){ NULL, "COUNT", COLUMN_RIGHT });
	columns_add(&columns, (struct column){ NULL, "BLOCK" });
	columns_add(&columns, (struct column){ NULL, "LINE", COLUMN_SHRINK | COLUMN_OPTIONAL });
	columns_add(&columns, NOTE_COLUMN);

	table = table_new(format, columns.list);
	for (size_t i = 0; i < coverage->nr_blocks; i++) {
		if (!only_bare || coverage->blocks[i].bare)
			print_block(table, &coverage->blocks[i], with_text);
	}
	table_finish(table);
}

static void print_line(const struct line *line, uint64_t number, const char *text, int width)
{
	const char *sequence = line ? colour_of(line->count) : NULL;

	printf("%s%*s%c %5" PRIu64 "%s%s%s\n", sequence ? colour(sequence) : "", width,
	       line ? text_runs(line->count).s : "", line && line->count && line->missed ? '*' : ' ',
	       number, *text ? "  " : "", text, sequence ? colour(COLOUR_OFF) : "");
}

/* The lines from @line up to @end are of one file. */
static void print_file(const struct line *line, const struct line *end, int width)
{
	struct source_file *file = line->place.file;
	uint64_t next = 1;

	printf("\n%s%s%s\n", colour(COLOUR_BOLD), file->shown, colour(COLOUR_OFF));
	for (; line < end; line++) {
		uint64_t number = line->place.line, last = number + CONTEXT;

		if (number > next + CONTEXT) {
			if (next > 1)
				printf("%*s  %5s\n", width, "", "...");
			next = number - CONTEXT;
		}
		if (line + 1 < end && last >= line[1].place.line)
			last = line[1].place.line - 1;

		for (; next <= last; next++) {
			const char *text = source_file_line(file, next);

			if (text || next == number)
				print_line(next == number ? line : NULL, next, text ?: "", width);
		}
	}
}

void print_source(const struct coverage *coverage)
{
	const struct line *end = coverage->lines + coverage->nr_lines, *next;
	uint32_t most = 0;

	for (const struct line *line = coverage->lines; line < end; line++) {
		if (line->place.file->has_function && line->count > most)
			most = line->count;
	}
	print_remark("How often each line ran; * if some of its code never did%s.",
		     most == KSLED_BLOCK_SATURATED ? ", >= if its count is saturated" : "");

	for (const struct line *line = coverage->lines; line < end; line = next) {
		for (next = line; next < end && next->place.file == line->place.file;)
			next++;
		if (line->place.file->has_function)
			print_file(line, next, (int)strlen(text_runs(most).s));
	}
}
