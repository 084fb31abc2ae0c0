/* SPDX-License-Identifier: GPL-2.0 */
/* Layouts that the assembly and the C code share. */
#ifndef _KSLED_LAYOUT_H
#define _KSLED_LAYOUT_H

/*
 * A stub. A patched sled jumps to the call, and the recorder reads what to
 * record from the instruction before it, which never runs.
 *
 *	 0	test	$what, %eax
 *	 5	call	recorder
 *	10	jmp	where the sled went; or a return, or an indirect jump
 *	15	int3
 */
#define KSLED_STUB_BYTES	16
#define KSLED_STUB_WHAT		1
#define KSLED_STUB_CALL		5
#define KSLED_STUB_RESUME	10

/*
 * Two more kinds of stub are parts of a wrapper, and start at 0. See patch/wrap.c.
 *
 *	push	%rbp			endbr64
 *	mov	%rsp, %rbp		jmp	target
 *	call	target
 *	pop	%rbp
 *	jmp	next stub
 *
 * The first makes a frame only for the frame-pointer unwinder. These are the bytes that
 * this takes of the stack, and where the target returns to.
 */
#ifdef CONFIG_FRAME_POINTER
#define KSLED_CALLER_FRAME	8
#define KSLED_CALLER_RETURN	9
#else
#define KSLED_CALLER_FRAME	0
#define KSLED_CALLER_RETURN	5
#endif

/* Over twice the exits of a distribution's kernel and its largest module. */
#define KSLED_MAX_STUBS		262144

/*
 * A ring's head. One cmpxchg of it claims a slot.
 *
 *	63                      28 27   24 23        13 12         0
 *	+-------------------------+-------+------------+------------+
 *	| next slot, of all rings | flags |    room    |    lap     |
 *	+-------------------------+-------+------------+------------+
 *
 * Room is how many events the assembly may write before it must ask the C code,
 * which has work to do at the end of a segment, after a task switch and while
 * the ring is full or stopped. Flags are set only while there is no room, so the
 * top 40 bits are the slot's offset in bytes.
 */
#define KSLED_HEAD_LAP_MASK	0x1fff
#define KSLED_HEAD_ROOM_SHIFT	13
#define KSLED_HEAD_ROOM_MASK	(0x7ff << KSLED_HEAD_ROOM_SHIFT)
#define KSLED_HEAD_BYTE_SHIFT	24
#define KSLED_HEAD_STOPPED	(1 << 24)
#define KSLED_HEAD_SLOT_SHIFT	28
#define KSLED_HEAD_STEP		((1 << KSLED_HEAD_SLOT_SHIFT) - (1 << KSLED_HEAD_ROOM_SHIFT))

/* How many per-CPU allocations hold block counts. See counts.c. */
#define KSLED_COUNT_PAGES	4096

/* struct ksled_record */
#define KSLED_SLOT_STAMP	0
#define KSLED_SLOT_SP		8
#define KSLED_SLOT_CONTEXT	10
#define KSLED_SLOT_WHAT		12

/* What the assembly has pushed, below its return address, when it stores sp. */
#define KSLED_FAST_FRAME	24
/* The size of struct ksled_regs, less the return address at its end. */
#define KSLED_FULL_FRAME	72

#endif /* _KSLED_LAYOUT_H */
