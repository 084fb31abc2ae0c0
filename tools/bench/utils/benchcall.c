// SPDX-License-Identifier: GPL-2.0
/*
 * Print what one turn of a loop of ksled_bench costs: the best of some runs, less
 * the best of as many with no turns. Meanwhile, BPF programs that are "empty", that
 * "record" or that record a "session" can be on the function that the loop "kernel" calls.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bpf_peer.h"
#include "meter.h"

#define RUN_PATH	"/sys/module/ksled_bench/parameters/run"
#define KERNEL_FUNCTION	"always_delete_dentry"

static struct reading best_of(int runs, int fd, const char *loop, unsigned int turns)
{
	struct reading best = {}, reading;
	char line[64];
	/* Of one width, so that parsing it costs the same. */
	int len = snprintf(line, sizeof(line), "%.32s %09u", loop, turns);

	for (int i = 0; i < runs; i++) {
		meter_start(&reading);
		if (write(fd, line, len) != len)
			err(1, "cannot run %s", loop);
		meter_stop(&reading);
		if (!i || reading.values[METER_TSC] < best.values[METER_TSC])
			best = reading;
	}
	return best;
}

int main(int argc, char **argv)
{
	int turns = argc > 3 ? atoi(argv[2]) : 0, runs = argc > 3 ? atoi(argv[3]) : 0, fd;
	struct reading full, empty;
	bool session = argc > 4 && !strcmp(argv[4], "session");
	int map = -1;

	if (argc > 5 || turns < 1 || runs < 1)
		errx(2, "usage: benchcall LOOP TURNS RUNS [empty|record|session]");
	fd = open(RUN_PATH, O_WRONLY);
	if (fd < 0)
		err(1, RUN_PATH);
	if (session)
		map = bpf_attach_session(KERNEL_FUNCTION);
	else if (argv[4] && !strcmp(argv[4], "record"))
		map = bpf_attach_recorders(KERNEL_FUNCTION);
	else if (argv[4])
		bpf_attach_empty(KERNEL_FUNCTION);

	meter_open();
	full = best_of(runs, fd, argv[1], turns);
	empty = best_of(runs, fd, argv[1], 0);
	if (map >= 0 && bpf_recorded(map) < (2ULL - session) * turns * runs)
		errx(1, "BPF has not recorded every call");
	for (int i = 0; i < METER_UNITS; i++)
		full.values[i] -= empty.values[i];
	meter_print(&full, turns);
	return 0;
}
