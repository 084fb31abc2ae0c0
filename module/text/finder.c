// SPDX-License-Identifier: GPL-2.0
/*
 * Find the sleds of each function: its ways out, and the nops that its source lists.
 *
 * The kernel does not keep a module's .return_sites, and has no list of tail
 * calls at all, so each function is decoded from start to end. A jump that stays
 * inside the function is part of its flow. Any other jump is a way out.
 *
 * A cold part belongs to the function that jumps into it, and is decoded after
 * that. Its name cannot tell whose it is, because two static functions can share one.
 */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "arch/x86/encode.h"
#include "arch/x86/quick.h"
#include "base/kernel.h"
#include "base/stage.h"
#include "base/util.h"
#include "finder.h"
#include "flow.h"
#include "landmarks.h"
#include "text.h"
#include "walk.h"

#define MAX_COLD_PARTS	7
#define OUTSIDE_BITS	8
/* The instructions that sleds.S puts around the nop of an event. They are not the function's own. */
#define EVENT_INSNS	6

/* What a jump out of the text was found to reach. Looking up a symbol is slow, so it is kept. */
struct outside {
	unsigned long dest;
	u32 name;
	u8 kind;
	u8 via;
};

/**
 * struct finder - the search of one text
 * @text: It gets the sleds.
 * @stage: Counts the work.
 * @marks: The landmarks of @text.
 * @walk: For looking at indirect jumps.
 * @outside: A cache, by a hash of the address.
 * @symbol: Room for a name, which is too long for the stack.
 * @func: The function that is being read. The members from here on are about that.
 * @flow: Its instructions so far.
 * @colds: The cold parts that it has been seen to jump into.
 * @nr_colds: Their number.
 * @in_cold: One of those is being decoded.
 * @tail_sled: An XRay sled that stands for the tail call that comes next, or 0.
 * @copy: Of the part that is being decoded.
 * @copy_room: The bytes allocated for that.
 */
struct finder {
	struct ksled_text *text;
	struct ksled_stage *stage;
	struct ksled_landmarks marks;
	struct ksled_walk walk;
	struct outside outside[1 << OUTSIDE_BITS];
	char symbol[KSYM_SYMBOL_LEN];
	struct ksled_text_func *func;
	struct ksled_flow flow;
	struct ksled_cold_part *colds[MAX_COLD_PARTS];
	u32 nr_colds;
	bool in_cold;
	unsigned long tail_sled;
	u8 *copy;
	u32 copy_room;
};

/*
 * Does a jump to @dest stay inside the function? One to its own entry does not: that
 * is a tail call. One into a cold part that has no function yet makes it this one's.
 */
static bool finder_reach(struct finder *finder, unsigned long dest)
{
	struct ksled_text_func *func = finder->func;
	struct ksled_cold_part *cold;

	if (dest - func->addr < func->size)
		return dest > func->entry;
	cold = ksled_text_cold_at(finder->text, dest);
	if (cold && !cold->func && finder->nr_colds < MAX_COLD_PARTS) {
		cold->func = func;
		finder->colds[finder->nr_colds++] = cold;
	}
	return cold && cold->func == func;
}

static int finder_name_outside(struct finder *finder, struct ksled_text_sled *sled)
{
	struct outside *known = &finder->outside[hash_long(sled->dest, OUTSIDE_BITS)];
	char *name = finder->symbol;
	bool indirect;
	int at = 0;

	if (known->dest != sled->dest) {
		sprint_symbol_no_offset(name, sled->dest);
		*strchrnul(name, ' ') = '\0';

		/* The thunks that ITS makes at run time have no name. */
		indirect = strstarts(name, "0x") || ksled_symbol_is_thunk(name);
		if (!indirect)
			at = ksled_text_add_string(finder->text, name);
		if (at < 0)
			return at;
		known->dest = sled->dest;
		known->name = at;
		known->kind = indirect ? KSLED_SLED_INDIRECT : KSLED_SLED_LEAVE;
		known->via = indirect ? ksled_via_of_thunk(name) : KSLED_VIA_NONE;
	}
	sled->via = known->via;
	sled->kind = known->kind;
	sled->dest_name = known->name;
	return 0;
}

static int finder_classify_jump(struct finder *finder, struct ksled_text_sled *sled)
{
	struct ksled_text_func *callee;

	if (sled->dest == ksled_return_thunk()) {
		sled->kind = KSLED_SLED_RETURN;
		sled->dest = 0;
		return 0;
	}
	if (!ksled_text_contains(finder->text, sled->dest))
		return finder_name_outside(finder, sled);

	/* Nothing can be said of a jump into the middle of other code. */
	callee = ksled_text_func_at(finder->text, sled->dest);
	if (!callee || sled->dest > max(callee->addr, callee->entry)) {
		sled->kind = KSLED_SLED_OPAQUE;
		return 0;
	}
	if (ksled_symbol_is_thunk(finder->text->strings + callee->name)) {
		sled->kind = KSLED_SLED_INDIRECT;
		sled->via = ksled_via_of_thunk(finder->text->strings + callee->name);
		return 0;
	}
	/* The callee may yet turn out to be untraceable. finder_settle() sees to that. */
	sled->kind = KSLED_SLED_TAIL;
	sled->callee = callee - finder->text->funcs;
	sled->dest_name = callee->name;
	return 0;
}

static struct ksled_text_sled *finder_new_sled(struct finder *finder, unsigned long addr, u8 kind)
{
	struct ksled_text *text = finder->text;
	struct ksled_text_sled *sled;

	sled = ksled_text_add_sled(text, addr, finder->func - text->funcs, kind);
	if (sled && finder->in_cold)
		sled->flags = KSLED_SLED_COLD;
	return sled;
}

/* What gets patched is the nop at @addr, and its stub goes on to the instruction after it. */
static void sled_use_nop(struct ksled_text_sled *sled, unsigned long addr)
{
	sled->addr = addr;
	sled->dest = addr + sizeof(ksled_nop);
	sled->len = sizeof(ksled_nop);
	memcpy(sled->bytes, ksled_nop, sizeof(ksled_nop));
}

/* Make a sled of an indirect jump whose target a stub can see. finder_check_indirect() may undo it. */
static void finder_try_indirect(struct finder *finder, struct ksled_text_sled *sled,
				const struct ksled_insn *insn)
{
	sled->before_indirect = finder->tail_sled;
	if (insn->op == KSLED_OP_INDIRECT)
		sled->via = ksled_via_of_jump(insn);
	if (!sled->via)
		return;

	sled->kind = KSLED_SLED_LEAVE;
	/* A jump to the thunk of a high register has a prefix, which can stay as it is. */
	if (insn->op == KSLED_OP_JUMP && insn->len > KSLED_SLED_BYTES)
		sled->addr += insn->len - KSLED_SLED_BYTES;
	if (insn->op == KSLED_OP_INDIRECT || sled->addr != insn->addr)
		sled->len = KSLED_SLED_BYTES;
	memcpy(sled->bytes, insn->bytes + (sled->addr - insn->addr), sled->len);
}

/* Note a way out. A @kind of 0 is a direct jump, whose target decides what it is. */
static int finder_add_exit(struct finder *finder, const struct ksled_insn *insn, u8 kind)
{
	struct ksled_text_sled *sled;
	int err = 0;

	if (finder->func->reason)
		return 0;
	sled = finder_new_sled(finder, insn->addr, kind);
	if (!sled)
		return -ENOMEM;
	sled->len = ksled_patchable_len(insn);
	memcpy(sled->bytes, insn->bytes, sled->len);
	if (!kind) {
		sled->dest = insn->dest;
		err = finder_classify_jump(finder, sled);
	}
	if (sled->kind == KSLED_SLED_INDIRECT)
		finder_try_indirect(finder, sled, insn);

	/* With a nop before it, even a short or an indirect jump can be recorded. */
	if (finder->tail_sled) {
		unsigned long thunk = sled->dest;

		sled_use_nop(sled, finder->tail_sled);
		if (sled->via)
			sled->dest = thunk;
		sled->kind = sled->callee == KSLED_NO_FUNC ? KSLED_SLED_LEAVE : KSLED_SLED_TAIL;
	}
	return err;
}

/* A static call can be patched, for the kernel overwrites whatever jump it finds there. */
static int finder_add_foreign(struct finder *finder, const struct ksled_insn *insn, bool is_static)
{
	struct ksled_text *text = finder->text;
	u32 index = text->nr_sleds;
	int err = finder_add_exit(finder, insn, KSLED_SLED_FOREIGN);

	if (index < text->nr_sleds && text->sleds[index].kind == KSLED_SLED_FOREIGN && !is_static)
		text->sleds[index].len = 0;
	return err;
}

/*
 * Code that runs into the next function is never reached. If it had a sled just there, its
 * word in the shadow would be too close to that function's.
 */
static bool ends_at_an_entry(const struct finder *finder, unsigned long end)
{
	const struct ksled_text_func *next = ksled_text_func_at(finder->text, end);

	return next && next->entry == end;
}

/* Note a nop that @mark lists. If it is no nop it is passed over, unless it is the entry. */
static int finder_add_nop(struct finder *finder, const struct ksled_insn *insn,
			  const struct ksled_landmark *mark)
{
	struct ksled_text_func *func = finder->func;
	struct ksled_text_sled *sled;
	u8 kind;

	if (insn->len != sizeof(ksled_nop) || memcmp(insn->bytes, ksled_nop, sizeof(ksled_nop)))
		return insn->addr == func->entry ? -EILSEQ : 0;

	switch (mark->kind) {
	case KSLED_LANDMARK_TAIL_SLED:
		finder->tail_sled = insn->addr;
		return 0;
	case KSLED_LANDMARK_ENTRY_SLED:
		if (insn->addr != func->entry)
			return 0;
		kind = KSLED_SLED_ENTRY;
		break;
	case KSLED_LANDMARK_BLOCK_SLED:
		kind = KSLED_SLED_BLOCK;
		break;
	default:
		kind = mark->kind == KSLED_LANDMARK_TYPED_SLED ? KSLED_SLED_TYPED :
								 KSLED_SLED_CUSTOM;
		func->instructions -= EVENT_INSNS;
	}
	/* Blocks can be counted in a function that has no entry. */
	if (func->reason && (kind != KSLED_SLED_BLOCK || func->reason == KSLED_REASON_NEVER))
		return 0;
	if (insn->left == insn->len && ends_at_an_entry(finder, insn->addr + insn->len))
		return kind == KSLED_SLED_ENTRY ? -EILSEQ : 0;

	sled = finder_new_sled(finder, insn->addr, kind);
	if (!sled)
		return -ENOMEM;
	sled_use_nop(sled, insn->addr);
	sled->block = mark->dest;
	return 0;
}

/*
 * An instruction that the kernel rewrites, such as a jump label, or that can fault.
 * Its present bytes say nothing of where it may go, so only its landmark counts. If
 * it can leave the function, that is a way out which belongs to the kernel.
 */
static int finder_step_landmark(struct finder *finder, const struct ksled_insn *insn,
				const struct ksled_landmark *mark)
{
	bool goes_on = insn->len < insn->left;
	unsigned long branch = 0;
	int err = 0;

	if (mark->kind >= KSLED_LANDMARK_ENTRY_SLED)
		return finder_add_nop(finder, insn, mark) ?:
		       ksled_flow_add(&finder->flow, insn->addr, goes_on, 0);

	finder->func->instructions++;
	if (mark->dest && finder_reach(finder, mark->dest))
		branch = mark->dest;
	else if (mark->dest || mark->kind == KSLED_LANDMARK_STATIC_TAIL)
		err = finder_add_foreign(finder, insn, mark->kind == KSLED_LANDMARK_STATIC_TAIL);
	if (mark->kind == KSLED_LANDMARK_STATIC_TAIL && insn->op != KSLED_OP_BRANCH)
		goes_on = false;
	return err ?: ksled_flow_add(&finder->flow, insn->addr, goes_on, branch);
}

static int finder_step(struct finder *finder, const struct ksled_insn *insn)
{
	bool goes_on = insn->len < insn->left;
	unsigned long branch = 0;
	enum ksled_op op = insn->op;
	int err = 0;

	finder->func->instructions += op != KSLED_OP_PADDING;
	switch (op) {
	case KSLED_OP_JUMP:
	case KSLED_OP_BRANCH:
		if (finder_reach(finder, insn->dest))
			branch = insn->dest;
		else
			err = finder_add_exit(finder, insn, 0);
		break;
	case KSLED_OP_INDIRECT:
		err = finder_add_exit(finder, insn, KSLED_SLED_INDIRECT);
		break;
	case KSLED_OP_RETURN:
		err = finder_add_exit(finder, insn, KSLED_SLED_RETURN);
		break;
	case KSLED_OP_OTHER_RETURN:
		err = finder_add_exit(finder, insn, KSLED_SLED_OPAQUE);
		break;
	default:
		break;
	}

	if (op == KSLED_OP_CALL ? ksled_never_returns(insn->dest) :
	    op > KSLED_OP_PADDING && op != KSLED_OP_BRANCH)
		goes_on = false;
	return err ?: ksled_flow_add(&finder->flow, insn->addr, goes_on, branch);
}

/* Returns -EILSEQ if the bytes from @start are not instructions that finish at @end. */
static int finder_decode(struct finder *finder, unsigned long start, unsigned long end)
{
	const struct ksled_landmark *mark = ksled_landmarks_from(&finder->marks, start);
	struct ksled_insn insn;
	unsigned int skipped;
	u8 *copy;
	int err;

	if (start == end)
		return ends_at_an_entry(finder, end) ? -EILSEQ : 0;
	copy = ksled_grow(finder->copy, 0, end - start + KSLED_QUICK_BYTES, &finder->copy_room, 1);
	if (!copy)
		return -ENOMEM;
	finder->copy = copy;
	ksled_code_read(copy, start, end - start);
	memset(copy + (end - start), 0, KSLED_QUICK_BYTES);
	finder->stage->bytes += end - start;

	for (insn.addr = start; insn.addr < end; insn.addr += insn.len) {
		while (mark->addr < insn.addr)
			mark++;
		/* The last instruction is never skipped. */
		insn.addr += ksled_quick_skip(copy + (insn.addr - start), min(mark->addr, end - 1) - insn.addr,
					      &skipped);
		finder->func->instructions += skipped;
		finder->stage->instructions += skipped + 1;

		insn.bytes = copy + (insn.addr - start);
		insn.left = end - insn.addr;
		err = ksled_decode(&insn);
		if (err)
			return err;
		err = mark->addr == insn.addr ? finder_step_landmark(finder, &insn, mark) :
						finder_step(finder, &insn);
		if (err)
			return err;
		/* The kernel can put a fence between a tail call's nop and its jump. */
		if (insn.op > KSLED_OP_PADDING)
			finder->tail_sled = 0;
	}
	return 0;
}

static const struct ksled_landmarks *finder_landmarks(struct ksled_walk *walk, unsigned long addr)
{
	return &container_of(walk, struct finder, walk)->marks;
}

static bool finder_is_inside(struct ksled_walk *walk, unsigned long addr)
{
	const struct finder *finder = container_of(walk, struct finder, walk);

	return ksled_text_func_running(finder->text, addr) == finder->func;
}

/* What looks like its padding may be where another jump goes, and it may be no tail call. */
static void finder_check_indirect(struct finder *finder, struct ksled_text_sled *sled)
{
	if (ksled_flow_jumps_into(&finder->flow, sled->addr, sled->len) ||
	    !(finder->func->jumps_are_calls ||
	      ksled_walk_has_no_frame_at(&finder->walk, finder->func->entry + KSLED_SLED_BYTES,
					 sled->addr))) {
		sled->kind = KSLED_SLED_INDIRECT;
		sled->via = KSLED_VIA_NONE;
	}
}

static int finder_read_func(struct finder *finder, struct ksled_text_func *func)
{
	unsigned long body = func->entry ? func->entry + KSLED_SLED_BYTES : func->addr;
	u32 i, first_sled = finder->text->nr_sleds;
	struct ksled_text_sled *sled;
	int err;

	func->instructions = 0;
	finder->func = func;
	finder->nr_colds = 0;
	finder->in_cold = false;
	finder->tail_sled = 0;
	ksled_flow_reset(&finder->flow);

	/* An XRay entry is a sled to be found. Any other entry is ftrace's, and is left out. */
	err = finder_decode(finder, func->flags & KSLED_FUNC_XRAY ? func->entry : body,
			    func->addr + func->size);
	finder->in_cold = true;
	for (i = 0; i < finder->nr_colds && !err; i++)
		err = finder_decode(finder, finder->colds[i]->addr,
				    finder->colds[i]->addr + finder->colds[i]->size);

	if (err == -EILSEQ) {
		finder->text->nr_sleds = first_sled;
		func->instructions = 0;
		func->reason = func->reason ?: KSLED_REASON_UNDECODABLE;
		return 0;
	}
	if (err)
		return err;
	if (ksled_flow_has_cycle(&finder->flow, body))
		func->flags |= KSLED_FUNC_LOOP;

	ksled_for_each_sled_from(sled, finder->text, first_sled)
		if (sled->via && !sled->before_indirect)
			finder_check_indirect(finder, sled);
	return 0;
}

/*
 * Give @sled its final kind, now that it is known which functions can be traced.
 * A sled that is never to be patched is left with a length of 0.
 */
static void finder_settle(struct ksled_text *text, struct ksled_text_sled *sled)
{
	u8 reason = sled->callee == KSLED_NO_FUNC ? 0 : text->funcs[sled->callee].reason;

	if (reason) {
		sled->kind = KSLED_SLED_LEAVE;
		sled->callee = KSLED_NO_FUNC;
	}

	switch (sled->kind) {
	case KSLED_SLED_TAIL:
		if (!sled->len)
			sled->kind = KSLED_SLED_SHORT_TAIL;
		break;
	case KSLED_SLED_RETURN:
	case KSLED_SLED_LEAVE:
		if (!sled->len)
			sled->kind = KSLED_SLED_OPAQUE;
		break;
	case KSLED_SLED_BLOCK:
		text->funcs[sled->func].has_blocks = true;
		break;
	case KSLED_SLED_INDIRECT:
	case KSLED_SLED_OPAQUE:
		sled->len = 0;
	}
	/*
	 * After a function that changes the context, the exit would be paired with another
	 * entry. And a wrapper could overwrite the register of a jump that it knows nothing of.
	 */
	if ((sled->kind == KSLED_SLED_LEAVE || sled->kind == KSLED_SLED_FOREIGN) && sled->len &&
	    reason != KSLED_REASON_CONTEXT && (sled->via || !sled->before_indirect))
		sled->flags |= KSLED_SLED_EXACT;
}

static int finder_read_one(struct finder *finder, u32 func)
{
	int err;

	ksled_kprobes_lock();
	err = finder_read_func(finder, &finder->text->funcs[func]);
	ksled_kprobes_unlock();
	cond_resched();
	return err ?: finder->text->nr_sleds > finder->text->max_sleds ? -ENOSPC : 0;
}

/* Read @funcs, and add to them the unread functions that they tail-call. */
static int finder_read_all(struct finder *finder, unsigned long *funcs)
{
	struct ksled_text *text = finder->text;
	u32 func, sled = text->nr_sleds;
	int err = 0;

	for_each_set_bit(func, funcs, text->nr_funcs)
		err = err ?: finder_read_one(finder, func);
	for (; sled < text->nr_sleds && !err; sled++) {
		func = text->sleds[sled].callee;
		if (func != KSLED_NO_FUNC && text->funcs[func].flags & KSLED_FUNC_UNREAD &&
		    !__test_and_set_bit(func, funcs))
			err = finder_read_one(finder, func);
	}
	return err;
}

/* Leave @funcs unread, and the sleds from @first_sled on unfound. */
static void finder_undo(struct ksled_text *text, const unsigned long *funcs, u32 first_sled)
{
	u32 i;

	text->nr_sleds = first_sled;
	for (i = 0; i < text->nr_colds; i++)
		if (text->colds[i].func && test_bit(text->colds[i].func - text->funcs, funcs))
			text->colds[i].func = NULL;
}

/* Decode all of @funcs, which are unread, or none. Adds their code to @stage. */
int ksled_finder_run(struct ksled_text *text, unsigned long *funcs, struct ksled_stage *stage)
{
	u32 func, first_sled = text->nr_sleds;
	struct ksled_text_sled *sled;
	struct finder *finder;
	int err;

	finder = kvzalloc(sizeof(*finder), GFP_KERNEL);
	if (!finder)
		return -ENOMEM;
	finder->text = text;
	finder->stage = stage;
	finder->walk.landmarks = finder_landmarks;
	finder->walk.is_inside = finder_is_inside;

	err = ksled_landmarks_read(&finder->marks, &text->source) ?: finder_read_all(finder, funcs);
	if (err) {
		finder_undo(text, funcs, first_sled);
	} else {
		ksled_for_each_sled_from(sled, text, first_sled)
			finder_settle(text, sled);
		for_each_set_bit(func, funcs, text->nr_funcs)
			text->funcs[func].flags &= ~KSLED_FUNC_UNREAD;
	}

	ksled_flow_free(&finder->flow);
	kvfree(finder->copy);
	ksled_landmarks_free(&finder->marks);
	kvfree(finder);
	return err;
}
