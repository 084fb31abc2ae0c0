/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HOOK_H
#define _KSLED_HOOK_H

struct module;

void ksled_hooks_forget(const struct module *mod);

#endif /* _KSLED_HOOK_H */
