/* SPDX-License-Identifier: GPL-2.0 */
/* Assembly that calls a hook's handler, as handler.c does, for a task. */

/* The \first hook, which is usually the only one, has a static call and so needs no retpoline. */
.macro CALL_HANDLER first, returns
.if \first
	FRAMED	.Lframe, \returns, call __SCT__ksled_first_handler
.else
	FRAMED	.Lframe, \returns, INDIRECT_CALL
.endif
.endm

.macro INDIRECT_CALL
	movq	(%rdi), %rax
	CALL_NOSPEC rax
.endm

/* \regs are those that the edge must keep. Only the C code can tell a softirq on PREEMPT_RT. */
.macro HANDLE name, edge, first, event, regs:vararg
RECORDER_START(\name)
#ifdef CONFIG_PREEMPT_RT
	jmp	ksled_\edge\()_hooked_full
#else
	testl	$KSLED_IRQ_COUNTS, PREEMPT_COUNT
	jnz	ksled_\edge\()_hooked_full
	PIN
	btsl	$0, PER_CPU_VAR(ksled_handling)
	jc	2f
	.set	.Lframe, 0
.irp reg, \regs
	pushq	%\reg
	.set	.Lframe, .Lframe + 8
.endr
.ifc \edge, entry
	WHAT	entry, .Lframe, %rsi, %esi
.endif
.if \first
	movq	$ksled_hooks, %rdi
.else
	/* This gives four times the slot, and a hook has 32 bytes. */
	movl	%esi, %edi
	shrl	$KSLED_HOOK_ID_BITS - 2, %edi
	andl	$0xfc, %edi
	leaq	ksled_hooks(, %rdi, 8), %rdi
.endif
	movl	$\event, %edx
	andl	$(1 << KSLED_HOOK_ID_BITS) - 1, %esi
.ifc \edge, entry
	jz	1f				/* under a livepatch */
	CALL_HANDLER \first, 2
1:
.irp reg, r9, r8, rcx, rdx, rsi, rdi
	popq	%\reg
.endr
.else
	CALL_HANDLER \first, 1
	popq	%rdx
	popq	%rax
.endif
	movl	$0, PER_CPU_VAR(ksled_handling)
2:	FINISH	\edge, 0
#endif
RECORDER_END(\name)
STACK_FRAME_NON_STANDARD_FP \name
.endm
