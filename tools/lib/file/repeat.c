// SPDX-License-Identifier: GPL-2.0
/*
 * Leaving out the call sequences that a chunk has had already.
 *
 * Writing to the file is what draining costs most, and all drainers take turns
 * at it. This LZ77 of whole words removes most of the bytes first. liblz4 and
 * zstd would remove more, but the drain then falls behind a CPU that only records.
 * Documentation/performance.rst has the figures.
 */
#include <immintrin.h>

#include "file/repeat.h"

static inline __avx2 u32 hash(const u32 *words)
{
	u64 pairs[REPEAT_MIN_WORDS / 2], sum = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		memcpy(&pairs[i], words + 2 * i, sizeof(*pairs));
		sum = _mm_crc32_u64(sum, pairs[i]);
	}
	return sum % REPEAT_HASH_SIZE;
}

/* A bit for each of eight words that differs. */
static inline __avx2 u8 differing(const u32 *a, const u32 *b)
{
	__m256i same = _mm256_cmpeq_epi32(*(const __m256i_u *)a, *(const __m256i_u *)b);

	return ~_mm256_movemask_ps(_mm256_castsi256_ps(same));
}

static inline __avx2 size_t common_words(const u32 *a, const u32 *b, size_t limit)
{
	size_t count;

	limit -= limit % 8;
#pragma GCC unroll 4
	for (count = 0; count < limit; count += 8) {
		u8 bits = differing(a + count, b + count);

		if (bits)
			return count + __builtin_ctz(bits);
	}
	return count;
}

/* Returns the end of the last repeat. */
static __avx2 size_t find_repeats(struct repeats *out, const u32 *words, size_t count)
{
	size_t done = 0, at = 1;

	memset(out->seen, 0, sizeof(out->seen));
	while (at + REPEAT_MIN_WORDS <= count) {
		u16 *seen = &out->seen[hash(words + at)];
		size_t from = *seen, length;

		*seen = at;
		if (differing(words + from, words + at)) {
			/* The longer nothing has repeated, the less it pays to look. */
			at += 1 + (at - done) / 256;
			continue;
		}
		length = common_words(words + from, words + at, count - at);
		out->list[out->head.count++] = (struct file_repeat){ at - done, length, at - from };
		memcpy(out->literals + out->nr_literals, words + done, (at - done) * sizeof(*words));
		out->nr_literals += at - done;
		at += length;
		done = at;
	}
	return done;
}

void ksled__repeats_find(struct repeats *out, const u32 *words, size_t count)
{
	size_t done;

	out->head.count = 0;
	out->nr_literals = 0;
	done = has_avx2() ? find_repeats(out, words, count) : 0;
	memcpy(out->literals + out->nr_literals, words + done, (count - done) * sizeof(*words));
	out->nr_literals += count - done;
}

struct expansion {
	u8 *start, *to, *end;
	const u8 *literals;
	size_t literal_bytes;
};

static bool take_literals(struct expansion *e, size_t bytes)
{
	if (bytes > e->literal_bytes || bytes > (size_t)(e->end - e->to))
		return false;
	e->to = mempcpy(e->to, e->literals, bytes);
	e->literals += bytes;
	e->literal_bytes -= bytes;
	return true;
}

static bool take_repeat(struct expansion *e, size_t bytes, size_t distance)
{
	const u8 *from;

	if (!distance || distance > (size_t)(e->to - e->start) || bytes > (size_t)(e->end - e->to))
		return false;

	/* A repeat may overlap itself: a loop's turns double with each copy. */
	for (from = e->to - distance; bytes;) {
		size_t piece = min_u64(bytes, e->to - from);

		e->to = mempcpy(e->to, from, piece);
		bytes -= piece;
	}
	return true;
}

bool ksled__repeats_expand(void *raw, size_t raw_bytes, const void *stored, size_t stored_bytes)
{
	const struct file_repeats *head = stored;
	const struct file_repeat *list = (const void *)(head + 1);
	struct expansion e = { raw, raw, raw + raw_bytes };

	if (stored_bytes < sizeof(*head) ||
	    head->count > (stored_bytes - sizeof(*head)) / sizeof(*list))
		return false;
	e.literals = (const u8 *)(list + head->count);
	e.literal_bytes = stored_bytes - sizeof(*head) - head->count * sizeof(*list);

	if (!take_literals(&e, head->lead_bytes))
		return false;
	for (u32 i = 0; i < head->count; i++) {
		if (!take_literals(&e, list[i].literal_words * sizeof(u32)) ||
		    !take_repeat(&e, list[i].words * sizeof(u32), list[i].distance_words * sizeof(u32)))
			return false;
	}
	return take_literals(&e, e.literal_bytes) && e.to == e.end;
}
