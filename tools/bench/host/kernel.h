/* SPDX-License-Identifier: GPL-2.0 */
/*
 * As much of the kernel as the module's ring.c and shadow.c need to run in a
 * process. It is forced in ahead of them in the place of compat.h, and the kernel
 * headers that they name are empty files. A thread stands for a CPU; see machine.c.
 */
#ifndef KSLED_BENCH_KERNEL_H
#define KSLED_BENCH_KERNEL_H

#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;

/* These occur only in structures that nothing here uses. */
#define atomic64_t			u64
#define raw_spinlock_t			u64
struct mutex { };
struct notifier_block { };

#define __init
#define __percpu
#define __read_mostly
#define ____cacheline_aligned		__attribute__((aligned(64)))
#define asmlinkage
#define notrace
#define noinline			__attribute__((noinline))
#undef static_assert
#define static_assert(truth)		_Static_assert(truth, #truth)
#define likely(truth)			__builtin_expect(!!(truth), 1)
#define unlikely(truth)			__builtin_expect(!!(truth), 0)
#define test_bit(nr, words)		((words)[(nr) / 64] >> (nr) % 64 & 1)
#define lockdep_assert_held(...)	do { } while (0)

#define BIT(nr)				(1UL << (nr))
#define BIT_ULL(nr)			(1ULL << (nr))
#define GENMASK_ULL(high, low)		(2 * BIT_ULL(high) - BIT_ULL(low))
#define SZ_64K				0x10000UL
#define SZ_2G				0x80000000UL
#define DIV_ROUND_UP(n, d)		(((n) + (d) - 1) / (d))
#define round_up(n, power)		((((n) - 1) | ((power) - 1)) + 1)
#define ilog2(n)			(63 - __builtin_clzll(n))
#define min(a, b)			({ u64 a__ = (a), b__ = (b); a__ < b__ ? a__ : b__; })

#define READ_ONCE(x)			__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)		__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
/* Its users say what it pairs with. */
#define smp_load_acquire(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)
/* Likewise. */
#define smp_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)

#define vzalloc(bytes)			calloc(1, bytes)
#define vfree				free
/* The Makefile puts the traced functions here: the shadow goes by bits 16 to 31. */
#define __START_KERNEL_map		SZ_2G
#define MCOUNT_INSN_SIZE		5
#define ksled_call_depth_tracked()	false

#define rdtsc				__builtin_ia32_rdtsc
#define rdtsc_ordered()			__builtin_ia32_rdtscp(&(unsigned int){ 0 })

#define DEFINE_PER_CPU_SECTION		__attribute__((section("percpu")))
#define DEFINE_PER_CPU(type, name)	DEFINE_PER_CPU_SECTION type name
#define DEFINE_PER_CPU_ALIGNED(type, name) DEFINE_PER_CPU(type, name) ____cacheline_aligned
#define DECLARE_PER_CPU(type, name)	extern DEFINE_PER_CPU(type, name)
#define DECLARE_PER_CPU_ALIGNED(type, name) extern DEFINE_PER_CPU(type, name)
#define per_cpu_ptr(p, cpu)		((typeof(p))((unsigned long)(p) + per_cpu_offset[cpu]))
#define per_cpu(var, cpu)		(*per_cpu_ptr(&(var), cpu))
#define this_cpu_ptr(p)			per_cpu_ptr(p, this_cpu)
#define raw_cpu_ptr			this_cpu_ptr
#define raw_cpu_read(var)		per_cpu(var, this_cpu)
#define this_cpu_inc(var)		(per_cpu(var, this_cpu)++)
#define raw_cpu_write(var, value)	(per_cpu(var, this_cpu) = (value))
#define this_cpu_or(var, mask)		(per_cpu(var, this_cpu) |= (mask))
/* Nothing interrupts a thread here. */
#define this_cpu_cmpxchg(var, old, new)	(per_cpu(var, this_cpu) = (new), old)
#define raw_smp_processor_id()		this_cpu
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < MACHINE_CPUS; (cpu)++)

/* The rings start and stop while nothing writes, so one thread does it for all. */
#define cpu_online(...)			false
#define on_each_cpu(func, ...)		((void)(func))
#define on_each_cpu_cond(cond, func, ...) ((void)(cond), (void)(func))
#define cpus_read_lock()		do { } while (0)
#define cpus_read_unlock()		do { } while (0)

#define KSLED_HARDIRQ_BYTE		2
#define NMI_MASK			0xf00000
#define HARDIRQ_MASK			0x0f0000
#define preempt_count()			per_cpu(preempt_count, this_cpu)
#define in_nmi()			(preempt_count() & NMI_MASK)
#define in_hardirq()			(preempt_count() & HARDIRQ_MASK)
#define in_serving_softirq()		(per_cpu(preempt_count, this_cpu) & 0x000100)
#define in_task()			(!in_nmi() && !in_hardirq() && !in_serving_softirq())

struct cpumask;
struct file;
#define poll_table			void

struct pt_regs {
	unsigned long di, si, dx, cx, r8, r9, sp, orig_ax;
};

struct task_struct {
	int pid, tgid;
	char comm[16];
};

struct ksled_regs;
void ksled_trace_entry(u32 what, const struct ksled_regs *regs, u32 sp);
void ksled_trace_exit(u32 what, const struct ksled_regs *regs, u32 sp);

extern unsigned long per_cpu_offset[MACHINE_CPUS];
extern char __start_percpu[], __stop_percpu[];
extern u32 preempt_count;
extern __thread int this_cpu;
extern __thread struct task_struct *current;

#endif /* KSLED_BENCH_KERNEL_H */
