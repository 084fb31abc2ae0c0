/* SPDX-License-Identifier: GPL-2.0 */
/* What the file of a loaded module says about its text, at the addresses it got. */
#ifndef _SOAK_KO_H
#define _SOAK_KO_H

#include <libelf.h>
#include <stdbool.h>

struct ko_function {
	unsigned long addr, size;
	const char *name;
	unsigned long entry;	/* its fentry site, or 0 */
};

struct ko_site {
	unsigned long addr;
	const char *section;
};

/* One of objtool's lists. Sites in init text, which is gone, are only counted. */
struct ko_sites {
	struct ko_site *sorted;
	size_t count, in_init;
};

struct ko {
	Elf *elf;
	unsigned long text_start, text_end;
	/* Sorted by address, with aliases. */
	struct ko_function *functions;
	size_t nr_functions;
	struct ko_sites returns, entries;
};

void ko_read(struct ko *ko, const char *path, const char *module);
void ko_free(struct ko *ko);
/* NULL if no symbol covers @addr. */
struct ko_function *ko_function_at(const struct ko *ko, unsigned long addr);
struct ko_site *ko_site_at(const struct ko_sites *sites, unsigned long addr);

#endif /* _SOAK_KO_H */
