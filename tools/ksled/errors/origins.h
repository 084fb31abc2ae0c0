/* SPDX-License-Identifier: GPL-2.0 */
/* Following each error from the call where it arose to the call where it ended. */
#ifndef KSLED_ORIGINS_H
#define KSLED_ORIGINS_H

#include "routes.h"
#include "view/view.h"

/**
 * struct origins - the errors of a trace
 * @paths: The ways that they went, doubtful ones included.
 * @routes: Owns what those point to.
 * @placer: Owns the places.
 * @called: Functions that were called.
 * @untyped: Those of them that have no types.
 */
struct origins {
	struct path_set paths;
	struct routes routes;
	struct placer placer;
	uint64_t called;
	uint64_t untyped;
};

void origins_find(struct origins *origins, struct view *view);
void origins_uninit(struct origins *origins);

#endif /* KSLED_ORIGINS_H */
