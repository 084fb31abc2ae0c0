/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Assembly that pairs calls, for a trigger or a profile, on the stack that shortcut.c has set out.
 *
 * It knows only of a call from the top frame, and of that call's own return. It changes
 * nothing until it is sure of that, and leaves all else to the C code, by the routine \full.
 * There, label 8 gives the stack back, and label 9 is for when it has not been taken.
 */

/* A member of the frame after the one that \top points at. */
#define NEXT(member, top)	(KSLED_FRAME_BYTES + KSLED_FRAME_##member)(top)

/* As ksled_stack_get(), into %r11, for the place in %ecx. */
.macro TAKE_STACK
	movq	PER_CPU_VAR(ksled_shortcut + KSLED_SHORTCUT_STACK), %r11
	movl	%ecx, %eax
	andl	$KSLED_PLACE_CONTEXT, %eax
	addq	ksled_epoch(%rip), %rax
	cmpq	%rax, KSLED_STACK_KEY(%r11)
	jne	9f
	btsl	$0, KSLED_STACK_BUSY(%r11)
	jc	9f
.endm

.macro PUT_STACK
	movl	$0, KSLED_STACK_BUSY(%r11)
.endm

/* Point \top at the top frame. If there is none, go to \empty, where \top is 0. */
.macro TOP top, top32, empty
	movl	KSLED_STACK_CALLS(%r11), \top32
	shll	$KSLED_FRAME_SHIFT, \top32
	jz	\empty
	addq	%r11, \top
.endm

/* Make the word in %edx an id. The rest of it must be just \bits. */
.macro ENTRY_ID bits
	xorl	$(\bits), %edx
	testl	$0xff000000, %edx
	jnz	8f
.endm

/* The entry at %cx must be a child of the top frame, and have room after it. */
.macro CHECK_CHILD top
	cmpl	$KSLED_STACK_DEPTH, KSLED_STACK_CALLS(%r11)
	jae	8f
	cmpw	KSLED_FRAME_SP(\top), %cx
	jns	8f
.endm

/* Begin that call's frame, with every flag clear. */
.macro BEGIN_FRAME top
	movl	%edx, NEXT(ID, \top)
	movzwl	%cx, %ecx
	movl	%ecx, NEXT(SP, \top)
	movq	$0, NEXT(ODD, \top)
.endm

/* The exit in %esi, at %cx, must be that of the top frame, and all that ends there. */
.macro CHECK_RETURN top
	leal	-(KSLED_KIND_EXIT << 24)(%rsi), %eax
	cmpl	%eax, KSLED_FRAME_ID(\top)
	jne	8f
	cmpw	%cx, KSLED_FRAME_SP(\top)
	jne	8f
	cmpq	$0, KSLED_FRAME_ODD(\top)
	jne	8f
.endm

.macro WATCHED_ENTRY name, clock, full
RECORDER_START(\name)
	SAVE	entry, 0
	pushq	%rsi
	pushq	%rdi
	.set	.Lframe, .Lframe + 16
	PIN
	PLACE	c
	TAKE_STACK
	WHAT	entry, .Lframe, %rdx, %edx
	ENTRY_ID (KSLED_WORD_WATCHED+(KSLED_KIND_ENTRY<<24))
	TOP	%rdi, %edi, 3f
	CHECK_CHILD %rdi
1:	leal	KSLED_KIND_ENTRY << 24(%rdx), %esi
	shlq	$32, %rsi
	orq	%rcx, %rsi
	BEGIN_FRAME %rdi

2:	APPROACH 1, \clock, 8f
	CLAIM	1, 2b
	movq	%rdx, NEXT(TSC, %rdi)
	STAMP
	movq	%rsi, KSLED_SLOT_SP(%rax)
	movq	%rdx, KSLED_SLOT_STAMP(%rax)	/* the lap commits: (B) in ring.c */
	incl	KSLED_STACK_CALLS(%r11)
	PUT_STACK
	popq	%rdi
	popq	%rsi
	RESTORE	entry, 0
	FINISH	entry, 0

3:	movq	%r11, %rdi
	jmp	1b

8:	PUT_STACK
9:	popq	%rdi
	popq	%rsi
	RESTORE	entry, 0
	GIVE_UP	\full
RECORDER_END(\name)
.endm

/* A call that returns an errno, or that is slow enough for any trigger, may fire one. */
.macro WATCHED_EXIT name, clock, slots, full
RECORDER_START(\name)
	cmpl	$-KSLED_MAX_ERRNO, %eax
	jae	\full
	SAVE	exit, 0
	PIN
	PLACE	c
	TAKE_STACK
	TOP	%rdi, %edi, 8f
	CHECK_RETURN %rdi
	shlq	$32, %rsi
	orq	%rcx, %rsi

1:	APPROACH \slots, \clock, 7f
	movq	%rdx, %rax
	subq	KSLED_FRAME_TSC(%rdi), %rax
	cmpq	KSLED_STACK_HINT(%r11), %rax
	jae	7f
	CLAIM	\slots, 1b
	STAMP
.if \slots > 1
	PUT_VALUES_exit 0
.endif
	movq	%rsi, KSLED_SLOT_SP(%rax)
	movq	%rdx, KSLED_SLOT_STAMP(%rax)	/* the lap commits: (B) in ring.c */
	decl	KSLED_STACK_CALLS(%r11)
	PUT_STACK
	RESTORE	exit, 0
	FINISH	exit, 0

7:	shrq	$32, %rsi
8:	PUT_STACK
9:	RESTORE	exit, 0
	GIVE_UP	\full
RECORDER_END(\name)
.endm

/* These two do what profile.c does for a call that is selected, and is no recursion. */
.macro PROFILE_ENTRY name, full
RECORDER_START(\name)
	SAVE	entry, 0
	PIN
	PLACE	c
	TAKE_STACK
	WHAT	entry, .Lframe, %rdx, %edx
	ENTRY_ID (KSLED_KIND_ENTRY<<24)
	TOP	%r10, %r10d, 3f
	CHECK_CHILD %r10
	movq	KSLED_FRAME_FUNCS(%r10), %rax
1:	btsq	%rdx, %rax
	movq	%rax, NEXT(FUNCS, %r10)
	jc	4f
2:	BEGIN_FRAME %r10
	movq	$0, NEXT(CHILDREN, %r10)
	movq	$0, NEXT(INNER, %r10)

	/* As ksled_sums_of(). */
	movq	KSLED_STACK_HINT(%r11), %rax
	movl	%edx, %ecx
	shrl	$KSLED_CHUNK_SHIFT, %ecx
	movq	(%rax, %rcx, 8), %rax
	andl	$(1 << KSLED_CHUNK_SHIFT) - 1, %edx
	movq	(%rax, %rdx, 8), %rax
	movq	%rax, NEXT(SUMS, %r10)
	incq	%gs:KSLED_SUMS_CALLS(%rax)

	incl	KSLED_STACK_CALLS(%r11)
	CLOCK	rdtscp
	movq	%rdx, NEXT(TSC, %r10)
	PUT_STACK
	RESTORE	entry, 0
	FINISH	entry, 0

3:	movq	%r11, %r10
	xorl	%eax, %eax
	jmp	1b

	/* Some open call has the same bit. Is it of this very function? */
4:	movq	%r10, %rax
5:	cmpl	%edx, KSLED_FRAME_ID(%rax)
	je	8f
	subq	$KSLED_FRAME_BYTES, %rax
	cmpq	%r11, %rax
	jne	5b
	jmp	2b

8:	PUT_STACK
9:	RESTORE	entry, 0
	GIVE_UP	\full
RECORDER_END(\name)
.endm

.macro PROFILE_EXIT name, full
RECORDER_START(\name)
	SAVE	exit, 0
	PIN
	PLACE	c
	TAKE_STACK
	TOP	%r10, %r10d, 8f
	CHECK_RETURN %r10
	CLOCK	rdtscp
	subq	KSLED_FRAME_TSC(%r10), %rdx
	movq	KSLED_FRAME_SUMS(%r10), %rdi
	cmpq	%gs:KSLED_SUMS_MAX(%rdi), %rdx
	ja	8f
	movq	%rdx, %rax
	subq	KSLED_FRAME_CHILDREN(%r10), %rax
	jbe	8f
	bsrq	%rdx, %rcx
	cmpl	$KSLED_SUMS_BUCKETS, %ecx
	jae	8f

	incq	%gs:KSLED_SUMS_HISTOGRAM(%rdi, %rcx, 8)
	addq	%rax, %gs:KSLED_SUMS_SELF(%rdi)
	decl	KSLED_STACK_CALLS(%r11)
	jz	1f
	addq	%rdx, KSLED_FRAME_CHILDREN - KSLED_FRAME_BYTES(%r10)
1:	subq	KSLED_FRAME_INNER(%r10), %rdx
	addq	%rdx, %gs:KSLED_SUMS_TOTAL(%rdi)
	PUT_STACK
	RESTORE	exit, 0
	FINISH	exit, 0

8:	PUT_STACK
9:	RESTORE	exit, 0
	GIVE_UP	\full
RECORDER_END(\name)
.endm
