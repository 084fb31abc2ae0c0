// SPDX-License-Identifier: GPL-2.0
/* Collecting a module's signatures, and applying the x86-64 calling convention to them. */
#include <search.h>
#include <sys/param.h>

#include "builder.h"

#define REGISTER_BYTES		sizeof(uint64_t)
/* A larger aggregate is passed, or returned, in memory. */
#define MAX_IN_REGISTERS	(2 * REGISTER_BYTES)

struct known_enum {
	const void *key;
	uint32_t first;
	uint32_t count;
};

enum clone clone_of(const char *symbol)
{
	static const char constprop[] = ".constprop.";
	const char *suffix = symbol + source_name_len(symbol);

	if (!*suffix)
		return CLONE_NONE;
	while (!strncmp(suffix, constprop, strlen(constprop))) {
		suffix += strlen(constprop);
		suffix += strspn(suffix, "0123456789");
	}
	return *suffix ? CLONE_ANY : CLONE_SAME_RESULT;
}

/* An s64 is mostly a quantity, such as the difference of two keys. */
enum value_kind signed_kind(const char *base, bool offset)
{
	bool status = !strcmp(base, "int") || !strcmp(base, "long") || !strcmp(base, "long int");

	return status || offset ? VALUE_STATUS : VALUE_SIGNED;
}

static void section_open(struct section *section)
{
	section->stream = must(open_memstream(&section->data, &section->bytes));
}

static void section_add(struct section *section, const void *data, size_t bytes)
{
	if (fwrite(data, 1, bytes, section->stream) != bytes)
		must(NULL);
}

static void section_move(struct section *to, struct section *from)
{
	fclose(from->stream);
	section_add(to, must(from->data), from->bytes);
	free(from->data);
}

static uint32_t add_string(struct builder *builder, const char *string)
{
	uint32_t offset = builder->header.string_bytes;

	if (!string || !*string)
		return 0;
	section_add(&builder->strings, string, strlen(string) + 1);
	builder->header.string_bytes += strlen(string) + 1;
	return offset;
}

void builder_init(struct builder *builder, const struct ksled_mod *mod)
{
	*builder = (struct builder) {
		.mod = mod,
		.header = { TYPES_VERSION, .nr_signatures = mod->nr_funcs, .string_bytes = 1 },
		.signatures = zalloc(mod->nr_funcs, sizeof(*builder->signatures)),
	};
	section_open(&builder->enumerators);
	section_open(&builder->values);
	section_open(&builder->strings);
	section_add(&builder->strings, "", 1);
}

void *builder_finish(struct builder *builder, size_t *bytes)
{
	struct section all;

	section_open(&all);
	section_add(&all, &builder->header, sizeof(builder->header));
	section_move(&all, &builder->enumerators);
	section_add(&all, builder->signatures,
		    builder->mod->nr_funcs * sizeof(*builder->signatures));
	section_move(&all, &builder->values);
	section_move(&all, &builder->strings);
	fclose(all.stream);
	free(builder->signatures);

	*bytes = builder->header.nr_values ? all.bytes : 0;
	if (*bytes)
		return must(all.data);
	free(all.data);
	return NULL;
}

bool builder_lacks(const struct builder *builder, uint32_t index)
{
	return ksled_mod_func(builder->mod, index)->traceable &&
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

bool builder_enum(struct builder *builder, const void *key, struct type *type)
{
	struct known_enum *known = find_enum(builder, key);
	bool is_new = !known;

	if (is_new) {
		known = zalloc(1, sizeof(*known));
		*known = (struct known_enum){ key, builder->header.nr_enumerators };
		must(tsearch(known, &builder->enums, compare_enums));
	}
	type->kind = VALUE_ENUM;
	type->first_enumerator = known->first;
	type->nr_enumerators = known->count;
	return is_new;
}

void builder_enumerator(struct builder *builder, const void *key, struct type *type,
			const char *name, uint64_t number)
{
	struct enumerator enumerator = { number, add_string(builder, name) };

	section_add(&builder->enumerators, &enumerator, sizeof(enumerator));
	builder->header.nr_enumerators++;
	find_enum(builder, key)->count = ++type->nr_enumerators;
}

void builder_forget_enums(struct builder *builder)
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

	section_add(&builder->values, &value, sizeof(value));
	builder->header.nr_values++;
}

/* Whether a small packed structure goes through memory depends on the compiler. */
static bool place_unknown(const struct type *type)
{
	return type->kind == VALUE_UNKNOWN || (type->irregular && type->bytes <= MAX_IN_REGISTERS);
}

void builder_function(struct builder *builder, uint32_t index, const struct type *result,
		      unsigned int flags)
{
	struct type shown = *result;

	builder->current = &builder->signatures[index];
	*builder->current = (struct signature) {
		.result = builder->header.nr_values,
		.flags = flags | SIGNATURE_TYPED,
	};
	builder->last_constant = 0;
	/* The address for a result in memory is a hidden first argument. */
	builder->next_reg = result->bytes > MAX_IN_REGISTERS;
	if (place_unknown(result)) {
		builder->next_reg = VALUE_NO_REGISTER;
		shown.bytes = 0;
	}
	add_value(builder, NULL, &shown, 0);
}

void builder_arg_in(struct builder *builder, const char *name, const struct type *type,
		    unsigned int reg)
{
	add_value(builder, name, type, reg);
	builder->current->nr_args++;

	/* A comparator has two like pointers to constants, after a context or before one. */
	if (builder->current->nr_args > MAX_COMPARATOR_ARGS)
		builder->current->flags &= ~SIGNATURE_COMPARES;
	else if (type->constant && type->constant == builder->last_constant)
		builder->current->flags |= SIGNATURE_COMPARES;
	builder->last_constant = type->constant;
}

/* An argument that does not fit the registers left goes on the stack, and later ones may fit. */
void builder_arg(struct builder *builder, const char *name, const struct type *type)
{
	uint64_t regs = howmany(type->bytes, REGISTER_BYTES);
	bool fits;

	if (place_unknown(type))
		builder->next_reg = VALUE_NO_REGISTER;
	fits = regs && type->bytes <= MAX_IN_REGISTERS && builder->next_reg + regs <= KSLED_NR_ARGS;
	builder_arg_in(builder, name, type, fits ? builder->next_reg : VALUE_NO_REGISTER);
	if (fits)
		builder->next_reg += regs;
}
