/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_RESETS_H
#define KSLED_LIB_RESETS_H

#include "file/trace.h"

#define MAX_RESETS	256

/**
 * struct resets - the times that a trace's clock started again. Begins as zeros.
 * @found: The trace has been searched.
 * @count: The most that any CPU has seen, up to %MAX_RESETS.
 * @shifts: What to add to a time after so many resets.
 * @missed: For each CPU, how many came before its first record. Its owner frees it.
 */
struct resets {
	bool found;
	u32 count;
	u64 shifts[MAX_RESETS + 1];
	u32 *missed;
};

/* Search all of @trace, unless that has been done. */
int ksled__resets_find(struct resets *resets, const struct ksled_trace *trace,
		       struct chunk_file *file);

#endif /* KSLED_LIB_RESETS_H */
