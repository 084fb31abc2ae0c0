/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sleds that sleds.py puts into a module's assembly, which is included at
 * the end. Each is the five bytes that maps.c expects, and is listed in a map
 * that an object file has one of, under a local symbol.
 */
#include <linux/objtool.h>
#include <asm/nops.h>

/* A map is data that points into functions, which objtool takes for a function pointer. */
.macro ksled_not_called
	/* clang would give a pending .loc to the annotation, and not to the sled. */
	.ascii	""
	ANNOTATE_NOENDBR
.endm

.macro ksled_nop label
\label:
	ksled_not_called
	.byte	BYTES_NOP5
.endm

/* The first nop leaves a kprobe on the function room for its jump. */
.macro ksled_entry label
	ksled_not_called
	.byte	BYTES_NOP6
	ksled_nop \label
.endm

/* XRay's own is a bare ret. This is a return site, which the kernel mitigates. */
.macro ksled_exit label
\label:
	ksled_not_called
	jmp	__x86_return_thunk
.endm

/* The compiler expects every register and the flags to be kept. */
.macro ksled_event label, type, data, size
	pushfq
	pushq	\size
	pushq	\data
	pushq	\type
	ksled_nop \label
	leaq	24(%rsp), %rsp
	popfq
.endm

.macro ksled_block
	ksled_nop .Lksled_block\@
	.pushsection __ksled_blocks, "a"
	.long	.Lksled_block\@ - .
	.popsection
.endm

/* What GCC does for -mrecord-mcount. */
.macro ksled_fentry
.Lksled_fentry\@:
	call	__fentry__
	.pushsection __mcount_loc, "a"
	.quad	.Lksled_fentry\@
	.popsection
.endm

.macro ksled_map_begin section, symbol, align
	.pushsection \section, "a"
	.balign	\align
	.type	\symbol, @object
\symbol:
	.popsection
.endm

/* The reference makes the module depend on a ksled.ko that knows these sleds. */
.macro ksled_map_end section, symbol
	.pushsection \section, "a"
	.size	\symbol, . - \symbol
	.popsection
	.pushsection .rodata, "a"
	.balign	8
	.quad	ksled_sleds_v1
	.popsection
.endm

	.include KSLED_ASSEMBLY
