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

struct encoder {
	u64 stamp;		/* of the last slot that had one */
	bool timed;		/* there was such a slot */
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

static inline void encode_one(struct encoder *enc, struct columns *out,
			      const struct ksled_record *slot)
{
	u64 delta = KSLED_RECORD_TSC(slot) - (enc->stamp >> 8);
	u32 kind = KSLED_RECORD_KIND(slot), place = place_of(slot);

	if (!(slot->what & WHAT_LONG) && delta <= UINT16_MAX &&
	    !((place ^ enc->place) & MOVE_LONG) && enc->timed) {
		out->code[enc->nr_short] = slot->what << 16 | (u16)(place - enc->place) | kind;
		out->delta[enc->nr_short++] = delta;
		enc->stamp = slot->stamp;
		enc->place = place;
		return;
	}

	out->full[enc->nr_full] = *slot;
	out->full[enc->nr_full].stamp &= ~0xffULL;
	out->run[enc->nr_full++] = enc->nr_short - enc->run_start;
	enc->run_start = enc->nr_short;
	if (kind == KSLED_EV_NONE || kind == KSLED_EV_DATA)
		return;

	enc->stamp = slot->stamp;
	enc->timed = true;
	if (kind < SHORT_KINDS)
		enc->place = place;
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

/* How many of @count slots follow @stamp in steps that the low halves of their stamps show. */
static inline size_t count_unbroken(u64 stamp, const struct ksled_record *slots, size_t count)
{
	/* No stretch of short steps that is this long adds up to 2^32. */
	const size_t stride = 255;
	size_t done, next;

	for (done = 0; done < count; done = next) {
		next = min_u64(done + stride, count);
		if ((slots[next - 1].stamp - stamp) >> 32)
			break;
		stamp = slots[next - 1].stamp;
	}
	return done;
}

/* Encode slots for as long as they are short, and a whole group is left. Returns those done. */
static __avx2 size_t encode_groups(struct encoder *enc, struct columns *out,
				   const struct ksled_record *slots, size_t count)
{
	struct lanes carry = {
		.stamp = _mm256_set1_epi32((int)enc->stamp),
		.place = _mm256_set1_epi32((int)enc->place),
	};
	u16 *delta = out->delta + enc->nr_short;
	u32 *code = out->code + enc->nr_short;
	size_t done, end = count - count % GROUP;

	for (done = 0; done < end; done += GROUP) {
		const struct ksled_record *group = slots + done;
		__m256i a = excess(encode_eight(group, &carry, code + done, delta + done));
		__m256i b = excess(encode_eight(group + 8, &carry, code + done + 8, delta + done + 8));

		if (!_mm256_testz_si256(a | b, a | b)) {
			done += __builtin_ctz(~(short_bits(b) << 8 | short_bits(a)));
			break;
		}
	}
	/* The vectors see only the low half of each stamp, which can hide a long step. */
	done = count_unbroken(enc->stamp, slots, done);
	if (done) {
		enc->place = place_of(slots + done - 1);
		enc->stamp = slots[done - 1].stamp;
		enc->nr_short += done;
	}
	return done;
}

void ksled__encode(struct columns *out, const struct ksled_record *slots, size_t count)
{
	bool vectors = has_avx2();
	struct encoder enc = {};
	size_t i = 0;

	while (i < count) {
		size_t done = vectors && enc.timed ? encode_groups(&enc, out, slots + i, count - i) : 0;
		/* Where few slots are short, as with return values, the vectors are a waste. */
		size_t end = min_u64(i + done + (done < GROUP / 4 ? GROUP : 1), count);

		for (i += done; i < end; i++)
			encode_one(&enc, out, slots + i);
		while (i < count && KSLED_RECORD_KIND(slots + i) >= SHORT_KINDS)
			encode_one(&enc, out, slots + i++);
	}
	out->count.nr_full = enc.nr_full;
	out->count.nr_short = enc.nr_short;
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
		for (int i = 0; i < 256; i++)
			entries += code[i] % SHORT_KINDS == KSLED_EV_ENTRY;
	}
	while (code < end)
		entries += *code++ % SHORT_KINDS == KSLED_EV_ENTRY;
	return entries;
}
