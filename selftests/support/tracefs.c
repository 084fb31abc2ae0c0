// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"
#include "tracefs.h"

#define KPROBE_ENABLE	TRACEFS "events/ksled/probe/enable"
#define PAUSE_US	10000
#define MOST_TRIES	12000

int knob_try(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	int result = fd < 0 || write(fd, value, strlen(value)) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return result;
}

void knob_replace(const char *path, const char *value)
{
	errno = -knob_try(path, value);
	if (errno)
		err(1, "cannot write '%s' to %s", value, path);
}

long knob_count(const char *path, const char *text)
{
	FILE *file = fdopen(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), "r");
	char line[1024];
	long count = 0;

	if (!file)
		err(1, "cannot read %s", path);
	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, text);
	fclose(file);
	return count;
}

void wait_a_little(int tries, const char *condition)
{
	if (tries == MOST_TRIES)
		errx(1, "waited in vain for %s", condition);
	usleep(PAUSE_US);
}

int fixture_site(const char *function)
{
	struct rig rig;
	int offset;

	rig_open(&rig);
	offset = rig_sled(rig_attach(&rig, "ksled_fix", 0), function, 0)->offset_bytes;
	rig_close(&rig);
	return offset;
}

void kprobe_add(char type, const char *function, int offset)
{
	char line[128];

	snprintf(line, sizeof(line), "%c:ksled/probe ksled_fix:%s+%d %s\n", type, function, offset,
		 type == 'r' ? "value=$retval:s64" : "");
	knob_replace(TRACEFS "kprobe_events", line);
}

void kprobe_enable(void)
{
	knob_replace(KPROBE_ENABLE, "1");
}

bool kprobe_is_optimized(void)
{
	return knob_count("/sys/kernel/debug/kprobes/list", "[OPTIMIZED]");
}

void kprobe_remove(void)
{
	if (!knob_try(KPROBE_ENABLE, "0"))
		knob_replace(TRACEFS "kprobe_events", "\n");
}
