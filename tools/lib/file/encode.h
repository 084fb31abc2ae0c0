/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_ENCODE_H
#define KSLED_LIB_ENCODE_H

#include "file/format.h"

struct columns {
	struct file_events count;
	struct ksled_record full[EVENTS_MAX_SLOTS];
	u32 code[EVENTS_MAX_SLOTS];
	u16 delta[EVENTS_MAX_SLOTS];
	u16 run[EVENTS_MAX_SLOTS];
};

/* A bit for each function. Few of its pages are ever touched. */
struct id_set {
	u64 words[(KSLED_MAX_ID + 1) / 64];
};

/*
 * @slots is aligned to 16 bytes, and @count is at most EVENTS_MAX_SLOTS. Adds to @results, which
 * other threads may do too, each function that has an exit with a result.
 */
void ksled__encode(struct columns *out, const struct ksled_record *slots, size_t count,
		   struct id_set *results);

/* The number of ENTRY records in these two columns of an events chunk. */
u64 ksled__count_entries(const struct file_events *events, const struct ksled_record *full,
			 const u32 *code);

#endif /* KSLED_LIB_ENCODE_H */
