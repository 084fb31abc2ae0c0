// SPDX-License-Identifier: GPL-2.0
/*
 * Hold the kernel's pairing to the library's.
 *
 * Every function of the fixture has a trigger, and each round makes random calls
 * and takes a snapshot. The calls that the kernel fired on must be those that
 * the library finds to deserve it, with the same start, end and result.
 */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "kselftest_harness.h"
#include "libksled.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define ROUNDS		60
#define CALLS_IN_ROUND	5
#define MAX_ERRNO	4095
#define MAX_CHAIN	16
#define SNAPSHOT	"trigger.data.1"

static const struct {
	const char *name;
	long arg;
} shapes[] = {
	{ "fix_nest", 1 }, { "fix_nest", -9 }, { "fix_recurse", 12 }, { "fix_sleep", 1 },
	{ "fix_tail", 1 }, { "fix_tail", 1500 }, { "fix_short", 1 }, { "fix_short", -9 },
	{ "fix_cond", 0 }, { "fix_cond", -9 }, { "fix_indirect", 1 }, { "fix_indirect", -9 },
	{ "fix_leave", -9 }, { "fix_self", 5 }, { "fix_echo_tail", 3 }, { "fix_echo_tail", -28 },
	{ "fix_echo_int", -5 }, { "fix_echo", -4096 }, { "fix_static_tail", 1 }, { "fix_abi", 0 },
};

struct round {
	uint64_t limit;
	struct ksled_call chain[MAX_CHAIN];	/* marked calls whose TRIGGER is to come */
	uint64_t marked, agreed;
	uint64_t wrong;				/* marked and not deserving, or the reverse */
	uint64_t slowest;
};

/* Some functions do not mind errors, so that a tail call can fire in its caller alone. */
static uint32_t causes_of(const struct ksled_func *func)
{
	if (!strcmp(func->name, "fix_echo_int"))
		return KSLED_CAUSE_SLOW | KSLED_CAUSE_ERROR32;
	if (!strcmp(func->name, "fix_echo") || !strcmp(func->name, "fix_short_target"))
		return KSLED_CAUSE_SLOW;
	return KSLED_CAUSE_SLOW | KSLED_CAUSE_ERROR64;
}

static uint32_t deserved(const struct round *round, const struct ksled_call *call)
{
	uint32_t causes = 0;

	if (call->flags & (KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED))
		return 0;
	if (call->time.total >= round->limit)
		causes |= KSLED_CAUSE_SLOW;
	if (call->flags & KSLED_CALL_RETVAL && (uint32_t)call->retval >= (uint32_t)-MAX_ERRNO)
		causes |= KSLED_CAUSE_ERROR32;
	if (call->flags & KSLED_CALL_RETVAL && call->retval >= (uint64_t)-MAX_ERRNO)
		causes |= KSLED_CAUSE_ERROR64;
	return causes & causes_of(call->func);
}

static int on_end(void *ctx, struct ksled_call *call)
{
	struct round *round = ctx;

	round->wrong += !(call->flags & KSLED_CALL_TRIGGER) != !deserved(round, call);
	if (call->flags & KSLED_CALL_TRIGGER) {
		round->chain[round->marked++ % MAX_CHAIN] = *call;
		if (call->time.total > round->slowest)
			round->slowest = call->time.total;
	}
	return 0;
}

static int on_other(void *ctx, const struct ksled_event *event)
{
	struct round *round = ctx;
	const struct ksled_call *call = &round->chain[round->agreed % MAX_CHAIN];

	if (event->type == KSLED_EVENT_TRIGGER)
		round->agreed += call->func == event->func && call->start == event->values[0] &&
				 call->retval == event->values[1] &&
				 deserved(round, call) & event->values[2];
	return 0;
}

FIXTURE(flight) {
	struct ksled_device *device;
	struct ksled_recording *recording;
	uint64_t limit;
};

static int arm(void *ctx, const struct ksled_mod *mod)
{
	FIXTURE_DATA(flight) * self = ctx;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		if (func->traceable)
			ret = ksled_recording_add_trigger(self->recording, func, causes_of(func),
							  self->limit);
	}
	return ret;
}

FIXTURE_SETUP(flight)
{
	struct ksled_recording_config config = {
		.size = sizeof(config),
		.path = "trigger.data",
		.options = KSLED_OPT_OVERWRITE | KSLED_OPT_RETVAL | KSLED_OPT_TASKS,
		.before_patch = arm,
		.ctx = self,
	};

	module_need("ksled");
	module_need("ksled_fix");
	ASSERT_EQ(0, ksled_device_open(&self->device));
	ASSERT_EQ(0, ksled_device_attach(self->device, "ksled_fix", false));
	ASSERT_EQ(0, ksled_recording_new(self->device, &config, &self->recording));
	/* A millisecond, which fix_recurse() reaches half way up. */
	self->limit = ksled_recording_get_info(self->recording)->tsc_khz;
	ASSERT_EQ(0, ksled_recording_add_task(self->recording, getpid(), false));
	ASSERT_EQ(0, ksled_recording_start(self->recording))
		TH_LOG("%s", ksled_error());
}

FIXTURE_TEARDOWN(flight)
{
	ksled_recording_free(self->recording);
	ksled_device_close(self->device);
	unlink(SNAPSHOT);
}

TEST_F_TIMEOUT(flight, the_kernel_pairs_as_the_library_does, SLOW_TEST_SECONDS)
{
	static const struct ksled_pair_ops ops = { sizeof(ops), .end = on_end, .other = on_other };
	const size_t nr_shapes = sizeof(shapes) / sizeof(*shapes);
	uint32_t causes = 0;
	int nr_fired = 0;

	srand(1);
	for (size_t n = 0; n < ROUNDS; n++) {
		struct round round = { .limit = self->limit };
		const struct ksled_snapshot *snapshot;
		struct ksled_reader *reader;
		struct ksled_trace *trace;

		/* Each shape comes first in some round. */
		for (size_t i = 0, shape = n % nr_shapes; i < CALLS_IN_ROUND; i++) {
			fixture_call(shapes[shape].name, shapes[shape].arg);
			shape = rand() % nr_shapes;
		}
		ASSERT_EQ(0, ksled_recording_snapshot(self->recording, SNAPSHOT, &snapshot));
		ASSERT_EQ(0, ksled_trace_open(SNAPSHOT, &trace));
		ASSERT_EQ(0, ksled_reader_new(trace, &reader));
		ASSERT_EQ(0, ksled_reader_pair(reader, &ops, &round));

		EXPECT_EQ(0, round.wrong)
			TH_LOG("in round %zu", n);
		EXPECT_EQ(snapshot->fired, round.marked);
		EXPECT_EQ(snapshot->fired, round.agreed);
		EXPECT_EQ(snapshot->cycles, round.slowest);
		EXPECT_EQ(0, ksled_reader_summary(reader)->unmatched);
		causes |= snapshot->cause;
		nr_fired += !!snapshot->func;
		ksled_reader_free(reader);
		ksled_trace_close(trace);
	}
	TH_LOG("%d of %d rounds fired", nr_fired, ROUNDS);
	EXPECT_GE(nr_fired, ROUNDS / 2);
	EXPECT_TRUE(causes & KSLED_CAUSE_SLOW && causes & KSLED_CAUSE_ERROR64);
}

static bool has_fired(const struct rig *rig)
{
	return poll(&(struct pollfd){ .fd = rig->fd, .events = POLLPRI }, 1, 0);
}

/* However late it is, and with no cut. */
TEST(a_reader_can_stop_the_rings_instead)
{
	struct ksled_trigger trigger = { .flags = KSLED_TRIGGER_ERROR64 };
	struct rig_module *fix;
	struct rig rig;

	fix = rig_record(&rig, "ksled_fix", KSLED_RECORD_OVERWRITE, 1 << 16);
	trigger.function = rig_function(fix, "fix_echo")->id;
	ASSERT_EQ(0, rig_ioctl(&rig, KSLED_IOC_ADD_TRIGGER, &trigger));
	ASSERT_EQ(0, rig_patch(&rig, fix, "fix_echo fix_leaf"));

	for (int round = 1; round <= 2; round++) {
		fixture_run("fix_leaf", 0, 10000);
		EXPECT_FALSE(has_fired(&rig));
		fixture_call("fix_echo", -EIO);
		fixture_run("fix_leaf", 0, 10000);
		EXPECT_TRUE(has_fired(&rig));

		ASSERT_EQ(0, rig_ioctl(&rig, KSLED_IOC_STOP, NULL));
		rig_seek_oldest(&rig);
		rig_drain(&rig);
		EXPECT_EQ(round, rig_count(&rig, trigger.function, KSLED_EV_ENTRY));
		EXPECT_EQ(round, rig_count(&rig, trigger.function, KSLED_EV_EXIT));
		ASSERT_EQ(0, rig_ioctl(&rig, KSLED_IOC_START, NULL));
	}
	rig_close(&rig);
}

/* A result can be a kernel address, and nobody has asked for results. */
TEST(a_slow_call_keeps_its_result_to_itself)
{
	static struct ksled_firing firings[KSLED_MAX_FIRINGS];
	struct ksled_trigger trigger = {
		.flags = KSLED_TRIGGER_SLOW | KSLED_TRIGGER_ERROR32,
		.min_cycles = 1,
	};
	struct ksled_cut cut = {
		.element_bytes = sizeof(*firings),
		.count = KSLED_MAX_FIRINGS,
		.firings = (unsigned long)firings,
	};
	struct rig_module *fix;
	struct rig rig;

	fix = rig_record(&rig, "ksled_fix", KSLED_RECORD_OVERWRITE, 1 << 16);
	trigger.function = rig_function(fix, "fix_echo")->id;
	ASSERT_EQ(0, rig_ioctl(&rig, KSLED_IOC_ADD_TRIGGER, &trigger));
	ASSERT_EQ(0, rig_patch(&rig, fix, "fix_echo"));
	fixture_call("fix_echo", 0xffff888012345678);
	fixture_call("fix_echo", 0xffff888000000000 | (__u32)-EIO);

	ASSERT_EQ(0, rig_ioctl(&rig, KSLED_IOC_CUT, &cut));
	ASSERT_EQ(2, cut.count);
	EXPECT_EQ(0, firings[0].value);
	EXPECT_EQ((__u64)-EIO, firings[1].value);
	rig_close(&rig);
}

TEST_HARNESS_MAIN
