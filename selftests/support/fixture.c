// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fixture.h"
#include "machine.h"
#include "rig.h"

/* The device is not kept open, so that a test can unload the module. */
static void fixture_ioctl(unsigned long cmd, void *arg, const char *what)
{
	int fd = open(FIX_PATH, O_RDWR | O_CLOEXEC);

	if (fd < 0 || ioctl(fd, cmd, arg))
		err(1, "%s: %s", FIX_PATH, what);
	close(fd);
}

struct fix_call fixture_run(const char *name, long arg, __u64 count)
{
	struct fix_call call = { .arg = arg, .count = count };

	snprintf(call.name, sizeof(call.name), "%s", name);
	fixture_ioctl(FIX_IOC_CALL, &call, name);
	return call;
}

long fixture_call(const char *name, long arg)
{
	return fixture_run(name, arg, 1).result;
}

struct fix_sources fixture_sources(__u32 contexts, __u32 period_us)
{
	struct fix_sources sources = { .contexts = contexts, .period_us = period_us };

	fixture_ioctl(FIX_IOC_SOURCES, &sources, "sources");
	return sources;
}

static void *load_thread(void *data)
{
	struct load *load = data;
	long result;

	do {
		if (load->reader)
			rig_wait_for_room(load->reader);
		result = fixture_run(load->name, load->arg, load->burst).result;
		if (result != load->result)
			errx(1, "%s returned %ld, not %ld", load->name, result, load->result);
		__atomic_add_fetch(&load->calls, load->burst, __ATOMIC_RELAXED);
		usleep(load->pause_us);
	} while (!__atomic_load_n(&load->stop, __ATOMIC_RELAXED));
	return NULL;
}

void load_start(struct load *load)
{
	int i, most = sizeof(load->threads) / sizeof(*load->threads);

	load->nr_threads = machine_cpus() < most ? machine_cpus() : most;
	for (i = 0; i < load->nr_threads; i++)
		if (pthread_create(&load->threads[i], NULL, load_thread, load))
			errx(1, "cannot start the load");
}

void load_stop(struct load *load)
{
	__atomic_store_n(&load->stop, true, __ATOMIC_RELAXED);
	while (load->nr_threads)
		pthread_join(load->threads[--load->nr_threads], NULL);
}
