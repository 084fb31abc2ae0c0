/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_KERNEL_H
#define _KSLED_KERNEL_H

#include "compat.h"

struct ftrace_ops;
struct insn;
struct module;
struct task_struct;

int ksled_kernel_init(void);
int ksled_kernel_locked_down(void);

unsigned long ksled_kernel_label(const char *name);
int ksled_kernel_each_symbol(int (*fn)(KSLED_SYMBOL_FN_ARGS), void *data);
unsigned long ksled_kernel_callee(unsigned long dest);
unsigned long ksled_kernel_find_entry(unsigned long first, unsigned long last);

void ksled_modules_lock(void);
void ksled_modules_unlock(void);
struct module *ksled_modules_find(const char *name);
struct module *ksled_modules_at(unsigned long addr);
int ksled_kernel_decode(struct insn *insn, const void *code, int len);
bool ksled_never_returns(unsigned long addr);

unsigned long ksled_direct_caller(unsigned long entry);
unsigned long ksled_direct_flags(const struct ftrace_ops *ops);
unsigned long ksled_ftrace_regs_caller(void);
bool ksled_is_ftrace_caller(unsigned long addr);
bool ksled_is_hooked_return(unsigned long addr);
bool ksled_is_return_hook(unsigned long addr);

struct task_struct *ksled_idle_task_of(int cpu);
int ksled_task_call(struct task_struct *task, int (*func)(struct task_struct *task, void *data),
		    void *data);
bool ksled_task_is_on_cpu(const struct task_struct *task);

void ksled_kprobes_lock(void);
void ksled_kprobes_unlock(void);
bool ksled_kprobe_covers(unsigned long start, size_t len);
void ksled_kprobe_hide(u8 *copy, unsigned long addr, size_t len);

void ksled_code_read(void *copy, unsigned long addr, size_t len);
void ksled_code_read_some(void *copy, unsigned long addr, size_t len);
void ksled_code_lock(void);
void ksled_code_write_dead(unsigned long addr, const void *code, size_t len);
void ksled_code_queue(unsigned long addr, const void *insn, size_t len, const void *meanwhile);
void ksled_code_flush(void);
void ksled_code_unlock(void);

#endif /* _KSLED_KERNEL_H */
