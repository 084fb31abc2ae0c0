// SPDX-License-Identifier: GPL-2.0
/*
 * Keep patched exactly the selected functions and, transitively, those that
 * they tail-call. Each change works out which functions that adds or removes,
 * marks them, and has exit.c and entry.c do the writing.
 *
 * Exits are patched before entries and restored after them, so a call whose
 * entry is recorded finds its exit patched, unless it outlasts the unpatching.
 */
#include "calls.h"
#include "client.h"
#include "entry.h"
#include "exit.h"
#include "profile.h"
#include "ring.h"
#include "select.h"
#include "variant.h"

/* Set &ksled_func.marked on the functions that @ids names; with no @ids, on all. */
static int mark_named(struct ksled_view *view, const u32 *ids, u32 count)
{
	struct ksled_func *func;

	lockdep_assert_held(&ksled_lock);

	ksled_for_each_func(func, view->target)
		func->marked = !ids;
	while (count--) {
		func = ksled_view_func(view, ids[count]);
		if (!func)
			return -EINVAL;
		func->marked = true;
	}
	return view->target->mod ? 0 : -ESTALE;
}

static bool is_selected(const struct ksled_view *view, const struct ksled_func *func)
{
	return func->owner == view && func->selected;
}

static int patch_marked(struct ksled_view *view)
{
	int err;

	err = view->client->recorder->profiles ? ksled_profile_prepare(view) : 0;
	if (err)
		return err;
	err = ksled_exits_patch(view);
	if (err)
		return err;
	err = ksled_entries_patch(view);
	if (err)
		ksled_exits_restore(view->target);
	return err;
}

static int unpatch_marked(struct ksled_view *view)
{
	struct ksled_func *func;
	int err;

	err = ksled_entries_restore(view);
	if (err)
		return err;
	ksled_exits_restore(view->target);
	ksled_for_each_func(func, view->target)
		if (func->marked)
			func->owner = NULL;
	return 0;
}

/* Select, or not, those of @ids that are still patched. */
static void relabel_named(struct ksled_view *view, const u32 *ids, u32 count, bool selected)
{
	struct ksled_func *func;

	mark_named(view, ids, count);
	ksled_for_each_func(func, view->target) {
		if (!func->marked || func->owner != view)
			continue;
		func->selected = selected;
		ksled_entry_relabel(view, func);
	}
}

int ksled_select_add(struct ksled_view *view, const u32 *ids, u32 count)
{
	struct ksled_target *target = view->target;
	struct ksled_func *func;
	bool any = false;
	int err;

	err = mark_named(view, ids, count);
	if (err)
		return err;
	ksled_for_each_func(func, target)
		func->wanted = func->marked && !func->reason;
	ksled_target_follow_tails(target, false);

	ksled_for_each_func(func, target) {
		if (func->wanted && func->owner && func->owner != view) {
			pr_notice("%s: %s is already in use\n", target->name,
				  ksled_func_name(target, func));
			return -EBUSY;
		}
		if (!func->owner)
			func->selected = func->marked;
		func->marked = func->wanted && !func->owner && !func->reason;
		any |= func->marked;
	}

	err = any ? patch_marked(view) : 0;
	if (err)
		return err;
	ksled_for_each_func(func, target)
		if (func->marked)
			func->owner = view;
	relabel_named(view, ids, count, true);
	return 0;
}

/* Tell readers that open calls of the marked functions will show no exit. */
static void announce_marked(struct ksled_view *view)
{
	struct ksled_func *func;

	ksled_for_each_func(func, view->target) {
		if (!func->marked)
			continue;
		if (func->watched || view->client->recorder->profiles)
			ksled_calls_forget_all();
		preempt_disable();
		ksled_ring_write(ksled_what(KSLED_EV_UNPATCH, ksled_view_func_id(view, func)), 0,
				 NULL, 0);
		preempt_enable();
	}
}

int ksled_select_remove(struct ksled_view *view, const u32 *ids, u32 count)
{
	struct ksled_target *target = view->target;
	struct ksled_func *func;
	bool any = false;
	int err;

	err = mark_named(view, ids, count);
	if (err)
		return err;
	ksled_for_each_func(func, target)
		func->wanted = is_selected(view, func) && !func->marked;
	ksled_target_follow_tails(target, false);

	ksled_for_each_func(func, target) {
		func->marked = func->owner == view && !func->wanted;
		any |= func->marked;
	}

	err = any ? unpatch_marked(view) : 0;
	if (err)
		return err;
	announce_marked(view);
	relabel_named(view, ids, count, false);
	return 0;
}

/* Unpatch all that @view owns, or all of it in init text. Whole batches go, so this cannot fail. */
void ksled_select_drop(struct ksled_view *view, bool init_only)
{
	struct ksled_func *func;
	bool any = false;

	lockdep_assert_held(&ksled_lock);

	ksled_for_each_func(func, view->target) {
		func->marked = func->owner == view && (!init_only || func->flags & KSLED_FUNC_INIT);
		any |= func->marked;
	}
	if (any)
		unpatch_marked(view);
}
