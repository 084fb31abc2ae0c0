// SPDX-License-Identifier: GPL-2.0
/*
 * The bytes that the patcher writes, and those that it must leave alone. This runs
 * on a CPU that needs a return thunk, where a return site is not a plain return.
 */
#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"
#include "support/tracefs.h"

#define JMP32	0xe9

FIXTURE(patcher) {
	struct rig rig;
	struct text text;
};

FIXTURE_SETUP(patcher)
{
}

FIXTURE_TEARDOWN(patcher)
{
	rig_close(&self->rig);
	text_free(&self->text);
	kprobe_remove();
}

TEST_F_TIMEOUT(patcher, a_return_gets_its_thunk_back, SLOW_TEST_SECONDS)
{
	struct rig_module *fix = rig_record(&self->rig, "ksled_fix", 0, 0);
	unsigned long site;

	text_read(&self->text, "ksled_fix");
	site = text_symbol(&self->text, "fix_leaf") + rig_sled(fix, "fix_leaf", 0)->offset_bytes;
	ASSERT_EQ(JMP32, self->text.bytes[site - self->text.start]);

	ASSERT_EQ(0, rig_patch(&self->rig, fix, NULL));
	EXPECT_EQ(1, fixture_call("fix_leaf", 0));
	EXPECT_STREQ("+fix_leaf -fix_leaf", rig_sequence(&self->rig, gettid()));
	rig_close(&self->rig);
	EXPECT_TRUE(text_is_unchanged(&self->text));
}

static __u32 count_unread(const struct rig_module *module)
{
	__u32 count = 0;

	for (__u32 i = 0; i < module->info.nr_functions; i++)
		count += !!(module->functions[i].flags & KSLED_FUNC_UNREAD);
	return count;
}

/* Nor does that change what another file, which has not asked for it, is told. */
TEST_F_TIMEOUT(patcher, a_lazy_file_has_only_its_functions_decoded, SLOW_TEST_SECONDS)
{
	struct rig_module *xfs, *whole;
	struct rig other;

	module_need("xfs");
	rig_open(&self->rig);
	ASSERT_EQ(0, rig_configure(&self->rig, 0, 0));
	xfs = rig_attach(&self->rig, "xfs", KSLED_ATTACH_LAZY);
	EXPECT_EQ(xfs->info.nr_functions, count_unread(xfs));
	ASSERT_EQ(0, rig_patch(&self->rig, xfs, "xfs_file_fsync"));
	EXPECT_LT(xfs->info.nr_functions - 10, count_unread(xfs));
	EXPECT_TRUE(rig_sled(xfs, "xfs_file_fsync", 0)->flags & KSLED_SLED_PATCHED);

	rig_open(&other);
	whole = rig_attach(&other, "xfs", 0);
	EXPECT_EQ(0, count_unread(whole));
	EXPECT_EQ(rig_function(xfs, "xfs_file_fsync")->instructions,
		  rig_function(whole, "xfs_file_fsync")->instructions);
	rig_close(&other);
}

TEST_F_TIMEOUT(patcher, a_module_that_is_gone_is_not_decoded, SLOW_TEST_SECONDS)
{
	struct ksled_selection all = { .module = 1, .flags = KSLED_SELECT_ALL };

	module_need("xfs");
	rig_open(&self->rig);
	rig_attach(&self->rig, "xfs", KSLED_ATTACH_LAZY);
	ASSERT_EQ(0, module_unload("xfs"));
	EXPECT_EQ(-ESTALE, rig_ioctl(&self->rig, KSLED_IOC_DECODE, &all));
}

/* The lowest free stubs are taken, so other jumps would mean that the pool is draining. */
TEST_F_TIMEOUT(patcher, stubs_are_used_again, SLOW_TEST_SECONDS)
{
	ASSERT_EQ(0, rig_patch(&self->rig, rig_record(&self->rig, "ksled_fix", 0, 0), NULL));
	text_read(&self->text, "ksled_fix");
	rig_close(&self->rig);
	ASSERT_FALSE(text_is_unchanged(&self->text));

	ASSERT_EQ(0, rig_patch(&self->rig, rig_record(&self->rig, "ksled_fix", 0, 0), NULL));
	EXPECT_TRUE(text_is_unchanged(&self->text));
}

/*
 * text_poke() writes with no protocol, which is safe only in text that nothing runs.
 * Under QEMU a brief breakpoint in live text would pass for one of its stale ones.
 */
TEST_F_TIMEOUT(patcher, only_stubs_are_written_without_the_protocol, SLOW_TEST_SECONDS)
{
	knob_replace(TRACEFS "trace", "");
	knob_replace(TRACEFS "kprobe_events", "p:ksled/probe text_poke by=$stack0:symbol to=%di:symbol");
	kprobe_enable();
	ASSERT_EQ(0, rig_patch(&self->rig, rig_record(&self->rig, "ksled_fix", 0, 0), NULL));
	rig_close(&self->rig);

	EXPECT_LT(0, knob_count(TRACEFS "trace", "[ksled] to="));
	EXPECT_EQ(knob_count(TRACEFS "trace", "[ksled] to="),
		  knob_count(TRACEFS "trace", "[ksled] to=ksled_pool+"));
}

static void swap_return(const struct rig_module *foreign)
{
	char offset[16];

	snprintf(offset, sizeof(offset), "%d", rig_sled(foreign, "foreign_leaf", 0)->offset_bytes);
	knob_set(offset, "/sys/module/ksled_foreign/parameters/swap");
}

TEST_F_TIMEOUT(patcher, unexpected_bytes_are_left_alone, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *foreign;

	module_need("ksled_foreign");
	foreign = rig_record(rig, "ksled_foreign", 0, 0);

	/* Changed after ksled has read the text, and before it patches. */
	swap_return(foreign);
	text_read(&self->text, "ksled_foreign");
	ASSERT_EQ(0, rig_patch(rig, foreign, "foreign_leaf"));
	EXPECT_EQ(KSLED_SLED_HELD, rig_sled(foreign, "foreign_leaf", 0)->flags);
	ASSERT_EQ(0, rig_unpatch(rig, foreign, "foreign_leaf"));
	EXPECT_TRUE(text_is_unchanged(&self->text));
	swap_return(foreign);

	/* Changed while it is patched. */
	ASSERT_EQ(0, rig_patch(rig, foreign, "foreign_leaf"));
	EXPECT_EQ(KSLED_SLED_PATCHED, rig_sled(foreign, "foreign_leaf", 0)->flags);
	swap_return(foreign);
	ASSERT_EQ(0, rig_unpatch(rig, foreign, "foreign_leaf"));
	EXPECT_TRUE(text_is_unchanged(&self->text));
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_GET_INFO, &rig->info));
	EXPECT_EQ(1, rig->info.nr_stranded);
	EXPECT_EQ(0, module_unload("ksled_foreign"));
}

TEST_HARNESS_MAIN
