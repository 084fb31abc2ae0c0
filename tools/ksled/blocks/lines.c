// SPDX-License-Identifier: GPL-2.0
/*
 * From the counts of blocks to those of lines and functions.
 *
 * A block has the line of its sled, and each line on which one of its statements
 * begins. Its other instructions may have been moved there, and prove nothing.
 */
#include <dwarf.h>

#include "lines.h"

struct walk {
	struct coverage *coverage;
	const struct image *image;
	struct block **blocks;
	size_t nr_blocks;
	const char *directory;		/* in which the unit was compiled */
	const struct block *entered;	/* the last that began a function */
};

static struct block *block_of(const struct walk *walk, const struct sled *sled)
{
	return sled && sled->index < walk->nr_blocks ? walk->blocks[sled->index] : NULL;
}

/* Code that the compiler made up has line 0. */
static struct place place_of(const struct walk *walk, Dwarf_Line *row)
{
	const char *name = dwarf_linesrc(row, NULL, NULL);
	int line;

	if (!name || dwarf_lineno(row, &line) || line <= 0)
		return (struct place){};
	return (struct place){ source_file_get(&walk->coverage->files, walk->directory, name), line };
}

static void add_line(struct coverage *coverage, struct place place, const struct block *block)
{
	coverage->lines = make_room(coverage->lines, coverage->nr_lines, sizeof(*coverage->lines));
	coverage->lines[coverage->nr_lines++] = (struct line) {
		place, block->owner, block->count, !block->count
	};
}

static void add_entry(struct walk *walk, struct place place, const struct block *block)
{
	struct coverage *coverage = walk->coverage;

	coverage->entries = make_room(coverage->entries, coverage->nr_entries,
				      sizeof(*coverage->entries));
	coverage->entries[coverage->nr_entries++] = (struct entry) {
		place, block->function, block->count
	};
	place.file->built = walk->image->file->written;
	place.file->has_function = true;
	walk->entered = block;
}

static void read_statement(struct walk *walk, Dwarf_Line *row, uint64_t address)
{
	const struct sled *sled = image_sled_for(walk->image, address);
	struct block *block = block_of(walk, sled);
	struct place place = block ? place_of(walk, row) : (struct place){};

	if (!place.file)
		return;
	add_line(walk->coverage, place, block);
	if (!block->place.file)
		block->place = place;
	if (!block->cold && address + block->offset_bytes == sled->address && block != walk->entered)
		add_entry(walk, place, block);
}

static void place_sleds(struct walk *walk, Dwarf_Line *row, uint64_t start, uint64_t end)
{
	const struct sled *last = image_next_sled(walk->image, end);

	for (const struct sled *sled = image_next_sled(walk->image, start); sled < last; sled++) {
		struct block *block = block_of(walk, sled);
		struct place place = block ? place_of(walk, row) : (struct place){};

		if (!place.file)
			continue;
		block->place = place;
		add_line(walk->coverage, place, block);
	}
}

/* Each row of a unit's line table lasts until the next. */
static void read_unit(struct walk *walk, Dwarf_Die *unit, Dwarf_Addr bias)
{
	Dwarf_Attribute attr;
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(unit, &rows, &count))
		return;
	walk->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attr));

	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		bool last, statement;
		Dwarf_Addr start, end;

		if (dwarf_lineendsequence(row, &last) || last || dwarf_lineaddr(row, &start) ||
		    dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end) ||
		    dwarf_linebeginstatement(row, &statement))
			continue;
		if (statement)
			read_statement(walk, row, start + bias);
		place_sleds(walk, row, start + bias, end + bias);
	}
}

void lines_add(struct coverage *coverage, const struct image *image, struct block **blocks,
	       size_t nr_blocks)
{
	struct walk walk = { coverage, image, blocks, nr_blocks };
	Dwarf_Addr bias;

	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(image->file->dwfl, unit, &bias));)
		read_unit(&walk, unit, bias);
}

static int compare_places(const struct place *a, const struct place *b)
{
	return a->file != b->file ? strcmp(a->file->path, b->file->path) :
				    compare_u64(a->line, b->line);
}

/* Of one function's blocks on a line, the busiest comes first. */
static int compare_lines(const void *a, const void *b)
{
	const struct line *x = a, *y = b;

	return compare_places(&x->place, &y->place) ?: compare_u64(x->owner, y->owner) ?:
	       compare_u64(y->count, x->count);
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return compare_places(&x->place, &y->place) ?: strcmp(x->function, y->function);
}

/* A line's count is that of its busiest block in each function that has a copy of it. */
static size_t merge_lines(struct line *lines, size_t count)
{
	struct line *sum = lines;

	qsort(lines, count, sizeof(*lines), compare_lines);
	for (const struct line *line = lines + 1; line < lines + count; line++) {
		if (compare_places(&line->place, &sum->place)) {
			*++sum = *line;
			continue;
		}
		if (line->owner != sum->owner)
			sum->count = add_counts(sum->count, line->count);
		sum->owner = line->owner;
		sum->missed |= line->missed;
	}
	return sum + 1 - lines;
}

/* A header's static function has a copy in each unit that did not inline it. */
static size_t merge_entries(struct entry *entries, size_t count)
{
	struct entry *sum = entries;

	qsort(entries, count, sizeof(*entries), compare_entries);
	for (const struct entry *entry = entries + 1; entry < entries + count; entry++) {
		if (compare_entries(entry, sum))
			*++sum = *entry;
		else
			sum->count = add_counts(sum->count, entry->count);
	}
	return sum + 1 - entries;
}

void lines_merge(struct coverage *coverage)
{
	if (coverage->nr_lines)
		coverage->nr_lines = merge_lines(coverage->lines, coverage->nr_lines);
	if (coverage->nr_entries)
		coverage->nr_entries = merge_entries(coverage->entries, coverage->nr_entries);
}
