/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trace keeps of its functions' code: only how each comes by its result. It has no
 * machine code and no addresses. Each attachment of this name is:
 *
 *	struct code_header	header;
 *	struct body		bodies[nr_bodies];
 *	struct op		ops[nr_ops];
 *	char			strings[];
 */
#ifndef KSLED_CODE_FORMAT_H
#define KSLED_CODE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define ATTACHED_CODE	"code"
#define CODE_VERSION	1

struct code_header {
	uint32_t version;
	uint32_t nr_bodies;
	uint32_t nr_ops;
	uint32_t padding;
};

#define FRAME_UNKNOWN	UINT32_MAX

/* One function. No direct callee of it begins more than @frame_bytes further down the stack. */
struct body {
	uint32_t function;
	uint32_t first_op;
	uint32_t nr_ops;
	uint32_t frame_bytes;
};

/* A cell holds a value: one of the sixteen registers, or a slot of the stack frame. */
#define NR_REGISTERS	16
#define NR_CELLS	32
#define CELL_RAX	0
/* The stack pointer needs none, so the flags have its place. */
#define CELL_FLAGS	4
#define NO_CELL		0xff
/* What a call may change: all but rbx, rbp and r12 to r15. */
#define CALLER_SAVED	0x0fd7U

enum op_kind {
	OP_SET,		/* @to is @number */
	OP_MOVE,	/* @to is @from, or if that is %NO_CELL, anything */
	OP_COMPUTE,	/* @cells are anything */
	OP_CLEAR,	/* @cells are no errno */
	OP_COMPARE,	/* the flags compare @from, which is @bytes wide, with @number */
	OP_JUMP,	/* to the op @number of its function */
	OP_FAULT,	/* as COMPUTE, or if it faults, as JUMP with anything in any register */
	OP_CALL,	/* the function @number, which is 0 for other code */
	OP_TAIL,	/* the same, and return what that does */
	OP_RETURN,
	OP_END,		/* nothing follows */
	OP_UNKNOWN,	/* anything may */
	NR_OP_KINDS
};

/* Below these, a condition is as x86 numbers it. */
#define WHEN_ALWAYS	16
#define WHEN_PERHAPS	17

#define OP_NARROW	(1U << 0)	/* a MOVE of the low half only */
#define OP_VAGUE	(1U << 1)	/* its value was made elsewhere, and nobody knows where */
#define OP_TESTS	(1U << 2)	/* it keeps the outcome of a test for a later branch */
#define OP_INDIRECT	(1U << 3)	/* a CALL or TAIL through a pointer */

/**
 * struct op - what one instruction does. Those that cannot bear on the result are left out.
 * @position: As in &struct ksled_instruction.
 * @number: See @kind.
 * @cells: A bit for each that it writes.
 * @live: The same for those whose values matter afterwards.
 * @returned: Those of them that can become the result.
 * @file: An offset in the strings.
 * @line: In that file, or 0.
 * @kind: An &enum op_kind.
 * @when: It has its effect only on this condition. Otherwise it goes on to the next.
 * @to: A cell.
 * @from: Another.
 * @bytes: See @kind.
 * @flags: OP_* bits.
 * @padding: Zero.
 */
struct op {
	uint32_t position;
	int32_t number;
	uint32_t cells;
	uint32_t live;
	uint32_t returned;
	uint32_t file;
	uint32_t line;
	uint8_t kind;
	uint8_t when;
	uint8_t to;
	uint8_t from;
	uint8_t bytes;
	uint8_t flags;
	uint16_t padding;
};

static inline uint32_t cell_bit(unsigned int cell)
{
	return cell < NR_CELLS ? 1U << cell : 0;
}

static inline bool op_jumps(const struct op *op)
{
	return op->kind == OP_JUMP || op->kind == OP_FAULT;
}

/* Can the next op follow it? */
static inline bool op_goes_on(const struct op *op)
{
	return op->when != WHEN_ALWAYS || (op->kind != OP_JUMP && op->kind < OP_TAIL);
}

#endif /* KSLED_CODE_FORMAT_H */
