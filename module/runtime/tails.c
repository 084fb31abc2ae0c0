// SPDX-License-Identifier: GPL-2.0
/*
 * Which function can reach which by a jump that is too short to patch.
 *
 * No record shows such a jump. The pairing meets only an entry at the stack
 * pointer of the call before it, and asks here whether that can be one.
 */
#include <linux/slab.h>

#include "tails.h"

struct tail {
	struct hlist_node node;
	u32 from, to;
};

bool ksled_tails_has(const struct ksled_tails *tails, u32 from, u32 to)
{
	struct tail *tail;

	hash_for_each_possible_rcu_notrace(tails->pairs, tail, node, from)
		if (tail->from == from && tail->to == to)
			return true;
	return false;
}

/* These functions are about to be patched. */
int ksled_tails_add(struct ksled_tails *tails, const struct ksled_owner *owner,
		    const unsigned long *funcs)
{
	struct ksled_text_sled *sled;
	struct tail *tail;
	u32 from, to;

	lockdep_assert_held(&ksled_lock);

	ksled_for_each_sled(sled, owner->text) {
		if (sled->kind != KSLED_SLED_SHORT_TAIL || !test_bit(sled->func, funcs))
			continue;
		from = owner->first_function + sled->func;
		to = owner->first_function + sled->callee;
		if (ksled_tails_has(tails, from, to))
			continue;

		tail = kmalloc(sizeof(*tail), GFP_KERNEL);
		if (!tail)
			return -ENOMEM;
		tail->from = from;
		tail->to = to;
		hash_add_rcu(tails->pairs, &tail->node, from);
	}
	return 0;
}

/* Nothing may be left in a recorder. */
void ksled_tails_uninit(struct ksled_tails *tails)
{
	struct hlist_node *next;
	struct tail *tail;
	int bucket;

	hash_for_each_safe(tails->pairs, bucket, next, tail, node)
		kfree(tail);
}
