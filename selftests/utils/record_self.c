// SPDX-License-Identifier: GPL-2.0
/* Use the library, with no options, to record xfs while this process writes a file. */
#include <err.h>
#include <libksled.h>
#include <unistd.h>

#include "../support/child.h"
#include "../support/fixture.h"

/* More than a quarter of a ring, so that a drain thread has to write. */
#define CALLS	40000

static void check(int ret)
{
	if (ret < 0)
		errx(1, "%s", ksled_error());
}

int main(void)
{
	const struct ksled_recording_config config = {
		.size = sizeof(config),
		.path = "ksled.data",
		.ring_bytes = 4 << 20,
	};
	struct ksled_recording *recording;
	struct ksled_device *device;

	check(ksled_device_open(&device));
	check(ksled_device_attach(device, "xfs", false));
	check(ksled_device_attach(device, "ksled_fix", false));
	check(ksled_recording_new(device, &config, &recording));
	check(ksled_recording_start(recording));
	fixture_run("fix_leaf", 0, CALLS);
	usleep(200000);
	knob_set("text", "written");
	check(ksled_recording_stop(recording));
	ksled_device_close(device);
	check(ksled_recording_save(recording));
	ksled_recording_free(recording);
	return 0;
}
