// SPDX-License-Identifier: GPL-2.0
/* ksled: time every function call in a module. See Documentation/design.rst. */
#include <linux/module.h>

#include "device.h"
#include "kernel.h"
#include "ksled.h"
#include "loader.h"
#include "ops.h"
#include "shadow.h"
#include "stranded.h"
#include "stub.h"
#include "tracepoints.h"
#include "wake.h"

DEFINE_MUTEX(ksled_lock);

static int __init ksled_init(void)
{
	int err;

	err = ksled_kernel_init();
	if (err)
		return err;
	err = ksled_tracepoints_init();
	if (err)
		return err;
	ksled_shadow_init();
	ksled_wake_init();

	err = ksled_ops_init();
	if (err)
		return err;
	err = ksled_loader_init();
	if (err)
		goto err_ops;
	err = ksled_device_init();
	if (err)
		goto err_loader;
	return 0;

err_loader:
	ksled_loader_uninit();
err_ops:
	ksled_ops_uninit();
	return err;
}

/* An open file, a stranded site and a hook's owner each hold the module, so nothing is patched. */
static void __exit ksled_exit(void)
{
	ksled_device_uninit();
	ksled_loader_uninit();
	ksled_stranded_uninit();
	ksled_stubs_uninit();
	ksled_shadow_uninit();
	ksled_ops_uninit();
}

module_init(ksled_init);
module_exit(ksled_exit);

MODULE_DESCRIPTION("Function entry and exit tracing for modules");
MODULE_LICENSE("GPL");
