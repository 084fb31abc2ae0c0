/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_OWNER_H
#define _KSLED_OWNER_H

#include "text/text.h"

struct ksled_owner;
struct ksled_variant;

/* Sets of &enum ksled_sled_kind, which are patched together. ENTRIES covers ftrace's too. */
#define KSLED_SLEDS_EXITS	GENMASK(KSLED_SLED_OPAQUE, KSLED_SLED_RETURN)
#define KSLED_SLEDS_ENTRIES	(BIT(KSLED_SLED_ENTRY) | BIT(KSLED_SLED_CALL))
#define KSLED_SLEDS_EVENTS	(BIT(KSLED_SLED_CUSTOM) | BIT(KSLED_SLED_TYPED))
#define KSLED_SLEDS_BLOCKS	BIT(KSLED_SLED_BLOCK)

/*
 * The top bits of a LEAVE's word can hold an &enum ksled_via. The shadow of its stub then
 * has the word of a TAIL, to be recorded instead if the target turns out to be patched.
 */
#define KSLED_WHAT_VIA_SHIFT	28

/* The top bits of an entry's word are its consumer's. */
#define KSLED_ENTRY_KIND(what)	((what) >> 24 & 7)

/**
 * struct ksled_route - what a patched sled does
 * @variant: Has the code that it calls.
 * @what: The word that tells that code which sled it was.
 * @needed: For a jump out: the top bit, if the word of its target's entry must have that
 *	for the jump to be taken for a tail call.
 */
struct ksled_route {
	const struct ksled_variant *variant;
	u32 what;
	u32 needed;
};

/**
 * struct ksled_slow_route - how a consumer gets the entries that cannot call it directly
 * @enter: Is told of such an entry.
 * @ops: Calls @enter. It is registered while @nr_patched is not 0.
 * @nr_patched: The consumer's entries that ftrace serves, by either route.
 */
struct ksled_slow_route {
	void (*enter)(u32 what, const struct pt_regs *regs);
	struct ftrace_ops ops;
	unsigned long nr_patched;
};

/**
 * struct ksled_consumer - one use of sleds: a trace, a profile, block counts or a handler
 * @name: What it is called when it is in another's way.
 * @kinds: The sleds that it patches. Two owners cannot have the same kind in one function.
 * @follows_tails: It also needs the functions that the selected ones tail-call.
 * @slow: Required if @kinds has entries.
 * @prepare: Optional. These functions are about to be patched. It may refuse.
 * @route_entry: What the entry of this function is to do. Only its word may ever change.
 * @route_sled: The same for any other sled.
 * @removed: Optional. These functions have been unpatched at the user's wish.
 * @release: Optional. Free &ksled_owner.data.
 *
 * All are called under ksled_lock.
 */
struct ksled_consumer {
	const char *name;
	u32 kinds;
	bool follows_tails;
	struct ksled_slow_route *slow;
	int (*prepare)(struct ksled_owner *owner, const unsigned long *funcs);
	struct ksled_route (*route_entry)(const struct ksled_owner *owner, u32 func);
	struct ksled_route (*route_sled)(const struct ksled_owner *owner,
					 const struct ksled_text_sled *sled);
	void (*removed)(struct ksled_owner *owner, const unsigned long *funcs);
	void (*release)(struct ksled_owner *owner);
};

/**
 * struct ksled_owner - what one user of a consumer has patched in one text
 * @consumer: What its sleds are for.
 * @text: Holds a reference.
 * @node: In the list of @text.
 * @sibling: In the list of @recording.
 * @recording: The one that it is part of, or NULL.
 * @data: The consumer's own.
 * @first_function: The id that its records give to the first function of @text.
 * @first_sled: The same for the first sled.
 * @exact: Its jumps out are wrapped, where they can be.
 * @patched: The set of functions that it has.
 * @selected: Those that were asked for, and are not only reached by tail calls.
 * @roots: Those that a recording is to start from. See consumer/gate.c.
 * @unseen: Those that can leave with no record to show it.
 * @slow: Those whose entries take the slow route.
 * @batches: For each function, the registration that puts its entry on the fast route.
 * @ips: Room for each function's entry, so that unpatching need not allocate.
 */
struct ksled_owner {
	const struct ksled_consumer *consumer;
	struct ksled_text *text;
	struct list_head node;
	struct list_head sibling;
	struct ksled_recording *recording;
	void *data;
	u32 first_function;
	u32 first_sled;
	bool exact;
	unsigned long *patched, *selected, *roots, *unseen, *slow;
	struct ksled_batch **batches;
	unsigned long *ips;
};

#define ksled_for_each_in_set(func, set, owner) for_each_set_bit(func, set, (owner)->text->nr_funcs)

struct ksled_owner *ksled_owner_create(const struct ksled_consumer *consumer,
				       struct ksled_text *text, u32 first_function, u32 first_sled);
void ksled_owner_destroy(struct ksled_owner *owner);
u32 ksled_what_for_entry(const struct ksled_owner *owner, u32 func);
u32 ksled_what_for_exit(const struct ksled_owner *owner, const struct ksled_text_sled *sled);

#endif /* _KSLED_OWNER_H */
