/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that a module was loaded from, with its DWARF. */
#ifndef KSLED_TYPES_SEARCH_H
#define KSLED_TYPES_SEARCH_H

#include <time.h>

#include "symbols.h"

/**
 * struct module_search - where to look, before the installed file
 * @files: Module files that the user has named.
 * @command: The command being measured. It may name the module's file.
 * @unasked: The user has not asked for values, so nothing slow is to be tried in vain.
 * @quiet: An earlier search has said what is amiss with @files.
 */
struct module_search {
	struct strings files;
	char **command;
	bool unasked;
	bool quiet;
};

/* Such a file, while it is open. */
struct module_file {
	Dwfl_Module *dwfl;
	struct symbols symbols;
	time_t written;
};

void opt_debuginfo(const struct opt *opt, const char *text);	/* struct strings */

#define DEBUGINFO_OPTION(search)						\
	{ 0, "debuginfo", "FILE", "a module or vmlinux with DWARF; may be repeated",	\
	  opt_debuginfo, &(search)->files }

/* Pass each file that fits @mod to @use, until that returns true. Returns whether it did. */
bool module_search(const struct module_search *search, const struct ksled_mod *mod,
		   bool (*use)(void *ctx, const struct module_file *file), void *ctx);

#endif /* KSLED_TYPES_SEARCH_H */
