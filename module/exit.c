// SPDX-License-Identifier: GPL-2.0
/*
 * Patch and restore the returns and tail jumps of the marked functions.
 *
 * A site is one instruction, and becomes one jump of the same length, so no
 * task can be stopped in the middle of either. It is written only if it holds
 * exactly the bytes that are expected.
 *
 * Kprobes know nothing of these sites. A kprobe keeps a copy of the bytes that
 * it covers, five if it is optimized, and writes them back when it goes. So a
 * site that a kprobe may cover is not written at all: if the kprobe came first
 * the site is "held" and its exit unseen, and if it came later the site is
 * stranded.
 */
#include <linux/module.h>
#include <asm/text-patching.h>

#include "client.h"
#include "exit.h"
#include "kernel.h"
#include "stranded.h"
#include "stub.h"
#include "variant.h"

/* Early 6.1 releases lack this, and would BUG() on patching a conditional jump. */
static_assert(sizeof(typeof(int3_emulate_jcc) *));

static bool site_is_ours(const struct ksled_site *site, const u8 *expected)
{
	unsigned long addr;

	for (addr = site->addr - DISP32_SIZE; addr < site->addr + site->len; addr++)
		if (ksled_kprobe_at(addr))
			return false;
	return !memcmp((void *)site->addr, expected, site->len);
}

/* The jump to the site's stub. A conditional one keeps its condition. */
static void site_encode(const struct ksled_site *site, u8 *code)
{
	unsigned int prefix = site->len - JMP32_INSN_SIZE;

	code[0] = site->bytes[0];
	ksled_encode_jump(code + prefix, prefix ? site->bytes[1] : JMP32_INSN_OPCODE,
			  site->addr + prefix, ksled_stub_addr(site->stub));
}

static u32 site_what(const struct ksled_view *view, const struct ksled_site *site)
{
	if (site->kind == KSLED_SLED_LEAVE)
		return ksled_what(KSLED_EV_LEAVE, ksled_view_sled_id(view, site));
	return ksled_what(site->kind == KSLED_SLED_TAIL ? KSLED_EV_TAIL : KSLED_EV_EXIT,
			  ksled_view_func_id(view, site->func));
}

int ksled_exits_patch(struct ksled_view *view)
{
	struct ksled_target *target = view->target;
	u8 code[KSLED_SITE_MAX_BYTES];
	struct ksled_site *site;
	u32 count = 0;
	int err;

	ksled_stranded_retry();
	ksled_for_each_site(site, target)
		count += site->func->marked && site->len;
	err = ksled_stubs_reserve(count);
	if (err)
		return err;

	ksled_text_lock();
	ksled_for_each_site(site, target) {
		if (!site->func->marked || !site->len)
			continue;
		if (site->stranded || !site_is_ours(site, site->bytes)) {
			site->flags |= KSLED_SLED_HELD;
			continue;
		}
		site->stub = ksled_stub_create(site_what(view, site),
					       ksled_recorder_for_site(view->client->recorder, site),
					       site->dest);
		site->flags |= KSLED_SLED_PATCHED;
	}
	ksled_stubs_commit();

	ksled_for_each_site(site, target) {
		if (!site->func->marked || !(site->flags & KSLED_SLED_PATCHED))
			continue;
		site_encode(site, code);
		ksled_text_queue(site->addr, code, site->len);
	}
	ksled_text_unlock();
	return 0;
}

/* The caller holds the text lock. */
bool ksled_exit_try_restore(struct ksled_site *site)
{
	u8 code[KSLED_SITE_MAX_BYTES];

	if (site->func->reason != KSLED_REASON_GONE) {
		site_encode(site, code);
		if (!site_is_ours(site, code))
			return false;
		ksled_text_queue(site->addr, site->bytes, site->len);
	}
	ksled_stub_retire(site->stub);
	site->stub = 0;
	return true;
}

void ksled_exits_restore(struct ksled_target *target)
{
	struct ksled_site *site;

	ksled_text_lock();
	ksled_for_each_site(site, target) {
		if (!site->func->marked)
			continue;
		if (site->flags & KSLED_SLED_PATCHED && !ksled_exit_try_restore(site)) {
			ksled_stub_disarm(site->stub);
			ksled_stranded_add(target, site);
		}
		site->flags &= ~(KSLED_SLED_PATCHED | KSLED_SLED_HELD);
	}
	ksled_text_unlock();
}
