/* SPDX-License-Identifier: GPL-2.0 */
/* Make the fixture module, ksled_fix, call its functions. */
#ifndef _SUPPORT_FIXTURE_H
#define _SUPPORT_FIXTURE_H

#include <pthread.h>
#include <stdbool.h>

#include "../modules/fix_abi.h"

struct fix_call fixture_run(const char *name, long arg, __u64 count);
long fixture_call(const char *name, long arg);
struct fix_sources fixture_sources(__u32 contexts, __u32 period_us);

struct rig;

/* A thread for each CPU that calls one function, and checks its result. */
struct load {
	const char *name;
	long arg, result;
	__u64 burst;		/* calls at a time */
	unsigned int pause_us;	/* between bursts */
	struct rig *reader;	/* if it is set, no burst begins while that lags behind */
	__u64 calls;		/* out, after load_stop() */
	int nr_threads;
	pthread_t threads[64];
	bool stop;
};

void load_start(struct load *load);
void load_stop(struct load *load);

#endif /* _SUPPORT_FIXTURE_H */
