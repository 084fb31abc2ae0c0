/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_QUICK_H
#define _KSLED_QUICK_H

#include <linux/types.h>

/**
 * struct ksled_parts - what ksled needs to know of an instruction's encoding
 * @len: Its length.
 * @opcode: Its first two opcode bytes. The second is 0 if there is none.
 * @modrm: Its ModRM byte, or 0.
 * @has_rex: It has a REX prefix.
 * @imm: Its immediate operand, if it is a direct call or jump.
 */
struct ksled_parts {
	__u8 len;
	__u8 opcode[2];
	__u8 modrm;
	bool has_rex;
	__s32 imm;
};

/* These two may read this many bytes of an instruction. */
#define KSLED_QUICK_BYTES	16

bool ksled_quick_decode(struct ksled_parts *parts, const __u8 *code);
unsigned int ksled_quick_skip(const __u8 *code, unsigned int bytes, unsigned int *count);

#endif /* _KSLED_QUICK_H */
