/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_RING_H
#define _KSLED_RING_H

#include "head.h"

/* A ring is opened, and made readable from, one segment at a time. The UAPI calls that a block. */
#define KSLED_SEGMENT_SLOTS	KSLED_BLOCK_SLOTS

/* What the writer of a trace's rings has to consult. */
struct ksled_rings {
	const struct ksled_scope *scope;
	struct ksled_tasks *tasks;
	const struct ksled_snapshots *snapshots;
};

/* For recorder.S: the slots of all rings, and where PREEMPT_RT counts softirqs. */
extern struct ksled_record *ksled_slots;
extern const unsigned long ksled_softirq_byte;

void ksled_rings_init(struct ksled_rings *rings, u32 flags, struct ksled_record *slots,
		      u32 ring_slots, struct ksled_cursor *cursors);
void ksled_rings_start(bool after_gap);
void ksled_rings_stop(void);
void ksled_rings_end_gaps(void);

u64 ksled_ring_write(u32 what, u16 sp, const void *payload, u32 size);
u16 ksled_ring_context(void);

void ksled_ring_open_here(void);
void ksled_ring_rewind_here(void);
u64 ksled_ring_head(int cpu);
const struct ksled_record *ksled_ring_slot(int cpu, u64 pos);
bool ksled_ring_readable(int cpu);
bool ksled_ring_stopped(int cpu);
void ksled_ring_stats(struct ksled_stats *stats);

#endif /* _KSLED_RING_H */
