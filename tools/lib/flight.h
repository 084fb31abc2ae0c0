/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_FLIGHT_H
#define KSLED_LIB_FLIGHT_H

#include "drain.h"

/**
 * struct firing - the call that fired a trigger
 * @func: Its function's id, or 0 if no trigger fired.
 * @tsc: When it fired.
 * @fired: What the kernel says of it.
 */
struct firing {
	u32 func;
	u64 tsc;
	struct ksled_fired fired;
};

/*
 * Write out overwriting rings that have stopped, from their state @before to
 * their state @now. These and @ends have an element for each CPU.
 */
int ksled__flight_write(const struct rings *rings, const struct ksled_stats *before,
			const struct ksled_stats *now, struct writer *writer, struct file_cpu *ends,
			struct firing *firing);

#endif /* KSLED_LIB_FLIGHT_H */
