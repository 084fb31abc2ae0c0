// SPDX-License-Identifier: GPL-2.0
/*
 * The sums of a profile. Each CPU has its own, and one instruction changes one sum, so
 * interrupts and NMIs lose nothing and CPUs share no cache line. A reader adds them up.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "sums.h"

static_assert(offsetof(struct ksled_profile, calls) == KSLED_SUMS_CALLS);
static_assert(offsetof(struct ksled_profile, total_cycles) == KSLED_SUMS_TOTAL);
static_assert(offsetof(struct ksled_profile, self_cycles) == KSLED_SUMS_SELF);
static_assert(offsetof(struct ksled_profile, max_cycles) == KSLED_SUMS_MAX);
static_assert(offsetof(struct ksled_profile, histogram) == KSLED_SUMS_HISTOGRAM);
static_assert(KSLED_PROFILE_BUCKETS == KSLED_SUMS_BUCKETS);

/* Does nothing if the function has its sums already. */
int ksled_sums_create(struct ksled_sums *all, u32 id)
{
	struct ksled_sums_chunk *chunk = all->chunks[id / KSLED_CHUNK_IDS];
	struct ksled_profile __percpu *sums;

	if (ksled_sums_of(all, id))
		return 0;
	if (!chunk) {
		chunk = kvzalloc(sizeof(*chunk), GFP_KERNEL);
		if (!chunk)
			return -ENOMEM;
		/* Other functions' calls may be looking. */
		smp_store_release(&all->chunks[id / KSLED_CHUNK_IDS], chunk);
	}

	/* As with rings, half of memory is the most. */
	if (all->count * num_possible_cpus() * sizeof(*sums) / PAGE_SIZE > totalram_pages() / 2)
		return -ENOMEM;
	sums = __alloc_percpu_gfp(sizeof(*sums), SMP_CACHE_BYTES, GFP_KERNEL | __GFP_NOWARN);
	if (!sums)
		return -ENOMEM;
	WRITE_ONCE(chunk->of[id % KSLED_CHUNK_IDS], sums);
	all->count++;
	return 0;
}

void ksled_sums_uninit(struct ksled_sums *all)
{
	u32 i, j;

	for (i = 0; i < ARRAY_SIZE(all->chunks); i++) {
		for (j = 0; all->chunks[i] && j < KSLED_CHUNK_IDS; j++)
			free_percpu(all->chunks[i]->of[j]);
		kvfree(all->chunks[i]);
		cond_resched();
	}
}

static void sums_add(struct ksled_profile *to, const struct ksled_profile *from)
{
	u64 max_cycles = max(to->max_cycles, READ_ONCE(from->max_cycles));
	u32 i;

	for (i = 0; i < sizeof(*to) / sizeof(u64); i++)
		((u64 *)to)[i] += READ_ONCE(((const u64 *)from)[i]);
	to->max_cycles = max_cycles;
}

static bool sums_are_used(struct ksled_profile __percpu *sums)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (READ_ONCE(per_cpu_ptr(sums, cpu)->calls) ||
		    READ_ONCE(per_cpu_ptr(sums, cpu)->earlier))
			return true;
	return false;
}

/* @out starts as zeros. While the profile runs, a call may be in some sums and not yet in others. */
void ksled_sums_read(const struct ksled_sums *all, u32 first, u32 count, struct ksled_profile *out)
{
	struct ksled_profile __percpu *sums;
	u32 i;
	int cpu;

	for (i = 0; i < count; i++) {
		sums = ksled_sums_of(all, first + i);
		if (sums && sums_are_used(sums))
			for_each_possible_cpu(cpu)
				sums_add(&out[i], per_cpu_ptr(sums, cpu));
		cond_resched();
	}
}
