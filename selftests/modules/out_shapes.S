/* SPDX-License-Identifier: GPL-2.0 */
/* The jumps of ksled_out that a compiler cannot be relied on to make. */
#include <linux/linkage.h>
#include <asm/unwind_hints.h>

#include "traced.S"

	.text

TRACED(out_conditional)
	testq	%rdi, %rdi
	{disp32} jnz far_echo
	xorl	%eax, %eax
	RET
END(out_conditional)

/* A thread that jumps here has nothing of this module left on its stack. */
TRACED(out_doze)
	jmp	msleep_interruptible
END(out_doze)

/* A computed goto, with no frame and a live %r11. It returns its argument. */
TRACED(out_goto)
	movq	%rdi, %r11
	movq	$.Llabel, %rax
	ANNOTATE_RETPOLINE_SAFE
	jmp	*%rax
	.fill	4, 1, 0xcc
.Llabel:
	UNWIND_HINT_FUNC
	ENDBR
	movq	%r11, %rax
	RET
END(out_goto)
