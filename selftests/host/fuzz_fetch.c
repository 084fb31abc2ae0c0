// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the module's checker of fetches. Whatever it accepts must run
 * within its buffers and within a bound on its work, on any memory.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../../module/runtime/fetch.c"

/* Each load, and each piece of a string, of which the first may be short. */
#define MAX_PEEKS	(KSLED_MAX_LOADS + KSLED_STRING_BYTES / PIECE_BYTES + 1)

static const uint8_t *memory;
static size_t memory_bytes;
static unsigned int peeks;

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* Memory repeats, but a quarter of it is missing. */
bool ksled_fetch_peek(void *to, __u64 from, __u32 bytes)
{
	require(++peeks <= MAX_PEEKS && bytes && bytes <= PIECE_BYTES);
	if (!memory_bytes || from >> 62 == 1)
		return false;
	for (__u32 i = 0; i < bytes; i++)
		((uint8_t *)to)[i] = memory[(from + i) % memory_bytes];
	return true;
}

/* The input starts with its own length of fetch, so that the rest is zeros as it must be. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ksled_fetch *fetch = calloc(1, sizeof(*fetch));
	struct ksled_value *value = malloc(sizeof(*value));
	size_t given = size ? 2U * *data : 0;

	if (given < size && given <= sizeof(*fetch)) {
		memcpy(fetch, data + 1, given);
		memory = data + 1 + given;
		memory_bytes = size - 1 - given;
	}
	if (ksled_fetch_is_valid(fetch)) {
		peeks = 0;
		ksled_fetch_run(fetch, fetch->function, value);
		require(value->count <= sizeof(value->bytes));
		if (value->flags & KSLED_VALUE_FAULT)
			require(!value->count && !ksled_fetch_holds(fetch, value));
		else if (fetch->flags & KSLED_FETCH_STRING)
			require(value->count <= fetch->max_bytes && !memchr(value->bytes, 0, value->count));
		else
			require(value->count == sizeof(uint64_t));
		ksled_fetch_holds(fetch, value);
	}
	free(value);
	free(fetch);
	return 0;
}
