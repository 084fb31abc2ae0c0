// SPDX-License-Identifier: GPL-2.0
/* A tree of the paths by which calls were reached. */
#include "paths.h"

#define HASH_BITS	18

void paths_init(struct paths *paths, size_t node_bytes)
{
	*paths = (struct paths){ zalloc(1 << HASH_BITS, sizeof(void *)), node_bytes };
}

void paths_uninit(struct paths *paths)
{
	for (size_t i = 0; i < 1 << HASH_BITS; i++) {
		for (struct path_node *node = paths->buckets[i], *next; node; node = next) {
			next = node->same_hash;
			free(node);
		}
	}
	free(paths->buckets);
}

static struct path_node **bucket_of(const struct paths *paths, const struct path_node *parent,
				    uint32_t key)
{
	uint64_t hash = ((uintptr_t)parent + key) * 0x9e3779b97f4a7c15ULL;

	return &paths->buckets[hash >> (64 - HASH_BITS)];
}

void *paths_find(const struct paths *paths, const struct path_node *parent, uint32_t key)
{
	struct path_node *node = *bucket_of(paths, parent, key);

	while (node && (node->parent != parent || node->key != key))
		node = node->same_hash;
	return node;
}

void *paths_add(struct paths *paths, struct path_node *parent, uint32_t key)
{
	struct path_node **bucket = bucket_of(paths, parent, key);
	struct path_node *node = zalloc(1, paths->node_bytes);

	*node = (struct path_node){ parent, NULL, parent->first, *bucket, key, parent->depth + 1 };
	parent->first = node;
	*bucket = node;
	paths->count++;
	if (node->depth > paths->max_depth)
		paths->max_depth = node->depth;
	return node;
}

static void sort_children(struct path_node *parent, int (*compare)(const void *a, const void *b))
{
	struct path_node **children, *child;
	size_t count = 0;

	for (child = parent->first; child; child = child->next)
		count++;
	children = zalloc(count, sizeof(void *));
	for (count = 0, child = parent->first; child; child = child->next)
		children[count++] = child;
	qsort(children, count, sizeof(void *), compare);

	for (parent->first = NULL; count--; parent->first = children[count])
		children[count]->next = parent->first;
	free(children);
}

void paths_sort(struct path_node *root, int (*compare)(const void *a, const void *b))
{
	for (struct path_node *node = root; node; node = paths_next(node))
		sort_children(node, compare);
}

void *paths_next(const struct path_node *node)
{
	if (node->first)
		return node->first;
	while (node && !node->next)
		node = node->parent;
	return node ? node->next : NULL;
}
