// SPDX-License-Identifier: GPL-2.0
/*
 * Which function can reach which by a jump that is too short to patch.
 *
 * No record shows such a jump. The pairing meets only an entry at the stack
 * pointer of the call before it, and asks here whether that can be one.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "client.h"
#include "tails.h"

struct tail {
	struct hlist_node node;
	u32 from, to;
};

/* By function id. Nothing is removed before the recording ends. */
static DEFINE_HASHTABLE(tails, 10);

bool ksled_tails_has(u32 from, u32 to)
{
	struct tail *tail;

	hash_for_each_possible_rcu_notrace(tails, tail, node, from)
		if (tail->from == from && tail->to == to)
			return true;
	return false;
}

/* The marked functions of @view are about to be patched. */
int ksled_tails_add(struct ksled_view *view)
{
	struct ksled_site *site;
	struct tail *tail;
	u32 from, to;

	lockdep_assert_held(&ksled_lock);

	ksled_for_each_site(site, view->target) {
		if (site->kind != KSLED_SLED_SHORT_TAIL || !site->func->marked)
			continue;
		from = ksled_view_func_id(view, site->func);
		to = ksled_view_func_id(view, site->callee);
		if (ksled_tails_has(from, to))
			continue;

		tail = kmalloc(sizeof(*tail), GFP_KERNEL);
		if (!tail)
			return -ENOMEM;
		tail->from = from;
		tail->to = to;
		hash_add_rcu(tails, &tail->node, from);
	}
	return 0;
}

/* Nothing may be left in a recorder. */
void ksled_tails_uninit(void)
{
	struct hlist_node *next;
	struct tail *tail;
	int bucket;

	hash_for_each_safe(tails, bucket, next, tail, node)
		kfree(tail);
	hash_init(tails);
}
