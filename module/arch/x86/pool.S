/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blank text for the stubs.
 *
 * Code in allocated memory would have no ORC data, and would end any stack
 * trace that met it. To objtool this pool is one function that never moves the
 * stack pointer, and that rule holds at each instruction of each stub too.
 */
#include <asm/nops.h>
#include <asm/nospec-branch.h>

#include "base/compat.h"
#include "layout.h"

	.text

	.balign	4096, 0xcc
SYM_START(ksled_pool, SYM_L_GLOBAL, SYM_A_NONE)
	ANNOTATE_NOENDBR
	.rept	KSLED_MAX_STUBS * KSLED_STUB_BYTES / 8
	.byte	BYTES_NOP8
	.endr
	RET
SYM_FUNC_END(ksled_pool)
_ASM_NOKPROBE(ksled_pool)

/*
 * Call %r11 with a copy of the %r10 words that lie above the return address of
 * the stub's own caller. Those include its arguments on the stack, if it has any.
 */
SYM_START(ksled_copy_and_call, SYM_L_GLOBAL, SYM_F_ALIGN)
	ANNOTATE_NOENDBR
	pushq	%rbp
	movq	%rsp, %rbp
	testl	%r10d, %r10d
	jz	2f
1:	pushq	16 + KSLED_CALLER_FRAME(%rbp, %r10, 8)
	decl	%r10d
	jnz	1b
2:	CALL_NOSPEC r11
	leave
	RET
SYM_FUNC_END(ksled_copy_and_call)
_ASM_NOKPROBE(ksled_copy_and_call)

	.pushsection .rodata, "a"
	.balign	4
SYM_DATA(ksled_copy_and_call_bytes, .long .Lcopy_end - ksled_copy_and_call)
	.popsection
.Lcopy_end:

/*
 * The kernel rewrites this return at load, and so shows how to return on this
 * CPU. It starts a cache line, where ITS does not allow a plain one.
 */
	.balign	64, 0xcc
SYM_START(ksled_sample_return, SYM_L_GLOBAL, SYM_A_NONE)
	ANNOTATE_NOENDBR
	RET
SYM_FUNC_END(ksled_sample_return)
_ASM_NOKPROBE(ksled_sample_return)
