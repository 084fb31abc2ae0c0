// SPDX-License-Identifier: GPL-2.0
/* What an instruction does with the stack and with registers, as far as a wrapper must know. */
#include <asm/insn.h>

#include "base/kernel.h"
#include "operands.h"

enum { RSP = 4, RBP = 5, R10 = 10, NO_REG = 16 };

#define WORD	8

/**
 * struct operands - of one instruction
 * @opcode: Its first opcode byte.
 * @reg: The register in its ModRM byte, or the rest of its opcode if that is there.
 * @rm: The other, if that operand is no memory. Otherwise %NO_REG.
 * @base: Of the address, or %NO_REG.
 * @index: The same.
 * @low: The register that its opcode would name.
 * @disp: What the address adds to those.
 * @imm: Its constant.
 */
struct operands {
	u8 opcode, reg, rm, base, index, low;
	s32 disp, imm;
};

/* Returns false for a vector instruction, whose registers are encoded in other ways. */
static bool operands_read(struct operands *ops, const struct ksled_insn *insn)
{
	u8 rex, modrm, b;
	struct insn raw;

	if (ksled_kernel_decode(&raw, insn->bytes, insn->len) || raw.vex_prefix.nbytes)
		return false;
	rex = raw.rex_prefix.value;
	modrm = raw.modrm.value;
	b = X86_REX_B(rex) ? 8 : 0;
	*ops = (struct operands) {
		raw.opcode.bytes[0], NO_REG, NO_REG, NO_REG, NO_REG,
		raw.opcode.bytes[raw.opcode.nbytes - 1] % 8 + b,
		raw.displacement.value, raw.immediate.value
	};
	if (!raw.modrm.nbytes)
		return true;

	ops->low = NO_REG;
	ops->reg = X86_MODRM_REG(modrm) + (X86_REX_R(rex) ? 8 : 0);
	if (X86_MODRM_MOD(modrm) == 3) {
		ops->rm = X86_MODRM_RM(modrm) + b;
		return true;
	}
	ops->base = raw.sib.nbytes ? X86_SIB_BASE(raw.sib.value) : X86_MODRM_RM(modrm);
	ops->base = ops->base == RBP && !X86_MODRM_MOD(modrm) ? NO_REG : ops->base + b;
	if (raw.sib.nbytes)
		ops->index = X86_SIB_INDEX(raw.sib.value) + (X86_REX_X(rex) ? 8 : 0);
	return true;
}

/* The return address may be read, as for _RET_IP_. What lies above it may not. */
static bool address_is_own(const struct operands *ops, const struct ksled_depth *depth)
{
	bool reads = ops->opcode == 0x8b || (ops->opcode == 0xff && ops->reg == 6);
	s32 base = ops->base == RSP ? depth->sp : depth->bp;

	if (ops->base != RSP && ops->base != RBP)
		return true;
	/* A function that moves %rsp by an unknown amount reaches its arguments through %rbp. */
	if (base == KSLED_DEPTH_UNKNOWN)
		return ops->base == RBP || depth->bp != KSLED_DEPTH_UNKNOWN;
	return (s64)ops->disp - base < (reads ? WORD : ops->opcode == 0x8d);
}

static s32 lowered(s32 depth, s32 bytes)
{
	s32 sum;

	if (depth == KSLED_DEPTH_UNKNOWN || check_add_overflow(depth, bytes, &sum))
		return KSLED_DEPTH_UNKNOWN;
	return sum;
}

static void move_register(struct ksled_depth *depth, u8 to, u8 from)
{
	if (to == RSP)
		depth->sp = from == RBP ? depth->bp : KSLED_DEPTH_UNKNOWN;
	/* Anywhere but right after its push, %rbp only gets the address of a variable. */
	else if (to == RBP && from == RSP && depth->sp == WORD)
		depth->bp = WORD;
}

static void pop(struct ksled_depth *depth, u8 reg)
{
	depth->sp = reg == RSP ? KSLED_DEPTH_UNKNOWN : lowered(depth->sp, -WORD);
	if (reg == RBP)
		depth->bp = KSLED_DEPTH_UNKNOWN;
}

static void follow_stack(const struct operands *ops, struct ksled_depth *depth)
{
	switch (ops->opcode) {
	case 0xff:
		if (ops->reg != 6)
			break;
		fallthrough;
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
	case 0x9c:
		depth->sp = lowered(depth->sp, WORD);
		break;
	case 0x58 ... 0x5f:
		pop(depth, ops->low);
		break;
	case 0x8f:
	case 0x9d:
		pop(depth, ops->rm);
		break;
	case 0xc9:		/* leave */
		move_register(depth, RSP, RBP);
		pop(depth, RBP);
		break;
	case 0x81:		/* arithmetic with a constant: 0 adds, and 5 subtracts */
	case 0x83:
		if (ops->rm == RSP)
			depth->sp = ops->reg == 0 ? lowered(depth->sp, -ops->imm) :
				    ops->reg == 5 ? lowered(depth->sp, ops->imm) : KSLED_DEPTH_UNKNOWN;
		break;
	case 0x89:
		move_register(depth, ops->rm, ops->reg);
		break;
	case 0x8b:
		move_register(depth, ops->reg, ops->rm);
		break;
	case 0x8d:		/* lea */
		if (ops->reg == RSP)
			depth->sp = lowered(ops->base == RSP ? depth->sp :
					    ops->base == RBP ? depth->bp : KSLED_DEPTH_UNKNOWN, -ops->disp);
		break;
	case 0x01:		/* add, and, sub and xchg, of two registers */
	case 0x03:
	case 0x21:
	case 0x23:
	case 0x29:
	case 0x2b:
	case 0x87:
		if ((ops->reg == RSP && ops->opcode & 2) || (ops->rm == RSP && (ops->opcode & 6) != 2))
			depth->sp = KSLED_DEPTH_UNKNOWN;
	}
}

/*
 * Move @depth past @insn. Returns false if that may touch an argument on the stack, or do
 * anything else that a frame between its function and the caller could upset.
 */
bool ksled_keeps_to_its_frame(const struct ksled_insn *insn, struct ksled_depth *depth)
{
	struct operands ops;
	bool own;

	if (!operands_read(&ops, insn))
		return false;
	own = address_is_own(&ops, depth);
	follow_stack(&ops, depth);
	return own && (depth->sp >= 0 || depth->sp == KSLED_DEPTH_UNKNOWN);
}

/* A conditional jump, move or set; adc, sbb, pushf or lahf. */
bool ksled_reads_flags(const u8 *code)
{
	code += *code == 0x66;
	code += (*code & 0xf0) == 0x40;
	if (code[0] == 0x0f)
		return (code[1] & 0xf0) == 0x40 || (code[1] & 0xe0) == 0x80;
	if (code[0] >= 0x80 && code[0] <= 0x83)
		return (X86_MODRM_REG(code[1]) & 6) == 2;
	return (code[0] & 0xf0) == 0x70 || (code[0] & 0xf0) == 0x10 || code[0] == 0x9c ||
	       code[0] == 0x9f;
}

/* It is stac. */
bool ksled_opens_user_memory(const struct ksled_insn *insn)
{
	return insn->len == 3 && !memcmp(insn->bytes, "\x0f\x01\xcb", 3);
}
