// SPDX-License-Identifier: GPL-2.0
/* The instructions that ksled writes. Nothing here touches text. */
#include <linux/module.h>
#include <asm/nops.h>
#include <asm/text-patching.h>

#include "encode.h"
#include "layout.h"

#define TEST_EAX_OPCODE	0xa9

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

void ksled_encode_call(u8 *code, unsigned long addr, unsigned long dest)
{
	encode_rel32(code, CALL_INSN_OPCODE, addr, dest);
}

/* A jump that replaces the @len bytes of @old. A conditional jump keeps its condition. */
void ksled_encode_jump(u8 *code, unsigned long addr, unsigned long dest, const u8 *old, u8 len)
{
	unsigned int prefix = len - JMP32_INSN_SIZE;

	code[0] = old[0];
	encode_rel32(code + prefix, prefix ? old[1] : JMP32_INSN_OPCODE, addr + prefix, dest);
}
