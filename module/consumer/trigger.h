/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TRIGGER_H
#define _KSLED_TRIGGER_H

#include "rules.h"
#include "runtime/snapshot.h"
#include "stuck.h"

/**
 * struct ksled_triggers - what the triggers of one trace share
 * @rec: That trace.
 * @least_cycles: No shorter call is slow for any of them.
 * @snapshots: Where the firings go.
 * @stuck: Looks for calls that do not end.
 */
struct ksled_triggers {
	struct ksled_recording *rec;
	u64 least_cycles;
	struct ksled_snapshots snapshots;
	struct ksled_stuck_watch stuck;
};

/* The call of @frame has begun at @tsc, or before the rings started if that is 0. */
static inline void ksled_triggers_begin(struct ksled_frame *frame, u64 tsc, bool watched)
{
	frame->tsc = tsc;
	frame->earlier = !tsc;
	frame->hidden = !watched;
}

void ksled_triggers_init(struct ksled_triggers *triggers, struct ksled_recording *rec);
int ksled_triggers_pair(struct ksled_triggers *triggers);
bool ksled_trigger_is_valid(const struct ksled_recording *rec, const struct ksled_trigger *request);
int ksled_triggers_add(struct ksled_triggers *triggers, struct ksled_owner *owner,
		       const struct ksled_trigger *request);
void ksled_triggers_end(struct ksled_triggers *triggers, struct ksled_stack *stack, u32 what,
			u64 tsc, u64 rax);

#endif /* _KSLED_TRIGGER_H */
