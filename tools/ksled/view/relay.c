// SPDX-License-Identifier: GPL-2.0
/* Buffers that one thread fills, and a second empties. */
#include <signal.h>

#include "relay.h"

static void take(sem_t *sem)
{
	while (sem_wait(sem))
		;
}

static void *relay_run(void *arg)
{
	struct relay *relay = arg;

	for (uint64_t next = 0;; next++) {
		take(&relay->full);
		relay->empty(relay->ctx, relay->buffers[next % RELAY_BUFFERS]);
		if (next == __atomic_load_n(&relay->last, __ATOMIC_RELAXED))
			return NULL;
		sem_post(&relay->free);
	}
}

void *relay_start(struct relay *relay, size_t bytes, void (*empty)(void *ctx, void *buffer), void *ctx)
{
	pthread_attr_t attr;
	sigset_t blocked;
	int error;

	*relay = (struct relay){ empty, ctx, .last = UINT64_MAX };
	for (size_t i = 0; i < RELAY_BUFFERS; i++)
		relay->buffers[i] = zalloc(1, bytes);
	sem_init(&relay->full, 0, 0);
	sem_init(&relay->free, 0, RELAY_BUFFERS - 1);

	/* Signals are for the first thread. */
	sigfillset(&blocked);
	pthread_attr_init(&attr);
	error = pthread_attr_setsigmask_np(&attr, &blocked) ?: pthread_create(&relay->thread, &attr, relay_run, relay);
	pthread_attr_destroy(&attr);
	if (error)
		errx(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
	return relay->buffers[0];
}

void *relay_pass(struct relay *relay)
{
	sem_post(&relay->full);
	take(&relay->free);
	return relay->buffers[++relay->filling % RELAY_BUFFERS];
}

void relay_finish(struct relay *relay)
{
	__atomic_store_n(&relay->last, relay->filling, __ATOMIC_RELAXED);
	sem_post(&relay->full);
	pthread_join(relay->thread, NULL);
	sem_destroy(&relay->full);
	sem_destroy(&relay->free);
	for (size_t i = 0; i < RELAY_BUFFERS; i++)
		free(relay->buffers[i]);
}
