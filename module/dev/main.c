// SPDX-License-Identifier: GPL-2.0
/* ksled: time every function call in a module, or in the kernel. See Documentation/design.rst. */
#include <linux/module.h>

#include "arch/x86/recorder.h"
#include "arch/x86/shadow.h"
#include "base/kernel.h"
#include "consumer/handler.h"
#include "device.h"
#include "loader.h"
#include "patch/ops.h"
#include "patch/reclaim.h"
#include "patch/stranded.h"
#include "runtime/probes.h"
#include "runtime/shortcut.h"
#include "runtime/task.h"
#include "runtime/wake.h"
#include "text/module/module.h"

static int __init ksled_init(void)
{
	int err;

	err = ksled_kernel_init();
	if (err)
		return err;
	err = ksled_probes_init();
	if (err)
		return err;
	ksled_recorder_link();
	ksled_shadow_init();
	ksled_shortcuts_reset();
	ksled_handlers_init();
	ksled_task_init();
	ksled_wake_init();

	err = ksled_ops_init();
	if (err)
		return err;
	err = ksled_modules_watch(ksled_loader_watch);
	if (err)
		goto err_ops;
	err = ksled_device_init();
	if (err)
		goto err_loader;
	return 0;

err_loader:
	ksled_modules_unwatch();
err_ops:
	ksled_ops_uninit();
	return err;
}

/* An open file, a stranded sled and a hook's owner each hold the module, so nothing is patched. */
static void __exit ksled_exit(void)
{
	ksled_device_uninit();
	ksled_modules_unwatch();
	ksled_stranded_uninit();
	ksled_stubs_uninit();
	ksled_shadow_uninit();
	ksled_ops_uninit();
	/* A CPU runs the calls that ksled_task_renamed() has sent it before it takes a second kick. */
	kick_all_cpus_sync();
	kick_all_cpus_sync();
}

module_init(ksled_init);
module_exit(ksled_exit);

MODULE_DESCRIPTION("Function entry and exit tracing");
MODULE_LICENSE("GPL");
