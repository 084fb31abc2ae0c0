// SPDX-License-Identifier: GPL-2.0
/*
 * Grouping errors by where they arose, with those that the user met first.
 *
 * The outcome decides. Within one, there is a last piece of evidence: a program
 * goes on after the errors that it expects, and stops at the one that it reports.
 */
#include "ranking.h"
#include "view/values.h"

/* A rival for a failure is no less grave for being in doubt. */
static enum outcome rank_of(const struct path *path)
{
	return path->outcome == OUTCOME_PERHAPS_FAILED ? OUTCOME_FAILED : path->outcome;
}

static int compare_places(const struct step *x, const struct step *y)
{
	return compare_u64(x->func->group, y->func->group) ?: x->error - y->error ?:
	       strcmp(x->places ? x->places->offsets : "", y->places ? y->places->offsets : "");
}

static int compare_routes(const struct step *x, const struct step *y)
{
	int order = 0;

	for (; x && y && !order; x = x->below, y = y->below)
		order = compare_places(x, y);
	return order ?: !!x - !!y;
}

static int compare_paths(const void *a, const void *b)
{
	const struct path *x = *(void * const *)a, *y = *(void * const *)b;

	return compare_places(x->top->origin, y->top->origin) ?: x->doubtful - y->doubtful ?:
	       compare_u64(x->outcome, y->outcome) ?: compare_u64(x->fate, y->fate) ?:
	       compare_u64(y->count, x->count) ?: compare_routes(x->top, y->top) ?:
	       compare_u64(x->latest, y->latest);
}

static int compare_shares(struct share x, struct share y)
{
	__uint128_t a = (__uint128_t)x.part * y.whole, b = (__uint128_t)y.part * x.whole;

	return (a > b) - (a < b);
}

static int compare_origins(const void *a, const void *b)
{
	const struct origin *x = a, *y = b;
	const struct path *first = x->paths[0], *second = y->paths[0];
	int order = first->doubtful - second->doubtful ?:
		    compare_u64(rank_of(first), rank_of(second)) ?: compare_shares(y->own, x->own);

	/* No failure vouches for these, and what is part of normal work keeps coming back. */
	if (!order && first->outcome == OUTCOME_UNANSWERED)
		order = compare_shares(y->kin, x->kin) ?: compare_u64(x->count, y->count) ?:
			compare_u64(y->latest, x->latest);
	return order ?: compare_u64(y->failed, x->failed) ?:
	       compare_u64(y->fates[FATE_ESCAPED], x->fates[FATE_ESCAPED]) ?:
	       compare_u64(y->count, x->count) ?:
	       compare_places(first->top->origin, second->top->origin);
}

static void add_share(struct share *share, const struct path *path)
{
	share->part += path->final;
	share->whole += path->count;
}

static void add_path(struct origin *origin, const struct path *path)
{
	origin->nr_paths++;
	origin->count += path->count;
	origin->fates[path->fate] += path->count;
	origin->failed += path->outcome == OUTCOME_FAILED ? path->count : 0;
	origin->undecided += path->suspects ? path->count : 0;
	if (rank_of(path) != rank_of(origin->paths[0]))
		return;
	add_share(&origin->own, path);
	if (path->latest > origin->latest)
		origin->latest = path->latest;
}

struct origin *rank_origins(struct path **paths, size_t count, size_t *nr_origins)
{
	struct origin *origins, *origin = NULL;
	struct share *by_errno;

	*nr_origins = 0;
	if (!count)
		return NULL;
	qsort(paths, count, sizeof(void *), compare_paths);

	origins = zalloc(count, sizeof(*origins));
	by_errno = zalloc(MAX_ERRNO + 1, sizeof(*by_errno));
	for (size_t i = 0; i < count; i++) {
		if (!origin || compare_places(paths[i - 1]->top->origin, paths[i]->top->origin)) {
			origin = &origins[(*nr_origins)++];
			origin->paths = paths + i;
		}
		add_path(origin, paths[i]);
		if (paths[i]->outcome == OUTCOME_UNANSWERED)
			add_share(&by_errno[paths[i]->top->error], paths[i]);
	}
	for (size_t i = 0; i < *nr_origins; i++)
		origins[i].kin = by_errno[origins[i].paths[0]->top->error];
	free(by_errno);

	qsort(origins, *nr_origins, sizeof(*origins), compare_origins);
	return origins;
}
