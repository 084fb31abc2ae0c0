// SPDX-License-Identifier: GPL-2.0
/* Patching and unpatching by function and by module, and what that does to the text. */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define TOGGLES		100
#define ENTRY_BYTES	5

#define ID(name)	(rig_function(self->fix, name)->id)
#define FLAGS(name)	(rig_function(self->fix, name)->flags)
#define SEQUENCE(name, arg) (fixture_call(name, arg), rig_sequence(&self->rig, gettid()))

FIXTURE(select) {
	struct rig rig;
	struct rig_module *fix;
};

FIXTURE_SETUP(select)
{
	self->fix = rig_record(&self->rig, "ksled_fix", 0, 0);
}

FIXTURE_TEARDOWN(select)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(select, by_function, SLOW_TEST_SECONDS)
{
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_pair fix_untraced fix_cut_short"));
	EXPECT_STREQ("+fix_pair -fix_pair", SEQUENCE("fix_nest", 0));
	EXPECT_EQ(KSLED_FUNC_SELECTED | KSLED_FUNC_PATCHED, FLAGS("fix_pair"));
	EXPECT_EQ(0, FLAGS("fix_untraced"));

	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_pair fix_other fix_nest"));
	EXPECT_STREQ("+fix_nest +fix_pair -fix_pair +fix_other -fix_other -fix_nest",
		     SEQUENCE("fix_nest", 0));

	ASSERT_EQ(0, rig_unpatch(&self->rig, self->fix, "fix_other fix_leaf"));
	EXPECT_STREQ("+fix_nest +fix_pair -fix_pair -fix_nest", SEQUENCE("fix_nest", 0));
	/* What shared a batch with it is back on the fast route. */
	EXPECT_EQ(KSLED_FUNC_SELECTED | KSLED_FUNC_PATCHED, FLAGS("fix_nest"));
}

TEST_F_TIMEOUT(select, tail_targets_come_along, SLOW_TEST_SECONDS)
{
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_tail"));
	EXPECT_STREQ("+fix_tail >fix_tail ?fix_tail_middle >fix_tail_middle ?fix_spin -fix_spin",
		     SEQUENCE("fix_tail", 1));
	EXPECT_EQ(KSLED_FUNC_PATCHED, FLAGS("fix_tail_middle"));

	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_spin"));
	EXPECT_STREQ("+fix_spin -fix_spin", SEQUENCE("fix_spin", 1));
	ASSERT_EQ(0, rig_unpatch(&self->rig, self->fix, "fix_spin"));
	EXPECT_STREQ("?fix_spin -fix_spin", SEQUENCE("fix_spin", 1));

	ASSERT_EQ(0, rig_unpatch(&self->rig, self->fix, "fix_tail"));
	EXPECT_STREQ("", SEQUENCE("fix_tail", 1));
	EXPECT_EQ(0, FLAGS("fix_tail_middle"));
}

TEST_F_TIMEOUT(select, toggling_one_leaves_the_others_exact, SLOW_TEST_SECONDS)
{
	struct load load = { "fix_nest", .result = 4, .burst = 200, .pause_us = 2000, .reader = &self->rig };
	static const char *const once[] = { "fix_nest", "fix_pair" };
	__u64 toggled;

	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, NULL));
	rig_drain_in_background(&self->rig);
	load_start(&load);
	for (int i = 0; i < TOGGLES; i++) {
		ASSERT_EQ(0, rig_unpatch(&self->rig, self->fix, "fix_other"));
		ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_other"));
	}
	load_stop(&load);
	rig_stop(&self->rig);

	EXPECT_EQ(0, rig_lost(&self->rig));
	for (size_t i = 0; i < ARRAY_SIZE(once); i++) {
		EXPECT_EQ(load.calls, rig_count(&self->rig, ID(once[i]), KSLED_EV_ENTRY));
		EXPECT_EQ(load.calls, rig_count(&self->rig, ID(once[i]), KSLED_EV_EXIT));
	}
	EXPECT_EQ(2 * load.calls, rig_count(&self->rig, ID("fix_leaf"), KSLED_EV_ENTRY));
	EXPECT_EQ(2 * load.calls, rig_count(&self->rig, ID("fix_leaf"), KSLED_EV_EXIT));
	toggled = rig_count(&self->rig, ID("fix_other"), KSLED_EV_ENTRY);
	EXPECT_LT(0, toggled);
	EXPECT_GT(load.calls, toggled);
}

/* Each of these rebuilds the batch that the busy functions are in. */
TEST_F_TIMEOUT(select, shrinking_a_batch_leaves_the_rest_exact, SLOW_TEST_SECONDS)
{
	static const char *const idle[] = { "fix_loop", "fix_back", "fix_cold", "fix_self",
					    "fix_abi", "fix_key", "fix_gate", "fix_sleep" };
	struct load load = { "fix_leaf", .result = 1, .burst = 2000, .pause_us = 100 };

	self->rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, NULL));
	rig_drain_in_background(&self->rig);
	load_start(&load);
	for (size_t i = 0; i < ARRAY_SIZE(idle); i++)
		ASSERT_EQ(0, rig_unpatch(&self->rig, self->fix, idle[i]));
	load_stop(&load);
	rig_stop(&self->rig);

	EXPECT_EQ(2 * load.calls, self->rig.delivered + rig_lost(&self->rig));
	EXPECT_LT(0, self->rig.delivered);
}

TEST_F_TIMEOUT(select, two_modules, SLOW_TEST_SECONDS)
{
	struct rig_module *life;

	module_need("ksled_life");
	life = rig_attach(&self->rig, "ksled_life", 0);
	EXPECT_EQ(life, rig_attach(&self->rig, "ksled_life", 0));
	EXPECT_EQ(self->fix->info.first_function + self->fix->info.nr_functions,
		  life->info.first_function);

	ASSERT_EQ(0, rig_patch(&self->rig, life, NULL));
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));
	fixture_call("fix_leaf", 0);
	ASSERT_EQ(0, module_unload("ksled_life"));
	EXPECT_STREQ("+fix_leaf -fix_leaf +life_teardown +helper -helper -life_teardown +fix_leaf -fix_leaf",
		     SEQUENCE("fix_leaf", 0));
}

/* Of several functions with one name, kallsyms lists them in the order of the table. */
static unsigned long address_of(const struct text *text, const struct rig_module *module, __u32 id)
{
	const char *name = rig_name(module, id);
	unsigned long addr = 0, next;
	__u32 earlier = 0, other;

	for (other = module->info.first_function; other < id; other++)
		earlier += !strcmp(name, rig_name(module, other));
	do {
		next = ~0UL;
		for (size_t i = 0; i < text->nr_symbols; i++)
			if (text->symbols[i].addr > addr && text->symbols[i].addr < next &&
			    !strcmp(text->symbols[i].name, name))
				next = text->symbols[i].addr;
		addr = next;
	} while (earlier--);
	return addr;
}

/* Is the site different in @now? Undo that, so that what remains can be compared. */
static bool take_change(const struct text *text, unsigned char *now, unsigned long addr, int len)
{
	size_t at = addr - text->start;
	bool changed = memcmp(now + at, text->bytes + at, len);

	memcpy(now + at, text->bytes + at, len);
	return changed;
}

static void check_text(struct __test_metadata *_metadata, struct rig *rig, struct rig_module *module)
{
	const struct ksled_function *function;
	const struct ksled_sled *sled;
	unsigned int changed = 0;
	unsigned long addr;
	unsigned char *now;
	struct text text;

	text_read(&text, module->info.name);
	ASSERT_EQ(0, rig_patch(rig, module, NULL));
	now = text_reread(&text);

	for (function = module->functions;
	     function < module->functions + module->info.nr_functions; function++) {
		ASSERT_EQ(!function->reason, !!(function->flags & KSLED_FUNC_PATCHED));
		if (function->reason)
			continue;
		addr = address_of(&text, module, function->id);
		/* After an endbr64, if there is one. */
		addr += now[addr - text.start] == 0xe8 ? 0 : 4;
		EXPECT_TRUE(take_change(&text, now, addr, ENTRY_BYTES));
	}
	for (sled = module->sleds; sled < module->sleds + module->info.nr_sleds; sled++) {
		ASSERT_EQ(sled->kind <= KSLED_SLED_LEAVE, !!(sled->flags & KSLED_SLED_PATCHED));
		if (!(sled->flags & KSLED_SLED_PATCHED))
			continue;
		addr = address_of(&text, module, sled->function) + sled->offset_bytes;
		EXPECT_TRUE(take_change(&text, now, addr, now[addr - text.start] == 0x0f ? 6 : 5));
		changed++;
	}
	EXPECT_LT(30, changed);
	EXPECT_EQ(0, memcmp(now, text.bytes, text.size));

	ASSERT_EQ(0, rig_unpatch(rig, module, NULL));
	EXPECT_TRUE(text_is_unchanged(&text));
	ASSERT_EQ(0, rig_patch(rig, module, NULL));
	rig_close(rig);
	EXPECT_TRUE(text_is_unchanged(&text));
	text_free(&text);
	free(now);
}

TEST_F_TIMEOUT(select, text_differs_at_each_site_and_is_restored, SLOW_TEST_SECONDS)
{
	check_text(_metadata, &self->rig, self->fix);
}

TEST_F_TIMEOUT(select, text_of_stock_xfs, SLOW_TEST_SECONDS)
{
	module_need("xfs");
	check_text(_metadata, &self->rig, rig_attach(&self->rig, "xfs", 0));
	EXPECT_EQ(0, module_unload("xfs"));
}

TEST_HARNESS_MAIN
