// SPDX-License-Identifier: GPL-2.0
/*
 * The workload of the tests, the benchmark and the demo. In each round, create
 * FILES files, write 16 KiB to each, fsync, close and rename it, then unlink them
 * all. Prints the TSC cycles that this took, or with --meter every unit of meter.h.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../support/meter.h"

static void run_round(int files)
{
	static char data[16 << 10], draft[32], name[32];
	int i, fd;

	for (i = 0; i < files; i++) {
		snprintf(draft, sizeof(draft), "draft-%d", i);
		snprintf(name, sizeof(name), "file-%d", i);
		fd = open(draft, O_WRONLY | O_CREAT | O_EXCL, 0644);
		if (fd < 0 || write(fd, data, sizeof(data)) != sizeof(data) || fsync(fd) ||
		    close(fd) || rename(draft, name))
			err(1, "%s", draft);
	}
	for (i = 0; i < files; i++) {
		snprintf(name, sizeof(name), "file-%d", i);
		if (unlink(name))
			err(1, "%s", name);
	}
}

int main(int argc, char **argv)
{
	bool metered = argc == 5 && !strcmp(argv[4], "--meter");
	struct reading reading;
	int rounds;

	if (argc != 4 && !metered)
		errx(2, "usage: file_workload DIRECTORY FILES ROUNDS [--meter]");
	if (chdir(argv[1]))
		err(1, "%s", argv[1]);

	if (metered)
		meter_open();
	meter_start(&reading);
	for (rounds = atoi(argv[3]); rounds > 0; rounds--)
		run_round(atoi(argv[2]));
	meter_stop(&reading);

	if (metered)
		meter_print(&reading, 1);
	else
		printf("%lld\n", reading.values[METER_TSC]);
	return 0;
}
