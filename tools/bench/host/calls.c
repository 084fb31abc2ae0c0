// SPDX-License-Identifier: GPL-2.0
/*
 * usage: calls ROUNDS
 *
 * Nanoseconds for a recorded call. The contenders take turns at short runs, and
 * each is given its best. Between runs, every record is checked and consumed.
 */
#include <err.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "base/util.h"
#include "machine.h"
#include "timing.h"
#include "xray.h"

/* A quarter of a ring. Each run goes on from where the last one ended. */
#define CALLS		((long)MACHINE_RING_SLOTS / 8)
#define CONTEXT_BITS	(KSLED_CONTEXT_NMI | KSLED_CONTEXT_HARDIRQ | KSLED_CONTEXT_SOFTIRQ)

#define require(truth) \
	((truth) ? (void)0 : errx(EXIT_FAILURE, "the ring is wrong: not true: %s", #truth))

struct contender {
	const char *name;
	void (*subject)(void);
	bool uses_ring;
	u32 flags;
	bool two_threads;
	double best_ns;
};

struct run {
	const struct contender *contender;
	int cpu;
	int *absent;		/* threads that are not yet ready */
	double start_ns, end_ns;
};

static void consume_ring(const struct run *run, u64 first_tsc, u64 last_tsc)
{
	const struct ksled_record *ring = ksled_slots + run->cpu * MACHINE_RING_SLOTS;
	struct ksled_stats stats = machine_stats(run->cpu);
	u64 events = 0, tsc = first_tsc << 8 >> 8;
	u16 sp = 0;

	for (u64 pos = machine_cursors[run->cpu].tail; pos < stats.head; pos++) {
		const struct ksled_record *slot = &ring[pos % MACHINE_RING_SLOTS];
		u32 kind = KSLED_RECORD_KIND(slot), id = KSLED_RECORD_ID(slot);

		require(KSLED_RECORD_LAP(slot) == KSLED_LAP(pos, MACHINE_RING_SLOTS));
		require((kind == KSLED_EV_SYNC) == !(pos % KSLED_BLOCK_SLOTS));
		require(kind != KSLED_EV_SYNC || id == (u32)run->cpu);
		require(kind != KSLED_EV_TASK || id == (u32)(MACHINE_FIRST_PID + run->cpu));
		if (kind >= KSLED_EV_DATA)
			continue;

		require(kind == (events++ % 2 ? KSLED_EV_EXIT : KSLED_EV_ENTRY));
		require(id == SUBJECT_ID && !(slot->context & CONTEXT_BITS));
		require(events == 1 || slot->sp == sp);
		require(KSLED_RECORD_TSC(slot) >= tsc || run->contender->flags & KSLED_RECORD_RDTSC);
		sp = slot->sp;
		tsc = KSLED_RECORD_TSC(slot);
	}
	require(events == 2 * CALLS && !stats.lost);
	require(tsc > first_tsc << 8 >> 8 && tsc <= last_tsc << 8 >> 8);
	machine_cursors[run->cpu].tail = stats.head;
}

static void *run_on_cpu(void *arg)
{
	struct run *run = arg;
	u64 first_tsc;
	u32 aux;

	machine_become(run->cpu);
	__atomic_sub_fetch(run->absent, 1, __ATOMIC_RELAXED);
	while (__atomic_load_n(run->absent, __ATOMIC_RELAXED))
		__builtin_ia32_pause();

	first_tsc = __builtin_ia32_rdtscp(&aux);
	run->start_ns = now_ns();
	repeat(run->contender->subject, CALLS);
	run->end_ns = now_ns();
	if (run->contender->uses_ring)
		consume_ring(run, first_tsc, __builtin_ia32_rdtscp(&aux));
	return NULL;
}

/* Two threads are timed from the first start to the last end, so they must overlap. */
static double time_call(const struct contender *contender)
{
	int absent = 1 + contender->two_threads;
	struct run ours = { contender, 0, &absent }, other = { contender, 1, &absent };
	pthread_t thread;

	machine_set_flags(contender->flags);
	if (!contender->two_threads) {
		run_on_cpu(&ours);
		return (ours.end_ns - ours.start_ns) / CALLS;
	}
	if (pthread_create(&thread, NULL, run_on_cpu, &other))
		errx(EXIT_FAILURE, "cannot start a thread");
	run_on_cpu(&ours);
	pthread_join(thread, NULL);
	return (fmax(ours.end_ns, other.end_ns) - fmin(ours.start_ns, other.start_ns)) / CALLS;
}

int main(int argc, char **argv)
{
	struct contender contenders[] = {
		{ "rdtscp", subject_two_rdtscp },
		{ "ksled", subject_plain, true },
		{ "ksled_pinned", subject_pinned, true },
		{ "ksled_rdtsc", subject_rdtsc, true, KSLED_RECORD_RDTSC },
		{ "ksled_two_threads", subject_plain, true, 0, true },
		{ "xray_fdr", subject_xray },
	};
	long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	if (rounds <= 0)
		errx(EXIT_FAILURE, "usage: calls ROUNDS");
	machine_boot();
	xray_start();
	while (rounds--) {
		for (struct contender *c = contenders; c < contenders + ARRAY_SIZE(contenders); c++)
			c->best_ns = fmin(c->best_ns ?: INFINITY, time_call(c));
	}
	xray_stop();

	for (size_t i = 0; i < ARRAY_SIZE(contenders); i++)
		printf("call_ns.%s %.2f\n", contenders[i].name, contenders[i].best_ns);
	return EXIT_SUCCESS;
}
