// SPDX-License-Identifier: GPL-2.0
/* Find the direct calls that some functions make. Their other sleds may be patched already. */
#include <linux/slab.h>
#include <asm/text-patching.h>

#include "arch/x86/operands.h"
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
static int calls_note(void *data, const struct ksled_insn *insn, const struct ksled_landmark *mark)
{
	struct ksled_calls *calls = data;

	if (ksled_opens_user_memory(insn))
		__set_bit(calls->func, calls->open_user);
	if (mark || insn->bytes[0] != CALL_INSN_OPCODE || ksled_reads_flags(insn->bytes + insn->len))
		return 0;
	return ksled_calls_add(calls, (struct ksled_call) { insn->addr, insn->dest, calls->func });
}

static int calls_search(struct ksled_calls *calls, const struct ksled_landmarks *marks, u32 func,
			unsigned long start, unsigned long end)
{
	calls->func = func;
	return ksled_landmarks_visit(marks, start, end, calls_note, calls);
}

/* Each of @funcs must be traceable. @calls must be freed even if this fails. */
int ksled_calls_find(struct ksled_calls *calls, const struct ksled_text *text,
		     const unsigned long *funcs)
{
	struct ksled_landmarks marks = { };
	const struct ksled_cold_part *cold;
	u32 func;
	int err;

	calls->open_user = ksled_text_new_set(text);
	err = calls->open_user ? ksled_landmarks_read(&marks, &text->source) : -ENOMEM;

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
	kvfree(calls->all);
}
