// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a module's stored types. They come from a file, so each index is checked
 * where it is used. A function whose types make no sense has none.
 */
#include <ctype.h>

#include "types/reader.h"

static const struct types_header *header_of(const void *types, size_t bytes)
{
	const struct types_header *h = types;

	if (bytes < sizeof(*h) || h->version != TYPES_VERSION ||
	    bytes != sizeof(*h) + h->nr_enumerators * sizeof(struct enumerator) +
		     h->nr_signatures * sizeof(struct signature) +
		     h->nr_values * sizeof(struct value) + h->string_bytes)
		return NULL;
	return h;
}

bool ksled__prototype_find(struct prototype *proto, const void *types, size_t bytes,
		    const struct ksled_func *func)
{
	uint32_t index = func->id - ksled_mod_func(func->mod, 0)->id;
	const struct types_header *h = header_of(types, bytes);
	const struct signature *signatures;
	const struct value *values;

	if (!h || index >= h->nr_signatures)
		return false;
	proto->header = h;
	proto->enumerators = (const void *)(h + 1);
	signatures = (const void *)(proto->enumerators + h->nr_enumerators);
	values = (const void *)(signatures + h->nr_signatures);
	proto->strings = (const void *)(values + h->nr_values);
	proto->signature = signatures[index];

	if (!(proto->signature.flags & SIGNATURE_TYPED) ||
	    (uint64_t)proto->signature.result + proto->signature.nr_args >= h->nr_values)
		return false;
	proto->result = values + proto->signature.result;
	return true;
}

uint32_t ksled__types_sources(const struct ksled_mod *mod)
{
	const struct types_header *header = header_of(mod->types, mod->types_bytes);

	return header ? header->sources & (TYPES_FROM_BTF | TYPES_FROM_DWARF) : 0;
}

int ksled__prototype_name_len(const struct prototype *proto, uint32_t offset)
{
	uint32_t end = offset;

	while (end < proto->header->string_bytes && isascii(proto->strings[end]) &&
	       (isalnum(proto->strings[end]) || proto->strings[end] == '_'))
		end++;
	return (int)(end - offset);
}

const struct enumerator *ksled__prototype_enumerator(const struct prototype *proto,
						     const struct value *value, uint64_t number,
						     uint64_t mask)
{
	uint64_t end = (uint64_t)value->first_enumerator + value->nr_enumerators;

	for (uint64_t i = value->first_enumerator; i < end && i < proto->header->nr_enumerators; i++) {
		if ((proto->enumerators[i].number & mask) == number)
			return &proto->enumerators[i];
	}
	return NULL;
}
