/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FIX_H
#define _FIX_H

#include "fix_abi.h"

/* Stays one function of this name, and is really called. */
#define traced __attribute__((__noipa__))

/* What a test can call by name. */
long fix_empty(long arg);
long fix_leaf(long arg);
long fix_other(long arg);
long fix_irq(long arg);
long fix_pair(long arg);
long fix_nest(long arg);
long fix_spin(long arg);
long fix_sleep(long arg);
long fix_migrate(long arg);
long fix_gate(long arg);
long fix_open_gate(long arg);
long fix_recurse(long arg);
long fix_abi(long arg);
long fix_stack(long arg);
long fix_key(long arg);
long fix_set_key(long arg);
long fix_static(long arg);
long fix_static_tail(long arg);
long fix_set_static(long arg);
long fix_helpers(long arg);
long fix_clone(long arg);
long fix_echo(long arg);
long fix_echo_int(long arg);
long fix_returns(long arg);
long fix_cold(long arg);
long fix_tail(long arg);
long fix_short(long arg);
long fix_cond(long arg);
long fix_indirect(long arg);
long fix_leave(long arg);
long fix_leave_kernel(long arg);
long fix_doze(long arg);
long fix_self(long arg);
long fix_canaries(long arg);
long fix_padded(long arg);
long fix_loop(long arg);
long fix_back(long arg);
long fix_echo_tail(long arg);
long fix_repeat(long arg);
long fix_around(long arg);
long fix_rcu_barrier(long arg);
long fix_faults(long arg);
long fix_faults_deep(long arg);

long fix_untraced(long arg);
void direct_trampoline(void);

/* The task is inside the fixture's loop of calls. */
DECLARE_PER_CPU(struct task_struct *, fix_caller);
extern unsigned long fix_loop_return;

void fix_sources_set(struct fix_sources *sources);

#endif /* _FIX_H */
