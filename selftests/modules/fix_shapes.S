/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture's functions that need exact instructions, as a compiler might emit them. */
#include <linux/linkage.h>
#include <asm/nospec-branch.h>

#include "traced.S"

	.text

/* 10 by one return if the argument is 0, and 20 by another. */
TRACED(fix_returns)
	testq	%rdi, %rdi
	jnz	1f
	movl	$10, %eax
	RET
1:	movl	$20, %eax
	RET
END(fix_returns)

/* 0: 30 without the cold part. 1: 31, returning from it. 2: 30, coming back from it. */
TRACED(fix_cold)
	testq	%rdi, %rdi
	jnz	fix_cold.cold
.Lwarm:	movl	$30, %eax
	RET
END(fix_cold)

	.pushsection .text.unlikely, "ax"
SYM_START(fix_cold.cold, SYM_L_LOCAL, SYM_A_NONE)
	cmpq	$1, %rdi
	jne	.Lwarm
	movl	$31, %eax
	RET
END(fix_cold.cold)
	.popsection

TRACED(fix_tail)
	{disp32} jmp fix_tail_middle
END(fix_tail)

TRACED_STATIC(fix_tail_middle)
	jmp	fix_spin
END(fix_tail_middle)

TRACED(fix_echo_tail)
	jmp	fix_echo
END(fix_echo_tail)

TRACED(fix_short)
	jmp	fix_short_target
END(fix_short)

TRACED_STATIC(fix_short_target)
	leaq	4(%rdi), %rax
	RET
END(fix_short_target)

/* 40 if the argument is 0. Otherwise a conditional tail call. */
TRACED(fix_cond)
	testq	%rdi, %rdi
	jnz	fix_leaf
	movl	$40, %eax
	RET
END(fix_cond)

TRACED(fix_indirect)
	JUMP_UNSEEN fix_leaf_pointer
END(fix_indirect)

	.pushsection .rodata
	.balign	8
SYM_DATA_LOCAL(fix_leaf_pointer, .quad fix_leaf)
	.popsection

/* No wrapper can time this, as its caller's frame is too large to copy. */
TRACED(fix_leave)
	{disp32} jmp fix_untraced
END(fix_leave)

/* It adds 7, and looks as if it had an argument on the stack. */
SYM_START(fix_untraced, SYM_L_GLOBAL, SYM_F_ALIGN)
	ENDBR
	leaq	8(%rsp), %rax
	leaq	7(%rdi), %rax
	RET
END(fix_untraced)

TRACED(fix_leave_kernel)
	jmp	int_sqrt
END(fix_leave_kernel)

/* Unlike int_sqrt(), this has an entry sled. It returns nothing. */
TRACED(fix_doze)
	jmp	msleep
END(fix_doze)

/* Tail-calls itself until the argument is 1. */
TRACED(fix_self)
	decq	%rdi
	jz	1f
	{disp32} jmp fix_self
1:	movl	$50, %eax
	RET
END(fix_self)

/*
 * Room for kprobes, with the offsets from the end of the entry:
 * 0 a mov, 5 a mov, 10 a 2-byte inc, 12 the return.
 */
TRACED(fix_padded)
	movl	$1, %eax
	movl	$59, %eax
	incl	%eax
	RET
END(fix_padded)

TRACED(fix_loop)
1:	decq	%rdi
	jg	1b
	xorl	%eax, %eax
	RET
END(fix_loop)

/* A backward jump that is no loop. */
TRACED(fix_back)
	jmp	2f
1:	movl	$70, %eax
	RET
2:	jmp	1b
END(fix_back)

/* Its symbol ends inside its last instruction. Never called. */
TRACED_STATIC(fix_cut_short)
	{disp32} jmp fix_leaf
	.type	fix_cut_short, @function
	.size	fix_cut_short, . - fix_cut_short - 2

TRACED_STATIC(helper)
	leaq	5(%rdi), %rax
	RET
END(helper)

SYM_FUNC_START(fix_second_helper)
	jmp	helper
SYM_FUNC_END(fix_second_helper)

TRACED_STATIC(fix_cloned.isra.0)
	leaq	1(%rdi), %rax
	RET
END(fix_cloned.isra.0)

TRACED_STATIC(fix_cloned.constprop.0)
	leaq	2(%rax), %rax
	RET
END(fix_cloned.constprop.0)

TRACED(fix_clone)
	call	fix_cloned.isra.0
	call	fix_cloned.constprop.0
	RET
END(fix_clone)

#include "canaries.h"

#define ARGUMENTS	rdi, rsi, rdx, rcx, r8, r9
#define CALLEE_SAVED	rbx, rbp, r12, r13, r14, r15

.macro SET_CANARIES first, regs:vararg
	.set	.Lcanary, \first
.irp reg, \regs
	movabsq	$.Lcanary, %\reg
	.set	.Lcanary, .Lcanary + FIX_CANARY_STEP
.endr
.endm

/* Set bits in %rax unless each still has its value. */
.macro CHECK_CANARIES first, regs:vararg
	.set	.Lcanary, \first
.irp reg, \regs
	movabsq	$.Lcanary, %r11
	xorq	%r11, %\reg
	orq	%\reg, %rax
	.set	.Lcanary, .Lcanary + FIX_CANARY_STEP
.endr
.endm

/* The arguments pass an entry, a tail call and an entry. Two results then pass a return. */
TRACED_STATIC(fix_untouched)
	{disp32} jmp fix_untouched_target
END(fix_untouched)

TRACED_STATIC(fix_untouched_target)
	xorl	%eax, %eax
	CHECK_CANARIES FIX_CANARY_ARGS, ARGUMENTS
	SET_CANARIES FIX_CANARY_RESULT, rcx, rdx
	xorq	%rcx, %rax
	RET
END(fix_untouched_target)

/* 0 if every register that a function may count on has kept its value. */
SYM_START(fix_canaries, SYM_L_GLOBAL, SYM_F_ALIGN)
	ENDBR
.irp reg, CALLEE_SAVED
	pushq	%\reg
.endr
	SET_CANARIES FIX_CANARY_ARGS, ARGUMENTS
	SET_CANARIES -0x4b000000, CALLEE_SAVED
	call	fix_untouched
	CHECK_CANARIES FIX_CANARY_RESULT, rax, rdx
	CHECK_CANARIES -0x4b000000, CALLEE_SAVED
.irp reg, r15, r14, r13, r12, rbp, rbx
	popq	%\reg
.endr
	RET
SYM_FUNC_END(fix_canaries)
