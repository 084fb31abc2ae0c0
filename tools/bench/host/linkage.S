/* SPDX-License-Identifier: GPL-2.0 */
/* What kernel.h is to the module's C, this is to its assembly. */

#define KSLED_PREEMPT_COUNT		preempt_count
#define KSLED_HARDIRQ_BYTE		2
#define KSLED_IRQ_COUNTS		0xff0100
#define KSLED_PREEMPT_DEC		decl
#define KSLED_UNLINKED_PER_CPU		PER_CPU_VAR(on_irq_stack)

#define SYM_L_GLOBAL(name)		.globl name
#define SYM_A_NONE
#define SYM_F_ALIGN			.balign 16
#define SYM_START(name, linkage, align)	linkage(name); align; name:
#define SYM_FUNC_END(name)		.type name, @function; .size name, . - name
#define SYM_DATA_START(name)		.globl name; name:
#define SYM_DATA_END(name)		.size name, . - name
#define SYM_DATA(name, ...)		SYM_DATA_START(name) __VA_ARGS__
#define PER_CPU_VAR(var)		%gs:(var)(%rip)
#define RET				ret; int3
#define ENDBR				endbr64
#define BYTES_NOP5			0x0f, 0x1f, 0x44, 0x00, 0x00
#define BYTES_NOP8			0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00
#define ANNOTATE_NOENDBR
#define CALL_DEPTH_ACCOUNT
#define _ASM_NOKPROBE(name)

.macro STACK_FRAME_NON_STANDARD_FP name
.endm

.macro CALL_NOSPEC reg
	call	*%\reg
.endm
