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

#include "counts.h"
#include "site.h"

/* The most that the per-CPU allocator gives at once. */
#define PAGE_COUNTERS	(PCPU_MIN_UNIT_SIZE / sizeof(u64))

/* The shadow of a block has a page, less KSLED_COUNT_PAGES, above an offset of 16 bits. */
static_assert(PCPU_MIN_UNIT_SIZE <= BIT(16) && KSLED_COUNT_PAGES <= BIT(15));

u64 __percpu *ksled_count_pages[KSLED_COUNT_PAGES];

/**
 * struct ksled_tally - a view's counts, one for each site
 * @pages: Indices into ksled_count_pages.
 * @nr_pages: Their number.
 * @origins: What to take from the sum of each site's counters.
 */
struct ksled_tally {
	u16 *pages;
	u32 nr_pages;
	u64 origins[];
};

void ksled_counts_free(struct ksled_view *view)
{
	struct ksled_tally *tally = view->tally;
	u32 i;

	if (!tally)
		return;
	for (i = 0; i < tally->nr_pages; i++) {
		free_percpu(ksled_count_pages[tally->pages[i]]);
		ksled_count_pages[tally->pages[i]] = NULL;
	}
	kfree(tally->pages);
	kvfree(tally);
	view->tally = NULL;
}

static int tally_add_page(struct ksled_tally *tally, u32 counters)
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

static int tally_create(struct ksled_view *view)
{
	u32 done, sites = view->target->nr_sites;
	struct ksled_tally *tally;
	int err;

	if (view->tally)
		return 0;
	tally = kvzalloc(struct_size(tally, origins, sites), GFP_KERNEL);
	if (!tally)
		return -ENOMEM;
	view->tally = tally;

	tally->pages = kcalloc(DIV_ROUND_UP(sites, PAGE_COUNTERS), sizeof(u16), GFP_KERNEL);
	err = tally->pages ? 0 : -ENOMEM;
	for (done = 0; done < sites && !err; done += PAGE_COUNTERS)
		err = tally_add_page(tally, min_t(u32, sites - done, PAGE_COUNTERS));
	if (err)
		ksled_counts_free(view);
	return err;
}

static u64 tally_sum(const struct ksled_tally *tally, u32 index)
{
	u64 __percpu *page = ksled_count_pages[tally->pages[index / PAGE_COUNTERS]];
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(page, cpu)[index % PAGE_COUNTERS]);
	return sum;
}

u32 ksled_counts_what(const struct ksled_view *view, const struct ksled_site *site)
{
	u32 index = site - view->target->sites, page = view->tally->pages[index / PAGE_COUNTERS];

	return (page - KSLED_COUNT_PAGES) << 16 | index % PAGE_COUNTERS * sizeof(u64);
}

/* @values has a zero for each site. */
void ksled_counts_read(const struct ksled_view *view, u32 *values)
{
	const struct ksled_tally *tally = view->tally;
	u32 i;

	for (i = 0; tally && i < view->target->nr_sites; i++) {
		values[i] = min_t(u64, tally_sum(tally, i) - tally->origins[i], KSLED_COUNT_MAX);
		cond_resched();
	}
}

/* With no @values, zero them all. */
int ksled_counts_set(struct ksled_view *view, const u32 *values, u32 count)
{
	const struct ksled_target *target = view->target;
	u32 i;
	int err;

	if (values && count != target->nr_sites)
		return -EINVAL;
	for (i = 0; i < count; i++)
		if (values[i] && target->sites[i].kind != KSLED_SLED_BLOCK)
			return -EINVAL;

	err = values ? tally_create(view) : 0;
	for (i = 0; view->tally && i < target->nr_sites; i++) {
		view->tally->origins[i] = tally_sum(view->tally, i) - (values ? values[i] : 0);
		cond_resched();
	}
	return err;
}

int ksled_counts_start(struct ksled_view *view, const struct ksled_choice *choice)
{
	struct ksled_target *target = view->target;
	struct ksled_func *func;
	bool any = false;
	int err;

	err = ksled_select_mark(view, choice);
	if (err)
		return err;
	ksled_for_each_func(func, target) {
		func->marked &= func->has_blocks && func->counter != view &&
				!ksled_func_is_gone(target, func);
		if (func->marked && func->counter) {
			pr_notice("%s: the blocks of %s are already being counted\n", target->name,
				  ksled_func_name(target, func));
			return -EBUSY;
		}
		any |= func->marked;
	}
	if (!any)
		return 0;

	err = tally_create(view) ?: ksled_sites_patch(view, KSLED_SITES_BLOCKS);
	if (err)
		return err;
	ksled_for_each_func(func, target)
		if (func->marked)
			func->counter = view;
	return 0;
}

/* When this returns, their counts no longer change. */
static void counts_stop_marked(struct ksled_view *view)
{
	struct ksled_func *func;

	ksled_for_each_func(func, view->target) {
		func->marked &= func->counter == view;
		if (func->marked)
			func->counter = NULL;
	}
	ksled_sites_restore(view->target, KSLED_SITES_BLOCKS);
}

int ksled_counts_stop(struct ksled_view *view, const struct ksled_choice *choice)
{
	int err = choice->threshold ? -EINVAL : ksled_select_mark(view, choice);

	if (!err)
		counts_stop_marked(view);
	return err;
}

/* Stop all that @view counts, or all of it in init text. The counts stay. */
void ksled_counts_drop(struct ksled_view *view, bool init_only)
{
	struct ksled_func *func;

	ksled_for_each_func(func, view->target)
		func->marked = !init_only || func->flags & KSLED_FUNC_INIT;
	counts_stop_marked(view);
}
