// SPDX-License-Identifier: GPL-2.0
/* The shapes and members of types, from BTF. */
#include <bpf/btf.h>
#include <string.h>

#include "ctype.h"

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static bool same_members(const struct btf *btf, const struct btf_type *a, const struct btf_type *b)
{
	if (a->size != b->size || btf_vlen(a) != btf_vlen(b))
		return false;
	for (uint32_t i = 0; i < btf_vlen(a); i++) {
		if (btf_member_bit_offset(a, i) != btf_member_bit_offset(b, i) ||
		    strcmp(name_at(btf, btf_members(a)[i].name_off), name_at(btf, btf_members(b)[i].name_off)))
			return false;
	}
	return true;
}

/* A structure that some file only declares is defined by another, unless two disagree. */
static uint32_t definition_of(const struct btf *btf, uint32_t id)
{
	const struct btf_type *t = btf__type_by_id(btf, id), *other;
	uint32_t found = id;

	for (uint32_t i = 1; t && btf_is_fwd(t) && (other = btf__type_by_id(btf, i)); i++) {
		if (btf_kind(other) != (btf_kflag(t) ? BTF_KIND_UNION : BTF_KIND_STRUCT) ||
		    strcmp(name_at(btf, other->name_off), name_at(btf, t->name_off)))
			continue;
		if (found != id && !same_members(btf, btf__type_by_id(btf, found), other))
			return id;
		found = i;
	}
	return found;
}

static bool has_signed_enums(const struct btf *btf)
{
	const struct btf_type *t;

	for (uint32_t i = 1; (t = btf__type_by_id(btf, i)); i++) {
		if (btf_is_enum(t) && btf_kflag(t))
			return true;
	}
	return false;
}

/* Older BTF does not say whether an enum is signed. */
static bool enum_is_signed(const struct btf *btf, const struct btf_type *t)
{
	for (uint32_t i = 0; btf_is_enum(t) && t->size <= sizeof(int) && i < btf_vlen(t); i++) {
		if (btf_enum(t)[i].val < 0)
			return btf_kflag(t) || !has_signed_enums(btf);
	}
	return btf_kflag(t);
}

static struct shape btf_shape(const struct ctype *type)
{
	const struct btf *btf = type->btf;
	const struct btf_type *t = btf__type_by_id(btf, type->id);
	struct shape shape = { SHAPE_OTHER, "", .inner = *type };
	bool renamed = false;
	int64_t bytes;

	for (int i = 0; i < MAX_TYPE_DEPTH && t && (btf_is_mod(t) || btf_is_typedef(t)); i++) {
		renamed |= btf_is_typedef(t);
		shape.inner.id = t->type;
		t = btf__type_by_id(btf, t->type);
	}
	shape.inner.id = definition_of(btf, shape.inner.id);
	t = btf__type_by_id(btf, shape.inner.id);
	if (!t)
		return shape;
	bytes = btf__resolve_size(btf, shape.inner.id);
	shape.bytes = bytes > 0 ? bytes : 0;
	shape.name = name_at(btf, t->name_off);

	if (btf_is_void(t)) {
		shape.kind = SHAPE_VOID;
	} else if (btf_is_ptr(t)) {
		shape.kind = SHAPE_POINTER;
		shape.inner.id = t->type;
	} else if (btf_is_array(t)) {
		shape.kind = SHAPE_ARRAY;
		shape.count = btf_array(t)->nelems;
		shape.inner.id = btf_array(t)->type;
	} else if (btf_is_composite(t) || btf_is_fwd(t)) {
		shape.kind = SHAPE_RECORD;
		shape.is_union = btf_is_union(t);
	} else if (btf_is_any_enum(t)) {
		shape.kind = SHAPE_ENUM;
		shape.is_signed = enum_is_signed(btf, t);
	} else if (btf_is_int(t)) {
		shape.kind = btf_int_encoding(t) & BTF_INT_BOOL ? SHAPE_BOOL : SHAPE_INTEGER;
		shape.is_signed = btf_int_encoding(t) & BTF_INT_SIGNED;
		shape.is_char = shape.kind == SHAPE_INTEGER && t->size == 1 && !renamed;
	}
	return shape;
}

static struct part part_at(const struct ctype *type, const struct btf_type *t, uint32_t i)
{
	const struct btf *btf = type->btf;

	if (btf_is_enum(t))
		return (struct part){ name_at(btf, btf_enum(t)[i].name_off), btf_enum(t)[i].val };
	if (btf_is_enum64(t))
		return (struct part){ name_at(btf, btf_enum64(t)[i].name_off),
				      btf_enum64_value(btf_enum64(t) + i) };
	return (struct part){ name_at(btf, btf_members(t)[i].name_off), btf_member_bit_offset(t, i),
			      btf_member_bitfield_size(t, i), ctype_from_btf(btf, btf_members(t)[i].type) };
}

static bool btf_each_part(const struct ctype *type, bool (*take)(void *ctx, const struct part *part),
			  void *ctx)
{
	const struct btf_type *t = btf__type_by_id(type->btf, type->id);

	/* Without ENUM64, the enumerators of a long enum have been cut to 32 bits. */
	if (!(btf_is_composite(t) || btf_is_any_enum(t)) || (btf_is_enum(t) && t->size > sizeof(int)))
		return false;
	for (uint32_t i = 0; i < btf_vlen(t); i++) {
		struct part part = part_at(type, t, i);

		if (take(ctx, &part))
			return true;
	}
	return false;
}

struct ctype ctype_from_btf(const struct btf *btf, uint32_t id)
{
	static const struct ctype_ops ops = { btf_shape, btf_each_part };

	return (struct ctype){ &ops, btf, id };
}
