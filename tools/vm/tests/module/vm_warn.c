// SPDX-License-Identifier: GPL-2.0
/* Warn on loading, to show that tools/vm/run notices. */

#include <linux/module.h>

static int __init vm_warn_init(void)
{
	WARN(true, "this warning is expected\n");
	return 0;
}
module_init(vm_warn_init);

MODULE_DESCRIPTION("Raises a kernel warning");
MODULE_LICENSE("GPL");
