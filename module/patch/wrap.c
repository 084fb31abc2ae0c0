// SPDX-License-Identifier: GPL-2.0
/*
 * Wrap a jump or a call out of traced code, so that its return is seen.
 *
 * A wrapper is a chain of stubs. It calls the target, records an exit and returns:
 *
 *	a tail call:	caller -> exit of the function that jumps
 *	a callee:	entry -> caller -> exit of the callee
 *
 * No return address is replaced, so stack traces stay true and only gain a frame. But
 * that frame would move any arguments that are on the stack. So this form is used only
 * where proof.c has shown that the target has none. Any other wrapper starts with a stub
 * that asks runtime/ask.c for an upper bound on their size, and its caller stub has
 * ksled_copy_and_call() copy that much. If there is no bound, it goes on unwrapped:
 *
 *	ask -> [entry ->] caller -> exit
 *	  `--> plain, or the target itself
 *
 * A task can stay in the target for ever, and must find the last two stubs when it
 * returns. See linger.c.
 */
#include <asm/ibt.h>

#include "arch/x86/recorder.h"
#include "arch/x86/shadow.h"
#include "stub.h"
#include "wrap.h"

/* Try the proof, once. Returns how many stubs the wrapper can take, or an error. */
int ksled_wrap_prepare(struct ksled_text_sled *sled, struct ksled_prover **prover)
{
	int proof = sled->proof;

	/* These go to another target each time, or can come to. */
	if (sled->via || sled->kind == KSLED_SLED_FOREIGN)
		proof = KSLED_PROOF_FAILED;
	proof = proof ?: ksled_prove(prover, sled->dest);
	if (proof < 0)
		return proof;
	sled->proof = proof;
	return proof == KSLED_PROOF_FAILED ? KSLED_STUB_ROLES - 1 : 2 + (sled->kind == KSLED_SLED_CALL);
}

/* @next is the stub that follows if the answer is yes. */
static unsigned long add_ask(const struct ksled_owner *owner, struct ksled_text_sled *sled, u32 next)
{
	struct ksled_route ask = { &ksled_variant_ask, next | KSLED_ASK_IS_CALL };
	unsigned long otherwise = sled->dest, addr;
	struct ksled_route route;

	if (sled->kind != KSLED_SLED_CALL) {
		route = owner->consumer->route_sled(owner, sled);
		otherwise = ksled_stub_add_to(sled, KSLED_STUB_PLAIN, route, KSLED_FORM_EXIT_KEEPING,
					      sled->dest);
		ask.what = next | route.what >> KSLED_WHAT_VIA_SHIFT << KSLED_ASK_VIA_SHIFT |
			   (route.needed & KSLED_ASK_NEEDED);
	}
	addr = ksled_stub_add_to(sled, KSLED_STUB_ASK, ask, KSLED_FORM_EXIT_KEEPING, otherwise);
	ksled_shadow_set(addr, sled->stubs[KSLED_STUB_LANDING]);
	return addr;
}

/* Make the stubs, from the last to the first. Returns where the sled is to go. */
unsigned long ksled_wrap_create(const struct ksled_owner *owner, struct ksled_text_sled *sled)
{
	const struct ksled_text_sled returns = { .func = sled->func, .kind = KSLED_SLED_RETURN };
	bool asks = sled->proof != KSLED_PROOF_NO_STACK;
	u32 *stubs = sled->stubs, first;
	unsigned long addr;

	addr = ksled_stub_add_to(sled, KSLED_STUB_EXIT, owner->consumer->route_sled(owner, &returns),
				 sled->keeps ? KSLED_FORM_EXIT_KEEPING : KSLED_FORM_RETURN, 0);
	if (asks && !sled->via)
		stubs[KSLED_STUB_LANDING] = ksled_stub_create_landing(sled->dest);
	first = ksled_stub_create_caller(asks ? (unsigned long)ksled_copy_and_call : sled->dest,
					 addr, stubs[KSLED_STUB_LANDING]);
	stubs[KSLED_STUB_CALLER] = first;
	addr = ksled_stub_start(first);

	if (sled->kind == KSLED_SLED_CALL) {
		/* The answer of the stub that asks is in %r10. */
		addr = ksled_stub_add_to(sled, KSLED_STUB_ENTRY,
					 owner->consumer->route_entry(owner, sled->func),
					 sled->keeps || asks ? KSLED_FORM_ENTRY_KEEPING :
							       KSLED_FORM_ENTRY, addr);
		first = stubs[KSLED_STUB_ENTRY];
	}
	return asks ? add_ask(owner, sled, first) : addr;
}

/* The call or jump by which the wrapper of a patched sled reaches a fixed target; or 0. */
unsigned long ksled_wrap_branch(const struct ksled_text_sled *sled)
{
	if (sled->stubs[KSLED_STUB_LANDING])
		return ksled_stub_start(sled->stubs[KSLED_STUB_LANDING]) + ENDBR_INSN_SIZE;
	if (!sled->stubs[KSLED_STUB_CALLER] || sled->via)
		return 0;
	return ksled_stub_start(sled->stubs[KSLED_STUB_CALLER]) + KSLED_CALLER_RETURN - KSLED_SLED_BYTES;
}
