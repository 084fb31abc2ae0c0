// SPDX-License-Identifier: GPL-2.0
/* Teardown waits for each task that is inside the recorder, and for no other. */
#include <sched.h>
#include <time.h>

#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define POLLER_MODE	"/sys/module/ksled_poller/parameters/mode"
#define PREEMPT_MODEL	"/sys/kernel/debug/sched/preempt"

/* How many of ftrace's old tables ksled lets wait for a grace period. */
#define MAX_PENDING	64

#define VICTIMS		4
#define ROUNDS		3
#define HOG_MS		700

FIXTURE(quiesce) {
	struct rig rig;
	struct text text;
	char model[16];
};

FIXTURE_SETUP(quiesce)
{
	module_need("ksled");
	module_need("ksled_fix");
	module_need("ksled_poller");
	text_read(&self->text, "ksled_fix");
}

FIXTURE_TEARDOWN(quiesce)
{
	knob_set("stop", POLLER_MODE);
	if (self->model[0])
		knob_set(self->model, PREEMPT_MODEL);
	rig_close(&self->rig);
	text_free(&self->text);
}

/* Record one call, and tell whether it came by the slow route. */
static bool records_slowly(struct __test_metadata *_metadata, struct rig *rig)
{
	struct rig_module *fix = rig_record(rig, "ksled_fix", 0, 1 << 20);
	bool slow;

	ASSERT_EQ(0, rig_patch(rig, fix, "fix_returns"));
	slow = rig_function(fix, "fix_returns")->flags & KSLED_FUNC_SHARED;
	fixture_call("fix_returns", 0);
	EXPECT_STREQ("+fix_returns -fix_returns", rig_sequence(rig, gettid()));
	rig_close(rig);
	return slow;
}

/* What the kernel frees only after Tasks RCU stays bounded, and calls are recorded all the same. */
TEST_F_TIMEOUT(quiesce, many_registrations_beside_a_poller, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fat;
	int registered = 0;

	module_need("fat");
	ASSERT_EQ(0, module_unload("ksled"));
	knob_set("poll", POLLER_MODE);

	fat = rig_record(rig, "fat", 0, 1 << 16);
	for (__u32 i = 0; i < fat->info.nr_functions && registered < MAX_PENDING - 1; i++) {
		const struct ksled_function *function = &fat->functions[i];

		if (function->reason || function->flags & KSLED_FUNC_PATCHED ||
		    function->id != rig_function(fat, rig_name(fat, function->id))->id)
			continue;
		ASSERT_EQ(0, rig_patch(rig, fat, rig_name(fat, function->id)));
		registered++;
	}
	ASSERT_EQ(MAX_PENDING - 1, registered);
	rig_close(rig);

	EXPECT_FALSE(records_slowly(_metadata, rig));
	EXPECT_TRUE(records_slowly(_metadata, rig));
	EXPECT_TRUE(text_is_unchanged(&self->text));

	/* Once the thread has gone, the fast route comes back. */
	knob_set("stop", POLLER_MODE);
	while (records_slowly(_metadata, rig))
		usleep(100000);
}

/* Make the kernel preempt, if it can be switched. @old gets the model to go back to. */
static void preempt_fully(char old[16])
{
	FILE *file = fopen(PREEMPT_MODEL, "r");
	char line[64];

	if (!file)
		return;
	if (fgets(line, sizeof(line), file) && sscanf(strchr(line, '('), "(%15[a-z]", old) == 1)
		knob_set("full", PREEMPT_MODEL);
	fclose(file);
}

static bool victims_stop;

/* Nearly all of its time goes to the recorder. Returns the number of wrong results. */
static void *victim(void *unused)
{
	long wrong = 0;

	machine_pin(1);
	while (!__atomic_load_n(&victims_stop, __ATOMIC_RELAXED))
		wrong += fixture_run("fix_empty", 5, 20000).result != 5;
	return (void *)wrong;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Keep the victims off their CPU, wherever they were. */
static void *hog(void *started)
{
	long end;

	machine_pin(1);
	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param) { 1 }))
		abort();
	pthread_barrier_wait(started);
	for (end = now_ms() + HOG_MS; now_ms() < end;)
		;
	return NULL;
}

/*
 * Tasks are preempted in the recorder, and kept there while its recording ends and
 * the next one reuses their stubs for other functions. Had the end not waited for
 * them, they would go on in the wrong stub, and write to the wrong ring.
 */
TEST_F_TIMEOUT(quiesce, tasks_preempted_in_the_recorder, SLOW_TEST_SECONDS)
{
	pthread_t victims[VICTIMS], hogger;
	struct rig *rig = &self->rig;
	pthread_barrier_t started;
	void *wrong;

	ASSERT_LE(2, machine_cpus());
	preempt_fully(self->model);
	machine_pin(0);
	pthread_barrier_init(&started, NULL, 2);
	for (int i = 0; i < VICTIMS; i++)
		ASSERT_EQ(0, pthread_create(&victims[i], NULL, victim, NULL));

	for (int round = 0; round < ROUNDS; round++) {
		ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", KSLED_RECORD_OVERWRITE, 1 << 16),
				       "fix_empty"));
		usleep(100000);
		ASSERT_EQ(0, pthread_create(&hogger, NULL, hog, &started));
		pthread_barrier_wait(&started);
		rig_close(rig);

		/* The stubs now stand for functions that nobody calls. */
		ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", 0, 1 << 20), "fix_tail"));
		pthread_join(hogger, NULL);
		usleep(100000);
		EXPECT_STREQ("", rig_sequence(rig, 0));
		rig_close(rig);
	}

	__atomic_store_n(&victims_stop, true, __ATOMIC_RELAXED);
	for (int i = 0; i < VICTIMS; i++) {
		pthread_join(victims[i], &wrong);
		EXPECT_EQ(NULL, wrong);
	}
}

TEST_HARNESS_MAIN
