/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PROFILE_H
#define _KSLED_PROFILE_H

#include "calls.h"
#include "hit.h"

struct ksled_found;
struct ksled_view;

enum ksled_profile_state {
	KSLED_PROFILE_STOPPED,
	KSLED_PROFILE_RUNNING,
	KSLED_PROFILE_STARTING,		/* running, for the tasks that the census has reached */
};

void ksled_profile_uninit(void);
void ksled_profile_set_state(enum ksled_profile_state to);
bool ksled_profile_has_begun(void);
int ksled_profile_prepare(struct ksled_view *view);
void ksled_profile_read(const struct ksled_view *view, struct ksled_profile *out);

bool ksled_profile_add_open(struct task_struct *task, const struct ksled_found *found, u32 count);
bool ksled_profile_update_open(struct task_struct *task);
void ksled_profile_abandon(struct ksled_stack *stack, enum ksled_ending how);
asmlinkage void ksled_profile_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_profile_exit(u32 what, const struct ksled_regs *regs);
void ksled_profile_slow_entry(u32 what, u16 sp);

#endif /* _KSLED_PROFILE_H */
