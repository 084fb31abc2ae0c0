/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PANIC_H
#define _KSLED_PANIC_H

struct ksled_client;

void ksled_panic_register(struct ksled_client *client);
void ksled_panic_unregister(void);

#endif /* _KSLED_PANIC_H */
