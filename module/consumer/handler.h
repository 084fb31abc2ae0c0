/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HANDLER_H
#define _KSLED_HANDLER_H

#include "arch/x86/recorder.h"
#include "patch/owner.h"
#include "sdk/ksled_api.h"

/* The id that a hook's sled carries has the hook's slot above the function's own id. */
#define KSLED_HOOK_ID_BITS	18
#define KSLED_HOOK_SLOTS	((KSLED_MAX_ID >> KSLED_HOOK_ID_BITS) + 1)

/* It is in use while it has an @owner. It goes, at the latest, with its @opener, a module. */
struct ksled_hook {
	ksled_handler_t handler;
	struct ksled_owner *owner;
	const void *opener;
};

/* They are global so that a sled's word is enough to find its handler. */
extern struct ksled_hook ksled_hooks[KSLED_HOOK_SLOTS];
extern const struct ksled_consumer ksled_handler_consumer;

void ksled_handler_replace(struct ksled_hook *hook, ksled_handler_t handler);

/* For recorder.S. */
asmlinkage void ksled_handler_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_handler_exit(u32 what, const struct ksled_regs *regs);

#endif /* _KSLED_HANDLER_H */
