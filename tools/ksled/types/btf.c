// SPDX-License-Identifier: GPL-2.0
/*
 * Signatures from the BTF of the kernel or of a loaded module.
 *
 * BTF knows functions by name alone, and gives the prototype in the source. So
 * it cannot type namesakes, nor a clone's arguments.
 */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <limits.h>
#include <unistd.h>

#include "sources.h"

#define BTF_DIR		"/sys/kernel/btf/"

/* A name in the source, and the one function on either side that bears it. */
struct candidate {
	const char *name;
	uint32_t len;
	uint32_t index;
	uint32_t proto;
	bool ambiguous;
};

struct source {
	struct builder *builder;
	const struct collector *collector;
	const struct btf *btf;
	struct candidate *candidates;
	size_t count;
};

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

/* Look through qualifiers and typedefs. */
static const struct btf_type *resolve(const struct btf *btf, uint32_t id, bool *offset)
{
	const struct btf_type *t = btf__type_by_id(btf, id);

	for (int i = 0; i < MAX_TYPE_DEPTH && t && (btf_is_mod(t) || btf_is_typedef(t)); i++) {
		if (offset && !strcmp(name_at(btf, t->name_off), "loff_t"))
			*offset = true;
		t = btf__type_by_id(btf, t->type);
	}
	return t;
}

/* Whether the type, placed @bits into an aggregate, holds only aligned integers. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool is_regular(const struct btf *btf, uint32_t id, uint64_t bits, int depth)
{
	const struct btf_type *t = resolve(btf, id, NULL);
	int64_t bytes = btf__resolve_size(btf, id);

	if (!t || depth > MAX_TYPE_DEPTH)
		return false;
	if (btf_is_array(t))
		return is_regular(btf, btf_array(t)->type, bits, depth + 1);
	if (!btf_is_composite(t))
		return (btf_is_int(t) || btf_is_any_enum(t) || btf_is_ptr(t)) && bytes > 0 &&
		       !(bits % (bytes * CHAR_BIT));

	for (uint32_t i = 0; i < btf_vlen(t); i++) {
		if (!btf_member_bitfield_size(t, i) &&
		    !is_regular(btf, btf_members(t)[i].type, bits + btf_member_bit_offset(t, i),
				depth + 1))
			return false;
	}
	return true;
}

static void read_enum(const struct source *src, const struct btf_type *t, struct type *type)
{
	if (!ksled__builder_enum(src->builder, t, type))
		return;
	for (uint32_t i = 0; i < btf_vlen(t); i++) {
		if (btf_is_enum(t))
			ksled__builder_enumerator(src->builder, t, type,
					   name_at(src->btf, btf_enum(t)[i].name_off),
					   btf_enum(t)[i].val);
		else
			ksled__builder_enumerator(src->builder, t, type,
					   name_at(src->btf, btf_enum64(t)[i].name_off),
					   btf_enum64_value(btf_enum64(t) + i));
	}
}

/* Two strings are more often a name and a value than things to compare. */
static bool is_character(const struct btf *btf, uint32_t id)
{
	const struct btf_type *t = resolve(btf, id, NULL);

	return t && btf_is_int(t) && t->size == 1;
}

static struct type read_type(const struct source *src, uint32_t id)
{
	bool offset = false;
	const struct btf_type *t = resolve(src->btf, id, &offset);
	int64_t bytes = btf__resolve_size(src->btf, id);
	struct type type = { VALUE_UNKNOWN, bytes > 0 ? bytes : 0 };

	if (!t)
		return type;
	if (btf_is_void(t)) {
		type.kind = VALUE_VOID;
	} else if (btf_is_ptr(t)) {
		const struct btf_type *pointee = btf__type_by_id(src->btf, t->type);

		type.kind = VALUE_POINTER;
		if (pointee && btf_is_const(pointee) && !is_character(src->btf, t->type))
			type.constant = (uintptr_t)pointee;
	} else if (btf_is_composite(t)) {
		type.kind = VALUE_AGGREGATE;
		type.irregular = !is_regular(src->btf, id, 0, 0);
	} else if (btf_is_enum(t) && type.bytes > sizeof(int)) {
		/* Without ENUM64, its enumerators have been cut to 32 bits. */
		type.kind = VALUE_UNSIGNED;
	} else if (btf_is_any_enum(t)) {
		read_enum(src, t, &type);
	} else if (btf_is_int(t) && btf_int_encoding(t) & BTF_INT_SIGNED) {
		type.kind = signed_kind(name_at(src->btf, t->name_off), offset);
	} else if (btf_is_int(t)) {
		type.kind = btf_int_encoding(t) & BTF_INT_BOOL ? VALUE_BOOL : VALUE_UNSIGNED;
	}
	return type;
}

static void read_function(const struct source *src, const struct candidate *candidate)
{
	static const unsigned int flags[] = {
		[CLONE_NONE] = SIGNATURE_ARGS,
		[CLONE_ANY] = SIGNATURE_DOUBTFUL,
	};
	const struct btf_type *proto = btf__type_by_id(src->btf, candidate->proto);
	enum clone clone = clone_of(candidate->name);
	struct declaration declaration;
	struct type type;

	if (!proto || !btf_is_func_proto(proto))
		return;
	type = read_type(src, proto->type);
	ksled__builder_function(src->builder, candidate->index, &type, flags[clone]);
	src->builder->header.sources |= TYPES_FROM_BTF;
	declaration.func = ksled_mod_func(src->builder->mod, candidate->index);
	declaration.result = ctype_from_btf(src->btf, proto->type);
	declaration.has_result = clone != CLONE_ANY;
	declaration.has_parameters = clone == CLONE_NONE;
	declaration.count = 0;

	for (uint32_t i = 0; clone == CLONE_NONE && i < btf_vlen(proto); i++) {
		const struct btf_param *param = btf_params(proto) + i;

		if (!param->type) {
			src->builder->current->flags |= SIGNATURE_VARIADIC;
			break;
		}
		type = read_type(src, param->type);
		ksled__builder_arg(src->builder, name_at(src->btf, param->name_off), &type);
		declaration_add(&declaration, src->builder, name_at(src->btf, param->name_off),
				ctype_from_btf(src->btf, param->type));
	}
	collector_show(src->collector, &declaration);
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return compare_u64(x->len, y->len) ?: memcmp(x->name, y->name, x->len);
}

/* The parts that the compiler splits off a function do not make its name ambiguous. */
static void list_candidates(struct source *src)
{
	const struct ksled_mod *mod = src->builder->mod;
	struct candidate *list = zalloc(mod->nr_funcs, sizeof(*list));
	size_t count = 0;

	for (uint32_t i = 0; i < mod->nr_funcs; i++) {
		const char *name = ksled_mod_func(mod, i)->name;

		if (!strstr(name, ".cold") && !strstr(name, ".part."))
			list[count++] = (struct candidate){ name, source_name_len(name), i };
	}
	qsort(list, count, sizeof(*list), compare_candidates);

	src->candidates = list;
	for (size_t i = 0; i < count; i++) {
		if (src->count && !compare_candidates(&list[src->count - 1], &list[i]))
			list[src->count - 1].ambiguous = true;
		else
			list[src->count++] = list[i];
	}
}

static void match_candidates(struct source *src, uint32_t first_id)
{
	for (uint32_t id = first_id; id < btf__type_cnt(src->btf); id++) {
		const struct btf_type *t = btf__type_by_id(src->btf, id);
		struct candidate key, *found;

		if (!btf_is_func(t))
			continue;
		key.name = name_at(src->btf, t->name_off);
		key.len = source_name_len(key.name);
		found = bsearch(&key, src->candidates, src->count, sizeof(key), compare_candidates);
		if (!found)
			continue;
		found->ambiguous |= found->proto != 0;
		found->proto = t->type;
	}
}

void types_from_btf(struct collector *collector, struct btf **vmlinux)
{
	struct builder *builder = &collector->builder;
	struct source src = { builder, collector };
	char path[PATH_MAX];
	struct btf *btf;

	snprintf(path, sizeof(path), BTF_DIR "%s", builder->mod->name);
	if (access(path, R_OK))
		return;

	libbpf_set_print(NULL);
	if (!*vmlinux)
		*vmlinux = btf__parse_raw(BTF_DIR "vmlinux");
	btf = *vmlinux && strcmp(builder->mod->name, KSLED_VMLINUX) ?
	      btf__parse_raw_split(path, *vmlinux) : *vmlinux;
	if (!btf) {
		warn("warning: cannot read the BTF of %s", builder->mod->name);
		return;
	}

	src.btf = btf;
	list_candidates(&src);
	/* A function of vmlinux with the same name would be another one. */
	match_candidates(&src, btf == *vmlinux ? 1 : btf__type_cnt(*vmlinux));
	for (size_t i = 0; i < src.count; i++) {
		if (src.candidates[i].proto && !src.candidates[i].ambiguous &&
		    !(ksled_mod_func(builder->mod, src.candidates[i].index)->flags & KSLED_FN_UNREAD))
			read_function(&src, &src.candidates[i]);
	}
	free(src.candidates);
	if (btf != *vmlinux)
		btf__free(btf);
	ksled__builder_forget_enums(builder);
}
