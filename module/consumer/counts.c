// SPDX-License-Identifier: GPL-2.0
/*
 * Count the runs of basic blocks.
 *
 * A patched block adds one to a per-CPU counter, in one instruction, which no
 * interrupt or migration can split. The counters have 64 bits and never wrap;
 * their sum is cut to 32 when it is read. No CPU writes another's counter, as
 * that could lose its increment: setting a count moves the origin instead.
 */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "arch/x86/recorder.h"
#include "counts.h"

/* The most that the per-CPU allocator gives at once. */
#define PAGE_COUNTERS	(PCPU_MIN_UNIT_SIZE / sizeof(u64))

/*
 * A block's word tells recorder.S where its counter is. The low 16 bits are an offset
 * in a page of counters, and the high 16 are that page's index less KSLED_COUNT_PAGES.
 * So a valid word is negative, and the test of its sign also skips a disarmed sled.
 */
static_assert(PCPU_MIN_UNIT_SIZE <= BIT(16) && KSLED_COUNT_PAGES <= BIT(15));

u64 __percpu *ksled_count_pages[KSLED_COUNT_PAGES];

/**
 * struct tally - an owner's counts, one for each sled
 * @pages: Indices into ksled_count_pages.
 * @nr_pages: Their number.
 * @origins: What to take from the sum of each sled's counters.
 */
struct tally {
	u16 *pages;
	u32 nr_pages;
	u64 origins[];
};

static void tally_free(struct ksled_owner *owner)
{
	struct tally *tally = owner->data;
	u32 i;

	if (!tally)
		return;
	for (i = 0; i < tally->nr_pages; i++) {
		free_percpu(ksled_count_pages[tally->pages[i]]);
		ksled_count_pages[tally->pages[i]] = NULL;
	}
	kfree(tally->pages);
	kvfree(tally);
	owner->data = NULL;
}

static int tally_add_page(struct tally *tally, u32 counters)
{
	u32 page = 0;

	while (ksled_count_pages[page])
		if (++page == KSLED_COUNT_PAGES)
			return -ENOSPC;
	ksled_count_pages[page] = __alloc_percpu(counters * sizeof(u64), sizeof(u64));
	if (!ksled_count_pages[page])
		return -ENOMEM;
	tally->pages[tally->nr_pages++] = page;
	return 0;
}

static int tally_create(struct ksled_owner *owner)
{
	u32 done, sleds = owner->text->nr_sleds;
	struct tally *tally;
	int err;

	if (owner->data)
		return 0;
	tally = kvzalloc(struct_size(tally, origins, sleds), GFP_KERNEL);
	if (!tally)
		return -ENOMEM;
	owner->data = tally;

	tally->pages = kcalloc(DIV_ROUND_UP(sleds, PAGE_COUNTERS), sizeof(u16), GFP_KERNEL);
	err = tally->pages ? 0 : -ENOMEM;
	for (done = 0; done < sleds && !err; done += PAGE_COUNTERS)
		err = tally_add_page(tally, min_t(u32, sleds - done, PAGE_COUNTERS));
	if (err)
		tally_free(owner);
	return err;
}

static u64 tally_sum(const struct tally *tally, u32 index)
{
	u64 __percpu *page = ksled_count_pages[tally->pages[index / PAGE_COUNTERS]];
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(page, cpu)[index % PAGE_COUNTERS]);
	return sum;
}

static struct ksled_route counts_route_sled(const struct ksled_owner *owner,
					    const struct ksled_text_sled *sled)
{
	const struct tally *tally = owner->data;
	u32 index = sled - owner->text->sleds, page = tally->pages[index / PAGE_COUNTERS];

	return (struct ksled_route) {
		.variant = &ksled_variant_block,
		.what = (page - KSLED_COUNT_PAGES) << 16 | index % PAGE_COUNTERS * sizeof(u64),
	};
}

/* @values has a zero for each sled. */
void ksled_counts_read(const struct ksled_owner *owner, u32 *values)
{
	const struct tally *tally = owner->data;
	u32 i;

	for (i = 0; tally && i < owner->text->nr_sleds; i++) {
		values[i] = min_t(u64, tally_sum(tally, i) - tally->origins[i], KSLED_COUNT_MAX);
		cond_resched();
	}
}

/* With no @values, zero them all. */
int ksled_counts_set(struct ksled_owner *owner, const u32 *values, u32 count)
{
	const struct ksled_text *text = owner->text;
	struct tally *tally;
	u32 i;
	int err;

	if (values && count != text->nr_sleds)
		return -EINVAL;
	for (i = 0; i < count; i++)
		if (values[i] && text->sleds[i].kind != KSLED_SLED_BLOCK)
			return -EINVAL;

	err = values ? tally_create(owner) : 0;
	tally = owner->data;
	for (i = 0; tally && i < text->nr_sleds; i++) {
		tally->origins[i] = tally_sum(tally, i) - (values ? values[i] : 0);
		cond_resched();
	}
	return err;
}

static int counts_prepare(struct ksled_owner *owner, const unsigned long *funcs)
{
	return tally_create(owner);
}

const struct ksled_consumer ksled_counts_consumer = {
	.name = "count of blocks",
	.kinds = KSLED_SLEDS_BLOCKS,
	.prepare = counts_prepare,
	.route_sled = counts_route_sled,
	.release = tally_free,
};
