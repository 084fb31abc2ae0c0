/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_FLIGHT_H
#define KSLED_LIB_FLIGHT_H

#include "control/window.h"

/**
 * struct flight - what a snapshot is made of
 * @windows: The records of each CPU.
 * @nr_cpus: Their number.
 * @options: The recording's KSLED_OPT_* bits.
 * @firings: The calls to mark as having fired a trigger.
 * @nr_firings: Their number.
 */
struct flight {
	struct window *windows;
	u32 nr_cpus;
	u32 options;
	struct ksled_firing *firings;
	size_t nr_firings;
};

/* Add its events to a trace, and the chunk that ends it. */
int ksled__flight_write(const struct flight *flight, struct writer *writer);

#endif /* KSLED_LIB_FLIGHT_H */
