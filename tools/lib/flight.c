// SPDX-License-Identifier: GPL-2.0
/*
 * Writing out overwriting rings.
 *
 * Each snapshot is a trace of its own: it starts where the one before ended, and
 * counts only its own losses.
 *
 * The call that fired a trigger may be older than what the rings still hold. So
 * a CULPRIT record marks where it began, after its entry or in place of it, and
 * the pairing keeps that call open across any gap.
 */
#include "flight.h"

#define BLOCK			KSLED_BLOCK_SLOTS
#define SLOTS_FOR(payload)	(1 + (sizeof(payload) + KSLED_DATA_BYTES - 1) / KSLED_DATA_BYTES)
#define SYNC_SLOTS		SLOTS_FOR(struct ksled_sync)
#define TASK_SLOTS		SLOTS_FOR(struct ksled_task)
#define CULPRIT_SLOTS		SLOTS_FOR(u64)
#define BATCH_SLOTS		(16 * BLOCK)
#define NO_ENTRY		UINT64_MAX

/* The part of a ring to write. */
struct window {
	u64 first, end;
	bool wrapped;
};

struct flight {
	const struct rings *rings;
	const struct ksled_stats *before, *now;
	struct writer *writer;
	struct firing *firing;
	struct ksled_record trigger;
	struct ksled_record task[TASK_SLOTS];	/* that fired it */
	u32 culprit_cpu;
	u64 entry;				/* its position there, or NO_ENTRY */
	size_t count;
	struct ksled_record batch[BATCH_SLOTS + BLOCK + CULPRIT_SLOTS] __attribute__((aligned(16)));
};

static u64 next_block(u64 pos)
{
	return (pos + BLOCK - 1) / BLOCK * BLOCK;
}

static struct window window_of(const struct flight *f, u32 cpu)
{
	struct window w = { next_block(f->before[cpu].head), f->now[cpu].head };

	w.wrapped = next_block(w.end) > w.first + f->rings->nr_slots;
	if (w.wrapped)
		w.first = next_block(w.end) - f->rings->nr_slots;
	return w;
}

static const struct ksled_record *slot_at(const struct flight *f, u32 cpu, u64 pos)
{
	return f->rings->slots + cpu * f->rings->nr_slots + pos % f->rings->nr_slots;
}

/*
 * The whole records at the start of a block. A writer that was held up for a lap
 * leaves a slot with the wrong one, which may be the payload of the record before.
 */
static size_t valid_slots(const struct flight *f, u32 cpu, u64 pos)
{
	size_t limit = min_u64(BLOCK, f->now[cpu].head - pos), count = 0;
	const struct ksled_record *block = slot_at(f, cpu, pos);

	while (count < limit && KSLED_RECORD_LAP(block + count) == KSLED_LAP(pos, f->rings->nr_slots))
		count++;
	if (count < limit) {
		while (count && KSLED_RECORD_KIND(block + count - 1) == KSLED_EV_DATA)
			count--;
		count -= count != 0;
	}
	return count >= SYNC_SLOTS && KSLED_RECORD_KIND(block) == KSLED_EV_SYNC ? count : 0;
}

static void get_payload(const struct ksled_record *record, void *payload, size_t bytes)
{
	const struct ksled_data *data = (const void *)(record + 1);

	for (size_t done = 0; done < bytes; done += KSLED_DATA_BYTES, data++)
		memcpy(payload + done, data->bytes, min_u64(bytes - done, KSLED_DATA_BYTES));
}

/* Returns the number of slots that the record takes. */
static size_t set_payload(struct ksled_record *record, const void *payload, size_t bytes)
{
	struct ksled_record *slot = record + 1;

	for (size_t done = 0; done < bytes; done += KSLED_DATA_BYTES, slot++) {
		struct ksled_data data = { .kind = KSLED_EV_DATA };

		memcpy(data.bytes, payload + done, min_u64(bytes - done, KSLED_DATA_BYTES));
		memcpy(slot, &data, sizeof(data));
	}
	return slot - record;
}

/* Call @visit for each valid block, until it returns true. */
static bool find_block(struct flight *f, bool (*visit)(struct flight *, u32, u64, size_t))
{
	for (u32 cpu = 0; cpu < f->rings->nr_cpus; cpu++) {
		struct window w = window_of(f, cpu);

		for (u64 pos = w.first; pos < w.end; pos += BLOCK) {
			if (visit(f, cpu, pos, valid_slots(f, cpu, pos)))
				return true;
		}
	}
	return false;
}

static bool has_trigger(struct flight *f, u32 cpu, u64 pos, size_t count)
{
	const struct ksled_record *block = slot_at(f, cpu, pos), *task = NULL;
	struct ksled_sync sync;

	for (size_t i = 0; i + SLOTS_FOR(struct ksled_fired) <= count; i++) {
		if (KSLED_RECORD_KIND(block + i) == KSLED_EV_TASK)
			task = block + i;
		if (KSLED_RECORD_KIND(block + i) != KSLED_EV_TRIGGER || !task)
			continue;

		f->trigger = block[i];
		f->culprit_cpu = cpu;
		memcpy(f->task, task, sizeof(f->task));
		get_payload(block, &sync, sizeof(sync));
		get_payload(block + i, &f->firing->fired, sizeof(f->firing->fired));
		f->firing->func = KSLED_RECORD_ID(block + i);
		f->firing->tsc = sync.tsc + ((KSLED_RECORD_TSC(block + i) - sync.tsc) << 8 >> 8);
		return true;
	}
	return false;
}

static bool has_entry(struct flight *f, u32 cpu, u64 pos, size_t count)
{
	const struct ksled_record *block = slot_at(f, cpu, pos);
	u32 what = KSLED_EV_ENTRY << 24 | f->firing->func;

	for (size_t i = 0; i < count; i++) {
		if (block[i].what == what && block[i].sp == f->trigger.sp &&
		    KSLED_RECORD_TSC(block + i) == f->firing->fired.entry_tsc << 8 >> 8) {
			f->culprit_cpu = cpu;
			f->entry = pos + i;
			return true;
		}
	}
	return false;
}

/* Whether what the CPU recorded when the culprit began has been overwritten. */
static bool starts_later(const struct flight *f, u32 cpu)
{
	struct window w = window_of(f, cpu);
	struct ksled_sync sync;

	if (!w.wrapped || !valid_slots(f, cpu, w.first))
		return false;
	get_payload(slot_at(f, cpu, w.first), &sync, sizeof(sync));
	return sync.tsc >= f->firing->fired.entry_tsc;
}

/* Without an entry the CPU is a guess: the one that it ended on, if that can be. */
static void find_culprit(struct flight *f)
{
	u32 nr_cpus = f->rings->nr_cpus, cpu = 0;

	f->entry = NO_ENTRY;
	f->culprit_cpu = nr_cpus;
	if (!(f->now->flags & KSLED_STATS_FIRED) || !find_block(f, has_trigger) ||
	    find_block(f, has_entry) || starts_later(f, f->culprit_cpu))
		return;
	while (cpu < nr_cpus && !starts_later(f, cpu))
		cpu++;
	f->culprit_cpu = cpu;
}

static void add_slots(struct flight *f, const struct ksled_record *slots, size_t count)
{
	memcpy(f->batch + f->count, slots, count * sizeof(*slots));
	f->count += count;
}

static void add_record(struct flight *f, struct ksled_record record, const void *payload,
		       size_t bytes)
{
	f->batch[f->count] = record;
	f->count += set_payload(f->batch + f->count, payload, bytes);
}

static void add_culprit(struct flight *f)
{
	struct ksled_record record = f->trigger;

	record.stamp = f->firing->fired.entry_tsc << 8;
	record.what = (u32)KSLED_EVENT_CULPRIT << 24 | f->firing->func;
	add_record(f, record, &f->firing->tsc, sizeof(f->firing->tsc));
}

static void add_lone_culprit(struct flight *f)
{
	struct ksled_sync sync = { f->firing->fired.entry_tsc };
	struct ksled_record record = { sync.tsc << 8, .what = KSLED_EV_SYNC << 24 | f->culprit_cpu };

	add_record(f, record, &sync, sizeof(sync));
	f->task->stamp = record.stamp;
	add_slots(f, f->task, TASK_SLOTS);
	add_culprit(f);
}

/* @gap is KSLED_SYNC_GAP if records are missing before the block, else 0. */
static void add_block(struct flight *f, u32 cpu, u64 pos, size_t count, u32 gap)
{
	const struct ksled_record *block = slot_at(f, cpu, pos);
	size_t split = count;
	struct ksled_sync sync;

	get_payload(block, &sync, sizeof(sync));
	sync.lost -= f->before[cpu].lost;
	/* The gap between stop and start lies before this trace. */
	if (pos == next_block(f->before[cpu].head))
		sync.flags &= ~KSLED_SYNC_GAP;
	sync.flags |= gap;
	add_record(f, *block, &sync, sizeof(sync));

	if (cpu == f->culprit_cpu && f->entry - pos < count) {
		split = f->entry - pos + 1;
		while (split < count && KSLED_RECORD_KIND(block + split) == KSLED_EV_DATA)
			split++;
	}
	add_slots(f, block + SYNC_SLOTS, split - SYNC_SLOTS);
	if (cpu == f->culprit_cpu && f->entry - pos < count)
		add_culprit(f);
	add_slots(f, block + split, count - split);
}

static int flush(struct flight *f, u32 cpu)
{
	size_t count = f->count;

	f->count = 0;
	return ksled__writer_add_slots(f->writer, cpu, f->batch, count);
}

static int write_ring(struct flight *f, u32 cpu, struct file_cpu *end)
{
	const struct ksled_stats *before = &f->before[cpu], *now = &f->now[cpu];
	struct window w = window_of(f, cpu);
	u32 gap = 0;
	int err = 0;

	if (cpu == f->culprit_cpu && f->entry == NO_ENTRY) {
		add_lone_culprit(f);
		gap = KSLED_SYNC_GAP;
	}
	for (u64 pos = w.first; !err && pos < w.end; pos += BLOCK) {
		size_t count = valid_slots(f, cpu, pos);

		if (count)
			add_block(f, cpu, pos, count, gap);
		gap = count < min_u64(BLOCK, w.end - pos) ? KSLED_SYNC_GAP : 0;
		if (f->count >= BATCH_SLOTS)
			err = flush(f, cpu);
	}

	*end = (struct file_cpu){ now->lost - before->lost, w.wrapped ? FILE_CPU_WRAPPED : 0 };
	/* An overwriting ring drops records only at its end, once it is frozen. */
	if (gap || end->lost || now->lost_other != before->lost_other)
		end->flags |= FILE_CPU_GAP;
	return err ?: flush(f, cpu);
}

int ksled__flight_write(const struct rings *rings, const struct ksled_stats *before,
			const struct ksled_stats *now, struct writer *writer, struct file_cpu *ends,
			struct firing *firing)
{
	struct flight *f = calloc(1, sizeof(*f));
	int err = 0;

	if (!f)
		return fail_nomem();
	f->rings = rings;
	f->before = before;
	f->now = now;
	f->writer = writer;
	f->firing = firing;
	*firing = (struct firing){};

	find_culprit(f);
	for (u32 cpu = 0; !err && cpu < rings->nr_cpus; cpu++)
		err = write_ring(f, cpu, &ends[cpu]);
	free(f);
	return err;
}
