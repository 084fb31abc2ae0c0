// SPDX-License-Identifier: GPL-2.0
/* Taking records from the kernel's rings. */
#include <immintrin.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "control/drain.h"

#define BATCH	128

static size_t cursors_bytes(const struct rings *rings)
{
	return rings->nr_cpus * sizeof(*rings->cursors);
}

static size_t slots_bytes(const struct rings *rings)
{
	return rings->nr_cpus * rings->nr_slots * sizeof(*rings->slots);
}

int ksled__rings_map(struct rings *rings, int fd, u32 nr_cpus, size_t ring_bytes)
{
	void *map;

	rings->nr_cpus = nr_cpus;
	rings->nr_slots = ring_bytes / sizeof(*rings->slots);

	map = mmap(NULL, cursors_bytes(rings), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		   KSLED_MMAP_CURSORS);
	if (map == MAP_FAILED)
		return fail_errno("cannot map the rings' cursors");
	rings->cursors = map;

	map = mmap(NULL, slots_bytes(rings), PROT_READ, MAP_SHARED | MAP_POPULATE, fd,
		   KSLED_MMAP_RINGS);
	if (map == MAP_FAILED)
		return fail_errno("cannot map the rings");
	rings->slots = map;
	return 0;
}

void ksled__rings_unmap(struct rings *rings)
{
	if (rings->slots)
		munmap((void *)rings->slots, slots_bytes(rings));
	if (rings->cursors)
		munmap(rings->cursors, cursors_bytes(rings));
	*rings = (struct rings){};
}

int ksled__ring_stats(int fd, u32 cpu, struct ksled_stats *stats)
{
	*stats = (struct ksled_stats){ .cpu = cpu };
	if (ioctl(fd, KSLED_IOC_GET_STATS, stats))
		return fail_errno("cannot read the state of CPU %u's ring", cpu);
	return 0;
}

/*
 * A slot that is not valid yet still has the lap before. So the laps of a batch
 * add up to BATCH * lap, modulo 256, only if all are valid: one add for two slots.
 */
static __avx2 bool batch_valid(const struct ksled_record *slots, u8 lap)
{
	const __m256i_u *pair = (const __m256i_u *)slots;
	__m256i sum = _mm256_setzero_si256();

#pragma GCC unroll 64
	for (int i = 0; i < BATCH / 2; i++)
		sum = _mm256_add_epi8(sum, pair[i]);
	return (u8)(_mm256_extract_epi8(sum, 0) + _mm256_extract_epi8(sum, 16)) == (u8)(BATCH * lap);
}

/* A record becomes valid after its payload, so the valid slots are whole records. */
static size_t count_valid(const struct ksled_record *slots, size_t limit, u8 lap)
{
	size_t count = 0;

	while (has_avx2() && count + BATCH <= limit && batch_valid(slots + count, lap)) {
		/* Pairs with the kernel's store of each lap, as does the load below. */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		count += BATCH;
	}
	while (count < limit && (u8)__atomic_load_n(&slots[count].stamp, __ATOMIC_ACQUIRE) == lap)
		count++;
	return count;
}

u64 ksled__ring_lap_end(const struct rings *rings, u32 cpu)
{
	u64 tail = rings->cursors[cpu].tail;

	return tail - tail % KSLED_BLOCK_SLOTS + rings->nr_slots;
}

static const struct ksled_record *slot_at(const struct rings *rings, u32 cpu, u64 pos)
{
	return rings->slots + cpu * rings->nr_slots + pos % rings->nr_slots;
}

bool ksled__ring_has(const struct rings *rings, u32 cpu, size_t count)
{
	u64 pos = rings->cursors[cpu].tail + count - 1;

	return count_valid(slot_at(rings, cpu, pos), 1, KSLED_LAP(pos, rings->nr_slots));
}

size_t ksled__ring_peek(const struct rings *rings, u32 cpu, u64 *stop, const struct ksled_record **slots)
{
	u64 tail = rings->cursors[cpu].tail;
	size_t at = tail % rings->nr_slots, count;
	/* Pieces end where segments do, because no record crosses there. */
	size_t limit = min_u64(EVENTS_MAX_SLOTS - at % KSLED_BLOCK_SLOTS,
			       min_u64(rings->nr_slots - at, *stop - min_u64(*stop, tail)));

	*slots = slot_at(rings, cpu, tail);
	count = count_valid(*slots, limit, KSLED_LAP(tail, rings->nr_slots));
	if (count < limit)
		*stop = tail + count;
	return count;
}

void ksled__ring_release(struct rings *rings, u32 cpu, size_t count)
{
	/* The kernel must not reuse the slots before they have been read. */
	__atomic_store_n(&rings->cursors[cpu].tail, rings->cursors[cpu].tail + count, __ATOMIC_RELEASE);
}

int ksled__ring_finish(struct rings *rings, const struct ksled_stats *stats, struct writer *writer,
		       struct file_cpu *end)
{
	const struct ksled_record *slots;
	u64 stop = stats->head;
	size_t count;
	int err = 0;

	while (!err && (count = ksled__ring_peek(rings, stats->cpu, &stop, &slots))) {
		err = ksled__writer_add_slots(writer, stats->cpu, slots, count);
		ksled__ring_release(rings, stats->cpu, err ? 0 : count);
	}
	*end = (struct file_cpu){ .lost = stats->lost };
	if (stats->flags & KSLED_STATS_GAP || rings->cursors[stats->cpu].tail != stats->head)
		end->flags |= FILE_CPU_GAP;
	return err;
}
