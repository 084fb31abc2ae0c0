// SPDX-License-Identifier: GPL-2.0
/* Read instructions, as far as it takes to follow a function and find its ways out. */
#include <linux/cache.h>
#include <asm/insn.h>
#include <asm/text-patching.h>

#include "base/kernel.h"
#include "decode.h"
#include "recorder.h"

static enum ksled_op insn_op(const struct insn *insn)
{
	const u8 *opcode = insn->opcode.bytes;

	if (insn->vex_prefix.nbytes)
		return KSLED_OP_PLAIN;

	switch (opcode[0]) {
	case 0x0f:
		if ((opcode[1] & 0xf0) == 0x80)
			return KSLED_OP_BRANCH;
		if (opcode[1] == 0x0b)
			return KSLED_OP_TRAP;
		/* The long nop, and endbr64. */
		return opcode[1] == 0x1f || opcode[1] == 0x1e ? KSLED_OP_PADDING : KSLED_OP_PLAIN;
	case 0x90:
		/* With REX it is an xchg, and with REP a pause. */
		return insn->rex_prefix.nbytes || insn->kaddr[0] == 0xf3 ? KSLED_OP_PLAIN :
									   KSLED_OP_PADDING;
	case INT3_INSN_OPCODE:
		return KSLED_OP_PADDING;
	case CALL_INSN_OPCODE:
		return KSLED_OP_CALL;
	case JMP8_INSN_OPCODE:
	case JMP32_INSN_OPCODE:
		return KSLED_OP_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return KSLED_OP_BRANCH;
	case 0xff:
		return (X86_MODRM_REG(insn->modrm.value) & 6) == 4 ? KSLED_OP_INDIRECT :
								     KSLED_OP_PLAIN;
	case RET_INSN_OPCODE:
		return KSLED_OP_RETURN;
	case 0xc2:
	case 0xca:
	case 0xcb:
	case 0xcf:
		return KSLED_OP_OTHER_RETURN;
	default:
		return KSLED_OP_PLAIN;
	}
}

/* The caller sets @addr, @bytes and @left, and holds the lock of the kprobes. */
int ksled_decode(struct ksled_insn *insn)
{
	struct insn raw;

	if (insn->bytes[0] == INT3_INSN_OPCODE || insn->bytes[0] == JMP32_INSN_OPCODE)
		ksled_kprobe_hide(insn->bytes, insn->addr, insn->left);
	if (ksled_kernel_decode(&raw, insn->bytes, min_t(u32, insn->left, MAX_INSN_SIZE)))
		return -EILSEQ;
	insn->len = raw.length;
	insn->op = insn_op(&raw);
	insn->dest = insn->addr + raw.length + raw.immediate.value;
	return 0;
}

static bool is_padded_return(const u8 *code)
{
	return code[0] == RET_INSN_OPCODE && !memchr_inv(code + 1, INT3_INSN_OPCODE, DISP32_SIZE);
}

/*
 * Three ways out have room for a jump to a stub: a long jump, a long conditional
 * jump, and a return that is padded with traps. Returns that room, or else 0.
 */
u8 ksled_patchable_len(const struct ksled_insn *insn)
{
	if (insn->bytes[0] == JMP32_INSN_OPCODE ||
	    (insn->bytes[0] == 0x0f && insn->op == KSLED_OP_BRANCH))
		return insn->len;
	return insn->left >= KSLED_SLED_BYTES && is_padded_return(insn->bytes) ? KSLED_SLED_BYTES : 0;
}

/* Where @code would go if it were at @addr; 0 if it is no 5-byte jump. */
static unsigned long jump_dest(const u8 *code, unsigned long addr)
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
	return jump_dest(code, (unsigned long)code);
}

/* Is @code, at @addr, a return in the form that the kernel gives it on this CPU? */
bool ksled_is_return(const u8 *code, unsigned long addr)
{
	return is_padded_return(code) ||
	       (jump_dest(code, addr) && jump_dest(code, addr) == ksled_return_thunk());
}
