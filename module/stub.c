// SPDX-License-Identifier: GPL-2.0
/*
 * Hand out and encode the stubs of pool.S, one for each patched site.
 *
 * A stub is free, in use, or retired: no site jumps to it any more, but a task
 * may still be in it. Retired stubs are free again after ksled_quiesce().
 */
#include <linux/bitmap.h>
#include <linux/module.h>
#include <asm/nops.h>
#include <asm/text-patching.h>

#include "kernel.h"
#include "ksled.h"
#include "stub.h"

#define TEST_EAX_OPCODE	0xa9

static DECLARE_BITMAP(taken, KSLED_MAX_STUBS) = { BIT(0) };
static DECLARE_BITMAP(retired, KSLED_MAX_STUBS);
static u32 search_from;

/* Neighbouring stubs are written together: each text_poke() flushes a TLB. */
static u8 pending[PAGE_SIZE / KSLED_STUB_BYTES][KSLED_STUB_BYTES];
static u32 pending_first, pending_count;

static unsigned long stub_start(u32 stub)
{
	return (unsigned long)ksled_pool + stub * KSLED_STUB_BYTES;
}

/* Where a patched site jumps to. */
unsigned long ksled_stub_addr(u32 stub)
{
	return stub_start(stub) + KSLED_STUB_CALL;
}

/* Where @code would go if it were at @addr; 0 if it is no 5-byte jump. */
unsigned long ksled_jump_dest(const u8 *code, unsigned long addr)
{
	s32 disp;

	if (code[0] != JMP32_INSN_OPCODE)
		return 0;
	memcpy(&disp, code + 1, sizeof(disp));
	return addr + JMP32_INSN_SIZE + disp;
}

/* The return thunk that this CPU needs, or 0. */
unsigned long ksled_return_thunk(void)
{
	const u8 *code = ksled_sample_return;

	/* objtool takes a reference into the instruction for a function pointer. */
	OPTIMIZER_HIDE_VAR(code);
	return ksled_jump_dest(code, (unsigned long)code);
}

/* Encode into @code an opcode byte and a rel32, as they would be at @addr. */
void ksled_encode_jump(u8 *code, u8 opcode, unsigned long addr, unsigned long dest)
{
	s32 disp = dest - (addr + JMP32_INSN_SIZE);

	code[0] = opcode;
	memcpy(code + 1, &disp, sizeof(disp));
}

static u32 stubs_free(void)
{
	return KSLED_MAX_STUBS - bitmap_weight(taken, KSLED_MAX_STUBS);
}

/* Make sure that @count stubs can be created. May wait for a grace period. */
int ksled_stubs_reserve(u32 count)
{
	lockdep_assert_held(&ksled_lock);

	if (count > stubs_free() + bitmap_weight(retired, KSLED_MAX_STUBS))
		return -ENOSPC;
	if (count > stubs_free())
		ksled_stubs_reclaim();
	search_from = 0;
	return 0;
}

/* Write what ksled_stub_create() has encoded. No site may jump to it before. */
void ksled_stubs_commit(void)
{
	if (pending_count)
		ksled_text_write_dead(stub_start(pending_first), pending,
				      pending_count * KSLED_STUB_BYTES);
	pending_count = 0;
}

/*
 * Make a reserved stub that has @recorder record @what, and then jumps to
 * @dest or, if that is 0, returns. The caller holds the text lock.
 */
u32 ksled_stub_create(u32 what, unsigned long recorder, unsigned long dest)
{
	u32 stub = find_next_zero_bit(taken, KSLED_MAX_STUBS, search_from);
	unsigned long addr = stub_start(stub);
	u8 *code;

	__set_bit(stub, taken);
	search_from = stub;

	if (pending_count == ARRAY_SIZE(pending) || stub != pending_first + pending_count)
		ksled_stubs_commit();
	if (!pending_count)
		pending_first = stub;
	code = pending[pending_count++];

	memset(code, INT3_INSN_OPCODE, KSLED_STUB_BYTES);
	code[0] = TEST_EAX_OPCODE;
	memcpy(code + KSLED_STUB_WHAT, &what, sizeof(what));
	ksled_encode_jump(code + KSLED_STUB_CALL, CALL_INSN_OPCODE, addr + KSLED_STUB_CALL,
			  recorder);

	dest = dest ?: ksled_return_thunk();
	if (dest)
		ksled_encode_jump(code + KSLED_STUB_RESUME, JMP32_INSN_OPCODE,
				  addr + KSLED_STUB_RESUME, dest);
	else
		code[KSLED_STUB_RESUME] = RET_INSN_OPCODE;
	return stub;
}

/* Make a stub that is in use record nothing. The caller holds the text lock. */
void ksled_stub_disarm(u32 stub)
{
	static const u8 nop[] = { BYTES_NOP5 };

	ksled_text_queue(ksled_stub_addr(stub), nop, sizeof(nop));
}

/* The site will be restored before ksled_lock is dropped or a stub is reserved. */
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
