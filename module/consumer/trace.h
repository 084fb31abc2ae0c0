/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TRACE_H
#define _KSLED_TRACE_H

#include "arch/x86/recorder.h"
#include "base/area.h"
#include "panic.h"
#include "runtime/ring.h"
#include "trigger.h"

#define KSLED_MIN_RING_BYTES	SZ_64K
#define KSLED_MAX_RING_BYTES	SZ_1G

/**
 * struct ksled_tracer - a recording that writes each event to a ring
 * @rec: What any recording has.
 * @rings: What the rings' writer consults.
 * @slots: The rings themselves.
 * @cursors: Where the reader says how far it has got.
 * @entry: The cheapest recorder that does what was asked for at an entry.
 * @ret: The same for a return.
 * @tail: The same for a jump.
 * @triggers: What makes it ask for a snapshot.
 * @panic: Prints the last events.
 */
struct ksled_tracer {
	struct ksled_recording rec;
	struct ksled_rings rings;
	struct ksled_area slots, cursors;
	const struct ksled_variant *entry, *ret, *tail;
	struct ksled_triggers triggers;
	struct ksled_panic panic;
};

#define ksled_tracer_of(recording)	container_of(recording, struct ksled_tracer, rec)

extern const struct ksled_recording_ops ksled_trace_ops;
/*
 * The trace that is running, or NULL. It is global because a sled passes on nothing
 * but a word. It stays valid for as long as its reader keeps preemption off.
 */
extern struct ksled_tracer *ksled_tracing;

int ksled_trace_map(struct ksled_tracer *tracer, struct vm_area_struct *vma);

/* For recorder.S. */
asmlinkage void ksled_trace_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_trace_exit(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_trace_watched_exit(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_trace_resched(void);
asmlinkage void ksled_message_event(u32 what, const struct ksled_regs *regs);

#endif /* _KSLED_TRACE_H */
