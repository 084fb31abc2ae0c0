// SPDX-License-Identifier: GPL-2.0
/*
 * usage: drain FILE CALLS
 *
 * The library drains a ring to FILE, while another CPU does nothing but record.
 * The drain's rate is for the CPU time that it took. FILE is not kept.
 */
#include <pthread.h>
#include <stdio.h>

#include "check.h"
#include "drain.h"
#include "machine.h"
#include "timing.h"

#define WRITER_CPU	1

struct load {
	long calls;
	double ns;
};

static void *record(void *arg)
{
	struct load *load = arg;
	double start;

	machine_become(WRITER_CPU);
	start = now_ns();
	repeat(subject_plain, load->calls);
	load->ns = now_ns() - start;
	machine_stop();
	return NULL;
}

/* Every call must be in the file or counted as lost. A gap can start or end inside one. */
static void check_calls(struct writer *writer, u64 made, u64 lost_events)
{
	u64 kept;

	check(ksled__writer_pack(writer, &kept));
	if (kept > made || kept + lost_events < made)
		errx(EXIT_FAILURE, "of %lu calls %lu are in the file, and %lu events were lost",
		     made, kept, lost_events);
}

int main(int argc, char **argv)
{
	struct load load = { argc == 3 ? strtol(argv[2], NULL, 10) : 0 };
	const struct file_info info = { .nr_cpus = MACHINE_CPUS };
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

	drain_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (pthread_create(&thread, NULL, record, &load))
		errx(EXIT_FAILURE, "cannot start a thread");
	while (machine_wait(WRITER_CPU))
		check(ksled__ring_drain(&rings, WRITER_CPU, writer));
	pthread_join(thread, NULL);
	stats = machine_stats(WRITER_CPU);
	check(ksled__ring_finish(&rings, &stats, writer, &end));
	drain_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - drain_ns;

	check_calls(writer, load.calls, end.lost);
	ksled__writer_free(writer);
	printf("drain.writer_mevents_s %.1f\n", 2e3 * (double)load.calls / load.ns);
	printf("drain.drain_mevents_s %.1f\n", 1e3 * (double)(2 * load.calls - end.lost) / drain_ns);
	printf("drain.lost_events %lu\n", end.lost);
	return EXIT_SUCCESS;
}
