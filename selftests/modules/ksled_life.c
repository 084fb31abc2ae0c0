// SPDX-License-Identifier: GPL-2.0
/* A module whose init and exit make known calls, and whose init can fail. */
#include <linux/delay.h>
#include <linux/module.h>

#include "fix.h"

static bool fail;
module_param(fail, bool, 0);
MODULE_PARM_DESC(fail, "Fail with ENODEV at the end of init");

static uint linger_ms;
module_param(linger_ms, uint, 0);
MODULE_PARM_DESC(linger_ms, "Sleep this long in init");

static uint hold;
module_param(hold, uint, 0600);
MODULE_PARM_DESC(hold, "If 1, init makes it 2 and waits until it is 0");

static traced int helper(int arg)
{
	return arg + 1;
}

static traced int __init life_setup(void)
{
	return helper(0) - 1;
}

static traced int __init life_init(void)
{
	int err = life_setup();

	if (linger_ms)
		msleep(linger_ms);
	if (hold)
		WRITE_ONCE(hold, 2);
	while (READ_ONCE(hold))
		msleep(20);
	return fail ? -ENODEV : err;
}

static traced void life_teardown(void)
{
	helper(0);
	barrier();
}

/* The kernel's __exit implies notrace, so this function itself has no entry sled. */
static void __exit life_exit(void)
{
	life_teardown();
}

module_init(life_init);
module_exit(life_exit);

MODULE_DESCRIPTION("A module that comes and goes, for ksled's tests");
MODULE_LICENSE("GPL");
