/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HOOK_H
#define _KSLED_HOOK_H

#include "text/source.h"

void ksled_hooks_forget(const struct ksled_source *source);

#endif /* _KSLED_HOOK_H */
