/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow, and are searched by address. */
#ifndef KSLED_ARRAY_H
#define KSLED_ARRAY_H

#include "cli.h"

/* Make room for one more element in an array of @count that only this has grown. */
static inline void *make_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : must(reallocarray(array, 2 * count ?: 1, size));
}

/* These two are for elements that start with a uint64_t. */
static inline int compare_starts(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The number of elements, sorted by compare_starts(), that start below @address. */
static inline size_t count_below(const void *array, size_t count, size_t size, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (compare_starts((const char *)array + middle * size, &address) < 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#endif /* KSLED_ARRAY_H */
