/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that are timed, as they are once the module has patched them. */
#include "machine.h"
#include "arch/x86/layout.h"

#define EXIT_WHAT	(2 << 24 | SUBJECT_ID)

.macro SUBJECT variant
	.section .subjects, "ax"
SYM_START(subject_\variant, SYM_L_GLOBAL, SYM_F_ALIGN)
	call	ksled_entry_\variant
	jmp	stub_\variant
SYM_FUNC_END(subject_\variant)

	.text
	.balign	KSLED_STUB_BYTES
stub_\variant:
	movl	$EXIT_WHAT, %esi
	.byte	0xe9				/* jmp */
	.long	ksled_exit_\variant - . - 4
.if . - stub_\variant != KSLED_STUB_RESUME
	.error	"this is not the module's stub"
.endif
	RET
.endm

	SUBJECT	plain
	SUBJECT	pinned
	SUBJECT	rdtsc

SYM_START(subject_two_rdtscp, SYM_L_GLOBAL, SYM_F_ALIGN)
	rdtscp
	rdtscp
	RET
SYM_FUNC_END(subject_two_rdtscp)

/* Nothing that is timed uses these. */
.irp name, trace_watched_exit, trace_resched, message_event, profile_entry, profile_exit, \
	   ask_to_wrap, gate_entry, gate_exit, handler_entry, handler_exit, snapshot_needs, count_pages, \
	   shortcut, epoch, handling, hooks
	.globl	ksled_\name
ksled_\name:
.endr
	.globl	__SCT__ksled_first_handler, __SCK__ksled_first_handler
__SCT__ksled_first_handler:
__SCK__ksled_first_handler:
	ud2
