// SPDX-License-Identifier: GPL-2.0
/* The lifetime and the tables of a loaded module's functions and sleds. */
#include <linux/bsearch.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "finder.h"
#include "stage.h"
#include "symbols.h"
#include "target.h"

static LIST_HEAD(targets);

/* Make room for @more elements after the @used ones. On failure @array stays. */
void *ksled_grow(void *array, u32 used, u32 more, u32 *room, size_t size)
{
	u32 want = max(2 * (used + more), 64U);
	void *grown;

	if (used + more <= *room)
		return array;
	grown = kvmalloc_array(want, size, GFP_KERNEL);
	if (!grown)
		return NULL;
	if (used)
		memcpy(grown, array, used * size);
	kvfree(array);
	*room = want;
	return grown;
}

/* Returns the offset of the copy, or -ENOMEM. */
int ksled_target_add_string(struct ksled_target *target, const char *string)
{
	u32 at = target->strings_len, size = strlen(string) + 1;
	char *strings = ksled_grow(target->strings, at, size, &target->strings_room, 1);

	if (!strings)
		return -ENOMEM;
	memcpy(strings + at, string, size);
	target->strings = strings;
	target->strings_len += size;
	return at;
}

static int func_contains(const void *key, const void *element)
{
	unsigned long addr = (unsigned long)key;
	const struct ksled_func *func = element;

	return addr < func->addr ? -1 : addr - func->addr >= func->size;
}

struct ksled_func *ksled_target_func_at(const struct ksled_target *target, unsigned long addr)
{
	return bsearch((void *)addr, target->funcs, target->nr_funcs, sizeof(*target->funcs),
		       func_contains);
}

/* The function that has been entered, and is past its entry, if @addr is being run. */
struct ksled_func *ksled_target_func_running(const struct ksled_target *target, unsigned long addr)
{
	struct ksled_func *func = ksled_target_func_at(target, addr);

	if (func)
		return addr >= func->entry + MCOUNT_INSN_SIZE ? func : NULL;
	ksled_for_each_func(func, target)
		if (addr - func->cold_addr < func->cold_size)
			return func;
	return NULL;
}

/*
 * Spread &ksled_func.wanted from each function to those that it tail-calls or,
 * if @backwards, to those that tail-call it.
 */
void ksled_target_follow_tails(struct ksled_target *target, bool backwards)
{
	struct ksled_func *from, *to;
	struct ksled_site *site;
	bool spread;

	do {
		spread = false;
		ksled_for_each_site(site, target) {
			from = backwards ? site->callee : site->func;
			to = backwards ? site->func : site->callee;
			if (!site->callee || !from->wanted || to->wanted)
				continue;
			to->wanted = true;
			spread = true;
		}
	} while (spread);
}

/* Can a function leave through @site with no record to show it? */
bool ksled_site_is_unseen(const struct ksled_site *site)
{
	return site->flags & KSLED_SLED_HELD ||
	       (!site->len && site->kind != KSLED_SLED_SHORT_TAIL);
}

static int site_compare(const void *a, const void *b)
{
	const struct ksled_site *x = a, *y = b;

	return (x->addr > y->addr) - (x->addr < y->addr);
}

static int target_read(struct ksled_target *target)
{
	struct ksled_stage stage = { .began = rdtsc_ordered() };
	int err;

	/* Offset 0 is the empty string. */
	err = ksled_target_add_string(target, "");
	if (err)
		return err;
	err = ksled_symbols_read(target);
	if (err)
		return err;
	err = ksled_finder_run(target, &stage);
	if (err)
		return err;
	sort(target->sites, target->nr_sites, sizeof(*target->sites), site_compare, NULL);
	stage.sleds = target->nr_sites;
	ksled_stage_end(&stage, target->name, "find");

	target->ips = kvmalloc_array(target->nr_funcs, sizeof(*target->ips), GFP_KERNEL);
	return target->ips ? 0 : -ENOMEM;
}

struct ksled_target *ksled_target_find(const struct module *mod)
{
	struct ksled_target *target;

	lockdep_assert_held(&ksled_lock);

	list_for_each_entry(target, &targets, node)
		if (target->mod == mod)
			return target;
	return NULL;
}

/* Unless @live, the caller must be holding @mod in its COMING notifier. */
struct ksled_target *ksled_target_get(struct module *mod, bool live)
{
	struct ksled_target *target = ksled_target_find(mod);
	int err;

	if (target) {
		kref_get(&target->ref);
		return target;
	}

	target = kzalloc(sizeof(*target), GFP_KERNEL);
	if (!target)
		return ERR_PTR(-ENOMEM);
	kref_init(&target->ref);
	INIT_LIST_HEAD(&target->views);
	strscpy(target->name, mod->name, sizeof(target->name));
	target->mod = mod;
	target->live = live;
	list_add(&target->node, &targets);

	err = target_read(target);
	if (err) {
		ksled_target_put(target);
		return ERR_PTR(err);
	}
	return target;
}

static void target_free(struct kref *ref)
{
	struct ksled_target *target = container_of(ref, struct ksled_target, ref);

	list_del(&target->node);
	kvfree(target->ips);
	kvfree(target->sites);
	kvfree(target->funcs);
	kvfree(target->strings);
	kfree(target);
}

void ksled_target_put(struct ksled_target *target)
{
	lockdep_assert_held(&ksled_lock);
	kref_put(&target->ref, target_free);
}

/* The module's init text, or all of its text, is about to be freed. */
void ksled_target_forget_text(struct ksled_target *target, bool init_only)
{
	struct ksled_func *func;

	ksled_for_each_func(func, target)
		if (!func->reason && (!init_only || func->flags & KSLED_FUNC_INIT))
			func->reason = KSLED_REASON_GONE;

	if (init_only) {
		WRITE_ONCE(target->live, true);
	} else {
		WRITE_ONCE(target->mod, NULL);
		list_del_init(&target->node);
	}
}
