/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Percentiles of any number of values, within 0.8%, in at most 34 KiB.
 *
 * The first few values are kept as they are. After that each is counted in one
 * of 64 equal buckets between two powers of two, and the middle stands for it.
 */
#ifndef KSLED_QUANTILE_H
#define KSLED_QUANTILE_H

#include "cli.h"

#define QUANTILE_BITS	6
#define QUANTILE_EXACT	256
#define QUANTILE_BATCH	32

/**
 * struct quantiles - a set of values. All zero is the empty one.
 * @count: The number of values.
 * @min: The least.
 * @max: The greatest.
 * @batch: The buckets of the latest values. They are counted together, so that
 *	their cache misses overlap.
 * @exact: The values, while there are at most %QUANTILE_EXACT.
 * @low: After that, the low byte of each bucket's count: a cache line an octave.
 * @high: The rest of each count.
 * @first: The bucket that those two start with.
 * @nr_buckets: Their length.
 */
struct quantiles {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	uint16_t batch[QUANTILE_BATCH];
	uint64_t *exact;
	uint8_t *low;
	uint64_t *high;
	uint32_t first;
	uint32_t nr_buckets;
};

static inline uint32_t quantile_bucket(uint64_t value)
{
	uint32_t shift = 63 - QUANTILE_BITS - __builtin_clzll(value | 1U << QUANTILE_BITS);

	return (shift << QUANTILE_BITS) + (value >> shift);
}

/* Make room for the next value, and keep it if there are still few. */
void quantiles_add_slowly(struct quantiles *q, uint64_t value);

static inline void quantiles_add(struct quantiles *q, uint64_t value)
{
	if (q->count < QUANTILE_EXACT || q->count % QUANTILE_BATCH == 0)
		quantiles_add_slowly(q, value);
	q->batch[q->count % QUANTILE_BATCH] = quantile_bucket(value);
	q->min = value < q->min ? value : q->min;
	q->max = value > q->max ? value : q->max;
	q->count++;
}

/* Call it once, after the last value is added. */
void quantiles_finish(struct quantiles *q);
/* Then: the least value that @percent of them do not exceed. There must be one. */
uint64_t quantiles_get(const struct quantiles *q, unsigned int percent);
void quantiles_free(struct quantiles *q);

#endif /* KSLED_QUANTILE_H */
