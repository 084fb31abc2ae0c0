// SPDX-License-Identifier: GPL-2.0
/*
 * Find the ways out of each function, and the sleds that its maps list.
 *
 * The kernel does not keep a module's .return_sites, and has no list of tail
 * calls at all, so each function is decoded from start to end. A .cold part
 * belongs to the function that jumps into it: names cannot tell, because two
 * static functions can share one.
 */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>
#include <asm/insn.h>
#include <asm/nops.h>
#include <asm/text-patching.h>

#include "encode.h"
#include "finder.h"
#include "flow.h"
#include "kernel.h"
#include "landmarks.h"
#include "stage.h"
#include "target.h"

#define MAX_PARTS	8
#define OUTSIDE_BITS	8
/* Those around the nop of ksled_event, in kbuild/sleds.S. */
#define EVENT_INSNS	6

enum op {
	OP_PLAIN,
	OP_PADDING,
	OP_TRAP,
	OP_CALL,
	OP_JUMP,
	OP_BRANCH,
	OP_INDIRECT,
	OP_RETURN,
	OP_OTHER_RETURN,
};

/* What a jump out of the module was found to reach. */
struct outside {
	unsigned long dest;
	u32 name;
	u8 kind;
};

struct finder {
	struct ksled_target *target;
	struct ksled_stage *stage;
	struct ksled_landmarks marks;
	struct ksled_flow flow;
	u32 sites_room;
	struct outside outside[1 << OUTSIDE_BITS];
	char symbol[KSYM_SYMBOL_LEN];
	/* The function being read, and a copy of the part being decoded. */
	struct ksled_func *func;
	struct ksled_func *parts[MAX_PARTS];
	u32 nr_parts;
	/* The XRay sled of the tail call that comes next, or 0. */
	unsigned long tail_sled;
	u8 *copy;
	u32 copy_room;
};

/* One instruction, and how many bytes its part has from there on. */
struct cursor {
	struct insn insn;
	unsigned long addr;
	const u8 *bytes;
	u32 left;
	bool cold;
};

static const u8 sled_nop[] = { BYTES_NOP5 };

static enum op insn_op(const struct insn *insn)
{
	const u8 *opcode = insn->opcode.bytes;

	if (insn->vex_prefix.nbytes)
		return OP_PLAIN;

	switch (opcode[0]) {
	case 0x0f:
		if ((opcode[1] & 0xf0) == 0x80)
			return OP_BRANCH;
		if (opcode[1] == 0x0b)
			return OP_TRAP;
		/* The long nop, and endbr64. */
		return opcode[1] == 0x1f || opcode[1] == 0x1e ? OP_PADDING : OP_PLAIN;
	case 0x90:
		/* With REX it is an xchg, and with REP a pause. */
		return insn->rex_prefix.nbytes || insn->kaddr[0] == 0xf3 ? OP_PLAIN : OP_PADDING;
	case INT3_INSN_OPCODE:
		return OP_PADDING;
	case CALL_INSN_OPCODE:
		return OP_CALL;
	case JMP8_INSN_OPCODE:
	case JMP32_INSN_OPCODE:
		return OP_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return OP_BRANCH;
	case 0xff:
		return (X86_MODRM_REG(insn->modrm.value) & 6) == 4 ? OP_INDIRECT : OP_PLAIN;
	case RET_INSN_OPCODE:
		return OP_RETURN;
	case 0xc2:
	case 0xca:
	case 0xcb:
	case 0xcf:
		return OP_OTHER_RETURN;
	default:
		return OP_PLAIN;
	}
}

static unsigned long cursor_dest(const struct cursor *at)
{
	return at->addr + at->insn.length + at->insn.immediate.value;
}

/* The length of the site if it is one of the three patchable forms, or 0. */
static u8 cursor_site_len(const struct cursor *at)
{
	if (at->bytes[0] == RET_INSN_OPCODE)
		return at->left >= JMP32_INSN_SIZE &&
		       !memchr_inv(at->bytes + 1, INT3_INSN_OPCODE, DISP32_SIZE) ?
		       JMP32_INSN_SIZE : 0;
	if (at->bytes[0] == JMP32_INSN_OPCODE ||
	    (at->bytes[0] == 0x0f && insn_op(&at->insn) == OP_BRANCH))
		return at->insn.length;
	return 0;
}

/* Is @dest in the body of the function? Takes in the cold part that it is in. */
static bool finder_reach(struct finder *finder, unsigned long dest)
{
	struct ksled_func *part = finder->func;
	u32 i;

	if (dest - part->addr < part->size)
		return dest > part->entry;
	for (i = 1; i < finder->nr_parts; i++)
		if (dest - finder->parts[i]->addr < finder->parts[i]->size)
			return true;

	part = ksled_target_func_at(finder->target, dest);
	if (!part || !part->cold || part->claimed || finder->nr_parts == MAX_PARTS)
		return false;
	part->claimed = true;
	finder->func->cold_addr = part->addr;
	finder->func->cold_size = part->size;
	finder->parts[finder->nr_parts++] = part;
	return true;
}

static int finder_name_outside(struct finder *finder, struct ksled_site *site)
{
	struct outside *known = &finder->outside[hash_long(site->dest, OUTSIDE_BITS)];
	char *name = finder->symbol;
	bool indirect;
	int at = 0;

	if (known->dest != site->dest) {
		sprint_symbol_no_offset(name, site->dest);
		*strchrnul(name, ' ') = '\0';

		/* Retpolines have a name. ITS thunks made at run time have none. */
		indirect = strstarts(name, "0x") ||
			   (strstr(name, "indirect_") && strstr(name, "thunk"));
		if (!indirect)
			at = ksled_target_add_string(finder->target, name);
		if (at < 0)
			return at;
		known->dest = site->dest;
		known->name = at;
		known->kind = indirect ? KSLED_SLED_INDIRECT : KSLED_SLED_LEAVE;
	}
	site->kind = known->kind;
	site->dest_name = known->name;
	return 0;
}

static int finder_classify_jump(struct finder *finder, struct ksled_site *site)
{
	struct ksled_func *callee;

	if (site->dest == ksled_return_thunk()) {
		site->kind = KSLED_SLED_RETURN;
		site->dest = 0;
		return 0;
	}
	if (!within_module(site->dest, finder->target->mod))
		return finder_name_outside(finder, site);

	callee = ksled_target_func_at(finder->target, site->dest);
	if (!callee || callee->cold || site->dest > max(callee->addr, callee->entry)) {
		site->kind = KSLED_SLED_OPAQUE;
		return 0;
	}
	/* finder_settle() has the last word, once all functions are decoded. */
	site->kind = KSLED_SLED_TAIL;
	site->callee = callee;
	site->dest_name = callee->name;
	return 0;
}

static struct ksled_site *finder_new_site(struct finder *finder, const struct cursor *at, u8 kind)
{
	struct ksled_target *target = finder->target;
	struct ksled_site *site;

	site = ksled_grow(target->sites, target->nr_sites, 1, &finder->sites_room, sizeof(*site));
	if (!site)
		return NULL;
	target->sites = site;
	site += target->nr_sites++;

	*site = (struct ksled_site) {
		.addr = at->addr,
		.func = finder->func,
		.kind = kind,
		.flags = at->cold ? KSLED_SLED_COLD : 0,
	};
	return site;
}

static void site_use_sled(struct ksled_site *site, unsigned long sled)
{
	site->addr = sled;
	site->dest = sled + sizeof(sled_nop);
	site->len = sizeof(sled_nop);
	memcpy(site->bytes, sled_nop, sizeof(sled_nop));
}

/* Note a way out. A @kind of 0 is a direct jump, whose target decides. */
static int finder_add_site(struct finder *finder, const struct cursor *at, u8 kind)
{
	struct ksled_site *site;
	int err = 0;

	if (finder->func->reason)
		return 0;
	site = finder_new_site(finder, at, kind);
	if (!site)
		return -ENOMEM;
	site->len = cursor_site_len(at);
	memcpy(site->bytes, at->bytes, site->len);
	if (!kind) {
		site->dest = cursor_dest(at);
		err = finder_classify_jump(finder, site);
	}

	/* Its sled shows a tail call of any form. */
	if (finder->tail_sled) {
		site_use_sled(site, finder->tail_sled);
		site->kind = site->callee ? KSLED_SLED_TAIL : KSLED_SLED_LEAVE;
	}
	return err;
}

static int finder_add_sled(struct finder *finder, const struct cursor *at,
			   const struct ksled_landmark *mark)
{
	struct ksled_func *func = finder->func;
	struct ksled_site *site;
	u8 kind;

	if (at->insn.length != sizeof(sled_nop) || memcmp(at->bytes, sled_nop, sizeof(sled_nop)))
		return at->addr == func->entry ? -EILSEQ : 0;

	switch (mark->kind) {
	case KSLED_LANDMARK_TAIL_SLED:
		finder->tail_sled = at->addr;
		return 0;
	case KSLED_LANDMARK_ENTRY_SLED:
		if (at->addr != func->entry)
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

	site = finder_new_site(finder, at, kind);
	if (!site)
		return -ENOMEM;
	site_use_sled(site, at->addr);
	site->block = mark->dest;
	return 0;
}

/* What is at a landmark now says nothing about what it will be later. */
static int finder_step(struct finder *finder, const struct cursor *at,
		       const struct ksled_landmark *mark)
{
	unsigned long next = at->addr + at->insn.length, branch = 0;
	enum op op = insn_op(&at->insn);
	int err = 0;

	if (mark && mark->kind >= KSLED_LANDMARK_ENTRY_SLED)
		return finder_add_sled(finder, at, mark) ?:
		       ksled_flow_add(&finder->flow, at->addr, next, 0);

	if (op != OP_PADDING || mark)
		finder->func->instructions++;

	if (mark) {
		if (mark->dest && finder_reach(finder, mark->dest))
			branch = mark->dest;
		else if (mark->dest || mark->kind == KSLED_LANDMARK_STATIC_TAIL)
			err = finder_add_site(finder, at, KSLED_SLED_FOREIGN);
		if (mark->kind == KSLED_LANDMARK_STATIC_TAIL && op != OP_BRANCH)
			next = 0;
		return err ?: ksled_flow_add(&finder->flow, at->addr, next, branch);
	}

	switch (op) {
	case OP_JUMP:
	case OP_BRANCH:
		if (finder_reach(finder, cursor_dest(at)))
			branch = cursor_dest(at);
		else
			err = finder_add_site(finder, at, 0);
		break;
	case OP_INDIRECT:
		err = finder_add_site(finder, at, KSLED_SLED_INDIRECT);
		break;
	case OP_RETURN:
		err = finder_add_site(finder, at, KSLED_SLED_RETURN);
		break;
	case OP_OTHER_RETURN:
		err = finder_add_site(finder, at, KSLED_SLED_OPAQUE);
		break;
	default:
		break;
	}

	if (op == OP_CALL ? ksled_never_returns(cursor_dest(at)) :
	    op != OP_PLAIN && op != OP_PADDING && op != OP_BRANCH)
		next = 0;
	return err ?: ksled_flow_add(&finder->flow, at->addr, next, branch);
}

/* Returns -EILSEQ if the bytes are not instructions that end where the part does. */
static int finder_decode_part(struct finder *finder, const struct ksled_func *part)
{
	struct cursor at = { .cold = part != finder->func };
	const struct ksled_landmark *mark;
	u32 offset = 0;
	u8 *copy;
	int err;

	copy = ksled_grow(finder->copy, 0, part->size, &finder->copy_room, 1);
	if (!copy)
		return -ENOMEM;
	finder->copy = copy;
	ksled_text_read(copy, part->addr, part->size);
	finder->stage->bytes += part->size;

	if (part->entry)
		offset = part->entry - part->addr +
			 (part->flags & KSLED_FUNC_XRAY ? 0 : MCOUNT_INSN_SIZE);
	mark = ksled_landmarks_from(&finder->marks, part->addr + offset);

	for (; offset < part->size; offset += at.insn.length) {
		at.addr = part->addr + offset;
		at.bytes = copy + offset;
		at.left = part->size - offset;

		if (copy[offset] == INT3_INSN_OPCODE || copy[offset] == JMP32_INSN_OPCODE)
			ksled_kprobe_hide(copy + offset, at.addr, at.left);
		if (ksled_decode(&at.insn, at.bytes, min_t(u32, at.left, MAX_INSN_SIZE)))
			return -EILSEQ;
		finder->stage->instructions++;

		while (mark->addr < at.addr)
			mark++;
		err = finder_step(finder, &at, mark->addr == at.addr ? mark : NULL);
		if (err)
			return err;
		/* The kernel can put a fence between a tail call's sled and its jump. */
		if (finder->tail_sled && insn_op(&at.insn) > OP_PADDING)
			finder->tail_sled = 0;
	}
	return 0;
}

static int finder_read_func(struct finder *finder, struct ksled_func *func)
{
	unsigned long start = func->entry ? func->entry + MCOUNT_INSN_SIZE : func->addr;
	u32 i, first_site = finder->target->nr_sites;
	int err = 0;

	finder->func = func;
	finder->parts[0] = func;
	finder->nr_parts = 1;
	finder->tail_sled = 0;
	ksled_flow_reset(&finder->flow);

	for (i = 0; i < finder->nr_parts && !err; i++)
		err = finder_decode_part(finder, finder->parts[i]);

	if (err == -EILSEQ) {
		finder->target->nr_sites = first_site;
		func->instructions = 0;
		func->reason = func->reason ?: KSLED_REASON_UNDECODABLE;
		return 0;
	}
	if (!err && ksled_flow_has_cycle(&finder->flow, start))
		func->flags |= KSLED_FUNC_LOOP;
	return err;
}

/* Leave a length only to the sites that are to be patched. */
static void finder_settle(struct ksled_site *site)
{
	if (site->callee && site->callee->reason) {
		site->kind = KSLED_SLED_LEAVE;
		site->callee = NULL;
	}

	switch (site->kind) {
	case KSLED_SLED_TAIL:
		if (!site->len)
			site->kind = KSLED_SLED_SHORT_TAIL;
		break;
	case KSLED_SLED_RETURN:
	case KSLED_SLED_LEAVE:
		if (!site->len)
			site->kind = KSLED_SLED_OPAQUE;
		break;
	case KSLED_SLED_BLOCK:
		site->func->has_blocks = true;
		break;
	case KSLED_SLED_INDIRECT:
	case KSLED_SLED_FOREIGN:
	case KSLED_SLED_OPAQUE:
		site->len = 0;
	}
}

/* Cold parts are no functions. Sites point into the table, so they move too. */
static int finder_drop_cold_parts(struct ksled_target *target)
{
	struct ksled_func *func, *funcs = target->funcs;
	u32 *moved_to, kept = 0;
	struct ksled_site *site;

	moved_to = kvmalloc_array(target->nr_funcs, sizeof(*moved_to), GFP_KERNEL);
	if (!moved_to)
		return -ENOMEM;

	ksled_for_each_func(func, target) {
		moved_to[func - funcs] = kept;
		if (!func->cold)
			funcs[kept++] = *func;
	}
	target->nr_funcs = kept;

	ksled_for_each_site(site, target) {
		site->func = &funcs[moved_to[site->func - funcs]];
		if (site->callee)
			site->callee = &funcs[moved_to[site->callee - funcs]];
	}
	kvfree(moved_to);
	return 0;
}

/* Adds the code that it decodes to @stage. */
int ksled_finder_run(struct ksled_target *target, struct ksled_stage *stage)
{
	struct ksled_site *site;
	struct ksled_func *func;
	struct finder *finder;
	int err;

	finder = kvzalloc(sizeof(*finder), GFP_KERNEL);
	if (!finder)
		return -ENOMEM;
	finder->target = target;
	finder->stage = stage;
	err = ksled_landmarks_read(&finder->marks, target);
	if (err)
		goto free_finder;

	ksled_for_each_func(func, target) {
		if (func->cold)
			continue;
		ksled_kprobes_lock();
		err = finder_read_func(finder, func);
		ksled_kprobes_unlock();
		if (err)
			goto free_marks;
		cond_resched();
	}
	ksled_for_each_site(site, target)
		finder_settle(site);
	err = finder_drop_cold_parts(target);

free_marks:
	ksled_flow_free(&finder->flow);
	kvfree(finder->copy);
	ksled_landmarks_free(&finder->marks);
free_finder:
	kvfree(finder);
	return err;
}
