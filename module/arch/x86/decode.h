/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_DECODE_H
#define _KSLED_DECODE_H

#include <linux/types.h>

/* The length of a sled, unless it is a conditional jump, which has one byte more. */
#define KSLED_SLED_BYTES	5
#define KSLED_SLED_MAX_BYTES	6

/* An indirect jump through a register is 0xff, and this plus the register's low bits. */
#define KSLED_MODRM_JUMP	0xe0
/* The prefix for %r8 and above. */
#define KSLED_REX_B		0x41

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

/* Where a jump finds its target. The registers are those that a tail call can use. */
enum ksled_via {
	KSLED_VIA_NONE,
	KSLED_VIA_DIRECT,
	/* In the order of &struct ksled_regs. */
	KSLED_VIA_RDI, KSLED_VIA_RSI, KSLED_VIA_RDX, KSLED_VIA_RCX, KSLED_VIA_R8, KSLED_VIA_R9,
	KSLED_VIA_RAX, KSLED_VIA_R10, KSLED_VIA_R11,
};

/**
 * struct ksled_insn - one instruction
 * @addr: Where it is.
 * @bytes: A copy of it, and of what follows it in its function. %KSLED_QUICK_BYTES more
 *	must be readable after those.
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
enum ksled_via ksled_via_of_jump(const struct ksled_insn *insn);
enum ksled_via ksled_via_of_thunk(const char *name);
u8 ksled_via_register(enum ksled_via via);
unsigned long ksled_sled_dest(const u8 *code, unsigned long addr, u8 len);
bool ksled_is_static_trampoline(const struct ksled_insn *insn);
unsigned long ksled_return_thunk(void);
bool ksled_is_return(const u8 *code, unsigned long addr);

#endif /* _KSLED_DECODE_H */
