// SPDX-License-Identifier: GPL-2.0
/*
 * Count the calls of each function of another module, with a handler.
 *
 *	modprobe ksled_tally module=xfs; ...; rmmod ksled_tally; dmesg
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <ksled_api.h>

static char *target = "";
module_param_named(module, target, charp, 0);
MODULE_PARM_DESC(module, "The loaded module whose calls are counted");

static struct ksled_hook *hook;
static atomic_long_t *calls;

static void tally_handler(struct ksled_hook *from, u32 id, enum ksled_hook_event event)
{
	if (event == KSLED_HOOK_ENTRY)
		atomic_long_inc(&calls[id]);
}

static int __init tally_init(void)
{
	int err = -ENOMEM;

	hook = ksled_hook_open(target);
	if (IS_ERR(hook))
		return PTR_ERR(hook);

	calls = kvcalloc(ksled_hook_max_id(hook) + 1, sizeof(*calls), GFP_KERNEL);
	if (calls)
		err = ksled_hook_set_handler(hook, tally_handler) ?:
		      ksled_hook_patch(hook, KSLED_HOOK_ALL);
	if (err) {
		ksled_hook_close(hook);
		kvfree(calls);
		return err;
	}
	/* This shows in the trace, if some other module is being recorded. */
	ksled_mark("counting functions", ksled_hook_max_id(hook));
	return 0;
}

static void __exit tally_exit(void)
{
	u32 id;

	ksled_hook_remove_handler(hook);
	for (id = 1; id <= ksled_hook_max_id(hook); id++)
		if (atomic_long_read(&calls[id]))
			pr_info("ksled_tally: %s %ld\n", ksled_hook_name(hook, id),
				atomic_long_read(&calls[id]));
	ksled_hook_close(hook);
	kvfree(calls);
}

module_init(tally_init);
module_exit(tally_exit);

MODULE_DESCRIPTION("An example of ksled's handlers");
MODULE_LICENSE("GPL");
