/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_RING_H
#define _KSLED_RING_H

#include <linux/percpu.h>

#include "ksled.h"
#include "layout.h"

/**
 * struct ksled_ring - the writer's side of one CPU's ring
 * @head: See layout.h. It comes first, for recorder.S.
 * @loss: Twice the function events dropped, plus one while a gap is open. It is
 *	replaced together with @head.
 * @lap: A lap that the ring has reached, to widen the 13 bits in @head.
 * @first: The index of its first slot among those of all rings.
 * @tail: The reader's position, in memory that the reader can write.
 * @leaving: The task that this CPU last switched away from.
 * @lost_other: Records dropped that are not function events.
 * @untracked: See &struct ksled_stats.
 *
 * Only its own CPU writes it, unless that CPU is offline.
 */
struct ksled_ring {
	u64 head;
	u64 loss;
	u64 lap;
	u64 first;
	const u64 *tail;
	const struct task_struct *leaving;
	u64 lost_other;
	u64 untracked;
};

DECLARE_PER_CPU_ALIGNED(struct ksled_ring, ksled_ring);

/* For recorder.S: the slots of all rings, and where PREEMPT_RT counts softirqs. */
extern struct ksled_record *ksled_slots;
extern const unsigned long ksled_softirq_byte;

/* The recording's KSLED_RECORD_* bits. */
extern u32 ksled_flags;

void ksled_rings_init(struct ksled_record *slots, u32 ring_slots, struct ksled_cursor *cursors);
void ksled_rings_start(bool after_gap);
void ksled_rings_stop(void);

u64 ksled_ring_write(u32 what, u16 sp, const void *payload, u32 size);
u16 ksled_ring_context(void);
void ksled_ring_forget_task(void);

void ksled_ring_open_here(void);
void ksled_ring_rewind_here(void);
u64 ksled_ring_head(int cpu);
const struct ksled_record *ksled_ring_slot(int cpu, u64 pos);
bool ksled_ring_readable(int cpu);
bool ksled_ring_stopped(int cpu);
void ksled_ring_stats(struct ksled_stats *stats);

#endif /* _KSLED_RING_H */
