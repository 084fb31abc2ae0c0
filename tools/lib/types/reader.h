/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a module's stored types. */
#ifndef KSLED_LIB_TYPES_READER_H
#define KSLED_LIB_TYPES_READER_H

#include "format.h"
#include "libksled.h"

/* One function's part of its module's types. */
struct prototype {
	const struct types_header *header;
	const struct enumerator *enumerators;
	const char *strings;
	struct signature signature;
	const struct value *result;	/* the arguments follow it */
};

/* The TYPES_FROM_* bits of @mod's types. */
uint32_t ksled__types_sources(const struct ksled_mod *mod);
/* @types is a module's, of @bytes, and may be NULL. Returns false if @func has none. */
bool ksled__prototype_find(struct prototype *proto, const void *types, size_t bytes,
			   const struct ksled_func *func);
/* The length of the identifier at @offset of @proto->strings, which is 0 if there is none. */
int ksled__prototype_name_len(const struct prototype *proto, uint32_t offset);
/* The enumerator of @value whose bits under @mask are @number, or NULL. */
const struct enumerator *ksled__prototype_enumerator(const struct prototype *proto,
						     const struct value *value, uint64_t number,
						     uint64_t mask);

#endif /* KSLED_LIB_TYPES_READER_H */
