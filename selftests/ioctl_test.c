// SPDX-License-Identifier: GPL-2.0
/* Each ioctl refuses what it does not understand, and takes structures of other sizes. */
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define RING_BYTES	(1 << 16)
#define TOP_BIT		(1U << 31)
#define BAD_ADDRESS	8UL
#define KERNEL_ADDRESS	0xffffffff81000000UL
#define BLOCKS		"ksled_blk_gcc"
#define FAULTS		PERF_COUNT_SW_PAGE_FAULTS

#define RESIZED(cmd, size)	(((cmd) & ~IOCSIZE_MASK) | (size) << IOCSIZE_SHIFT)

/* EXPECT_IOCTL(errno, NAME, structure, fields...) */
#define EXPECT_IOCTL(error, name, type, ...) \
	EXPECT_EQ(-(error), rig_ioctl(&self->rig, KSLED_IOC_##name, &(struct type) { __VA_ARGS__ }))

static const struct {
	unsigned long cmd;
	bool needs_recording;
} commands[] = {
	{ KSLED_IOC_GET_INFO, false }, { KSLED_IOC_ATTACH, false }, { KSLED_IOC_RESUME, false },
	{ KSLED_IOC_GET_MODULE, false }, { KSLED_IOC_GET_TABLE, false },
	{ KSLED_IOC_CONFIGURE, false }, { KSLED_IOC_GET_STRANDED, false },
	{ KSLED_IOC_PATCH, true }, { KSLED_IOC_UNPATCH, true }, { KSLED_IOC_START, true },
	{ KSLED_IOC_STOP, true }, { KSLED_IOC_GET_STATS, true }, { KSLED_IOC_ADD_TASK, true },
	{ KSLED_IOC_ADD_TRIGGER, true }, { KSLED_IOC_CALIBRATE, true },
	{ KSLED_IOC_ADD_FETCH, true }, { KSLED_IOC_ADD_EVENT, true }, { KSLED_IOC_GET_CODE, false },
	{ KSLED_IOC_ADD_COUNTER, true }, { KSLED_IOC_COUNT, false }, { KSLED_IOC_UNCOUNT, false },
	{ KSLED_IOC_SET_COUNTS, false }, { KSLED_IOC_WAIT, true },
	{ KSLED_IOC_LEAVE_OUT, true }, { KSLED_IOC_CENSUS, true },
	{ KSLED_IOC_CUT, true }, { KSLED_IOC_RELEASE, true }, { KSLED_IOC_GET_CLOCK, true },
};

static bool has_flag(const struct rig_module *module, const char *name, __u32 flag)
{
	return rig_function(module, name)->flags & flag;
}

FIXTURE(ioctls) {
	struct rig rig;
	struct rig_module *fix;
	__u32 leaf;
};

FIXTURE_SETUP(ioctls)
{
	rig_open(&self->rig);
	self->fix = rig_attach(&self->rig, "ksled_fix", 0);
	self->leaf = rig_function(self->fix, "fix_leaf")->id;
}

FIXTURE_TEARDOWN(ioctls)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(ioctls, numbers_and_pointers, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	char buffer[1024] = { };

	EXPECT_EQ(-ENOTTY, rig_ioctl(rig, _IO(KSLED_IOC_TYPE, 0x3f), NULL));
	EXPECT_EQ(-ENOTTY, rig_ioctl(rig, _IO(KSLED_IOC_TYPE, 0xff), NULL));

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		unsigned long cmd = commands[i].cmd;
		size_t size = _IOC_SIZE(cmd);

		EXPECT_EQ(-ENOTTY, rig_ioctl(rig, cmd ^ 1 << _IOC_TYPESHIFT, buffer));
		EXPECT_EQ(-ENOTTY, rig_ioctl(rig, cmd ^ IOC_OUT, buffer));
		EXPECT_EQ(-EINVAL, rig_ioctl(rig, RESIZED(cmd, size ? 0 : 8), buffer));
		if (!size)
			EXPECT_EQ(-EINVAL, rig_ioctl(rig, cmd, buffer));
		if (commands[i].needs_recording)
			EXPECT_EQ(-ENXIO, rig_ioctl(rig, cmd, size ? buffer : NULL));
		if (!(cmd & IOC_IN))
			continue;

		EXPECT_EQ(-EFAULT, rig_ioctl(rig, cmd, (void *)BAD_ADDRESS));
		EXPECT_EQ(-EFAULT, rig_ioctl(rig, cmd, (void *)KERNEL_ADDRESS));
		buffer[size + 7] = 1;
		EXPECT_EQ(-E2BIG, rig_ioctl(rig, RESIZED(cmd, size + 8), buffer));
		buffer[size + 7] = 0;
	}
	EXPECT_EQ(-EFAULT, rig_ioctl(rig, KSLED_IOC_GET_INFO, (void *)KERNEL_ADDRESS));
}

TEST_F_TIMEOUT(ioctls, shorter_and_longer, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct {
		struct ksled_info info;
		__u64 more[2];
	} out;
	struct {
		struct ksled_attach attach;
		__u64 more;
	} in = { .attach.name = "ksled_fix" };

	memset(&out, 0xff, sizeof(out));
	ASSERT_EQ(0, rig_ioctl(rig, RESIZED(KSLED_IOC_GET_INFO, 4), &out));
	EXPECT_EQ(KSLED_ABI_VERSION, out.info.version);
	EXPECT_EQ(~0U, out.info.features);

	ASSERT_EQ(0, rig_ioctl(rig, RESIZED(KSLED_IOC_GET_INFO, sizeof(out.info) + 8), &out));
	EXPECT_EQ(0, memcmp(&rig->info, &out.info, sizeof(out.info)));
	EXPECT_EQ(0, out.more[0]);
	EXPECT_EQ(~0ULL, out.more[1]);

	ASSERT_EQ(0, rig_ioctl(rig, RESIZED(KSLED_IOC_ATTACH, sizeof(in)), &in));
	EXPECT_EQ(1, in.attach.module);

	/* What lies beyond the caller's size is neither read nor written. */
	in.attach.flags = ~0U;
	in.attach.module = 77;
	EXPECT_EQ(0, rig_ioctl(rig, RESIZED(KSLED_IOC_ATTACH, sizeof(in.attach.name)), &in));
	EXPECT_EQ(77, in.attach.module);
}

TEST_F_TIMEOUT(ioctls, modules, SLOW_TEST_SECONDS)
{
	struct ksled_attach endless = { };

	memset(endless.name, 'x', sizeof(endless.name));
	EXPECT_EQ(-EINVAL, rig_ioctl(&self->rig, KSLED_IOC_ATTACH, &endless));
	EXPECT_IOCTL(EINVAL, ATTACH, ksled_attach, .name = "");
	EXPECT_IOCTL(EINVAL, ATTACH, ksled_attach, .name = "ksled");
	EXPECT_IOCTL(EINVAL, ATTACH, ksled_attach, .name = "ksled_fix", .flags = TOP_BIT);
	EXPECT_IOCTL(ENOENT, ATTACH, ksled_attach, .name = "ksled_absent");

	EXPECT_IOCTL(0, GET_MODULE, ksled_module, .id = 1, .flags = ~0U);
	EXPECT_IOCTL(EINVAL, GET_MODULE, ksled_module, .id = 1, .padding = 1);
	EXPECT_IOCTL(ENOENT, GET_MODULE, ksled_module, .id = 0);
	EXPECT_IOCTL(ENOENT, GET_MODULE, ksled_module, .id = 2);

	EXPECT_IOCTL(0, RESUME, ksled_resume, 1, 0);
	EXPECT_IOCTL(EINVAL, RESUME, ksled_resume, 1, TOP_BIT);
	EXPECT_IOCTL(ENOENT, RESUME, ksled_resume, 2, 0);

	EXPECT_IOCTL(ENOENT, GET_STRANDED, ksled_stranded, .index = self->rig.info.nr_stranded);
	EXPECT_IOCTL(ENOENT, GET_STRANDED, ksled_stranded, .index = ~0U);
}

TEST_F_TIMEOUT(ioctls, tables, SLOW_TEST_SECONDS)
{
	const __u32 kind = KSLED_TABLE_FUNCTIONS, size = sizeof(struct ksled_function);
	const __u32 count = self->fix->info.nr_functions;
	__u32 *words = calloc(count + 1, size + 4);
	__u64 to = (unsigned long)words;

	ASSERT_NE(NULL, words);
	EXPECT_IOCTL(ENOENT, GET_TABLE, ksled_table, 2, kind, size, count, to);
	EXPECT_IOCTL(EINVAL, GET_TABLE, ksled_table, 1, 0, size, count, to);
	EXPECT_IOCTL(EINVAL, GET_TABLE, ksled_table, 1, TOP_BIT, size, count, to);
	EXPECT_IOCTL(EINVAL, GET_TABLE, ksled_table, 1, kind, 0, count, to);
	EXPECT_IOCTL(EINVAL, GET_TABLE, ksled_table, 1, kind, TOP_BIT, count, to);
	EXPECT_IOCTL(EINVAL, GET_TABLE, ksled_table, 1, KSLED_TABLE_STRINGS, 2, ~0U, to);
	EXPECT_IOCTL(ENOSPC, GET_TABLE, ksled_table, 1, kind, size, count - 1, to);
	EXPECT_IOCTL(EFAULT, GET_TABLE, ksled_table, 1, kind, size, count, KERNEL_ADDRESS);
	EXPECT_IOCTL(EFAULT, GET_TABLE, ksled_table, 1, kind, 4, count, BAD_ADDRESS);
	EXPECT_EQ(0, words[0]);

	/* Elements are cut, or extended with zeros, and spare room is left alone. */
	EXPECT_IOCTL(0, GET_TABLE, ksled_table, 1, kind, 4, ~0U, to);
	for (__u32 i = 0; i <= count; i++)
		ASSERT_EQ(i < count ? i + 1 : 0, words[i]);
	EXPECT_IOCTL(0, GET_TABLE, ksled_table, 1, kind, size + 4, count, to);
	for (__u32 i = 0, stride = size / 4 + 1; i < count; i++) {
		ASSERT_EQ(0, memcmp(&self->fix->functions[i], words + i * stride, size));
		ASSERT_EQ(0, words[(i + 1) * stride - 1]);
	}
	free(words);
}

TEST_F_TIMEOUT(ioctls, configure, SLOW_TEST_SECONDS)
{
	const struct ksled_info *info = &self->rig.info;
	struct ksled_config config = { };
	__u64 memory = (__u64)get_phys_pages() * getpagesize();
	struct rig second;

	EXPECT_EQ(64 << 10, info->min_ring_bytes);
	EXPECT_EQ(1 << 30, info->max_ring_bytes);
	for (__u32 flag = 1; flag; flag <<= 1)
		if (!(info->features & flag))
			EXPECT_IOCTL(EINVAL, CONFIGURE, ksled_config, flag, RING_BYTES, 0, 0);
	EXPECT_IOCTL(EINVAL, CONFIGURE, ksled_config, 0, info->min_ring_bytes / 2, 0, 0);
	EXPECT_IOCTL(EINVAL, CONFIGURE, ksled_config, 0, info->min_ring_bytes * 3, 0, 0);
	EXPECT_IOCTL(EINVAL, CONFIGURE, ksled_config, 0, info->max_ring_bytes * 2, 0, 0);

	/* The smallest size at which the rings would take over half of memory. */
	config.ring_bytes = info->min_ring_bytes;
	while ((__u64)config.ring_bytes * info->nr_cpus <= memory / 2)
		config.ring_bytes *= 2;
	ASSERT_GE(info->max_ring_bytes, config.ring_bytes);
	EXPECT_EQ(-ENOMEM, rig_ioctl(&self->rig, KSLED_IOC_CONFIGURE, &config));

	config.ring_bytes = 0;
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_CONFIGURE, &config));
	EXPECT_LE(info->min_ring_bytes, config.ring_bytes);
	EXPECT_GE(memory / 32, (__u64)config.ring_bytes * info->nr_cpus);
	EXPECT_IOCTL(EBUSY, CONFIGURE, ksled_config, 0, RING_BYTES, 0, 0);

	/* These need flags that this recording lacks. */
	EXPECT_IOCTL(EINVAL, ADD_TASK, ksled_task_filter, getpid(), 0);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, self->leaf, KSLED_TRIGGER_ERROR32, .min_cycles = 0);
	EXPECT_EQ(-EINVAL, rig_ioctl(&self->rig, KSLED_IOC_CENSUS, NULL));

	/* And these need a profile. */
	EXPECT_IOCTL(ENXIO, ADD_COUNTER, ksled_counter, PERF_TYPE_SOFTWARE, 0, FAULTS);
	EXPECT_IOCTL(ENXIO, GET_TABLE, ksled_table, 1, KSLED_TABLE_PROFILE, 8, ~0U, BAD_ADDRESS);

	rig_open(&second);
	EXPECT_EQ(getpid(), second.info.recorder_pid);
	EXPECT_STREQ("ioctl_test", second.info.recorder_comm);
	EXPECT_EQ(-EBUSY, rig_configure(&second, 0, RING_BYTES));
	EXPECT_EQ(-ENXIO, rig_ioctl(&second, KSLED_IOC_STOP, NULL));
	rig_close(&self->rig);
	EXPECT_EQ(0, rig_configure(&second, 0, RING_BYTES));
	rig_close(&second);
}

TEST_F_TIMEOUT(ioctls, selections, SLOW_TEST_SECONDS)
{
	const unsigned long cmds[] = {
		KSLED_IOC_PATCH, KSLED_IOC_UNPATCH, KSLED_IOC_COUNT, KSLED_IOC_UNCOUNT
	};
	__u32 ids[] = { 0, self->leaf, self->fix->info.nr_functions + 1 };
	const __u64 good = (unsigned long)&ids[1];
	const struct {
		int error;
		struct ksled_selection selection;
	} cases[] = {
		{ EINVAL, { 1, TOP_BIT, 1, 0, good } },
		{ EINVAL, { 1, 0, 0, 0, good } },
		{ EINVAL, { 1, 0, 0, 0, 0 } },
		{ EINVAL, { 1, KSLED_SELECT_ALL, 1, 0, good } },
		{ EINVAL, { 1, KSLED_SELECT_ALL, 0, 0, good } },
		{ EINVAL, { 1, 0, 1, 0, 0 } },
		{ EINVAL, { 1, 0, 2, 0, (unsigned long)ids } },
		{ EINVAL, { 1, 0, 2, 0, good } },
		{ E2BIG, { 1, 0, 1U << 30, 0, good } },
		{ EFAULT, { 1, 0, 1, 0, KERNEL_ADDRESS } },
		{ ENOENT, { 0, 0, 1, 0, good } },
		{ ENOENT, { 2, 0, 1, 0, good } },
	};

	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	for (size_t c = 0; c < ARRAY_SIZE(cmds); c++) {
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
			EXPECT_EQ(-cases[i].error,
				  rig_ioctl(&self->rig, cmds[c], (void *)&cases[i].selection))
				TH_LOG("case %zu of command %zu", i, c);
		}

		/* A refusal changes nothing, even for the ids that were good. */
		rig_module(&self->rig, 1);
		EXPECT_EQ(cmds[c] == KSLED_IOC_UNPATCH,
			  has_flag(self->fix, "fix_leaf", KSLED_FUNC_PATCHED));
		EXPECT_EQ(0, rig_ioctl(&self->rig, cmds[c],
				       &(struct ksled_selection) { 1, 0, 1, 0, good }));
	}
}

TEST_F_TIMEOUT(ioctls, threshold, SLOW_TEST_SECONDS)
{
	const __u32 length = rig_function(self->fix, "fix_leaf")->instructions;
	const __u32 ids[] = { self->leaf, rig_function(self->fix, "fix_loop")->id };
	const __u64 both = (unsigned long)ids;

	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	EXPECT_IOCTL(EINVAL, UNPATCH, ksled_selection, 1, 0, 2, 1, both);
	EXPECT_IOCTL(0, PATCH, ksled_selection, 1, 0, 2, ~0U, both);
	EXPECT_IOCTL(0, PATCH, ksled_selection, 1, 0, 2, length + 1, both);
	rig_module(&self->rig, 1);
	EXPECT_TRUE(has_flag(self->fix, "fix_loop", KSLED_FUNC_PATCHED));
	EXPECT_FALSE(has_flag(self->fix, "fix_leaf", KSLED_FUNC_PATCHED));

	EXPECT_IOCTL(0, PATCH, ksled_selection, 1, 0, 2, length, both);
	rig_module(&self->rig, 1);
	EXPECT_TRUE(has_flag(self->fix, "fix_leaf", KSLED_FUNC_PATCHED));
}

/* None of these needs the recording. */
TEST_F_TIMEOUT(ioctls, counts, SLOW_TEST_SECONDS)
{
	struct ksled_selection all = { .module = 1, .flags = KSLED_SELECT_ALL };
	const __u32 kind = KSLED_TABLE_COUNTS;
	__u32 id, nr, block = 0, other = 0, *values;
	struct rig_module *blk;
	struct rig second;
	__u64 at, one = (unsigned long)&id;

	module_need(BLOCKS);
	blk = rig_attach(&self->rig, BLOCKS, 0);
	id = rig_function(blk, "blk_diamond")->id;
	nr = blk->info.nr_sleds;
	values = calloc(nr + 1, sizeof(*values));
	at = (unsigned long)values;
	ASSERT_NE(NULL, values);
	for (__u32 i = 0; i < nr; i++)
		*(blk->sleds[i].kind == KSLED_SLED_BLOCK ? &block : &other) = i;

	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, TOP_BIT, nr, 0, at);
	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, 0, nr, 1, at);
	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, 0, nr - 1, 0, at);
	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, 0, nr + 1, 0, at);
	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, 0, nr, 0, 0);
	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, 0, 0, 0, at);
	EXPECT_IOCTL(E2BIG, SET_COUNTS, ksled_counts, 2, 0, 1U << 30, 0, at);
	EXPECT_IOCTL(EFAULT, SET_COUNTS, ksled_counts, 2, 0, nr, 0, KERNEL_ADDRESS);
	EXPECT_IOCTL(ENOENT, SET_COUNTS, ksled_counts, 3, 0, nr, 0, at);
	EXPECT_IOCTL(ENOSPC, GET_TABLE, ksled_table, 2, kind, 4, nr - 1, at);

	/* Only a block has a count, and a refusal sets none. */
	values[block] = 7;
	EXPECT_IOCTL(0, SET_COUNTS, ksled_counts, 2, 0, nr, 0, at);
	values[block] = 8;
	values[other] = 1;
	EXPECT_IOCTL(EINVAL, SET_COUNTS, ksled_counts, 2, 0, nr, 0, at);
	EXPECT_IOCTL(0, GET_TABLE, ksled_table, 2, kind, 4, nr, at);
	EXPECT_EQ(7, values[block]);
	EXPECT_EQ(0, values[other]);

	EXPECT_IOCTL(EINVAL, UNCOUNT, ksled_selection, 2, 0, 1, 1, one);
	EXPECT_IOCTL(0, COUNT, ksled_selection, 2, 0, 1, ~0U, one);
	EXPECT_FALSE(has_flag(rig_module(&self->rig, 2), "blk_diamond", KSLED_FUNC_COUNTED));
	EXPECT_IOCTL(0, COUNT, ksled_selection, 2, 0, 1, 1, one);
	EXPECT_TRUE(has_flag(rig_module(&self->rig, 2), "blk_diamond", KSLED_FUNC_COUNTED));

	/* Another file can neither take its blocks nor stop them. */
	rig_open(&second);
	EXPECT_TRUE(has_flag(rig_attach(&second, BLOCKS, 0), "blk_diamond", KSLED_FUNC_COUNTS_TAKEN));
	EXPECT_EQ(-EBUSY, rig_ioctl(&second, KSLED_IOC_COUNT, &all));
	EXPECT_EQ(0, rig_ioctl(&second, KSLED_IOC_UNCOUNT, &all));
	rig_close(&second);
	EXPECT_TRUE(has_flag(rig_module(&self->rig, 2), "blk_diamond", KSLED_FUNC_COUNTED));

	ASSERT_EQ(0, module_unload(BLOCKS));
	EXPECT_IOCTL(ESTALE, COUNT, ksled_selection, 2, 0, 1, 0, one);
	EXPECT_IOCTL(0, SET_COUNTS, ksled_counts, .module = 2);
	EXPECT_IOCTL(0, GET_TABLE, ksled_table, 2, kind, 4, nr, at);
	EXPECT_EQ(0, values[block]);
	free(values);
}

TEST_F_TIMEOUT(ioctls, recording, SLOW_TEST_SECONDS)
{
	const __u32 untraced = rig_function(self->fix, "fix_untraced")->id, leaf = self->leaf;
	const __u32 beyond = self->fix->info.nr_functions + 1;
	const __u32 slow = KSLED_TRIGGER_SLOW, error = KSLED_TRIGGER_ERROR32;

	ASSERT_EQ(0, rig_configure(&self->rig, KSLED_RECORD_FILTER | KSLED_RECORD_OVERWRITE,
				   RING_BYTES));

	EXPECT_IOCTL(0, GET_STATS, ksled_stats, .cpu = self->rig.info.nr_cpus - 1);
	EXPECT_IOCTL(EINVAL, GET_STATS, ksled_stats, .cpu = self->rig.info.nr_cpus);
	EXPECT_IOCTL(EINVAL, GET_STATS, ksled_stats, .cpu = ~0U);

	EXPECT_IOCTL(0, ADD_TASK, ksled_task_filter, getpid(), 0);
	EXPECT_IOCTL(EINVAL, ADD_TASK, ksled_task_filter, getpid(), TOP_BIT);
	EXPECT_IOCTL(ESRCH, ADD_TASK, ksled_task_filter, 0, 0);
	EXPECT_IOCTL(ESRCH, ADD_TASK, ksled_task_filter, ~0U, 0);

	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, 0, .min_cycles = 0);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, error | TOP_BIT, .min_cycles = 0);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, slow, .min_cycles = 0);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, error, .min_cycles = 1);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, untraced, error, .min_cycles = 0);
	EXPECT_IOCTL(ENOENT, ADD_TRIGGER, ksled_trigger, 0, error, .min_cycles = 0);
	EXPECT_IOCTL(ENOENT, ADD_TRIGGER, ksled_trigger, beyond, error, .min_cycles = 0);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, KSLED_TRIGGER_STUCK, .min_cycles = 0);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, slow, 1, .error = EIO);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, error, .error = 4096);
	EXPECT_IOCTL(EINVAL, ADD_TRIGGER, ksled_trigger, leaf, error, .padding = 1);
	for (int i = 0; i < KSLED_MAX_TRIGGERS; i++)
		EXPECT_IOCTL(0, ADD_TRIGGER, ksled_trigger, leaf, slow, .min_cycles = 1000);
	EXPECT_IOCTL(ENOSPC, ADD_TRIGGER, ksled_trigger, leaf, error, .min_cycles = 0);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_other"));
	EXPECT_IOCTL(EBUSY, ADD_TRIGGER, ksled_trigger, leaf, error, .min_cycles = 0);

	EXPECT_IOCTL(0, CALIBRATE, ksled_cost, 0);
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_START, NULL));
	EXPECT_IOCTL(EBUSY, CALIBRATE, ksled_cost, 0);
}

TEST_F_TIMEOUT(ioctls, fetches_and_events, SLOW_TEST_SECONDS)
{
	const __u32 leaf = rig_function(self->fix, "fix_leaf")->id;

	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	EXPECT_IOCTL(ENOENT, ADD_FETCH, ksled_fetch, .nr_bits = 8);
	EXPECT_IOCTL(EINVAL, ADD_FETCH, ksled_fetch, leaf, .nr_bits = 65);
	EXPECT_IOCTL(EINVAL, ADD_FETCH, ksled_fetch, leaf, .nr_bits = 8, .nr_loads = KSLED_MAX_LOADS + 1);
	EXPECT_IOCTL(EINVAL, ADD_FETCH, ksled_fetch, leaf, .source = KSLED_SOURCE_STACK, .nr_bits = 64);
	/* A condition needs a recording that keeps only roots. */
	EXPECT_IOCTL(EINVAL, ADD_FETCH, ksled_fetch, leaf, .test = KSLED_TEST_EQUAL, .nr_bits = 8);
	for (int i = 0; i < KSLED_MAX_FETCHES; i++)
		EXPECT_IOCTL(0, ADD_FETCH, ksled_fetch, leaf, .nr_bits = 8);
	EXPECT_IOCTL(ENOSPC, ADD_FETCH, ksled_fetch, leaf, .nr_bits = 8);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_other"));
	EXPECT_IOCTL(EBUSY, ADD_FETCH, ksled_fetch, leaf, .nr_bits = 8);

	/* The first would be the function tracer, on all of the kernel. */
	EXPECT_IOCTL(EINVAL, ADD_EVENT, ksled_tracepoint, .id = 1);
	EXPECT_IOCTL(EINVAL, ADD_EVENT, ksled_tracepoint, .id = 1 << 16);
	EXPECT_IOCTL(EINVAL, ADD_EVENT, ksled_tracepoint, 100, 1);
}

TEST_F_TIMEOUT(ioctls, code, SLOW_TEST_SECONDS)
{
	const __u32 leaf = rig_function(self->fix, "fix_leaf")->id;
	struct ksled_instruction list[64];
	struct ksled_listing all = {
		{ 1, 0, 1, 0, (unsigned long)&leaf }, sizeof(*list), ARRAY_SIZE(list), (unsigned long)list
	};
	struct ksled_listing request = all;

	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_GET_CODE, &request));
	ASSERT_LT(0U, request.count);
	EXPECT_EQ(leaf, list->function);
	EXPECT_EQ(KSLED_FLOW_RETURN, list[request.count - 1].kind);

	EXPECT_IOCTL(ENOSPC, GET_CODE, ksled_listing, all.selection, sizeof(*list), .count = 0);
	EXPECT_IOCTL(E2BIG, GET_CODE, ksled_listing, all.selection, sizeof(*list), .count = ~0U);
	EXPECT_IOCTL(EINVAL, GET_CODE, ksled_listing, all.selection, 0, all.count, all.instructions);
	EXPECT_IOCTL(EFAULT, GET_CODE, ksled_listing, all.selection, sizeof(*list), all.count, BAD_ADDRESS);

	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_GET_CODE, &all));
	EXPECT_EQ(KSLED_FLOW_UNKNOWN, list[all.count - 1].kind);
}

TEST_F_TIMEOUT(ioctls, snapshots, SLOW_TEST_SECONDS)
{
	static struct ksled_firing firings[KSLED_MAX_FIRINGS];
	const __u32 size = sizeof(*firings), room = KSLED_MAX_FIRINGS;
	const __u64 to = (unsigned long)firings;
	struct ksled_cut cut = { 0, offsetof(struct ksled_firing, cause), room, .firings = to };
	const __u32 echo = rig_function(self->fix, "fix_echo")->id;

	ASSERT_EQ(0, rig_configure(&self->rig, KSLED_RECORD_OVERWRITE, RING_BYTES));
	EXPECT_IOCTL(0, RELEASE, ksled_release, 0);
	EXPECT_IOCTL(EINVAL, RELEASE, ksled_release, .flags = 1);
	EXPECT_IOCTL(EINVAL, RELEASE, ksled_release, .padding = 1);
	EXPECT_IOCTL(0, CUT, ksled_cut, 0, size, room, .firings = to);
	EXPECT_IOCTL(EINVAL, CUT, ksled_cut, TOP_BIT, size, room, .firings = to);
	EXPECT_IOCTL(EINVAL, CUT, ksled_cut, 0, 0, room, .firings = to);
	EXPECT_IOCTL(EINVAL, CUT, ksled_cut, 0, ~0U, room, .firings = to);
	EXPECT_IOCTL(EINVAL, CUT, ksled_cut, 0, size, room, 1, .firings = to);
	EXPECT_IOCTL(ENOSPC, CUT, ksled_cut, 0, size, room - 1, .firings = to);

	EXPECT_IOCTL(0, ADD_TRIGGER, ksled_trigger, echo, KSLED_TRIGGER_ERROR64, .min_cycles = 0);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_echo"));
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_START, NULL));
	fixture_call("fix_echo", -EIO);
	EXPECT_IOCTL(EFAULT, CUT, ksled_cut, 0, size, room, .firings = BAD_ADDRESS);

	/* A caller that knows a shorter structure gets that much of each. */
	fixture_call("fix_echo", -EIO);
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_CUT, &cut));
	EXPECT_EQ(1, cut.count);
	EXPECT_EQ(echo, firings->function);
	EXPECT_EQ(cut.begun_tsc, firings->entry_tsc);
	EXPECT_EQ(0, firings->cause);
}

TEST_F_TIMEOUT(ioctls, wait, SLOW_TEST_SECONDS)
{
	const __u32 cpus[] = { 0, self->rig.info.nr_cpus };
	const __u64 at = (unsigned long)cpus;

	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	EXPECT_IOCTL(ESHUTDOWN, WAIT, ksled_wait, 0, 1, KSLED_WAIT_FOREVER, 0, at);
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_START, NULL));
	EXPECT_IOCTL(ETIMEDOUT, WAIT, ksled_wait, 0, 1, 0, 0, at);
	EXPECT_IOCTL(EINVAL, WAIT, ksled_wait, TOP_BIT, 1, 0, 0, at);
	EXPECT_IOCTL(EINVAL, WAIT, ksled_wait, 0, 1, 0, 1, at);
	EXPECT_IOCTL(EINVAL, WAIT, ksled_wait, 0, 1, TOP_BIT, 0, at);
	EXPECT_IOCTL(EINVAL, WAIT, ksled_wait, 0, 2, 0, 0, at);
	EXPECT_IOCTL(EINVAL, WAIT, ksled_wait, 0, 0, 0, 0, at);
	EXPECT_IOCTL(EINVAL, WAIT, ksled_wait, 0, 0, 0, 0, 0);
	EXPECT_IOCTL(E2BIG, WAIT, ksled_wait, 0, 1U << 30, 0, 0, at);
	EXPECT_IOCTL(EFAULT, WAIT, ksled_wait, 0, 1, 0, 0, KERNEL_ADDRESS);
}

TEST_F_TIMEOUT(ioctls, profile, SLOW_TEST_SECONDS)
{
	const __u32 profile = KSLED_RECORD_PROFILE, kind = KSLED_TABLE_PROFILE;
	const __u32 count = self->fix->info.nr_functions, software = PERF_TYPE_SOFTWARE;
	struct ksled_config config = { .flags = profile | KSLED_RECORD_FILTER };
	const __u32 allowed = config.flags | KSLED_RECORD_NOT_SELF | KSLED_RECORD_CENSUS |
			      KSLED_RECORD_EXACT;
	__u64 calls[count], to = (unsigned long)calls;
	struct rig *rig = &self->rig;
	struct rig second;

	EXPECT_IOCTL(ENXIO, GET_TABLE, ksled_table, 1, kind, 8, count, to);
	EXPECT_IOCTL(EINVAL, CONFIGURE, ksled_config, profile, RING_BYTES, 0, 0);
	for (__u32 flag = 1; flag; flag <<= 1) {
		struct ksled_config with_flag = { .flags = profile | flag };

		rig_open(&second);
		EXPECT_EQ(flag & allowed ? 0 : -EINVAL,
			  rig_ioctl(&second, KSLED_IOC_CONFIGURE, &with_flag))
			TH_LOG("flag %#x", flag);
		rig_close(&second);
	}
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CONFIGURE, &config));
	EXPECT_EQ(0, config.ring_bytes);

	/* It has no rings. */
	EXPECT_IOCTL(ENXIO, GET_STATS, ksled_stats, .cpu = 0);
	EXPECT_IOCTL(ENXIO, CALIBRATE, ksled_cost, 0);
	EXPECT_IOCTL(ENXIO, WAIT, ksled_wait, .count = 0);
	EXPECT_IOCTL(ENXIO, CUT, ksled_cut, 0);
	EXPECT_IOCTL(ENXIO, RELEASE, ksled_release, 0);
	EXPECT_IOCTL(ENXIO, GET_CLOCK, ksled_clock_request, 0);
	EXPECT_IOCTL(ENXIO, ADD_TRIGGER, ksled_trigger, self->leaf, KSLED_TRIGGER_ERROR32, .min_cycles = 0);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED, rig->fd, KSLED_MMAP_CURSORS));
	EXPECT_EQ(ENXIO, errno);
	EXPECT_EQ(0, poll(&(struct pollfd) { rig->fd, POLLIN, 0 }, 1, 0));

	EXPECT_IOCTL(EINVAL, ADD_COUNTER, ksled_counter, software, TOP_BIT, FAULTS);
	EXPECT_IOCTL(EINVAL, ADD_COUNTER, ksled_counter, PERF_TYPE_TRACEPOINT, 0, 1);
	EXPECT_IOCTL(EINVAL, ADD_COUNTER, ksled_counter, PERF_TYPE_BREAKPOINT, 0, 0);
	EXPECT_IOCTL(EINVAL, ADD_COUNTER, ksled_counter, PERF_TYPE_MAX, 0, 0);
	EXPECT_IOCTL(EOPNOTSUPP, ADD_COUNTER, ksled_counter, software, 0, ~0ULL);
	EXPECT_IOCTL(EOPNOTSUPP, ADD_COUNTER, ksled_counter, PERF_TYPE_HARDWARE, 0, TOP_BIT);
	for (int i = 0; i < KSLED_MAX_COUNTERS; i++)
		EXPECT_IOCTL(0, ADD_COUNTER, ksled_counter, software, 0, FAULTS);
	EXPECT_IOCTL(ENOSPC, ADD_COUNTER, ksled_counter, software, 0, FAULTS);
	ASSERT_EQ(0, rig_patch(rig, self->fix, "fix_leaf"));
	EXPECT_IOCTL(EBUSY, ADD_COUNTER, ksled_counter, software, 0, FAULTS);

	/* Only what passes the filter after START counts. An element's first word is its calls. */
	fixture_call("fix_leaf", 0);
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
	fixture_call("fix_leaf", 0);
	EXPECT_IOCTL(0, ADD_TASK, ksled_task_filter, getpid(), 0);
	fixture_run("fix_leaf", 0, 5);
	EXPECT_IOCTL(ENOSPC, GET_TABLE, ksled_table, 1, kind, 8, count - 1, to);
	EXPECT_IOCTL(0, GET_TABLE, ksled_table, 1, kind, 8, count, to);
	for (__u32 i = 0; i < count; i++)
		ASSERT_EQ(i + 1 == self->leaf ? 5 : 0, calls[i]);

	/* The sums are this file's alone. */
	rig_open(&second);
	rig_attach(&second, "ksled_fix", 0);
	EXPECT_EQ(-ENXIO, rig_ioctl(&second, KSLED_IOC_GET_TABLE,
				    &(struct ksled_table) { 1, kind, 8, count, to }));
	EXPECT_EQ(-EBUSY, rig_configure(&second, 0, RING_BYTES));
	rig_close(&second);
}

static void *call_leaf(void *unused)
{
	fixture_run("fix_leaf", 0, 10);
	return NULL;
}

TEST_F_TIMEOUT(ioctls, leave_out_and_census, SLOW_TEST_SECONDS)
{
	struct ksled_config config = { .flags = KSLED_RECORD_PROFILE | KSLED_RECORD_CENSUS };
	const __u32 count = self->fix->info.nr_functions;
	struct rig *rig = &self->rig;
	__u64 calls[count];
	pthread_t thread;
	pid_t child;

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CONFIGURE, &config));
	EXPECT_EQ(0, rig_ioctl(rig, KSLED_IOC_CENSUS, NULL));
	ASSERT_EQ(0, rig_patch(rig, self->fix, "fix_leaf"));
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));

	/* It holds from now on, for this thread alone. */
	fixture_run("fix_leaf", 0, 1);
	EXPECT_EQ(0, rig_ioctl(rig, KSLED_IOC_LEAVE_OUT, NULL));
	fixture_run("fix_leaf", 0, 1000);
	ASSERT_EQ(0, pthread_create(&thread, NULL, call_leaf, NULL));
	pthread_join(thread, NULL);

	/* Another process cannot ask for it, even with the same file. */
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		int err = rig_ioctl(rig, KSLED_IOC_LEAVE_OUT, NULL);

		fixture_run("fix_leaf", 0, 100);
		_exit(-err);
	}
	EXPECT_EQ(EPERM, child_wait(child));

	EXPECT_EQ(0, rig_ioctl(rig, KSLED_IOC_CENSUS, NULL));
	EXPECT_IOCTL(0, GET_TABLE, ksled_table, 1, KSLED_TABLE_PROFILE, 8, count, (unsigned long)calls);
	EXPECT_EQ(111, calls[self->leaf - 1]);
}

TEST_HARNESS_MAIN
