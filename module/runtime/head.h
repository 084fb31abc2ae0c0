/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HEAD_H
#define _KSLED_HEAD_H

#include <linux/percpu.h>

#include "arch/x86/layout.h"
#include "base/ksled.h"

/**
 * struct ksled_ring - the writer's side of one CPU's ring
 * @head: See layout.h. It comes first, for recorder.S.
 * @loss: Twice the function events dropped, plus one while a gap is open. It is
 *	replaced together with @head.
 * @lap: A lap that the ring has reached, to widen the 13 bits in @head.
 * @first: The index of its first slot among those of all rings.
 * @order: The binary logarithm of its number of slots.
 * @flags: The recording's KSLED_RECORD_* bits.
 * @all: The rings that it is one of. It is valid only while a trace exists.
 * @leaving: The task that this CPU last switched away from.
 * @tail: The reader's position, in memory that the reader can write.
 * @lost_other: Records dropped that are not function events.
 * @untracked: See &struct ksled_stats.
 *
 * Only its own CPU writes it, unless that CPU is offline. It is static, so that the
 * recorder can reach it in one instruction. With no trace to write to, it is stopped.
 */
struct ksled_ring {
	u64 head;
	u64 loss;
	u64 lap;
	u64 first;
	u32 order;
	u32 flags;
	struct ksled_rings *all;
	const struct task_struct *leaving;
	const u64 *tail;
	u64 lost_other;
	u64 untracked;
};

DECLARE_PER_CPU_ALIGNED(struct ksled_ring, ksled_ring);

/* Have the next function event on this CPU name its task. */
static inline void ksled_ring_forget_task(void)
{
	this_cpu_or(ksled_ring.head, KSLED_HEAD_NO_ROOM);
}

#endif /* _KSLED_HEAD_H */
