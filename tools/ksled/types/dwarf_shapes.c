// SPDX-License-Identifier: GPL-2.0
/* The shapes and members of types, from DWARF. */
#include <limits.h>
#include <string.h>

#include "ctype.h"
#include "dies.h"

static bool same_definition(Dwarf_Die *a, Dwarf_Die *b)
{
	return number_of(a, DW_AT_byte_size, 0) == number_of(b, DW_AT_byte_size, 0) &&
	       number_of(a, DW_AT_decl_line, 0) == number_of(b, DW_AT_decl_line, 0) &&
	       !strcmp(basename(dwarf_decl_file(a) ?: ""), basename(dwarf_decl_file(b) ?: ""));
}

/* A structure that one unit only declares may be defined by another, unless two disagree. */
static void find_definition(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
	Dwarf_Die top, child, found = *die;
	Dwarf_CU *unit = NULL;

	while (name && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL)) {
		for_each_child(&child, &top) {
			if (dwarf_tag(&child) != dwarf_tag(die) || dwarf_hasattr(&child, DW_AT_declaration) ||
			    strcmp(dwarf_diename(&child) ?: "", name))
				continue;
			if (found.addr != die->addr && !same_definition(&found, &child))
				return;
			found = child;
		}
	}
	*die = found;
}

/* One entry has all the dimensions of an array. @type->id says how many have been passed. */
static void describe_array(struct shape *shape, const struct ctype *type)
{
	Dwarf_Die array = shape->inner.die, range;
	struct ctype element = ctype_from_dwarf(&array);
	uint32_t dimensions = 0;

	shape->kind = SHAPE_ARRAY;
	shape->bytes = shape_of(&element).bytes;
	for_each_child(&range, &array) {
		uint64_t count = number_of(&range, DW_AT_count, number_of(&range, DW_AT_upper_bound, -1) + 1);

		if (dwarf_tag(&range) != DW_TAG_subrange_type || dimensions++ < type->id)
			continue;
		shape->bytes *= count;
		if (dimensions == type->id + 1)
			shape->count = count;
	}
	if (dimensions > type->id + 1)
		shape->inner.id = type->id + 1;
	else
		shape->inner = element;
}

static void describe_number(struct shape *shape, Dwarf_Die *die, bool renamed)
{
	Dwarf_Word encoding = number_of(die, DW_AT_encoding, 0);
	Dwarf_Die base;

	if (dwarf_tag(die) == DW_TAG_enumeration_type) {
		if (!encoding && follow(die, DW_AT_type, &base) && !dwarf_peel_type(&base, &base))
			encoding = number_of(&base, DW_AT_encoding, 0);
		shape->kind = SHAPE_ENUM;
	} else if (encoding == DW_ATE_boolean) {
		shape->kind = SHAPE_BOOL;
	} else if (encoding >= DW_ATE_signed && encoding <= DW_ATE_unsigned_char) {
		shape->kind = SHAPE_INTEGER;
		shape->is_char = shape->bytes == 1 && !renamed;
	}
	shape->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static struct shape dwarf_shape(const struct ctype *type)
{
	struct shape shape = { SHAPE_VOID, "", .inner = *type };
	Dwarf_Die *die = &shape.inner.die;
	bool renamed = false;

	for (int i = 0; die->addr && is_alias(dwarf_tag(die)); i++) {
		renamed |= dwarf_tag(die) == DW_TAG_typedef;
		if (i == MAX_TYPE_DEPTH || !follow(die, DW_AT_type, die))
			return shape;
	}
	if (!die->addr)
		return shape;
	if (dwarf_hasattr(die, DW_AT_declaration))
		find_definition(die);
	shape.kind = SHAPE_OTHER;
	shape.name = dwarf_diename(die) ?: "";
	shape.bytes = number_of(die, DW_AT_byte_size, 0);

	switch (dwarf_tag(die)) {
	case DW_TAG_pointer_type:
		shape.kind = SHAPE_POINTER;
		shape.bytes = sizeof(uint64_t);
		shape.inner = ctype_from_dwarf(die);
		break;
	case DW_TAG_array_type:
		describe_array(&shape, type);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		shape.kind = SHAPE_RECORD;
		shape.is_union = dwarf_tag(die) == DW_TAG_union_type;
		break;
	default:
		describe_number(&shape, die, renamed);
	}
	return shape;
}

/* Before version 4, a bit field is placed by its distance from the top of the word that holds it. */
static struct part member_of(Dwarf_Die *die)
{
	struct part part = {
		dwarf_diename(die) ?: "", CHAR_BIT * number_of(die, DW_AT_data_member_location, 0),
		number_of(die, DW_AT_bit_size, 0), ctype_from_dwarf(die),
	};

	if (dwarf_hasattr(die, DW_AT_bit_offset))
		part.number += CHAR_BIT * number_of(die, DW_AT_byte_size, shape_of(&part.type).bytes) -
			       number_of(die, DW_AT_bit_offset, 0) - part.bits;
	part.number = number_of(die, DW_AT_data_bit_offset, part.number);
	return part;
}

static bool dwarf_each_part(const struct ctype *type, bool (*take)(void *ctx, const struct part *part),
			    void *ctx)
{
	Dwarf_Die parent = type->die, child;
	struct part part;

	for_each_child(&child, &parent) {
		if (dwarf_tag(&child) == DW_TAG_member)
			part = member_of(&child);
		else if (dwarf_tag(&child) == DW_TAG_enumerator)
			part = (struct part){ dwarf_diename(&child) ?: "",
					      number_of(&child, DW_AT_const_value, 0) };
		else
			continue;
		if (take(ctx, &part))
			return true;
	}
	return false;
}

struct ctype ctype_from_dwarf(Dwarf_Die *owner)
{
	static const struct ctype_ops ops = { dwarf_shape, dwarf_each_part };
	struct ctype type = { &ops };

	if (!follow(owner, DW_AT_type, &type.die))
		type.die.addr = NULL;
	return type;
}
