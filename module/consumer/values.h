/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_VALUES_H
#define _KSLED_VALUES_H

#include "runtime/recording.h"

/* Where a call that begins has its arguments. */
struct ksled_arguments {
	const struct ksled_args *regs;
	const unsigned long *stack;
};

bool ksled_values_at_entry(const struct ksled_owner *owner, u32 func);

/* For a hit, with preemption off. */
bool ksled_values_admit(const struct ksled_recording *rec, u32 id, struct ksled_arguments args);
void ksled_values_enter(const struct ksled_recording *rec, u32 id, u16 sp, struct ksled_arguments args);
void ksled_values_return(const struct ksled_recording *rec, struct ksled_stack *stack, u64 rax);

#endif /* _KSLED_VALUES_H */
