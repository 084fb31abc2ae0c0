// SPDX-License-Identifier: GPL-2.0
/*
 * The library's threads, which must get to a ring before it fills.
 *
 * A real-time thread is woken on the CPU where it last ran, in the belief that it will
 * preempt whatever runs there, and no load balancing moves it. On a kernel that does not
 * preempt, a driver that spins on that CPU would keep it waiting for good. So each has a
 * keeper, an ordinary thread that fetches it whenever it has not run for a while.
 */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "control/urgent.h"

#define SECOND_NS	1000000000
#define KEEP_NS		(SECOND_NS / 10)

/* Move @thread to this CPU if it is waiting for another. One that sleeps is not affected. */
static void fetch(pthread_t thread)
{
	struct cpus allowed, here = {};
	int cpu = sched_getcpu();

	if (cpu < 0 || pthread_getaffinity_np(thread, sizeof(allowed), allowed.set) ||
	    !CPU_ISSET_S(cpu, sizeof(allowed), allowed.set))
		return;
	CPU_SET_S(cpu, sizeof(here), here.set);
	pthread_setaffinity_np(thread, sizeof(here), here.set);
	pthread_setaffinity_np(thread, sizeof(allowed), allowed.set);
}

/* Returns whether @thread has ended, and is joined. */
static bool join_soon(pthread_t thread)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += KEEP_NS;
	until.tv_sec += until.tv_nsec / SECOND_NS;
	until.tv_nsec %= SECOND_NS;
	return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

static void *keeper_run(void *arg)
{
	const struct urgent *urgent = arg;
	struct timespec ran = {}, before;
	clockid_t clock;

	while (!join_soon(urgent->thread)) {
		before = ran;
		if (!pthread_getcpuclockid(urgent->thread, &clock) && !clock_gettime(clock, &ran) &&
		    ran.tv_sec == before.tv_sec && ran.tv_nsec == before.tv_nsec)
			fetch(urgent->thread);
	}
	return NULL;
}

static int create(pthread_t *thread, const struct cpus *cpus, void *(*run)(void *), void *arg)
{
	sigset_t blocked;
	pthread_attr_t attr;
	int err;

	/* Signals are for the program's own threads. */
	sigfillset(&blocked);
	pthread_attr_init(&attr);
	err = pthread_attr_setsigmask_np(&attr, &blocked) ?:
	      (cpus ? pthread_attr_setaffinity_np(&attr, sizeof(*cpus), cpus->set) : 0) ?:
	      pthread_create(thread, &attr, run, arg);
	pthread_attr_destroy(&attr);
	return err;
}

int ksled__urgent_start(struct urgent *urgent, const char *name, const struct cpus *cpus,
			void *(*run)(void *), void *arg)
{
	struct sched_param param = {};
	int err = create(&urgent->thread, cpus, run, arg);

	if (err)
		return fail(err, "cannot start a thread to read the rings: %s", strerror(err));
	urgent->started = true;
	pthread_setname_np(urgent->thread, name);

	/*
	 * On a busy CPU an ordinary task can wait for longer than a ring takes to fill.
	 * Where real-time scheduling is refused, any losses are still counted.
	 */
	sched_getparam(0, &param);
	param.sched_priority = param.sched_priority ?: 1;
	if (pthread_setschedparam(urgent->thread, SCHED_FIFO, &param) ||
	    sysconf(_SC_NPROCESSORS_CONF) == 1)
		return 0;
	urgent->kept = !create(&urgent->keeper, cpus, keeper_run, urgent);
	return 0;
}

void ksled__urgent_raise(struct urgent *urgent)
{
	struct sched_param param;
	int policy;

	if (!pthread_getschedparam(urgent->thread, &policy, &param) && policy == SCHED_FIFO)
		pthread_setschedprio(urgent->thread, param.sched_priority + 1);
}

void ksled__urgent_join(struct urgent *urgent)
{
	if (urgent->started)
		pthread_join(urgent->kept ? urgent->keeper : urgent->thread, NULL);
	*urgent = (struct urgent){};
}
