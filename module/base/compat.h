/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels, for C and for assembly. */
#ifndef _KSLED_COMPAT_H
#define _KSLED_COMPAT_H

#include <linux/version.h>

#define KSLED_KERNEL(a, b)	(KERNEL_VERSION(a, b, 0) <= LINUX_VERSION_CODE)

#if !defined(CONFIG_X86_64) || !KSLED_KERNEL(6, 1)
#error "ksled needs Linux 6.1 or later, on x86-64"
#endif
#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS) || !defined(CONFIG_KPROBES)
#error "ksled needs CONFIG_DYNAMIC_FTRACE and CONFIG_KPROBES"
#endif

#if KSLED_KERNEL(6, 2) && !KSLED_KERNEL(6, 15)
#define KSLED_PCPU_HOT
#define KSLED_CURRENT		pcpu_hot
#define KSLED_PREEMPT_COUNT	(pcpu_hot + 8)
#else
#define KSLED_CURRENT		current_task
#define KSLED_PREEMPT_COUNT	__preempt_count
#endif

/* The byte of preempt_count with the hardirq count below the NMI count. */
#ifdef CONFIG_HAS_SEPARATE_PREEMPT_RESCHED_BITS
#define KSLED_HARDIRQ_BYTE	3
#define KSLED_PREEMPT_DEC	decq
#else
#define KSLED_HARDIRQ_BYTE	2
#define KSLED_PREEMPT_DEC	decl
#endif
/* The bits that show an interrupt to be running. PREEMPT_RT counts softirqs elsewhere. */
#define KSLED_IRQ_COUNTS	((0xff << (8 * KSLED_HARDIRQ_BYTE)) | 0x100)

#ifdef __ASSEMBLY__

#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/asm.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>

#if !KSLED_KERNEL(6, 2)
#define SYM_F_ALIGN		SYM_A_ALIGN
#define CALL_DEPTH_ACCOUNT
#endif

#else /* !__ASSEMBLY__ */

#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <asm/cpufeature.h>

#ifdef KSLED_PCPU_HOT
static_assert(offsetof(struct pcpu_hot, current_task) == 0);
static_assert(offsetof(struct pcpu_hot, preempt_count) == 8);
#endif
static_assert(SOFTIRQ_OFFSET == 1 << 8);
static_assert(HARDIRQ_MASK == 0x0fUL << 8 * KSLED_HARDIRQ_BYTE);
static_assert(NMI_MASK == 0xf0UL << 8 * KSLED_HARDIRQ_BYTE);

#define KSLED_HAS_RETHUNK	(IS_ENABLED(CONFIG_RETHUNK) || \
				 IS_ENABLED(CONFIG_MITIGATION_RETHUNK))
#define KSLED_HAS_KCFI		(IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))

#if KSLED_KERNEL(6, 16)
#define KSLED_POKE_QUEUE	smp_text_poke_batch_add
#define KSLED_POKE_FINISH	smp_text_poke_batch_finish
#else
#define KSLED_POKE_QUEUE	text_poke_queue
#define KSLED_POKE_FINISH	text_poke_finish
#endif

#if KSLED_KERNEL(7, 0)
#define KSLED_OPS_FUNC_ARGS	struct ftrace_ops *ops, unsigned long ip, enum ftrace_ops_cmd cmd
#else
#define KSLED_OPS_FUNC_ARGS	struct ftrace_ops *ops, enum ftrace_ops_cmd cmd
#endif

/* The callback of kallsyms_on_each_symbol(). */
#if KSLED_KERNEL(6, 4)
#define KSLED_SYMBOL_FN_ARGS	void *data, const char *name, unsigned long addr
#else
#define KSLED_SYMBOL_FN_ARGS	void *data, const char *name, struct module *mod, unsigned long addr
#endif

#if KSLED_KERNEL(6, 17)
#define KSLED_UNBOUND_WQ	system_dfl_wq
#else
#define KSLED_UNBOUND_WQ	system_unbound_wq
#endif

/* These are exported, but declared in a header that modules do not get. */
void rcu_expedite_gp(void);
void rcu_unexpedite_gp(void);

/*
 * Patching interrupts every CPU anyway, so its grace periods are expedited. But an older kernel
 * leaves those to workers of certain CPUs, which a thread that polls can keep from running.
 */
#define ksled_synchronize_rcu()	(KSLED_KERNEL(6, 12) ? synchronize_rcu_expedited() : synchronize_rcu())

/* Some tracepoints call their probes with preemption on. */
#define KSLED_PROBES_PREEMPTIBLE	KSLED_KERNEL(6, 13)

/* Registering a direct call ends with a wait for Tasks RCU. */
#define KSLED_DIRECT_REGISTER_WAITS	(!KSLED_KERNEL(6, 10))

/*
 * Past 8,192 direct calls, an older ftrace copies its table for each one that is added, and
 * leaks all but the last copy. This leaves some for BPF.
 */
#define KSLED_MAX_DIRECT		(KSLED_KERNEL(6, 7) ? U32_MAX : 7680U)

static inline int ksled_direct_register(struct ftrace_ops *ops, unsigned long addr)
{
#if KSLED_KERNEL(6, 4)
	return register_ftrace_direct(ops, addr);
#else
	return register_ftrace_direct_multi(ops, addr);
#endif
}

static inline int ksled_direct_unregister(struct ftrace_ops *ops, unsigned long addr)
{
#if KSLED_KERNEL(6, 4)
	return unregister_ftrace_direct(ops, addr, false);
#else
	return unregister_ftrace_direct_multi(ops, addr);
#endif
}

/* A kernel that cannot preempt has no Tasks RCU, and call_rcu_tasks() is call_rcu(). */
static inline void ksled_rcu_barrier_tasks(void)
{
#ifdef CONFIG_TASKS_RCU
	rcu_barrier_tasks();
#else
	rcu_barrier();
#endif
}

static inline bool ksled_call_depth_tracked(void)
{
#ifdef X86_FEATURE_CALL_DEPTH
	return cpu_feature_enabled(X86_FEATURE_CALL_DEPTH);
#else
	return false;
#endif
}

/* Does a mitigation depend on where an indirect jump is, or on what comes before it? */
static inline bool ksled_indirect_jumps_are_placed(void)
{
#ifdef X86_FEATURE_INDIRECT_THUNK_ITS
	if (cpu_feature_enabled(X86_FEATURE_INDIRECT_THUNK_ITS))
		return true;
#endif
	return cpu_feature_enabled(X86_FEATURE_RETPOLINE_LFENCE);
}

static inline void ksled_vma_change_flags(struct vm_area_struct *vma,
					  unsigned long set, unsigned long clear)
{
#if KSLED_KERNEL(6, 3)
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

#endif /* __ASSEMBLY__ */
#endif /* _KSLED_COMPAT_H */
