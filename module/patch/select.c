// SPDX-License-Identifier: GPL-2.0
/*
 * Keep patched exactly the selected functions and, if the consumer asks for it, all
 * that they tail-call. Each change works out the set of functions that it adds or
 * removes, and has sled.c and entry.c do the writing.
 *
 * Exits are patched before entries and restored after them, so a call whose
 * entry is recorded finds its exit patched, unless it outlasts the unpatching.
 */
#include "entry.h"
#include "select.h"
#include "sled.h"

static u32 entry_kinds(const struct ksled_owner *owner)
{
	return owner->consumer->kinds & KSLED_SLEDS_ENTRIES;
}

static u32 body_kinds(const struct ksled_owner *owner)
{
	return owner->consumer->kinds & ~KSLED_SLEDS_ENTRIES;
}

/* Blocks can be counted even in a function that has no entry. */
static bool can_patch(const struct ksled_owner *owner, u32 func)
{
	if (entry_kinds(owner))
		return !owner->text->funcs[func].reason;
	return owner->text->funcs[func].has_blocks && !ksled_func_is_gone(owner->text, func);
}

static int check_free(const struct ksled_owner *owner, const unsigned long *funcs)
{
	const struct ksled_text *text = owner->text;
	const struct ksled_owner *other;
	u32 func;

	list_for_each_entry(other, &text->owners, node) {
		func = find_first_and_bit(funcs, other->patched, text->nr_funcs);
		if (func < text->nr_funcs && other->consumer->kinds & owner->consumer->kinds) {
			pr_notice("%s: %s is already in use by a %s\n", text->source.name,
				  ksled_func_name(text, func), other->consumer->name);
			return -EBUSY;
		}
	}
	return 0;
}

static void restore_sleds(struct ksled_owner *owner, const unsigned long *funcs)
{
	ksled_sleds_restore(owner, funcs, entry_kinds(owner));
	ksled_sleds_restore(owner, funcs, body_kinds(owner));
}

/* @funcs may be @owner->patched itself, so that set is cleared last. */
static void forget(struct ksled_owner *owner, const unsigned long *funcs)
{
	bitmap_andnot(owner->selected, owner->selected, funcs, owner->text->nr_funcs);
	bitmap_andnot(owner->patched, owner->patched, funcs, owner->text->nr_funcs);
}

/* Patch all of @funcs, or none. */
static int patch(struct ksled_owner *owner, const unsigned long *funcs)
{
	int err = owner->consumer->prepare ? owner->consumer->prepare(owner, funcs) : 0;

	bitmap_or(owner->patched, owner->patched, funcs, owner->text->nr_funcs);
	err = err ?: ksled_sleds_patch(owner, funcs, body_kinds(owner));
	if (!err && entry_kinds(owner)) {
		/* A kprobe can keep an exit from being patched, so this is known only now. */
		ksled_text_find_unseen(owner->text, owner->unseen);
		err = ksled_sleds_patch(owner, funcs, entry_kinds(owner)) ?:
		      ksled_entries_patch(owner, funcs);
		if (err)
			restore_sleds(owner, funcs);
	}
	if (err)
		forget(owner, funcs);
	return err;
}

static int unpatch(struct ksled_owner *owner, const unsigned long *funcs, bool tell);

/* Some of the calls of callees are in the stubs of @owner, so they go first, and for good. */
static void unpatch_callees(struct ksled_owner *owner, bool init_only, bool tell)
{
	struct ksled_text_func *func;
	struct ksled_owner *other;
	struct ksled_text *callees;

	list_for_each_entry(callees, &owner->text->callees, callees_node) {
		if (init_only && callees->source.live)
			continue;
		list_for_each_entry(other, &callees->owners, node)
			unpatch(other, other->patched, tell);
		ksled_for_each_func(func, callees)
			func->reason = KSLED_REASON_GONE;
	}
}

/* Unpatch those of @funcs that the owner has. If @tell, the consumer hears of it. */
static int unpatch(struct ksled_owner *owner, const unsigned long *funcs, bool tell)
{
	int err;

	if (!bitmap_intersects(owner->patched, funcs, owner->text->nr_funcs))
		return 0;
	err = entry_kinds(owner) ? ksled_entries_restore(owner, funcs) : 0;
	if (err)
		return err;
	if (owner->recording)
		unpatch_callees(owner, funcs == owner->text->init_funcs, tell);
	restore_sleds(owner, funcs);
	if (tell && owner->consumer->removed)
		owner->consumer->removed(owner, funcs);
	forget(owner, funcs);
	return 0;
}

/* Select, or not, those of @named that are patched, and make their records show it. */
static void relabel(struct ksled_owner *owner, const unsigned long *named, bool selected)
{
	u32 func;

	for_each_and_bit(func, named, owner->patched, owner->text->nr_funcs)
		__assign_bit(func, owner->selected, selected);
	if (entry_kinds(owner)) {
		ksled_entries_relabel(owner, named);
		ksled_sleds_relabel(owner, named);
	}
}

int ksled_select_add(struct ksled_owner *owner, const unsigned long *named)
{
	const struct ksled_text *text = owner->text;
	unsigned long *added;
	u32 func;
	int err;

	lockdep_assert_held(&ksled_lock);

	if (text->gone)
		return -ESTALE;
	err = ksled_text_decode(owner->text, named);
	if (err)
		return err;
	added = ksled_text_new_set(text);
	if (!added)
		return -ENOMEM;

	for (func = 0; func < text->nr_funcs; func++)
		__assign_bit(func, added, (!named || test_bit(func, named)) && can_patch(owner, func));
	if (owner->consumer->follows_tails)
		ksled_text_follow_tails(text, added, false);
	ksled_for_each_in_set(func, added, owner) {
		if (test_bit(func, owner->patched) || !can_patch(owner, func))
			__clear_bit(func, added);
	}

	err = check_free(owner, added);
	if (!err && !bitmap_empty(added, text->nr_funcs)) {
		/* From its first call on, a function's records must show whether it is selected. */
		ksled_for_each_in_set(func, added, owner)
			__assign_bit(func, owner->selected, !named || test_bit(func, named));
		err = patch(owner, added);
	}
	if (!err)
		relabel(owner, named ?: owner->patched, true);
	bitmap_free(added);
	return err;
}

/* Removing every function cannot fail, unless the text is gone. */
int ksled_select_remove(struct ksled_owner *owner, const unsigned long *named)
{
	const struct ksled_text *text = owner->text;
	unsigned long *funcs;
	int err;

	lockdep_assert_held(&ksled_lock);

	if (text->gone)
		return -ESTALE;
	if (!named)
		return unpatch(owner, owner->patched, true);
	funcs = ksled_text_new_set(text);
	if (!funcs)
		return -ENOMEM;

	/* Work out which functions must stay. The others are unpatched. */
	bitmap_andnot(funcs, owner->selected, named, text->nr_funcs);
	if (owner->consumer->follows_tails)
		ksled_text_follow_tails(text, funcs, false);
	bitmap_andnot(funcs, owner->patched, funcs, text->nr_funcs);

	err = unpatch(owner, funcs, true);
	if (!err)
		relabel(owner, named, false);
	bitmap_free(funcs);
	return err;
}

/* Unpatch all that @owner has, or all of it in init text. Whole batches go, so this cannot fail. */
void ksled_select_drop(struct ksled_owner *owner, bool init_only)
{
	lockdep_assert_held(&ksled_lock);

	if (owner)
		unpatch(owner, init_only ? owner->text->init_funcs : owner->patched, false);
}
