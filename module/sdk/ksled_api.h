/* SPDX-License-Identifier: GPL-2.0 */
/* What ksled offers to other modules. See Documentation/instrumenting.rst. */
#ifndef _KSLED_API_H
#define _KSLED_API_H

#include <linux/jump_label.h>
#include <linux/module.h>
#include <linux/types.h>

/*
 * Annotations. They are data alone, and do not make a module depend on ksled.
 * Put them at file scope, after the function's declaration.
 */

#define __KSLED_ANNOTATE(kind, func) \
	static const void *const __ksled_##kind##_##func __used = func

/* Keep @func whatever the threshold. */
#define KSLED_ALWAYS(func)	__KSLED_ANNOTATE(always, func)
/* Never patch @func. */
#define KSLED_NEVER(func)	__KSLED_ANNOTATE(never, func)

/*
 * Markers
 */

DECLARE_STATIC_KEY_FALSE(ksled_marking);
void __ksled_mark(const char *label, u64 value);

/**
 * ksled_mark() - put a marker in the trace
 * @label: Text, of which the first 96 bytes are kept.
 * @value: Any number.
 *
 * While nothing records it is one nop, and its arguments are not evaluated.
 *
 * Context: Any.
 */
#define ksled_mark(label, value)				\
do {								\
	if (static_branch_unlikely(&ksled_marking))		\
		__ksled_mark(label, value);			\
} while (0)

/*
 * Handlers. Those that return a name, an id or an address do not sleep.
 */

/* One module's sleds, and the handler that they call. */
struct ksled_hook;

/**
 * enum ksled_hook_event - why a handler is called
 * @KSLED_HOOK_ENTRY: The function was entered.
 * @KSLED_HOOK_EXIT: It returns.
 * @KSLED_HOOK_TAIL: It ends in a jump to another function.
 */
enum ksled_hook_event {
	KSLED_HOOK_ENTRY	= 0,
	KSLED_HOOK_EXIT		= 1,
	KSLED_HOOK_TAIL		= 2,
};

/**
 * typedef ksled_handler_t - what a patched sled calls
 * @hook: Whose sled it is.
 * @id: The function, from 1 to ksled_hook_max_id().
 * @event: Skip events that you do not know.
 *
 * Context: Any, NMI included, with preemption off. Sleds that it reaches itself
 * call no handler, but an interrupt can enter it again.
 */
typedef void (*ksled_handler_t)(struct ksled_hook *hook, u32 id, enum ksled_hook_event event);

/* For ksled_hook_patch() and ksled_hook_unpatch(). Not 0, which ksled_hook_id() gives for none. */
#define KSLED_HOOK_ALL	U32_MAX

#define ksled_hook_open(module)	__ksled_hook_open(module, THIS_MODULE)
struct ksled_hook *__ksled_hook_open(const char *module, const struct module *owner);
struct ksled_hook *ksled_hook_open_self(struct module *self);
void ksled_hook_close(struct ksled_hook *hook);

int ksled_hook_set_handler(struct ksled_hook *hook, ksled_handler_t handler);
void ksled_hook_remove_handler(struct ksled_hook *hook);
int ksled_hook_patch(struct ksled_hook *hook, u32 id);
int ksled_hook_unpatch(struct ksled_hook *hook, u32 id);

u32 ksled_hook_max_id(const struct ksled_hook *hook);
u32 ksled_hook_id(const struct ksled_hook *hook, const char *name);
const char *ksled_hook_name(const struct ksled_hook *hook, u32 id);
unsigned long ksled_hook_address(const struct ksled_hook *hook, u32 id);

#endif /* _KSLED_API_H */
