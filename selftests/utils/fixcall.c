// SPDX-License-Identifier: GPL-2.0
/* Drive the fixture module from a script. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/fixture.h"

#define MAX_THREADS	1000

static const char *name;
static long arg;
static __u64 count = 1;

static void *call_in_thread(void *unused)
{
	fixture_run(name, arg, count);
	return NULL;
}

static void call_in_threads(int nr_threads)
{
	static pthread_t threads[MAX_THREADS];
	int i;

	for (i = 0; i < nr_threads; i++)
		if (i == MAX_THREADS || pthread_create(&threads[i], NULL, call_in_thread, NULL))
			errx(1, "cannot start thread %d", i);
	while (i--)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	struct fix_sources made;
	struct fix_call call;

	if (argc < 3 || argc > 5)
		errx(2, "usage: fixcall FUNCTION ARGUMENT [COUNT [THREADS]] | sources CONTEXTS | unwinding 0|1");
	name = argv[1];
	arg = strtol(argv[2], NULL, 0);
	if (argc > 3)
		count = strtoull(argv[3], NULL, 0);

	if (!strcmp(name, "sources")) {
		made = fixture_sources(arg, 4000);
		printf("%llu %llu %llu\n", made.softirq, made.hardirq, made.nmi);
	} else if (!strcmp(name, "unwinding")) {
		made = fixture_sources(arg ? FIX_SOURCE_NMI | FIX_SOURCE_UNWIND : 0, 4000);
		printf("%llu %llu %llu\n", made.unwound, made.unwound_in_stub, made.unwind_failed);
	} else if (argc == 5) {
		call_in_threads(atoi(argv[4]));
	} else {
		call = fixture_run(name, arg, count);
		printf("%lld %llu\n", call.result, call.cycles);
	}
	return 0;
}
