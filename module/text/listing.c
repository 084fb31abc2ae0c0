// SPDX-License-Identifier: GPL-2.0
/*
 * List the instructions of some functions, for userspace to work out where errors are made.
 *
 * Only the kernel can tell where the code that is loaded leads: it has the symbols, the
 * jump labels and the fixups. What an instruction does to registers is left to the reader.
 */
#include <linux/ctype.h>
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <asm/text-patching.h>

#include "base/kernel.h"
#include "landmarks.h"
#include "listing.h"

#define MAX_PARTS	8
#define KNOWN_BITS	10

/**
 * struct lister - one listing
 * @text: Whose code.
 * @marks: Its landmarks.
 * @first_function: The id of its first function.
 * @next: Where the next instruction goes.
 * @end: The end of the room for those.
 * @func: The index of the function that is being listed.
 * @parts: Its body, and then its cold parts.
 * @nr_parts: Their number.
 * @known: By a hash of the address, since looking up a symbol is slow.
 * @symbol: Room for a name.
 */
struct lister {
	struct ksled_text *text;
	struct ksled_landmarks marks;
	u32 first_function;
	struct ksled_instruction *next, *end;
	u32 func;
	struct ksled_cold_part parts[MAX_PARTS];
	u32 nr_parts;
	struct known_dest {
		unsigned long dest;
		u8 flags;
	} known[1 << KNOWN_BITS];
	char symbol[KSYM_SYMBOL_LEN];
};

/* A jump to the function's own entry is a call. */
static bool find_position(const struct lister *lister, unsigned long addr, u32 *position)
{
	u32 i;

	for (i = 0; i < lister->nr_parts; i++) {
		if (addr - lister->parts[i].addr >= lister->parts[i].size)
			continue;
		*position = i << KSLED_POSITION_PART_SHIFT | (addr - lister->parts[i].addr);
		return i || addr > lister->text->funcs[lister->func].entry;
	}
	return false;
}

static u8 flags_of_name(const char *name)
{
	size_t len = str_has_prefix(name, "__put_user_nocheck_") ?: str_has_prefix(name, "__put_user_");

	if (len && isdigit(name[len]))
		return KSLED_INSN_PUT_USER;
	/* The thunks that ITS makes at run time have no name. */
	return strstarts(name, "0x") || ksled_symbol_is_thunk(name) ? KSLED_INSN_INDIRECT : 0;
}

static u8 flags_of_dest(struct lister *lister, unsigned long dest)
{
	struct known_dest *known = &lister->known[hash_long(dest, KNOWN_BITS)];

	if (known->dest != dest) {
		sprint_symbol_no_offset(lister->symbol, dest);
		*known = (struct known_dest) { dest, flags_of_name(lister->symbol) };
	}
	return known->flags;
}

static void aim_at_function(struct lister *lister, struct ksled_instruction *out,
			    enum ksled_flow_kind kind, unsigned long dest)
{
	const struct ksled_text *text = lister->text;
	const struct ksled_text_func *callee;

	callee = ksled_text_contains(text, dest) ? ksled_text_func_at(text, dest) : NULL;
	out->kind = kind;
	out->target = callee ? lister->first_function + (callee - text->funcs) : 0;
	out->flags |= callee ? flags_of_name(text->strings + callee->name) : flags_of_dest(lister, dest);
	if (ksled_never_returns(dest))
		out->kind = KSLED_FLOW_END;
	else if (kind == KSLED_FLOW_TAIL && (within_module(dest, THIS_MODULE) ||
					     (callee && dest > max(callee->addr, callee->entry))))
		out->kind = KSLED_FLOW_UNKNOWN;
}

static void aim_jump(struct lister *lister, struct ksled_instruction *out, unsigned long dest)
{
	if (find_position(lister, dest, &out->target))
		out->kind = KSLED_FLOW_JUMP;
	else if (dest == ksled_return_thunk())
		out->kind = KSLED_FLOW_RETURN;
	else
		aim_at_function(lister, out, KSLED_FLOW_TAIL, dest);
}

static void keep_bytes(struct ksled_instruction *out, const u8 *bytes, u32 len)
{
	out->len = min_t(u32, len, sizeof(out->bytes));
	memcpy(out->bytes, bytes, out->len);
}

/* Returns false if it does nothing. */
static bool describe_landmark(struct lister *lister, struct ksled_instruction *out,
			      const struct ksled_insn *insn, const struct ksled_landmark *mark)
{
	switch (mark->kind) {
	case KSLED_LANDMARK_JUMP_LABEL:
		aim_jump(lister, out, mark->dest);
		out->flags |= KSLED_INSN_OR_NEXT;
		return true;
	case KSLED_LANDMARK_STATIC_CALL:
		out->kind = KSLED_FLOW_CALL;
		out->flags = KSLED_INSN_INDIRECT;
		return true;
	case KSLED_LANDMARK_STATIC_TAIL:
		out->kind = KSLED_FLOW_TAIL;
		out->flags = KSLED_INSN_INDIRECT | (insn->op == KSLED_OP_BRANCH ? KSLED_INSN_OR_NEXT : 0);
		return true;
	case KSLED_LANDMARK_FIXUP:
		out->kind = insn->op == KSLED_OP_PLAIN && find_position(lister, mark->dest, &out->target) ?
			    KSLED_FLOW_FAULT : KSLED_FLOW_UNKNOWN;
		keep_bytes(out, insn->bytes, insn->len);
		return true;
	default:
		return false;
	}
}

static bool describe(struct lister *lister, struct ksled_instruction *out,
		     const struct ksled_insn *insn)
{
	switch (insn->op) {
	case KSLED_OP_PLAIN:
		keep_bytes(out, insn->bytes, insn->len);
		break;
	case KSLED_OP_PADDING:
		return false;
	case KSLED_OP_TRAP:
		out->kind = KSLED_FLOW_END;
		break;
	case KSLED_OP_CALL:
		aim_at_function(lister, out, KSLED_FLOW_CALL, insn->dest);
		break;
	case KSLED_OP_BRANCH:
		/* Its displacement is four bytes after 0x0f, and otherwise one. */
		keep_bytes(out, insn->bytes, insn->len - (insn->len > 4 ? 4 : 1));
		out->flags = KSLED_INSN_OR_NEXT;
		fallthrough;
	case KSLED_OP_JUMP:
		aim_jump(lister, out, insn->dest);
		break;
	case KSLED_OP_INDIRECT:
		out->kind = KSLED_FLOW_TAIL;
		out->flags = KSLED_INSN_INDIRECT;
		break;
	case KSLED_OP_RETURN:
		out->kind = KSLED_FLOW_RETURN;
		break;
	default:
		out->kind = KSLED_FLOW_UNKNOWN;
	}
	return true;
}

static int list_one(void *data, const struct ksled_insn *insn, const struct ksled_landmark *mark)
{
	struct lister *lister = data;
	struct ksled_instruction out = { .function = lister->first_function + lister->func };

	if (!(mark ? describe_landmark(lister, &out, insn, mark) : describe(lister, &out, insn)))
		return 0;
	if (lister->next == lister->end)
		return -ENOSPC;
	find_position(lister, insn->addr, &out.position);
	*lister->next++ = out;
	return 0;
}

static int list_function(struct lister *lister)
{
	const struct ksled_text *text = lister->text;
	const struct ksled_text_func *func = &text->funcs[lister->func];
	const struct ksled_cold_part *part;
	int err;

	lister->parts[0] = (struct ksled_cold_part) { func->addr, func->size };
	lister->nr_parts = 1;
	for (part = text->colds; part < text->colds + text->nr_colds; part++)
		if (part->func == func && lister->nr_parts < MAX_PARTS)
			lister->parts[lister->nr_parts++] = *part;

	err = ksled_landmarks_visit(&lister->marks, func->entry + KSLED_SLED_BYTES, func->addr + func->size,
				    list_one, lister);
	for (part = lister->parts + 1; !err && part < lister->parts + lister->nr_parts; part++)
		err = ksled_landmarks_visit(&lister->marks, part->addr, part->addr + part->size, list_one,
					    lister);
	return err;
}

/* *@count is the room at @out, and becomes what is used of it. NULL stands for every function. */
int ksled_listing_make(struct ksled_text *text, const unsigned long *funcs, u32 first_function,
		       struct ksled_instruction *out, u32 *count)
{
	struct lister *lister;
	int err = text->gone ? -ESTALE : ksled_text_decode(text, funcs);

	lister = err ? NULL : kvzalloc(sizeof(*lister), GFP_KERNEL);
	if (!lister)
		return err ?: -ENOMEM;
	lister->text = text;
	lister->first_function = first_function;
	lister->next = out;
	lister->end = out + *count;

	err = ksled_landmarks_read(&lister->marks, &text->source);
	for (; !err && lister->func < text->nr_funcs; lister->func++)
		if ((!funcs || test_bit(lister->func, funcs)) && !text->funcs[lister->func].reason &&
		    !ksled_func_is_gone(text, lister->func))
			err = list_function(lister);
	*count = lister->next - out;
	ksled_landmarks_free(&lister->marks);
	kvfree(lister);
	return err;
}
