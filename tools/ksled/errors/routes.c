// SPDX-License-Identifier: GPL-2.0
/* The ways that errors went, each stored once. */
#include <search.h>

#include "routes.h"

static int compare_addresses(const void *a, const void *b)
{
	return compare_u64((uintptr_t)a, (uintptr_t)b);
}

static int compare_funcs(const struct ksled_func *a, const struct ksled_func *b)
{
	return compare_u64(a ? a->group + 1ULL : 0, b ? b->group + 1ULL : 0);
}

static int compare_steps(const void *a, const void *b)
{
	const struct step *x = a, *y = b;

	return compare_addresses(x->below, y->below) ?:
	       compare_funcs(x->func, y->func) ?: x->error - y->error ?:
	       compare_addresses(x->places, y->places) ?: x->unwanted - y->unwanted ?:
	       compare_funcs(x->jumper, y->jumper) ?: strcmp(x->target ?: "", y->target ?: "");
}

static int compare_suspects(const void *a, const void *b)
{
	const struct suspects *x = a, *y = b;

	return compare_addresses(x->next, y->next) ?: compare_funcs(x->func, y->func);
}

static int compare_paths(const void *a, const void *b)
{
	const struct path *x = a, *y = b;

	return compare_addresses(x->top, y->top) ?: compare_u64(x->fate, y->fate) ?:
	       compare_funcs(x->handler, y->handler) ?: x->became - y->became ?:
	       compare_funcs(x->fork, y->fork) ?: compare_addresses(x->suspects, y->suspects) ?:
	       x->returned - y->returned ?: x->stranded - y->stranded ?:
	       x->doubtful - y->doubtful ?: x->became_doubtful - y->became_doubtful ?:
	       compare_u64(x->outcome, y->outcome) ?: x->syscall - y->syscall;
}

/* Find @key in @tree, or put a copy of it there. */
static void *intern(void **tree, const void *key, size_t bytes,
		    int (*compare)(const void *, const void *))
{
	void **slot = must(tsearch(key, tree, compare));

	if (*slot == key)
		*slot = memcpy(must(malloc(bytes)), key, bytes);
	return *slot;
}

const struct step *routes_step(struct routes *routes, struct step step)
{
	struct step *stored = intern(&routes->steps, &step, sizeof(step), compare_steps);

	stored->origin = stored->below ? stored->below->origin : stored;
	return stored;
}

// NOLINTNEXTLINE(misc-no-recursion)
const struct suspects *routes_suspect(struct routes *routes, const struct suspects *set,
				      const struct ksled_func *func)
{
	struct suspects head = { set, func };

	if (set && set->func->group == func->group)
		return set;
	if (set && set->func->group < func->group)
		head = (struct suspects){ routes_suspect(routes, set->next, func), set->func };
	return intern(&routes->suspects, &head, sizeof(head), compare_suspects);
}

void routes_uninit(struct routes *routes)
{
	tdestroy(routes->suspects, free);
	tdestroy(routes->steps, free);
}

struct path *path_set_add(struct path_set *set, const struct path *path)
{
	struct path key = *path, *stored;

	key.count = 0;
	stored = intern(&set->index, &key, sizeof(key), compare_paths);
	if (!stored->count) {
		set->list = must(reallocarray(set->list, set->count + 1, sizeof(void *)));
		set->list[set->count++] = stored;
	}
	stored->count += path->count;
	if (path->latest > stored->latest) {
		stored->latest = path->latest;
		stored->instance = path->instance;
	}
	return stored;
}

void path_set_clear(struct path_set *set)
{
	tdestroy(set->index, free);
	free(set->list);
	*set = (struct path_set){};
}
