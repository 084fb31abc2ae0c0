// SPDX-License-Identifier: GPL-2.0
/*
 * Keep patched exactly the selected functions and, transitively, those that
 * they tail-call. Each change works out which functions that adds or removes,
 * marks them, and has site.c and entry.c do the writing.
 *
 * Exits are patched before entries and restored after them, so a call whose
 * entry is recorded finds its exit patched, unless it outlasts the unpatching.
 */
#include "calls.h"
#include "census.h"
#include "client.h"
#include "entry.h"
#include "profile.h"
#include "ring.h"
#include "select.h"
#include "site.h"
#include "tails.h"
#include "variant.h"

#define SITES_BODY	(KSLED_SITES_EXITS | KSLED_SITES_EVENTS)

/* Set &ksled_func.marked on the functions of @choice, and clear it on the others. */
int ksled_select_mark(struct ksled_view *view, const struct ksled_choice *choice)
{
	struct ksled_func *func;
	u32 i;

	lockdep_assert_held(&ksled_lock);

	ksled_for_each_func(func, view->target)
		func->marked = !choice->ids;
	for (i = 0; i < choice->count; i++) {
		func = ksled_view_func(view, choice->ids[i]);
		if (!func)
			return -EINVAL;
		func->marked = true;
	}
	ksled_for_each_func(func, view->target)
		func->marked &= func->instructions >= choice->threshold ||
				func->flags & (KSLED_FUNC_LOOP | KSLED_FUNC_ALWAYS);
	return view->target->mod ? 0 : -ESTALE;
}

/* A handler is told of a tail call, and of no function that it did not ask for. */
static void want_tail_targets(struct ksled_view *view)
{
	if (!view->client->recorder->hooks)
		ksled_target_follow_tails(view->target, false);
}

static bool is_selected(const struct ksled_view *view, const struct ksled_func *func)
{
	return func->owner == view && func->selected;
}

static void restore_marked_sites(struct ksled_target *target)
{
	ksled_sites_restore(target, KSLED_SITES_ENTRIES);
	ksled_sites_restore(target, SITES_BODY);
}

/* A kprobe can keep an exit from being patched, so this is known only once they are. */
static void note_unseen_exits(struct ksled_target *target)
{
	struct ksled_func *func;
	struct ksled_site *site;

	ksled_for_each_func(func, target)
		func->unseen &= !func->marked;
	ksled_for_each_site(site, target)
		site->func->unseen |= site->func->marked && ksled_site_is_unseen(site);
}

static int patch_marked(struct ksled_view *view)
{
	const struct ksled_recorder *recorder = view->client->recorder;
	int err;

	err = recorder->profiles ? ksled_profile_prepare(view) : 0;
	if (!err && !recorder->hooks && ksled_calls_are_paired())
		err = ksled_tails_add(view);
	if (err)
		return err;
	err = ksled_sites_patch(view, ksled_recorder_has_rings(recorder) ? SITES_BODY :
									   KSLED_SITES_EXITS);
	if (err)
		return err;
	note_unseen_exits(view->target);
	err = ksled_sites_patch(view, KSLED_SITES_ENTRIES) ?: ksled_entries_patch(view);
	if (err)
		restore_marked_sites(view->target);
	return err;
}

static int unpatch_marked(struct ksled_view *view)
{
	struct ksled_func *func;
	int err;

	err = ksled_entries_restore(view);
	if (err)
		return err;
	restore_marked_sites(view->target);
	ksled_for_each_func(func, view->target)
		if (func->marked)
			func->owner = NULL;
	return 0;
}

/* Select, or not, those of @choice that are still patched. */
static void relabel_named(struct ksled_view *view, const struct ksled_choice *choice, bool selected)
{
	struct ksled_func *func;

	ksled_select_mark(view, choice);
	ksled_for_each_func(func, view->target)
		if (func->marked && func->owner == view)
			func->selected = selected;
	ksled_entries_relabel(view);
	ksled_sites_relabel(view);
}

int ksled_select_add(struct ksled_view *view, const struct ksled_choice *choice)
{
	struct ksled_target *target = view->target;
	struct ksled_func *func;
	bool any = false;
	int err;

	err = ksled_select_mark(view, choice);
	if (err)
		return err;
	ksled_for_each_func(func, target)
		func->wanted = func->marked && !func->reason;
	want_tail_targets(view);

	ksled_for_each_func(func, target) {
		if (func->wanted && func->owner && func->owner != view) {
			pr_notice("%s: %s is already in use by a %s\n", target->name,
				  ksled_func_name(target, func),
				  func->owner->client->recorder->hooks ? "handler" : "recording");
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
	relabel_named(view, choice, true);
	/* A load that is being held has made no call yet. */
	if (!view->client->recorder->hooks && !(view->flags & KSLED_MODULE_WAITING))
		ksled_census_mark(KSLED_CENSUS_WIDER);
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

int ksled_select_remove(struct ksled_view *view, const struct ksled_choice *choice)
{
	struct ksled_target *target = view->target;
	struct ksled_func *func;
	bool any = false;
	int err;

	err = choice->threshold ? -EINVAL : ksled_select_mark(view, choice);
	if (err)
		return err;
	ksled_for_each_func(func, target)
		func->wanted = is_selected(view, func) && !func->marked;
	want_tail_targets(view);

	ksled_for_each_func(func, target) {
		func->marked = func->owner == view && !func->wanted;
		any |= func->marked;
	}

	err = any ? unpatch_marked(view) : 0;
	if (err)
		return err;
	if (!view->client->recorder->hooks)
		announce_marked(view);
	relabel_named(view, choice, false);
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
