/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FIX_H
#define _FIX_H

#include "fix_abi.h"

/* Stays one function of this name, and is really called. */
#define traced __attribute__((__noipa__))

/* What a test can call by name. Each is "long fix_NAME(long)". */
#define FIX_FUNCTIONS(X)								\
	X(empty) X(leaf) X(other) X(irq) X(pair) X(nest) X(spin) X(sleep) X(migrate)	\
	X(flip_key) X(stale_breakpoints)						\
	X(gate) X(open_gate) X(recurse) X(abi) X(stack) X(key) X(set_key) X(static)	\
	X(static_tail) X(set_static) X(helpers) X(clone) X(echo) X(echo_int)		\
	X(returns) X(cold) X(tail) X(short) X(cond) X(indirect) X(leave) X(leave_kernel)	\
	X(self) X(canaries) X(padded) X(loop) X(back) X(echo_tail) X(repeat) X(rcu_barrier)

#define FIX_DECLARE(name) long fix_##name(long arg);
FIX_FUNCTIONS(FIX_DECLARE)

long fix_untraced(long arg);
void direct_trampoline(void);

/* The task is inside the fixture's loop of calls. */
DECLARE_PER_CPU(struct task_struct *, fix_caller);
extern unsigned long fix_loop_return;

void fix_emulator_init(void);
void fix_emulator_uninit(void);
void fix_sources_set(struct fix_sources *sources);

#endif /* _FIX_H */
