/* SPDX-License-Identifier: GPL-2.0 */
/* Buffers that one thread fills, and a second empties. */
#ifndef KSLED_VIEW_RELAY_H
#define KSLED_VIEW_RELAY_H

#include <pthread.h>
#include <semaphore.h>

#include "cli.h"

#define RELAY_BUFFERS	8

/* @last is the number of the buffer after which the thread ends, once that is known. */
struct relay {
	void (*empty)(void *ctx, void *buffer);
	void *ctx;
	void *buffers[RELAY_BUFFERS];
	uint64_t filling;
	uint64_t last;
	sem_t full, free;
	pthread_t thread;
};

/* These two return the buffer to fill. It has @bytes zeros at first, and then is as @empty left it. */
void *relay_start(struct relay *relay, size_t bytes, void (*empty)(void *ctx, void *buffer), void *ctx);
void *relay_pass(struct relay *relay);
/* Pass the last, and wait until all are empty. */
void relay_finish(struct relay *relay);

#endif /* KSLED_VIEW_RELAY_H */
