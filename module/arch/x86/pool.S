/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blank text for the stubs.
 *
 * Code in allocated memory would have no ORC data, and would end any stack
 * trace that met it. To objtool this pool is one function that never moves the
 * stack pointer, and that rule holds at each instruction of each stub too.
 */
#include <asm/nops.h>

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
 * The kernel rewrites this return at load, and so shows how to return on this
 * CPU. It starts a cache line, where ITS does not allow a plain one.
 */
	.balign	64, 0xcc
SYM_START(ksled_sample_return, SYM_L_GLOBAL, SYM_A_NONE)
	ANNOTATE_NOENDBR
	RET
SYM_FUNC_END(ksled_sample_return)
_ASM_NOKPROBE(ksled_sample_return)
