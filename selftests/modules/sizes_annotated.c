// SPDX-License-Identifier: GPL-2.0
/* Functions whose annotations go against the threshold. Never called. */
#include <linux/module.h>

#include "../../module/sdk/ksled_api.h"

static int size_always(void)
{
	return 1;
}
KSLED_ALWAYS(size_always);

static void size_never(const int *flag)
{
	while (READ_ONCE(*flag))
		cpu_relax();
}
KSLED_NEVER(size_never);

MODULE_DESCRIPTION("Functions of known size for ksled's tests");
MODULE_LICENSE("GPL");
