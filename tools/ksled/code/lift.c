// SPDX-License-Identifier: GPL-2.0
/*
 * Only moves, constants and comparisons with constants are understood. Any other instruction
 * is taken to put anything at all in what it writes, which is never wrong.
 *
 * A compiler keeps a result on the stack when it runs out of registers. Such a slot is followed
 * like a register, unless its address may have been given away.
 */
#include <Zydis/Decoder.h>
#include <Zydis/Register.h>
#include <sys/param.h>

#include "lift.h"

#define DEPTH_UNSEEN	INT32_MIN
#define DEPTH_UNKNOWN	INT32_MAX
/* Constants beyond these may be addresses. */
#define MIN_CONSTANT	(-4096)
#define MAX_CONSTANT	(1 << 24)
#define FLAGS		(1U << CELL_FLAGS)

/* How far %rsp and, if it is the frame pointer, %rbp are below the return address. */
struct depth {
	int32_t sp, bp;
};

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	bool valid;
	struct depth depth;
};

/**
 * struct lifter - one function
 * @list: Its instructions.
 * @decoded: The same.
 * @count: Their number.
 * @slots: Where each slot that has a cell is, from the return address.
 * @nr_slots: Their number.
 * @escaped: The lowest place in the frame whose address is taken.
 */
struct lifter {
	const struct ksled_instruction *list;
	struct decoded *decoded;
	size_t count;
	int64_t slots[NR_CELLS - NR_REGISTERS];
	size_t nr_slots;
	int64_t escaped;
};

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

/* A jump to padding leads to the instruction after that. Returns the count if there is none. */
static size_t index_of(const struct lifter *lifter, uint32_t position)
{
	size_t low = 0, high = lifter->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lifter->list[middle].position < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int32_t deeper(int32_t depth, int64_t bytes)
{
	return depth == DEPTH_UNKNOWN || llabs(bytes) > UINT16_MAX ? DEPTH_UNKNOWN : depth + (int32_t)bytes;
}

static struct depth depth_after(const struct decoded *d)
{
	const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];
	ZydisMnemonic name = d->insn.mnemonic;
	struct depth depth = d->depth;

	if (!d->valid || !d->insn.operand_count || d->insn.meta.category == ZYDIS_CATEGORY_CALL)
		return depth;
	if (name == ZYDIS_MNEMONIC_PUSH || name == ZYDIS_MNEMONIC_PUSHFQ)
		return (struct depth){ deeper(depth.sp, 8), depth.bp };
	if (name == ZYDIS_MNEMONIC_LEAVE)
		return (struct depth){ deeper(depth.bp, -8), DEPTH_UNKNOWN };
	if (name == ZYDIS_MNEMONIC_POP || name == ZYDIS_MNEMONIC_POPFQ)
		depth.sp = deeper(depth.sp, -8);
	if (!(to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    to->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
		return depth;

	if (ZydisRegisterGetLargestEnclosing(d->insn.machine_mode, to->reg.value) == ZYDIS_REGISTER_RBP)
		depth.bp = name == ZYDIS_MNEMONIC_MOV && is_register(from, ZYDIS_REGISTER_RSP) &&
			   depth.sp == 8 ? depth.sp : DEPTH_UNKNOWN;
	if (!is_register(to, ZYDIS_REGISTER_RSP))
		return depth;
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && name == ZYDIS_MNEMONIC_SUB)
		depth.sp = deeper(depth.sp, from->imm.value.s);
	else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && name == ZYDIS_MNEMONIC_ADD)
		depth.sp = deeper(depth.sp, -from->imm.value.s);
	else if (name == ZYDIS_MNEMONIC_LEA && from->mem.base == ZYDIS_REGISTER_RBP && !from->mem.index)
		depth.sp = deeper(depth.bp, -from->mem.disp.value);
	else
		depth.sp = DEPTH_UNKNOWN;
	return depth;
}

/* Two paths that disagree leave it unknown. Returns whether it has changed. */
static bool merge_depth(struct depth *known, struct depth other)
{
	struct depth before = *known;

	if (before.sp == DEPTH_UNSEEN)
		*known = other;
	known->sp = known->sp == other.sp ? other.sp : DEPTH_UNKNOWN;
	known->bp = known->bp == other.bp ? other.bp : DEPTH_UNKNOWN;
	return known->sp != before.sp || known->bp != before.bp;
}

static void find_depths(struct lifter *lifter, const struct op *ops)
{
	struct decoded *decoded = lifter->decoded;

	decoded[0].depth = (struct depth){ 0, DEPTH_UNKNOWN };
	for (bool again = true; again;) {
		again = false;
		for (size_t i = 0; i < lifter->count; i++) {
			struct depth after;

			if (decoded[i].depth.sp == DEPTH_UNSEEN)
				continue;
			after = depth_after(&decoded[i]);
			if (op_goes_on(&ops[i]) && i + 1 < lifter->count)
				merge_depth(&decoded[i + 1].depth, after);
			if (op_jumps(&ops[i]) && merge_depth(&decoded[ops[i].number].depth, after))
				again |= (size_t)ops[i].number <= i;
		}
	}
}

/* Is it memory in the frame? If so, *@place is where, or INT64_MIN if that is not known. */
static bool is_in_frame(const struct decoded *d, const ZydisDecodedOperand *operand, int64_t *place)
{
	bool by_sp = operand->mem.base == ZYDIS_REGISTER_RSP;
	int32_t depth = by_sp ? d->depth.sp : d->depth.bp;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
	    !(by_sp || (operand->mem.base == ZYDIS_REGISTER_RBP && depth != DEPTH_UNKNOWN)))
		return false;
	*place = depth == DEPTH_UNKNOWN ? INT64_MIN : operand->mem.disp.value - depth;
	return true;
}

static void find_escapes(struct lifter *lifter, const struct decoded *d)
{
	for (int n = 0; n < d->insn.operand_count_visible; n++) {
		const ZydisDecodedOperand *operand = &d->operands[n];
		int64_t place;

		if (is_register(&d->operands[0], ZYDIS_REGISTER_RSP) ||
		    (is_register(&d->operands[0], ZYDIS_REGISTER_RBP) && depth_after(d).bp != DEPTH_UNKNOWN))
			return;
		if (is_register(operand, ZYDIS_REGISTER_RSP))
			place = d->depth.sp == DEPTH_UNKNOWN ? INT64_MIN : -d->depth.sp;
		else if (!is_in_frame(d, operand, &place) ||
			 (d->insn.mnemonic != ZYDIS_MNEMONIC_LEA && !operand->mem.index && place != INT64_MIN))
			continue;
		lifter->escaped = MIN(lifter->escaped, place);
	}
}

static unsigned int register_cell(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15 || whole == ZYDIS_REGISTER_RSP)
		return NO_CELL;
	return whole - ZYDIS_REGISTER_RAX;
}

/* The cell that @operand is the low end of. With @create, a slot gets one if any is left. */
static unsigned int cell_of(struct lifter *lifter, const struct decoded *d,
			    const ZydisDecodedOperand *operand, bool create)
{
	int64_t place;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH ?
		       NO_CELL : register_cell(operand->reg.value);
	if (!is_in_frame(d, operand, &place) || place >= lifter->escaped || place == INT64_MIN)
		return NO_CELL;
	for (size_t i = 0; i < lifter->nr_slots; i++) {
		if (lifter->slots[i] == place)
			return NR_REGISTERS + i;
	}
	if (!create || lifter->nr_slots == ARRAY_SIZE(lifter->slots))
		return NO_CELL;
	lifter->slots[lifter->nr_slots] = place;
	return NR_REGISTERS + lifter->nr_slots++;
}

/* A result is in the first four bytes of its slot. A write to the other four leaves it be. */
static uint32_t cells_written(const struct lifter *lifter, const struct decoded *d)
{
	uint32_t cells = 0;

	for (int n = 0; n < d->insn.operand_count; n++) {
		const ZydisDecodedOperand *operand = &d->operands[n];
		int64_t place;

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			cells |= ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_FLAGS ? FLAGS :
				 cell_bit(register_cell(operand->reg.value));
		if (!is_in_frame(d, operand, &place) || place == INT64_MIN)
			continue;
		for (size_t i = 0; i < lifter->nr_slots; i++) {
			if (place < lifter->slots[i] + 4 && lifter->slots[i] < place + operand->size / 8)
				cells |= cell_bit(NR_REGISTERS + i);
		}
	}
	return cells;
}

static bool is_move(const struct decoded *d)
{
	ZydisMnemonic name = d->insn.mnemonic;

	return (name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_MOVSXD || name == ZYDIS_MNEMONIC_CDQE ||
		d->insn.meta.category == ZYDIS_CATEGORY_CMOV) &&
	       d->operands[0].size >= 32 && d->operands[0].size <= 64;
}

/* The constant as its instruction sees it, if it is one that may be stored. */
static bool constant_of(const struct decoded *d, int32_t *number)
{
	const ZydisDecodedOperand *operand = &d->operands[1];
	unsigned int spare = 64 - MIN(MAX(d->operands[0].size, 8), 64);
	int64_t value = (int64_t)(operand->imm.value.u << spare) >> spare;

	if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || value < MIN_CONSTANT || value > MAX_CONSTANT)
		return false;
	*number = (int32_t)value;
	return true;
}

static void lift_move(struct lifter *lifter, struct op *op, const struct decoded *d)
{
	const ZydisDecodedOperand *from = &d->operands[1];
	int64_t place;

	op->to = cell_of(lifter, d, &d->operands[0], false);
	if (op->to == NO_CELL)
		return;
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		/* Either half of a wide constant can be an errno. */
		op->kind = constant_of(d, &op->number) ? OP_SET : d->operands[0].size == 32 ? OP_CLEAR :
											      OP_COMPUTE;
		return;
	}
	op->kind = OP_MOVE;
	op->from = cell_of(lifter, d, from, false);
	op->flags |= from->size < 64 || op->to >= NR_REGISTERS ? OP_NARROW : 0;
	if (op->from == NO_CELL && is_in_frame(d, from, &place))
		op->flags |= OP_VAGUE;
	if (d->insn.meta.category == ZYDIS_CATEGORY_CMOV)
		op->when = d->insn.opcode & 0xf;
}

static bool has_twin_operands(const struct decoded *d)
{
	return d->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       is_register(&d->operands[1], d->operands[0].reg.value);
}

static bool makes_no_errno(const struct decoded *d)
{
	ZydisMnemonic name = d->insn.mnemonic;

	return name == ZYDIS_MNEMONIC_MOVZX || d->insn.meta.category == ZYDIS_CATEGORY_SETCC ||
	       (name == ZYDIS_MNEMONIC_SHR && d->operands[0].size == 32 &&
		d->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) ||
	       (name == ZYDIS_MNEMONIC_XOR && has_twin_operands(d)) ||
	       (name == ZYDIS_MNEMONIC_AND && d->operands[0].size >= 32 &&
		d->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && (int32_t)d->operands[1].imm.value.s >= 0);
}

static void lift_plain(struct lifter *lifter, struct op *op, const struct decoded *d)
{
	ZydisMnemonic name = d->insn.mnemonic;

	op->cells = cells_written(lifter, d);
	if (op->kind == OP_FAULT)
		return;
	if (d->insn.meta.category == ZYDIS_CATEGORY_CALL) {
		op->kind = OP_CALL;
		op->flags = OP_INDIRECT;
	} else if (is_move(d)) {
		lift_move(lifter, op, d);
	} else if ((name == ZYDIS_MNEMONIC_TEST && has_twin_operands(d)) ||
		   (name == ZYDIS_MNEMONIC_CMP && constant_of(d, &op->number))) {
		op->from = cell_of(lifter, d, &d->operands[0], false);
		op->bytes = d->operands[0].size / 8;
		op->kind = op->from == NO_CELL ? OP_COMPUTE : OP_COMPARE;
	} else if (makes_no_errno(d)) {
		op->kind = OP_CLEAR;
		op->flags = d->insn.meta.category == ZYDIS_CATEGORY_SETCC ? OP_TESTS : 0;
	}
}

/* The last byte of a conditional jump's opcode has its condition, but for loop and jrcxz. */
static uint8_t condition_of(const struct ksled_instruction *in)
{
	if (!(in->flags & KSLED_INSN_OR_NEXT))
		return WHEN_ALWAYS;
	return in->len && in->bytes[in->len - 1] < 0x90 ? in->bytes[in->len - 1] & 0xf : WHEN_PERHAPS;
}

/* Where it leads. What it does to cells needs the depths, which need this. */
static void lift_flow(struct lifter *lifter, struct op *op, size_t index, const ZydisDecoder *decoder)
{
	static const uint8_t kinds[] = {
		[KSLED_FLOW_NEXT] = OP_COMPUTE, [KSLED_FLOW_JUMP] = OP_JUMP, [KSLED_FLOW_FAULT] = OP_FAULT,
		[KSLED_FLOW_CALL] = OP_CALL, [KSLED_FLOW_TAIL] = OP_TAIL, [KSLED_FLOW_RETURN] = OP_RETURN,
		[KSLED_FLOW_END] = OP_END,
	};
	const struct ksled_instruction *in = &lifter->list[index];
	struct decoded *d = &lifter->decoded[index];

	*op = (struct op) {
		.position = in->position,
		.number = (int32_t)in->target,
		.kind = in->kind < ARRAY_SIZE(kinds) ? kinds[in->kind] : OP_UNKNOWN,
		.when = condition_of(in),
		.to = NO_CELL,
		.from = NO_CELL,
		.flags = in->flags & KSLED_INSN_INDIRECT ? OP_INDIRECT : 0,
	};
	d->depth.sp = DEPTH_UNSEEN;
	d->valid = false;
	if (op->kind == OP_COMPUTE || op->kind == OP_FAULT) {
		d->valid = ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, in->bytes, in->len, &d->insn,
							       d->operands));
		op->kind = d->valid ? op->kind : OP_UNKNOWN;
	}
	if (op_jumps(op)) {
		op->number = (int32_t)index_of(lifter, in->target);
		op->kind = (size_t)op->number < lifter->count ? op->kind : OP_UNKNOWN;
	}
}

uint32_t code_lift(struct op *ops, const struct ksled_instruction *list, size_t count)
{
	struct lifter lifter = { list, must(reallocarray(NULL, count, sizeof(struct decoded))), count };
	uint32_t frame_bytes = 0;
	bool unreached = false;
	ZydisDecoder decoder;
	struct decoded *d;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t i = 0; i < count; i++)
		lift_flow(&lifter, &ops[i], i, &decoder);
	find_depths(&lifter, ops);

	for (d = lifter.decoded; d < lifter.decoded + count; d++) {
		unreached |= d->valid && d->depth.sp == DEPTH_UNSEEN;
		d->valid &= d->depth.sp != DEPTH_UNSEEN;
		if (d->valid)
			find_escapes(&lifter, d);
	}
	for (d = lifter.decoded; d < lifter.decoded + count; d++) {
		/* Slots are few, and an error is mostly an int. */
		if (d->valid && is_move(d) && d->operands[1].size == 32)
			cell_of(&lifter, d, &d->operands[1], true);
	}
	for (d = lifter.decoded; d < lifter.decoded + count; d++) {
		if (d->valid && is_move(d))
			cell_of(&lifter, d, &d->operands[1], true);
	}

	for (size_t i = 0; i < count; i++) {
		d = &lifter.decoded[i];
		if (d->valid)
			lift_plain(&lifter, &ops[i], d);
		/* With a frame still there, or code that nothing else leads to, it goes through a table. */
		if (ops[i].kind == OP_TAIL && ((d->depth.sp && d->depth.sp != DEPTH_UNKNOWN) ||
					       (unreached && ops[i].flags & OP_INDIRECT)))
			ops[i].kind = OP_UNKNOWN;
		if (ops[i].kind == OP_CALL && list[i].flags & KSLED_INSN_PUT_USER) {
			ops[i].kind = OP_COMPUTE;
			ops[i].number = 0;
			ops[i].cells = cell_bit(register_cell(ZYDIS_REGISTER_RCX)) |
				       cell_bit(register_cell(ZYDIS_REGISTER_RBX)) | FLAGS;
		}
		if (ops[i].kind != OP_CALL || d->depth.sp == DEPTH_UNSEEN)
			continue;
		ops[i].cells = CALLER_SAVED;
		frame_bytes = d->depth.sp == DEPTH_UNKNOWN ? FRAME_UNKNOWN :
			      MAX(frame_bytes, d->depth.sp + (uint32_t)sizeof(uint64_t));
	}
	free(lifter.decoded);
	return frame_bytes;
}
