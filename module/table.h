/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TABLE_H
#define _KSLED_TABLE_H

#include <linux/types.h>

#define KSLED_MAX_ELEMENT_BYTES	1024

struct ksled_client;
struct ksled_module;
struct ksled_table;

int ksled_table_describe(struct ksled_client *client, struct ksled_module *module);
int ksled_table_read(struct ksled_client *client, const struct ksled_table *request);
int ksled_table_copy(void __user *to, size_t stride, const void *elements, size_t size, u32 count);

#endif /* _KSLED_TABLE_H */
