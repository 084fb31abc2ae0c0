// SPDX-License-Identifier: GPL-2.0
/* lcov's tracefile, as geninfo(1) describes it: a record for each source file. */
#include "coverage.h"

static void write_functions(FILE *out, const struct entry *first, const struct entry *end)
{
	size_t hit = 0;

	for (const struct entry *entry = first; entry < end; entry++)
		fprintf(out, "FN:%" PRIu32 ",%s\n", entry->place.line, entry->function);
	for (const struct entry *entry = first; entry < end; entry++) {
		fprintf(out, "FNDA:%" PRIu32 ",%s\n", entry->count, entry->function);
		hit += !!entry->count;
	}
	fprintf(out, "FNF:%td\nFNH:%zu\n", end - first, hit);
}

static void write_lines(FILE *out, const struct line *first, const struct line *end)
{
	size_t hit = 0;

	for (const struct line *line = first; line < end; line++) {
		fprintf(out, "DA:%" PRIu32 ",%" PRIu32 "\n", line->place.line, line->count);
		hit += !!line->count;
	}
	fprintf(out, "LF:%td\nLH:%zu\n", end - first, hit);
}

/* Each entry's line is among the lines, and both are in the same order. */
void write_lcov(const struct coverage *coverage, FILE *out)
{
	const struct entry *entry = coverage->entries;
	const struct line *line = coverage->lines;

	while (line < coverage->lines + coverage->nr_lines) {
		const struct source_file *file = line->place.file;
		const struct entry *first_entry = entry;
		const struct line *first_line = line;

		while (entry < coverage->entries + coverage->nr_entries && entry->place.file == file)
			entry++;
		while (line < coverage->lines + coverage->nr_lines && line->place.file == file)
			line++;

		/* The format has no way to quote a line break. */
		fprintf(out, "TN:\nSF:%s\n", strpbrk(file->path, "\r\n") ? file->shown : file->path);
		write_functions(out, first_entry, entry);
		write_lines(out, first_line, line);
		fputs("end_of_record\n", out);
	}
}
