// SPDX-License-Identifier: GPL-2.0
/* A livepatch that makes fix_leaf() add 100 rather than 1. */
#include <linux/livepatch.h>
#include <linux/module.h>

static long klp_leaf(long arg)
{
	return arg + 100;
}

static struct klp_func funcs[] = {
	{ .old_name = "fix_leaf", .new_func = klp_leaf },
	{ }
};

static struct klp_object objects[] = {
	{ .name = "ksled_fix", .funcs = funcs },
	{ }
};

static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init klp_fixture_init(void)
{
	return klp_enable_patch(&patch);
}

/* The patch holds the module until it is disabled through sysfs. */
static void __exit klp_fixture_exit(void)
{
}

module_init(klp_fixture_init);
module_exit(klp_fixture_exit);

MODULE_DESCRIPTION("A livepatch of ksled_fix, for ksled's tests");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
