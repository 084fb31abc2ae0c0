/* SPDX-License-Identifier: GPL-2.0 */
/* The types of a function's arguments and result, whole, from either BTF or DWARF. */
#ifndef KSLED_TYPES_CTYPE_H
#define KSLED_TYPES_CTYPE_H

#include <elfutils/libdw.h>

#include "tools/lib/types/builder.h"

/* A type. It is valid while its source is open. @id is BTF's, or counts an array's dimensions. */
struct ctype {
	const struct ctype_ops *ops;
	const struct btf *btf;
	uint32_t id;
	Dwarf_Die die;
};

enum shape_kind {
	SHAPE_OTHER,
	SHAPE_VOID,
	SHAPE_BOOL,
	SHAPE_INTEGER,
	SHAPE_ENUM,
	SHAPE_POINTER,
	SHAPE_ARRAY,
	SHAPE_RECORD,
};

/**
 * struct shape - a type, less its qualifiers and typedefs
 * @kind: Its class.
 * @name: The tag of a structure, a union or an enum, or "".
 * @bytes: Its size, or 0 if that is not known.
 * @count: The elements of an array, or 0 if they are not counted.
 * @is_signed: For an integer or an enum.
 * @is_char: It was written as a char, and not as a typedef such as u8.
 * @is_union: For a record.
 * @inner: What it points to, or its elements are; or a record's or an enum's definition.
 */
struct shape {
	enum shape_kind kind;
	const char *name;
	uint64_t bytes;
	uint64_t count;
	bool is_signed;
	bool is_char;
	bool is_union;
	struct ctype inner;
};

/* A member, which begins at the bit @number and is a bit field if it has @bits; or an enumerator. */
struct part {
	const char *name;
	uint64_t number;
	uint32_t bits;
	struct ctype type;
};

/* @each_part is for a &shape.inner, and stops at the first part for which @take returns true. */
struct ctype_ops {
	struct shape (*shape)(const struct ctype *type);
	bool (*each_part)(const struct ctype *type, bool (*take)(void *ctx, const struct part *part),
			  void *ctx);
};

struct ctype ctype_from_btf(const struct btf *btf, uint32_t id);
/* The type that @owner has, or returns. */
struct ctype ctype_from_dwarf(Dwarf_Die *owner);

static inline struct shape shape_of(const struct ctype *type)
{
	return type->ops->shape(type);
}

#define MAX_PARAMETERS	32

/**
 * struct declaration - a function, as a source of types has it
 * @func: Which.
 * @result: What it returns.
 * @has_result: The compiler cannot have dropped that.
 * @has_parameters: They are listed.
 * @count: Their number, up to %MAX_PARAMETERS.
 * @parameters: Each with its place.
 */
struct declaration {
	const struct ksled_func *func;
	struct ctype result;
	bool has_result;
	bool has_parameters;
	size_t count;
	struct parameter {
		const char *name;
		struct ctype type;
		struct passing passed;
	} parameters[MAX_PARAMETERS];
};

/* It is shown each function that a source knows. A second source can show the same one again. */
struct type_visitor {
	void (*visit)(void *ctx, const struct declaration *declaration);
	void *ctx;
};

/* The argument that @builder has just taken. */
static inline void declaration_add(struct declaration *declaration, const struct builder *builder,
				   const char *name, struct ctype type)
{
	if (declaration->count < MAX_PARAMETERS)
		declaration->parameters[declaration->count++] =
			(struct parameter){ name ?: "", type, builder->passed };
}

#endif /* KSLED_TYPES_CTYPE_H */
