/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HANDLER_H
#define _KSLED_HANDLER_H

#include "hit.h"
#include "ksled_api.h"

/* The id that a hook's sled carries has the hook's slot above the function's own id. */
#define KSLED_HOOK_ID_BITS	18
#define KSLED_HOOK_SLOTS	((KSLED_MAX_ID >> KSLED_HOOK_ID_BITS) + 1)

/* In use while it has a @view. It goes, at the latest, with its @owner. */
struct ksled_hook {
	ksled_handler_t handler;
	struct ksled_view *view;
	const struct module *owner;
};

extern struct ksled_hook ksled_hooks[KSLED_HOOK_SLOTS];

void ksled_handler_replace(struct ksled_hook *hook, ksled_handler_t handler);
asmlinkage void ksled_handler_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_handler_exit(u32 what, const struct ksled_regs *regs);

#endif /* _KSLED_HANDLER_H */
