// SPDX-License-Identifier: GPL-2.0
/*
 * Print what one turn of a loop of ksled_bench costs: the best of some runs, less
 * the best of as many with no turns. With a FUNCTION of the kernel's, empty BPF
 * programs are on its entry and exit meanwhile.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../support/meter.h"

#define RUN_PATH	"/sys/module/ksled_bench/parameters/run"

/* The program stays until we exit. */
static void attach_empty_program(const char *function, enum bpf_attach_type type)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int id = libbpf_find_vmlinux_btf_id(function, type), program;

	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type, .attach_btf_id = id);

	if (id < 0)
		errx(1, "%s has no BTF", function);
	program = bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", code, 2, &options);
	if (program < 0 || bpf_raw_tracepoint_open(NULL, program) < 0)
		err(1, "cannot put a BPF program on %s", function);
}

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

	if (argc > 5 || turns < 1 || runs < 1)
		errx(2, "usage: benchcall LOOP TURNS RUNS [FUNCTION]");
	fd = open(RUN_PATH, O_WRONLY);
	if (fd < 0)
		err(1, RUN_PATH);
	if (argv[4]) {
		attach_empty_program(argv[4], BPF_TRACE_FENTRY);
		attach_empty_program(argv[4], BPF_TRACE_FEXIT);
	}

	meter_open();
	full = best_of(runs, fd, argv[1], turns);
	empty = best_of(runs, fd, argv[1], 0);
	for (int i = 0; i < METER_UNITS; i++)
		full.values[i] -= empty.values[i];
	meter_print(&full, turns);
	return 0;
}
