// SPDX-License-Identifier: GPL-2.0
/* The instructions that ksled writes. Nothing here touches text. */
#include <linux/module.h>
#include <asm/ibt.h>
#include <asm/nops.h>
#include <asm/text-patching.h>

#include "encode.h"
#include "layout.h"

#define TEST_EAX_OPCODE	0xa9
#define MOV_ESI_OPCODE	0xbe

/* Early 6.1 releases lack this, and would BUG() on patching a conditional jump. */
static_assert(sizeof(typeof(int3_emulate_jcc) *));

const u8 ksled_nop[] = { BYTES_NOP5 };

/* Encode into @code an opcode byte and a rel32, as they would be at @addr. */
static void encode_rel32(u8 *code, u8 opcode, unsigned long addr, unsigned long dest)
{
	s32 disp = dest - (addr + JMP32_INSN_SIZE);

	code[0] = opcode;
	memcpy(code + 1, &disp, sizeof(disp));
}

static void encode_indirect_jump(u8 *code, u8 reg)
{
	if (reg >= 8)
		*code++ = KSLED_REX_B;
	code[0] = 0xff;
	code[1] = KSLED_MODRM_JUMP + reg % 8;
}

/*
 * A stub at @addr that has @recorder record @what, and then jumps to @dest. If that is 0,
 * it jumps through the register @via or, if there is none, returns.
 */
void ksled_encode_stub(u8 *code, unsigned long addr, u32 what, unsigned long recorder,
		       unsigned long dest, enum ksled_via via)
{
	memset(code, INT3_INSN_OPCODE, KSLED_STUB_BYTES);
	code[0] = TEST_EAX_OPCODE;
	memcpy(code + KSLED_STUB_WHAT, &what, sizeof(what));
	encode_rel32(code + KSLED_STUB_CALL, CALL_INSN_OPCODE, addr + KSLED_STUB_CALL, recorder);

	if (!dest && via) {
		encode_indirect_jump(code + KSLED_STUB_RESUME, ksled_via_register(via));
		return;
	}
	dest = dest ?: ksled_return_thunk();
	if (dest)
		encode_rel32(code + KSLED_STUB_RESUME, JMP32_INSN_OPCODE, addr + KSLED_STUB_RESUME,
			     dest);
	else
		code[KSLED_STUB_RESUME] = RET_INSN_OPCODE;
}

/* The same for a @recorder that makes the return itself. */
void ksled_encode_return_stub(u8 *code, unsigned long addr, u32 what, unsigned long recorder)
{
	ksled_encode_stub(code, addr, what, recorder, 0, KSLED_VIA_NONE);
	code[0] = MOV_ESI_OPCODE;
	code[KSLED_STUB_CALL] = JMP32_INSN_OPCODE;
}

/* A stub at @addr that calls @dest, and then jumps to @next. */
void ksled_encode_caller(u8 *code, unsigned long addr, unsigned long dest, unsigned long next)
{
	static const u8 enter[] = { 0x55, 0x48, 0x89, 0xe5 }, leave = 0x5d;
	u32 at = KSLED_CALLER_RETURN - CALL_INSN_SIZE;

	memset(code, INT3_INSN_OPCODE, KSLED_STUB_BYTES);
	encode_rel32(code + at, CALL_INSN_OPCODE, addr + at, dest);
	at += CALL_INSN_SIZE;
	if (KSLED_CALLER_FRAME) {
		memcpy(code, enter, sizeof(enter));
		code[at++] = leave;
	}
	encode_rel32(code + at, JMP32_INSN_OPCODE, addr + at, next);
}

/* A stub at @addr by which an indirect call can reach @dest, even if IBT has sealed that. */
void ksled_encode_landing(u8 *code, unsigned long addr, unsigned long dest)
{
	static const u8 endbr[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	const u8 *bytes = endbr;

	/* As a constant, it would make a landing place in this very function. */
	OPTIMIZER_HIDE_VAR(bytes);
	memset(code, INT3_INSN_OPCODE, KSLED_STUB_BYTES);
	memcpy(code, bytes, ENDBR_INSN_SIZE);
	encode_rel32(code + ENDBR_INSN_SIZE, JMP32_INSN_OPCODE, addr + ENDBR_INSN_SIZE, dest);
}

void ksled_encode_call(u8 *code, unsigned long addr, unsigned long dest)
{
	encode_rel32(code, CALL_INSN_OPCODE, addr, dest);
}

/* What replaces the @len bytes of @old. A call stays one, and a jump keeps its condition. */
void ksled_encode_branch(u8 *code, unsigned long addr, unsigned long dest, const u8 *old, u8 len)
{
	unsigned int prefix = len - JMP32_INSN_SIZE;
	u8 opcode = old[0] == CALL_INSN_OPCODE ? CALL_INSN_OPCODE : JMP32_INSN_OPCODE;

	code[0] = old[0];
	encode_rel32(code + prefix, prefix ? old[1] : opcode, addr + prefix, dest);
}
