// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "machine.h"
#include "meter.h"

static struct {
	const char *name;
	__u32 type;
	__u64 config;
	bool open;
	int fd;
} units[METER_UNITS] = {
	[METER_TSC] = { "tsc" },
	[METER_CYCLES] = { "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	[METER_INSTRUCTIONS] = { "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	[METER_MISSES] = { "branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	[METER_FAULTS] = { "page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
};

void meter_open(void)
{
	int cpu = sched_getcpu();

	machine_pin(cpu);
	for (int i = METER_CYCLES; i < METER_UNITS; i++) {
		/* A pinned counter is never multiplexed: it counts all, or cannot be read. */
		struct perf_event_attr attr = {
			.type = units[i].type,
			.size = sizeof(attr),
			.config = units[i].config,
			.pinned = 1,
		};

		units[i].fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		units[i].open = units[i].fd >= 0;
	}
}

static void read_counters(struct reading *reading)
{
	for (int i = METER_CYCLES; i < METER_UNITS; i++) {
		reading->values[i] = 0;
		if (units[i].open && read(units[i].fd, &reading->values[i], sizeof(__s64)) <= 0)
			errx(1, "the counter of %s was lost to another user", units[i].name);
	}
}

static __s64 read_tsc(void)
{
	_mm_lfence();
	return __rdtsc();
}

void meter_start(struct reading *reading)
{
	read_counters(reading);
	reading->values[METER_TSC] = read_tsc();
}

void meter_stop(struct reading *reading)
{
	struct reading now = { .values[METER_TSC] = read_tsc() };

	read_counters(&now);
	for (int i = 0; i < METER_UNITS; i++)
		reading->values[i] = now.values[i] - reading->values[i];
}

void meter_print(const struct reading *reading, __u64 count)
{
	for (int i = 0; i < METER_UNITS; i++) {
		if (i == METER_TSC || units[i].open)
			printf("%s %.4f\n", units[i].name, (double)reading->values[i] / count);
	}
}
