// SPDX-License-Identifier: GPL-2.0
/* Offering near names for one that was misspelt. */
#include <sys/param.h>

#include "cli.h"
#include "suggest.h"

/*
 * The edits that make @glob match @name: a character added, dropped, changed,
 * or swapped with its neighbour. A '*' stands for any run at no cost.
 */
static size_t distance(const char *glob, const char *name, size_t len)
{
	size_t rows[3][SUGGESTION_BYTES] = {}, i;

	for (size_t j = 0; j <= len; j++)
		rows[0][j] = j;

	for (i = 1; glob[i - 1]; i++) {
		size_t *row = rows[i % 3], *prev = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		char c = glob[i - 1];

		row[0] = prev[0] + (c != '*');
		for (size_t j = 1; j <= len; j++) {
			row[j] = MIN(prev[j], row[j - 1]) + (c != '*');
			row[j] = MIN(row[j], prev[j - 1] + (c != name[j - 1] && c != '?'));
			if (i > 1 && j > 1 && c == name[j - 2] && glob[i - 2] == name[j - 1])
				row[j] = MIN(row[j], older[j - 2] + 1);
		}
	}
	return rows[(i - 1) % 3][len];
}

void suggest_consider(struct suggestions *s, const char *name)
{
	size_t len = strlen(name), limit = 1 + strlen(s->typed) / 4, edits, at = 0;

	if (len >= SUGGESTION_BYTES)
		return;
	edits = distance(s->typed, name, len);
	if (edits > limit && strlen(s->typed) > 2 && strstr(name, s->typed))
		edits = limit;
	if (edits > limit)
		return;

	for (; at < s->count && s->best[at].distance <= edits; at++) {
		if (!strcmp(s->best[at].name, name))
			return;
	}
	if (at == NR_SUGGESTIONS)
		return;

	s->count = MIN(s->count + 1, NR_SUGGESTIONS);
	memmove(s->best + at + 1, s->best + at, (s->count - at - 1) * sizeof(*s->best));
	memcpy(s->best[at].name, name, len + 1);
	s->best[at].distance = edits;
}

const char *suggest_text(struct suggestions *s)
{
	char *end = s->text;

	if (!s->count)
		return "";

	end = stpcpy(end, "; did you mean ");
	for (size_t i = 0; i < s->count; i++) {
		if (i)
			end = stpcpy(end, i + 1 < s->count ? ", " : " or ");
		end = stpcpy(end, s->best[i].name);
	}
	stpcpy(end, "?");
	return s->text;
}
