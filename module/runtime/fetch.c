// SPDX-License-Identifier: GPL-2.0
/*
 * Check and run a &struct ksled_fetch: the chain of loads that userspace has made of an
 * expression.
 *
 * A chain has no jumps and writes nothing, so a valid one does a bounded amount of work,
 * whatever its offsets are. This file uses nothing of the kernel, so that a test can fuzz it.
 */
#include "fetch.h"

#define WORD_BITS	64
#define COMPARISONS	(KSLED_TEST_LESS | KSLED_TEST_EQUAL | KSLED_TEST_GREATER)
/* A string is read in aligned pieces, so that none reaches into a page that it does not. */
#define PIECE_BYTES	32

static bool is_zero(const void *start, const void *end)
{
	const char *byte;

	for (byte = start; byte < (const char *)end; byte++)
		if (*byte)
			return false;
	return true;
}

static __u32 length_of(const void *string, __u32 most)
{
	__u32 len = 0;

	while (len < most && ((const char *)string)[len])
		len++;
	return len;
}

static bool string_is_valid(const struct ksled_fetch *fetch)
{
	return fetch->flags == KSLED_FETCH_STRING && !fetch->first_bit && !fetch->nr_bits &&
	       fetch->max_bytes && fetch->max_bytes <= KSLED_STRING_BYTES && !fetch->constant &&
	       !(fetch->test & ~COMPARISONS);
}

static bool number_is_valid(const struct ksled_fetch *fetch)
{
	return !(fetch->flags & ~KSLED_FETCH_SIGNED) && fetch->nr_bits &&
	       fetch->first_bit + fetch->nr_bits <= WORD_BITS && !fetch->max_bytes &&
	       (fetch->nr_loads || fetch->source != KSLED_SOURCE_STACK) &&
	       (fetch->test == KSLED_TEST_AND || !(fetch->test & ~COMPARISONS)) &&
	       (fetch->test || !fetch->constant);
}

bool ksled_fetch_is_valid(const struct ksled_fetch *fetch)
{
	bool string = fetch->flags & KSLED_FETCH_STRING;
	__u32 len = string && fetch->test ? length_of(fetch->text, sizeof(fetch->text) - 1) : 0;

	if (fetch->source > KSLED_SOURCE_RETVAL || fetch->nr_loads > KSLED_MAX_LOADS ||
	    (fetch->test && fetch->source == KSLED_SOURCE_RETVAL) || fetch->padding || fetch->padding2)
		return false;
	return is_zero(fetch->offsets + fetch->nr_loads + string, fetch->offsets + KSLED_MAX_LOADS + 1) &&
	       is_zero(fetch->text + len, fetch->text + sizeof(fetch->text)) &&
	       (string ? string_is_valid(fetch) : number_is_valid(fetch));
}

static bool read_string(const struct ksled_fetch *fetch, __u64 from, struct ksled_value *value)
{
	__u32 done = 0, piece, len;

	while (done < fetch->max_bytes) {
		piece = PIECE_BYTES - (from + done) % PIECE_BYTES;
		if (piece > fetch->max_bytes - done)
			piece = fetch->max_bytes - done;
		if (!ksled_fetch_peek(value->bytes + done, from + done, piece))
			return false;
		len = length_of(value->bytes + done, piece);
		done += len;
		if (len < piece)
			break;
	}
	value->count = done;
	/* A shorter limit is the size of an array, which its string may fill. */
	value->flags = done == KSLED_STRING_BYTES ? KSLED_VALUE_CUT : 0;
	return true;
}

static void keep_number(const struct ksled_fetch *fetch, __u64 word, struct ksled_value *value)
{
	__u32 spare = WORD_BITS - fetch->nr_bits;

	word <<= spare - fetch->first_bit;
	word = fetch->flags & KSLED_FETCH_SIGNED ? (__u64)((__s64)word >> spare) : word >> spare;
	__builtin_memcpy(value->bytes, &word, sizeof(word));
	value->count = sizeof(word);
	value->flags = 0;
}

/* @fetch must be valid. The bytes of @value that are past its count mean nothing. */
void ksled_fetch_run(const struct ksled_fetch *fetch, __u64 source, struct ksled_value *value)
{
	bool string = fetch->flags & KSLED_FETCH_STRING;
	__u64 word = source, from;
	__u32 i, bytes;

	value->tag = fetch->tag;
	value->flags = KSLED_VALUE_FAULT;
	value->count = 0;

	for (i = 0; i < fetch->nr_loads; i++) {
		bytes = sizeof(word);
		if (!string && i + 1 == fetch->nr_loads)
			bytes = (fetch->first_bit + fetch->nr_bits + 7) / 8;
		from = word + fetch->offsets[i];
		if (!ksled_fetch_peek(&word, from, bytes))
			return;
	}
	if (string)
		read_string(fetch, word + fetch->offsets[i], value);
	else
		keep_number(fetch, word, value);
}

static __u32 order_of(__u64 a, __u64 b)
{
	return a < b ? KSLED_TEST_LESS : a == b ? KSLED_TEST_EQUAL : KSLED_TEST_GREATER;
}

/* Does the test of @fetch hold for the @value that it has read? */
bool ksled_fetch_holds(const struct ksled_fetch *fetch, const struct ksled_value *value)
{
	const __u8 *text = (const __u8 *)fetch->text;
	__u64 number, sign;
	__u32 i = 0;

	if (value->flags & KSLED_VALUE_FAULT)
		return false;
	if (fetch->flags & KSLED_FETCH_STRING) {
		/* The value has no NUL, so this stops at the constant's. */
		while (i < value->count && value->bytes[i] == text[i])
			i++;
		return fetch->test & order_of(i < value->count ? value->bytes[i] : 0, text[i]);
	}

	__builtin_memcpy(&number, value->bytes, sizeof(number));
	if (fetch->test == KSLED_TEST_AND)
		return number & fetch->constant;
	sign = fetch->flags & KSLED_FETCH_SIGNED ? 1ULL << (WORD_BITS - 1) : 0;
	return fetch->test & order_of(number ^ sign, fetch->constant ^ sign);
}
