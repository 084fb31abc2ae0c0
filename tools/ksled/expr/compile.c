// SPDX-License-Identifier: GPL-2.0
/*
 * Each step of an expression moves a cursor. That is either in a register, or at some distance
 * from an address. To go through a pointer adds a load, which gives the next address.
 */
#include <limits.h>
#include <stdarg.h>

#include "compile.h"
#include "suggest.h"

#define WORD_BITS	64
#define MAX_OFFSET_BITS	((int64_t)INT32_MAX * CHAR_BIT)

/**
 * struct cursor - what the steps so far stand for
 * @out: Has their loads.
 * @expr: All of them.
 * @end: Where they end in its text.
 * @shape: Its type.
 * @in_memory: It is @bit bits from the address that @out's loads end with. Otherwise it is
 *	that far into the registers of its argument.
 * @bit: See @in_memory.
 * @bits: Its width if it is a bit field, and otherwise 0.
 */
struct cursor {
	struct compiled *out;
	const struct expr *expr;
	const char *end;
	struct shape shape;
	bool in_memory;
	int64_t bit;
	uint32_t bits;
};

/* The search of a record, and of its anonymous members, for one name. */
struct lookup {
	struct word name;
	struct suggestions near;
	uint64_t base;
	int depth;
	struct part found;
};

__attribute__((format(printf, 2, 3)))
static bool refuse(struct compiled *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(out->problem.s, sizeof(out->problem.s), format, args);
	va_end(args);
	return false;
}

/* For a sentence that starts with the expression so far. */
static bool refuse_here(const struct cursor *cursor, const char *rest)
{
	const char *start = cursor->expr->root.start;

	return refuse(cursor->out, "%.*s %s", (int)(cursor->end - start), start, rest);
}

static bool start_at_argument(struct cursor *cursor, const struct declaration *declaration)
{
	struct ksled_fetch *fetch = &cursor->out->fetch;
	const char *function = declaration->func->name;
	struct word root = cursor->expr->root;
	struct phrase names = {};

	if (!declaration->has_parameters)
		return refuse(cursor->out, "the compiler has changed the arguments of %s; see --debuginfo",
			      function);
	for (size_t i = 0; i < declaration->count; i++) {
		const struct parameter *parameter = &declaration->parameters[i];

		phrase_add(&names, ", ", "%s", parameter->name);
		if (!word_is(root, parameter->name))
			continue;
		free(names.s);
		cursor->shape = shape_of(&parameter->type);
		cursor->in_memory = parameter->passed.reg == VALUE_NO_REGISTER;
		fetch->source = cursor->in_memory ? KSLED_SOURCE_STACK : parameter->passed.reg;
		cursor->bit = cursor->in_memory ? (int64_t)parameter->passed.stack_offset * CHAR_BIT : 0;
		if (cursor->in_memory && parameter->passed.stack_offset == NOT_ON_STACK)
			return refuse(cursor->out, "nothing tells where %s gets %s", function, parameter->name);
		return true;
	}
	refuse(cursor->out, "%s has no argument '%.*s'; it has %s", function, root.len, root.start,
	       names.s ?: "none");
	free(names.s);
	return false;
}

static bool start_at_result(struct cursor *cursor, const struct declaration *declaration)
{
	const char *function = declaration->func->name;

	cursor->shape = shape_of(&declaration->result);
	cursor->out->fetch.source = KSLED_SOURCE_RETVAL;
	if (cursor->shape.kind == SHAPE_VOID)
		return refuse(cursor->out, "%s returns nothing", function);
	if (!declaration->has_result)
		return refuse(cursor->out, "the compiler may have dropped the result of %s", function);
	if (cursor->shape.bytes > sizeof(uint64_t))
		return refuse(cursor->out, "the result of %s does not fit in a register", function);
	return true;
}

/* A structure of two words is passed in two registers. */
static bool choose_register(struct cursor *cursor)
{
	struct ksled_fetch *fetch = &cursor->out->fetch;

	if (cursor->bit < 0 || (cursor->bit >= WORD_BITS && fetch->source + 1 >= KSLED_NR_ARGS) ||
	    cursor->bit >= 2 * WORD_BITS)
		return refuse_here(cursor, "lies outside its argument");
	fetch->source += cursor->bit / WORD_BITS;
	cursor->bit %= WORD_BITS;
	return true;
}

/* Put the cursor's distance in the next of the offsets, and leave it the bits of one byte. */
static bool add_offset(struct cursor *cursor)
{
	struct ksled_fetch *fetch = &cursor->out->fetch;

	if (cursor->bit > MAX_OFFSET_BITS || cursor->bit < -MAX_OFFSET_BITS)
		return refuse_here(cursor, "is too far from its pointer");
	fetch->offsets[fetch->nr_loads] = (int32_t)(cursor->bit >> 3);
	cursor->bit &= CHAR_BIT - 1;
	return true;
}

static bool load(struct cursor *cursor)
{
	if (!cursor->in_memory)
		return choose_register(cursor);
	if (cursor->out->fetch.nr_loads == KSLED_MAX_LOADS)
		return refuse_here(cursor, "takes over 8 reads of memory");
	if (!add_offset(cursor))
		return false;
	cursor->out->fetch.nr_loads++;
	return true;
}

/* Move from a pointer to what it points to, or from an array to its first element. */
static bool enter(struct cursor *cursor)
{
	if (cursor->shape.kind == SHAPE_POINTER) {
		if (!load(cursor))
			return false;
		cursor->in_memory = true;
		cursor->bit = 0;
	} else if (cursor->shape.kind != SHAPE_ARRAY) {
		return refuse_here(cursor, cursor->shape.kind == SHAPE_RECORD ? "is no pointer; use '.'" :
					   "is neither a pointer nor an array");
	}
	cursor->shape = shape_of(&cursor->shape.inner);
	return cursor->shape.kind != SHAPE_VOID || refuse_here(cursor, "points to void");
}

static bool take_index(struct cursor *cursor, int64_t index)
{
	/* An array of one element at the end of a structure may stand for any number. */
	if (cursor->shape.kind == SHAPE_ARRAY && cursor->shape.count > 1 &&
	    (uint64_t)index >= cursor->shape.count)
		return refuse(cursor->out, "%" PRId64 " is outside an array of %" PRIu64, index,
			      cursor->shape.count);
	if (!enter(cursor))
		return false;
	if (index && (!cursor->shape.bytes || cursor->shape.bytes > 1 << 24))
		return refuse_here(cursor, "has elements of an unknown or a huge size");
	cursor->bit += index * (int64_t)cursor->shape.bytes * CHAR_BIT;
	return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool look_at_member(void *ctx, const struct part *member)
{
	struct lookup *lookup = ctx;
	struct shape shape;
	bool found;

	if (*member->name) {
		suggest_consider(&lookup->near, member->name);
		lookup->found = *member;
		lookup->found.number += lookup->base;
		return word_is(lookup->name, member->name);
	}
	shape = shape_of(&member->type);
	if (shape.kind != SHAPE_RECORD || lookup->depth == MAX_TYPE_DEPTH)
		return false;
	lookup->depth++;
	lookup->base += member->number;
	found = shape.inner.ops->each_part(&shape.inner, look_at_member, lookup);
	lookup->base -= member->number;
	lookup->depth--;
	return found;
}

static bool take_member(struct cursor *cursor, struct word name)
{
	struct shape record = cursor->shape;
	char *typed = must(strndup(name.start, name.len));
	struct lookup lookup = { name, { typed } };
	bool found = record.kind == SHAPE_RECORD &&
		     record.inner.ops->each_part(&record.inner, look_at_member, &lookup);

	if (found) {
		cursor->shape = shape_of(&lookup.found.type);
		cursor->bit += (int64_t)(lookup.found.number & (MAX_OFFSET_BITS | (CHAR_BIT - 1)));
		cursor->bits = lookup.found.bits;
	} else if (record.kind != SHAPE_RECORD) {
		refuse_here(cursor, record.kind == SHAPE_POINTER ? "is a pointer; use '->'" :
								   "has no members");
	} else if (!record.bytes) {
		refuse(cursor->out, "the types have no single definition of struct %s", record.name);
	} else {
		refuse(cursor->out, "%s %s has no member '%s'%s", record.is_union ? "union" : "struct",
		       *record.name ? record.name : "{...}", typed, suggest_text(&lookup.near));
	}
	free(typed);
	return found;
}

static bool take_step(struct cursor *cursor, const struct expr_step *step)
{
	bool taken;

	if (step->kind == STEP_INDEX || step->kind == STEP_STAR)
		taken = take_index(cursor, step->index);
	else
		taken = (step->kind == STEP_DOT || enter(cursor)) && take_member(cursor, step->member);
	cursor->end = step->end;
	return taken;
}

static bool finish_string(struct cursor *cursor)
{
	uint64_t room = cursor->shape.kind == SHAPE_ARRAY ? cursor->shape.count : 0;
	struct ksled_fetch *fetch = &cursor->out->fetch;

	if (!enter(cursor))
		return false;
	if (!cursor->in_memory)
		return refuse_here(cursor, "is in a register; give it an index");
	cursor->out->kind = KSLED_VAL_STRING;
	fetch->flags = KSLED_FETCH_STRING;
	fetch->max_bytes = room > 1 && room < KSLED_STRING_BYTES ? room : KSLED_STRING_BYTES;
	return add_offset(cursor);
}

/* As the kernel widens a number that it has read. */
static uint64_t widen(const struct ksled_fetch *fetch, uint64_t number)
{
	unsigned int spare = WORD_BITS - fetch->nr_bits;

	number <<= spare;
	return fetch->flags & KSLED_FETCH_SIGNED ? (uint64_t)((int64_t)number >> spare) : number >> spare;
}

static bool add_enumerator(void *ctx, const struct part *part)
{
	struct compiled *out = ctx;

	out->enumerators = must(reallocarray(out->enumerators, out->nr_enumerators + 1,
					     sizeof(*out->enumerators)));
	out->enumerators[out->nr_enumerators++] = (struct ksled_enumerator){ part->number, part->name };
	return false;
}

/* A source need not give a negative enumerator its sign. One that a bit field cannot hold stays apart. */
static void list_enumerators(struct compiled *out, const struct shape *shape)
{
	struct ksled_fetch whole = { .flags = out->fetch.flags, .nr_bits = shape->bytes * CHAR_BIT };

	shape->inner.ops->each_part(&shape->inner, add_enumerator, out);
	for (uint32_t i = 0; i < out->nr_enumerators; i++)
		out->enumerators[i].number = widen(&whole, out->enumerators[i].number);
}

static bool finish_number(struct cursor *cursor)
{
	const struct shape *shape = &cursor->shape;
	struct compiled *out = cursor->out;
	uint64_t bits = cursor->bits ?: shape->bytes * CHAR_BIT;

	if (!load(cursor))
		return false;
	if (!shape->bytes || shape->bytes > sizeof(uint64_t) || cursor->bit + bits > WORD_BITS)
		return refuse_here(cursor, "does not fit in 64 bits");
	out->fetch.first_bit = cursor->bit;
	out->fetch.nr_bits = bits;
	out->fetch.flags = shape->is_signed ? KSLED_FETCH_SIGNED : 0;
	out->kind = shape->kind == SHAPE_POINTER ? KSLED_VAL_POINTER :
		    shape->kind == SHAPE_BOOL ? KSLED_VAL_BOOL :
		    shape->is_signed ? KSLED_VAL_SIGNED : KSLED_VAL_UNSIGNED;
	if (shape->kind == SHAPE_ENUM)
		list_enumerators(out, shape);
	return true;
}

static bool finish(struct cursor *cursor)
{
	enum shape_kind kind = cursor->shape.kind;
	const struct expr *expr = cursor->expr;

	if (kind == SHAPE_POINTER && expr->test && !expr->quoted && !strcmp(expr->constant, "NULL"))
		return finish_number(cursor);
	if ((kind == SHAPE_POINTER || kind == SHAPE_ARRAY) && shape_of(&cursor->shape.inner).is_char)
		return finish_string(cursor);
	if (kind == SHAPE_RECORD)
		return refuse_here(cursor, "is a structure or a union; name one of its members");
	if (kind == SHAPE_ARRAY)
		return refuse_here(cursor, "is an array; give it an index");
	if (kind == SHAPE_OTHER)
		return refuse_here(cursor, "has a type that cannot be shown");
	return finish_number(cursor);
}

static bool find_name(struct compiled *out, const char *name)
{
	struct suggestions near = { .typed = name };
	bool truth = !strcmp(name, "true");

	out->fetch.constant = truth;
	for (uint32_t i = 0; i < out->nr_enumerators; i++) {
		suggest_consider(&near, out->enumerators[i].name);
		if (!strcmp(out->enumerators[i].name, name)) {
			out->fetch.constant = out->enumerators[i].number;
			return true;
		}
	}
	if (truth || !strcmp(name, "false") || !strcmp(name, "NULL"))
		return true;
	return refuse(out, "'%s' is no number%s%s", name, out->nr_enumerators ? " or enumerator" : "",
		      suggest_text(&near));
}

static bool add_test(struct cursor *cursor)
{
	const struct expr *expr = cursor->expr;
	struct ksled_fetch *fetch = &cursor->out->fetch;
	uint64_t number;

	fetch->test = expr->test;
	if (fetch->flags & KSLED_FETCH_STRING) {
		memcpy(fetch->text, expr->constant, sizeof(fetch->text));
		return expr->test != KSLED_TEST_AND || refuse_here(cursor, "is a string, and has no bits");
	}
	if (expr->quoted)
		return refuse_here(cursor, "is a number, and the constant is a string");
	if (!expr_number(expr->constant, &number))
		return find_name(cursor->out, expr->constant);

	fetch->constant = number;
	if (expr->test != KSLED_TEST_AND &&
	    (widen(fetch, number) != number ||
	     (*expr->constant == '-' && number && cursor->out->kind == KSLED_VAL_UNSIGNED)))
		return refuse_here(cursor, "has a type that cannot hold the constant");
	return true;
}

bool expr_compile(struct compiled *out, const struct expr *expr, const struct declaration *declaration)
{
	struct cursor cursor = { out, expr, expr->root.start + expr->root.len };
	bool fine;

	*out = (struct compiled){};
	fine = word_is(expr->root, EXPR_RETVAL) ? start_at_result(&cursor, declaration) :
						  start_at_argument(&cursor, declaration);
	for (size_t i = 0; fine && i < expr->nr_steps; i++)
		fine = take_step(&cursor, &expr->steps[i]);
	return fine && finish(&cursor) && (!expr->test || add_test(&cursor));
}
