/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_RULES_H
#define _KSLED_RULES_H

#include "runtime/recording.h"

enum ksled_rule_kind {
	KSLED_RULE_TRIGGER,
	KSLED_RULE_FETCH,
};

/* One thing that a trace does at the calls of one function. It never changes once it is added. */
struct ksled_rule {
	struct ksled_rule *next;
	enum ksled_rule_kind kind;
	union {
		struct ksled_trigger trigger;
		struct ksled_fetch fetch;
	};
};

#define ksled_for_each_rule(rule, first, wanted)				\
	for ((rule) = ksled_rule_from(first, wanted); (rule);			\
	     (rule) = ksled_rule_from(READ_ONCE((rule)->next), wanted))

static inline const struct ksled_rule *ksled_rule_from(const struct ksled_rule *rule,
						       enum ksled_rule_kind kind)
{
	while (rule && rule->kind != kind)
		rule = READ_ONCE(rule->next);
	return rule;
}

int ksled_rules_add(struct ksled_owner *owner, u32 id, const struct ksled_rule *rule, bool watch);
void ksled_rules_prepare(struct ksled_owner *owner);
void ksled_rules_release(struct ksled_owner *owner);
bool ksled_rules_watch(const struct ksled_owner *owner, u32 func);
bool ksled_rules_watch_id(const struct ksled_recording *rec, u32 id);
const struct ksled_rule *ksled_rules_of(const struct ksled_recording *rec, u32 id);

#endif /* _KSLED_RULES_H */
