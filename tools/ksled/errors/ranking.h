/* SPDX-License-Identifier: GPL-2.0 */
/* Grouping errors by where they arose, with those that the user met first. */
#ifndef KSLED_RANKING_H
#define KSLED_RANKING_H

#include "routes.h"

struct share {
	uint64_t part;
	uint64_t whole;
};

/**
 * struct origin - the errors of one errno from one place in one function
 * @paths: Their paths, the gravest first.
 * @nr_paths: The number of those.
 * @count: The number of errors.
 * @fates: Its parts.
 * @failed: Those that made a system call fail for certain.
 * @undecided: Those that have rivals.
 * @own: Of those that rank with the first path, the share that a task stopped at.
 * @kin: The same for the unanswered errors of this errno, wherever they arose.
 * @latest: The greatest &path.latest.
 */
struct origin {
	struct path **paths;
	size_t nr_paths;
	uint64_t count;
	uint64_t fates[NR_FATES];
	uint64_t failed;
	uint64_t undecided;
	struct share own;
	struct share kin;
	uint64_t latest;
};

/* Sort @paths, and return origins that point into them. The caller frees those. */
struct origin *rank_origins(struct path **paths, size_t count, size_t *nr_origins);

#endif /* KSLED_RANKING_H */
