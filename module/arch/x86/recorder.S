/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder. ksled_entry_* is called from a function's __fentry__ call or from a stub, and
 * ksled_exit_* is reached from a stub. They run in any context. edge.S says what they keep.
 *
 * An event starts here. What the assembly cannot do by itself, it leaves to a
 * function of the consumer that chose the variant.
 */
#include <asm/nops.h>

#include "base/compat.h"
#include "layout.h"

#include "edge.S"
#include "write.S"
#include "pair.S"
#include "handle.S"

	.text
.Ltext_start:
	ANNOTATE_NOENDBR
	int3

	.pushsection .init.rodata, "a"
	.balign	4
SYM_DATA(ksled_flag_sites_start)
	.popsection

/* The way in when the kernel tracks call depth. The others do not pay for it. */
.macro ACCOUNTED name
RECORDER_START(\name\()_accounted)
	CALL_DEPTH_ACCOUNT
	jmp	\name
RECORDER_END(\name\()_accounted)
.endm

/* The way in for a recording that leaves out whole stretches of calls. See shortcut.c. */
.macro GUARDED name, edge, keeps
RECORDER_START(\name\()_guarded)
.if \keeps
	pushq	%r10
.endif
	movq	ksled_epoch(%rip), %r10
	cmpq	%r10, PER_CPU_VAR(ksled_shortcut + KSLED_SHORTCUT_SKIP)
.ifc \edge, entry
.if \keeps
	jne	1f
.else
	jne	\name
.endif
	SHADOW	(8*\keeps), %r10, %r10d
	testl	$KSLED_WORD_OPENS, (%r10)
1:
.endif
.if \keeps
	popq	%r10
.endif
	jne	\name
	RET
RECORDER_END(\name\()_guarded)
.endm

.macro WAYS_IN name, edge, keeps
	GUARDED	\name, \edge, \keeps
.ifnc \edge\keeps, exit0
	ACCOUNTED \name
	ACCOUNTED \name\()_guarded
.endif
.endm

.macro ROUTINES entry, entry_keeping, exit, exit_keeping
	.pushsection .rodata, "a"
	.quad	\entry, \entry\()_accounted
	.quad	\entry_keeping, \entry_keeping\()_accounted
	.quad	\exit, \exit
	.quad	\exit_keeping, \exit_keeping\()_accounted
	.popsection
.endm

/* A &struct ksled_variant, and after it the same with guards. */
.macro VARIANT a, b, c, d
	ROUTINES \a, \b, \c, \d
	ROUTINES \a\()_guarded, \b\()_guarded, \c\()_guarded, \d\()_guarded
.endm

.macro TABLE name
	.pushsection .rodata, "a"
	.balign	8
SYM_DATA(\name)
	.popsection
.endm

/* The routines that leave everything to these two C functions. */
.macro IN_C name, on_entry, on_exit
	FULL	ksled_entry_\name, entry, \on_entry, 0, 1
	WAYS_IN	ksled_entry_\name, entry, 1
	FULL_RETURN ksled_exit_\name, \on_exit
	WAYS_IN	ksled_exit_\name, exit, 0
	FULL	ksled_exit_\name\()_keeping, exit, \on_exit, 0, 1
	WAYS_IN	ksled_exit_\name\()_keeping, exit, 1
.endm

/* A variant with the routines of \in_c, but for those that are named. */
.macro VARIANT_OF in_c, entry, exit
	VARIANT	ksled_entry_\entry, ksled_entry_\in_c, ksled_exit_\exit, ksled_exit_\in_c\()_keeping
.endm

	IN_C	full, ksled_trace_entry, ksled_trace_exit
	IN_C	watched_full, ksled_trace_entry, ksled_trace_watched_exit
	IN_C	gated, ksled_gate_entry, ksled_gate_exit
	IN_C	profile_full, ksled_profile_entry, ksled_profile_exit
	IN_C	hooked_full, ksled_handler_entry, ksled_handler_exit
	FULL	ksled_resched, , ksled_trace_resched
	FULL_RETURN ksled_resched_exit, ksled_trace_resched

	TABLE	ksled_variant_full
	VARIANT_OF full, full, full
	TABLE	ksled_variant_watched_full
	VARIANT_OF watched_full, watched_full, watched_full
	TABLE	ksled_variant_gated
	VARIANT_OF gated, gated, gated

.macro WRITERS name, edge, keeps, clock, pinned, slots, full
	PLAIN	\name, \edge, \keeps, \clock, \pinned, \name\()_values, \full
	WAYS_IN	\name, \edge, \keeps
	VALUES	\name\()_values, \edge, \keeps, \clock, \pinned, \slots, \full
	WAYS_IN	\name\()_values, \edge, \keeps
.endm

.macro RING name, clock, pinned
	WRITERS	ksled_entry_\name, entry, 0, \clock, \pinned, 5, ksled_entry_full
	WRITERS	ksled_entry_\name\()_keeping, entry, 1, \clock, \pinned, 5, ksled_entry_full
	WRITERS	ksled_exit_\name, exit, 0, \clock, \pinned, 2, ksled_exit_full
	WRITERS	ksled_exit_\name\()_keeping, exit, 1, \clock, \pinned, 2, ksled_exit_full_keeping
	VARIANT	ksled_entry_\name, ksled_entry_\name\()_keeping, \
		ksled_exit_\name, ksled_exit_\name\()_keeping
	VARIANT	ksled_entry_\name\()_values, ksled_entry_\name\()_keeping_values, \
		ksled_exit_\name\()_values, ksled_exit_\name\()_keeping_values
.endm

	TABLE	ksled_variants_ring
	RING	plain, rdtscp, 0
	RING	pinned, rdtscp, 1
	RING	rdtsc, rdtsc, 0
	RING	rdtsc_pinned, rdtsc, 1

.macro WATCHED name, clock
	WATCHED_ENTRY ksled_entry_\name, \clock, ksled_entry_watched_full
	WAYS_IN	ksled_entry_\name, entry, 0
	WATCHED_EXIT ksled_exit_\name, \clock, 1, ksled_exit_watched_full
	WAYS_IN	ksled_exit_\name, exit, 0
	WATCHED_EXIT ksled_exit_\name\()_values, \clock, 2, ksled_exit_watched_full
	WAYS_IN	ksled_exit_\name\()_values, exit, 0
	VARIANT_OF watched_full, \name, \name
	VARIANT_OF watched_full, watched_full, \name\()_values
.endm

	TABLE	ksled_variants_watched
	WATCHED	watched, rdtscp
	WATCHED	watched_rdtsc, rdtsc

	PROFILE_ENTRY ksled_entry_profile, ksled_entry_profile_full
	WAYS_IN	ksled_entry_profile, entry, 0
	PROFILE_EXIT ksled_exit_profile, ksled_exit_profile_full
	WAYS_IN	ksled_exit_profile, exit, 0
	TABLE	ksled_variant_profile
	VARIANT_OF profile_full, profile, profile

	/* objtool needs the key of a static call. */
	.pushsection .discard.addressable, "aw"
	.quad	__SCK__ksled_first_handler
	.popsection

.macro HOOKED name, first
	HANDLE	ksled_entry_\name, entry, \first, KSLED_EVENT_ENTRY, rdi, rsi, rdx, rcx, r8, r9
	WAYS_IN	ksled_entry_\name, entry, 0
	HANDLE	ksled_exit_\name, exit, \first, KSLED_EVENT_EXIT, rax, rdx
	WAYS_IN	ksled_exit_\name, exit, 0
	VARIANT_OF hooked_full, \name, \name
.endm

	TABLE	ksled_variants_hooked
	HOOKED	hooked, 0
	HOOKED	hooked_first, 1

/* A variant of one routine, which keeps what its sleds need. */
.macro SINGLE table, name
	ACCOUNTED \name
	TABLE	\table
	ROUTINES \name, \name, \name, \name
.endm

	FULL	ksled_ask, exit, ksled_ask_to_wrap, 0, 0, 1
	SINGLE	ksled_variant_ask, ksled_ask

	/* The sled itself keeps the flags. */
	FULL	ksled_event_sled, entry, ksled_message_event, 1
	SINGLE	ksled_variant_event, ksled_event_sled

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
	SINGLE	ksled_variant_block, ksled_block_sled

/*
 * The functions to calibrate on. The first starts a cache line, as ksled_sample_return does,
 * so that under ITS it returns by the thunk wherever it is linked.
 */
#define EMPTY_START(name)	.balign 64, 0xcc; SYM_START(name, SYM_L_GLOBAL, SYM_A_NONE); ENDBR

EMPTY_START(ksled_empty_unpatched)
	.byte	BYTES_NOP5
	RET
SYM_FUNC_END(ksled_empty_unpatched)

/* It has room for two sleds and a stub, which ksled_recorder_patch_empty() writes. */
EMPTY_START(ksled_empty_patched)
	.byte	BYTES_NOP5, BYTES_NOP5, BYTES_NOP8, BYTES_NOP8
	RET
RECORDER_END(ksled_empty_patched)

.Ltext_end:
	ANNOTATE_NOENDBR
	int3

	.section .init.rodata, "a"
SYM_DATA(ksled_flag_sites_end)

	.section .rodata, "a"
	.balign	8
SYM_DATA(ksled_recorder_text, .quad .Ltext_start, .Ltext_end)
