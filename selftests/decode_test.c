// SPDX-License-Identifier: GPL-2.0
/* The kernel's own functions are decoded only when they are needed, and the ioctls of roots. */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

FIXTURE(decode) {
	struct rig rig;
};

FIXTURE_SETUP(decode)
{
	rig_open(&self->rig);
}

FIXTURE_TEARDOWN(decode)
{
	rig_close(&self->rig);
}

static int with_one(struct rig *rig, unsigned long cmd, const struct rig_module *module,
		    const char *name)
{
	struct ksled_selection one = {
		.module = module->info.id,
		.count = 1,
		.functions = (unsigned long)&rig_function(module, name)->id,
	};

	return rig_ioctl(rig, cmd, &one);
}

static __u32 count_read(const struct rig_module *module)
{
	__u32 count = 0;

	for (__u32 i = 0; i < module->info.nr_functions; i++)
		count += !(module->functions[i].flags & KSLED_FUNC_UNREAD);
	return count;
}

TEST_F_TIMEOUT(decode, only_what_is_asked_for, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *kernel = rig_attach(rig, KSLED_KERNEL_NAME, 0);
	struct rig_module *fix = rig_attach(rig, "ksled_fix", 0);

	EXPECT_EQ(KSLED_MODULE_KERNEL | KSLED_MODULE_LIVE, kernel->info.flags);
	EXPECT_LT(10000, kernel->info.nr_functions);
	EXPECT_EQ(0, kernel->info.nr_sleds);
	EXPECT_EQ(0, count_read(kernel));
	EXPECT_EQ(fix->info.nr_functions, count_read(fix));

	ASSERT_EQ(0, with_one(rig, KSLED_IOC_DECODE, kernel, "vfs_read"));
	kernel = rig_module(rig, kernel->info.id);
	EXPECT_LT(20, rig_function(kernel, "vfs_read")->instructions);
	EXPECT_NE(NULL, rig_sled(kernel, "vfs_read", 0));
	EXPECT_EQ(NULL, rig_sled(kernel, "vfs_write", 0));

	ASSERT_EQ(0, rig_configure(rig, 0, 1 << 16));
	ASSERT_EQ(0, rig_patch(rig, kernel, "vfs_write"));
	EXPECT_EQ(KSLED_SLED_PATCHED, rig_sled(kernel, "vfs_write", 0)->flags & KSLED_SLED_PATCHED);
	EXPECT_GT(20, count_read(kernel));
	/* The sleds that were found later have not taken the ids of a module's. */
	EXPECT_LE(kernel->info.first_sled + kernel->info.nr_sleds, fix->info.first_sled);
}

TEST_F_TIMEOUT(decode, roots_come_before_patching, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fix = rig_attach(rig, "ksled_fix", 0);
	struct ksled_config deep = { .depth = KSLED_MAX_DEPTH + 1 };
	struct ksled_config profile = { .flags = KSLED_RECORD_PROFILE, .depth = 1 };

	EXPECT_EQ(-ENXIO, with_one(rig, KSLED_IOC_ADD_ROOTS, fix, "fix_pair"));
	EXPECT_EQ(-EINVAL, rig_ioctl(rig, KSLED_IOC_CONFIGURE, &deep));
	EXPECT_EQ(-EINVAL, rig_ioctl(rig, KSLED_IOC_CONFIGURE, &profile));
	ASSERT_EQ(0, rig_configure(rig, KSLED_RECORD_UNDER, 1 << 16));
	ASSERT_EQ(0, with_one(rig, KSLED_IOC_ADD_ROOTS, fix, "fix_pair"));
	ASSERT_EQ(0, rig_patch(rig, fix, NULL));
	EXPECT_EQ(-EBUSY, with_one(rig, KSLED_IOC_ADD_ROOTS, fix, "fix_nest"));

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
	fixture_call("fix_nest", 0);
	EXPECT_STREQ("+fix_pair +fix_leaf -fix_leaf +fix_leaf -fix_leaf -fix_pair", rig_sequence(rig, 0));
}

TEST_HARNESS_MAIN
