/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_DECODE_H
#define _KSLED_DECODE_H

#include <linux/types.h>

/* The length of a sled, unless it is a conditional jump, which has one byte more. */
#define KSLED_SLED_BYTES	5
#define KSLED_SLED_MAX_BYTES	6

/* What an instruction does to the flow of control. Those after PADDING change it. */
enum ksled_op {
	KSLED_OP_PLAIN,
	KSLED_OP_PADDING,
	KSLED_OP_TRAP,
	KSLED_OP_CALL,
	KSLED_OP_JUMP,
	KSLED_OP_BRANCH,
	KSLED_OP_INDIRECT,
	KSLED_OP_RETURN,
	KSLED_OP_OTHER_RETURN,
};

/**
 * struct ksled_insn - one instruction
 * @addr: Where it is.
 * @bytes: A copy of it, and of what follows it in its function.
 * @left: The length of @bytes.
 * @len: Its own length.
 * @op: What it does.
 * @dest: Where it goes, if it is a direct call or jump.
 */
struct ksled_insn {
	unsigned long addr;
	u8 *bytes;
	u32 left;
	u32 len;
	enum ksled_op op;
	unsigned long dest;
};

int ksled_decode(struct ksled_insn *insn);
u8 ksled_patchable_len(const struct ksled_insn *insn);
unsigned long ksled_return_thunk(void);
bool ksled_is_return(const u8 *code, unsigned long addr);

#endif /* _KSLED_DECODE_H */
