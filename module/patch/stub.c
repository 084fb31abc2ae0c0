// SPDX-License-Identifier: GPL-2.0
/*
 * Hand out the stubs of pool.S, one for each patched sled.
 *
 * A stub is free, in use, or retired: no sled jumps to it any more, but a task
 * may still be in it. reclaim.c has retired stubs freed, but for those that a task has
 * yet to return to.
 */
#include <linux/bitmap.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "arch/x86/encode.h"
#include "arch/x86/recorder.h"
#include "arch/x86/shadow.h"
#include "base/kernel.h"
#include "stub.h"

#define STUBS_PER_PAGE	((u32)(PAGE_SIZE / KSLED_STUB_BYTES))

/* There is one pool, in ksled's own text, so this state is global. */
static DECLARE_BITMAP(taken, KSLED_MAX_STUBS) = { BIT(0) };
static DECLARE_BITMAP(retired, KSLED_MAX_STUBS);
static u32 search_from;

/* The stubs that call a wrapper's target; and the retired ones that a task will come back to. */
static DECLARE_BITMAP(callers, KSLED_MAX_STUBS);
static DECLARE_BITMAP(held, KSLED_MAX_STUBS);
/* A caller has been retired since the last search for such tasks. */
static bool search_is_due;

/* The stubs that are yet to be written, and their code in the same order. */
static DECLARE_BITMAP(pending, KSLED_MAX_STUBS);
static u8 (*pending_code)[KSLED_STUB_BYTES];
static u32 nr_pending;

/* The caller stub that a wrapper's target returns to at @addr, or 0. For any context. */
u32 ksled_stub_returned_to(unsigned long addr)
{
	unsigned long offset = addr - KSLED_CALLER_RETURN - ksled_stub_start(0);

	if (offset >= KSLED_MAX_STUBS * KSLED_STUB_BYTES || offset % KSLED_STUB_BYTES)
		return 0;
	return test_bit(offset / KSLED_STUB_BYTES, callers) ? offset / KSLED_STUB_BYTES : 0;
}

u32 ksled_stubs_count_free(void)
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
 * Make sure that @count stubs can be created, each with a shadow. If it succeeds,
 * ksled_stubs_commit() must follow.
 */
int ksled_stubs_reserve(u32 count)
{
	lockdep_assert_held(&ksled_lock);

	if (count > ksled_stubs_count_free())
		return -ENOSPC;
	if (count && stubs_prepare_shadows(count))
		return -ENOMEM;
	search_from = 0;
	pending_code = kvmalloc_array(count, sizeof(*pending_code), GFP_KERNEL);
	return pending_code ? 0 : -ENOMEM;
}

/* Take a reserved stub. Its code is to be the last of @pending_code. */
static u32 stub_take(void)
{
	u32 stub = find_next_zero_bit(taken, KSLED_MAX_STUBS, search_from);

	__set_bit(stub, taken);
	__set_bit(stub, pending);
	search_from = stub;
	return stub;
}

/* For the arguments, see ksled_encode_stub(). */
u32 ksled_stub_create(u32 what, unsigned long recorder, unsigned long dest, enum ksled_via via)
{
	u32 stub = stub_take();

	ksled_encode_stub(pending_code[nr_pending++], ksled_stub_start(stub), what, recorder, dest, via);
	return stub;
}

/* A sled jumps to the start of this one. */
static u32 stub_create_return(u32 what, unsigned long recorder)
{
	u32 stub = stub_take();

	ksled_encode_return_stub(pending_code[nr_pending++], ksled_stub_start(stub), what, recorder);
	return stub;
}

u32 ksled_stub_create_landing(unsigned long dest)
{
	u32 stub = stub_take();

	ksled_encode_landing(pending_code[nr_pending++], ksled_stub_start(stub), dest);
	return stub;
}

/* Give @sled a stub that records and then goes on to @next, and return the way into that. */
unsigned long ksled_stub_add_to(struct ksled_text_sled *sled, enum ksled_stub_role role,
				struct ksled_route route, enum ksled_form form, unsigned long next)
{
	unsigned long routine = ksled_routine(route.variant, form);

	if (form == KSLED_FORM_RETURN) {
		sled->stubs[role] = stub_create_return(route.what, routine);
		return ksled_stub_start(sled->stubs[role]);
	}
	sled->stubs[role] = ksled_stub_create(route.what, routine, next,
					      role == KSLED_STUB_PLAIN ? sled->via : KSLED_VIA_NONE);
	return ksled_stub_addr(sled->stubs[role]);
}

/* It calls @dest, which may go on by the stub @landing, and then jumps to a stub, at @exit. */
u32 ksled_stub_create_caller(unsigned long dest, unsigned long exit, u32 landing)
{
	u32 stub = stub_take();

	__set_bit(stub, callers);
	ksled_shadow_set(ksled_stub_addr(stub), landing);
	ksled_encode_caller(pending_code[nr_pending++], ksled_stub_start(stub), dest, exit);
	return stub;
}

static u32 exit_of(u32 caller)
{
	unsigned long jump = ksled_stub_start(caller) + KSLED_CALLER_RETURN + !!KSLED_CALLER_FRAME;

	return (ksled_dest_at(jump) - ksled_stub_start(0)) / KSLED_STUB_BYTES;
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
			ksled_code_write_dead(ksled_stub_start(stub), pending_code[done],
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
	search_is_due |= test_bit(stub, callers);
}

/*
 * A task is to return to @caller, or to any caller if that is 0. Keep what it needs, and
 * return whether any of that is retired. The task that holds ksled_lock waits for this.
 */
bool ksled_stub_hold(u32 caller)
{
	bool any = false;

	if (!caller) {
		for_each_and_bit(caller, callers, retired, KSLED_MAX_STUBS)
			any |= ksled_stub_hold(caller);
		return any;
	}
	if (!test_bit(caller, retired))
		return false;
	__set_bit(caller, held);
	__set_bit(exit_of(caller), held);
	__set_bit(ksled_shadow_get(ksled_stub_addr(caller)), held);
	return true;
}

/* Has a caller been retired since ksled_stubs_begin_search()? */
bool ksled_stubs_need_search(void)
{
	return search_is_due;
}

void ksled_stubs_begin_search(void)
{
	search_is_due = false;
}

u32 ksled_stubs_count_held(void)
{
	return bitmap_weight(held, KSLED_MAX_STUBS);
}

void ksled_stubs_release_held(void)
{
	bitmap_zero(held, KSLED_MAX_STUBS);
}

/* Make the wrappers that tasks will return to record nothing. */
void ksled_stubs_disarm_held(void)
{
	u32 caller;

	ksled_code_lock();
	for_each_and_bit(caller, callers, held, KSLED_MAX_STUBS)
		ksled_stub_disarm(exit_of(caller));
	ksled_code_unlock();
}

bool ksled_stubs_any_retired(void)
{
	return !bitmap_empty(retired, KSLED_MAX_STUBS);
}

/* No task is in a retired stub, and none will return to one that is not held. */
void ksled_stubs_free_retired(void)
{
	bitmap_andnot(retired, retired, held, KSLED_MAX_STUBS);
	bitmap_andnot(taken, taken, retired, KSLED_MAX_STUBS);
	bitmap_andnot(callers, callers, retired, KSLED_MAX_STUBS);
	bitmap_copy(retired, held, KSLED_MAX_STUBS);
	__clear_bit(0, retired);
}
