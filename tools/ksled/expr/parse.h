/* SPDX-License-Identifier: GPL-2.0 */
/* Reading GLOB:EXPR and GLOB:EXPR OP CONSTANT. This needs no types, and nothing else of ksled. */
#ifndef KSLED_EXPR_PARSE_H
#define KSLED_EXPR_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/ksled.h"

#define MAX_EXPR_BYTES	2048
#define MAX_EXPR_STEPS	32
#define EXPR_RETVAL	"$retval"

/* A part of the text that was parsed. */
struct word {
	const char *start;
	int len;
};

/* @end is where it ends in the text, so that a message can quote the expression up to there. */
struct expr_step {
	enum { STEP_DOT, STEP_ARROW, STEP_INDEX, STEP_STAR } kind;
	struct word member;
	int64_t index;
	const char *end;
};

/**
 * struct expr - what has been parsed. It points into the text.
 * @pattern: Its functions.
 * @text: The expression alone.
 * @root: The argument that it starts from, or %EXPR_RETVAL.
 * @steps: What is done to that, in order.
 * @nr_steps: Their number.
 * @test: For a condition, KSLED_TEST_* bits. Otherwise 0.
 * @quoted: Its constant was in quotes.
 * @constant: Without those, and without escapes.
 */
struct expr {
	struct word pattern;
	struct word text;
	struct word root;
	struct expr_step steps[MAX_EXPR_STEPS];
	size_t nr_steps;
	uint8_t test;
	bool quoted;
	char constant[KSLED_STRING_BYTES];
};

/* Returns NULL, or what is wrong with @text. */
const char *expr_parse(struct expr *expr, const char *text, bool condition);
/* Whether all of @text is a number, in decimal or in hex. A negative one wraps round. */
bool expr_number(const char *text, uint64_t *number);
bool word_is(struct word word, const char *text);

#endif /* KSLED_EXPR_PARSE_H */
