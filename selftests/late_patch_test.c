// SPDX-License-Identifier: GPL-2.0
/* Functions that are patched and unpatched through the library, while it records. */
#include "kselftest_harness.h"
#include "libksled.h"

#include "support/fixture.h"
#include "support/machine.h"

#define PATH	"/tmp/late_patch.data"

FIXTURE(late) {
	struct ksled_device *device;
	struct ksled_filter *filter;
	struct ksled_recording *recording;
	struct ksled_trace *trace;
};

/* Only fix_leaf() is selected at first. */
FIXTURE_SETUP(late)
{
	struct ksled_recording_config config = { .size = sizeof(config), .path = PATH };

	module_need("ksled");
	module_need("ksled_fix");
	ASSERT_EQ(0, ksled_device_open(&self->device));
	ASSERT_EQ(0, ksled_device_attach(self->device, "ksled_fix", false));
	ASSERT_EQ(0, ksled_filter_new(&self->filter));
	ASSERT_EQ(0, ksled_filter_add(self->filter, KSLED_RULE_INCLUDE, "fix_leaf"));
	config.filter = self->filter;
	ASSERT_EQ(0, ksled_recording_new(self->device, &config, &self->recording));
}

FIXTURE_TEARDOWN(late)
{
	ksled_trace_close(self->trace);
	ksled_recording_free(self->recording);
	ksled_filter_free(self->filter);
	ksled_device_close(self->device);
	unlink(PATH);
}

static const struct ksled_func *find(const struct ksled_mod *mod, const char *name)
{
	for (size_t i = 0; i < mod->nr_funcs; i++) {
		if (!strcmp(ksled_mod_func(mod, i)->name, name))
			return ksled_mod_func(mod, i);
	}
	abort();
}

static int patch(struct _test_data_late *self, const char *name)
{
	return ksled_recording_patch(self->recording, find(ksled_device_mod(self->device, 0), name));
}

static int finish(struct _test_data_late *self)
{
	return ksled_recording_stop(self->recording) ?: ksled_recording_save(self->recording) ?:
	       ksled_trace_open(PATH, &self->trace);
}

static uint32_t flags_of(struct _test_data_late *self, const char *name)
{
	return find(ksled_trace_mod(self->trace, 0), name)->flags &
	       (KSLED_FN_SELECTED | KSLED_FN_PATCHED);
}

TEST_F(late, the_trace_has_what_was_patched)
{
	const struct ksled_recording_info *info = ksled_recording_get_info(self->recording);
	const struct ksled_func *empty = find(ksled_device_mod(self->device, 0), "fix_empty");

	ASSERT_EQ(0, ksled_recording_start(self->recording));
	fixture_run("fix_empty", 0, 100);
	ASSERT_EQ(0, patch(self, "fix_empty"));
	ASSERT_EQ(0, patch(self, "fix_empty"));
	fixture_run("fix_empty", 0, 5);
	ASSERT_EQ(0, ksled_recording_unpatch(self->recording, empty));
	fixture_run("fix_empty", 0, 100);
	ASSERT_EQ(0, patch(self, "fix_tail"));
	ASSERT_EQ(0, finish(self));

	EXPECT_EQ(3, info->functions);
	EXPECT_EQ(5, info->calls);
	EXPECT_EQ(KSLED_FN_SELECTED | KSLED_FN_PATCHED, flags_of(self, "fix_empty"));
	EXPECT_EQ(KSLED_FN_SELECTED | KSLED_FN_PATCHED, flags_of(self, "fix_tail"));
	EXPECT_EQ(KSLED_FN_PATCHED, flags_of(self, "fix_tail_middle"));
	EXPECT_EQ(0, flags_of(self, "fix_nest"));
}

TEST_F(late, patching_before_the_start)
{
	ASSERT_EQ(0, patch(self, "fix_empty"));
	ASSERT_EQ(0, ksled_recording_start(self->recording));
	ASSERT_EQ(0, finish(self));

	EXPECT_EQ(2, ksled_recording_get_info(self->recording)->functions);
	EXPECT_EQ(KSLED_FN_SELECTED | KSLED_FN_PATCHED, flags_of(self, "fix_empty"));
}

TEST_HARNESS_MAIN
