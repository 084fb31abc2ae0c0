/* SPDX-License-Identifier: GPL-2.0 */
/* Offering near names for one that was misspelt. */
#ifndef KSLED_SUGGEST_H
#define KSLED_SUGGEST_H

#include <stddef.h>

#define NR_SUGGESTIONS		3
#define SUGGESTION_BYTES	96

/* Start with only @typed set. */
struct suggestions {
	const char *typed;
	size_t count;
	struct {
		char name[SUGGESTION_BYTES];
		size_t distance;
	} best[NR_SUGGESTIONS];
	char text[NR_SUGGESTIONS * (SUGGESTION_BYTES + 4) + 32];
};

void suggest_consider(struct suggestions *s, const char *name);
/* "; did you mean a, b or c?", or "" if nothing was near. */
const char *suggest_text(struct suggestions *s);

#endif /* KSLED_SUGGEST_H */
