/* SPDX-License-Identifier: GPL-2.0 */
/* Measure what this CPU does: by the TSC, and by whichever perf counters it has. */
#ifndef _SUPPORT_METER_H
#define _SUPPORT_METER_H

#include <linux/types.h>

/* Page faults take the counters' path on a machine that has no PMU. */
enum meter_unit {
	METER_TSC, METER_CYCLES, METER_INSTRUCTIONS, METER_MISSES, METER_FAULTS, METER_UNITS
};

struct reading {
	__s64 values[METER_UNITS];
};

/* Pins the caller to its CPU. Until this is called, only the TSC is read. */
void meter_open(void);
void meter_start(struct reading *reading);
void meter_stop(struct reading *reading);
/* Print "UNIT VALUE" for each unit that could be read, divided by @count. */
void meter_print(const struct reading *reading, __u64 count);

#endif /* _SUPPORT_METER_H */
