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
 *
 * One that stands for a return usually starts at 0, and has the recorder make the return.
 * Its own is reached only once it has been disarmed.
 *
 *	 0	mov	$what, %esi
 *	 5	jmp	recorder
 *	10	a return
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
 *	63                      28 27   23 22        13 12         0
 *	+-------------------------+-------+------------+------------+
 *	| next slot, of all rings | flags |    used    |    lap     |
 *	+-------------------------+-------+------------+------------+
 *
 * While there is no room, the assembly must ask the C code, which has work to do at the
 * end of a segment, after a task switch and while the ring is full or stopped. Used counts
 * the slots of the segment, and so carries into that flag. The others are set only with
 * it, so while there is room the top 40 bits are the slot's offset in bytes.
 */
#define KSLED_HEAD_LAP_MASK	0x1fff
#define KSLED_HEAD_USED_SHIFT	13
#define KSLED_HEAD_USED_MASK	(0x3ff << KSLED_HEAD_USED_SHIFT)
#define KSLED_HEAD_NO_ROOM	(1 << 23)
#define KSLED_HEAD_BYTE_SHIFT	24
#define KSLED_HEAD_STOPPED	(1 << 24)
#define KSLED_HEAD_SLOT_SHIFT	28
#define KSLED_HEAD_STEP		((1 << KSLED_HEAD_SLOT_SHIFT) + (1 << KSLED_HEAD_USED_SHIFT))

/* How many per-CPU allocations hold block counts. See counts.c. */
#define KSLED_COUNT_PAGES	4096

/* struct ksled_record */
#define KSLED_SLOT_STAMP	0
#define KSLED_SLOT_SP		8
#define KSLED_SLOT_CONTEXT	10
#define KSLED_SLOT_WHAT		12

/* The bits of its sp and context, read as one word, that tell which stack a call belongs on. */
#define KSLED_PLACE_CONTEXT	0xff010001

/* enum ksled_kind, enum ksled_hook_event and MAX_ERRNO */
#define KSLED_KIND_ENTRY	1
#define KSLED_KIND_EXIT		2
#define KSLED_KIND_DATA		16
#define KSLED_EVENT_ENTRY	0
#define KSLED_EVENT_EXIT	1
#define KSLED_MAX_ERRNO		4095

/* In the word of an entry: a trigger watches it; and it is, or may prove to be, a root. */
#define KSLED_WORD_WATCHED	0x80000000
#define KSLED_WORD_OPENS	0x18000000

/* The word of a hook's sled has the hook's slot above this many bits of the function's own id. */
#define KSLED_HOOK_ID_BITS	18

/* struct ksled_shortcut */
#define KSLED_SHORTCUT_STACK	0
#define KSLED_SHORTCUT_SKIP	8

/* struct ksled_stack, whose other members take as much room as one frame */
#define KSLED_STACK_DEPTH	63
#define KSLED_STACK_CALLS	0
#define KSLED_STACK_BUSY	4
#define KSLED_STACK_KEY		8
#define KSLED_STACK_HINT	16

/* struct ksled_frame. The eight bytes at ODD are zero for a call that has nothing odd about it. */
#define KSLED_FRAME_SHIFT	6
#define KSLED_FRAME_BYTES	(1 << KSLED_FRAME_SHIFT)
#define KSLED_FRAME_TSC		0
#define KSLED_FRAME_ID		8
#define KSLED_FRAME_SP		12
#define KSLED_FRAME_ODD		16
#define KSLED_FRAME_FUNCS	24
#define KSLED_FRAME_CHILDREN	32
#define KSLED_FRAME_INNER	40
#define KSLED_FRAME_SUMS	48

/* struct ksled_sums and struct ksled_profile */
#define KSLED_CHUNK_SHIFT	12
#define KSLED_SUMS_CALLS	0
#define KSLED_SUMS_TOTAL	40
#define KSLED_SUMS_SELF		48
#define KSLED_SUMS_MAX		56
#define KSLED_SUMS_HISTOGRAM	136
#define KSLED_SUMS_BUCKETS	48

/* What an entry has pushed, below its return address, when it stores sp. */
#define KSLED_FAST_FRAME	16
/* struct ksled_regs, and its size less the return address at its end */
#define KSLED_REGS_RDX		16
#define KSLED_REGS_RAX		48
#define KSLED_FULL_FRAME	72

#endif /* _KSLED_LAYOUT_H */
