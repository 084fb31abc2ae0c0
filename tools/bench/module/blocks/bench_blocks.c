// SPDX-License-Identifier: GPL-2.0
#include "../subject.h"

void bench_blocks_empty(void)
{
	/* Keeps the block's sled from becoming a tail call. */
	barrier();
}
EXPORT_SYMBOL_GPL(bench_blocks_empty);

USE_A_KERNEL_TYPE()

MODULE_DESCRIPTION("Empty functions with block sleds");
MODULE_LICENSE("GPL");
