// SPDX-License-Identifier: GPL-2.0
/*
 * usage: drain FILE CALLS
 *
 * The library's thread drains a ring to FILE, while another CPU does nothing but
 * record. The drain's rate is for the CPU time that it took. FILE is not kept.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "check.h"
#include "control/drainers.h"
#include "control/numa.h"
#include "machine.h"
#include "timing.h"

#define WRITER_CPU	1

struct load {
	long calls;
	double ns;
	double cpu_ns;
};

/* The library gets this in the place of libc's. */
int ioctl(int fd, unsigned long request, ...)
{
	if (request == KSLED_IOC_STOP) {
		machine_stop();
		return 0;
	}
	if (request == KSLED_IOC_LEAVE_OUT)
		return 0;
	if (request != KSLED_IOC_WAIT)
		errx(EXIT_FAILURE, "the drain makes an unknown request, %#lx", request);
	errno = ESHUTDOWN;
	return machine_wait(WRITER_CPU) ? 0 : -1;
}

static void *record(void *arg)
{
	struct load *load = arg;
	double start;

	machine_become(WRITER_CPU);
	start = now_ns();
	machine_call_at_random(load->calls);
	load->ns = now_ns() - start;
	load->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

/*
 * Every call must be in the file or counted as lost. A gap can split one at each
 * of its ends, and there is a segment between two gaps.
 */
static void check_calls(struct writer *writer, long made, long lost_events)
{
	long slack = lost_events ? 1 + 4 * made / KSLED_BLOCK_SLOTS : 0;
	u64 kept;

	check(ksled__writer_pack(writer, &kept));
	if (labs(2 * (made - (long)kept) - lost_events) > slack)
		errx(EXIT_FAILURE, "of %ld calls %lu are in the file, and %ld events were lost",
		     made, kept, lost_events);
}

int main(int argc, char **argv)
{
	struct load load = { argc == 3 ? strtol(argv[2], NULL, 10) : 0 };
	const struct file_info info = { .nr_cpus = MACHINE_CPUS };
	const int nodes[MACHINE_CPUS] = { NO_NODE, NO_NODE };
	struct drainers *drainers;
	struct ksled_stats stats;
	struct writer *writer;
	struct file_cpu end;
	struct rings rings;
	pthread_t thread;
	double drain_ns;

	if (load.calls <= 0)
		errx(EXIT_FAILURE, "usage: drain FILE CALLS");
	machine_boot();
	rings = (struct rings){ ksled_slots, machine_cursors, MACHINE_RING_SLOTS, MACHINE_CPUS };
	check(ksled__writer_new(argv[1], &info, "", &writer));

	/* The thread inherits CPU 0. Any descriptor will do for the device's. */
	drain_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	check(ksled__drainers_new(STDOUT_FILENO, &rings, nodes, writer, &drainers));
	ksled__drainers_start(drainers);
	if (pthread_create(&thread, NULL, record, &load))
		errx(EXIT_FAILURE, "cannot start a thread");
	pthread_join(thread, NULL);
	check(ksled__drainers_finish(drainers));
	stats = machine_stats(WRITER_CPU);
	check(ksled__ring_finish(&rings, &stats, writer, &end));
	drain_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - drain_ns - load.cpu_ns;

	check_calls(writer, load.calls, (long)end.lost);
	ksled__writer_free(writer);
	printf("drain.writer_mevents_s %.1f\n", 2e3 * (double)load.calls / load.ns);
	printf("drain.drain_mevents_s %.1f\n", 1e3 * (double)(2 * load.calls - end.lost) / drain_ns);
	printf("drain.lost_events %lu\n", end.lost);
	return EXIT_SUCCESS;
}
