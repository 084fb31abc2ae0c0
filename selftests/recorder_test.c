// SPDX-License-Identifier: GPL-2.0
/* What the recorder must get right between two instructions, and on its rarer paths. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "modules/canaries.h"
#include "modules/step_abi.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"
#include "support/tracefs.h"

#define PREEMPT		"/sys/kernel/debug/sched/preempt"
#define COPY_SLOTS	(STEP_COPY_BYTES / sizeof(struct ksled_record))
/* An entry and an exit take more instructions than this. */
#define LEAST_STEPS	45
/* Enough to cross segments, so that both the assembly and the C code write. */
#define MANY_CALLS	1500

FIXTURE(recorder) {
	struct rig rig;
	int step;
	char preempt[16];
};

FIXTURE_SETUP(recorder)
{
	machine_pin(0);
	module_need("ksled_step");
	self->step = open(STEP_PATH, O_RDONLY | O_CLOEXEC);
	ASSERT_LE(0, self->step);
}

FIXTURE_TEARDOWN(recorder)
{
	rig_close(&self->rig);
	close(self->step);
	if (*self->preempt)
		knob_replace(PREEMPT, self->preempt);
	module_unload("ksled_direct");
}

/* At each instruction, a reader sees no unfinished slot, and an NMI's events upset none. */
static void interrupt_everywhere(struct __test_metadata *_metadata, FIXTURE_DATA(recorder) * self,
				 __u32 flags, bool watched)
{
	static struct ksled_record seen[COPY_SLOTS];
	struct rig *rig = &self->rig;
	struct rig_module *step = rig_record(rig, "ksled_step", flags, STEP_COPY_BYTES);
	struct ksled_trigger trigger = {
		rig_function(step, "step_leaf")->id, KSLED_TRIGGER_SLOW, 1ULL << 60, .error = 0
	};
	struct step_interrupt at = { .from = (unsigned long)rig->rings, .to = (unsigned long)seen };
	__u32 irq = rig_function(step, "step_irq")->id;
	__u64 pos;
	int made;

	ASSERT_EQ(0, watched ? rig_ioctl(rig, KSLED_IOC_ADD_TRIGGER, &trigger) : 0);
	ASSERT_EQ(0, rig_patch(rig, step, "step_leaf step_irq"));
	for (;; at.steps++) {
		rig_drain(rig);
		pos = rig->cursors[0].tail;
		made = ioctl(self->step, STEP_IOC_INTERRUPT, &at);
		ASSERT_LE(0, made);
		if (!made)
			break;

		ASSERT_STREQ("+step_leaf -step_leaf +step_leaf -step_leaf", rig_sequence(rig, gettid()))
			TH_LOG("after %llu instructions", at.steps);
		ASSERT_EQ(at.steps + 1, rig->counts[irq][KSLED_EV_ENTRY][RIG_NMI]);
		ASSERT_EQ(at.steps + 1, rig->counts[irq][KSLED_EV_EXIT][RIG_NMI]);

		for (; (__u8)seen[pos % COPY_SLOTS].stamp == KSLED_LAP(pos, COPY_SLOTS); pos++)
			ASSERT_EQ(0, memcmp(&seen[pos % COPY_SLOTS], &rig->rings[pos % COPY_SLOTS],
					    sizeof(*seen)))
				TH_LOG("a slot is committed, but unfinished, after %llu instructions",
				       at.steps);
		/* Readers add up laps, so an unfinished slot must have that of now or of before. */
		for (__u64 end = pos + 16; pos < end; pos++)
			ASSERT_GE(1, (__u8)(KSLED_LAP(pos, COPY_SLOTS) - seen[pos % COPY_SLOTS].stamp));
	}
	TH_LOG("%llu instructions", at.steps);
	EXPECT_LT(LEAST_STEPS, at.steps);
}

TEST_F_TIMEOUT(recorder, interrupted_at_every_instruction, SLOW_TEST_SECONDS)
{
	interrupt_everywhere(_metadata, self, KSLED_RECORD_ERRORS, false);
}

TEST_F_TIMEOUT(recorder, interrupted_with_values, SLOW_TEST_SECONDS)
{
	interrupt_everywhere(_metadata, self, KSLED_RECORD_ARGS | KSLED_RECORD_RETVAL, false);
}

TEST_F_TIMEOUT(recorder, interrupted_with_a_trigger, SLOW_TEST_SECONDS)
{
	interrupt_everywhere(_metadata, self, KSLED_RECORD_OVERWRITE, true);
}

TEST_F_TIMEOUT(recorder, every_byte_of_every_value, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fix = rig_record(rig, "ksled_fix", KSLED_RECORD_ARGS | KSLED_RECORD_RETVAL, 1 << 20);
	struct rig_event args = { }, result = { .payload.retval = { FIX_CANARY_RESULT } };

	for (int i = 0; i < 6; i++)
		args.payload.args.regs[i] = FIX_CANARY_ARGS + i * FIX_CANARY_STEP;
	ASSERT_EQ(0, rig_patch(rig, fix, "fix_untouched"));
	ASSERT_EQ(0, fixture_run("fix_canaries", 0, MANY_CALLS).result);
	rig_stop(rig);

	ASSERT_EQ(4 * MANY_CALLS, rig->delivered);
	for (struct rig_event *event = rig->events; event < rig->events + rig->nr_events; event++) {
		if (event->kind == KSLED_EV_ENTRY || event->kind == KSLED_EV_HIDDEN)
			ASSERT_EQ(0, memcmp(&event->payload, &args.payload, sizeof(args.payload)));
		if (event->kind == KSLED_EV_EXIT)
			ASSERT_EQ(0, memcmp(&event->payload, &result.payload, sizeof(result.payload)));
	}
}

/* How many exits of MANY_CALLS calls that return @value carry it. None may carry anything else. */
static int carried(struct __test_metadata *_metadata, struct rig *rig, const char *function, __u64 value)
{
	size_t first = rig->nr_events;
	int count = 0;

	EXPECT_EQ(value, fixture_run(function, value, MANY_CALLS).result);
	rig_drain(rig);
	for (struct rig_event *event = rig->events + first; event < rig->events + rig->nr_events; event++) {
		if (event->kind > KSLED_EV_HIDDEN || !event->payload.retval.value)
			continue;
		EXPECT_EQ(KSLED_EV_EXIT, event->kind);
		EXPECT_EQ(value, event->payload.retval.value);
		count++;
	}
	return count;
}

TEST_F_TIMEOUT(recorder, errors_and_no_addresses, SLOW_TEST_SECONDS)
{
	static const __u64 errors[] = { -1, -ENOSPC, -4095, (__u32)-1, (__u32)-4095, 0x12345678fffffffb };
	static const __u64 others[] = {
		1, 4095, -4096, (__u32)-4096, 0xffff888100000000, 0xffff8881fffff008, 0xff110001ffffffe0,
		0xfffffffefffff800,
	};
	struct rig *rig = &self->rig;

	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", KSLED_RECORD_ERRORS, 1 << 20),
			       "fix_echo fix_echo_tail"));
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		EXPECT_EQ(MANY_CALLS, carried(_metadata, rig, "fix_echo", errors[i]));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		EXPECT_EQ(0, carried(_metadata, rig, "fix_echo", others[i]));
	EXPECT_EQ(MANY_CALLS, carried(_metadata, rig, "fix_echo_tail", -EIO));

	rig_close(rig);
	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", 0, 1 << 20), "fix_echo"));
	EXPECT_EQ(0, carried(_metadata, rig, "fix_echo", -EIO));
}

/* Nothing need come between these calls that would make the CPU look at the task again. */
TEST_F_TIMEOUT(recorder, a_task_is_recorded_as_soon_as_it_is_added, SLOW_TEST_SECONDS)
{
	struct ksled_task_filter me = { .pid = getpid() };
	struct rig *rig = &self->rig;

	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", KSLED_RECORD_FILTER, 1 << 20), "fix_leaf"));
	fixture_run("fix_leaf", 0, MANY_CALLS);
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_ADD_TASK, &me));
	fixture_run("fix_leaf", 0, 3);
	rig_stop(rig);
	EXPECT_EQ(6, rig->delivered);
}

/* The recorder keeps preemption off for a moment, and must then make up for it. */
TEST_F_TIMEOUT(recorder, no_preemption_is_missed, SLOW_TEST_SECONDS)
{
	FILE *modes = fopen(PREEMPT, "re");
	struct rig *rig = &self->rig;

	/* The mode in force is in parentheses. */
	ASSERT_NE(NULL, modes);
	while (!feof(modes) && fgetc(modes) != '(')
		;
	ASSERT_EQ(1, fscanf(modes, "%15[^)]", self->preempt));
	fclose(modes);
	knob_replace(PREEMPT, "full");

	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_step", 0, 1 << 20), "step_leaf"));
	/* A real interrupt could make up for it too, but not every time. */
	for (int i = 0; i < 20; i++)
		ASSERT_EQ(STEP_RESCHEDULED, ioctl(self->step, STEP_IOC_RESCHED));
}

/* Another direct caller has the entry, so ftrace hands ksled the registers. */
TEST_F_TIMEOUT(recorder, arguments_on_the_slow_route, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct rig_module *fix = rig_record(rig, "ksled_fix", KSLED_RECORD_ARGS, 1 << 20);
	struct rig_event entry = { }, exit = { };
	char parameter[64];
	struct text text;

	text_read(&text, "ksled_fix");
	snprintf(parameter, sizeof(parameter), "function=%#lx", text_symbol(&text, "fix_eight"));
	text_free(&text);
	ASSERT_EQ(0, module_load("ksled_direct", parameter));
	ASSERT_EQ(0, rig_patch(rig, fix, "fix_eight"));
	ASSERT_TRUE(rig_function(fix, "fix_eight")->flags & KSLED_FUNC_SHARED);
	EXPECT_EQ(7, fixture_call("fix_abi", 0));
	rig_stop(rig);

	ASSERT_EQ(2, rig->delivered);
	for (size_t i = 0; i < rig->nr_events; i++) {
		if (rig->events[i].kind == KSLED_EV_ENTRY)
			entry = rig->events[i];
		else if (rig->events[i].kind == KSLED_EV_EXIT)
			exit = rig->events[i];
	}
	EXPECT_EQ(exit.sp, entry.sp);
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(i + 1, entry.payload.args.regs[i]);
}

TEST_HARNESS_MAIN
