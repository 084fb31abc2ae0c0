/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_GATE_H
#define _KSLED_GATE_H

#include "trace.h"

int ksled_gate_prepare(struct ksled_tracer *tracer);
int ksled_gate_add_roots(struct ksled_owner *owner, const unsigned long *funcs);
void ksled_gate_enter(struct ksled_tracer *tracer, u32 what, u16 sp, struct ksled_arguments args,
		      bool shared);
bool ksled_gate_is_open(struct ksled_tracer *tracer);

void ksled_gate_seed(struct ksled_tracer *tracer);
void ksled_gate_found(struct ksled_tracer *tracer, struct task_struct *task,
		      const struct ksled_found *calls, u32 count);
bool ksled_gate_has(struct ksled_tracer *tracer, struct task_struct *task,
		    const struct ksled_found *call);

/* For recorder.S. */
asmlinkage void ksled_gate_entry(u32 what, const struct ksled_regs *regs, u32 sp);
asmlinkage void ksled_gate_exit(u32 what, const struct ksled_regs *regs, u32 sp);

#endif /* _KSLED_GATE_H */
