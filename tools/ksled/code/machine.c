// SPDX-License-Identifier: GPL-2.0
/*
 * One step of a path. It may take ways that the call did not, but must never rule out the
 * one that it did: the place of the error is sure to be among those found only then.
 */
#include "machine.h"

static struct token token_of(enum fact fact, uint32_t index)
{
	return (struct token){ .fact = fact, .index = index };
}

/* A value that cannot become the result is not worth telling from others. */
static struct token made_by(const struct state *state, const struct op *op, unsigned int cell)
{
	return op->returned & cell_bit(cell) ? token_of(FACT_MAYBE, state->at) : (struct token){};
}

/* A value that may be the errno, though nothing tells where it was made. */
static const struct token unplaced = { .fact = FACT_MAYBE, .stale = true, .index = NO_OP };

static bool is_same(struct token a, struct token b)
{
	return a.fact == b.fact && a.index == b.index && !a.stale && !b.stale;
}

/* Does @when hold after a comparison of @a with @b, at a width of @bytes? */
static bool holds(unsigned int when, int64_t a, int64_t b, unsigned int bytes)
{
	unsigned int spare = 64 - 8 * bytes;
	uint64_t x = (uint64_t)a << spare, y = (uint64_t)b << spare;
	bool less = (int64_t)x < (int64_t)y, sign = (int64_t)(x - y) < 0;
	bool odd = __builtin_parity((uint8_t)((uint64_t)a - b));
	const bool outcomes[] = { less != sign, x < y, x == y, x <= y, sign, !odd, less, less || x == y };

	return outcomes[when / 2] != when % 2;
}

/* It is not the errno if the test would have gone the other way for that. */
static void learn(const struct machine *machine, struct state *state, unsigned int when, bool taken)
{
	const struct op *compare = &machine->ops[state->compared];
	struct token tested = state->cells[CELL_FLAGS];
	bool other = holds(when, -machine->error, compare->number, compare->bytes) != taken;

	for (struct token *cell = state->cells; cell < state->cells + NR_CELLS; cell++) {
		if (!is_same(*cell, tested))
			continue;
		if (other)
			*cell = (struct token){};
		else if (holds(when, 0, compare->number, compare->bytes) != taken)
			cell->failing = true;
	}
}

/* Can the condition of @op be @taken, or not? If so, @state is what is known then. */
static bool assume(const struct machine *machine, struct state *state, const struct op *op, bool taken)
{
	struct token tested = state->cells[CELL_FLAGS];
	const struct child *child;
	const struct op *compare;

	if (op->when >= WHEN_ALWAYS || state->compared == NO_OP)
		return taken || op->when != WHEN_ALWAYS;
	compare = &machine->ops[state->compared];

	switch (tested.fact) {
	case FACT_ERRNO:
		state->retested |= state->sealed == NO_OP;
		return holds(op->when, -machine->error, compare->number, compare->bytes) == taken;
	case FACT_CHILD:
		child = &machine->children[tested.index];
		if (compare->bytes == sizeof(uint64_t) ? tested.narrow : child->wide_only)
			return true;
		return holds(op->when, child->result, compare->number, compare->bytes) == taken;
	case FACT_MAYBE:
		learn(machine, state, op->when, taken);
		return true;
	default:
		return true;
	}
}

/* @cells get new values from the op that is next. Each differs from the op's other values. */
static void write_cells(struct state *state, const struct op *op, uint32_t cells, bool anything)
{
	bool several = __builtin_popcount(cells & op->returned) > 1;

	for (unsigned int cell = 0; cell < NR_CELLS; cell++) {
		struct token *token = &state->cells[cell];

		if (cells & cell_bit(cell))
			*token = anything && cell != CELL_FLAGS ? made_by(state, op, cell) : (struct token){};
		if (token->fact == FACT_MAYBE && token->index == state->at)
			token->stale |= several || !(cells & cell_bit(cell));
	}
	if (cells & cell_bit(CELL_FLAGS))
		state->compared = NO_OP;
}

static void unplace(struct state *state, const struct op *op, uint32_t cells)
{
	for (unsigned int cell = 0; cell < NR_CELLS; cell++) {
		if (cells & op->returned & cell_bit(cell) && cell != CELL_FLAGS)
			state->cells[cell] = unplaced;
	}
}

static void add_step(const struct machine *machine, struct steps *steps, struct state state, uint32_t to,
		     bool returned)
{
	uint32_t live = returned ? cell_bit(CELL_RAX) : machine->ops[state.at].live;

	/* Code does not run off its end, so a call there does not return. */
	if (!returned && to >= machine->nr_ops)
		return;
	for (unsigned int cell = 0; cell < NR_CELLS; cell++) {
		if (!(live & cell_bit(cell)))
			state.cells[cell] = (struct token){};
	}
	if (!(live & cell_bit(CELL_FLAGS)))
		state.compared = NO_OP;
	state.at = to;
	steps->list[steps->count++] = (struct step_taken){ state, returned };
}

static void end_call(const struct machine *machine, struct steps *steps, struct state state,
		     struct token result)
{
	const struct op *op = &machine->ops[state.at];

	write_cells(&state, op, CALLER_SAVED, false);
	/* Assembly may keep any register, or answer in it. */
	unplace(&state, op, CALLER_SAVED);
	state.cells[CELL_RAX] = result;
	add_step(machine, steps, state, state.at + 1, op->kind == OP_TAIL);
}

/*
 * A call of a selected function is the next child, or this is not the path. Any other has no
 * child of its own, but may go on to traced code by a jump, or may be an indirect call of that.
 */
static void step_call(const struct machine *machine, struct steps *steps, struct state state)
{
	const struct op *op = &machine->ops[state.at];
	const struct ksled_func *callee = ksled_trace_func(machine->trace, op->number);
	const struct child *child = state.child < machine->nr_children ? &machine->children[state.child] : NULL;
	struct token maybe = op->kind == OP_TAIL ? token_of(FACT_MAYBE, state.at) :
						   made_by(&state, op, CELL_RAX);
	bool indirect = op->flags & OP_INDIRECT;

	if (!machine->children || !callee || !(callee->flags & KSLED_FN_SELECTED)) {
		end_call(machine, steps, state, maybe);
		state.child++;
		if (child && (callee || indirect || machine->may_nest))
			steps->list[steps->count++] = (struct step_taken){ state };
	} else if (child && child->function == callee->id) {
		bool known = child->has_result && (int32_t)child->result != -machine->error;

		state.child++;
		end_call(machine, steps, state, known ? token_of(FACT_CHILD, state.child - 1) :
				child->no_errno ? (struct token){} : maybe);
	}
}

static void step_move(struct state *state, const struct op *op)
{
	struct token value = op->from == NO_CELL ? made_by(state, op, op->to) : state->cells[op->from];

	write_cells(state, op, op->cells, op->from == NO_CELL);
	/* A wide store also fills the next slot. */
	unplace(state, op, op->cells);
	value.narrow |= value.fact == FACT_CHILD && op->flags & OP_NARROW;
	state->cells[op->to] = value;
}

static void step_taken(const struct machine *machine, struct steps *steps, struct state state)
{
	const struct op *op = &machine->ops[state.at];
	struct state faulted = state;

	switch (op->kind) {
	case OP_SET:
		write_cells(&state, op, op->cells, false);
		if (op->number < 0)
			unplace(&state, op, op->cells & ~cell_bit(op->to));
		if (op->number == -machine->error)
			state.cells[op->to] = token_of(FACT_ERRNO, state.at);
		break;
	case OP_MOVE:
		step_move(&state, op);
		break;
	case OP_FAULT:
		write_cells(&faulted, op, (1U << NR_REGISTERS) - 1, true);
		add_step(machine, steps, faulted, op->number, false);
		write_cells(&state, op, op->cells, true);
		break;
	case OP_COMPUTE:
	case OP_CLEAR:
		write_cells(&state, op, op->cells, op->kind == OP_COMPUTE);
		break;
	case OP_COMPARE:
		state.cells[CELL_FLAGS] = state.cells[op->from];
		state.compared = state.cells[CELL_FLAGS].fact == FACT_OTHER ? NO_OP : state.at;
		break;
	case OP_JUMP:
		add_step(machine, steps, state, op->number, false);
		return;
	case OP_CALL:
	case OP_TAIL:
		step_call(machine, steps, state);
		return;
	case OP_RETURN:
		add_step(machine, steps, state, state.at, true);
		return;
	default:
		steps->lost |= op->kind == OP_UNKNOWN;
		return;
	}
	add_step(machine, steps, state, state.at + 1, false);
}

void machine_step(const struct machine *machine, const struct state *state, struct steps *steps)
{
	const struct op *op = &machine->ops[state->at];
	struct state next = *state;

	steps->count = 0;
	steps->lost = false;
	if (assume(machine, &next, op, true))
		step_taken(machine, steps, next);
	next = *state;
	if (assume(machine, &next, op, false))
		add_step(machine, steps, next, next.at + 1, false);
}

/* The function may have been given the errno. No op has made that one. */
struct state machine_start(const struct machine *machine)
{
	struct state state = { .compared = NO_OP, .sealed = NO_OP, .failed = NO_OP };

	for (unsigned int cell = 0; cell < NR_CELLS; cell++)
		state.cells[cell] = unplaced;
	state.cells[CELL_FLAGS] = (struct token){};
	return state;
}
