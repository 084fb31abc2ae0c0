/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_OPS_H
#define _KSLED_OPS_H

struct ftrace_ops;

int ksled_ops_init(void);
void ksled_ops_uninit(void);

int ksled_ops_add(struct ftrace_ops *ops);
void ksled_ops_remove(struct ftrace_ops *ops);

int ksled_ops_add_direct(struct ftrace_ops *ops, unsigned long addr);
void ksled_ops_mute(struct ftrace_ops *ops);
int ksled_ops_remove_direct(struct ftrace_ops *ops, unsigned long addr);

#endif /* _KSLED_OPS_H */
