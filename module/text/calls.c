// SPDX-License-Identifier: GPL-2.0
/* Find the direct calls that some functions make. Their other sleds may be patched already. */
#include <linux/slab.h>
#include <asm/text-patching.h>

#include "arch/x86/operands.h"
#include "arch/x86/quick.h"
#include "base/kernel.h"
#include "base/util.h"
#include "calls.h"
#include "landmarks.h"

int ksled_calls_add(struct ksled_calls *calls, struct ksled_call call)
{
	struct ksled_call *all = ksled_grow(calls->all, calls->count, 1, &calls->room, sizeof(*all));

	if (!all)
		return -ENOMEM;
	calls->all = all;
	all[calls->count++] = call;
	return 0;
}

/* A call whose result is in the flags is made from assembly, and no recorder keeps those. */
static int calls_note(struct ksled_calls *calls, const struct ksled_insn *insn, u32 func, bool listed)
{
	if (!test_bit(func, calls->use_r10) && ksled_may_use_r10(insn))
		__set_bit(func, calls->use_r10);
	if (ksled_opens_user_memory(insn))
		__set_bit(func, calls->open_user);
	if (listed || insn->bytes[0] != CALL_INSN_OPCODE || ksled_reads_flags(insn->bytes + insn->len))
		return 0;
	return ksled_calls_add(calls, (struct ksled_call) { insn->addr, insn->dest, func });
}

static int calls_search(struct ksled_calls *calls, const struct ksled_landmarks *marks, u32 func,
			unsigned long start, unsigned long end)
{
	const struct ksled_landmark *mark = ksled_landmarks_from(marks, start);
	u8 *copy = kvzalloc(end - start + KSLED_QUICK_BYTES, GFP_KERNEL);
	struct ksled_insn insn = { .addr = start, .bytes = copy };
	int err = 0;

	if (!copy)
		return -ENOMEM;
	ksled_kprobes_lock();
	ksled_code_read(copy, start, end - start);
	for (; !err && insn.addr < end; insn.addr += insn.len, insn.bytes += insn.len) {
		insn.left = end - insn.addr;
		while (mark->addr < insn.addr)
			mark++;
		err = ksled_decode(&insn) ?: calls_note(calls, &insn, func, mark->addr == insn.addr);
	}
	ksled_kprobes_unlock();
	kvfree(copy);
	cond_resched();
	return err;
}

/* Each of @funcs must be traceable. @calls must be freed even if this fails. */
int ksled_calls_find(struct ksled_calls *calls, const struct ksled_text *text,
		     const unsigned long *funcs)
{
	struct ksled_landmarks marks = { };
	const struct ksled_cold_part *cold;
	u32 func;
	int err;

	calls->use_r10 = ksled_text_new_set(text);
	calls->open_user = ksled_text_new_set(text);
	err = calls->use_r10 && calls->open_user ? ksled_landmarks_read(&marks, &text->source) : -ENOMEM;

	for_each_set_bit(func, funcs, text->nr_funcs)
		err = err ?: calls_search(calls, &marks, func, text->funcs[func].entry + KSLED_SLED_BYTES,
					  text->funcs[func].addr + text->funcs[func].size);
	for (cold = text->colds; !err && cold < text->colds + text->nr_colds; cold++)
		if (cold->func && test_bit(cold->func - text->funcs, funcs))
			err = calls_search(calls, &marks, cold->func - text->funcs, cold->addr,
					   cold->addr + cold->size);
	ksled_landmarks_free(&marks);
	return err;
}

void ksled_calls_free(struct ksled_calls *calls)
{
	bitmap_free(calls->open_user);
	bitmap_free(calls->use_r10);
	kvfree(calls->all);
}
