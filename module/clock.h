/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CLOCK_H
#define _KSLED_CLOCK_H

#include <asm/tsc.h>

#include "ksled.h"

/* What is added to the TSC. It changes only in a suspend, while one CPU runs. */
extern u64 ksled_clock_offset;
/* For recorder.S: %KSLED_HEAD_ROOM_MASK, or 0 if there is an offset to add. */
extern u32 ksled_clock_room_mask;

/* The clock of records, profiles and triggers. It counts cycles, and runs on through a suspend. */
static __always_inline u64 ksled_clock(void)
{
	return rdtsc_ordered() + READ_ONCE(ksled_clock_offset);
}

static __always_inline u64 ksled_clock_unordered(void)
{
	return rdtsc() + READ_ONCE(ksled_clock_offset);
}

void ksled_clock_init(void);
void ksled_clock_uninit(void);
void ksled_clock_suspend_step(const char *action, bool start);
void ksled_clock_get(struct ksled_clock_request *request);

#endif /* _KSLED_CLOCK_H */
