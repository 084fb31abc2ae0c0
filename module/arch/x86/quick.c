// SPDX-License-Identifier: GPL-2.0
/*
 * Decode the instructions that compilers use most, and decline all others.
 *
 * The kernel's decoder knows every instruction, and takes ten times as long over each.
 * A whole kernel has three million. A test holds this one against an independent decoder.
 */
#include "quick.h"

#define KNOWN	0x01
#define MODRM	(0x02 | KNOWN)
/* It may change the flow of control, or be padding. */
#define FLOW	0x04
/* Its opcode does not tell the length of its constant. */
#define VARIES	0x08
/* The length of that is in the top bits. One of four bytes has two after an operand-size prefix. */
#define IMM_SHIFT	4
#define IMM8	(1 << IMM_SHIFT | KNOWN)
#define IMM32	(4 << IMM_SHIFT | KNOWN)

#define HAS(form, part)	(((form) & (part)) == (part))

/* One of the eight arithmetic operations, in its six forms. */
#define ARITHMETIC(first) \
	[(first) ... (first) + 3] = MODRM, [(first) + 4] = IMM8, [(first) + 5] = IMM32

static const __u8 one_byte_forms[256] = {
	ARITHMETIC(0x00), ARITHMETIC(0x08), ARITHMETIC(0x10), ARITHMETIC(0x18),
	ARITHMETIC(0x20), ARITHMETIC(0x28), ARITHMETIC(0x30), ARITHMETIC(0x38),
	[0x50 ... 0x5f] = KNOWN,		/* push and pop */
	[0x63] = MODRM,				/* movsxd */
	[0x68] = IMM32,				/* push */
	[0x69] = MODRM | IMM32,			/* imul */
	[0x6a] = IMM8,				/* push */
	[0x6b] = MODRM | IMM8,			/* imul */
	[0x70 ... 0x7f] = IMM8 | FLOW,		/* jcc */
	[0x80] = MODRM | IMM8,			/* arithmetic with a constant */
	[0x81] = MODRM | IMM32,
	[0x83] = MODRM | IMM8,
	[0x84 ... 0x8b] = MODRM,		/* test, xchg and mov */
	[0x8d] = MODRM,				/* lea */
	[0x90] = KNOWN | FLOW,			/* nop */
	[0x98 ... 0x99] = KNOWN,		/* sign extension */
	[0xa8] = IMM8,				/* test */
	[0xa9] = IMM32,
	[0xb8 ... 0xbf] = IMM32 | VARIES,	/* mov, whose constant REX.W makes longer */
	[0xc0 ... 0xc1] = MODRM | IMM8,		/* shifts */
	[0xc3] = KNOWN | FLOW,			/* ret */
	[0xc6] = MODRM | IMM8,			/* mov */
	[0xc7] = MODRM | IMM32,
	[0xcc] = KNOWN | FLOW,			/* int3 */
	[0xd0 ... 0xd3] = MODRM,		/* shifts */
	[0xe8 ... 0xe9] = IMM32 | FLOW,		/* call and jmp */
	[0xeb] = IMM8 | FLOW,			/* jmp */
	[0xf6 ... 0xf7] = MODRM | VARIES,	/* not, mul and so on; test has a constant too */
	[0xff] = MODRM | FLOW,			/* inc, push, and indirect calls and jumps */
};

/* After 0x0f. */
static const __u8 two_byte_forms[256] = {
	[0x1f] = MODRM | FLOW,			/* nop */
	[0x40 ... 0x4f] = MODRM,		/* cmov */
	[0x80 ... 0x8f] = IMM32 | FLOW,		/* jcc */
	[0x90 ... 0x9f] = MODRM,		/* setcc */
	[0xa3] = MODRM,				/* bt */
	[0xaf] = MODRM,				/* imul */
	[0xb6 ... 0xb7] = MODRM,		/* movzx */
	[0xba] = MODRM | IMM8,			/* bt, bts and so on */
	[0xbe ... 0xbf] = MODRM,		/* movsx */
	[0xc8 ... 0xcf] = KNOWN,		/* bswap */
};

/* The length of a ModRM byte, with the SIB byte and the displacement that it asks for. */
static __always_inline unsigned int address_len(const __u8 *modrm)
{
	unsigned int mod = *modrm >> 6, base = *modrm & 7, len = 1;

	if (mod == 3)
		return len;
	if (base == 4)
		base = modrm[len++] & 7;
	return len + (mod == 1 ? 1 : mod == 2 || base == 5 ? 4 : 0);
}

/* Returns false if the instruction is not one of those above. */
bool ksled_quick_decode(struct ksled_parts *parts, const __u8 *code)
{
	bool narrow = code[0] == 0x66, wide = false;
	/* One prefix is allowed: of the operand's size, of %gs, or the lock. */
	const __u8 *at = code + (narrow || code[0] == 0x65 || code[0] == 0xf0);
	unsigned int form;

	*parts = (struct ksled_parts) { .has_rex = (*at & 0xf0) == 0x40 };
	if (parts->has_rex)
		wide = *at++ & 0x08;
	parts->opcode[0] = *at++;
	if (parts->opcode[0] == 0x0f)
		parts->opcode[1] = *at++;
	form = parts->opcode[0] == 0x0f ? two_byte_forms[parts->opcode[1]] :
					  one_byte_forms[parts->opcode[0]];
	/* Makers of CPUs disagree on what that prefix does to a jump. */
	if (!form || (narrow && HAS(form, IMM32) && !HAS(form, MODRM)))
		return false;

	if (HAS(form, MODRM)) {
		parts->modrm = *at;
		at += address_len(at);
	}
	if ((parts->opcode[0] & 0xfe) == 0xf6 && !(parts->modrm & 0x30))
		form |= parts->opcode[0] & 1 ? IMM32 : IMM8;

	if (HAS(form, IMM8)) {
		parts->imm = (__s8)*at++;
	} else if (HAS(form, IMM32)) {
		__builtin_memcpy(&parts->imm, at, sizeof(parts->imm));
		at += wide && (parts->opcode[0] & 0xf8) == 0xb8 ? 8 : narrow && !wide ? 2 : 4;
	}
	parts->len = at - code;
	return true;
}

/* Pass the simplest instructions in @bytes, which only compute. Returns their length, and their @count. */
unsigned int ksled_quick_skip(const __u8 *code, unsigned int bytes, unsigned int *count)
{
	const __u8 *next = code, *at;
	unsigned int form, passed;

	for (passed = 0;; passed++, next = at) {
		at = next + ((*next & 0xf0) == 0x40);
		form = *at == 0x0f ? two_byte_forms[*++at] : one_byte_forms[*at];
		if ((form & (KNOWN | FLOW | VARIES)) != KNOWN)
			break;
		at += 1 + (form >> IMM_SHIFT) + (HAS(form, MODRM) ? address_len(at + 1) : 0);
		if (at > code + bytes)
			break;
	}
	*count = passed;
	return next - code;
}
