// SPDX-License-Identifier: GPL-2.0
/* Counts of basic blocks, in one source built by GCC and by clang. */
#include <err.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "libksled.h"
#include "modules/fix_abi.h"
#include "support/counts.h"
#include "support/machine.h"

#define GCC		"ksled_blk_gcc"
#define LIMIT		KSLED_COUNT_MAX
#define THREADS		4
#define MILLION		1000000
#define BAD_ADDRESS	8UL

static const char *module_name = GCC;

static int open_fixture(void)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s", module_name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void call(const char *function, long arg, long calls)
{
	int fd = open_fixture();

	if (dprintf(fd, "%s %ld %ld", function, arg, calls) < 0)
		err(1, "%s", function);
	close(fd);
}

static struct fix_sources set_sources(__u32 contexts)
{
	struct fix_sources sources = { .contexts = contexts, .period_us = 1000 };
	int fd = open_fixture();

	if (ioctl(fd, FIX_IOC_SOURCES, &sources))
		err(1, "sources");
	close(fd);
	return sources;
}

struct caller {
	pthread_t thread;
	int cpu;
	const char *function;
	long calls;
};

static void *call_on_cpu(void *data)
{
	struct caller *caller = data;

	machine_pin(caller->cpu);
	call(caller->function, 1, caller->calls);
	return NULL;
}

static void call_in_threads(const char *function, long calls)
{
	struct caller callers[THREADS];

	for (int i = 0; i < THREADS; i++) {
		callers[i] = (struct caller) { 0, i % machine_cpus(), function, calls };
		if (pthread_create(&callers[i].thread, NULL, call_on_cpu, &callers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(callers[i].thread, NULL);
}

/* How many of the blocks have this count. */
static int blocks_at(struct counts counts, __u32 value)
{
	int found = 0;

	for (int i = 0; i < counts.nr; i++)
		found += counts.of[i] == value;
	return found;
}

/* The one block that has this count. */
static int block_at(struct counts counts, __u32 value)
{
	int i = 0;

	if (blocks_at(counts, value) != 1)
		errx(1, "%d blocks have the count %u", blocks_at(counts, value), value);
	while (counts.of[i] != value)
		i++;
	return i;
}

static int count(struct rig *rig, struct rig_module *module, const char *function)
{
	return counts_switch(rig, module, KSLED_IOC_COUNT, function);
}

static int uncount(struct rig *rig, struct rig_module *module, const char *function)
{
	return counts_switch(rig, module, KSLED_IOC_UNCOUNT, function);
}

/* Load the module as the instance @id, with all of it counted. Returns the load's errno. */
static int counted_load(struct rig *rig, __u32 id, const char *parameters)
{
	struct rig_module *module;
	pid_t child = fork();
	int status;

	if (!child) {
		close(rig->fd);
		_exit(-module_load(module_name, parameters));
	}
	module = rig_await(rig, id);
	if (count(rig, module, NULL) || rig_resume(rig, module))
		return -1;
	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

FIXTURE(built) {
	struct rig rig;
	struct rig_module *module;
};

FIXTURE_VARIANT(built) {
	const char *module, *init, *exit;
};

FIXTURE_VARIANT_ADD(built, gcc) { GCC, "blk_init", "blk_exit" };
/* clang keeps only the alias of a static function. */
FIXTURE_VARIANT_ADD(built, clang) { "ksled_blk_clang", "init_module", "cleanup_module" };

FIXTURE_SETUP(built)
{
	module_name = variant->module;
	rig_open(&self->rig);
	module_need(module_name);
	self->module = rig_attach(&self->rig, module_name, 0);
}

FIXTURE_TEARDOWN(built)
{
	rig_close(&self->rig);
}

#define COUNTS(function)	counts_read(&self->rig, self->module, function)

TEST_F_TIMEOUT(built, diamond, SLOW_TEST_SECONDS)
{
	struct counts counts;
	int taken, other;

	call("blk_diamond", 1, 1);
	ASSERT_EQ(0, count(&self->rig, self->module, "blk_diamond"));
	ASSERT_EQ(4, COUNTS("blk_diamond").nr);
	EXPECT_EQ(4, blocks_at(COUNTS("blk_diamond"), 0));

	call("blk_diamond", 1, 1);
	EXPECT_EQ(3, blocks_at(COUNTS("blk_diamond"), 1));
	other = block_at(COUNTS("blk_diamond"), 0);
	ASSERT_EQ(0, counts_reset(&self->rig, self->module));
	EXPECT_EQ(4, blocks_at(COUNTS("blk_diamond"), 0));

	call("blk_diamond", 0, 1);
	taken = block_at(COUNTS("blk_diamond"), 0);
	ASSERT_NE(other, taken);
	call("blk_diamond", 1, 1);
	counts = COUNTS("blk_diamond");
	EXPECT_EQ(2, counts.of[0]);
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(i == taken || i == other ? 1 : 2, counts.of[i]);

	ASSERT_EQ(0, counts_fill(&self->rig, self->module, LIMIT - 1));
	call("blk_diamond", 1, 2);
	counts = COUNTS("blk_diamond");
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(i == other ? LIMIT - 1 : LIMIT, counts.of[i]);
	EXPECT_EQ(4, blocks_at(COUNTS("blk_loop"), LIMIT - 1));
}

TEST_F_TIMEOUT(built, loops, SLOW_TEST_SECONDS)
{
	static const __u32 rounds[] = { 10000, 500, 1, 0 };
	int header = 0, body = 0, rotated_body = 0;
	struct counts loop, rotated;
	bool once[COUNTS_MAX_BLOCKS];
	int nr_once = 0;

	ASSERT_EQ(0, count(&self->rig, self->module, NULL));
	memset(once, true, sizeof(once));
	for (size_t i = 0; i < ARRAY_SIZE(rounds); i++) {
		ASSERT_EQ(0, counts_reset(&self->rig, self->module));
		call("blk_loop", rounds[i], 1);
		call("blk_rotated", rounds[i], 1);
		loop = COUNTS("blk_loop");
		rotated = COUNTS("blk_rotated");
		if (!i) {
			header = block_at(loop, rounds[i] + 1);
			body = block_at(loop, rounds[i]);
			rotated_body = block_at(rotated, rounds[i]);
		}

		ASSERT_EQ(4, loop.nr);
		for (int b = 0; b < loop.nr; b++)
			EXPECT_EQ(b == header ? rounds[i] + 1 : b == body ? rounds[i] : 1, loop.of[b]);
		EXPECT_EQ(rounds[i], rotated.of[rotated_body]);
		for (int b = 0; b < rotated.nr; b++)
			once[b] &= rotated.of[b] == 1;
	}

	/* A compiler may add blocks to a loop that it rotates. The entry and the exit remain. */
	for (int b = 0; b < rotated.nr; b++)
		nr_once += once[b];
	EXPECT_TRUE(once[0]);
	EXPECT_EQ(2, nr_once);
}

TEST_F_TIMEOUT(built, concurrency, SLOW_TEST_SECONDS)
{
	struct fix_sources made;

	ASSERT_EQ(0, count(&self->rig, self->module, "fix_irq"));
	ASSERT_EQ(1, COUNTS("fix_irq").nr);
	call_in_threads("fix_irq", MILLION);
	EXPECT_EQ(THREADS * MILLION, COUNTS("fix_irq").of[0]);

	/* No CPU's own count comes near the limit. */
	ASSERT_EQ(0, counts_fill(&self->rig, self->module, LIMIT - 3000));
	call_in_threads("fix_irq", 1000);
	EXPECT_EQ(LIMIT, COUNTS("fix_irq").of[0]);

	ASSERT_EQ(0, counts_reset(&self->rig, self->module));
	set_sources(FIX_SOURCE_SOFTIRQ | FIX_SOURCE_HARDIRQ | FIX_SOURCE_NMI);
	call_in_threads("fix_irq", MILLION);
	made = set_sources(0);
	EXPECT_TRUE(made.softirq && made.hardirq && made.nmi);
	EXPECT_EQ(THREADS * MILLION + made.softirq + made.hardirq + made.nmi,
		  COUNTS("fix_irq").of[0]);
	printf("# on %d CPUs, with %llu softirqs, %llu hardirqs and %llu NMIs\n", machine_cpus(),
	       made.softirq, made.hardirq, made.nmi);
}

TEST_F_TIMEOUT(built, beside_a_recording, SLOW_TEST_SECONDS)
{
	struct rig recorder;
	struct rig_module *recorded = rig_record(&recorder, module_name, 0, 1 << 16);

	ASSERT_EQ(0, count(&self->rig, self->module, "blk_diamond"));
	ASSERT_EQ(0, rig_patch(&recorder, recorded, "blk_diamond"));
	call("blk_diamond", 1, 1);
	EXPECT_STREQ("+blk_diamond -blk_diamond", rig_sequence(&recorder, 0));
	rig_close(&recorder);
	call("blk_diamond", 1, 1);
	EXPECT_EQ(3, blocks_at(COUNTS("blk_diamond"), 2));
}

/* blk_loop() runs 3 rounds in init, and 20 at exit. */
TEST_F_TIMEOUT(built, init_and_unload, SLOW_TEST_SECONDS)
{
	struct rig_module *failed, *loaded;
	struct rig *rig = &self->rig;

	ASSERT_EQ(0, module_unload(module_name));
	ASSERT_EQ(NULL, rig_attach(rig, module_name, KSLED_ATTACH_AWAIT));
	ASSERT_EQ(ENODEV, counted_load(rig, 2, "fail=1"));
	ASSERT_EQ(0, counted_load(rig, 3, NULL));
	failed = rig_module(rig, 2);
	loaded = rig_module(rig, 3);
	EXPECT_EQ(1, counts_read(rig, loaded, variant->init).of[0]);
	EXPECT_EQ(1, blocks_at(counts_read(rig, loaded, "blk_loop"), 3));
	EXPECT_EQ(0, rig_function(loaded, variant->init)->flags & KSLED_FUNC_COUNTED);
	EXPECT_EQ(0, count(rig, loaded, variant->init));
	EXPECT_EQ(0, rig_function(loaded, variant->init)->flags & KSLED_FUNC_COUNTED);

	ASSERT_EQ(0, module_unload(module_name));
	EXPECT_EQ(-ESTALE, count(rig, loaded, NULL));
	EXPECT_EQ(-ESTALE, uncount(rig, loaded, NULL));
	EXPECT_EQ(1, blocks_at(counts_read(rig, loaded, "blk_loop"), 23));
	EXPECT_EQ(1, counts_read(rig, loaded, variant->exit).of[0]);
	EXPECT_EQ(1, counts_read(rig, failed, variant->init).of[0]);
	EXPECT_EQ(0, counts_read(rig, failed, variant->exit).of[0]);
	EXPECT_EQ(4, blocks_at(COUNTS("blk_loop"), 0));

	ASSERT_EQ(0, counts_reset(rig, loaded));
	EXPECT_EQ(4, blocks_at(counts_read(rig, loaded, "blk_loop"), 0));
	EXPECT_EQ(1, blocks_at(counts_read(rig, failed, "blk_loop"), 3));
}

FIXTURE(files) {
	struct rig rig, second;
	struct rig_module *module;
};

FIXTURE_SETUP(files)
{
	rig_open(&self->rig);
	rig_open(&self->second);
	module_need(GCC);
	self->module = rig_attach(&self->rig, GCC, 0);
}

FIXTURE_TEARDOWN(files)
{
	rig_close(&self->second);
	rig_close(&self->rig);
}

static __u32 counting_flags(const struct rig_module *module, const char *function)
{
	return rig_function(module, function)->flags &
	       (KSLED_FUNC_COUNTED | KSLED_FUNC_COUNTS_TAKEN);
}

TEST_F_TIMEOUT(files, one_owner_and_counts_apart, SLOW_TEST_SECONDS)
{
	struct rig_module *theirs = rig_attach(&self->second, GCC, 0);

	ASSERT_EQ(0, count(&self->rig, self->module, "fix_irq"));
	EXPECT_EQ(0, count(&self->rig, self->module, "fix_irq"));
	EXPECT_EQ(-EBUSY, count(&self->second, theirs, "fix_irq"));
	EXPECT_EQ(-EBUSY, count(&self->second, theirs, NULL));
	EXPECT_EQ(KSLED_FUNC_COUNTED, counting_flags(self->module, "fix_irq"));
	EXPECT_EQ(KSLED_FUNC_COUNTS_TAKEN, counting_flags(theirs, "fix_irq"));
	EXPECT_EQ(0, counting_flags(theirs, "blk_diamond"));

	call("fix_irq", 0, 5);
	EXPECT_EQ(0, uncount(&self->second, theirs, NULL));
	EXPECT_EQ(0, counts_reset(&self->second, theirs));
	ASSERT_EQ(0, count(&self->second, theirs, "blk_diamond"));
	call("fix_irq", 0, 2);
	call("blk_diamond", 0, 3);
	EXPECT_EQ(7, COUNTS("fix_irq").of[0]);
	EXPECT_EQ(0, COUNTS("blk_diamond").of[0]);
	EXPECT_EQ(3, counts_read(&self->second, theirs, "blk_diamond").of[0]);

	ASSERT_EQ(0, uncount(&self->rig, self->module, "fix_irq"));
	call("fix_irq", 0, 100);
	ASSERT_EQ(0, count(&self->second, theirs, "fix_irq"));
	call("fix_irq", 0, 10);
	EXPECT_EQ(7, COUNTS("fix_irq").of[0]);
	EXPECT_EQ(10, counts_read(&self->second, theirs, "fix_irq").of[0]);

	rig_close(&self->second);
	ASSERT_EQ(0, count(&self->rig, self->module, NULL));
	call("fix_irq", 0, 1);
	EXPECT_EQ(8, COUNTS("fix_irq").of[0]);
}

TEST_F_TIMEOUT(files, text_is_restored, SLOW_TEST_SECONDS)
{
	static const unsigned char nop[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	__u32 id = rig_function(self->module, "blk_diamond")->id;
	unsigned char *now;
	struct text text;
	int found = 0;

	text_read(&text, GCC);
	ASSERT_EQ(0, count(&self->rig, self->module, "blk_diamond"));

	/* With that function's sleds put back, nothing differs. */
	now = text_reread(&text);
	for (__u32 i = 0; i < self->module->info.nr_sleds; i++) {
		const struct ksled_sled *sled = &self->module->sleds[i];
		size_t at = text_symbol(&text, "blk_diamond") + sled->offset_bytes - text.start;

		if (sled->function != id || sled->kind != KSLED_SLED_BLOCK)
			continue;
		found++;
		EXPECT_TRUE(sled->flags & KSLED_SLED_PATCHED);
		EXPECT_NE(0, memcmp(now + at, nop, sizeof(nop)));
		memcpy(now + at, nop, sizeof(nop));
	}
	EXPECT_EQ(4, found);
	EXPECT_EQ(0, memcmp(now, text.bytes, text.size));

	ASSERT_EQ(0, uncount(&self->rig, self->module, "blk_diamond"));
	EXPECT_TRUE(text_is_unchanged(&text));
	ASSERT_EQ(0, count(&self->rig, self->module, NULL));
	rig_close(&self->rig);
	EXPECT_TRUE(text_is_unchanged(&text));
	free(now);
	text_free(&text);
}

TEST_F_TIMEOUT(files, threshold, SLOW_TEST_SECONDS)
{
	struct ksled_selection all = {
		.module = 1,
		.flags = KSLED_SELECT_ALL,
		.threshold = rig_function(self->module, "blk_diamond")->instructions + 1,
	};

	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_COUNT, &all));
	EXPECT_EQ(0, counting_flags(rig_module(&self->rig, 1), "blk_diamond"));
	EXPECT_EQ(KSLED_FUNC_COUNTED, counting_flags(self->module, "blk_rotated"));
	all.threshold--;
	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_COUNT, &all));
	EXPECT_EQ(KSLED_FUNC_COUNTED, counting_flags(rig_module(&self->rig, 1), "blk_diamond"));
	EXPECT_EQ(0, counting_flags(self->module, "fix_irq"));
}

/* REFUSED(errno, cmd, structure, fields...) */
#define REFUSED(error, cmd, type, ...) \
	EXPECT_EQ(-(error), rig_ioctl(&self->rig, cmd, &(struct type) { __VA_ARGS__ }))

TEST_F_TIMEOUT(files, refused_selections, SLOW_TEST_SECONDS)
{
	static const unsigned long cmds[] = { KSLED_IOC_COUNT, KSLED_IOC_UNCOUNT };
	struct rig_module *plain = rig_attach(&self->rig, "ksled_fix", 0);
	__u32 ids[] = { rig_function(self->module, "fix_irq")->id, 0 };
	unsigned long list = (unsigned long)ids;

	/* A refusal changes nothing, whether the function is off or on. */
	for (size_t i = 0; i < ARRAY_SIZE(cmds); i++) {
		unsigned long cmd = cmds[i];

		EXPECT_EQ(-EFAULT, rig_ioctl(&self->rig, cmd, (void *)BAD_ADDRESS));
		REFUSED(ENOENT, cmd, ksled_selection, .module = 0, .flags = KSLED_SELECT_ALL);
		REFUSED(ENOENT, cmd, ksled_selection, .module = 3, .flags = KSLED_SELECT_ALL);
		REFUSED(EINVAL, cmd, ksled_selection, .module = 1, .flags = 2);
		REFUSED(EINVAL, cmd, ksled_selection, .module = 1, .count = 1);
		REFUSED(EINVAL, cmd, ksled_selection, .module = 1, .functions = list);
		REFUSED(E2BIG, cmd, ksled_selection, .module = 1, .count = ~0U, .functions = list);
		REFUSED(EFAULT, cmd, ksled_selection, .module = 1, .count = 1,
			.functions = BAD_ADDRESS);
		ids[1] = 0;
		REFUSED(EINVAL, cmd, ksled_selection, .module = 1, .count = 2, .functions = list);
		ids[1] = plain->info.first_function;
		REFUSED(EINVAL, cmd, ksled_selection, .module = 1, .count = 2, .functions = list);

		call("fix_irq", 0, 1);
		EXPECT_EQ(i, COUNTS("fix_irq").of[0]);
		ASSERT_EQ(0, count(&self->rig, self->module, "fix_irq"));
	}
	REFUSED(EINVAL, KSLED_IOC_UNCOUNT, ksled_selection, .module = 1, .flags = KSLED_SELECT_ALL,
		.threshold = 1);

	/* Functions without blocks are passed over. */
	EXPECT_EQ(0, count(&self->rig, plain, NULL));
	EXPECT_EQ(0, counting_flags(plain, "fix_leaf"));
}

TEST_F_TIMEOUT(files, refused_counts, SLOW_TEST_SECONDS)
{
	__u32 nr = self->module->info.nr_sleds, *values = calloc(nr + 1, sizeof(*values));
	unsigned long cmd = KSLED_IOC_SET_COUNTS, list = (unsigned long)values;
	__u32 no_block = 0;

	ASSERT_EQ(0, counts_fill(&self->rig, self->module, 9));
	EXPECT_EQ(-EFAULT, rig_ioctl(&self->rig, cmd, (void *)BAD_ADDRESS));
	REFUSED(ENOENT, cmd, ksled_counts, .module = 0);
	REFUSED(ENOENT, cmd, ksled_counts, .module = 2);
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .flags = 1);
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .padding = 1);
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .count = nr);
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .values = list);
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .count = nr - 1, .values = list);
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .count = nr + 1, .values = list);
	REFUSED(E2BIG, cmd, ksled_counts, .module = 1, .count = ~0U, .values = list);
	REFUSED(EFAULT, cmd, ksled_counts, .module = 1, .count = nr, .values = BAD_ADDRESS);

	while (self->module->sleds[no_block].kind == KSLED_SLED_BLOCK)
		no_block++;
	values[no_block] = 1;
	REFUSED(EINVAL, cmd, ksled_counts, .module = 1, .count = nr, .values = list);
	EXPECT_EQ(4, blocks_at(COUNTS("blk_diamond"), 9));

	REFUSED(ENOSPC, KSLED_IOC_GET_TABLE, ksled_table, 1, KSLED_TABLE_COUNTS, 4, nr - 1, list);
	REFUSED(EFAULT, KSLED_IOC_GET_TABLE, ksled_table, 1, KSLED_TABLE_COUNTS, 4, nr, BAD_ADDRESS);
	free(values);
}

TEST_F_TIMEOUT(files, library_sets_and_reads, SLOW_TEST_SECONDS)
{
	struct ksled_counting_config config = { .size = sizeof(config) };
	const struct ksled_block *block;
	struct ksled_counting *counting;
	struct ksled_filter *filter;
	struct ksled_device *device;
	const struct ksled_mod *mod;
	uint32_t *values;
	size_t i, nr;

	ASSERT_EQ(0, ksled_filter_new(&filter));
	ASSERT_EQ(0, ksled_filter_add(filter, KSLED_RULE_INCLUDE, "fix_irq"));
	config.filter = filter;
	ASSERT_EQ(0, ksled_device_open(&device) ?: ksled_device_attach(device, GCC, false));
	ASSERT_EQ(0, ksled_counting_new(device, &config, &counting) ?: ksled_counting_start(counting));
	EXPECT_EQ(1, ksled_counting_get_info(counting)->functions);
	mod = ksled_device_mod(device, 0);
	nr = ksled_mod_nr_blocks(mod);

	values = calloc(nr, sizeof(*values));
	for (i = 0; i < nr; i++)
		values[i] = i;
	EXPECT_EQ(-EINVAL, ksled_counting_set(counting, mod, values, nr - 1));
	ASSERT_EQ(0, ksled_counting_set(counting, mod, values, nr));
	call("fix_irq", 0, 1000);
	ASSERT_EQ(0, ksled_counting_stop(counting));
	call("fix_irq", 0, 1);
	ASSERT_EQ(0, ksled_counting_read(counting));
	for (i = 0; (block = ksled_counting_block(counting, mod, i)); i++) {
		EXPECT_EQ(!strcmp(block->func->name, "fix_irq"), block->counted);
		EXPECT_EQ(i + 1000 * block->counted, block->count);
	}
	EXPECT_EQ(nr, i);

	ASSERT_EQ(0, ksled_counting_set(counting, mod, NULL, 0) ?: ksled_counting_read(counting));
	EXPECT_EQ(0, ksled_counting_block(counting, mod, nr - 1)->count);
	free(values);
	ksled_counting_free(counting);
	ksled_device_close(device);
	ksled_filter_free(filter);
}

TEST_HARNESS_MAIN
