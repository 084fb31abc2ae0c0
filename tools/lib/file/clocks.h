/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_CLOCKS_H
#define KSLED_LIB_CLOCKS_H

#include "file/writer.h"

/**
 * struct clocks - samples of the kernel's clocks, in order of time
 * @samples: Its owner frees it.
 * @count: Their number.
 * @last_tsc: The time of the latest that was ever added.
 */
struct clocks {
	struct ksled_clock_sample *samples;
	size_t count;
	u64 last_tsc;
};

/* A sample that is not later than the last is passed over. */
int ksled__clocks_add(struct clocks *clocks, const struct ksled_clock_sample *sample);
/*
 * Replace the samples with those that the kernel has taken since, and if @now a new
 * one, and add them to @writer.
 */
int ksled__clocks_store(struct clocks *clocks, int device, bool now, struct writer *writer);
/* What @clock showed at @tsc. There must be a sample. */
u64 ksled__clocks_time(const struct clocks *clocks, u32 tsc_khz, enum ksled_clock clock, u64 tsc);

#endif /* KSLED_LIB_CLOCKS_H */
