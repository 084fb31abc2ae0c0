/* SPDX-License-Identifier: GPL-2.0 */
/* Strings that are each kept once, so that equal ones are at one address. */
#ifndef KSLED_VIEW_POOL_H
#define KSLED_VIEW_POOL_H

#include <search.h>

#include "cli.h"

/* It starts as {}. */
struct pool {
	void *tree;
};

static inline int pool_compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* This takes over @text, which came from malloc() or is NULL. */
static inline const char *pool_take(struct pool *pool, char *text)
{
	char *kept = text ? *(char **)must(tsearch(text, &pool->tree, pool_compare)) : NULL;

	if (kept != text)
		free(text);
	return kept;
}

static inline void pool_uninit(struct pool *pool)
{
	tdestroy(pool->tree, free);
}

#endif /* KSLED_VIEW_POOL_H */
