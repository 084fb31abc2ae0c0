/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Assembly that writes a function event to the ring. ring.c describes the protocol.
 *
 * The clock is read between reading the head and replacing it. Whatever else
 * writes to this ring in between, the cmpxchg fails and the clock is read
 * again, so a ring's timestamps never go back. The head names its ring, so it
 * also fails if the task has moved to another CPU.
 *
 * That makes the code correct with preemption on. But a task that is preempted
 * between claim and commit holds up the reader, so where that can happen the
 * \pinned form is used.
 */

#define HEAD		PER_CPU_VAR(ksled_ring)
/* Byte n of the payload, in the data slots that follow the record at %rax. */
#define DATA(n)		(17 + (n) + (n) / 14 * 2)(%rax)
/* The first and the last byte of data slot n, counted from 1. */
#define LAP(n)		(16 * (n))(%rax)
#define KIND(n)		(16 * (n) + 15)(%rax)

/* Turn the old head, in %rax, into the address of its slot. */
.macro SLOT
	shrq	$KSLED_HEAD_BYTE_SHIFT, %rax
	addq	ksled_slots(%rip), %rax
.endm

/* Read the head into %r10 and then the clock into %rdx, or go to \full if \slots have no room. */
.macro APPROACH slots, clock, full
	movq	HEAD, %r10
.if \slots > 1
	leal	(\slots - 1) * KSLED_HEAD_STEP(%r10), %ecx
	orl	%r10d, %ecx
	testl	$KSLED_HEAD_NO_ROOM, %ecx
.else
	testl	$KSLED_HEAD_NO_ROOM, %r10d
.endif
	jnz	\full
	CLOCK	\clock
.endm

/* Then claim them, with %rax pointing at the first and the new head in %rcx, or go to \again. */
.macro CLAIM slots, again
	movq	%r10, %rax
	leaq	\slots * KSLED_HEAD_STEP(%r10), %rcx
	cmpxchgq %rcx, HEAD
	jne	\again
	SLOT
.endm

/* Then turn the time into a &ksled_record.stamp. */
.macro STAMP
	shlq	$8, %rdx
	movb	%cl, %dl
.endm

/* Fill the second half of the slot, by way of %r10 and of %rcx or %rdx. */
.macro PUT_EVENT edge, keeps, r
.ifc \edge, entry
	CONTEXT	\r
	/* Only the first two of the four bytes before a word can be other than 0. See shadow.c. */
	SHADOW	.Lframe, %r10, %r10d
	orq	-4(%r10), %r\r\()x
	STACK_POINTER \r
	movq	%r\r\()x, KSLED_SLOT_SP(%rax)
.else
	PLACE	\r
	movl	%e\r\()x, KSLED_SLOT_SP(%rax)
.if \keeps
	WHAT	exit, .Lframe, %r10, %r10d
	movl	%r10d, KSLED_SLOT_WHAT(%rax)
.else
	movl	%esi, KSLED_SLOT_WHAT(%rax)
.endif
.endif
.endm

/* These two have the lap in %dl. Readers add up laps, so no store may spill into one. */
.macro PUT_VALUES_exit keeps
	movl	$0, DATA(7)
	movl	$KSLED_KIND_DATA << 24, DATA(11)
.if \keeps
	movq	16(%rsp), %r10
	movq	%r10, DATA(0)
.else
	movq	%r8, DATA(0)
.endif
	movb	%dl, LAP(1)
.endm

.macro PUT_VALUES_entry keeps
	movq	%rsi, %r10
	rolq	$16, %r10
	movq	%r10, DATA(6)
	movw	%r10w, DATA(14)
	movq	%rdi, DATA(0)
	movq	(%rsp), %r10			/* %rdx */
	movq	%r10, DATA(16)
	movl	8(%rsp), %r10d			/* %rcx */
	movl	%r10d, DATA(24)
	movl	12(%rsp), %r10d
	movl	%r10d, DATA(28)
	movq	%r8, DATA(32)
	movw	%r9w, DATA(40)
	movq	%r9, %r10
	shrq	$16, %r10
	movq	%r10, DATA(42)
	movl	$0, DATA(49)
	movl	$KSLED_KIND_DATA << 24, DATA(53)

	movb	%dl, LAP(1)
	movb	$KSLED_KIND_DATA, %cl
	movb	%dl, %ch
	movw	%cx, KIND(1)
	movw	%cx, KIND(2)
	movw	%cx, KIND(3)
.endm

/* Write a record of \slots slots and finish, or leave it to the routine \full. */
.macro WRITE edge, keeps, clock, pinned, slots, full
1:	APPROACH \slots, \clock, 2f
	CLAIM	\slots, 1b
	STAMP
.if \slots > 1
	PUT_VALUES_\edge \keeps
.endif
	PUT_EVENT \edge, \keeps, c
	movq	%rdx, KSLED_SLOT_STAMP(%rax)	/* the lap commits: (B) in ring.c */
	RESTORE	\edge, \keeps
	FINISH	\edge, \keeps, \pinned

2:	RESTORE	\edge, \keeps
	GIVE_UP	\full, \pinned
.endm

/* Record an event with its arguments or its result. */
.macro VALUES name, edge, keeps, clock, pinned, slots, full
RECORDER_START(\name)
	SAVE	\edge, \keeps
	PIN	\pinned
	WRITE	\edge, \keeps, \clock, \pinned, \slots, \full
RECORDER_END(\name)
.endm

/*
 * Record an event in one slot. A result that looks like an errno goes to \values or \full.
 *
 * This first try has no test of its own. The mask spoils the head that the cmpxchg expects
 * if there is no room, or if the clock has an offset since a suspend.
 */
.macro PLAIN name, edge, keeps, clock, pinned, values, full
RECORDER_START(\name)
.ifc \edge, exit
	cmpl	ksled_below_errors(%rip), %eax
.if \keeps
	ja	\full
.else
	ja	4f
.endif
.endif
	SAVE	\edge, \keeps
	PIN	\pinned
	movq	HEAD, %r10
	\clock
	xchgq	%rax, %r10
	andq	ksled_clock_mask(%rip), %rax
	leaq	KSLED_HEAD_STEP(%rax), %rcx
	cmpxchgq %rcx, HEAD			/* claim */
	jne	3f

	SLOT
	/* Each of these stores spills into what the next one writes. */
	movl	%r10d, KSLED_SLOT_STAMP + 1(%rax)
	movl	%edx, KSLED_SLOT_STAMP + 5(%rax)
	PUT_EVENT \edge, \keeps, d
	movb	%cl, KSLED_SLOT_STAMP(%rax)	/* the lap commits: (B) in ring.c */
	RESTORE	\edge, \keeps
	FINISH	\edge, \keeps, \pinned

3:	WRITE	\edge, \keeps, \clock, \pinned, 1, \full

.ifc \edge\keeps, exit0
	/* With any other upper half, the C code makes sure that it is no address. */
4:	movq	%rax, %rcx
	shrq	$32, %rcx
	incl	%ecx
	cmpl	$1, %ecx
	jbe	\values
	jmp	\full
.endif
RECORDER_END(\name)
.endm
