// SPDX-License-Identifier: GPL-2.0
/*
 * The source line of each op, from DWARF.
 *
 * A test often lies in a helper from a header, such as list_empty(). Its line there says
 * nothing of which error is meant, so the line is that of its caller in a .c file.
 */
#include <search.h>

#include "array.h"
#include "capture.h"
#include "print/units.h"
#include "types/dies.h"
#include "uapi/ksled.h"

#define MAX_INLINE_DEPTH	64
#define OFFSET_MASK		((1U << KSLED_POSITION_PART_SHIFT) - 1)

struct source_line {
	const char *file;
	uint32_t line;
};

/* Code from @start to @end has been inlined by this call. Those that are inside it come later. */
struct inlined {
	Dwarf_Addr start, end;
	struct source_line call;
};

struct known_file {
	uint32_t offset;
	char name[];
};

/**
 * struct finder - the search of one file
 * @capture: Gets the lines.
 * @file: Which.
 * @files: For tsearch(): the names that are among the capture's strings.
 * @unit: The one that is being read.
 * @bias: What its addresses lack.
 * @inlined: The calls in the function that is being read.
 * @nr_inlined: Their number.
 */
struct finder {
	struct capture *capture;
	const struct module_file *file;
	void *files;
	Dwarf_Die *unit;
	Dwarf_Addr bias;
	struct inlined *inlined;
	size_t nr_inlined;
};

static bool is_header(const char *file)
{
	const char *dot = strrchr(file, '.');

	return dot && !strcmp(dot, ".h");
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct known_file *)a)->name, ((const struct known_file *)b)->name);
}

/* A relative name starts from the folder in which its unit was compiled. */
static uint32_t offset_of_file(struct finder *finder, const char *given)
{
	Dwarf_Attribute attr;
	const char *folder = dwarf_formstring(dwarf_attr(finder->unit, DW_AT_comp_dir, &attr));
	struct known_file *known, **found;
	struct phrase path = {};

	if (*given != '/' && folder && *folder == '/')
		phrase_add(&path, "", "%s", folder);
	phrase_add(&path, "/", "%s", given);
	known = zalloc(1, sizeof(*known) + strlen(path.s) + 1);
	memcpy(known->name, path.s, strlen(path.s));
	free(path.s);

	found = must(tsearch(known, &finder->files, compare_files));
	if (*found != known) {
		free(known);
		return (*found)->offset;
	}
	known->offset = ftell(finder->capture->strings);
	fwrite(known->name, strlen(known->name) + 1, 1, finder->capture->strings);
	return known->offset;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void list_inlined(struct finder *finder, Dwarf_Die *parent, Dwarf_Files *files, int depth)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die child;

	for_each_child(&child, parent) {
		struct source_line call = {};
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine)
			call = (struct source_line) {
				dwarf_filesrc(files, number_of(&child, DW_AT_call_file, 0), NULL, NULL),
				number_of(&child, DW_AT_call_line, 0)
			};
		for (ptrdiff_t at = 0; call.file && (at = dwarf_ranges(&child, at, &base, &start, &end)) > 0;) {
			finder->inlined = make_room(finder->inlined, finder->nr_inlined, sizeof(struct inlined));
			finder->inlined[finder->nr_inlined++] = (struct inlined){ start, end, call };
		}
		if ((call.file || tag == DW_TAG_lexical_block) && depth < MAX_INLINE_DEPTH)
			list_inlined(finder, &child, files, depth + 1);
	}
}

static struct source_line line_at(const struct finder *finder, Dwarf_Addr address)
{
	Dwarf_Line *row = dwarf_getsrc_die(finder->unit, address);
	struct source_line found = { row ? dwarf_linesrc(row, NULL, NULL) : NULL };
	int line;

	if (!found.file || dwarf_lineno(row, &line) || line <= 0)
		return (struct source_line){};
	found.line = line;
	for (size_t i = finder->nr_inlined; i-- && is_header(found.file);) {
		if (address >= finder->inlined[i].start && address < finder->inlined[i].end)
			found = finder->inlined[i].call;
	}
	return found;
}

/* @starts has the address of the function, and that of its cold part or 0. */
static void place_ops(struct finder *finder, const struct body *body, const Dwarf_Addr *starts)
{
	struct op *op = finder->capture->ops + body->first_op;
	struct source_line last = {};
	uint32_t file = 0;

	for (uint32_t left = body->nr_ops; left--; op++) {
		uint32_t part = op->position >> KSLED_POSITION_PART_SHIFT;
		struct source_line found;

		if (part > 1 || (part && !starts[part]))
			continue;
		found = line_at(finder, starts[part] + (op->position & OFFSET_MASK));
		if (!found.line)
			continue;
		if (found.file != last.file)
			file = offset_of_file(finder, found.file);
		last = found;
		op->file = file;
		op->line = found.line;
	}
}

static int compare_body(const void *id, const void *body)
{
	return compare_u64(*(const uint32_t *)id, ((const struct body *)body)->function);
}

static const struct body *body_of(const struct finder *finder, const struct symbol *symbol)
{
	const struct capture *capture = finder->capture;

	return symbol ? bsearch(&ksled_mod_func(capture->mod, symbol->index)->id, capture->bodies,
				capture->nr_bodies, sizeof(struct body), compare_body) : NULL;
}

static int read_function(Dwarf_Die *function, void *ctx)
{
	Dwarf_Addr base, start, end, starts[2] = {};
	const struct body *body = NULL, *here;
	struct finder *finder = ctx;
	Dwarf_Files *files;
	int ranges = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0; ranges++) {
		here = body_of(finder, symbols_at(&finder->file->symbols, start + finder->bias));
		body = body ?: here;
		starts[!here] = start;
	}
	if (!body || dwarf_getsrcfiles(finder->unit, &files, NULL))
		return DWARF_CB_OK;
	starts[1] = ranges == 2 ? starts[1] : 0;
	finder->nr_inlined = 0;
	list_inlined(finder, function, files, 0);
	place_ops(finder, body, starts);
	return DWARF_CB_OK;
}

static bool is_wanted(const void *finder, const struct symbol *symbol)
{
	return body_of(finder, symbol);
}

bool code_find_lines(void *capture, const struct module_file *file)
{
	struct finder finder = { capture, file };

	while ((finder.unit = dwfl_module_nextcu(file->dwfl, finder.unit, &finder.bias))) {
		if (symbols_any_in(&file->symbols, finder.unit, finder.bias, is_wanted, &finder))
			dwarf_getfuncs(finder.unit, read_function, &finder, 0);
	}
	tdestroy(finder.files, free);
	free(finder.inlined);
	return true;
}
