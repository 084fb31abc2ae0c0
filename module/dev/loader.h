/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_LOADER_H
#define _KSLED_LOADER_H

#include "client.h"

int ksled_loader_attach(struct ksled_client *client, struct ksled_attach *request);
void ksled_loader_resume(struct ksled_load *load);
void ksled_loader_forget(struct ksled_client *client);
void ksled_loader_watch(const struct ksled_source *source, enum ksled_source_event event);

#endif /* _KSLED_LOADER_H */
