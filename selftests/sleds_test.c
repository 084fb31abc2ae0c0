// SPDX-License-Identifier: GPL-2.0
/* Each kind of sled is found, records exactly its events, and changes no result. */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define EXPECT_CALL(name, arg, result, events) do {			\
	EXPECT_EQ(result, fixture_call(name, arg));			\
	EXPECT_STREQ(events, rig_sequence(&self->rig, gettid()));	\
} while (0)

FIXTURE(sleds) {
	struct rig rig;
	struct rig_module *fix;
};

/* The assembly recorder with each clock, and the one that calls C. */
FIXTURE_VARIANT(sleds) {
	__u32 flags;
};

FIXTURE_VARIANT_ADD(sleds, plain) { 0 };
FIXTURE_VARIANT_ADD(sleds, rdtsc) { KSLED_RECORD_RDTSC };
FIXTURE_VARIANT_ADD(sleds, values) { KSLED_RECORD_ARGS | KSLED_RECORD_RETVAL };

FIXTURE_SETUP(sleds)
{
	self->fix = rig_record(&self->rig, "ksled_fix", variant->flags, 1 << 20);
}

FIXTURE_TEARDOWN(sleds)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(sleds, every_shape, SLOW_TEST_SECONDS)
{
	long stack = fixture_call("fix_stack", 0);

	EXPECT_CALL("fix_nest", 0, 4, "");
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, NULL));

	EXPECT_CALL("fix_nest", 0, 4, "+fix_nest +fix_pair +fix_leaf -fix_leaf +fix_leaf -fix_leaf -fix_pair +fix_other -fix_other -fix_nest");
	EXPECT_CALL("fix_returns", 0, 10, "+fix_returns -fix_returns");
	EXPECT_CALL("fix_returns", 1, 20, "+fix_returns -fix_returns");
	EXPECT_CALL("fix_cold", 0, 30, "+fix_cold -fix_cold");
	EXPECT_CALL("fix_cold", 1, 31, "+fix_cold -fix_cold");
	EXPECT_CALL("fix_cold", 2, 30, "+fix_cold -fix_cold");

	EXPECT_CALL("fix_tail", 1, 1,
		    "+fix_tail >fix_tail +fix_tail_middle >fix_tail_middle +fix_spin -fix_spin");
	EXPECT_CALL("fix_short", 1, 5, "+fix_short +fix_short_target -fix_short_target");
	EXPECT_CALL("fix_cond", 0, 40, "+fix_cond -fix_cond");
	EXPECT_CALL("fix_cond", 1, 2, "+fix_cond >fix_cond +fix_leaf -fix_leaf");
	EXPECT_CALL("fix_indirect", 1, 2, "+fix_indirect +fix_leaf -fix_leaf");
	EXPECT_CALL("fix_leave", 1, 8, "+fix_leave fix_leave=>fix_untraced");
	EXPECT_CALL("fix_leave_kernel", 81, 9, "+fix_leave_kernel fix_leave_kernel=>int_sqrt");
	EXPECT_CALL("fix_self", 2, 50, "+fix_self >fix_self +fix_self -fix_self");

	EXPECT_CALL("fix_abi", 0x1234567, 7, "+fix_abi +fix_wide -fix_wide +fix_eight -fix_eight +fix_varargs -fix_varargs -fix_abi");
	EXPECT_CALL("fix_canaries", 0, 0,
		    "+fix_untouched >fix_untouched +fix_untouched_target -fix_untouched_target");
	/* Often enough to cross blocks, where the assembly hands over to C. */
	for (int i = 0; i < 1500; i++)
		ASSERT_EQ(0, fixture_run("fix_canaries", 0, 1 + i % 3).result);
	rig_sequence(&self->rig, 0);

	EXPECT_LE(6, stack & 0xff);
	EXPECT_CALL("fix_stack", 0, stack, "+fix_stack +fix_stack_middle +fix_stack_inner -fix_stack_inner -fix_stack_middle -fix_stack");

	ASSERT_EQ(0, rig_unpatch(&self->rig, self->fix, NULL));
	EXPECT_CALL("fix_nest", 0, 4, "");
}

/* An entry and its exit agree on the stack pointer, and a child's lies below. */
TEST_F_TIMEOUT(sleds, stack_pointers_and_values, SLOW_TEST_SECONDS)
{
	struct rig_event seen[8];
	size_t i, count = 0;

	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_abi fix_eight fix_cond"));
	fixture_call("fix_abi", 99);
	fixture_call("fix_cond", 1);
	rig_stop(&self->rig);

	qsort(self->rig.events, self->rig.nr_events, sizeof(*seen), rig_by_time);
	for (i = 0; i < self->rig.nr_events; i++) {
		if (self->rig.events[i].kind == KSLED_EV_NONE ||
		    self->rig.events[i].kind >= KSLED_EV_DATA)
			continue;
		ASSERT_GT(8, count);
		seen[count++] = self->rig.events[i];
	}
	ASSERT_EQ(8, count);
	EXPECT_EQ(seen[0].sp, seen[3].sp);
	EXPECT_EQ(seen[1].sp, seen[2].sp);
	EXPECT_LT(0, (__s16)(seen[0].sp - seen[1].sp));
	for (i = 5; i < 8; i++)
		EXPECT_EQ(seen[4].sp, seen[i].sp);

	for (i = 0; i < 6; i++)
		EXPECT_EQ(variant->flags & KSLED_RECORD_ARGS ? i + 1 : 0,
			  seen[1].payload.args.regs[i]);
	EXPECT_EQ(variant->flags & KSLED_RECORD_RETVAL ? 87654321 : 0,
		  seen[2].payload.retval.value);
}

FIXTURE(tables) {
	struct rig rig;
	struct rig_module *fix;
};

FIXTURE_SETUP(tables)
{
	rig_open(&self->rig);
	self->fix = rig_attach(&self->rig, "ksled_fix", 0);
}

FIXTURE_TEARDOWN(tables)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(tables, sled_kinds, SLOW_TEST_SECONDS)
{
	static const struct {
		const char *function;
		__u32 kinds[2];
		bool inferred;
	} shapes[] = {
		{ "fix_returns", { KSLED_SLED_RETURN, KSLED_SLED_RETURN }, false },
		{ "fix_cold", { KSLED_SLED_RETURN, KSLED_SLED_RETURN }, false },
		{ "fix_tail", { KSLED_SLED_TAIL }, false },
		{ "fix_short", { KSLED_SLED_SHORT_TAIL }, false },
		{ "fix_cond", { KSLED_SLED_TAIL, KSLED_SLED_RETURN }, false },
		{ "fix_leave", { KSLED_SLED_LEAVE }, false },
		{ "fix_indirect", { KSLED_SLED_INDIRECT }, true },
		{ "fix_static_tail", { KSLED_SLED_FOREIGN }, true },
	};
	const struct ksled_sled *sled;

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		for (int nth = 0; nth < 3; nth++) {
			sled = rig_sled(self->fix, shapes[i].function, nth);
			EXPECT_EQ(nth < 2 ? shapes[i].kinds[nth] : 0, sled ? sled->kind : 0)
				TH_LOG("sled %d of %s", nth, shapes[i].function);
		}
		EXPECT_EQ(shapes[i].inferred,
			  !!(rig_function(self->fix, shapes[i].function)->flags & KSLED_FUNC_INFERRED))
			TH_LOG("%s", shapes[i].function);
	}
	EXPECT_EQ(KSLED_SLED_COLD, rig_sled(self->fix, "fix_cold", 0)->flags ^
				   rig_sled(self->fix, "fix_cold", 1)->flags);
	EXPECT_EQ(rig_function(self->fix, "fix_leaf")->id, rig_sled(self->fix, "fix_cond", 0)->target);
}

TEST_F_TIMEOUT(tables, functions, SLOW_TEST_SECONDS)
{
	const struct rig_module *fix = self->fix;

	for (__u32 i = 0; i < fix->info.nr_functions; i++) {
		EXPECT_EQ(fix->info.first_function + i, fix->functions[i].id);
		EXPECT_EQ(NULL, strstr(fix->strings + fix->functions[i].name, ".cold"));
	}
	EXPECT_EQ(KSLED_REASON_NONE, rig_function(fix, "fix_leaf")->reason);
	EXPECT_EQ(KSLED_REASON_NO_ENTRY, rig_function(fix, "fix_untraced")->reason);
	EXPECT_EQ(KSLED_REASON_UNDECODABLE, rig_function(fix, "fix_cut_short")->reason);

	EXPECT_EQ(6, rig_function(fix, "fix_returns")->instructions);
	EXPECT_EQ(8, rig_function(fix, "fix_cold")->instructions);
	EXPECT_EQ(KSLED_FUNC_LOOP, rig_function(fix, "fix_loop")->flags);
	EXPECT_EQ(0, rig_function(fix, "fix_back")->flags);
	EXPECT_EQ(0, rig_function(fix, "fix_cold")->flags);
}

TEST_HARNESS_MAIN
