// SPDX-License-Identifier: GPL-2.0
/*
 * Make each allocation of each operation fail in turn. The operation must do all
 * of its work, or fail with ENOMEM and do none. leaks_test looks for what is left.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define RING_BYTES	(1 << 16)
/* A mapping here needs page tables of its own. */
#define FAR_AWAY	((void *)(1UL << 44))

#define BLOCKS		"ksled_blk_gcc"
#define LIFE		"ksled_life"
#define LIFE_HOLD	"/sys/module/ksled_life/parameters/hold"
#define HOOKS		"ksled_hooks"
#define HOOKS_RUN	"/sys/module/ksled_hooks/parameters/run"

#define PAIR		"+fix_pair -fix_pair"
#define PAIR_AND_LEAVES	"+fix_pair +fix_leaf -fix_leaf +fix_leaf -fix_leaf -fix_pair"

FIXTURE(nomem) {
	struct rig rig;
	struct text text;
	int control;
	int nth, refusals;
	bool injected, need_not_allocate;
};

static void spare_waiters(const char *spare)
{
	knob_set(spare, "/sys/kernel/debug/failslab/ignore-gfp-wait");
	knob_set(spare, "/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait");
}

FIXTURE_SETUP(nomem)
{
	spare_waiters("N");
	knob_set("0", "/sys/kernel/debug/failslab/verbose");
	knob_set("0", "/sys/kernel/debug/fail_page_alloc/verbose");
	knob_set("0", "/sys/kernel/debug/fail_page_alloc/min-order");
	self->control = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_LE(0, self->control);
	rig_open(&self->rig);
	text_read(&self->text, "ksled_fix");
	self->injected = true;
}

FIXTURE_TEARDOWN(nomem)
{
	rig_close(&self->rig);
	EXPECT_TRUE(text_is_unchanged(&self->text));
	/* The last round is the one in which nothing failed. */
	EXPECT_TRUE(self->nth > 1 || self->need_not_allocate);
	TH_LOG("%d allocations failed, %d refusals", self->nth - 1, self->refusals);
	text_free(&self->text);
	spare_waiters("Y");
}

static void arm(int control, int nth)
{
	char text[16];

	if (pwrite(control, text, sprintf(text, "%d", nth), 0) < 0)
		abort();
}

/* Returns true if an allocation has failed. */
static bool disarm(int control)
{
	char left = 0;

	if (pread(control, &left, 1, 0) != 1)
		abort();
	arm(control, 0);
	return left == '0';
}

/* Evaluate @operation, to 0 or -ENOMEM, with the next allocation in turn failing. */
#define STARVED(operation) ({				\
	int result_;					\
							\
	arm(self->control, ++self->nth);		\
	result_ = (operation);				\
	self->injected = disarm(self->control);		\
	if (result_ != -ENOMEM || !self->injected)	\
		ASSERT_EQ(0, result_);			\
	self->refusals += !!result_;			\
	result_;					\
})

static void reopen(struct rig *rig)
{
	rig_close(rig);
	rig_open(rig);
}

static const char *call_pair(struct rig *rig)
{
	fixture_call("fix_pair", 0);
	return rig_sequence(rig, gettid());
}

static int open_and_close(void)
{
	int fd = open(KSLED_DEVICE, O_RDWR);

	return fd < 0 ? -errno : close(fd);
}

TEST_F_TIMEOUT(nomem, open, SLOW_TEST_SECONDS)
{
	while (self->injected)
		STARVED(open_and_close());
}

/* A table is whole, or is not there. */
TEST_F_TIMEOUT(nomem, attach, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fix = rig_attach(rig, "ksled_fix", 0);
	struct ksled_module whole = fix->info;
	size_t bytes = whole.nr_functions * sizeof(*fix->functions);
	void *functions = memcpy(alloca(bytes), fix->functions, bytes);

	while (self->injected) {
		struct ksled_attach attach = { "ksled_fix", KSLED_ATTACH_AWAIT, 0 };
		int result;

		reopen(rig);
		result = STARVED(rig_ioctl(rig, KSLED_IOC_ATTACH, &attach));
		fix = rig_module(rig, 1);
		if (result && !fix)
			continue;
		ASSERT_NE(NULL, fix);
		ASSERT_EQ(0, memcmp(&whole, &fix->info, sizeof(whole)));
		ASSERT_EQ(0, memcmp(functions, fix->functions, bytes));
	}
}

TEST_F_TIMEOUT(nomem, table, SLOW_TEST_SECONDS)
{
	struct rig_module *fix = rig_attach(&self->rig, "ksled_fix", 0);
	struct ksled_table table = {
		1, KSLED_TABLE_STRINGS, 1, fix->info.strings_bytes, (unsigned long)fix->strings
	};

	while (self->injected)
		STARVED(rig_ioctl(&self->rig, KSLED_IOC_GET_TABLE, &table));
}

/* After a refusal the recording is free, or the next round would get EBUSY. */
TEST_F_TIMEOUT(nomem, configure, SLOW_TEST_SECONDS)
{
	struct ksled_config config = { .flags = KSLED_RECORD_FILTER, .ring_bytes = RING_BYTES };

	while (self->injected)
		if (!STARVED(rig_ioctl(&self->rig, KSLED_IOC_CONFIGURE, &config)))
			reopen(&self->rig);
}

static int wait_while_stopped(struct rig *rig, struct ksled_wait *wait)
{
	int result = rig_ioctl(rig, KSLED_IOC_WAIT, wait);

	return result == -ESHUTDOWN ? 0 : result ?: -EINVAL;
}

TEST_F_TIMEOUT(nomem, wait, SLOW_TEST_SECONDS)
{
	struct ksled_wait wait = { .count = 1, .cpus = (unsigned long)&(__u32) { 0 } };

	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	while (self->injected)
		STARVED(wait_while_stopped(&self->rig, &wait));
}

static int map_rings(int fd)
{
	void *map = mmap(FAR_AWAY, RING_BYTES, PROT_READ, MAP_SHARED, fd, KSLED_MMAP_RINGS);

	return map == FAR_AWAY ? 0 : -errno;
}

TEST_F_TIMEOUT(nomem, map, SLOW_TEST_SECONDS)
{
	ASSERT_EQ(0, rig_configure(&self->rig, 0, RING_BYTES));
	while (self->injected) {
		STARVED(map_rings(self->rig.fd));
		ASSERT_EQ(0, munmap(FAR_AWAY, RING_BYTES));
	}

	/* A mapping's file that was not let go would hold the module. */
	rig_close(&self->rig);
	EXPECT_EQ(0, module_unload("ksled"));
}

TEST_F_TIMEOUT(nomem, trigger, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct ksled_trigger trigger = {
		.function = rig_function(rig_attach(rig, "ksled_fix", 0), "fix_leaf")->id,
		.flags = KSLED_TRIGGER_ERROR32,
	};
	int result = 0;

	/* Only a recording's first trigger allocates. */
	while (self->injected) {
		if (!result) {
			reopen(rig);
			rig_attach(rig, "ksled_fix", 0);
			ASSERT_EQ(0, rig_configure(rig, KSLED_RECORD_OVERWRITE, RING_BYTES));
		}
		result = STARVED(rig_ioctl(rig, KSLED_IOC_ADD_TRIGGER, &trigger));
	}
}

static struct rig_module *record(struct rig *rig)
{
	rig_close(rig);
	return rig_record(rig, "ksled_fix", 0, RING_BYTES);
}

/* rig_patch() would also read the tables. */
static int change(struct rig *rig, unsigned long cmd, const char *name)
{
	__u32 id = rig_function(rig->modules[0], name)->id;

	return rig_ioctl(rig, cmd, &(struct ksled_selection) { 1, 0, 1, 0, (unsigned long)&id });
}

TEST_F_TIMEOUT(nomem, patch, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fix;
	bool first = true;

	/* The first patch after a load also allocates what later ones share. */
	rig_close(rig);
	ASSERT_EQ(0, module_unload("ksled"));
	fix = record(rig);

	while (self->injected) {
		int result = STARVED(change(rig, KSLED_IOC_PATCH, "fix_pair"));

		ASSERT_STREQ(result ? "" : PAIR, call_pair(rig));
		if (!result)
			ASSERT_EQ(0, rig_unpatch(rig, fix, NULL));
		ASSERT_TRUE(text_is_unchanged(&self->text));

		/* That has shifted the numbers, so begin again. */
		if (first && !result) {
			first = false;
			self->injected = true;
			self->nth = 0;
		}
	}
}

/* The batch must be registered again, without the function. */
TEST_F_TIMEOUT(nomem, unpatch_one, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fix = record(rig);
	int result = 0;

	while (self->injected) {
		if (!result) {
			ASSERT_EQ(0, rig_unpatch(rig, fix, NULL));
			ASSERT_TRUE(text_is_unchanged(&self->text));
			ASSERT_EQ(0, rig_patch(rig, fix, "fix_pair fix_leaf"));
		}
		result = STARVED(change(rig, KSLED_IOC_UNPATCH, "fix_leaf"));
		ASSERT_STREQ(result ? PAIR_AND_LEAVES : PAIR, call_pair(rig));
	}
}

static struct ksled_profile sums_of(struct rig *rig, const char *name)
{
	const struct rig_module *fix = rig->modules[0];
	struct ksled_profile all[fix->info.nr_functions];
	struct ksled_table table = {
		1, KSLED_TABLE_PROFILE, sizeof(*all), fix->info.nr_functions, (unsigned long)all
	};

	if (rig_ioctl(rig, KSLED_IOC_GET_TABLE, &table))
		abort();
	return all[rig_function(fix, name)->id - 1];
}

static void begin_profile(struct rig *rig)
{
	struct ksled_config profile = { .flags = KSLED_RECORD_PROFILE };

	reopen(rig);
	rig_attach(rig, "ksled_fix", 0);
	if (rig_ioctl(rig, KSLED_IOC_CONFIGURE, &profile))
		abort();
}

TEST_F_TIMEOUT(nomem, configure_profile, SLOW_TEST_SECONDS)
{
	struct ksled_config config = { .flags = KSLED_RECORD_PROFILE };

	while (self->injected)
		if (!STARVED(rig_ioctl(&self->rig, KSLED_IOC_CONFIGURE, &config)))
			reopen(&self->rig);
}

TEST_F_TIMEOUT(nomem, patch_for_profile, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	int result = 0;

	while (self->injected) {
		if (!result)
			begin_profile(rig);
		ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
		result = STARVED(change(rig, KSLED_IOC_PATCH, "fix_leaf"));
		fixture_call("fix_leaf", 0);
		ASSERT_EQ(!result, sums_of(rig, "fix_leaf").calls);
		ASSERT_EQ(!!result, text_is_unchanged(&self->text));
	}
}

TEST_F_TIMEOUT(nomem, counter, SLOW_TEST_SECONDS)
{
	struct ksled_counter counter = { PERF_TYPE_SOFTWARE, 0, PERF_COUNT_SW_PAGE_FAULTS };
	struct rig *rig = &self->rig;
	struct ksled_profile sums;

	begin_profile(rig);
	while (self->injected) {
		if (STARVED(rig_ioctl(rig, KSLED_IOC_ADD_COUNTER, &counter)))
			continue;
		ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
		ASSERT_EQ(0, change(rig, KSLED_IOC_PATCH, "fix_faults"));

		/* A counter that was refused has taken no place. */
		fixture_call("fix_faults", 3);
		sums = sums_of(rig, "fix_faults");
		EXPECT_EQ(1, sums.calls);
		EXPECT_EQ(3, sums.counter_total[0]);
		EXPECT_EQ(0, sums.counter_total[1]);
		begin_profile(rig);
	}
}

/* Returns the sum of the counts of the first module, and leaves them at @values. */
static __u64 read_counts(struct rig *rig, __u32 *values, __u32 count)
{
	struct ksled_table table = { 1, KSLED_TABLE_COUNTS, 4, count, (unsigned long)values };
	__u64 sum = 0;

	if (rig_ioctl(rig, KSLED_IOC_GET_TABLE, &table))
		abort();
	while (count--)
		sum += values[count];
	return sum;
}

TEST_F_TIMEOUT(nomem, count, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct text text;

	module_need(BLOCKS);
	text_read(&text, BLOCKS);
	rig_attach(rig, BLOCKS, 0);

	while (self->injected) {
		if (!STARVED(change(rig, KSLED_IOC_COUNT, "blk_diamond"))) {
			ASSERT_FALSE(text_is_unchanged(&text));
			reopen(rig);
			rig_attach(rig, BLOCKS, 0);
		}
		ASSERT_TRUE(text_is_unchanged(&text));
	}
	text_free(&text);
	EXPECT_EQ(0, module_unload(BLOCKS));
}

TEST_F_TIMEOUT(nomem, set_counts, SLOW_TEST_SECONDS)
{
	struct ksled_counts counts = { .module = 1 };
	struct rig *rig = &self->rig;
	struct rig_module *blk;
	__u32 *ones, *values, blocks = 0;

	module_need(BLOCKS);
	blk = rig_attach(rig, BLOCKS, 0);
	counts.count = blk->info.nr_sleds;
	ones = alloca(counts.count * sizeof(*ones));
	values = alloca(counts.count * sizeof(*values));
	counts.values = (unsigned long)ones;
	for (__u32 i = 0; i < counts.count; i++) {
		ones[i] = blk->sleds[i].kind == KSLED_SLED_BLOCK;
		blocks += ones[i];
	}

	EXPECT_LT(0, blocks);
	while (self->injected) {
		int result = STARVED(rig_ioctl(rig, KSLED_IOC_SET_COUNTS, &counts));

		ASSERT_EQ(result ? 0 : blocks, read_counts(rig, values, counts.count));
		reopen(rig);
		rig_attach(rig, BLOCKS, 0);
	}
	EXPECT_EQ(0, module_unload(BLOCKS));
}

static int hook(int fd, const char *command)
{
	return pwrite(fd, command, strlen(command), 0) < 0 ? -errno : 0;
}

TEST_F_TIMEOUT(nomem, hook, SLOW_TEST_SECONDS)
{
	int fd, result;

	module_need(HOOKS);
	fd = open(HOOKS_RUN, O_WRONLY);
	ASSERT_LE(0, fd);
	while (self->injected) {
		result = STARVED(hook(fd, "open ksled_fix") ?: hook(fd, "patch fix_leaf"));
		ASSERT_EQ(!!result, text_is_unchanged(&self->text));
		hook(fd, "close");
		ASSERT_TRUE(text_is_unchanged(&self->text));
	}
	close(fd);
	EXPECT_EQ(0, module_unload(HOOKS));
}

struct held_load {
	int file, control, result;
	bool injected, done;
};

/* Not through libkmod: 9p does not recover from a failure in closing the file. */
static void *load_life(void *data)
{
	struct held_load *load = data;

	load->control = open("/proc/thread-self/fail-nth", O_RDWR);
	load->result = syscall(SYS_finit_module, load->file, "hold=1", 0) ? -errno : 0;
	load->injected = disarm(load->control);
	close(load->control);
	__atomic_store_n(&load->done, true, __ATOMIC_RELEASE);
	return NULL;
}

static bool life_is_in_init(void)
{
	int fd = open(LIFE_HOLD, O_RDONLY);
	char value = 0;

	if (fd >= 0 && (read(fd, &value, 1) < 0 || close(fd)))
		abort();
	return value == '2';
}

/*
 * The load succeeds, and is either attached or counted as missed. Failures begin
 * once its init is over, to spare the kernel's own loader.
 */
TEST_F_TIMEOUT(nomem, awaited_load, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *life;
	pthread_t thread;
	int file;

	ASSERT_EQ(0, child_run("ln -sf $(modinfo -n " LIFE ") life.ko"));
	file = open("life.ko", O_RDONLY);
	ASSERT_LE(0, file);
	do {
		struct held_load load = { .file = file };

		reopen(rig);
		ASSERT_EQ(0, pthread_create(&thread, NULL, load_life, &load));
		while (!life_is_in_init()) {
			ASSERT_FALSE(__atomic_load_n(&load.done, __ATOMIC_ACQUIRE))
				TH_LOG("load %d gave %d before its init", self->nth, load.result);
			usleep(10000);
		}
		ASSERT_EQ(NULL, rig_attach(rig, LIFE, KSLED_ATTACH_AWAIT));
		arm(load.control, ++self->nth);
		knob_set("0", LIFE_HOLD);
		while (!__atomic_load_n(&load.done, __ATOMIC_ACQUIRE)) {
			rig_ioctl(rig, KSLED_IOC_RESUME, &(struct ksled_resume) { 1, 0 });
			usleep(10000);
		}
		pthread_join(thread, NULL);
		self->injected = load.injected;

		ASSERT_EQ(0, load.result);
		ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_GET_INFO, &rig->info));
		life = rig_module(rig, 1);
		ASSERT_EQ(!life, rig->info.missed_loads);
		self->refusals += !life;
		ASSERT_EQ(0, module_unload(LIFE));
	} while (self->injected);
	EXPECT_LT(3, self->refusals);
	close(file);
}

TEST_F_TIMEOUT(nomem, close, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;

	/* It does not today. If it comes to, it must still not fail. */
	self->need_not_allocate = true;
	while (self->injected) {
		ASSERT_EQ(0, rig_patch(rig, record(rig), "fix_pair"));
		STARVED(close(rig->fd));
		rig->fd = -1;
		ASSERT_TRUE(text_is_unchanged(&self->text));
	}
	rig_close(rig);
	EXPECT_EQ(0, module_unload("ksled"));
}

TEST_HARNESS_MAIN
