// SPDX-License-Identifier: GPL-2.0
/* Collecting a module's signatures, and applying the x86-64 calling convention to them. */
#include <search.h>
#include <sys/param.h>

#include "base/util.h"
#include "types/builder.h"

#define REGISTER_BYTES		sizeof(uint64_t)
/* A larger aggregate is passed, or returned, in memory. */
#define MAX_IN_REGISTERS	(2 * REGISTER_BYTES)

struct known_enum {
	const void *key;
	uint32_t first;
	uint32_t count;
};

static void section_open(struct builder *builder, struct section *section)
{
	section->stream = open_memstream(&section->data, &section->bytes);
	builder->failed |= !section->stream;
}

static void section_add(struct builder *builder, struct section *section, const void *data,
			size_t bytes)
{
	builder->failed = builder->failed || fwrite(data, 1, bytes, section->stream) != bytes;
}

/* Close @from, and add it to @to, if there is one. */
static void section_close(struct builder *builder, struct section *from, struct section *to)
{
	builder->failed |= !from->stream || fclose(from->stream) || !from->data;
	if (to) {
		section_add(builder, to, from->data, from->bytes);
		free(from->data);
	}
}

static uint32_t add_string(struct builder *builder, const char *string)
{
	uint32_t offset = builder->header.string_bytes;

	if (!string || !*string)
		return 0;
	section_add(builder, &builder->strings, string, strlen(string) + 1);
	builder->header.string_bytes += strlen(string) + 1;
	return offset;
}

int ksled__builder_init(struct builder *builder, const struct ksled_mod *mod)
{
	*builder = (struct builder) {
		.mod = mod,
		.header = { TYPES_VERSION, .nr_signatures = mod->nr_funcs, .string_bytes = 1 },
		.signatures = calloc(mod->nr_funcs + 1, sizeof(*builder->signatures)),
	};
	if (!builder->signatures)
		return fail_nomem();
	section_open(builder, &builder->enumerators);
	section_open(builder, &builder->values);
	section_open(builder, &builder->strings);
	section_add(builder, &builder->strings, "", 1);
	return 0;
}

int ksled__builder_finish(struct builder *builder, void **types, size_t *bytes)
{
	struct section all = {};

	section_open(builder, &all);
	section_add(builder, &all, &builder->header, sizeof(builder->header));
	section_close(builder, &builder->enumerators, &all);
	section_add(builder, &all, builder->signatures,
		    builder->mod->nr_funcs * sizeof(*builder->signatures));
	section_close(builder, &builder->values, &all);
	section_close(builder, &builder->strings, &all);
	section_close(builder, &all, NULL);
	free(builder->signatures);

	*bytes = builder->header.nr_values && !builder->failed ? all.bytes : 0;
	*types = *bytes ? all.data : NULL;
	if (!*bytes)
		free(all.data);
	return builder->failed ? fail_nomem() : 0;
}

bool ksled__builder_lacks(const struct builder *builder, uint32_t index)
{
	const struct ksled_func *func = ksled_mod_func(builder->mod, index);

	return func->traceable && !(func->flags & KSLED_FN_UNREAD) &&
	       !(builder->signatures[index].flags & SIGNATURE_ARGS);
}

static int compare_enums(const void *a, const void *b)
{
	return compare_u64((uintptr_t)((const struct known_enum *)a)->key,
			   (uintptr_t)((const struct known_enum *)b)->key);
}

static struct known_enum *find_enum(const struct builder *builder, const void *key)
{
	struct known_enum wanted = { key };
	struct known_enum **found = tfind(&wanted, &builder->enums, compare_enums);

	return found ? *found : NULL;
}

bool ksled__builder_enum(struct builder *builder, const void *key, struct type *type)
{
	struct known_enum *known = find_enum(builder, key);
	bool is_new = !known;

	if (is_new) {
		known = malloc(sizeof(*known));
		if (known)
			*known = (struct known_enum){ key, builder->header.nr_enumerators };
		if (!known || !tsearch(known, &builder->enums, compare_enums)) {
			free(known);
			builder->failed = true;
			return false;
		}
	}
	type->kind = VALUE_ENUM;
	type->first_enumerator = known->first;
	type->nr_enumerators = known->count;
	return is_new;
}

void ksled__builder_enumerator(struct builder *builder, const void *key, struct type *type,
			const char *name, uint64_t number)
{
	struct enumerator enumerator = { number, add_string(builder, name) };

	section_add(builder, &builder->enumerators, &enumerator, sizeof(enumerator));
	builder->header.nr_enumerators++;
	find_enum(builder, key)->count = ++type->nr_enumerators;
}

void ksled__builder_forget_enums(struct builder *builder)
{
	tdestroy(builder->enums, free);
	builder->enums = NULL;
}

static void add_value(struct builder *builder, const char *name, const struct type *type,
		      unsigned int reg)
{
	struct value value = {
		.name = add_string(builder, name),
		.first_enumerator = type->first_enumerator,
		.nr_enumerators = type->nr_enumerators,
		.kind = type->kind,
		.bytes = MIN(type->bytes, UINT8_MAX),
		.reg = reg,
	};

	section_add(builder, &builder->values, &value, sizeof(value));
	builder->header.nr_values++;
}

/* Whether a small packed structure goes through memory depends on the compiler. */
static bool place_unknown(const struct type *type)
{
	return type->kind == VALUE_UNKNOWN || (type->irregular && type->bytes <= MAX_IN_REGISTERS);
}

void ksled__builder_function(struct builder *builder, uint32_t index, const struct type *result,
		      unsigned int flags)
{
	struct type shown = *result;

	builder->current = &builder->signatures[index];
	*builder->current = (struct signature) {
		.result = builder->header.nr_values,
		.flags = flags | SIGNATURE_TYPED,
	};
	builder->last_constant = 0;
	builder->next_stack = 0;
	/* The address for a result in memory is a hidden first argument. */
	builder->next_reg = result->bytes > MAX_IN_REGISTERS;
	if (place_unknown(result)) {
		builder->next_reg = VALUE_NO_REGISTER;
		shown.bytes = 0;
	}
	add_value(builder, NULL, &shown, 0);
}

void ksled__builder_arg_in(struct builder *builder, const char *name, const struct type *type,
		    unsigned int reg)
{
	add_value(builder, name, type, reg);
	builder->current->nr_args++;
	builder->passed = (struct passing){ reg, NOT_ON_STACK };

	/* A comparator has two like pointers to constants, after a context or before one. */
	if (builder->current->nr_args > MAX_COMPARATOR_ARGS)
		builder->current->flags &= ~SIGNATURE_COMPARES;
	else if (type->constant && type->constant == builder->last_constant)
		builder->current->flags |= SIGNATURE_COMPARES;
	builder->last_constant = type->constant;
}

/* An argument that does not fit the registers left goes on the stack, and later ones may fit. */
void ksled__builder_arg(struct builder *builder, const char *name, const struct type *type)
{
	uint64_t regs = howmany(type->bytes, REGISTER_BYTES);
	bool fits;

	if (place_unknown(type))
		builder->next_reg = VALUE_NO_REGISTER;
	fits = regs && type->bytes <= MAX_IN_REGISTERS && builder->next_reg + regs <= KSLED_NR_ARGS;
	ksled__builder_arg_in(builder, name, type, fits ? builder->next_reg : VALUE_NO_REGISTER);
	if (fits) {
		builder->next_reg += regs;
		return;
	}

	/* The alignment of a long argument is not known, and may leave a hole before it. */
	if (builder->next_reg == VALUE_NO_REGISTER || type->bytes > UINT16_MAX ||
	    (regs > 1 && builder->next_stack % MAX_IN_REGISTERS))
		builder->next_stack = NOT_ON_STACK;
	builder->passed.stack_offset = builder->next_stack;
	if (builder->next_stack != NOT_ON_STACK)
		builder->next_stack += regs * REGISTER_BYTES;
}
