// SPDX-License-Identifier: GPL-2.0
/* The instructions that ksled writes. Nothing here touches text. */
#include <linux/module.h>
#include <asm/text-patching.h>

#include "encode.h"
#include "layout.h"
#include "target.h"

#define TEST_EAX_OPCODE	0xa9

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
static void encode_rel32(u8 *code, u8 opcode, unsigned long addr, unsigned long dest)
{
	s32 disp = dest - (addr + JMP32_INSN_SIZE);

	code[0] = opcode;
	memcpy(code + 1, &disp, sizeof(disp));
}

/* A stub at @addr that has @recorder record @what, and then jumps to @dest or, for 0, returns. */
void ksled_encode_stub(u8 *code, unsigned long addr, u32 what, unsigned long recorder,
		       unsigned long dest)
{
	memset(code, INT3_INSN_OPCODE, KSLED_STUB_BYTES);
	code[0] = TEST_EAX_OPCODE;
	memcpy(code + KSLED_STUB_WHAT, &what, sizeof(what));
	encode_rel32(code + KSLED_STUB_CALL, CALL_INSN_OPCODE, addr + KSLED_STUB_CALL, recorder);

	dest = dest ?: ksled_return_thunk();
	if (dest)
		encode_rel32(code + KSLED_STUB_RESUME, JMP32_INSN_OPCODE, addr + KSLED_STUB_RESUME,
			     dest);
	else
		code[KSLED_STUB_RESUME] = RET_INSN_OPCODE;
}

void ksled_encode_site_call(struct ksled_site *site, unsigned long dest)
{
	encode_rel32(site->patch, CALL_INSN_OPCODE, site->addr, dest);
}

/* A conditional jump keeps its condition. */
void ksled_encode_site_jump(struct ksled_site *site, unsigned long dest)
{
	unsigned int prefix = site->len - JMP32_INSN_SIZE;

	site->patch[0] = site->bytes[0];
	encode_rel32(site->patch + prefix, prefix ? site->bytes[1] : JMP32_INSN_OPCODE,
		     site->addr + prefix, dest);
}
