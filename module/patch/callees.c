// SPDX-License-Identifier: GPL-2.0
/*
 * Make texts of the functions that patched code calls, and that are not traced themselves.
 *
 * There is one for each module that those are in. Its sleds are the calls, which lie in
 * the calling text or, for tail calls, in its wrappers. So a callee is patched, named and
 * paired as any function is, and its other callers pay nothing. Calls from init text
 * get texts of their own, which go when that does.
 *
 * A callee with an entry sled is compiled C. Any other may be assembly with a convention
 * of its own, and is taken only where a wrapper is sure to change nothing that it sees.
 */
#include <linux/kallsyms.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <asm/ibt.h>

#include "arch/x86/encode.h"
#include "arch/x86/recorder.h"
#include "base/kernel.h"
#include "base/util.h"
#include "callees.h"
#include "text/calls.h"
#include "wrap.h"

/**
 * struct search - for the callees of one text
 * @text: That text.
 * @calls: Its calls, sorted by their targets.
 * @prover: For those.
 * @made: The texts so far.
 * @nr_made: Their number.
 * @made_room: Those allocated.
 * @source: Where the present callee is. This and the rest are about that.
 * @addr: Its start.
 * @has_entry: It has a call of ftrace.
 * @proof: An &enum ksled_proof.
 * @name: Its symbol.
 */
struct search {
	struct ksled_text *text;
	struct ksled_calls calls;
	struct ksled_prover *prover;
	struct ksled_text **made;
	u32 nr_made, made_room;
	struct ksled_source source;
	unsigned long addr;
	bool has_entry;
	int proof;
	char name[KSYM_SYMBOL_LEN];
};

static bool contains_nothing(const struct ksled_source *source, unsigned long addr)
{
	return false;
}

static const struct ksled_source_ops callees_ops = { .contains = contains_nothing };

static struct ksled_text *text_for(struct search *search, bool init)
{
	struct ksled_source source = { &callees_ops, search->source.handle, .live = !init };
	struct ksled_text **made, *text;
	u32 i;

	for (i = 0; i < search->nr_made; i++)
		if (search->made[i]->source.handle == source.handle && search->made[i]->source.live != init)
			return search->made[i];

	made = ksled_grow(search->made, search->nr_made, 1, &search->made_room, sizeof(text));
	if (!made)
		return NULL;
	search->made = made;
	strscpy(source.name, search->source.name, sizeof(source.name));
	text = ksled_text_create(&source);
	if (!text)
		return NULL;
	kref_get(&search->text->ref);
	text->caller = search->text;
	list_add_tail(&text->callees_node, &search->text->callees);
	made[search->nr_made++] = text;
	return text;
}

/* Take up the function that a call of @dest runs. Returns false if it can be no callee. */
static bool callee_meet(struct search *search, unsigned long dest)
{
	const struct ksled_text_func *func;

	search->addr = ksled_kernel_callee(dest);
	if (!search->addr || ksled_never_returns(dest) || within_module(dest, THIS_MODULE) ||
	    ksled_source_at(search->addr, &search->source))
		return false;
	func = ksled_text_func_at(search->text, search->addr);
	if (func && (func->reason == KSLED_REASON_NEVER || func->reason == KSLED_REASON_CONTEXT))
		return false;

	sprint_symbol_no_offset(search->name, search->addr);
	*strchrnul(search->name, ' ') = '\0';
	search->has_entry = ksled_kernel_find_entry(search->addr, search->addr + ENDBR_INSN_SIZE);
	return !ksled_symbol_is_thunk(search->name) && !ksled_symbol_is_filler(search->name);
}

/*
 * The kernel's own functions call assembly at moments when nothing can be recorded, as in
 * the middle of a task switch. A module's do not.
 */
static bool call_is_safe(const struct search *search, const struct ksled_call *call)
{
	return search->has_entry || call->is_tail ||
	       (search->proof == KSLED_PROOF_NO_STACK && !ksled_source_is_kernel(&search->text->source) &&
		!test_bit(call->func, search->calls.open_user));
}

static int call_add(struct search *search, const struct ksled_call *call)
{
	bool init = test_bit(call->func, search->text->init_funcs);
	struct ksled_text *text = text_for(search, init);
	struct ksled_text_sled *sled;

	if (!text)
		return -ENOMEM;
	if (!text->nr_funcs || text->funcs[text->nr_funcs - 1].addr != search->addr) {
		if (ksled_text_add_symbol(text, search->name, search->addr, 0, init))
			return -ENOMEM;
		text->funcs[text->nr_funcs - 1].flags &= ~KSLED_FUNC_UNREAD;
		text->funcs[text->nr_funcs - 1].reason = KSLED_REASON_NONE;
	}
	sled = ksled_text_add_sled(text, call->addr, text->nr_funcs - 1, KSLED_SLED_CALL);
	if (!sled)
		return -ENOMEM;
	sled->dest = call->dest;
	sled->len = KSLED_SLED_BYTES;
	ksled_encode_call(sled->bytes, call->addr, call->dest);
	/* Of the instructions in stubs, a landing's is a jump. */
	if (call->is_tail)
		sled->bytes[0] = *(u8 *)call->addr;
	sled->proof = search->proof;
	sled->keeps = !search->has_entry && !call->is_tail;
	return 0;
}

static int call_compare(const void *a, const void *b)
{
	const struct ksled_call *x = a, *y = b;

	return (x->dest > y->dest) - (x->dest < y->dest);
}

static int calls_gather(struct search *search, const unsigned long *funcs)
{
	const struct ksled_text_sled *sled;
	int err = ksled_calls_find(&search->calls, search->text, funcs);

	/* The kernel can take a static call back, and with it the wrapper. */
	ksled_for_each_sled(sled, search->text)
		if (!err && sled->kind == KSLED_SLED_LEAVE && sled->flags & KSLED_SLED_PATCHED &&
		    test_bit(sled->func, funcs) && ksled_wrap_branch(sled))
			err = ksled_calls_add(&search->calls, (struct ksled_call) {
					      ksled_wrap_branch(sled), sled->dest, sled->func, true });
	sort(search->calls.all, search->calls.count, sizeof(*search->calls.all), call_compare, NULL);
	return err;
}

static int text_finish(struct ksled_text *text)
{
	text->init_funcs = ksled_text_new_set(text);
	if (!text->init_funcs)
		return -ENOMEM;
	if (!text->source.live)
		bitmap_set(text->init_funcs, 0, text->nr_funcs);
	text->max_sleds = text->nr_sleds;
	ksled_text_sort_sleds(text, 0);
	return 0;
}

/*
 * Pass each new text to @take, which gets no reference. It has the callees of @funcs,
 * which @owner has patched, but for those at an address that @is_selected.
 */
int ksled_callees_find(struct ksled_owner *owner, const unsigned long *funcs,
		       bool (*is_selected)(void *data, unsigned long addr), ksled_callees_fn take,
		       void *data)
{
	struct search *search = kzalloc(sizeof(*search), GFP_KERNEL);
	const struct ksled_call *call;
	bool wanted = false;
	int err;
	u32 i;

	if (!search)
		return -ENOMEM;
	search->text = owner->text;
	err = calls_gather(search, funcs);

	for (i = 0; !err && i < search->calls.count; i++) {
		call = &search->calls.all[i];
		if (!i || call->dest != call[-1].dest) {
			/* Most are in the same text, and looking up a module's symbol is slow. */
			wanted = !is_selected(data, call->dest) && callee_meet(search, call->dest) &&
				 !is_selected(data, search->addr);
			search->proof = wanted ? ksled_prove(&search->prover, search->addr) : 0;
			err = min(search->proof, 0);
		}
		if (!err && wanted && call_is_safe(search, call))
			err = call_add(search, call);
	}
	for (i = 0; i < search->nr_made; i++)
		err = err ?: text_finish(search->made[i]);
	for (i = 0; i < search->nr_made; i++) {
		err = err ?: take(data, search->made[i]);
		ksled_text_put(search->made[i]);
	}
	kvfree(search->made);
	ksled_prover_free(search->prover);
	ksled_calls_free(&search->calls);
	kfree(search);
	return err;
}
