// SPDX-License-Identifier: GPL-2.0
/*
 * Turning ring slots into the columns of an events chunk.
 *
 * This runs beside the workload, once for every event. Nearly all slots are
 * function events close in time to the one before, so eight are converted at
 * once on that assumption, and done again one by one if it was wrong.
 */
#include <smmintrin.h>

#include "encode.h"

#define GROUP		8

/* What a short record cannot hold of &ksled_record.what, and of a step in .stamp. */
#define WHAT_LONG	0xf8ff0000U
#define STEP_LONG	0xff0000ffU

struct encoder {
	u64 stamp;		/* of the last slot that had one */
	bool timed;		/* there was such a slot */
	u32 shape;
	size_t nr_short;
	size_t nr_full;
	size_t run_start;	/* @nr_short at the last full slot */
};

/* The bits that four slots have set, and that short records must not have. */
struct excess {
	__m128i step;
	__m128i shape;
	__m128i what;
};

static inline void encode_one(struct encoder *enc, struct columns *out,
			      const struct ksled_record *slot)
{
	u64 delta = KSLED_RECORD_TSC(slot) - (enc->stamp >> 8);
	u32 kind = KSLED_RECORD_KIND(slot);

	if (!(slot->what & WHAT_LONG) && delta <= UINT16_MAX && record_shape(slot) == enc->shape &&
	    enc->timed) {
		out->code[enc->nr_short] = slot->what << 16 | (slot->sp & SHORT_SP_MASK) | kind;
		out->delta[enc->nr_short++] = delta;
		enc->stamp = slot->stamp;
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
		enc->shape = record_shape(slot);
}

/* The last lane of @stamps is the slot's before. Returns the same for the next four. */
static inline __m128i encode_four(const __m128i *slot, __m128i stamps, __m128i shape,
				  u32 *code, u16 *delta, struct excess *excess)
{
	const __m128i pick_delta = _mm_setr_epi8(1, 2, 5, 6, 9, 10, 13, 14,
						 -1, -1, -1, -1, -1, -1, -1, -1);
	const __m128i pick_code = _mm_setr_epi8(3, -1, 0, 1, 7, -1, 4, 5,
						11, -1, 8, 9, 15, -1, 12, 13);
	__m128i low = _mm_unpacklo_epi64(_mm_unpacklo_epi32(slot[0], slot[1]),
					 _mm_unpacklo_epi32(slot[2], slot[3]));
	__m128i first = _mm_unpackhi_epi32(slot[0], slot[1]);
	__m128i second = _mm_unpackhi_epi32(slot[2], slot[3]);
	__m128i where = _mm_unpacklo_epi64(first, second) ^ shape;
	__m128i what = _mm_unpackhi_epi64(first, second);
	__m128i step = _mm_sub_epi32(low, _mm_alignr_epi8(low, stamps, 12));

	excess->step |= step;
	excess->shape |= where;
	excess->what |= what;
	_mm_storeu_si128((__m128i *)code, _mm_shuffle_epi8(what, pick_code) |
					  (where & _mm_set1_epi32(SHORT_SP_MASK)));
	_mm_storel_epi64((__m128i *)delta, _mm_shuffle_epi8(step, pick_delta));
	return low;
}

/* Encode groups for as long as all their records are short. Returns the slots done. */
static size_t encode_groups(struct encoder *enc, struct columns *out,
			    const struct ksled_record *slots, size_t count)
{
	__m128i stamps = _mm_set1_epi32((int)enc->stamp);
	__m128i shape = _mm_set1_epi32((int)enc->shape);
	u16 *delta = out->delta + enc->nr_short;
	u32 *code = out->code + enc->nr_short;
	size_t done, end = count - count % GROUP;
	u64 stamp = enc->stamp;

	for (done = 0; done < end; done += GROUP, slots += GROUP) {
		const __m128i *slot = (const __m128i *)slots;
		struct excess excess = {};

		/* The vectors see only the low half of each stamp. */
		if ((slots[GROUP - 1].stamp - stamp) >> 32)
			break;
		stamps = encode_four(slot, stamps, shape, code + done, delta + done, &excess);
		stamps = encode_four(slot + 4, stamps, shape, code + done + 4, delta + done + 4,
				     &excess);
		if (!_mm_testz_si128(excess.what, _mm_set1_epi32((int)WHAT_LONG)) ||
		    !_mm_testz_si128(excess.step, _mm_set1_epi32((int)STEP_LONG)) ||
		    !_mm_testz_si128(excess.shape, _mm_set1_epi32((int)SHAPE_MASK)))
			break;
		stamp = slots[GROUP - 1].stamp;
	}
	enc->stamp = stamp;
	enc->nr_short += done;
	return done;
}

void ksled__encode(struct columns *out, const struct ksled_record *slots, size_t count)
{
	struct encoder enc = {};
	size_t i = 0;

	while (i < count) {
		size_t end;

		if (enc.timed)
			i += encode_groups(&enc, out, slots + i, count - i);
		for (end = min_u64(i + GROUP, count); i < end; i++)
			encode_one(&enc, out, slots + i);
	}
	out->count.nr_full = enc.nr_full;
	out->count.nr_short = enc.nr_short;
}

u64 ksled__count_entries(const struct file_events *events)
{
	const struct ksled_record *full = (const void *)(events + 1);
	const u32 *code = (const void *)(full + events->nr_full);
	u32 entries = 0;

	for (size_t i = 0; i < events->nr_full; i++)
		entries += KSLED_RECORD_KIND(full + i) == KSLED_EV_ENTRY;
	for (size_t i = 0; i < events->nr_short; i++)
		entries += code[i] % SHORT_KINDS == KSLED_EV_ENTRY;
	return entries;
}
