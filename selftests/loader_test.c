// SPDX-License-Identifier: GPL-2.0
/* Modules that are loaded, fail to load and are unloaded during a recording. */
#include <signal.h>

#include "kselftest_harness.h"

#include "support/machine.h"
#include "support/rig.h"

#define LIFE		"ksled_life"
#define INIT_EVENTS	"+life_init +life_setup +helper -helper -life_setup -life_init"
#define EXIT_EVENTS	"+life_teardown +helper -helper -life_teardown"

FIXTURE(loader) {
	struct rig rig;
};

FIXTURE_SETUP(loader)
{
	rig_record(&self->rig, "ksled_fix", 0, 1 << 20);
}

FIXTURE_TEARDOWN(loader)
{
	rig_close(&self->rig);
	module_unload(LIFE);
}

/* The child must not keep the recording open. */
static pid_t begin_load(struct rig *rig, const char *parameters)
{
	pid_t child = fork();

	if (!child) {
		close(rig->fd);
		_exit(-module_load(LIFE, parameters));
	}
	return child;
}

static int end_load(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* Load the module as the instance @id, with @names patched. Returns the load's errno. */
static int traced_load(struct rig *rig, __u32 id, const char *parameters, const char *names)
{
	pid_t child = begin_load(rig, parameters);
	struct rig_module *life = rig_await(rig, id);

	if (life->info.flags != KSLED_MODULE_WAITING || rig_patch(rig, life, names) ||
	    rig_resume(rig, life))
		return -1;
	return end_load(child);
}

TEST_F_TIMEOUT(loader, init_and_exit, SLOW_TEST_SECONDS)
{
	struct rig_module *life;

	ASSERT_EQ(NULL, rig_attach(&self->rig, LIFE, KSLED_ATTACH_AWAIT));
	ASSERT_EQ(0, traced_load(&self->rig, 2, NULL, NULL));
	EXPECT_STREQ(INIT_EVENTS, rig_sequence(&self->rig, 0));

	life = rig_module(&self->rig, 2);
	EXPECT_EQ(KSLED_MODULE_LIVE, life->info.flags);
	EXPECT_EQ(KSLED_FUNC_INIT | KSLED_FUNC_LOOP, rig_function(life, "life_init")->flags);
	EXPECT_EQ(KSLED_REASON_GONE, rig_function(life, "life_init")->reason);
	EXPECT_EQ(0, rig_patch(&self->rig, life, "life_init"));

	ASSERT_EQ(0, module_unload(LIFE));
	EXPECT_STREQ(EXIT_EVENTS, rig_sequence(&self->rig, 0));
	EXPECT_EQ(-ESTALE, rig_patch(&self->rig, life, NULL));
	EXPECT_EQ(KSLED_MODULE_LIVE | KSLED_MODULE_GONE, life->info.flags);
}

TEST_F_TIMEOUT(loader, the_selection_applies_to_init, SLOW_TEST_SECONDS)
{
	rig_attach(&self->rig, LIFE, KSLED_ATTACH_AWAIT);
	ASSERT_EQ(0, traced_load(&self->rig, 2, NULL, "life_setup"));
	ASSERT_EQ(0, module_unload(LIFE));
	EXPECT_STREQ("+life_setup -life_setup", rig_sequence(&self->rig, 0));
}

TEST_F_TIMEOUT(loader, failing_init_and_reload, SLOW_TEST_SECONDS)
{
	__u32 helpers[3];

	rig_attach(&self->rig, LIFE, KSLED_ATTACH_AWAIT);
	ASSERT_EQ(ENODEV, traced_load(&self->rig, 2, "fail=1", NULL));
	EXPECT_EQ(KSLED_MODULE_GONE, rig_module(&self->rig, 2)->info.flags);
	ASSERT_EQ(0, traced_load(&self->rig, 3, NULL, NULL));
	ASSERT_EQ(0, module_unload(LIFE));
	ASSERT_EQ(0, traced_load(&self->rig, 4, NULL, "life_teardown"));
	ASSERT_EQ(0, module_unload(LIFE));

	EXPECT_STREQ(INIT_EVENTS " " INIT_EVENTS " " EXIT_EVENTS " +life_teardown -life_teardown",
		     rig_sequence(&self->rig, 0));
	for (int i = 0; i < 3; i++)
		helpers[i] = rig_function(rig_module(&self->rig, 2 + i), "helper")->id;
	EXPECT_EQ(1, rig_count(&self->rig, helpers[0], KSLED_EV_ENTRY));
	EXPECT_EQ(2, rig_count(&self->rig, helpers[1], KSLED_EV_ENTRY));
	EXPECT_EQ(0, rig_count(&self->rig, helpers[2], KSLED_EV_ENTRY));
}

TEST_F_TIMEOUT(loader, closing_lets_a_held_load_go_on, SLOW_TEST_SECONDS)
{
	pid_t child;

	rig_attach(&self->rig, LIFE, KSLED_ATTACH_AWAIT);
	child = begin_load(&self->rig, NULL);
	ASSERT_EQ(0, rig_patch(&self->rig, rig_await(&self->rig, 2), NULL));
	EXPECT_EQ(0, waitpid(child, NULL, WNOHANG));
	rig_close(&self->rig);
	EXPECT_EQ(0, end_load(child));
	EXPECT_TRUE(module_is_loaded(LIFE));
}

TEST_F_TIMEOUT(loader, a_held_load_can_be_killed, SLOW_TEST_SECONDS)
{
	pid_t child;

	rig_attach(&self->rig, LIFE, KSLED_ATTACH_AWAIT);
	child = begin_load(&self->rig, NULL);
	rig_await(&self->rig, 2);
	kill(child, SIGKILL);
	EXPECT_EQ(-1, end_load(child));
	EXPECT_EQ(KSLED_MODULE_LATE | KSLED_MODULE_LIVE, rig_module(&self->rig, 2)->info.flags);
}

TEST_F_TIMEOUT(loader, awaited_while_its_init_runs, SLOW_TEST_SECONDS)
{
	pid_t child = begin_load(&self->rig, "linger_ms=2000");
	struct rig_module *life;

	while (!module_is_loaded(LIFE))
		usleep(10000);
	ASSERT_EQ(NULL, rig_attach(&self->rig, LIFE, KSLED_ATTACH_AWAIT));
	life = rig_await(&self->rig, 2);
	EXPECT_EQ(KSLED_MODULE_WAITING | KSLED_MODULE_LATE | KSLED_MODULE_LIVE, life->info.flags);
	ASSERT_EQ(0, rig_patch(&self->rig, life, NULL));
	ASSERT_EQ(0, rig_resume(&self->rig, life));
	ASSERT_EQ(0, end_load(child));
	ASSERT_EQ(0, module_unload(LIFE));
	EXPECT_STREQ(EXIT_EVENTS, rig_sequence(&self->rig, 0));
}

TEST_HARNESS_MAIN
