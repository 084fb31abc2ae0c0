// SPDX-License-Identifier: GPL-2.0
/*
 * A signed ksled works under integrity lockdown, and stops under confidentiality.
 * Lockdown cannot be lowered, so the steps are one test, in a VM of its own.
 */
#include <sys/mman.h>

#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"

#define SIGN		"kdir=/lib/modules/$(uname -r)/build && cp $(modinfo -n ksled) . && " \
			"$kdir/scripts/sign-file sha256 $kdir/certs/signing_key.pem " \
			"$kdir/certs/signing_key.x509 ksled.ko"

FIXTURE(lockdown) {
	struct rig rig;
};

FIXTURE_SETUP(lockdown)
{
	module_need("ksled_fix");
	ASSERT_EQ(0, child_run(SIGN));
}

FIXTURE_TEARDOWN(lockdown)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(lockdown, integrity_then_confidentiality, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;

	knob_set("integrity", LOCKDOWN);
	ASSERT_EQ(-EPERM, module_load("ksled", NULL));
	ASSERT_EQ(0, child_run("insmod ksled.ko"));
	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", 0, 1 << 16), "fix_leaf"));
	fixture_call("fix_leaf", 0);
	EXPECT_STREQ("+fix_leaf -fix_leaf", rig_sequence(rig, gettid()));

	knob_set("confidentiality", LOCKDOWN);
	EXPECT_EQ(-EPERM, rig_ioctl(rig, KSLED_IOC_GET_INFO, &rig->info));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 1, PROT_READ, MAP_SHARED, rig->fd, KSLED_MMAP_RINGS));
	EXPECT_EQ(0, child_run("ksled list -m ksled_fix 2>&1 | grep -q lockdown"));

	/* Closing still restores the text, or the call would land in a module that has gone. */
	rig_close(rig);
	ASSERT_EQ(0, module_unload("ksled"));
	EXPECT_EQ(1, fixture_call("fix_leaf", 0));

	EXPECT_NE(0, child_run("insmod ksled.ko 2>/dev/null"));
	EXPECT_EQ(0, child_run("dmesg | grep -q 'ksled: .*confidentiality lockdown'"));
}

TEST_HARNESS_MAIN
