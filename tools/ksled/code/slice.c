// SPDX-License-Identifier: GPL-2.0
/* Working backwards from a function's returns, to find which of its values can bear on them. */
#include "lift.h"

/* The cells that matter before an op, and those of them that can become the result. */
struct need {
	uint32_t live, returned;
};

static uint32_t before_op(const struct op *op, uint32_t after)
{
	uint32_t before = op->when == WHEN_ALWAYS && op->kind != OP_FAULT ? after & ~op->cells : after;

	if (op->kind == OP_MOVE && after & cell_bit(op->to))
		before |= cell_bit(op->from);
	return before | (op->kind == OP_RETURN ? cell_bit(CELL_RAX) : 0);
}

static struct need need_before(const struct op *op)
{
	struct need need = { before_op(op, op->live), before_op(op, op->returned) };

	if (op->kind == OP_COMPARE && op->live & cell_bit(CELL_FLAGS))
		need.live |= cell_bit(op->from);
	if (op->when < WHEN_ALWAYS || op->flags & OP_TESTS)
		need.live |= cell_bit(CELL_FLAGS);
	return need;
}

static bool add_need(struct op *op, const struct op *next)
{
	struct need need = need_before(next);
	bool grows = need.live & ~op->live || need.returned & ~op->returned;

	op->live |= need.live;
	op->returned |= need.returned;
	return grows;
}

static bool matters(const struct op *op)
{
	return op->kind >= OP_JUMP || op->cells & op->live || op->flags & OP_TESTS;
}

size_t code_slice(struct op *ops, size_t count)
{
	uint32_t *new_index = zalloc(count, sizeof(*new_index));
	size_t kept = 0;

	for (bool again = true; again;) {
		again = false;
		for (size_t i = count; i--;) {
			if (op_goes_on(&ops[i]) && i + 1 < count)
				again |= add_need(&ops[i], &ops[i + 1]);
			if (op_jumps(&ops[i]))
				again |= add_need(&ops[i], &ops[ops[i].number]);
		}
	}

	/* The last is always kept, so that every jump has somewhere to go. */
	for (size_t i = 0; i < count; i++) {
		new_index[i] = kept;
		if (matters(&ops[i]) || i + 1 == count)
			ops[kept++] = ops[i];
	}
	for (size_t i = 0; i < kept; i++) {
		if (op_jumps(&ops[i]))
			ops[i].number = (int32_t)new_index[ops[i].number];
	}
	free(new_index);
	return kept;
}
