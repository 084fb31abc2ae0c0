// SPDX-License-Identifier: GPL-2.0
/* A site under a later kprobe stays patched and inert, and pins ksled.ko until it is free. */
#include <fcntl.h>

#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/neighbour.h"
#include "support/rig.h"
#include "support/tracefs.h"

#define PADDED_RESULT	60

static __u32 nr_stranded(void)
{
	struct rig rig = { .fd = open(KSLED_DEVICE, O_RDWR | O_CLOEXEC) };
	int error = rig_ioctl(&rig, KSLED_IOC_GET_INFO, &rig.info);

	close(rig.fd);
	return error ? ~0U : rig.info.nr_stranded;
}

FIXTURE(stranded) {
	struct text text;
	int site;
};

/* Patch, add the kprobe, close. */
FIXTURE_SETUP(stranded)
{
	struct rig_module *fix;
	struct rig rig;

	self->site = fixture_site("fix_padded");
	text_read(&self->text, "ksled_fix");
	fix = rig_record(&rig, "ksled_fix", 0, 1 << 18);
	ASSERT_EQ(0, rig_patch(&rig, fix, "fix_padded fix_leaf"));
	kprobe_add('p', "fix_padded", self->site);
	kprobe_enable();
	rig_close(&rig);
	ASSERT_EQ(1, nr_stranded());
}

FIXTURE_TEARDOWN(stranded)
{
	kprobe_remove();
	text_free(&self->text);
}

TEST_F_TIMEOUT(stranded, until_the_kprobe_goes, SLOW_TEST_SECONDS)
{
	const char *output;
	char place[64];
	int status;

	EXPECT_EQ(-EWOULDBLOCK, module_unload("ksled"));
	snprintf(place, sizeof(place), "ksled_fix:fix_padded+%d", self->site);
	output = shell_output("ksled doctor", &status);
	EXPECT_EQ(0, status);
	EXPECT_TRUE(strstr(output, place) && strstr(output, "kprobe") && strstr(output, "unload"))
		TH_LOG("%s", output);

	EXPECT_EQ(PADDED_RESULT, fixture_call("fix_padded", 0));
	EXPECT_EQ(1, knob_count(TRACEFS "trace_pipe", "probe:"));

	kprobe_remove();
	EXPECT_EQ(PADDED_RESULT, fixture_call("fix_padded", 0));
	WAIT_UNTIL(!module_unload("ksled"));
	EXPECT_TRUE(text_is_unchanged(&self->text));
	EXPECT_EQ(PADDED_RESULT, fixture_call("fix_padded", 0));
}

/* Its stub has the ids of a recording that is over, and no other site may get that stub. */
TEST_F_TIMEOUT(stranded, is_inert_in_the_next_recording, SLOW_TEST_SECONDS)
{
	struct rig_module *fix;
	struct rig rig;

	fix = rig_record(&rig, "ksled_fix", 0, 1 << 18);
	ASSERT_EQ(0, rig_patch(&rig, fix, NULL));
	EXPECT_EQ(KSLED_SLED_HELD, rig_sled(fix, "fix_padded", 0)->flags);
	EXPECT_EQ(PADDED_RESULT, fixture_call("fix_padded", 0));
	EXPECT_STREQ("+fix_padded", rig_sequence(&rig, gettid()));
	EXPECT_EQ(1, knob_count(TRACEFS "trace_pipe", "probe:"));

	kprobe_remove();
	EXPECT_EQ(0, rig_unpatch(&rig, fix, NULL));
	EXPECT_EQ(0, rig_patch(&rig, fix, "fix_padded"));
	EXPECT_EQ(PADDED_RESULT, fixture_call("fix_padded", 0));
	EXPECT_STREQ("+fix_padded -fix_padded", rig_sequence(&rig, gettid()));

	rig_close(&rig);
	EXPECT_EQ(0, nr_stranded());
	EXPECT_TRUE(text_is_unchanged(&self->text));
}

TEST_F_TIMEOUT(stranded, until_its_module_goes, SLOW_TEST_SECONDS)
{
	ASSERT_EQ(0, module_unload("ksled_fix"));
	EXPECT_EQ(0, nr_stranded());
	EXPECT_EQ(0, module_unload("ksled"));

	/* The next load can have the same address, and tracefs puts its kprobe back. */
	module_need("ksled_fix");
	EXPECT_EQ(PADDED_RESULT, fixture_call("fix_padded", 0));
	knob_replace(TRACEFS "trace", "\n");
}

TEST_HARNESS_MAIN
