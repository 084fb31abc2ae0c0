// SPDX-License-Identifier: GPL-2.0
/* The time of the critical path, added up as a tree for people and as rows. */
#include <search.h>

#include "chain.h"

static uint64_t group_of(const struct link *link)
{
	return link->func ? link->func->group + 1ULL : 0;
}

static int compare_addresses(const void *a, const void *b)
{
	return compare_u64((uintptr_t)a, (uintptr_t)b);
}

static int compare_numbers(const struct link *x, const struct link *y)
{
	return compare_u64(group_of(x), group_of(y)) ?: compare_u64(x->kind, y->kind) ?:
	       compare_u64(x->state, y->state) ?: compare_u64(x->context, y->context) ?:
	       compare_u64(x->pid, y->pid);
}

static int compare_keys(const void *a, const void *b)
{
	const struct link *x = a, *y = b;

	return compare_addresses(x->parent, y->parent) ?: compare_numbers(x, y) ?:
	       compare_addresses(x->comm, y->comm) ?: compare_addresses(x->place, y->place) ?:
	       compare_addresses(x->cause, y->cause);
}

static struct link *find_or_add(struct chain *chain, struct link key, struct link *list)
{
	struct link **found = tfind(&key, &chain->index, compare_keys), *link;

	if (found)
		return *found;
	link = zalloc(1, sizeof(*link));
	*link = key;
	link->next = list->first;
	list->first = link;
	must(tsearch(link, &chain->index, compare_keys));
	return link;
}

struct link *chain_link(struct chain *chain, struct link key)
{
	key.pid = 0;
	return find_or_add(chain, key, key.parent);
}

void chain_charge(struct chain *chain, struct link key, uint64_t cycles)
{
	if (!cycles)
		return;
	key.kind = LINK_LEAF;
	for (struct link *link = chain_link(chain, key); link; link = link->parent)
		link->cycles += cycles;
	key.parent = NULL;
	find_or_add(chain, key, &chain->rows)->cycles += cycles;
}

int chain_longest_first(const void *a, const void *b)
{
	const struct link *x = *(struct link * const *)a, *y = *(struct link * const *)b;

	return compare_u64(y->cycles, x->cycles) ?: compare_numbers(x, y) ?:
	       strcmp(x->comm, y->comm) ?: strcmp(x->place, y->place) ?:
	       strcmp(x->cause, y->cause);
}

const struct link **chain_children(const struct link *parent)
{
	const struct link **children, *link;
	size_t count = 0;

	for (link = parent->first; link; link = link->next)
		count++;
	children = zalloc(count + 1, sizeof(void *));
	count = 0;
	for (link = parent->first; link; link = link->next) {
		if (link->cycles)
			children[count++] = link;
	}
	qsort(children, count, sizeof(void *), chain_longest_first);
	return children;
}

void chain_free(struct chain *chain)
{
	tdestroy(chain->index, free);
}
