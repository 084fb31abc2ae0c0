// SPDX-License-Identifier: GPL-2.0
/*
 * Turning ring slots into the columns of an events chunk.
 *
 * This runs beside the workload, once for every event. Nearly all slots are
 * function events close in time to the one before, so sixteen are converted at
 * once on that assumption, and kept up to the first for which it was wrong.
 */
#include <immintrin.h>

#include "file/encode.h"

#define GROUP		16

/* Where a record ran: its sp, below the bits of its context that mean something. */
#define PLACE_MASK	((u32)CONTEXT_MASK << 16 | 0xffff)

/* What a short record cannot hold of &ksled_record.what, of a step in .stamp, and in place. */
#define WHAT_LONG	0xf8ff0000U
#define STEP_LONG	0xff0000ffU
#define MOVE_LONG	(~SHORT_SP_MASK)

/* No stretch of this many short steps adds up to 2^32 in .stamp. */
#define STRETCH		(15 * GROUP)

/* It stays in registers, as all that takes it is inlined. */
struct encoder {
	const struct ksled_record *slot, *end;
	struct columns *out;
	u64 stamp;		/* of the last slot that had one */
	u32 place;		/* of the last record that could have been short */
	size_t nr_short;
	size_t nr_full;
	size_t run_start;	/* @nr_short at the last full slot */
};

/* For each of eight slots. */
struct lanes {
	__m256i stamp;
	__m256i place;
	__m256i what;
};

static inline u32 place_of(const struct ksled_record *slot)
{
	return ((u32)slot->context << 16 | slot->sp) & PLACE_MASK;
}

static __always_inline void put_full(struct encoder *enc)
{
	_mm_storeu_si128((__m128i_u *)&enc->out->full[enc->nr_full],
			 *(const __m128i *)enc->slot++ & _mm_set_epi64x(-1, ~0xffLL));
	enc->out->run[enc->nr_full++] = enc->nr_short - enc->run_start;
	enc->run_start = enc->nr_short;
}

/* Keep the next slot whole, and measure from it if it has a time. */
static __always_inline void encode_full(struct encoder *enc)
{
	u32 kind = KSLED_RECORD_KIND(enc->slot);

	if (kind != KSLED_EV_NONE && kind != KSLED_EV_DATA) {
		enc->stamp = enc->slot->stamp;
		if (kind < SHORT_KINDS)
			enc->place = place_of(enc->slot);
	}
	put_full(enc);
}

static __always_inline void encode_one(struct encoder *enc)
{
	const struct ksled_record *slot = enc->slot;
	u64 delta = KSLED_RECORD_TSC(slot) - (enc->stamp >> 8);
	u32 place = place_of(slot);

	if (slot->what & WHAT_LONG || delta > UINT16_MAX || (place ^ enc->place) & MOVE_LONG) {
		encode_full(enc);
		return;
	}
	enc->out->code[enc->nr_short] = slot->what << 16 | (u16)(place - enc->place) | KSLED_RECORD_KIND(slot);
	enc->out->delta[enc->nr_short++] = delta;
	enc->stamp = enc->slot++->stamp;
	enc->place = place;
}

/* Encode what comes next that is no function event. Some slot must have come before. */
static __always_inline void encode_others(struct encoder *enc, struct id_set *results)
{
	u32 id = enc->slot[-1].what - (KSLED_EV_EXIT << 24);

	if (id <= KSLED_MAX_ID && enc->slot < enc->end && KSLED_RECORD_KIND(enc->slot) == KSLED_EV_DATA &&
	    !(__atomic_load_n(&results->words[id / 64], __ATOMIC_RELAXED) >> id % 64 & 1))
		__atomic_fetch_or(&results->words[id / 64], 1ULL << id % 64, __ATOMIC_RELAXED);

	for (; enc->slot < enc->end && KSLED_RECORD_KIND(enc->slot) >= SHORT_KINDS; put_full(enc)) {
		if (KSLED_RECORD_KIND(enc->slot) != KSLED_EV_DATA)
			enc->stamp = enc->slot->stamp;
	}
}

/* Nothing can be short before a slot has had a time. */
static __always_inline struct encoder encoder_start(struct columns *out, const struct ksled_record *slots,
						    size_t count)
{
	struct encoder enc = { slots, slots + count, out };
	bool timed = false;

	while (!timed && enc.slot < enc.end) {
		timed = KSLED_RECORD_KIND(enc.slot) != KSLED_EV_NONE &&
			KSLED_RECORD_KIND(enc.slot) != KSLED_EV_DATA;
		encode_full(&enc);
	}
	return enc;
}

/* Encode the rest, without vectors. */
static void encoder_finish(struct encoder enc, struct id_set *results)
{
	while (enc.slot < enc.end) {
		encode_others(&enc, results);
		if (enc.slot < enc.end)
			encode_one(&enc);
	}
	enc.out->count = (struct file_events){ enc.nr_full, enc.nr_short };
}

/*
 * Lanes are in the order that unpacking leaves them in: slots 0, 2, 4, 6, 1, 3, 5, 7.
 * Give each the value of the slot before it. The first takes it from @carry.
 */
static inline __avx2 __m256i before(__m256i values, __m256i *carry)
{
	__m256i turned = _mm256_permutevar8x32_epi32(values,
						     _mm256_setr_epi32(7, 4, 5, 6, 0, 1, 2, 3));
	__m256i result = _mm256_blend_epi32(turned, *carry, 1);

	*carry = turned;
	return result;
}

static inline __avx2 __m256i in_order(__m256i values)
{
	return _mm256_permutevar8x32_epi32(values, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* Returns what must be checked before the eight records count as short. */
static inline __avx2 struct lanes encode_eight(const struct ksled_record *slots,
					       struct lanes *carry, u32 *code, u16 *delta)
{
	const __m256i pick_delta = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(1, 2, 5, 6, 9, 10, 13, 14, -1, -1, -1, -1, -1, -1, -1, -1));
	const __m256i pick_code = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(3, -1, 0, 1, 7, -1, 4, 5, 11, -1, 8, 9, 15, -1, 12, 13));
	const __m256i_u *pair = (const __m256i_u *)slots;
	__m256i stamp = _mm256_unpacklo_epi64(_mm256_unpacklo_epi32(pair[0], pair[1]),
					      _mm256_unpacklo_epi32(pair[2], pair[3]));
	__m256i first = _mm256_unpackhi_epi32(pair[0], pair[1]);
	__m256i second = _mm256_unpackhi_epi32(pair[2], pair[3]);
	__m256i place = _mm256_unpacklo_epi64(first, second) & _mm256_set1_epi32((int)PLACE_MASK);
	struct lanes step = {
		.stamp = _mm256_sub_epi32(stamp, before(stamp, &carry->stamp)),
		.place = _mm256_sub_epi16(place, before(place, &carry->place)),
		.what = _mm256_unpackhi_epi64(first, second),
	};
	__m256i deltas = _mm256_shuffle_epi8(step.stamp, pick_delta);

	*(__m256i_u *)code = in_order(_mm256_shuffle_epi8(step.what, pick_code) | step.place);
	*(__m128i_u *)delta = _mm_unpacklo_epi16(_mm256_castsi256_si128(deltas),
						 _mm256_extracti128_si256(deltas, 1));
	return step;
}

/* A lane is zero if its record is short. */
static inline __avx2 __m256i excess(struct lanes step)
{
	return (step.what & _mm256_set1_epi32((int)WHAT_LONG)) |
	       (step.stamp & _mm256_set1_epi32((int)STEP_LONG)) |
	       (step.place & _mm256_set1_epi32((int)MOVE_LONG));
}

/* A bit for each of the eight, in the order of their slots. */
static inline __avx2 u32 short_bits(__m256i excess)
{
	__m256i fits = _mm256_cmpeq_epi32(in_order(excess), _mm256_setzero_si256());

	return _mm256_movemask_ps(_mm256_castsi256_ps(fits));
}

/* Encode up to a STRETCH of slots, for as long as they are short. Returns their number. */
static __always_inline __avx2 size_t encode_stretch(struct encoder *enc)
{
	struct lanes carry = {
		.stamp = _mm256_castsi128_si256(_mm_cvtsi32_si128((int)enc->stamp)),
		.place = _mm256_castsi128_si256(_mm_cvtsi32_si128((int)enc->place)),
	};
	const struct ksled_record *slot = enc->slot;
	u16 *delta = enc->out->delta + enc->nr_short;
	u32 *code = enc->out->code + enc->nr_short;
	size_t done;

#pragma GCC unroll 15
	for (done = 0; done < STRETCH; done += GROUP) {
		__m256i a = excess(encode_eight(slot + done, &carry, code + done, delta + done));
		__m256i b = excess(encode_eight(slot + done + 8, &carry, code + done + 8, delta + done + 8));

		if (!_mm256_testz_si256(a | b, a | b)) {
			done += __builtin_ctz(~(short_bits(b) << 8 | short_bits(a)));
			break;
		}
	}
	/* The vectors see only the low half of each stamp, which can hide a long step. */
	if (!done || (slot[done - 1].stamp - enc->stamp) >> 32)
		return 0;
	enc->place = place_of(slot + done - 1);
	enc->stamp = slot[done - 1].stamp;
	enc->nr_short += done;
	enc->slot += done;
	return done;
}

static __avx2 void encode_with_vectors(struct encoder enc, struct id_set *results)
{
	for (encode_others(&enc, results); enc.end - enc.slot > STRETCH; encode_others(&enc, results)) {
		/* Where every other record has a payload, the vectors are a waste. */
		if (KSLED_RECORD_KIND(enc.slot + 1) >= SHORT_KINDS ||
		    KSLED_RECORD_KIND(enc.slot + 2) >= SHORT_KINDS ||
		    (encode_stretch(&enc) < STRETCH && KSLED_RECORD_KIND(enc.slot) < SHORT_KINDS))
			encode_one(&enc);
	}
	encoder_finish(enc, results);
}

void ksled__encode(struct columns *out, const struct ksled_record *slots, size_t count,
		   struct id_set *results)
{
	struct encoder enc = encoder_start(out, slots, count);

	if (count && has_avx2())
		encode_with_vectors(enc, results);
	else
		encoder_finish(enc, results);
}

u64 ksled__count_entries(const struct file_events *events, const struct ksled_record *full,
			 const u32 *code)
{
	const u32 *end = code + events->nr_short;
	u32 entries = 0;

	for (size_t i = 0; i < events->nr_full; i++)
		entries += KSLED_RECORD_KIND(full + i) == KSLED_EV_ENTRY;
	/* A loop of a fixed length is one that the compiler vectorises. */
	for (; end - code >= 256; code += 256) {
#pragma GCC unroll 16
		for (int i = 0; i < 256; i++)
			entries += code[i] % SHORT_KINDS == KSLED_EV_ENTRY;
	}
	while (code < end)
		entries += *code++ % SHORT_KINDS == KSLED_EV_ENTRY;
	return entries;
}
