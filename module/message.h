/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_MESSAGE_H
#define _KSLED_MESSAGE_H

#include <linux/types.h>

void ksled_message_enable(bool on);
void ksled_message_write(u32 what, u64 value, const void *data, size_t size);

#endif /* _KSLED_MESSAGE_H */
