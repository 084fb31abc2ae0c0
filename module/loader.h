/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_LOADER_H
#define _KSLED_LOADER_H

struct ksled_attach;
struct ksled_client;
struct ksled_view;

int ksled_loader_init(void);
void ksled_loader_uninit(void);
int ksled_loader_attach(struct ksled_client *client, struct ksled_attach *request);
void ksled_loader_resume(struct ksled_view *view);
void ksled_loader_forget(struct ksled_client *client);

#endif /* _KSLED_LOADER_H */
