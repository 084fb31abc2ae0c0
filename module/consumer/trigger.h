/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TRIGGER_H
#define _KSLED_TRIGGER_H

#include "runtime/recording.h"
#include "runtime/snapshot.h"

#define KSLED_MAX_TRIGGERS	64

/**
 * struct ksled_triggers - the triggers of one trace
 * @rec: That trace.
 * @end: No slot from this one up has ever been used.
 * @slots: One changes only while the trace has nothing patched in the text of its
 *	function, so no call that could match it is under way.
 * @texts: The text that each slot's function is in. The slot is free once that is gone.
 * @snapshots: Where the firings go.
 */
struct ksled_triggers {
	struct ksled_recording *rec;
	u32 end;
	struct ksled_trigger slots[KSLED_MAX_TRIGGERS];
	const struct ksled_text *texts[KSLED_MAX_TRIGGERS];
	struct ksled_snapshots snapshots;
};

/* The &ksled_owner.data of a trace is the set of functions whose calls are paired, or NULL. */
static inline bool ksled_triggers_watch(const struct ksled_owner *owner, u32 func)
{
	return owner->data && test_bit(func, owner->data);
}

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
void ksled_triggers_release(struct ksled_owner *owner);
void ksled_triggers_enter(struct ksled_triggers *triggers, u32 what, u16 sp, u64 tsc, bool shared);
void ksled_triggers_end(struct ksled_triggers *triggers, struct ksled_stack *stack, u32 what,
			u64 tsc, u64 rax);
void ksled_triggers_exit(struct ksled_triggers *triggers, u32 what, u16 sp, u64 tsc, u64 rax);

#endif /* _KSLED_TRIGGER_H */
