/* SPDX-License-Identifier: GPL-2.0 */
/* The traced functions of ksled_maze, which between them have every kind of way out. */
#include <linux/linkage.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>

#include "maze.h"
#include "traced.S"

	.text

#define HAS(way)	(1 << WAY_##way)

/* Take the way out that is the rest of the line, if the room has it and it was chosen. */
.macro WAY ways, way, insn:vararg
.if (\ways) & 1 << \way
	cmpl	$\way, %eax
	jne	1f
	\insn
1:
.endif
.endm

.macro ROOM name, next, ways
TRACED_STATIC(\name)
	FRAME_BEGIN
	movl	$(\ways) | HAS(RETURN), %edi
	call	maze_linger
	FRAME_END
	movq	maze_target(%rip), %rcx
	WAY	\ways, WAY_TAIL, {disp32} jmp maze_room0
	WAY	\ways, WAY_LEAVE, jmp maze_outside
	WAY	\ways, WAY_THUNK, jmp __x86_indirect_thunk_rcx
	WAY	\ways, WAY_INDIRECT, JUMP_UNSEEN maze_target
	WAY	\ways, WAY_STATIC, jmp __SCT__maze_static
.if (\ways) & HAS(BRANCH)
	cmpl	$WAY_BRANCH, %eax
	{disp32} je maze_room0
.endif
	WAY	\ways, WAY_OPAQUE, jmp \name\()_cellar
	WAY	\ways, WAY_SHORT, jmp \next
	RET
END(\name)

.if (\ways) & HAS(OPAQUE)
SYM_START(\name\()_cellar, SYM_L_LOCAL, SYM_A_NONE)
	RET
SYM_FUNC_END(\name\()_cellar)
.endif
.endm

	ROOM	maze_room0, maze_room1, (HAS(SHORT))
	ROOM	maze_room1, maze_room2, (HAS(SHORT)|HAS(INDIRECT))
	ROOM	maze_room2, maze_room3, (HAS(TAIL)|HAS(BRANCH)|HAS(LEAVE))
	ROOM	maze_room3, maze_room4, ((1<<NR_WAYS)-1)
	ROOM	maze_room4, maze_room5, (HAS(SHORT)|HAS(LEAVE)|HAS(THUNK))
	ROOM	maze_room5, maze_room6, (HAS(SHORT)|HAS(OPAQUE))
	ROOM	maze_room6, maze_room7, (HAS(INDIRECT)|HAS(STATIC)|HAS(TAIL))
	ROOM	maze_room7, maze_room7, 0

TRACED(maze_relay)
	{disp32} jmp maze_escape
END(maze_relay)

TRACED(maze_escape)
	JUMP_UNSEEN maze_zero_pointer
END(maze_escape)

SYM_START(maze_zero, SYM_L_LOCAL, SYM_F_ALIGN)
	ENDBR
	xorl	%eax, %eax
	RET
SYM_FUNC_END(maze_zero)

	.section .rodata
	.balign	8
SYM_DATA_LOCAL(maze_zero_pointer, .quad maze_zero)
SYM_DATA_START(maze_rooms)
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	.quad	maze_room\n
.endr
SYM_DATA_END(maze_rooms)
