// SPDX-License-Identifier: GPL-2.0
/*
 * Set every count of the first module of a running "ksled blocks". Each open file
 * has counts of its own, and to saturate one by running takes minutes.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "../support/counts.h"

#define MAX_FD	64

int main(int argc, char **argv)
{
	struct stat device, st;
	int process, fd;

	if (argc != 3)
		errx(2, "usage: fill_counts PID VALUE");
	process = pidfd_open(atoi(argv[1]), 0);
	if (process < 0 || stat(KSLED_DEVICE, &device))
		err(1, "process %s", argv[1]);

	for (fd = 0; fd < MAX_FD; fd++) {
		struct rig rig = { .fd = pidfd_getfd(process, fd, 0) };

		if (!fstat(rig.fd, &st) && st.st_rdev == device.st_rdev)
			return !!counts_fill(&rig, rig_module(&rig, 1), strtoul(argv[2], NULL, 0));
	}
	errx(1, "process %s does not have " KSLED_DEVICE " open", argv[1]);
}
