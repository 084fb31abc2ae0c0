/* SPDX-License-Identifier: GPL-2.0 */
/* Quantities and names, as people read them. */
#ifndef KSLED_UNITS_H
#define KSLED_UNITS_H

#include "cli.h"

/* Returned by value, so that a call can be an argument of printf(). */
struct text {
	char s[32];
};

struct label {
	char s[800];
};

/* Text of any length. It starts as {}, and its owner frees @s. */
struct phrase {
	char *s;
	size_t len;
};

/* @separator goes first, unless the phrase is empty. */
__attribute__((format(printf, 3, 4)))
void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...);

/* Add "3 open" or the like to a row's note, unless @count is 0. */
void note_count(struct phrase *note, uint64_t count, const char *what);

static inline const char *phrase_text(const struct phrase *phrase)
{
	return phrase->s ?: "";
}

/* As a number of seconds, cut after 1 to 9 @decimals. */
struct text text_seconds(uint64_t ns, int decimals);
/* A time of day in UTC, as ISO 8601 has it, with 0 to 9 @decimals. */
struct text text_date(uint64_t ns, int decimals);
struct text text_percent(uint64_t part, uint64_t whole);
struct text text_ns(uint64_t ns);
struct text text_bytes(uint64_t bytes);
struct text text_count(uint64_t count);
/* A pattern that selects just this function: module:name#ordinal, as far as needed. */
struct label func_label(const struct ksled_func *func, bool with_module);
/* How the functions of a built-in module were found: a word for scripts, or a phrase for people. */
const char *builtin_source(const struct ksled_builtin *builtin, bool phrase);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif /* KSLED_UNITS_H */
