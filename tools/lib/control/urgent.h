/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_URGENT_H
#define KSLED_LIB_URGENT_H

#include <pthread.h>

/* Start a thread that takes no signals, and has real-time priority if it may. */
int ksled__urgent_create(pthread_t *thread, const char *name, void *(*run)(void *), void *arg);

#endif /* KSLED_LIB_URGENT_H */
