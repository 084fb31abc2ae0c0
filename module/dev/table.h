/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TABLE_H
#define _KSLED_TABLE_H

#include "client.h"

int ksled_table_describe(struct ksled_client *client, struct ksled_module *module);
int ksled_table_read(struct ksled_client *client, const struct ksled_table *request);

#endif /* _KSLED_TABLE_H */
