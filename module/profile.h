/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PROFILE_H
#define _KSLED_PROFILE_H

#include "calls.h"
#include "hit.h"

struct ksled_view;

void ksled_profile_uninit(void);
void ksled_profile_enable(bool on);
bool ksled_profile_has_begun(void);
int ksled_profile_prepare(struct ksled_view *view);
void ksled_profile_read(const struct ksled_view *view, struct ksled_profile *out);

void ksled_profile_abandon(struct ksled_stack *stack, enum ksled_ending how);
asmlinkage void ksled_profile_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_profile_exit(u32 what, const struct ksled_regs *regs);
void ksled_profile_slow_entry(u32 what, u16 sp);

#endif /* _KSLED_PROFILE_H */
