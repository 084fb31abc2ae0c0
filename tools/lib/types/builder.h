/* SPDX-License-Identifier: GPL-2.0 */
/* Collecting a module's signatures from BTF and DWARF, in the form that a trace stores. */
#ifndef KSLED_TYPES_BUILDER_H
#define KSLED_TYPES_BUILDER_H

#include <stdio.h>

#include "format.h"
#include "libksled.h"

/* No type of a kernel's is nested more deeply. */
#define MAX_TYPE_DEPTH	16

struct section {
	FILE *stream;
	char *data;
	size_t bytes;
};

#define NOT_ON_STACK	UINT32_MAX

/* An argument is in a register, or this far into those on the stack, or nobody knows where. */
struct passing {
	unsigned int reg;
	uint32_t stack_offset;
};

struct builder {
	const struct ksled_mod *mod;
	struct types_header header;
	struct signature *signatures;
	struct section enumerators;
	struct section values;
	struct section strings;
	void *enums;			/* for tsearch() */
	struct signature *current;
	unsigned int next_reg;		/* VALUE_NO_REGISTER once it is uncertain */
	uint32_t next_stack;		/* the same for the bytes of arguments on the stack */
	struct passing passed;		/* how @current's latest argument is */
	uintptr_t last_constant;	/* that of @current's latest argument */
	bool failed;			/* memory has run out */
};

/**
 * struct type - as much of a C type as passing and printing it need
 * @kind: Its class.
 * @bytes: Its size.
 * @irregular: An aggregate that is not known to hold only aligned integers.
 * @first_enumerator: See ksled__builder_enum().
 * @nr_enumerators: The same.
 * @constant: For a pointer to a constant: a key that only equal types share. Else 0.
 */
struct type {
	enum value_kind kind;
	uint64_t bytes;
	bool irregular;
	uint32_t first_enumerator;
	uint32_t nr_enumerators;
	uintptr_t constant;
};

/* Unless this fails, finish it. Whatever fails after it shows only then. */
int ksled__builder_init(struct builder *builder, const struct ksled_mod *mod);
/* The caller frees *@types, which is NULL if no function has any. */
int ksled__builder_finish(struct builder *builder, void **types, size_t *bytes);
/* Whether a better source could add to what is known of the function. */
bool ksled__builder_lacks(const struct builder *builder, uint32_t index);

/*
 * Give @type the enumerators of the enum that @key stands for. Returns true if
 * it is new, and the caller must then pass each to ksled__builder_enumerator().
 */
bool ksled__builder_enum(struct builder *builder, const void *key, struct type *type);
void ksled__builder_enumerator(struct builder *builder, const void *key, struct type *type,
			const char *name, uint64_t number);
/* The keys so far are about to lose their meaning. */
void ksled__builder_forget_enums(struct builder *builder);

/* Start a signature, in place of any earlier one. @flags are SIGNATURE_* bits. */
void ksled__builder_function(struct builder *builder, uint32_t index, const struct type *result,
		      unsigned int flags);
/* The next argument, passed as the ABI says. */
void ksled__builder_arg(struct builder *builder, const char *name, const struct type *type);
/* The next argument, passed in @reg or VALUE_NO_REGISTER. */
void ksled__builder_arg_in(struct builder *builder, const char *name, const struct type *type,
		    unsigned int reg);

#endif /* KSLED_TYPES_BUILDER_H */
