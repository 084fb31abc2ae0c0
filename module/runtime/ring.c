// SPDX-License-Identifier: GPL-2.0
/*
 * The rings' protocol, and the general writer. recorder.S has the fast one.
 *
 *	writer (any context on the CPU)		reader (userspace)
 *
 *	to open a segment:
 *	  LOAD tail			(A)	LOAD slot.stamp, acquire	(C)
 *	  if too far behind, drop		if its lap is not due, stop
 *	cmpxchg head				LOAD the rest of the slot
 *	STORE the rest of the slot		STORE tail, release		(D)
 *	STORE slot.stamp, release	(B)
 *
 * (A) pairs with (D), and (B) with (C). An interrupt or an NMI can land anywhere
 * in the writer. Before the cmpxchg, it makes that fail. After it, it takes later
 * slots, and the reader waits at the unfinished one.
 *
 * The tail decides only whether a segment is opened, never where: a reader that
 * lies can spoil nothing but its own data.
 *
 * A dropped record opens a gap, and everything is then dropped until a new segment
 * can be opened. Its SYNC record tells of the gap. The count changes in the same
 * instruction as the head, so a gap cannot be reported in the wrong place.
 */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "clock.h"
#include "ring.h"
#include "scope.h"
#include "snapshot.h"
#include "task.h"
#include "wake.h"

#define HEAD_STOPPED	(KSLED_HEAD_STOPPED | KSLED_HEAD_NO_ROOM)

#define LOSS_GAP	1
#define LOSS_EVENT	2

/* Besides the function events, these belong to the last TASK record. */
#define TASKS_OWN	(GENMASK_ULL(KSLED_EV_DONE, KSLED_EV_TRIGGER) | \
			 GENMASK_ULL(KSLED_EV_LOG, KSLED_EV_VALUE))

#define SLOTS_FOR(bytes)	(1 + DIV_ROUND_UP(bytes, KSLED_DATA_BYTES))
#define SYNC_SLOTS		SLOTS_FOR(sizeof(struct ksled_sync))
#define TASK_SLOTS		SLOTS_FOR(sizeof(struct ksled_task))

static_assert(offsetof(struct ksled_ring, head) == 0);
static_assert(offsetof(struct ksled_record, stamp) == KSLED_SLOT_STAMP);
static_assert(offsetof(struct ksled_record, sp) == KSLED_SLOT_SP);
static_assert(offsetof(struct ksled_record, context) == KSLED_SLOT_CONTEXT);
static_assert(offsetof(struct ksled_record, what) == KSLED_SLOT_WHAT);
static_assert(sizeof(struct ksled_record) == 1 << (KSLED_HEAD_SLOT_SHIFT - KSLED_HEAD_BYTE_SHIFT));
static_assert(KSLED_SEGMENT_SLOTS << KSLED_HEAD_USED_SHIFT == KSLED_HEAD_NO_ROOM);

DEFINE_PER_CPU_ALIGNED(struct ksled_ring, ksled_ring) = { .head = HEAD_STOPPED };

struct ksled_record *ksled_slots __read_mostly;
/* These are clock.c's. The recorder reads them together with the one above. */
u64 ksled_clock_offset __read_mostly;
u64 ksled_clock_mask __read_mostly = ~(u64)KSLED_HEAD_NO_ROOM;
#ifdef CONFIG_PREEMPT_RT
const unsigned long ksled_softirq_byte = offsetof(struct task_struct, softirq_disable_cnt) + 1;
#endif

/* What one cmpxchg is to claim. */
struct claim {
	u64 head, loss;		/* as they were read */
	u64 from;		/* the first slot claimed */
	u64 pos;		/* the first after any padding */
	u64 end;
	bool sync, task;	/* records that must come first */
};

static u64 ring_slots(const struct ksled_ring *ring)
{
	return 1ULL << ring->order;
}

static u8 pos_lap(const struct ksled_ring *ring, u64 pos)
{
	return (pos >> ring->order) + 1;
}

static struct ksled_record *ring_slot(const struct ksled_ring *ring, u64 pos)
{
	return ksled_slots + ring->first + (pos & (ring_slots(ring) - 1));
}

static u64 head_encode(const struct ksled_ring *ring, u64 pos, bool room)
{
	u64 used = room ? pos % KSLED_SEGMENT_SLOTS : 0;

	return (ring_slot(ring, pos) - ksled_slots) << KSLED_HEAD_SLOT_SHIFT |
	       (used ?: KSLED_SEGMENT_SLOTS) << KSLED_HEAD_USED_SHIFT |
	       (((pos >> ring->order) + 1) & KSLED_HEAD_LAP_MASK);
}

/* Read the head, and return its position. */
static u64 head_read(const struct ksled_ring *ring, u64 *head)
{
	/* Read first, so that it is not ahead. Pairs with claim_fill(). */
	u64 lap = smp_load_acquire(&ring->lap);

	*head = READ_ONCE(ring->head);
	lap += (*head - 1 - lap) & KSLED_HEAD_LAP_MASK;
	return (lap << ring->order) + (*head >> KSLED_HEAD_SLOT_SHIFT) - ring->first;
}

/* Atomic on this CPU alone, which is all that is needed. */
static bool ring_replace(struct ksled_ring *ring, u64 old_head, u64 old_loss, u64 head, u64 loss)
{
	bool done;

	asm volatile("cmpxchg16b %[pair]; setz %[done]"
		     : [done] "=q" (done), [pair] "+m" (ring->head),
		       "+a" (old_head), "+d" (old_loss)
		     : "b" (head), "c" (loss) : "memory", "cc");
	return done;
}

/* What &ksled_record.context is to be here. */
u16 ksled_ring_context(void)
{
	/* The two counts go in as they are, as they do in the assembly. */
	return (preempt_count() & (NMI_MASK | HARDIRQ_MASK)) >> 8 * (KSLED_HARDIRQ_BYTE - 1) |
	       (in_serving_softirq() ? KSLED_CONTEXT_SOFTIRQ : 0);
}

/* Copy less than 16 bytes. For so few, memcpy() of a size that varies is slow. */
static __always_inline void copy_short(u8 *to, const u8 *from, u32 size)
{
	if (size & 8)
		memcpy(to, from, 8);
	if (size & 4)
		memcpy(to + (size & 8), from + (size & 8), 4);
	if (size & 2)
		memcpy(to + (size & 12), from + (size & 12), 2);
	if (size & 1)
		to[size - 1] = from[size - 1];
}

/* Write one record at @slot, and return the slot after it. Its stamp has its lap. */
static __always_inline struct ksled_record *slot_put(struct ksled_record *slot, struct ksled_record record,
						     const u8 *payload, u32 size)
{
	struct ksled_data *data = (struct ksled_data *)(slot + 1);

	for (; size >= KSLED_DATA_BYTES; size -= KSLED_DATA_BYTES, payload += KSLED_DATA_BYTES, data++) {
		data->lap = record.stamp;
		memcpy(data->bytes, payload, 8);
		memcpy(data->bytes + KSLED_DATA_BYTES - 8, payload + KSLED_DATA_BYTES - 8, 8);
		data->kind = KSLED_EV_DATA;
	}
	if (size) {
		*data = (struct ksled_data) { .lap = record.stamp, .kind = KSLED_EV_DATA };
		copy_short(data++->bytes, payload, size);
	}
	slot->sp = record.sp;
	slot->context = record.context;
	slot->what = record.what;
	/* (B), pairs with (C). */
	smp_store_release(&slot->stamp, record.stamp);
	return (struct ksled_record *)data;
}

/* When the segment at @pos was opened, by its SYNC record. */
static u64 segment_time(const struct ksled_ring *ring, u64 pos)
{
	const struct ksled_data *data = (const void *)(ring_slot(ring, pos) + 1);
	u64 tsc;

	memcpy(&tsc, data->bytes + offsetof(struct ksled_sync, tsc), sizeof(tsc));
	return tsc;
}

/* Would the segment at @pos take the place of one that a snapshot is waiting for? */
static noinline bool ring_is_held(const struct ksled_ring *ring, u64 pos)
{
	return pos >= ring_slots(ring) &&
	       ksled_snapshot_needs(ring->all->snapshots, segment_time(ring, pos),
				    segment_time(ring, pos + KSLED_SEGMENT_SLOTS),
				    segment_time(ring, pos + ring_slots(ring) / 2));
}

/* May the segment at @pos be opened? Also wakes the reader when it has work. */
static bool ring_has_segment(struct ksled_ring *ring, u64 pos)
{
	u64 unread;

	if (ring->flags & KSLED_RECORD_OVERWRITE)
		return !ring_is_held(ring, pos);

	/* (A), pairs with (D). */
	unread = pos - smp_load_acquire(ring->tail);
	if (unread >= ring_slots(ring) / 4)
		ksled_wake_drainer();
	return unread <= ring_slots(ring) - KSLED_SEGMENT_SLOTS;
}

/* Lay out @slots slots, and what must precede them. False if they do not fit. */
static bool claim_plan(struct claim *claim, struct ksled_ring *ring, u32 slots, bool needs_task)
{
	u64 segment_end = round_up(claim->from, KSLED_SEGMENT_SLOTS);

	claim->sync = false;
	claim->task = needs_task && claim->head & KSLED_HEAD_NO_ROOM;
	claim->pos = claim->from;
	claim->end = claim->pos + slots + (claim->task ? TASK_SLOTS : 0);
	if (claim->end <= segment_end && !(claim->loss & LOSS_GAP))
		return true;

	claim->sync = true;
	claim->task = needs_task;
	claim->pos = segment_end;
	claim->end = claim->pos + slots + SYNC_SLOTS + (claim->task ? TASK_SLOTS : 0);
	return ring_has_segment(ring, segment_end);
}

/*
 * The assembly may go on only while the last TASK record names the task that
 * is current. The scheduler's tracepoint fires before the switch, and the old
 * task can still call traced code, as KVM does. That gets no room, and neither
 * does a thread that is left out, or a muted CPU, whose interrupts are still recorded.
 */
static bool claim_leaves_room(const struct claim *claim, const struct ksled_ring *ring)
{
	bool named = claim->task || (!claim->sync && !(claim->head & KSLED_HEAD_NO_ROOM));

	return named && current != ring->leaving && !ksled_scope_leaves_out(ring->all->scope) &&
	       !ksled_mute_is_pending();
}

/* Write what precedes the record of this @stamp, from @slot on, and return where that goes. */
static struct ksled_record *claim_fill(const struct claim *claim, struct ksled_ring *ring,
				       struct ksled_record *slot, u64 stamp, u64 tsc)
{
	struct ksled_record record = { .stamp = stamp };
	u64 pos;

	for (pos = claim->from; pos < claim->pos; pos++)
		slot_put(ring_slot(ring, pos), (struct ksled_record) { tsc << 8 | pos_lap(ring, pos) },
			 NULL, 0);

	if (claim->sync) {
		struct ksled_sync sync = {
			.tsc = tsc,
			.lost = claim->loss / LOSS_EVENT,
			.flags = claim->loss & LOSS_GAP ? KSLED_SYNC_GAP : 0,
		};

		/* Pairs with head_read(). */
		smp_store_release(&ring->lap, pos >> ring->order);
		record.what = ksled_what(KSLED_EV_SYNC, raw_smp_processor_id());
		slot = slot_put(slot, record, (u8 *)&sync, sizeof(sync));
	}
	if (claim->task) {
		struct ksled_task task;

		ksled_task_describe(ring->all->tasks, current, &task);
		record.what = ksled_what(KSLED_EV_TASK, current->pid);
		slot = slot_put(slot, record, (u8 *)&task, sizeof(task));
	}
	return slot;
}

static __always_inline u64 ring_clock(void)
{
	return raw_cpu_read(ksled_ring.flags) & KSLED_RECORD_RDTSC ? ksled_clock_unordered() :
								     ksled_clock();
}

/* ksled_ring_write(), for any state of the ring. */
static noinline u64 ring_write_any(u32 what, u16 sp, const void *payload, u32 size)
{
	struct ksled_ring *ring = raw_cpu_ptr(&ksled_ring);
	struct ksled_record record = { .sp = sp, .what = what }, *slot;
	bool is_event = KSLED_RECORD_KIND(&record) < KSLED_EV_DATA;
	bool needs_task = is_event || TASKS_OWN & BIT_ULL(KSLED_RECORD_KIND(&record) % 64);
	struct claim claim;
	u64 head, loss, tsc;
	bool fits;

	do {
		claim.from = head_read(ring, &claim.head);
		claim.loss = READ_ONCE(ring->loss);
		if (claim.head & KSLED_HEAD_STOPPED)
			return 0;

		fits = claim_plan(&claim, ring, SLOTS_FOR(size), needs_task);
		if (fits) {
			head = head_encode(ring, claim.end, claim_leaves_room(&claim, ring));
			loss = claim.loss & ~LOSS_GAP;
		} else {
			head = claim.head | KSLED_HEAD_NO_ROOM;
			loss = (claim.loss | LOSS_GAP) + (is_event ? LOSS_EVENT : 0);
		}
		tsc = ring_clock();
	} while (!ring_replace(ring, claim.head, claim.loss, head, loss));

	if (fits) {
		record.stamp = tsc << 8 | pos_lap(ring, claim.pos);
		record.context = ksled_ring_context();
		slot = claim_fill(&claim, ring, ring_slot(ring, claim.pos), record.stamp, tsc);
		slot_put(slot, record, payload, size);
	} else if (!is_event) {
		this_cpu_inc(ksled_ring.lost_other);
	}
	return tsc;
}

/**
 * ksled_ring_write() - write a record to this CPU's ring, or count it as lost
 * @what: Its kind and id.
 * @sp: As in &struct ksled_record.
 * @payload: What its data slots are to hold.
 * @size: The size of @payload.
 *
 * Context: Any, with preemption off.
 * Return: The record's time, or 0 if the ring is stopped.
 */
u64 ksled_ring_write(u32 what, u16 sp, const void *payload, u32 size)
{
	u64 last = (u64)(SLOTS_FOR(size) - 1) * KSLED_HEAD_STEP;
	u64 head = raw_cpu_read(ksled_ring.head), tsc;

	/* While there is room, this is what the assembly does. */
	if ((head | (head + last)) & KSLED_HEAD_NO_ROOM)
		return ring_write_any(what, sp, payload, size);
	tsc = ring_clock();
	if (this_cpu_cmpxchg(ksled_ring.head, head, head + last + KSLED_HEAD_STEP) != head)
		return ring_write_any(what, sp, payload, size);
	slot_put(ksled_slots + (head >> KSLED_HEAD_SLOT_SHIFT),
		 (struct ksled_record) { tsc << 8 | (u8)head, sp, ksled_ring_context(), what }, payload, size);
	return tsc;
}

static void ring_rewind(struct ksled_ring *ring)
{
	ring->lap = 0;
	ring->loss = 0;
	ring->leaving = NULL;
	ring->lost_other = 0;
	ring->untracked = 0;
	WRITE_ONCE(ring->head, head_encode(ring, 0, false) | KSLED_HEAD_STOPPED);
}

/* Every ring must be stopped, and stays so. */
void ksled_rings_init(struct ksled_rings *rings, u32 flags, struct ksled_record *slots,
		      u32 slots_each, struct ksled_cursor *cursors)
{
	struct ksled_ring *ring;
	int cpu;

	ksled_slots = slots;
	for_each_possible_cpu(cpu) {
		ring = per_cpu_ptr(&ksled_ring, cpu);
		ring->all = rings;
		ring->flags = flags;
		ring->order = ilog2(slots_each);
		ring->first = (u64)cpu * slots_each;
		ring->tail = &cursors[cpu].tail;
		ring_rewind(ring);
	}
}

struct ring_change {
	u64 stopped;
	u64 gap;
};

static void ring_change(struct ksled_ring *ring, const struct ring_change *change)
{
	u64 head, loss;

	do {
		head = READ_ONCE(ring->head);
		loss = READ_ONCE(ring->loss);
	} while (!ring_replace(ring, head, loss,
			       (head & ~KSLED_HEAD_STOPPED) | KSLED_HEAD_NO_ROOM | change->stopped,
			       loss | change->gap));
}

static void ring_change_here(void *change)
{
	ring_change(this_cpu_ptr(&ksled_ring), change);
}

static void rings_change(struct ring_change change)
{
	int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			ring_change(per_cpu_ptr(&ksled_ring, cpu), &change);
	on_each_cpu(ring_change_here, &change, true);
	cpus_read_unlock();
}

void ksled_rings_start(bool after_gap)
{
	rings_change((struct ring_change) { .gap = after_gap ? LOSS_GAP : 0 });
}

/* A writer that has claimed a slot may still be filling it afterwards. */
void ksled_rings_stop(void)
{
	rings_change((struct ring_change) { .stopped = KSLED_HEAD_STOPPED });
	ksled_wake_stopped();
}

static bool is_dropping(int cpu, void *unused)
{
	return READ_ONCE(per_cpu(ksled_ring.loss, cpu)) & LOSS_GAP;
}

static void end_gap(void *unused)
{
	/* The record of this very interrupt may have done it. */
	if (is_dropping(raw_smp_processor_id(), NULL))
		ksled_ring_write(ksled_what(KSLED_EV_RELEASE, 0), 0, NULL, 0);
}

/* There is room again. A gap lasts until the next record, which on an idle CPU may be far off. */
void ksled_rings_end_gaps(void)
{
	on_each_cpu_cond(is_dropping, end_gap, NULL, true);
}

/* For calibration, before the first start and with interrupts off. */
void ksled_ring_open_here(void)
{
	ring_change_here(&(struct ring_change) { });
}

void ksled_ring_rewind_here(void)
{
	struct ksled_ring *ring = this_cpu_ptr(&ksled_ring);
	u64 head;

	ring_change(ring, &(struct ring_change) { .stopped = KSLED_HEAD_STOPPED });
	memset(ring_slot(ring, 0), 0,
	       min(head_read(ring, &head), ring_slots(ring)) * sizeof(struct ksled_record));
	ring_rewind(ring);
}

u64 ksled_ring_head(int cpu)
{
	u64 head;

	return head_read(per_cpu_ptr(&ksled_ring, cpu), &head);
}

/* The slot at @pos, if it is finished and not yet overwritten. */
const struct ksled_record *ksled_ring_slot(int cpu, u64 pos)
{
	const struct ksled_ring *ring = per_cpu_ptr(&ksled_ring, cpu);
	const struct ksled_record *slot = ring_slot(ring, pos);

	/* As (C), pairs with (B). */
	return (u8)smp_load_acquire(&slot->stamp) == pos_lap(ring, pos) ? slot : NULL;
}

/*
 * Is the ring worth draining? Not while its next slot is unfinished: the reader
 * may have preempted that very writer, and must not spin.
 */
bool ksled_ring_readable(int cpu)
{
	const struct ksled_ring *ring = per_cpu_ptr(&ksled_ring, cpu);
	u64 tail = READ_ONCE(*ring->tail);

	return !(ring->flags & KSLED_RECORD_OVERWRITE) &&
	       ksled_ring_head(cpu) - tail >= ring_slots(ring) / 4 && ksled_ring_slot(cpu, tail);
}

bool ksled_ring_stopped(int cpu)
{
	return READ_ONCE(per_cpu(ksled_ring.head, cpu)) & KSLED_HEAD_STOPPED;
}

void ksled_ring_stats(struct ksled_stats *stats)
{
	const struct ksled_ring *ring = per_cpu_ptr(&ksled_ring, stats->cpu);
	u64 loss = READ_ONCE(ring->loss), head;

	stats->head = head_read(ring, &head);
	stats->lost = loss / LOSS_EVENT;
	stats->lost_other = READ_ONCE(ring->lost_other);
	stats->untracked = READ_ONCE(ring->untracked);
	stats->flags = (head & KSLED_HEAD_STOPPED ? 0 : KSLED_STATS_RUNNING) |
		       (loss & LOSS_GAP ? KSLED_STATS_GAP : 0) |
		       (ksled_snapshot_is_due(ring->all->snapshots) ? KSLED_STATS_FIRED : 0);
}
