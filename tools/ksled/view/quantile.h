/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Percentiles of any number of values, within 0.8%, in at most 30 KiB.
 *
 * The first few values are kept as they are. After that each is counted in one
 * of 64 equal buckets between two powers of two, and the middle stands for it.
 */
#ifndef KSLED_QUANTILE_H
#define KSLED_QUANTILE_H

#include "cli.h"

#define QUANTILE_BITS	6

/**
 * struct quantiles - a set of values. All zero is the empty one.
 * @cells: The values while @nr_buckets is 0, and then each bucket's count.
 * @first: The bucket that @cells starts with.
 * @nr_buckets: The length of @cells.
 * @pending: The index in @cells of the latest value, which is counted when the
 *	next comes. By then it has been fetched, so no cache miss is waited for.
 * @count: The number of values.
 * @min: The least.
 * @max: The greatest.
 */
struct quantiles {
	uint64_t *cells;
	uint32_t first;
	uint32_t nr_buckets;
	uint32_t pending;
	uint64_t count;
	uint64_t min;
	uint64_t max;
};

static inline uint32_t quantile_bucket(uint64_t value)
{
	uint32_t shift = 63 - QUANTILE_BITS - __builtin_clzll(value | 1U << QUANTILE_BITS);

	return (shift << QUANTILE_BITS) + (value >> shift);
}

void quantiles_add_slowly(struct quantiles *q, uint64_t value);

static inline void quantiles_add(struct quantiles *q, uint64_t value)
{
	uint32_t index = quantile_bucket(value) - q->first;

	if (index < q->nr_buckets) {
		q->cells[q->pending]++;
		q->pending = index;
		__builtin_prefetch(&q->cells[index], 1);
	} else {
		quantiles_add_slowly(q, value);
	}
	q->min = value < q->min ? value : q->min;
	q->max = value > q->max ? value : q->max;
	q->count++;
}

/* The least value that @percent of them do not exceed. There must be one. */
uint64_t quantiles_get(struct quantiles *q, unsigned int percent);
void quantiles_free(struct quantiles *q);

#endif /* KSLED_QUANTILE_H */
