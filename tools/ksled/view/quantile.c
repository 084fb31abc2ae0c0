// SPDX-License-Identifier: GPL-2.0
/* Percentiles in bounded memory. */
#include <sys/param.h>

#include "quantile.h"

#define OCTAVE		(1U << QUANTILE_BITS)
#define MAX_EXACT	256

/* Make room for the buckets from @low to @high, in whole octaves. */
static void cover(struct quantiles *q, uint32_t low, uint32_t high)
{
	uint32_t first = low / OCTAVE * OCTAVE, count = roundup(high + 1, OCTAVE) - first;
	uint64_t *cells = zalloc(count, sizeof(*cells));

	if (q->nr_buckets) {
		q->cells[q->pending]++;
		memcpy(cells + (q->first - first), q->cells, q->nr_buckets * sizeof(*cells));
	} else {
		for (size_t i = 0; i < q->count; i++)
			cells[quantile_bucket(q->cells[i]) - first]++;
	}
	free(q->cells);
	q->cells = cells;
	q->first = first;
	q->nr_buckets = count;
}

void quantiles_add_slowly(struct quantiles *q, uint64_t value)
{
	if (q->count >= MAX_EXACT) {
		cover(q, quantile_bucket(MIN(value, q->min)), quantile_bucket(MAX(value, q->max)));
		q->pending = quantile_bucket(value) - q->first;
		return;
	}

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

uint64_t quantiles_get(struct quantiles *q, unsigned int percent)
{
	uint64_t rank = howmany(q->count * percent, 100), middle;
	uint32_t i = 0;

	if (!q->nr_buckets) {
		qsort(q->cells, q->count, sizeof(*q->cells), compare_values);
		return q->cells[rank - 1];
	}

	for (uint64_t seen = 0; (seen += q->cells[i] + (i == q->pending)) < rank;)
		i++;
	middle = bucket_middle(q->first + i);
	return MIN(MAX(middle, q->min), q->max);
}

void quantiles_free(struct quantiles *q)
{
	free(q->cells);
}
