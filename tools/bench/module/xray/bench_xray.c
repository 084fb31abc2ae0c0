// SPDX-License-Identifier: GPL-2.0
#include "../subject.h"

void bench_xray_empty(void)
{
}
EXPORT_SYMBOL_GPL(bench_xray_empty);

__attribute__((xray_never_instrument)) void bench_xray_never(void)
{
}
EXPORT_SYMBOL_GPL(bench_xray_never);

__attribute__((xray_never_instrument)) void bench_xray_rdtscp(void)
{
	u32 aux;

	read_tscp(&aux);
}
EXPORT_SYMBOL_GPL(bench_xray_rdtscp);

USE_A_KERNEL_TYPE()

MODULE_DESCRIPTION("Empty functions with XRay sleds");
MODULE_LICENSE("GPL");
