/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PANIC_H
#define _KSLED_PANIC_H

#include "runtime/recording.h"

struct ksled_panic {
	struct notifier_block block;
	const struct ksled_recording *rec;
};

void ksled_panic_register(struct ksled_panic *panic, const struct ksled_recording *rec);
void ksled_panic_unregister(struct ksled_panic *panic);

#endif /* _KSLED_PANIC_H */
