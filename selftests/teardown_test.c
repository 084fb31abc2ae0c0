// SPDX-License-Identifier: GPL-2.0
/* However a recording, its target or ksled itself goes away, the text is left as it was. */
#include <time.h>

#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define RELOADS		8
#define KILLS		3

#define RECORD(module)	"exec ksled record -m " module " -o teardown.data 2>/dev/null"

FIXTURE(teardown) {
	struct rig rig;
	struct text text;
	struct load load;
};

FIXTURE_SETUP(teardown)
{
	module_need("ksled");
	module_need("ksled_fix");
	text_read(&self->text, "ksled_fix");
	self->load = (struct load) { "fix_nest", 0, 4, .burst = 100, .pause_us = 20000 };
	load_start(&self->load);
}

FIXTURE_TEARDOWN(teardown)
{
	rig_close(&self->rig);
	module_unload("ksled_life");
	unlink("teardown.data");
	text_free(&self->text);
}

/* The text is as it was, and the next recording works. */
#define EXPECT_CLEAN() do {								\
	EXPECT_TRUE(text_is_unchanged(&self->text));					\
	EXPECT_STREQ("+fix_returns -fix_returns", record_one_call(&self->rig));	\
} while (0)

static const char *record_one_call(struct rig *rig)
{
	const char *events;

	rig_patch(rig, rig_record(rig, "ksled_fix", 0, 1 << 22), "fix_returns");
	fixture_call("fix_returns", 0);
	events = rig_sequence(rig, gettid());
	rig_close(rig);
	return events;
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Returns the number of failures. */
static void *reload(void *unused)
{
	long failures = 0;

	for (int i = 0; i < RELOADS; i++) {
		if (i % 4 == 3)
			failures += module_load("ksled_life", "fail=1") != -ENODEV;
		else
			failures += module_load("ksled_life", NULL) || module_unload("ksled_life");
	}
	return (void *)failures;
}

/* Each load is traced, while patching and unpatching race with its init and its removal. */
TEST_F_TIMEOUT(teardown, target_reloaded, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *life;
	pthread_t thread;
	void *failures;
	int result;

	rig_patch(rig, rig_record(rig, "ksled_fix", 0, 1 << 22), "fix_nest");
	ASSERT_EQ(NULL, rig_attach(rig, "ksled_life", KSLED_ATTACH_AWAIT));
	rig_drain_in_background(rig);
	ASSERT_EQ(0, pthread_create(&thread, NULL, reload, NULL));

	for (int id = 2; id < 2 + RELOADS; id++) {
		life = rig_await(rig, id);
		ASSERT_EQ(0, rig_patch(rig, life, "life_setup helper"));
		ASSERT_EQ(0, rig_resume(rig, life));
		do {
			result = rig_patch(rig, life, "life_exit");
			result = result ?: rig_unpatch(rig, life, "life_exit");
			usleep(1000);
		} while (!result);
		ASSERT_EQ(-ESTALE, result);
	}
	pthread_join(thread, &failures);
	EXPECT_EQ(NULL, failures);

	rig_stop(rig);
	ASSERT_EQ(0, rig_lost(rig));
	for (int i = 0; i < RELOADS; i++) {
		__u32 helper = rig_function(rig->modules[1 + i], "helper")->id;

		EXPECT_EQ(i % 4 == 3 ? 1 : 2, rig_count(rig, helper, KSLED_EV_ENTRY));
		EXPECT_EQ(i % 4 == 3 ? 1 : 2, rig_count(rig, helper, KSLED_EV_EXIT));
	}
	rig_close(rig);
	EXPECT_CLEAN();
}

static void *remove_ksled(void *unused)
{
	long result;

	while ((result = module_unload("ksled")) == -EWOULDBLOCK)
		usleep(100);
	return (void *)result;
}

/* With the code busy, a task asleep in it, and a load held that the close sets free. */
TEST_F_TIMEOUT(teardown, rmmod_races_with_close, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;

	for (int round = 0; round < 2; round++) {
		struct load sleepers = { "fix_gate", 0, 0, .burst = 1, .stop = true };
		pid_t loader;
		pthread_t thread;
		void *result;

		ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", KSLED_RECORD_IRQS, 1 << 16),
				       NULL));
		load_start(&sleepers);
		fixture_call("fix_open_gate", -sleepers.nr_threads);
		rig_attach(rig, "ksled_life", KSLED_ATTACH_AWAIT);
		loader = child_start("exec modprobe ksled_life");
		ASSERT_EQ(0, rig_patch(rig, rig_await(rig, 2), NULL));

		ASSERT_EQ(-EWOULDBLOCK, module_unload("ksled"));
		ASSERT_EQ(0, pthread_create(&thread, NULL, remove_ksled, NULL));
		rig_close(rig);
		pthread_join(thread, &result);
		ASSERT_EQ(NULL, result);

		fixture_call("fix_open_gate", sleepers.nr_threads);
		load_stop(&sleepers);
		EXPECT_EQ(0, child_wait(loader));
		EXPECT_EQ(0, module_unload("ksled_life"));
	}
	EXPECT_CLEAN();
}

TEST_F_TIMEOUT(teardown, closed_while_mapped, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig, old;
	struct rig_module *fix;
	size_t bytes;
	void *copy;

	/* Our call goes in first, since the load may fill a ring. */
	fix = rig_record(rig, "ksled_fix", 0, 1 << 20);
	ASSERT_EQ(0, rig_patch(rig, fix, "fix_returns"));
	fixture_call("fix_returns", 0);
	ASSERT_EQ(0, rig_patch(rig, fix, NULL));
	close(rig->fd);
	rig->fd = -1;
	old = *rig;

	bytes = old.info.nr_cpus * old.ring_slots * sizeof(*old.rings);
	copy = malloc(bytes);
	ASSERT_NE(NULL, copy);
	memcpy(copy, old.rings, bytes);

	/* The old pages are the process's alone now. */
	memset(old.cursors, 0x5a, old.info.nr_cpus * sizeof(*old.cursors));
	EXPECT_CLEAN();
	EXPECT_EQ(0, memcmp(copy, old.rings, bytes));
	memset(old.cursors, 0, old.info.nr_cpus * sizeof(*old.cursors));
	EXPECT_STREQ("+fix_returns -fix_returns", rig_sequence(&old, gettid()));

	EXPECT_EQ(-EWOULDBLOCK, module_unload("ksled"));
	rig_close(&old);
	EXPECT_EQ(0, module_unload("ksled"));
	free(copy);
}

/* Start ksled record, and return once it has taken the recording. */
static pid_t start_recorder(const char *command)
{
	pid_t pid = child_start(command);
	struct rig rig;

	rig_open(&rig);
	while (!rig_ioctl(&rig, KSLED_IOC_GET_INFO, &rig.info) && rig.info.recorder_pid != (__u32)pid)
		usleep(5000);
	rig_close(&rig);
	return pid;
}

static void wait_until_patched(const struct text *text)
{
	unsigned long entry = text_symbol(text, "fix_leaf") - text->start;
	bool same;

	/* The entry is written last. Its first byte follows endbr64, if there is one. */
	do {
		unsigned char *now = text_reread(text);

		same = !memcmp(now + entry, text->bytes + entry, 5);
		free(now);
		usleep(5000);
	} while (same);
}

/* The moments are spread over the time that patching, and then stopping, is seen to take. */
TEST_F_TIMEOUT(teardown, recorder_killed, SLOW_TEST_SECONDS)
{
	pid_t pid = start_recorder(RECORD("ksled_fix"));
	long starting = -now_us(), stopping;
	int status;

	wait_until_patched(&self->text);
	starting += now_us();
	stopping = -now_us();
	kill(pid, SIGINT);
	ASSERT_EQ(0, child_wait(pid));
	stopping += now_us();

	for (int i = 0; i < 2 * KILLS; i++) {
		pid = start_recorder(RECORD("ksled_fix"));
		if (i < KILLS) {
			usleep(starting * i / (KILLS - 1));
		} else {
			wait_until_patched(&self->text);
			kill(pid, SIGINT);
			usleep(stopping * (i - KILLS) / KILLS);
		}
		kill(pid, SIGKILL);
		status = child_wait(pid);
		EXPECT_TRUE(status == 128 + SIGKILL || (i >= KILLS && !status));
		ASSERT_TRUE(text_is_unchanged(&self->text))
			TH_LOG("after kill %d", i);
	}
	EXPECT_CLEAN();
}

/* Nothing waits for a stopped recorder but a load that it awaits, and that only until it dies. */
TEST_F_TIMEOUT(teardown, recorder_stopped_then_killed, SLOW_TEST_SECONDS)
{
	pid_t pid = start_recorder(RECORD("ksled_fix,ksled_life --ring-size 64K")), loader;
	struct rig *rig = &self->rig;
	struct rig_module *life;
	long held_since;

	wait_until_patched(&self->text);
	kill(pid, SIGSTOP);
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	EXPECT_EQ(4, fixture_run("fix_nest", 0, 2000).result);

	rig_open(rig);
	rig_attach(rig, "ksled_life", KSLED_ATTACH_AWAIT);
	loader = child_start("exec modprobe ksled_life");
	life = rig_await(rig, 1);
	held_since = now_us();
	ASSERT_EQ(0, rig_resume(rig, life));
	usleep(200000);
	EXPECT_EQ(0, rig_module(rig, 1)->info.flags);

	kill(pid, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, child_wait(pid));
	EXPECT_EQ(0, child_wait(loader));
	EXPECT_GT(KSLED_AWAIT_TIMEOUT_MS * 900L, now_us() - held_since);
	EXPECT_EQ(KSLED_MODULE_LIVE, rig_module(rig, 1)->info.flags);
	rig_close(rig);
	EXPECT_CLEAN();
}

TEST_HARNESS_MAIN
