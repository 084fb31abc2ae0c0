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

struct text text_ns(uint64_t ns);
struct text text_bytes(uint64_t bytes);
struct text text_count(uint64_t count);
/* A pattern that selects just this function: module:name#ordinal, as far as needed. */
struct label func_label(const struct ksled_func *func, bool with_module);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif /* KSLED_UNITS_H */
