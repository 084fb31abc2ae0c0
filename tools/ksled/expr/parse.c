// SPDX-License-Identifier: GPL-2.0
/*
 * The grammar. Spaces may stand between any two parts.
 *
 *	value		= GLOB ":" expr
 *	condition	= GLOB ":" expr OP constant
 *	expr		= { "*" } ( NAME | "$retval" ) { "->" NAME | "." NAME | "[" NUMBER "]" }
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"

#define DIGITS		"0123456789"
#define HEX_DIGITS	DIGITS "abcdefABCDEF"
#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define SPACES		" \t\r\n"

bool word_is(struct word word, const char *text)
{
	return !strncmp(word.start, text, word.len) && !text[word.len];
}

static bool take(const char **at, const char *token)
{
	const char *next = *at + strspn(*at, SPACES);

	if (strncmp(next, token, strlen(token)) != 0)
		return false;
	*at = next + strlen(token);
	return true;
}

static bool take_name(const char **at, struct word *name)
{
	const char *start = *at + strspn(*at, SPACES);
	size_t sign = *start == '$';

	*name = (struct word){ start, (int)(sign + strspn(start + sign, NAME_CHARACTERS)) };
	*at = start + name->len;
	return name->len && !strchr(DIGITS, *start);
}

/* A leading zero does not make it octal. */
static bool take_number(const char **at, uint64_t *number)
{
	bool negative = take(at, "-"), hex = take(at, "0x") || take(at, "0X");
	size_t len = strspn(*at, hex ? HEX_DIGITS : DIGITS);
	char *end;

	errno = 0;
	*number = strtoull(*at, &end, hex ? 16 : 10);
	if (!len || end != *at + len || errno || (negative && *number > 1ULL << 63))
		return false;
	*at = end;
	*number = negative ? -*number : *number;
	return true;
}

bool expr_number(const char *text, uint64_t *number)
{
	return take_number(&text, number) && !*text;
}

/* Returns NULL, and leaves @step->end NULL too, if no step follows. */
static const char *parse_step(const char **at, struct expr_step *step)
{
	uint64_t index;

	*step = (struct expr_step){};
	if (take(at, "[")) {
		step->kind = STEP_INDEX;
		*at += strspn(*at, SPACES);
		if (!take_number(at, &index) || !take(at, "]") || index + INT32_MAX > 2ULL * INT32_MAX)
			return "an index is a number in brackets, such as [2]";
		step->index = (int64_t)index;
	} else {
		if (take(at, "->"))
			step->kind = STEP_ARROW;
		else if (!take(at, "."))
			return NULL;
		if (!take_name(at, &step->member))
			return "the name of a member must follow '->' or '.'";
	}
	step->end = *at;
	return NULL;
}

static const char *parse_chain(struct expr *expr, const char **at)
{
	struct expr_step step;
	const char *problem;
	size_t stars = 0;

	expr->text.start = *at + strspn(*at, SPACES);
	while (take(at, "*"))
		stars++;
	if (!take_name(at, &expr->root) ||
	    (*expr->root.start == '$' && !word_is(expr->root, EXPR_RETVAL)))
		return "an expression starts with the name of an argument, or with " EXPR_RETVAL;

	for (;;) {
		problem = parse_step(at, &step);
		if (problem)
			return problem;
		if (!step.end && !stars)
			break;
		if (!step.end) {
			step = (struct expr_step){ STEP_STAR, .end = *at };
			stars--;
		}
		if (expr->nr_steps == MAX_EXPR_STEPS)
			return "an expression has 32 steps at the most";
		expr->steps[expr->nr_steps++] = step;
	}
	expr->text.len = (int)(*at - expr->text.start);
	return NULL;
}

/* Move past the character at *@at, which may be an escape, and return it. 0 means a bad one. */
static char take_character(const char **at)
{
	const char *start = *at;

	if (*start != '\\' || !start[1])
		return *(*at)++;
	if (start[1] != 'x') {
		*at += 2;
		return strchr("\\\"'", start[1]) ? start[1] : '\0';
	}
	if (strspn(start + 2, HEX_DIGITS) < 2)
		return '\0';
	*at += 4;
	return (char)strtoul((char[]){ start[2], start[3], '\0' }, NULL, 16);
}

static const char *parse_constant(struct expr *expr, const char *at)
{
	const char *end = at + strlen(at);
	size_t len = 0;

	at += strspn(at, SPACES);
	while (end > at && strchr(SPACES, end[-1]))
		end--;
	if (at >= end)
		return "a constant must follow the operator";
	expr->quoted = *at == '"' || *at == '\'';
	if (expr->quoted && (end - at < 2 || *--end != *at++))
		return "the quotes of the constant are not closed";
	if (!expr->quoted && (strstr(at, "&&") || strstr(at, "||")))
		return "a condition has one test; repeat --when for calls that meet any of several";

	while (at < end) {
		if (len == sizeof(expr->constant) - 1)
			return "a constant has 255 bytes at the most";
		expr->constant[len] = take_character(&at);
		if (!expr->constant[len++] || at > end)
			return "a backslash goes before a quote, another, or x and two hex digits but 00";
	}
	return NULL;
}

static const char *parse_test(struct expr *expr, const char *at)
{
	static const struct {
		char token[3];
		uint8_t test;
	} operators[] = {
		{ "==", KSLED_TEST_EQUAL }, { "!=", KSLED_TEST_LESS | KSLED_TEST_GREATER },
		{ "<=", KSLED_TEST_LESS | KSLED_TEST_EQUAL },
		{ ">=", KSLED_TEST_GREATER | KSLED_TEST_EQUAL }, { "=", KSLED_TEST_EQUAL },
		{ "<", KSLED_TEST_LESS }, { ">", KSLED_TEST_GREATER }, { "&", KSLED_TEST_AND },
	};

	if (word_is(expr->root, EXPR_RETVAL))
		return "a condition is tested as the call begins, so it cannot use " EXPR_RETVAL;
	for (size_t i = 0; i < sizeof(operators) / sizeof(*operators); i++) {
		if (take(&at, operators[i].token)) {
			expr->test = operators[i].test;
			return parse_constant(expr, at);
		}
	}
	return "one of == != < <= > >= and & must follow the expression";
}

/* The pattern can have a colon of its own, after a module; and so can a constant. */
static const char *end_of_pattern(const char *text)
{
	const char *colon = strchr(text, ':'), *next;

	if (!colon)
		return NULL;
	next = colon + 1 + strspn(colon + 1, NAME_CHARACTERS ".*?#[]!^-");
	return *next == ':' ? next : colon;
}

const char *expr_parse(struct expr *expr, const char *text, bool condition)
{
	const char *at, *problem;

	*expr = (struct expr){};
	if (strnlen(text, MAX_EXPR_BYTES + 1) > MAX_EXPR_BYTES)
		return "it is over 2,048 bytes long";
	text += strspn(text, SPACES);
	at = end_of_pattern(text);
	if (!at || at == text)
		return "a function and a colon must come first, as in vfs_read:count";
	expr->pattern = (struct word){ text, (int)(at++ - text) };
	while (strchr(SPACES, text[expr->pattern.len - 1]))
		expr->pattern.len--;

	problem = parse_chain(expr, &at);
	if (problem || condition)
		return problem ?: parse_test(expr, at);
	return at[strspn(at, SPACES)] ? "only '->', '.' and '[' can follow a name" : NULL;
}
