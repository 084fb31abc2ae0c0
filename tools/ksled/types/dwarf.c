// SPDX-License-Identifier: GPL-2.0
/*
 * Signatures from the DWARF of a module's file, or of its separate debug file.
 *
 * DWARF knows functions by address, and says where a clone's arguments are.
 */
#include "dies.h"
#include "sources.h"

struct source {
	struct builder *builder;
	const struct collector *collector;
	struct symbols symbols;
	Dwarf_Addr bias;
};

/* The type of @die, without qualifiers and typedefs. NULL means void. */
static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type, bool *offset)
{
	for (int i = 0; i < MAX_TYPE_DEPTH && (die = follow(die, DW_AT_type, type)); i++) {
		int tag = dwarf_tag(type);

		if (tag == DW_TAG_typedef && offset && !strcmp(dwarf_diename(type) ?: "", "loff_t"))
			*offset = true;
		if (!is_alias(tag))
			break;
	}
	return die;
}

static enum value_kind kind_of(Dwarf_Die *type, bool offset)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_pointer_type:
		return VALUE_POINTER;
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return VALUE_AGGREGATE;
	case DW_TAG_enumeration_type:
		return VALUE_ENUM;
	default:
		break;
	}

	switch (number_of(type, DW_AT_encoding, 0)) {
	case DW_ATE_boolean:
		return VALUE_BOOL;
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return signed_kind(dwarf_diename(type) ?: "", offset);
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
		return VALUE_UNSIGNED;
	default:
		return VALUE_UNKNOWN;
	}
}

/* Whether the type, placed @at bytes into an aggregate, holds only aligned integers. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool is_regular(Dwarf_Die *type, Dwarf_Word at, int depth)
{
	Dwarf_Die member, inner;
	Dwarf_Word bytes;

	if (!type || depth > MAX_TYPE_DEPTH)
		return false;
	if (dwarf_tag(type) == DW_TAG_array_type)
		return is_regular(type_of(type, &inner, NULL), at, depth + 1);
	if (kind_of(type, false) != VALUE_AGGREGATE)
		return kind_of(type, false) != VALUE_UNKNOWN && !dwarf_aggregate_size(type, &bytes) &&
		       bytes && !(at % bytes);

	for_each_child(&member, type) {
		if (dwarf_tag(&member) == DW_TAG_member && !dwarf_hasattr(&member, DW_AT_bit_size) &&
		    !is_regular(type_of(&member, &inner, NULL),
				at + number_of(&member, DW_AT_data_member_location, 0), depth + 1))
			return false;
	}
	return true;
}

/* See &type.constant. Two strings are more often a name and a value than things to compare. */
static uintptr_t constant_of(Dwarf_Die *pointer)
{
	Dwarf_Die pointee, inner;

	if (!follow(pointer, DW_AT_type, &pointee) || dwarf_tag(&pointee) != DW_TAG_const_type)
		return 0;
	if (type_of(&pointee, &inner, NULL) && dwarf_tag(&inner) == DW_TAG_base_type &&
	    dwarf_bytesize(&inner) == 1)
		return 0;
	return (uintptr_t)pointee.addr;
}

/* The type of a parameter, or of a function's result. */
static struct type read_type(struct builder *builder, Dwarf_Die *owner)
{
	struct type type = { VALUE_VOID };
	Dwarf_Die die, child;
	bool offset = false;

	if (!type_of(owner, &die, &offset))
		return type;
	if (dwarf_aggregate_size(&die, &type.bytes))
		return (struct type){ VALUE_UNKNOWN };
	type.kind = kind_of(&die, offset);
	type.irregular = type.kind == VALUE_AGGREGATE && !is_regular(&die, 0, 0);
	type.constant = type.kind == VALUE_POINTER ? constant_of(&die) : 0;

	if (type.kind == VALUE_ENUM && ksled__builder_enum(builder, die.addr, &type)) {
		for_each_child(&child, &die)
			ksled__builder_enumerator(builder, die.addr, &type, dwarf_diename(&child),
					   number_of(&child, DW_AT_const_value, 0));
	}
	return type;
}

/* The register in which the clone @function gets the parameter that is declared as @param. */
static unsigned int find_register(Dwarf_Die *function, Dwarf_Die *param, Dwarf_Addr entry)
{
	static const uint8_t regs[KSLED_NR_ARGS] = {
		DW_OP_reg5, DW_OP_reg4, DW_OP_reg1, DW_OP_reg2, DW_OP_reg8, DW_OP_reg9
	};
	Dwarf_Die child, origin;
	Dwarf_Attribute attr;
	const uint8_t *reg;
	Dwarf_Op *ops;
	size_t len;

	for_each_child(&child, function) {
		if (child.addr != param->addr &&
		    (!follow(&child, DW_AT_abstract_origin, &origin) || origin.addr != param->addr))
			continue;
		if (dwarf_getlocation_addr(dwarf_attr(&child, DW_AT_location, &attr), entry,
					   &ops, &len, 1) != 1 || len != 1)
			break;
		reg = memchr(regs, ops->atom, sizeof(regs));
		return reg ? reg - regs : VALUE_NO_REGISTER;
	}
	return VALUE_NO_REGISTER;
}

static void read_signature(struct source *src, Dwarf_Die *function, const struct symbol *symbol)
{
	struct builder *builder = src->builder;
	enum clone clone = clone_of(symbol->name);
	Dwarf_Die declared = *function, param;
	struct declaration declaration;
	struct type type;

	/* Clang does not rename a function whose signature it has changed. */
	if (number_of(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
		clone = CLONE_ANY;
	for (int i = 0; i < MAX_TYPE_DEPTH && follow(&declared, DW_AT_abstract_origin, &param); i++)
		declared = param;

	type = read_type(builder, &declared);
	ksled__builder_function(builder, symbol->index, &type,
			 SIGNATURE_ARGS | (clone == CLONE_ANY ? SIGNATURE_DOUBTFUL : 0));
	builder->header.sources |= TYPES_FROM_DWARF;
	declaration.func = ksled_mod_func(builder->mod, symbol->index);
	declaration.result = ctype_from_dwarf(&declared);
	declaration.has_result = clone != CLONE_ANY;
	declaration.has_parameters = true;
	declaration.count = 0;

	for_each_child(&param, &declared) {
		if (dwarf_tag(&param) == DW_TAG_unspecified_parameters)
			builder->current->flags |= SIGNATURE_VARIADIC;
		if (dwarf_tag(&param) != DW_TAG_formal_parameter)
			continue;
		type = read_type(builder, &param);
		if (clone == CLONE_NONE)
			ksled__builder_arg(builder, dwarf_diename(&param), &type);
		else
			ksled__builder_arg_in(builder, dwarf_diename(&param), &type,
				       find_register(function, &param, symbol->address - src->bias));
		declaration_add(&declaration, builder, dwarf_diename(&param), ctype_from_dwarf(&param));
	}
	collector_show(src->collector, &declaration);
}

/* Of the functions that the compiler has merged, the one that gave its name counts. */
static int read_function(Dwarf_Die *function, void *ctx)
{
	const char *name = dwarf_diename(function);
	Dwarf_Addr base, start, end;
	struct source *src = ctx;

	for (ptrdiff_t at = 0; name && (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		const struct symbol *symbol = symbols_at(&src->symbols, start + src->bias);

		if (symbol && ksled__builder_lacks(src->builder, symbol->index) &&
		    strlen(name) == source_name_len(symbol->name) &&
		    !strncmp(name, symbol->name, strlen(name)))
			read_signature(src, function, symbol);
	}
	return DWARF_CB_OK;
}

static bool is_lacking(const void *builder, const struct symbol *symbol)
{
	return ksled__builder_lacks(builder, symbol->index);
}

bool types_from_dwarf(void *collector, const struct module_file *file)
{
	struct builder *builder = &((struct collector *)collector)->builder;
	struct source src = { builder, collector, file->symbols };

	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(file->dwfl, unit, &src.bias));) {
		int language = dwarf_srclang(unit);

		/* The assembler knows no types, and Rust has a calling convention of its own. */
		if (language != DW_LANG_Mips_Assembler && language != DW_LANG_Rust &&
		    symbols_any_in(&src.symbols, unit, src.bias, is_lacking, builder))
			dwarf_getfuncs(unit, read_function, &src, 0);
	}
	ksled__builder_forget_enums(builder);
	return true;
}
