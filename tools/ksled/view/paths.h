/* SPDX-License-Identifier: GPL-2.0 */
/* A tree of the paths by which calls were reached, for summing the calls that share one. */
#ifndef KSLED_PATHS_H
#define KSLED_PATHS_H

#include "cli.h"

/**
 * struct path_node - one path. It is the first member of its user's structure.
 * @parent: The path without its last step, or NULL for a root.
 * @first: The paths that go on from it, linked by @next.
 * @next: See @first.
 * @same_hash: The next in its bucket.
 * @key: Its last step, which tells it from its siblings.
 * @depth: The number of its ancestors.
 */
struct path_node {
	struct path_node *parent;
	struct path_node *first, *next;
	struct path_node *same_hash;
	uint32_t key;
	uint32_t depth;
};

/* It owns every node but the roots, which the user keeps, and starts at zero. */
struct paths {
	struct path_node **buckets;
	size_t node_bytes;
	size_t count;
	uint32_t max_depth;
};

void paths_init(struct paths *paths, size_t node_bytes);
void paths_uninit(struct paths *paths);
/* The step @key from @parent, or NULL. */
void *paths_find(const struct paths *paths, const struct path_node *parent, uint32_t key);
/* Make that step. The user's part of it is zero. */
void *paths_add(struct paths *paths, struct path_node *parent, uint32_t key);
/* Put the siblings below @root in order. @compare is qsort()'s, for pointers to nodes. */
void paths_sort(struct path_node *root, int (*compare)(const void *a, const void *b));
/* What follows @node in a walk that takes each parent before its children, or NULL. */
void *paths_next(const struct path_node *node);

/* @item points to a structure that starts with its @node, and so does @root. */
#define for_each_path(item, root) \
	for ((item) = (root); (item); (item) = paths_next(&(item)->node))

#endif /* KSLED_PATHS_H */
