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

/* @slots is aligned to 16 bytes, and @count is at most EVENTS_MAX_SLOTS. */
void ksled__encode(struct columns *out, const struct ksled_record *slots, size_t count);

/* The number of ENTRY records in these two columns of an events chunk. */
u64 ksled__count_entries(const struct file_events *events, const struct ksled_record *full,
			 const u32 *code);

#endif /* KSLED_LIB_ENCODE_H */
