// SPDX-License-Identifier: GPL-2.0
#include "subject.h"

void bench_native_empty(void)
{
}
EXPORT_SYMBOL_GPL(bench_native_empty);

long bench_native_wide(long a, long b, long c, long d, long e, long f, long g)
{
	return g;
}
EXPORT_SYMBOL_GPL(bench_native_wide);

notrace void bench_native_never(void)
{
}
EXPORT_SYMBOL_GPL(bench_native_never);

notrace void bench_native_rdtscp(void)
{
	u32 aux;

	read_tscp(&aux);
}
EXPORT_SYMBOL_GPL(bench_native_rdtscp);

MODULE_DESCRIPTION("Empty functions with native sleds");
MODULE_LICENSE("GPL");
