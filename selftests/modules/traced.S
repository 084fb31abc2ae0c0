/* SPDX-License-Identifier: GPL-2.0 */
/* To include: starts a function with an entry sled, as a compiler would. */

#include <asm/nospec-branch.h>

#ifndef SYM_F_ALIGN
#define SYM_F_ALIGN SYM_A_ALIGN
#endif

.macro FENTRY
	ENDBR
.Lentry\@:
	call	__fentry__
/* Where objtool makes this list, it passes over a file that has one. */
#ifndef CONFIG_FTRACE_MCOUNT_USE_OBJTOOL
	.pushsection __mcount_loc, "a"
	.quad	.Lentry\@
	.popsection
#endif
.endm

#define TRACED(name)		SYM_START(name, SYM_L_GLOBAL, SYM_F_ALIGN); FENTRY
#define TRACED_STATIC(name)	SYM_START(name, SYM_L_LOCAL, SYM_F_ALIGN); FENTRY
#define END(name)		SYM_FUNC_END(name)

/* A jump through a pointer in memory, which ksled cannot patch. */
.macro JUMP_UNSEEN pointer
	ANNOTATE_RETPOLINE_SAFE
	jmp	*\pointer(%rip)
	int3
.endm
