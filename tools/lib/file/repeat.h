/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_REPEAT_H
#define KSLED_LIB_REPEAT_H

#include "file/format.h"

#define REPEAT_MIN_WORDS	8
#define REPEAT_HASH_SIZE	4096

/* An array of words, as its repeats and the words that lie between and after them. */
struct repeats {
	struct file_repeats head;
	struct file_repeat list[EVENTS_MAX_SLOTS / REPEAT_MIN_WORDS];
	size_t nr_literals;
	u32 literals[EVENTS_MAX_SLOTS];
	u16 seen[REPEAT_HASH_SIZE];
};

/* @count is at most EVENTS_MAX_SLOTS. Leaves @out->head.lead_bytes to the caller. */
void ksled__repeats_find(struct repeats *out, const u32 *words, size_t count);
/* Undo CHUNK_REPEATS. False unless @stored makes exactly @raw_bytes. */
bool ksled__repeats_expand(void *raw, size_t raw_bytes, const void *stored, size_t stored_bytes);

#endif /* KSLED_LIB_REPEAT_H */
