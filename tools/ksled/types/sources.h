/* SPDX-License-Identifier: GPL-2.0 */
/* What the two sources of types, BTF and DWARF, have in common. */
#ifndef KSLED_TYPES_SOURCES_H
#define KSLED_TYPES_SOURCES_H

#include "ctype.h"
#include "search.h"

/* What the compiler may have done to a function, going by its symbol. */
enum clone {
	CLONE_NONE,
	CLONE_SAME_RESULT,	/* arguments may be gone */
	CLONE_ANY,		/* the result too */
};

enum clone clone_of(const char *symbol);
/* The length of the name that a symbol has in the source. */
static inline size_t source_name_len(const char *symbol)
{
	return strcspn(symbol, ".");
}

/* For a signed integer: @base names its base type, and @offset is true of a loff_t. */
enum value_kind signed_kind(const char *base, bool offset);

/* Who gets what the sources find. */
struct collector {
	struct builder builder;
	struct type_visitor visitor;
};

/* The sources. Each does what it can, and says nothing if there is no such data. */
void types_from_btf(struct collector *collector, struct btf **vmlinux);
bool types_from_dwarf(void *collector, const struct module_file *file);

static inline void collector_show(const struct collector *collector, const struct declaration *declaration)
{
	if (collector->visitor.visit)
		collector->visitor.visit(collector->visitor.ctx, declaration);
}

#endif /* KSLED_TYPES_SOURCES_H */
