// SPDX-License-Identifier: GPL-2.0
/* What the recorder must get right between two instructions, and on its rarer paths. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "modules/step_abi.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"
#include "support/tracefs.h"

#define PREEMPT		"/sys/kernel/debug/sched/preempt"
#define COPY_SLOTS	(STEP_COPY_BYTES / sizeof(struct ksled_record))
/* An entry and an exit take more instructions than this. */
#define LEAST_STEPS	50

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
TEST_F_TIMEOUT(recorder, interrupted_at_every_instruction, SLOW_TEST_SECONDS)
{
	static struct ksled_record seen[COPY_SLOTS];
	struct rig *rig = &self->rig;
	struct rig_module *step = rig_record(rig, "ksled_step", 0, STEP_COPY_BYTES);
	struct step_interrupt at = { .from = (unsigned long)rig->rings, .to = (unsigned long)seen };
	__u32 irq = rig_function(step, "step_irq")->id;
	__u64 pos;
	int made;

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
	}
	TH_LOG("%llu instructions", at.steps);
	EXPECT_LT(LEAST_STEPS, at.steps);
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
