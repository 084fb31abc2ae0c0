// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the triggers and the fetches of each function of a trace.
 *
 * A rule decides which recorder its function gets, so none is added once its text is
 * patched. None is freed before the recording is, so a hit reads them without a lock.
 */
#include <linux/slab.h>

#include "rules.h"

/**
 * struct rules - the &ksled_owner.data of a trace, from the first rule of its text on
 * @watched: The functions whose calls are paired, so that their ends are known.
 * @first: For each function, its list of rules.
 */
struct rules {
	unsigned long *watched;
	struct ksled_rule *first[];
};

static int decode_one(struct ksled_text *text, u32 func)
{
	unsigned long *set;
	int err;

	if (!(text->funcs[func].flags & KSLED_FUNC_UNREAD))
		return 0;
	set = ksled_text_new_set(text);
	if (!set)
		return -ENOMEM;
	__set_bit(func, set);
	err = ksled_text_decode(text, set);
	bitmap_free(set);
	return err;
}

static int rules_create(struct ksled_owner *owner)
{
	struct rules *rules = kvzalloc(struct_size(rules, first, owner->text->nr_funcs), GFP_KERNEL);

	if (!rules)
		return -ENOMEM;
	rules->watched = ksled_text_new_set(owner->text);
	if (!rules->watched) {
		kvfree(rules);
		return -ENOMEM;
	}
	/* Pairs with ksled_rules_of(). */
	smp_store_release(&owner->data, rules);
	return 0;
}

/* Give a copy of @rule to the function @id of @owner. With @watch, it is about the end of a call. */
int ksled_rules_add(struct ksled_owner *owner, u32 id, const struct ksled_rule *rule, bool watch)
{
	u32 func = id - owner->first_function, count = 0;
	bool is_trigger = rule->kind == KSLED_RULE_TRIGGER;
	struct ksled_text *text = owner->text;
	struct ksled_rule **link, *copy;
	struct rules *rules;
	int err;

	lockdep_assert_held(&ksled_lock);

	err = text->gone ? -ESTALE : decode_one(text, func);
	if (err)
		return err;
	if (text->funcs[func].reason)
		return -EINVAL;
	if (!bitmap_empty(owner->patched, text->nr_funcs))
		return -EBUSY;
	if (!owner->data && rules_create(owner))
		return -ENOMEM;

	rules = owner->data;
	for (link = &rules->first[func]; *link; link = &(*link)->next)
		count += (*link)->kind == rule->kind;
	if (count == (is_trigger ? KSLED_MAX_TRIGGERS : KSLED_MAX_FETCHES))
		return -ENOSPC;
	copy = kmemdup(rule, sizeof(*rule), GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	/* A call from before its function was unpatched may be reading the list. */
	smp_store_release(link, copy);
	if (watch)
		__set_bit(func, rules->watched);
	return 0;
}

/* A call ends where its last tail call does, so all of those are watched too. */
void ksled_rules_prepare(struct ksled_owner *owner)
{
	struct rules *rules = owner->data;

	if (rules)
		ksled_text_follow_tails(owner->text, rules->watched, false);
}

void ksled_rules_release(struct ksled_owner *owner)
{
	struct rules *rules = owner->data;
	struct ksled_rule *rule;
	u32 func;

	if (!rules)
		return;
	for (func = 0; func < owner->text->nr_funcs; func++) {
		while ((rule = rules->first[func])) {
			rules->first[func] = rule->next;
			kfree(rule);
		}
	}
	bitmap_free(rules->watched);
	kvfree(rules);
}

bool ksled_rules_watch(const struct ksled_owner *owner, u32 func)
{
	const struct rules *rules = owner->data;

	return rules && test_bit(func, rules->watched);
}

/* None leaves the list while the recording runs. */
static const struct ksled_owner *owner_of(const struct ksled_recording *rec, u32 id)
{
	const struct ksled_owner *owner;

	list_for_each_entry_lockless(owner, &rec->owners, sibling)
		if (id - owner->first_function < owner->text->nr_funcs)
			return owner;
	return NULL;
}

bool ksled_rules_watch_id(const struct ksled_recording *rec, u32 id)
{
	const struct ksled_owner *owner = owner_of(rec, id);

	return owner && ksled_rules_watch(owner, id - owner->first_function);
}

/* The first rule of the function @id, or NULL. For any context. */
const struct ksled_rule *ksled_rules_of(const struct ksled_recording *rec, u32 id)
{
	const struct ksled_owner *owner = owner_of(rec, id);
	/* Pairs with rules_create(). */
	const struct rules *rules = owner ? smp_load_acquire(&owner->data) : NULL;

	return rules ? READ_ONCE(rules->first[id - owner->first_function]) : NULL;
}
