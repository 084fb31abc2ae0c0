/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CALLS_H
#define _KSLED_CALLS_H

#include "ksled.h"

/**
 * struct ksled_frame - a call that is under way
 * @tsc: When it began.
 * @id: Its function.
 * @sp: As in &struct ksled_record.
 * @short_tail: An entry at the same @sp is its tail call, with no record to say so.
 * @tail: It has recorded a tail call.
 * @shared: It came by the slow route, so its exit can lie below @sp.
 */
struct ksled_frame {
	u64 tsc;
	u32 id;
	u16 sp;
	bool short_tail:1;
	bool tail:1;
	bool shared:1;
};

int ksled_calls_init(void);
void ksled_calls_uninit(void);
void ksled_calls_forget_all(void);
void ksled_calls_drop_task(void);
void ksled_calls_enter(const struct ksled_frame *frame);
void ksled_calls_exit(enum ksled_kind kind, u16 sp, u64 tsc, u64 rax);

#endif /* _KSLED_CALLS_H */
