/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Assembly that every routine of recorder.S needs at a function's edge.
 *
 * A routine has an \edge, which is entry or exit, and either \keeps every register or not:
 *
 *	entry		is called, and may change %rax, %r10 and %r11, as BPF does there.
 *	exit		is jumped to in the place of a return, with its word in %esi. It keeps
 *			%rax, %rdx and what any function must, as function_graph does there.
 *	either, \keeps	is called. This is for jumps, and for calls of assembly.
 *
 * None keeps the flags.
 */

/* No ENDBR: nothing calls these indirectly, and it would cost an instruction. */
#define RECORDER_START(name)	SYM_START(name, SYM_L_GLOBAL, SYM_F_ALIGN); ANNOTATE_NOENDBR
#define RECORDER_END(name)	SYM_FUNC_END(name); _ASM_NOKPROBE(name)

#define PREEMPT_COUNT		PER_CPU_VAR(KSLED_PREEMPT_COUNT)

/*
 * Free %rax, %rcx, %rdx and %r10. .Lframe is then how far above %rsp the routine's return
 * address is, or would be if it had been called.
 */
.macro SAVE edge, keeps
.if \keeps
	pushq	%r10
	pushq	%rax
	.set	.Lframe, 32
.else
	.set	.Lframe, KSLED_FAST_FRAME
.endif
.ifc \edge\keeps, exit0
	movq	%rax, %r8
	movq	%rdx, %r9
	.set	.Lframe, -8
.else
	pushq	%rcx
	pushq	%rdx
.endif
.endm

.macro RESTORE edge, keeps
.ifc \edge\keeps, exit0
	movq	%r8, %rax
	movq	%r9, %rdx
.else
	popq	%rdx
	popq	%rcx
.endif
.if \keeps
	popq	%rax
	popq	%r10
.endif
.endm

.macro PIN pinned=1
.if \pinned
	incl	PREEMPT_COUNT
.endif
.endm

/* The event is dealt with, and the registers are restored. */
.macro FINISH edge, keeps, pinned=1
.if \pinned
	KSLED_PREEMPT_DEC PREEMPT_COUNT
.ifc \edge\keeps, exit0
	jz	ksled_resched_exit
.else
	jz	ksled_resched
.endif
.endif
	RET
.endm

/* The same if it is left to a routine that calls C, which has a preemption point of its own. */
.macro GIVE_UP routine, pinned=1
.if \pinned
	KSLED_PREEMPT_DEC PREEMPT_COUNT
.endif
	jmp	\routine
.endm

/* Point \reg at the shadow of the return address at \frame(%rsp). */
.macro SHADOW frame, reg, reg32
	movzwl	\frame + 2(%rsp), \reg32
	movq	ksled_shadow - 0x8000 * 8(, \reg, 8), \reg
	addq	\frame(%rsp), \reg
.endm

/* Given that return address, load the word to record into \reg32. */
.macro WHAT edge, frame, reg, reg32
.ifc \edge, entry
	SHADOW	\frame, \reg, \reg32
	movl	(\reg), \reg32
.else
	movq	\frame(%rsp), \reg
	movl	KSLED_STUB_WHAT - KSLED_STUB_RESUME(\reg), \reg32
.endif
.endm

/* It is absolute on every kernel. The benchmark's programs have a flag of their own. */
#ifndef KSLED_UNLINKED_PER_CPU
#define KSLED_UNLINKED_PER_CPU	%gs:0
#endif

/* No module can link to this flag, so ksled_recorder_link() fills in its address. */
.macro OR_IRQ_STACK_FLAG reg8
	orb	KSLED_UNLINKED_PER_CPU, \reg8
99:	.pushsection .init.rodata, "a"
	.long	99b - 4 - .Ltext_start
	.popsection
.endm

/* Load &ksled_record.context into the upper half of %ecx or %edx. */
.macro CONTEXT r
#if defined(CONFIG_PREEMPT_RT) || KSLED_HARDIRQ_BYTE != 2
#ifdef CONFIG_PREEMPT_RT
	movq	PER_CPU_VAR(KSLED_CURRENT), %r\r\()x
	addq	ksled_softirq_byte(%rip), %r\r\()x
	movzbl	(%r\r\()x), %e\r\()x
#else
	movzbl	PER_CPU_VAR(KSLED_PREEMPT_COUNT + 1), %e\r\()x
#endif
	movb	PER_CPU_VAR(KSLED_PREEMPT_COUNT + KSLED_HARDIRQ_BYTE), %\r\()h
	shll	$16, %e\r\()x
#else
	movl	PER_CPU_VAR(KSLED_PREEMPT_COUNT - 1), %e\r\()x
#endif
.endm

/* Load &ksled_record.sp into the lower half. */
.macro STACK_POINTER r
.if .Lframe == KSLED_FAST_FRAME
	movw	%sp, %\r\()x
.else
	leaw	.Lframe - KSLED_FAST_FRAME(%rsp), %\r\()x
.endif
	OR_IRQ_STACK_FLAG %\r\()l
.endm

/* Both together are the event's place. */
.macro PLACE r
	CONTEXT	\r
	STACK_POINTER \r
.endm

/* Load ksled_clock() into %rdx. It changes %rax and %rcx. */
.macro CLOCK clock
	\clock
	shlq	$32, %rdx
	addq	ksled_clock_offset(%rip), %rdx
	addq	%rax, %rdx
.endm

/* Link a frame whose return address is a copy of the one at \offset(%rsp). */
.macro PUSH_FRAME offset
	pushq	\offset(%rsp)
	pushq	%rbp
	movq	%rsp, %rbp
.endm

/*
 * Make a call, with \depth bytes on the stack below the first of some \returns addresses.
 *
 * At its edges a function has no frame, and frame pointers would skip its caller. So, as in
 * ftrace's trampolines, a frame is made for each address, which objtool cannot follow.
 */
.macro FRAMED depth, returns, call:vararg
#ifdef CONFIG_FRAME_POINTER
.if \returns == 1
	PUSH_FRAME \depth
	\call
	popq	%rbp
	addq	$8, %rsp
.else
	PUSH_FRAME (\depth + 8)
	PUSH_FRAME (\depth + 16)
	\call
	movq	16(%rsp), %rbp
	addq	$32, %rsp
.endif
#else
	\call
#endif
.endm

/*
 * Call \func(what, regs, sp), with a &struct ksled_regs on the stack, and keep every register.
 * The last is &ksled_record.sp, and is passed only to a function that \pairs calls. One that
 * \unwinds gets %rbp in its place. In a function's \body, that function has its own frame.
 */
.macro FULL name, edge, func, body=0, pairs=0, unwinds=0
RECORDER_START(\name)
.irp reg, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
	pushq	%\reg
.endr
.ifnb \edge
	WHAT	\edge, KSLED_FULL_FRAME, %rdi, %edi
	movq	%rsp, %rsi
.endif
.if \pairs
	leal	KSLED_FULL_FRAME - KSLED_FAST_FRAME(%rsp), %edx
	OR_IRQ_STACK_FLAG %dl
.endif
.if \unwinds
	movq	%rbp, %rdx
.endif
	FRAMED	KSLED_FULL_FRAME, (2-\body), call \func
.irp reg, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	popq	%\reg
.endr
	RET
RECORDER_END(\name)
STACK_FRAME_NON_STANDARD_FP \name
.endm

/* The same in the place of a return. Of the &struct ksled_regs, only %rax and %rdx are set. */
.macro FULL_RETURN name, func
RECORDER_START(\name)
	subq	$KSLED_FULL_FRAME, %rsp
	movq	%rax, KSLED_REGS_RAX(%rsp)
	movq	%rdx, KSLED_REGS_RDX(%rsp)
	movl	%esi, %edi
	movq	%rsp, %rsi
	leal	KSLED_FULL_FRAME - 8 - KSLED_FAST_FRAME(%rsp), %edx
	OR_IRQ_STACK_FLAG %dl
	FRAMED	KSLED_FULL_FRAME, 1, call \func
	movq	KSLED_REGS_RAX(%rsp), %rax
	movq	KSLED_REGS_RDX(%rsp), %rdx
	addq	$KSLED_FULL_FRAME, %rsp
	RET
RECORDER_END(\name)
STACK_FRAME_NON_STANDARD_FP \name
.endm
