/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_URGENT_H
#define KSLED_LIB_URGENT_H

#include <pthread.h>

#include "control/numa.h"

/**
 * struct urgent - a thread that takes no signals, and has real-time priority if it may
 * @thread: It exists if @started.
 * @keeper: Sees to it that @thread gets a CPU. It exists if @kept.
 * @started: See @thread.
 * @kept: See @keeper.
 */
struct urgent {
	pthread_t thread, keeper;
	bool started, kept;
};

/* @urgent is all zeros, and stays where it is until it is joined. @cpus is NULL for all of ours. */
int ksled__urgent_start(struct urgent *urgent, const char *name, const struct cpus *cpus,
			void *(*run)(void *), void *arg);
/* Let it go before the others, if it is a real-time thread. */
void ksled__urgent_raise(struct urgent *urgent);
/* Wait for the thread to end, if it was started. */
void ksled__urgent_join(struct urgent *urgent);

#endif /* KSLED_LIB_URGENT_H */
