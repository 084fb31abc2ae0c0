/* SPDX-License-Identifier: GPL-2.0 */
/* Functions of known numbers of instructions, for a threshold of 20. Never called. */
#include <linux/linkage.h>
#include <asm/nospec-branch.h>

#include "traced.S"

.macro STRAIGHT count
	.rept	\count
	incl	%eax
	.endr
.endm

	.text

TRACED(size_19)
	STRAIGHT 18
	RET
END(size_19)

TRACED(size_20)
	STRAIGHT 19
	RET
END(size_20)

TRACED(size_21)
	STRAIGHT 20
	RET
END(size_21)

/* 19 instructions in over 200 bytes, with padding between them. */
TRACED(size_wide)
	.rept	18
	movabsq	$0x123456789abcdef, %rax
	.nops	5
	nop
	.endr
	RET
END(size_wide)

/* 19 instructions in 13 basic blocks. */
TRACED(size_branchy)
	.rept	6
	decl	%edi
	jnz	1f
	RET
1:
	.endr
	RET
END(size_branchy)

/* 10 instructions here, and 10 in the cold part. */
TRACED(size_split)
	STRAIGHT 8
	jz	size_split.cold
	RET
END(size_split)

	.pushsection .text.unlikely, "ax"
SYM_START(size_split.cold, SYM_L_LOCAL, SYM_A_NONE)
	STRAIGHT 9
	RET
END(size_split.cold)
	.popsection

TRACED(size_loop)
1:	decl	%edi
	jnz	1b
	RET
END(size_loop)

/* An unlikely block that jumps back, as compilers lay them out. */
TRACED(size_back)
	testl	%edi, %edi
	jz	2f
1:	RET
2:	incl	%eax
	jmp	1b
END(size_back)
