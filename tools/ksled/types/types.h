/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the types of a loaded module's functions, for a trace to store. */
#ifndef KSLED_TYPES_TYPES_H
#define KSLED_TYPES_TYPES_H

#include "cli.h"

/**
 * struct type_search - where to look. All zeros means everywhere.
 * @without: TYPES_FROM_* bits of the sources not to use.
 * @files: Module files that the user has named.
 * @command: The command being recorded, or NULL. It may name the module's file.
 * @vmlinux: The kernel's BTF, once it has been needed.
 */
struct type_search {
	unsigned int without;
	struct strings files;
	char **command;
	struct btf *vmlinux;
};

void opt_type_sources(const struct opt *opt, const char *text);	/* &type_search.without */
void opt_debuginfo(const struct opt *opt, const char *text);	/* struct strings */

/* Returns what the caller must free, or NULL after a warning. */
void *types_find(struct type_search *search, const struct ksled_mod *mod, size_t *bytes);
void type_search_uninit(struct type_search *search);

#endif /* KSLED_TYPES_TYPES_H */
