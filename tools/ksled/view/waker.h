/* SPDX-License-Identifier: GPL-2.0 */
/* What made a wakeup, in words. */
#ifndef KSLED_WAKER_H
#define KSLED_WAKER_H

#include "print/units.h"

/* Such as "timer hrtimer_wakeup" or "softirq NET_RX". It is empty for %KSLED_WAKER_TASK. */
struct label waker_interrupt(enum ksled_waker_kind kind, const char *name);
/* Add the waker's context, its task and the traced function that it was in to @text. */
void waker_describe(struct phrase *text, const struct ksled_wakeup *wakeup, bool with_module);
/* Is @name, as a wakeup or a pause has it, that of @func? */
bool waker_names(const char *name, const struct ksled_func *func);
/* The traced function that waits in @pause, or NULL. */
const struct ksled_func *sleeper_of(const struct ksled_pause *pause);

#endif /* KSLED_WAKER_H */
