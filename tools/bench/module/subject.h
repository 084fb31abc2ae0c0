/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that the benchmark calls. Each kind of sled has a module of them. */
#ifndef _BENCH_SUBJECT_H
#define _BENCH_SUBJECT_H

#include <linux/module.h>

void bench_native_empty(void);
long bench_native_wide(long a, long b, long c, long d, long e, long f, long g);
void bench_native_never(void);
void bench_native_rdtscp(void);
void bench_xray_empty(void);
void bench_xray_never(void);
void bench_xray_rdtscp(void);
void bench_blocks_empty(void);

/* Linux 7.3 fails to build a module whose BTF refers to none of the kernel's types. */
#define USE_A_KERNEL_TYPE()	static __used notrace void bench_typed(int value) { }

static __always_inline u64 read_tscp(u32 *aux)
{
	u32 low, high;

	asm volatile("rdtscp" : "=a" (low), "=d" (high), "=c" (*aux));
	return (u64)high << 32 | low;
}

#endif /* _BENCH_SUBJECT_H */
