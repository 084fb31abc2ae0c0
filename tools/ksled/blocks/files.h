/* SPDX-License-Identifier: GPL-2.0 */
/* The source files that a module's DWARF names, and their text. */
#ifndef KSLED_BLOCKS_FILES_H
#define KSLED_BLOCKS_FILES_H

#include <time.h>

#include "cli.h"

/**
 * struct source_file - one file, by however many names
 * @path: Without links or "..", if the file is on this machine.
 * @shown: The same, fit to print.
 * @has_function: A counted function begins in it. In others, code is only inlined.
 * @built: With @has_function: when that module's file was written.
 * @changed: When this file was, or 0 if it is not here.
 * @opened: @text has been read, or could not be.
 * @text: Its lines, fit to print.
 */
struct source_file {
	char *path;
	char *shown;
	bool has_function;
	time_t built;
	time_t changed;
	bool opened;
	struct strings text;
};

/* All zeros is an empty set. */
struct source_files {
	struct source_file **list;
	size_t count;
	void *names;
};

/* A relative @name is in @directory, which may be NULL. */
struct source_file *source_file_get(struct source_files *files, const char *directory,
				    const char *name);
/* The text of a line, counting from 1; NULL if the file has no such line or cannot be read. */
const char *source_file_line(struct source_file *file, uint64_t line);
void source_files_uninit(struct source_files *files);

#endif /* KSLED_BLOCKS_FILES_H */
