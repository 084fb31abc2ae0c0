/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HANDLER_H
#define _KSLED_HANDLER_H

#include "arch/x86/recorder.h"
#include "patch/owner.h"
#include "sdk/ksled_api.h"

#define KSLED_HOOK_SLOTS	((KSLED_MAX_ID >> KSLED_HOOK_ID_BITS) + 1)

/*
 * It is in use while it has an @owner. It goes, at the latest, with its @opener, a module.
 * It always has a @handler, if only one that does nothing.
 */
struct ksled_hook {
	ksled_handler_t handler;
	struct ksled_owner *owner;
	const void *opener;
} __aligned(32);

/* They are global so that a sled's word is enough to find its handler. */
extern struct ksled_hook ksled_hooks[KSLED_HOOK_SLOTS];
extern const struct ksled_consumer ksled_handler_consumer;

void ksled_handlers_init(void);
void ksled_handler_replace(struct ksled_hook *hook, ksled_handler_t handler);

/* For recorder.S. */
DECLARE_PER_CPU(u32, ksled_handling[KSLED_LEVELS]);
asmlinkage void ksled_handler_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_handler_exit(u32 what, const struct ksled_regs *regs);

#endif /* _KSLED_HANDLER_H */
