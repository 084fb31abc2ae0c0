// SPDX-License-Identifier: GPL-2.0
/* The rings under interrupts, NMIs, migration and a reader that does not keep up. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define ALL_CONTEXTS	(FIX_SOURCE_SOFTIRQ | FIX_SOURCE_HARDIRQ | FIX_SOURCE_NMI)
#define TINY_RING	(64 << 10)

#define ID(name)	(rig_function(self->fix, name)->id)
#define for_each_event(e) \
	for ((e) = self->rig.events; (e) < self->rig.events + self->rig.nr_events; (e)++)

FIXTURE(ring) {
	struct rig rig;
	struct rig_module *fix;
};

FIXTURE_SETUP(ring)
{
}

FIXTURE_TEARDOWN(ring)
{
	fixture_sources(0, 0);
	rig_close(&self->rig);
}

static void interrupted(struct __test_metadata *_metadata, struct _test_data_ring *self, __u32 flags)
{
	struct load load = { "fix_leaf", .result = 1, .burst = 1000, .pause_us = 1000 };
	struct fix_sources made;
	const __u64 *counts;

	self->fix = rig_record(&self->rig, "ksled_fix", flags, 0);
	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf fix_irq"));
	rig_drain_in_background(&self->rig);
	load.reader = &self->rig;

	load_start(&load);
	fixture_sources(ALL_CONTEXTS, 2000);
	sleep(1);
	made = fixture_sources(0, 0);
	load_stop(&load);
	rig_stop(&self->rig);

	ASSERT_EQ(0, rig_lost(&self->rig));
	ASSERT_LT(0, made.nmi);
	for (int kind = KSLED_EV_ENTRY; kind <= KSLED_EV_EXIT; kind++) {
		counts = self->rig.counts[ID("fix_irq")][kind];
		EXPECT_EQ(0, counts[RIG_TASK]);
		EXPECT_EQ(made.softirq, counts[RIG_SOFTIRQ]);
		EXPECT_EQ(made.hardirq, counts[RIG_HARDIRQ]);
		EXPECT_EQ(made.nmi, counts[RIG_NMI]);
		EXPECT_EQ(load.calls, self->rig.counts[ID("fix_leaf")][kind][RIG_TASK]);
	}
}

TEST_F_TIMEOUT(ring, every_context, SLOW_TEST_SECONDS)
{
	interrupted(_metadata, self, KSLED_RECORD_IRQS);
}

TEST_F_TIMEOUT(ring, every_context_with_values, SLOW_TEST_SECONDS)
{
	interrupted(_metadata, self, KSLED_RECORD_ARGS | KSLED_RECORD_RETVAL);
}

TEST_F_TIMEOUT(ring, stopped_reader, SLOW_TEST_SECONDS)
{
	const struct rig_event *event;
	__u64 lost, told = 0;

	self->fix = rig_record(&self->rig, "ksled_fix", 0, TINY_RING);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	machine_pin(0);
	fixture_run("fix_leaf", 0, 10000);
	lost = rig_lost(&self->rig);
	EXPECT_LT(20000 - self->rig.ring_slots, lost);

	rig_drain(&self->rig);
	EXPECT_EQ(20000, self->rig.delivered + lost);
	self->rig.nr_events = 0;
	fixture_call("fix_leaf", 0);
	rig_stop(&self->rig);

	/* The first block after the gap tells of it, and of exactly what was lost. */
	for_each_event(event) {
		if (event->cpu || event->kind == KSLED_EV_NONE)
			continue;
		ASSERT_EQ(KSLED_EV_SYNC, event->kind);
		EXPECT_EQ(KSLED_SYNC_GAP, event->payload.sync.flags);
		told = event->payload.sync.lost;
		break;
	}
	EXPECT_EQ(lost, told);
	EXPECT_STREQ("+fix_leaf -fix_leaf", rig_sequence(&self->rig, gettid()));
}

TEST_F_TIMEOUT(ring, delivered_plus_lost_is_generated, SLOW_TEST_SECONDS)
{
	struct load load = { "fix_leaf", .result = 1, .burst = 3000 };
	struct fix_sources made;

	self->fix = rig_record(&self->rig, "ksled_fix", KSLED_RECORD_IRQS, TINY_RING);
	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf fix_irq"));

	load_start(&load);
	fixture_sources(ALL_CONTEXTS, 2000);
	while (self->rig.gaps < 50) {
		usleep(10000);
		rig_drain(&self->rig);
	}
	made = fixture_sources(0, 0);
	load_stop(&load);
	rig_stop(&self->rig);

	EXPECT_EQ(2 * (load.calls + made.softirq + made.hardirq + made.nmi),
		  self->rig.delivered + rig_lost(&self->rig));
}

/* The head keeps 13 bits of the lap, and a slot 8. */
TEST_F_TIMEOUT(ring, many_laps, SLOW_TEST_SECONDS)
{
	__u64 calls = 0;

	self->fix = rig_record(&self->rig, "ksled_fix", 0, TINY_RING);
	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	machine_pin(0);
	for (; self->rig.cursors[0].tail < 260 * self->rig.ring_slots; calls += 1000) {
		fixture_run("fix_leaf", 0, 1000);
		rig_drain(&self->rig);
	}
	rig_stop(&self->rig);
	EXPECT_EQ(2 * calls, self->rig.delivered + rig_lost(&self->rig));
	EXPECT_LT(calls, self->rig.delivered);
}

TEST_F_TIMEOUT(ring, poll_waits_for_a_quarter, SLOW_TEST_SECONDS)
{
	struct pollfd ready = { .events = POLLIN };
	struct load load = { "fix_leaf", .result = 1, .burst = 1000, .pause_us = 1000 };

	self->fix = rig_record(&self->rig, "ksled_fix", 0, 4 << 20);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	ready.fd = self->rig.fd;
	rig_drain(&self->rig);
	EXPECT_EQ(0, poll(&ready, 1, 0));

	load_start(&load);
	EXPECT_EQ(1, poll(&ready, 1, -1));
	load_stop(&load);
	EXPECT_EQ(POLLIN, ready.revents);
	EXPECT_LT(self->rig.ring_slots / 5, 2 * load.calls);
	self->rig.count_only = true;
	rig_drain(&self->rig);
	EXPECT_EQ(0, poll(&ready, 1, 0));
}

/* Both rings wake it at first, and it looks only once. The second must wake it again. */
TEST_F_TIMEOUT(ring, edge_triggered_epoll_hears_every_ring, SLOW_TEST_SECONDS)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0);

	self->fix = rig_record(&self->rig, "ksled_fix", 0, TINY_RING);
	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->rig.fd, &event));
	for (int first = 0; first < 2; first++) {
		for (int cpu = first; cpu < 2; cpu++) {
			machine_pin(cpu);
			fixture_run("fix_leaf", 0, self->rig.ring_slots / 4);
		}
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, 10000));
		rig_drain(&self->rig);
	}
	close(epoll);
}

struct waiter {
	struct rig *rig;
	__u32 cpu;
	int result;
	long sleeps;
	pthread_t thread;
};

static void *wait_for_ring(void *data)
{
	struct waiter *waiter = data;
	struct ksled_wait wait = { 0, 1, KSLED_WAIT_FOREVER, 0, (unsigned long)&waiter->cpu };
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	waiter->result = rig_ioctl(waiter->rig, KSLED_IOC_WAIT, &wait);
	getrusage(RUSAGE_THREAD, &after);
	waiter->sleeps = after.ru_nvcsw - before.ru_nvcsw;
	return NULL;
}

TEST_F_TIMEOUT(ring, wait_is_woken_by_its_own_ring_and_by_stop, SLOW_TEST_SECONDS)
{
	struct waiter busy = { &self->rig, .cpu = 0 }, idle = { &self->rig, .cpu = 1 };
	const int rounds = 20;

	self->fix = rig_record(&self->rig, "ksled_fix", 0, TINY_RING);
	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	machine_pin(0);
	ASSERT_EQ(0, pthread_create(&idle.thread, NULL, wait_for_ring, &idle));

	for (int i = 0; i < rounds; i++) {
		ASSERT_EQ(0, pthread_create(&busy.thread, NULL, wait_for_ring, &busy));
		usleep(10000);
		ASSERT_EQ(EBUSY, pthread_tryjoin_np(busy.thread, NULL));
		fixture_run("fix_leaf", 0, self->rig.ring_slots / 4);
		pthread_join(busy.thread, NULL);
		ASSERT_EQ(0, busy.result);
		rig_drain(&self->rig);
	}
	rig_stop(&self->rig);
	pthread_join(idle.thread, NULL);
	EXPECT_EQ(-ESHUTDOWN, idle.result);
	EXPECT_GT(rounds / 4, idle.sleeps);
}

TEST_F_TIMEOUT(ring, tasks_and_switches, SLOW_TEST_SECONDS)
{
	const struct rig_event *event;
	char *story = NULL;
	size_t size;
	FILE *out = open_memstream(&story, &size);
	bool inside = false, named = false;

	self->fix = rig_record(&self->rig, "ksled_fix", 0, 0);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_migrate fix_sleep"));
	machine_pin(0);
	prctl(PR_SET_NAME, "wanderer");
	fixture_call("fix_migrate", 1);
	fixture_call("fix_sleep", 20);
	rig_stop(&self->rig);

	qsort(self->rig.events, self->rig.nr_events, sizeof(*event), rig_by_time);
	for_each_event(event) {
		if (event->kind == KSLED_EV_TASK && event->id == (__u32)gettid())
			named = !strcmp(event->payload.task.comm, "wanderer") &&
				event->payload.task.tgid == (__u32)getpid();
		if (event->kind == KSLED_EV_ENTRY || event->kind == KSLED_EV_EXIT) {
			inside = event->kind == KSLED_EV_ENTRY && event->id == ID("fix_sleep");
			EXPECT_EQ(gettid(), event->pid);
			EXPECT_TRUE(named);
			fprintf(out, "%s@%u ", rig_name(self->fix, event->id), event->cpu);
		}
		if (inside && event->kind == KSLED_EV_SWITCH &&
		    event->payload.sched.prev == (__u32)gettid() &&
		    event->payload.sched.reason == KSLED_SWITCH_SLEEP)
			fputs("asleep ", out);
	}
	fclose(out);
	EXPECT_STREQ("fix_migrate@0 fix_migrate@1 fix_sleep@1 asleep fix_sleep@1 ", story);
}

/* The task that is leaving names itself in the ring, and the next must not go by that name. */
TEST_F_TIMEOUT(ring, a_call_in_the_middle_of_a_switch, SLOW_TEST_SECONDS)
{
	const struct rig_event *event;
	struct rig_module *switcher;
	__u32 leave, leaves = 0, exits = 0;

	module_need("ksled_switcher");
	self->fix = rig_record(&self->rig, "ksled_fix", 0, 0);
	switcher = rig_attach(&self->rig, "ksled_switcher", 0);
	leave = rig_function(switcher, "switcher_leave")->id;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_sleep"));
	ASSERT_EQ(0, rig_patch(&self->rig, switcher, "switcher_leave"));
	fixture_run("fix_sleep", 2, 5);
	rig_stop(&self->rig);
	EXPECT_EQ(0, module_unload("ksled_switcher"));

	for_each_event(event) {
		if (event->kind != KSLED_EV_EXIT || event->pid != (__u32)gettid())
			continue;
		leaves += event->id == leave;
		exits += event->id == ID("fix_sleep");
	}
	EXPECT_LE(5, leaves);
	EXPECT_EQ(5, exits);
}

TEST_F_TIMEOUT(ring, stop_and_start_leave_a_gap, SLOW_TEST_SECONDS)
{
	self->fix = rig_record(&self->rig, "ksled_fix", 0, 0);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf fix_other"));
	rig_stop(&self->rig);
	fixture_call("fix_leaf", 0);
	EXPECT_EQ(0, self->rig.gaps);

	ASSERT_EQ(0, rig_ioctl(&self->rig, KSLED_IOC_START, NULL));
	fixture_call("fix_other", 0);
	EXPECT_STREQ("+fix_other -fix_other", rig_sequence(&self->rig, 0));
	EXPECT_LT(0, self->rig.gaps);
	EXPECT_EQ(0, rig_lost(&self->rig));
}

TEST_F_TIMEOUT(ring, stack_trace_from_an_nmi_in_a_stub, SLOW_TEST_SECONDS)
{
	struct load load = { "fix_cond", 1, 2, .burst = 20000 };
	__u64 unwound = 0, in_stub = 0;
	struct fix_sources made;

	self->fix = rig_record(&self->rig, "ksled_fix", KSLED_RECORD_OVERWRITE, TINY_RING);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_cond fix_leaf"));
	load_start(&load);
	while (in_stub < 20 || unwound - in_stub < 20) {
		fixture_sources(FIX_SOURCE_NMI | FIX_SOURCE_UNWIND, 4000);
		usleep(500000);
		made = fixture_sources(0, 0);
		EXPECT_EQ(0, made.unwind_failed);
		unwound += made.unwound;
		in_stub += made.unwound_in_stub;
	}
	load_stop(&load);
	TH_LOG("%llu traces, %llu from a stub", unwound, in_stub);
}

TEST_HARNESS_MAIN
