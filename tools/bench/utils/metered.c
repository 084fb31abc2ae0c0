// SPDX-License-Identifier: GPL-2.0
/*
 * Run a command, and write to FILE the TSC cycles from before its fork to after its
 * exit. "idle_ns" is how long the CPUs had nothing to run meanwhile, to 10 ms.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "meter.h"

static double idle_seconds(void)
{
	FILE *file = fopen("/proc/uptime", "re");
	char line[64], *idle;

	if (!file || !fgets(line, sizeof(line), file))
		err(1, "/proc/uptime");
	fclose(file);
	strtod(line, &idle);
	return strtod(idle, NULL);
}

int main(int argc, char **argv)
{
	double idle = idle_seconds();
	struct reading reading;
	int error, status;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: metered FILE COMMAND...");

	meter_start(&reading);
	error = posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ);
	if (error)
		errx(1, "cannot run %s: %s", argv[2], strerror(error));
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[2]);
	meter_stop(&reading);
	idle = idle_seconds() - idle;

	if (!freopen(argv[1], "we", stdout))
		err(1, "%s", argv[1]);
	meter_print(&reading, 1);
	printf("idle_ns %.0f\n", idle * 1e9);
	return 0;
}
