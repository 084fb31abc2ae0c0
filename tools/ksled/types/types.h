/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the types of a loaded module's functions, for a trace to store. */
#ifndef KSLED_TYPES_TYPES_H
#define KSLED_TYPES_TYPES_H

#include "ctype.h"
#include "search.h"

/**
 * struct type_search - where to look. All zeros means everywhere.
 * @sources: As --types says.
 * @where: For DWARF.
 * @vmlinux: The kernel's BTF, once it has been needed.
 * @searched_files: The last search has looked at @where, and said what is amiss with it.
 * @visitor: Is shown each function that is found, unless it is zero.
 */
struct type_search {
	enum { SOURCES_ALL, SOURCES_BTF, SOURCES_DWARF, SOURCES_NONE } sources;
	struct module_search where;
	struct btf *vmlinux;
	bool searched_files;
	struct type_visitor visitor;
};

/* Returns what the caller must free, or NULL. It then warns, if the types were asked for. */
void *types_find(struct type_search *search, const struct ksled_mod *mod, size_t *bytes);
void type_search_uninit(struct type_search *search);

#endif /* KSLED_TYPES_TYPES_H */
