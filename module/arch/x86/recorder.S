/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder. ksled_entry_* is called from a function's __fentry__ call, and
 * ksled_exit_* from a stub. They run in any context, and keep every register but
 * %r10 and the flags. Those are dead at a function's edges: ftrace keeps neither.
 *
 * An event starts here. What the assembly cannot do by itself, it leaves to a
 * function of the consumer that chose the variant.
 */
#include <asm/nops.h>

#include "base/compat.h"
#include "layout.h"

	.text
.Ltext_start:
	ANNOTATE_NOENDBR
	int3

/* No ENDBR: nothing calls these indirectly, and it would cost an instruction. */
#define RECORDER_START(name)	SYM_START(name, SYM_L_GLOBAL, SYM_F_ALIGN); ANNOTATE_NOENDBR
#define RECORDER_END(name)	SYM_FUNC_END(name); _ASM_NOKPROBE(name)

/* Point \reg at the shadow of the return address at \frame(%rsp). */
.macro SHADOW frame, reg, reg32
	movzwl	\frame + 2(%rsp), \reg32
	movq	ksled_shadow - 0x8000 * 8(, \reg, 8), \reg
	addq	\frame(%rsp), \reg
.endm

/* Given that return address, load \to from \before bytes before the word to record. */
.macro WHAT_entry frame, reg, reg32, to, before=0
	SHADOW	\frame, \reg, \reg32
	mov	-\before(\reg), \to
.endm

.macro WHAT_exit frame, reg, reg32, to, before=0
	movq	\frame(%rsp), \reg
	mov	KSLED_STUB_WHAT - KSLED_STUB_RESUME - \before(\reg), \to
.endm

/* It is absolute on every kernel. The benchmark's programs have a flag of their own. */
#ifndef KSLED_UNLINKED_PER_CPU
#define KSLED_UNLINKED_PER_CPU	%gs:0
#endif

/* No module can link to this flag, so ksled_recorder_link() fills in its address. */
.macro OR_IRQ_STACK_FLAG reg8
	orb	KSLED_UNLINKED_PER_CPU, \reg8
4:	.pushsection .init.rodata, "a"
	.long	4b - 4 - .Ltext_start
	.popsection
.endm

/* Load &ksled_record.context into %dx. */
.macro CONTEXT
#ifdef CONFIG_PREEMPT_RT
	movq	PER_CPU_VAR(KSLED_CURRENT), %rdx
	addq	ksled_softirq_byte(%rip), %rdx
	movzbl	(%rdx), %edx
#else
	movzwl	PER_CPU_VAR(KSLED_PREEMPT_COUNT + 1), %edx
#endif
#if defined(CONFIG_PREEMPT_RT) || KSLED_HARDIRQ_BYTE != 2
	movb	PER_CPU_VAR(KSLED_PREEMPT_COUNT + KSLED_HARDIRQ_BYTE), %dh
#endif
.endm

.macro POP_FAST keeps
	popq	%rdx
	popq	%rcx
	popq	%rax
.if \keeps
	popq	%r10
.endif
.endm

/*
 * Write one slot. ring.c describes the protocol.
 *
 * The clock is read between reading the head and replacing it. Whatever else
 * writes to this ring in between, the cmpxchg fails and the clock is read
 * again, so a ring's timestamps never go back. The head names its ring, so it
 * also fails if the task has moved to another CPU.
 *
 * That makes the code correct with preemption on. But a task that is preempted
 * between claim and commit holds up the reader, so where that can happen the
 * \pinned form is used. The form that \keeps %r10 is for wrappers that need it.
 */
.macro FAST name, edge, clock, pinned, keeps
RECORDER_START(\name)
.if \keeps
	pushq	%r10
.endif
	pushq	%rax
	pushq	%rcx
	pushq	%rdx
.if \pinned
	incl	PER_CPU_VAR(KSLED_PREEMPT_COUNT)
.endif
1:	movq	PER_CPU_VAR(ksled_ring), %r10
	\clock
	xchgq	%rax, %r10
	testl	%eax, ksled_clock_room_mask(%rip)
	jz	3f
2:	leaq	KSLED_HEAD_STEP(%rax), %rcx
	cmpxchgq %rcx, PER_CPU_VAR(ksled_ring)	/* claim */
	jne	1b

	shrq	$KSLED_HEAD_BYTE_SHIFT, %rax
	addq	ksled_slots(%rip), %rax
	/* Each of these stores spills into what the next one writes. */
	movl	%r10d, KSLED_SLOT_STAMP + 1(%rax)
	movl	%edx, KSLED_SLOT_STAMP + 5(%rax)
	WHAT_\edge (KSLED_FAST_FRAME+8*\keeps), %rdx, %edx, %rdx, (KSLED_SLOT_WHAT-KSLED_SLOT_SP)
.if \keeps
	leaw	8(%rsp), %dx
.else
	movw	%sp, %dx
.endif
	OR_IRQ_STACK_FLAG %dl
	movq	%rdx, KSLED_SLOT_SP(%rax)
	CONTEXT
	movw	%dx, KSLED_SLOT_CONTEXT(%rax)
	movb	%cl, KSLED_SLOT_STAMP(%rax)	/* the lap commits: (B) in ring.c */
	POP_FAST \keeps
.if \pinned
	KSLED_PREEMPT_DEC PER_CPU_VAR(KSLED_PREEMPT_COUNT)
	jz	ksled_resched
.endif
	RET

	/* After a suspend the mask is 0, so that every event comes here for the clock's offset. */
3:	shlq	$32, %rdx
	addq	ksled_clock_offset(%rip), %rdx
	addq	%rdx, %r10
	movq	%r10, %rdx
	shrq	$32, %rdx
	testl	$KSLED_HEAD_ROOM_MASK, %eax
	jnz	2b
	POP_FAST \keeps
.if \pinned
	/* The C code has a preemption point of its own. */
	KSLED_PREEMPT_DEC PER_CPU_VAR(KSLED_PREEMPT_COUNT)
.endif
	jmp	ksled_\edge\()_full
RECORDER_END(\name)
.endm

/* Link a frame whose return address is a copy of the one at \offset(%rsp). */
.macro PUSH_FRAME offset
	pushq	\offset(%rsp)
	pushq	%rbp
	movq	%rsp, %rbp
.endm

/*
 * Call \func(what, regs, sp), with a &struct ksled_regs on the stack. The last is
 * &ksled_record.sp, and is passed only to a function that \pairs calls. One that
 * \unwinds gets %rbp in its place.
 *
 * At its edges a function has no frame, and frame pointers would skip its caller.
 * So, as in ftrace's trampolines, that frame is made here too, which objtool
 * cannot follow. A sled in a function's \body needs only the recorder's own.
 */
.macro FULL name, edge, func, body=0, pairs=0, unwinds=0
RECORDER_START(\name)
.irp reg, r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
	pushq	%\reg
.endr
.ifnb \edge
	WHAT_\edge KSLED_FULL_FRAME, %rdi, %edi, %edi
	movq	%rsp, %rsi
.endif
.if \pairs
	leal	KSLED_FULL_FRAME - KSLED_FAST_FRAME(%rsp), %edx
	OR_IRQ_STACK_FLAG %dl
.endif
.if \unwinds
	movq	%rbp, %rdx
.endif
#ifdef CONFIG_FRAME_POINTER
.if \body
	PUSH_FRAME KSLED_FULL_FRAME
	call	\func
	popq	%rbp
	addq	$8, %rsp
.else
	PUSH_FRAME (KSLED_FULL_FRAME + 8)
	PUSH_FRAME (KSLED_FULL_FRAME + 16)
	call	\func
	movq	16(%rsp), %rbp
	addq	$32, %rsp
.endif
#else
	call	\func
#endif
.irp reg, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	popq	%\reg
.endr
	RET
RECORDER_END(\name)
STACK_FRAME_NON_STANDARD_FP \name
.endm

/* The way in when the kernel tracks call depth. The others do not pay for it. */
.macro ACCOUNTED name
RECORDER_START(\name\()_accounted)
	CALL_DEPTH_ACCOUNT
	jmp	\name
RECORDER_END(\name\()_accounted)
.endm

/*
 * The functions to calibrate on start a cache line, as ksled_sample_return does.
 * Under ITS they then all return by the thunk, like a stub, wherever they are linked.
 */
#define EMPTY_START(name)	.balign 64, 0xcc; SYM_START(name, SYM_L_GLOBAL, SYM_A_NONE); ENDBR

/* An empty function that is not patched. */
EMPTY_START(ksled_empty_unpatched)
	.byte	BYTES_NOP5
	RET
SYM_FUNC_END(ksled_empty_unpatched)

/*
 * The same, patched. The kernel accounts for the depth of these two calls by
 * itself, so of the \accounted way in only its jump has to be added.
 */
.macro EMPTY name, variant, accounted
EMPTY_START(\name)
.if \accounted
	jmp	1f
.endif
1:	call	ksled_entry_\variant
.if \accounted
	jmp	2f
.endif
	/* A jump to the next instruction. Its zeros are what to record: KSLED_EV_NONE. */
2:	.byte	0xe9
	.long	0
	call	ksled_exit_\variant
	RET
SYM_FUNC_END(\name)
STACK_FRAME_NON_STANDARD_FP \name
.endm

/* Complete a variant. */
.macro VARIANT variant
	ACCOUNTED ksled_entry_\variant
	ACCOUNTED ksled_exit_\variant
	EMPTY	ksled_empty_\variant, \variant, 0
	EMPTY	ksled_empty_\variant\()_accounted, \variant, 1

	.pushsection .rodata, "a"
	.balign	8
SYM_DATA_START(ksled_variant_\variant)		/* a &struct ksled_variant */
	.quad	ksled_entry_\variant, ksled_entry_\variant\()_accounted
	.quad	ksled_exit_\variant, ksled_exit_\variant\()_accounted
	.quad	ksled_empty_\variant, ksled_empty_\variant\()_accounted
SYM_DATA_END(ksled_variant_\variant)
	.popsection
.endm

.macro FAST_VARIANT variant, clock, pinned
	FAST	ksled_entry_\variant, entry, \clock, \pinned, 0
	FAST	ksled_exit_\variant, exit, \clock, \pinned, 0
	VARIANT	\variant
	FAST	ksled_entry_\variant\()_keeping, entry, \clock, \pinned, 1
	FAST	ksled_exit_\variant\()_keeping, exit, \clock, \pinned, 1
	VARIANT	\variant\()_keeping
.endm

.macro FULL_VARIANT variant, on_entry, on_exit, pairs=1
	FULL	ksled_entry_\variant, entry, \on_entry, 0, \pairs
	FULL	ksled_exit_\variant, exit, \on_exit, 0, \pairs
	VARIANT	\variant
.endm

	.pushsection .init.rodata, "a"
	.balign	4
SYM_DATA(ksled_flag_sites_start)
	.popsection

	FAST_VARIANT	plain, rdtscp, 0
	FAST_VARIANT	pinned, rdtscp, 1
	FAST_VARIANT	rdtsc, rdtsc, 0
	FAST_VARIANT	rdtsc_pinned, rdtsc, 1
	FULL_VARIANT	full, ksled_trace_entry, ksled_trace_exit
	FULL_VARIANT	watched, ksled_trace_entry, ksled_trace_watched_exit
	FULL_VARIANT	gated, ksled_gate_entry, ksled_gate_exit
	FULL_VARIANT	profile, ksled_profile_entry, ksled_profile_exit
	FULL_VARIANT	hooked, ksled_handler_entry, ksled_handler_exit, 0
	FULL		ksled_resched, , ksled_trace_resched

	FULL		ksled_ask, exit, ksled_ask_to_wrap, 0, 0, 1
	ACCOUNTED	ksled_ask

	/* The sled itself keeps the flags. */
	FULL		ksled_event_sled, entry, ksled_message_event, 1
	ACCOUNTED	ksled_event_sled

/* The compiler made a call here, so the scratch registers are free. See counts.c. */
RECORDER_START(ksled_block_sled)
	SHADOW	0, %rax, %eax
	movslq	(%rax), %rax
	movzwl	%ax, %edx
	sarq	$16, %rax
	jns	1f				/* disarmed */
	addq	ksled_count_pages + KSLED_COUNT_PAGES * 8(, %rax, 8), %rdx
	incq	%gs:(%rdx)
1:	RET
RECORDER_END(ksled_block_sled)
	ACCOUNTED	ksled_block_sled

.Ltext_end:
	ANNOTATE_NOENDBR
	int3

	.section .init.rodata, "a"
SYM_DATA(ksled_flag_sites_end)

	.section .rodata, "a"
	.balign	8
SYM_DATA(ksled_recorder_text, .quad .Ltext_start, .Ltext_end)
SYM_DATA(ksled_event_routine, .quad ksled_event_sled, ksled_event_sled_accounted)
SYM_DATA(ksled_block_routine, .quad ksled_block_sled, ksled_block_sled_accounted)
SYM_DATA(ksled_ask_routine, .quad ksled_ask, ksled_ask_accounted)
