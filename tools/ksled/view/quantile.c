// SPDX-License-Identifier: GPL-2.0
/* Percentiles in bounded memory. */
#include <sys/param.h>

#include "quantile.h"

#define OCTAVE		(1U << QUANTILE_BITS)

/* Make room for the buckets of all values so far, in whole octaves. */
static void cover(struct quantiles *q)
{
	uint32_t first = quantile_bucket(q->min) / OCTAVE * OCTAVE;
	uint32_t count = roundup(quantile_bucket(q->max) + 1, OCTAVE) - first;
	uint64_t *cells;

	if (count == q->nr_buckets)
		return;
	cells = zalloc(count, sizeof(*cells));
	if (q->nr_buckets) {
		memcpy(cells + (q->first - first), q->cells, q->nr_buckets * sizeof(*cells));
	} else {
		for (size_t i = 0; i < QUANTILE_EXACT; i++)
			cells[quantile_bucket(q->cells[i]) - first]++;
	}
	free(q->cells);
	q->cells = cells;
	q->first = first;
	q->nr_buckets = count;
}

/* Count the values that are only in the batch. There must be one. */
static void count_batch(struct quantiles *q)
{
	cover(q);
	for (size_t i = 0; i <= (q->count - 1) % QUANTILE_BATCH; i++)
		q->cells[q->batch[i] - q->first]++;
}

void quantiles_add_slowly(struct quantiles *q, uint64_t value)
{
	if (q->count > QUANTILE_EXACT)
		count_batch(q);
	if (q->count >= QUANTILE_EXACT)
		return;

	if (!q->count)
		q->min = value;
	if (powerof2(q->count))
		q->cells = must(reallocarray(q->cells, 2 * q->count ?: 1, sizeof(*q->cells)));
	q->cells[q->count] = value;
}

static int compare_values(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t bucket_middle(uint32_t bucket)
{
	uint32_t shift = MAX(bucket / OCTAVE, 1) - 1;

	return ((uint64_t)(bucket - shift * OCTAVE) << shift) + (1ULL << shift) / 2;
}

void quantiles_finish(struct quantiles *q)
{
	if (q->count > QUANTILE_EXACT)
		count_batch(q);
	else if (q->count)
		qsort(q->cells, q->count, sizeof(*q->cells), compare_values);
}

uint64_t quantiles_get(const struct quantiles *q, unsigned int percent)
{
	uint64_t rank = howmany(q->count * percent, 100), middle;
	uint32_t i = 0;

	if (!q->nr_buckets)
		return q->cells[rank - 1];

	for (uint64_t seen = 0; (seen += q->cells[i]) < rank;)
		i++;
	middle = bucket_middle(q->first + i);
	return MIN(MAX(middle, q->min), q->max);
}

void quantiles_free(struct quantiles *q)
{
	free(q->cells);
}
