// SPDX-License-Identifier: GPL-2.0
/* The library's threads, which must get to a ring before it fills. */
#include <signal.h>

#include "base/util.h"
#include "control/urgent.h"

int ksled__urgent_create(pthread_t *thread, const char *name, void *(*run)(void *), void *arg)
{
	struct sched_param param = {};
	sigset_t blocked, before;
	int err;

	/* Signals are for the program's own threads. */
	sigfillset(&blocked);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	err = pthread_create(thread, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err)
		return fail(err, "cannot start a thread to read the rings: %s", strerror(err));
	pthread_setname_np(*thread, name);

	/*
	 * On a busy CPU an ordinary task can wait for longer than a ring takes to fill.
	 * Where real-time scheduling is refused, any losses are still counted.
	 */
	sched_getparam(0, &param);
	param.sched_priority = param.sched_priority ?: 1;
	pthread_setschedparam(*thread, SCHED_FIFO, &param);
	return 0;
}
