/* SPDX-License-Identifier: GPL-2.0 */
/* What "ksled blocks" has found, by block and by source line. It outlives the device. */
#ifndef KSLED_BLOCKS_COVERAGE_H
#define KSLED_BLOCKS_COVERAGE_H

#include "files.h"
#include "types/search.h"
#include "print/table.h"

/* A line of source. @file is NULL if it is not known. */
struct place {
	struct source_file *file;
	uint32_t line;
};

/**
 * struct block - a counted block, summed over the loads of one build of a module
 * @module: The module's name.
 * @function: Its function's symbol.
 * @label: That function as people see it.
 * @owner: A number that the blocks of that function share, and no others.
 * @offset_bytes: As in &struct ksled_block.
 * @count: Likewise.
 * @cold: Likewise.
 * @bare: Its module has no debug information.
 * @place: The line of its sled.
 */
struct block {
	char *module;
	char *function;
	char *label;
	uint32_t owner;
	int32_t offset_bytes;
	uint32_t count;
	bool cold;
	bool bare;
	struct place place;
};

/**
 * struct line - how often a line ran
 * @place: Which.
 * @owner: Until lines_merge(): that of the block that has code of this line.
 * @count: How often.
 * @missed: Some of its code never ran.
 */
struct line {
	struct place place;
	uint32_t owner;
	uint32_t count;
	bool missed;
};

/* How often a function was entered, and where it begins. */
struct entry {
	struct place place;
	const char *function;
	uint32_t count;
};

/* @lines and @entries are in the order of their files, and then of their lines. */
struct coverage {
	struct block *blocks;
	size_t nr_blocks;
	struct line *lines;
	size_t nr_lines;
	struct entry *entries;
	size_t nr_entries;
	struct source_files files;
};

static inline uint32_t add_counts(uint32_t a, uint32_t b)
{
	return __builtin_add_overflow(a, b, &a) ? KSLED_BLOCK_SATURATED : a;
}

/* Warns of each module that has no debug information. */
void coverage_gather(struct coverage *coverage, const struct ksled_device *device,
		     const struct ksled_counting *counting, const struct module_search *search,
		     bool with_module);
void coverage_uninit(struct coverage *coverage);

/* A row for each block, or only for those that are bare. @with_text adds its line's text. */
void print_blocks(const struct coverage *coverage, enum format format, bool only_bare,
		  bool with_text);
void print_source(const struct coverage *coverage);
void write_lcov(const struct coverage *coverage, FILE *out);

#endif /* KSLED_BLOCKS_COVERAGE_H */
