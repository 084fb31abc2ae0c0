// SPDX-License-Identifier: GPL-2.0
/* What made a wakeup, in words. */
#include <string.h>
#include <sys/param.h>

#include "waker.h"

/* How much of a function's name the kernel records. */
#define MAX_NAME	47

struct label waker_interrupt(enum ksled_waker_kind kind, const char *name)
{
	static const char * const kinds[] = {
		[KSLED_WAKER_TASK] = "",
		[KSLED_WAKER_TIMER] = "timer",
		[KSLED_WAKER_DEVICE] = "device",
		[KSLED_WAKER_SOFTIRQ] = "softirq",
	};
	struct label text;

	if (kind == KSLED_WAKER_TASK)
		name = "";
	snprintf(text.s, sizeof(text.s), "%s%s%s", kind < ARRAY_SIZE(kinds) ? kinds[kind] : "interrupt",
		 *name ? " " : "", name);
	return text;
}

static void describe_context(struct phrase *text, const struct ksled_wakeup *wakeup)
{
	struct label interrupt = waker_interrupt(wakeup->kind, wakeup->interrupt);
	const char *detail = interrupt.s;

	/* For these two kinds, the context says all that the kind would. */
	if (wakeup->kind == KSLED_WAKER_OTHER ||
	    (wakeup->kind == KSLED_WAKER_SOFTIRQ && wakeup->context == KSLED_CTX_SOFTIRQ))
		detail = wakeup->interrupt;

	phrase_add(text, " ", "%s", ksled_context_name(wakeup->context));
	if (*detail)
		phrase_add(text, " ", "(%s)", detail);
	phrase_add(text, " ", "on");
}

void waker_describe(struct phrase *text, const struct ksled_wakeup *wakeup, bool with_module)
{
	if (wakeup->context != KSLED_CTX_TASK)
		describe_context(text, wakeup);
	phrase_add(text, " ", "%s (%u)", wakeup->name->comm, wakeup->thread->pid);
	if (wakeup->func)
		phrase_add(text, " ", "in %s", func_label(wakeup->func, with_module).s);
}

/* The kernel cuts a long name short, and leaves out a clone's suffix. */
bool waker_names(const char *name, const struct ksled_func *func)
{
	size_t length = MIN(strcspn(func->name, "."), MAX_NAME);

	return strlen(name) == length && !strncmp(name, func->name, length);
}

/* A callee such as schedule() is only how its caller waits. */
const struct ksled_func *sleeper_of(const struct ksled_pause *pause)
{
	const struct ksled_call *call = pause->call;

	if (call && call->func->mod->is_callees && call->parent &&
	    waker_names(pause->place, call->parent->func))
		call = call->parent;
	return call ? call->func : NULL;
}
