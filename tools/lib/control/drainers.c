// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that drain the rings.
 *
 * Each has a few rings of one NUMA node, and runs on that node. It encodes in
 * memory of its own, and shares nothing with the others but the end of the file.
 */
#include <fcntl.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "control/drainers.h"
#include "control/numa.h"
#include "control/urgent.h"

/* Even a ring that fills slowly is drained this often, so SIGKILL loses no more. */
#define WAIT_MS		1000
/* The kernel cannot be waited for while its rings are stopped, so it is asked this often. */
#define STOPPED_US	500

struct drainer {
	struct drainers *all;
	struct writer *writer;
	struct clocks *clocks;	/* if it is the one that stores their samples */
	struct urgent thread;
	int err;
	char *message;		/* of @err, since ksled_error() is each thread's own */
	u32 nr_cpus;
	u32 cpus[DRAINER_RINGS];
};

struct drainers {
	struct rings *rings;
	int device;		/* a descriptor of our own */
	int failed;		/* an eventfd */
	sem_t ready;		/* a thread has been left out of the recording */
	sem_t go;		/* until then, no thread drains or exits */
	bool finishing;
	u32 count;
	struct drainer list[];
};

static int drain_each(struct drainer *drainer)
{
	if (drainer->clocks) {
		int err = ksled__clocks_store(drainer->clocks, drainer->all->device, false,
					      drainer->writer);

		if (err)
			return err;
	}
	for (u32 i = 0; i < drainer->nr_cpus; i++) {
		ssize_t ret = ksled__ring_drain(drainer->all->rings, drainer->cpus[i],
						drainer->writer);

		if (ret < 0)
			return (int)ret;
	}
	return 0;
}

static int drain_until_stopped(struct drainer *drainer)
{
	struct ksled_wait wait = {
		.count = drainer->nr_cpus,
		.timeout_ms = WAIT_MS,
		.cpus = (uintptr_t)drainer->cpus,
	};
	int err = 0;

	while (!err && !__atomic_load_n(&drainer->all->finishing, __ATOMIC_RELAXED)) {
		if (!ioctl(drainer->all->device, KSLED_IOC_WAIT, &wait) || errno == ETIMEDOUT)
			err = drain_each(drainer);
		else if (errno == ESHUTDOWN)
			usleep(STOPPED_US);
		else if (errno != EINTR)
			err = fail_errno("cannot wait for events");
	}
	return err;
}

static void *drainer_run(void *arg)
{
	struct drainer *drainer = arg;

	/* The trace may be written to the very file system that is traced. */
	if (ioctl(drainer->all->device, KSLED_IOC_LEAVE_OUT, 0) && errno == ENOMEM)
		drainer->err = fail_nomem();
	sem_post(&drainer->all->ready);
	while (sem_wait(&drainer->all->go))
		;
	drainer->err = drainer->err ?: drain_until_stopped(drainer);
	if (drainer->err) {
		drainer->message = strdup(ksled_error());
		eventfd_write(drainer->all->failed, 1);
	}
	return NULL;
}

static int drainer_create(struct drainer *drainer, const int *nodes, struct writer *writer)
{
	struct cpus cpus;
	bool local = ksled__node_cpus(nodes, drainer->all->rings->nr_cpus, nodes[*drainer->cpus], &cpus);
	int err = ksled__writer_share(writer, &drainer->writer);

	err = err ?: ksled__urgent_start(&drainer->thread, DRAINER_NAME, local ? &cpus : NULL,
					 drainer_run, drainer);
	while (!err && sem_wait(&drainer->all->ready))
		;
	return err;
}

/* Give @cpu's ring to the last drainer of its node if that has room, or else to a new one. */
static void assign(struct drainers *all, const int *nodes, u32 cpu)
{
	u32 i = all->count;
	struct drainer *drainer;

	while (i && nodes[*all->list[i - 1].cpus] != nodes[cpu])
		i--;
	if (!i || all->list[i - 1].nr_cpus == DRAINER_RINGS)
		i = ++all->count;

	drainer = &all->list[i - 1];
	drainer->all = all;
	drainer->cpus[drainer->nr_cpus++] = cpu;
}

int ksled__drainers_new(int device, struct rings *rings, const int *nodes, struct writer *writer,
			struct drainers **result)
{
	struct drainers *all = calloc(1, sizeof(*all) + rings->nr_cpus * sizeof(*all->list));
	int err = 0;

	if (!all)
		return fail_nomem();
	all->rings = rings;
	sem_init(&all->ready, 0, 0);
	sem_init(&all->go, 0, 0);
	all->device = fcntl(device, F_DUPFD_CLOEXEC, 0);
	all->failed = eventfd(0, EFD_CLOEXEC);
	if (all->device < 0 || all->failed < 0)
		err = fail_errno("cannot prepare to drain the rings");

	for (u32 cpu = 0; cpu < rings->nr_cpus; cpu++)
		assign(all, nodes, cpu);
	for (u32 i = 0; !err && i < all->count; i++)
		err = drainer_create(&all->list[i], nodes, writer);
	if (err)
		return ksled__drainers_finish(all) ?: err;
	*result = all;
	return 0;
}

void ksled__drainers_store_clocks(struct drainers *all, struct clocks *clocks)
{
	all->list[0].clocks = clocks;
}

void ksled__drainers_start(struct drainers *all)
{
	for (u32 i = 0; i < all->count; i++)
		sem_post(&all->go);
}

int ksled__drainers_fd(const struct drainers *all)
{
	return all->failed;
}

int ksled__drainers_finish(struct drainers *all)
{
	int err = 0;

	if (!all)
		return 0;
	__atomic_store_n(&all->finishing, true, __ATOMIC_RELAXED);
	ioctl(all->device, KSLED_IOC_STOP, 0);
	ksled__drainers_start(all);

	for (struct drainer *drainer = all->list; drainer < all->list + all->count; drainer++) {
		ksled__urgent_join(&drainer->thread);
		if (!err && drainer->err)
			err = fail(-drainer->err, "%s", drainer->message ?: "out of memory");
		ksled__writer_free(drainer->writer);
		free(drainer->message);
	}
	if (all->device >= 0)
		close(all->device);
	if (all->failed >= 0)
		close(all->failed);
	sem_destroy(&all->ready);
	sem_destroy(&all->go);
	free(all);
	return err;
}
