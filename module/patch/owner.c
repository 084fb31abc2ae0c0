// SPDX-License-Identifier: GPL-2.0
/* The lifetime of an owner, and the words that most consumers give their sleds. */
#include <linux/slab.h>

#include "owner.h"

struct ksled_owner *ksled_owner_create(const struct ksled_consumer *consumer,
				       struct ksled_text *text, u32 first_function, u32 first_sled)
{
	size_t set = BITS_TO_LONGS(text->nr_funcs), array = text->nr_funcs;
	struct ksled_owner *owner;

	lockdep_assert_held(&ksled_lock);

	/* Its five sets and two arrays follow it. */
	owner = kvzalloc(sizeof(*owner) + (5 * set + 2 * array) * sizeof(long), GFP_KERNEL);
	if (!owner)
		return NULL;
	owner->patched = (unsigned long *)(owner + 1);
	owner->selected = owner->patched + set;
	owner->roots = owner->selected + set;
	owner->unseen = owner->roots + set;
	owner->slow = owner->unseen + set;
	owner->ips = owner->slow + set;
	owner->batches = (struct ksled_batch **)(owner->ips + array);

	owner->consumer = consumer;
	owner->text = text;
	owner->first_function = first_function;
	owner->first_sled = first_sled;
	kref_get(&text->ref);
	list_add_tail(&owner->node, &text->owners);
	return owner;
}

/* It must have nothing patched. */
void ksled_owner_destroy(struct ksled_owner *owner)
{
	if (!owner)
		return;
	if (owner->consumer->release)
		owner->consumer->release(owner);
	list_del(&owner->node);
	ksled_text_put(owner->text);
	kvfree(owner);
}

u32 ksled_what_for_entry(const struct ksled_owner *owner, u32 func)
{
	return ksled_what(test_bit(func, owner->selected) ? KSLED_EV_ENTRY : KSLED_EV_HIDDEN,
			  owner->first_function + func);
}

/* A jump to code that is not followed has the id of its sled, which tells where it goes. */
u32 ksled_what_for_exit(const struct ksled_owner *owner, const struct ksled_text_sled *sled)
{
	/* A static call of nothing is a return. */
	if (sled->kind == KSLED_SLED_LEAVE || (sled->kind == KSLED_SLED_FOREIGN && sled->dest))
		return ksled_what(KSLED_EV_LEAVE, owner->first_sled + (sled - owner->text->sleds));
	return ksled_what(sled->kind == KSLED_SLED_TAIL ? KSLED_EV_TAIL : KSLED_EV_EXIT,
			  owner->first_function + sled->func);
}
