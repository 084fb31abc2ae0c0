/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a loaded module's functions in its file. */
#ifndef KSLED_TYPES_SYMBOLS_H
#define KSLED_TYPES_SYMBOLS_H

#include <elfutils/libdwfl.h>

#include "cli.h"

struct symbol {
	const char *name;
	uint64_t bytes;
	bool init;
	uint64_t address;	/* in the file, as libdwfl has laid it out */
	uint32_t section;
	uint32_t index;		/* in the loaded module */
};

struct symbols {
	struct symbol *list;	/* by address; the caller frees it */
	size_t count;
};

/* Returns false if @file is not the one that @mod was loaded from. */
bool symbols_match(struct symbols *symbols, Dwfl_Module *file, const struct ksled_mod *mod);
/* The same for the kernel, in a file where its _text is at @text. */
void symbols_place(struct symbols *symbols, const struct ksled_mod *kernel, uint64_t text);
/* The first at @address or after it. It may be the end of the list. */
const struct symbol *symbols_from(const struct symbols *symbols, uint64_t address);
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address);
/* The kernel has thousands of units, and few of its functions may have been asked for. */
bool symbols_any_in(const struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr bias,
		    bool (*wanted)(const void *ctx, const struct symbol *symbol), const void *ctx);

#endif /* KSLED_TYPES_SYMBOLS_H */
