// SPDX-License-Identifier: GPL-2.0
/*
 * Patch and restore, through text_poke, the sites of the marked functions.
 *
 * A site is one instruction, and becomes one of the same length, so no task can
 * be stopped in the middle of either. It is written only if it holds exactly the
 * bytes that are expected. At a function's edge it becomes a jump to a stub. In
 * the body, where a stub would have the wrong unwind rule, it becomes a call,
 * and the shadow tells what that stands for.
 *
 * Kprobes know nothing of these sites. A kprobe keeps a copy of the bytes that
 * it covers, five if it is optimized, and writes them back when it goes. So a
 * site that a kprobe may cover is not written at all. If the kprobe came first,
 * an exit is "held" and unseen, and any other site is refused, as nothing could
 * make up for it. If the kprobe came later, the site is stranded.
 */
#include <linux/module.h>
#include <linux/sizes.h>
#include <asm/text-patching.h>

#include "client.h"
#include "encode.h"
#include "kernel.h"
#include "shadow.h"
#include "site.h"
#include "stage.h"
#include "stranded.h"
#include "stub.h"
#include "variant.h"

#define CALLING_KINDS	(KSLED_SITES_EVENTS | KSLED_SITES_BLOCKS)

/* Early 6.1 releases lack this, and would BUG() on patching a conditional jump. */
static_assert(sizeof(typeof(int3_emulate_jcc) *));

static bool site_is(const struct ksled_site *site, u32 kinds)
{
	return BIT(site->kind) & kinds;
}

static bool site_is_due(const struct ksled_site *site, u32 kinds)
{
	return site->func->marked && site->len && site_is(site, kinds);
}

static bool site_is_ours(const struct ksled_site *site, const u8 *expected)
{
	return !ksled_kprobe_covers(site->addr, site->len) &&
	       !memcmp((void *)site->addr, expected, site->len);
}

static bool site_is_free(const struct ksled_site *site)
{
	return !site->stranded && site_is_ours(site, site->bytes);
}

/* The call whose shadow tells what a patched site stands for. 0 for an exit. */
static unsigned long site_shadowed(const struct ksled_site *site)
{
	if (site->kind == KSLED_SLED_ENTRY)
		return ksled_stub_addr(site->stub);
	return site_is(site, CALLING_KINDS) ? site->addr : 0;
}

/* Allocate, so that nothing can fail once the first site is written. */
static int sites_prepare(struct ksled_target *target, u32 kinds)
{
	struct ksled_site *site;
	u32 stubs = 0, stub;
	int err = 0;

	ksled_for_each_site(site, target) {
		if (!site_is_due(site, kinds))
			continue;
		if (site_is(site, CALLING_KINDS))
			err = err ?: ksled_shadow_prepare(site->addr);
		else
			stubs++;
	}
	if (stubs && kinds & KSLED_SITES_ENTRIES)
		for (stub = 0; stub < KSLED_MAX_STUBS && !err; stub += PAGE_SIZE / KSLED_STUB_BYTES)
			err = ksled_shadow_prepare(ksled_stub_addr(stub));
	return err ?: ksled_stubs_reserve(stubs);
}

/* Refuse a site that is not free, unless it is an exit. That is held. */
static int sites_check(struct ksled_target *target, u32 kinds)
{
	struct ksled_site *site;

	ksled_for_each_site(site, target) {
		if (site_is_due(site, kinds & ~KSLED_SITES_EXITS) && !site_is_free(site)) {
			pr_notice("%s: a kprobe holds the sled at %s%+ld\n", target->name,
				  ksled_func_name(target, site->func),
				  (long)(site->addr - site->func->addr));
			return -EBUSY;
		}
	}
	ksled_for_each_site(site, target)
		if (site_is_due(site, kinds & KSLED_SITES_EXITS) && !site_is_free(site))
			site->flags |= KSLED_SLED_HELD;
	return 0;
}

static bool site_is_to_patch(const struct ksled_site *site, u32 kinds)
{
	return site_is_due(site, kinds) && !(site->flags & KSLED_SLED_HELD);
}

static void site_encode(struct ksled_view *view, struct ksled_site *site, struct ksled_stage *stage)
{
	u32 what = ksled_what_for_site(view, site);

	if (site_is(site, CALLING_KINDS)) {
		ksled_encode_site_call(site, ksled_callee_for_site(site));
	} else {
		unsigned long recorder = ksled_recorder_for_site(view->client->recorder, site);

		site->stub = ksled_stub_create(what, recorder, site->dest);
		ksled_encode_site_jump(site, ksled_stub_addr(site->stub));
		stage->bytes += KSLED_STUB_BYTES;
		stage->instructions += KSLED_STUB_INSNS;
	}
	if (site_shadowed(site))
		ksled_shadow_set(site_shadowed(site), what);
	stage->sleds++;
	stage->bytes += site->len;
	stage->instructions++;
}

static void sites_write(struct ksled_view *view, u32 kinds)
{
	struct ksled_stage stage = { .began = rdtsc_ordered() };
	struct ksled_target *target = view->target;
	struct ksled_site *site;

	ksled_for_each_site(site, target)
		if (site_is_to_patch(site, kinds))
			site_encode(view, site, &stage);
	ksled_stage_end(&stage, target->name, "encode");

	stage.began = rdtsc_ordered();
	ksled_stubs_commit();
	ksled_for_each_site(site, target) {
		if (!site_is_to_patch(site, kinds))
			continue;
		ksled_text_queue(site->addr, site->patch, site->len);
		site->flags |= KSLED_SLED_PATCHED;
	}
	ksled_text_flush();
	ksled_stage_end(&stage, target->name, "commit");
}

static bool sites_any_due(const struct ksled_target *target, u32 kinds)
{
	const struct ksled_site *site;

	ksled_for_each_site(site, target)
		if (site_is_due(site, kinds))
			return true;
	return false;
}

/* Patches all that are due, but for held exits, or else none. */
int ksled_sites_patch(struct ksled_view *view, u32 kinds)
{
	struct ksled_target *target = view->target;
	int err;

	if (!sites_any_due(target, kinds))
		return 0;
	ksled_stranded_retry();
	err = sites_prepare(target, kinds);
	if (err)
		return err;

	ksled_text_lock();
	err = sites_check(target, kinds);
	if (err)
		ksled_stubs_commit();	/* of none */
	else
		sites_write(view, kinds);
	ksled_text_unlock();
	return err;
}

/* Make the records of @view's marked functions show whether those are selected. */
void ksled_sites_relabel(struct ksled_view *view)
{
	struct ksled_site *site;

	ksled_for_each_site(site, view->target)
		if (site_is_due(site, KSLED_SITES_ENTRIES | KSLED_SITES_EVENTS) &&
		    site->func->owner == view && site->flags & KSLED_SLED_PATCHED)
			ksled_shadow_set(site_shadowed(site), ksled_what_for_site(view, site));
}

/* The caller holds the text lock. */
bool ksled_site_try_restore(struct ksled_target *target, struct ksled_site *site)
{
	if (!ksled_func_is_gone(target, site->func)) {
		if (!site_is_ours(site, site->patch))
			return false;
		ksled_text_queue(site->addr, site->bytes, site->len);
	}
	if (site->stub)
		ksled_stub_retire(site->stub);
	site->stub = 0;
	return true;
}

/*
 * Tasks can be on their way from a restored site. Its stub is retired until they
 * have passed. A call's shadow has no such state, so that is waited for here.
 */
void ksled_sites_restore(struct ksled_target *target, u32 kinds)
{
	struct ksled_site *site;
	bool calls = false;

	if (!sites_any_due(target, kinds))
		return;

	ksled_text_lock();
	ksled_for_each_site(site, target) {
		if (!site_is_due(site, kinds))
			continue;
		if (site->flags & KSLED_SLED_PATCHED && site_is(site, CALLING_KINDS)) {
			ksled_shadow_disarm(site->addr);
			calls = true;
		}
		if (site->flags & KSLED_SLED_PATCHED && !ksled_site_try_restore(target, site)) {
			if (site->stub)
				ksled_stub_disarm(site->stub);
			ksled_stranded_add(target, site);
		}
		site->flags &= ~(KSLED_SLED_PATCHED | KSLED_SLED_HELD);
	}
	ksled_text_unlock();

	if (!calls)
		return;
	ksled_quiesce();
	ksled_for_each_site(site, target)
		if (site_is_due(site, kinds & CALLING_KINDS))
			ksled_shadow_set(site->addr, 0);
}
