// SPDX-License-Identifier: GPL-2.0
/*
 * Hand out the stubs of pool.S, one for each patched sled.
 *
 * A stub is free, in use, or retired: no sled jumps to it any more, but a task
 * may still be in it. Retired stubs are free again after ksled_quiesce().
 */
#include <linux/bitmap.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "arch/x86/encode.h"
#include "arch/x86/recorder.h"
#include "arch/x86/shadow.h"
#include "base/kernel.h"
#include "quiesce.h"
#include "stub.h"

#define STUBS_PER_PAGE	((u32)(PAGE_SIZE / KSLED_STUB_BYTES))

/* There is one pool, in ksled's own text, so this state is global. */
static DECLARE_BITMAP(taken, KSLED_MAX_STUBS) = { BIT(0) };
static DECLARE_BITMAP(retired, KSLED_MAX_STUBS);
static u32 search_from;

/* The stubs that are yet to be written, and their code in the same order. */
static DECLARE_BITMAP(pending, KSLED_MAX_STUBS);
static u8 (*pending_code)[KSLED_STUB_BYTES];
static u32 nr_pending;

static unsigned long stub_start(u32 stub)
{
	return (unsigned long)ksled_pool + stub * KSLED_STUB_BYTES;
}

/* Where a patched sled jumps to. */
unsigned long ksled_stub_addr(u32 stub)
{
	return stub_start(stub) + KSLED_STUB_CALL;
}

static u32 stubs_free(void)
{
	return KSLED_MAX_STUBS - bitmap_weight(taken, KSLED_MAX_STUBS);
}

/* Stubs are taken from the bottom, so the next @count lie below this many. */
static int stubs_prepare_shadows(u32 count)
{
	u32 stub, last = min_t(u32, bitmap_weight(taken, KSLED_MAX_STUBS) + count, KSLED_MAX_STUBS) - 1;
	int err = ksled_shadow_prepare(ksled_stub_addr(last));

	for (stub = 0; stub < last && !err; stub += STUBS_PER_PAGE)
		err = ksled_shadow_prepare(ksled_stub_addr(stub));
	return err;
}

/*
 * Make sure that @count stubs can be created, each with a shadow. May wait for a grace
 * period. If it succeeds, ksled_stubs_commit() must follow.
 */
int ksled_stubs_reserve(u32 count)
{
	lockdep_assert_held(&ksled_lock);

	if (count > stubs_free() + bitmap_weight(retired, KSLED_MAX_STUBS))
		return -ENOSPC;
	if (count > stubs_free())
		ksled_stubs_reclaim();
	if (count && stubs_prepare_shadows(count))
		return -ENOMEM;
	search_from = 0;
	pending_code = kvmalloc_array(count, sizeof(*pending_code), GFP_KERNEL);
	return pending_code ? 0 : -ENOMEM;
}

/* Take a reserved stub. For the arguments, see ksled_encode_stub(). */
u32 ksled_stub_create(u32 what, unsigned long recorder, unsigned long dest, enum ksled_via via)
{
	u32 stub = find_next_zero_bit(taken, KSLED_MAX_STUBS, search_from);

	__set_bit(stub, taken);
	__set_bit(stub, pending);
	search_from = stub;
	ksled_encode_stub(pending_code[nr_pending++], stub_start(stub), what, recorder, dest, via);
	return stub;
}

/*
 * Write the stubs that were created; no sled may jump to one before. Neighbours
 * go together, as each text_poke() flushes a TLB. The caller holds ksled_code_lock().
 */
void ksled_stubs_commit(void)
{
	u32 first, end, stub, count, done = 0;

	for_each_set_bitrange(first, end, pending, KSLED_MAX_STUBS) {
		for (stub = first; stub < end; stub += count, done += count) {
			count = min(end - stub, STUBS_PER_PAGE);
			ksled_code_write_dead(stub_start(stub), pending_code[done],
					      count * KSLED_STUB_BYTES);
		}
	}
	bitmap_zero(pending, KSLED_MAX_STUBS);
	nr_pending = 0;
	kvfree(pending_code);
	pending_code = NULL;
}

/* Make a stub that is in use record nothing. The caller holds ksled_code_lock(). */
void ksled_stub_disarm(u32 stub)
{
	ksled_code_queue(ksled_stub_addr(stub), ksled_nop, sizeof(ksled_nop), ksled_nop);
}

/* The sled will be restored before ksled_lock is dropped or a stub is reserved. */
void ksled_stub_retire(u32 stub)
{
	__set_bit(stub, retired);
}

/* Wait until nothing is left in the recorder or in a retired stub. */
void ksled_stubs_reclaim(void)
{
	ksled_quiesce();
	bitmap_andnot(taken, taken, retired, KSLED_MAX_STUBS);
	bitmap_zero(retired, KSLED_MAX_STUBS);
}

void ksled_stubs_uninit(void)
{
	if (!bitmap_empty(retired, KSLED_MAX_STUBS))
		ksled_stubs_reclaim();
}
