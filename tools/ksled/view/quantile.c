// SPDX-License-Identifier: GPL-2.0
/* Percentiles in bounded memory. */
#include <sys/param.h>

#include "quantile.h"

#define OCTAVE		(1U << QUANTILE_BITS)

static void count_in(struct quantiles *q, uint32_t bucket)
{
	if (!++q->low[bucket - q->first])
		q->high[bucket - q->first]++;
}

/* Make room for the buckets of all values so far, in whole octaves. */
static void cover(struct quantiles *q)
{
	uint32_t first = quantile_bucket(q->min) / OCTAVE * OCTAVE;
	uint32_t count = roundup(quantile_bucket(q->max) + 1, OCTAVE) - first;
	uint64_t *high;
	uint8_t *low;

	if (count == q->nr_buckets)
		return;
	low = zalloc(count, sizeof(*low));
	high = zalloc(count, sizeof(*high));
	if (q->nr_buckets) {
		memcpy(low + (q->first - first), q->low, q->nr_buckets * sizeof(*low));
		memcpy(high + (q->first - first), q->high, q->nr_buckets * sizeof(*high));
	}
	free(q->low);
	free(q->high);
	q->low = low;
	q->high = high;
	q->first = first;
	q->nr_buckets = count;
}

static void count_exact(struct quantiles *q)
{
	cover(q);
	for (size_t i = 0; i < QUANTILE_EXACT; i++)
		count_in(q, quantile_bucket(q->exact[i]));
	free(q->exact);
	q->exact = NULL;
}

/* Count the values that are only in the batch. There must be one. */
static void count_batch(struct quantiles *q)
{
	cover(q);
	for (size_t i = 0; i <= (q->count - 1) % QUANTILE_BATCH; i++)
		count_in(q, q->batch[i]);
}

static void keep(struct quantiles *q, uint64_t value)
{
	if (!q->count)
		q->min = value;
	if (powerof2(q->count))
		q->exact = must(reallocarray(q->exact, 2 * q->count ?: 1, sizeof(*q->exact)));
	q->exact[q->count] = value;
}

void quantiles_add_slowly(struct quantiles *q, uint64_t value)
{
	if (q->count < QUANTILE_EXACT)
		keep(q, value);
	else if (q->count == QUANTILE_EXACT)
		count_exact(q);
	else
		count_batch(q);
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
		qsort(q->exact, q->count, sizeof(*q->exact), compare_values);
}

uint64_t quantiles_get(const struct quantiles *q, unsigned int percent)
{
	uint64_t rank = howmany(q->count * percent, 100), middle;
	uint32_t i = 0;

	if (!q->nr_buckets)
		return q->exact[rank - 1];

	for (uint64_t seen = 0; (seen += q->high[i] << 8 | q->low[i]) < rank;)
		i++;
	middle = bucket_middle(q->first + i);
	return MIN(MAX(middle, q->min), q->max);
}

void quantiles_free(struct quantiles *q)
{
	free(q->exact);
	free(q->low);
	free(q->high);
}
