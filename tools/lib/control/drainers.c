// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that drain the rings.
 *
 * Each has a few rings of one NUMA node, and runs on that node. It encodes in
 * memory of its own, and shares nothing with the others but the end of the file.
 * Each has a second thread as its relief, which a timer wakes if a pass takes long. See backlog.c.
 */
#include <fcntl.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "control/drainers.h"
#include "control/numa.h"
#include "control/urgent.h"

/* Even a ring that fills slowly is drained this often, so SIGKILL loses no more. */
#define WAIT_MS		1000
/* The kernel cannot be waited for while its rings are stopped, so it is asked this often. */
#define STOPPED_US	500
/* A busy ring of the default size fills in about 12 ms. */
#define RELIEF_NS	2000000

struct drainer {
	struct drainers *all;
	struct backlog backlog;
	struct writer *writer, *relief_writer;
	struct clocks *clocks;	/* if it is the one that stores their samples */
	struct urgent thread, relief;
	int timer;		/* wakes @relief */
	bool over;		/* @relief is to end */
	int err;
	char *message;		/* of @err, since ksled_error() is each thread's own */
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

/* An @interval_ns of 0 stops it. */
static void set_timer(struct drainer *drainer, long interval_ns)
{
	struct timespec interval = { .tv_nsec = interval_ns };

	timerfd_settime(drainer->timer, 0, &(struct itimerspec){ interval, interval }, NULL);
}

static int store_clocks(struct drainer *drainer)
{
	if (!drainer->clocks)
		return 0;
	return ksled__clocks_store(drainer->clocks, drainer->all->device, false, drainer->writer);
}

static int drain_each(struct drainer *drainer)
{
	int ret;

	ksled__backlog_begin(&drainer->backlog);
	set_timer(drainer, RELIEF_NS);
	do {
		ret = store_clocks(drainer) ?: ksled__backlog_write(&drainer->backlog, drainer->writer);
	} while (ret > 0);
	set_timer(drainer, 0);
	return ret;
}

static int drain_until_stopped(struct drainer *drainer)
{
	struct ksled_wait wait = {
		.count = drainer->backlog.nr_cpus,
		.timeout_ms = WAIT_MS,
		.cpus = (uintptr_t)drainer->backlog.cpus,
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

/* The trace may be written to the very file system that is traced. */
static void leave_out(struct drainer *drainer)
{
	if (ioctl(drainer->all->device, KSLED_IOC_LEAVE_OUT, 0) && errno == ENOMEM)
		drainer->err = -ENOMEM;
	sem_post(&drainer->all->ready);
}

static void *relief_run(void *arg)
{
	struct drainer *drainer = arg;
	u64 ticks;

	leave_out(drainer);
	while (!__atomic_load_n(&drainer->over, __ATOMIC_RELAXED)) {
		if (read(drainer->timer, &ticks, sizeof(ticks)) > 0)
			ksled__backlog_relieve(&drainer->backlog, drainer->relief_writer);
	}
	return NULL;
}

static void *drainer_run(void *arg)
{
	struct drainer *drainer = arg;

	leave_out(drainer);
	while (sem_wait(&drainer->all->go))
		;
	drainer->err = drainer->err ? fail_nomem() : drain_until_stopped(drainer);
	if (drainer->err) {
		drainer->message = strdup(ksled_error());
		eventfd_write(drainer->all->failed, 1);
	}
	return NULL;
}

static int start_thread(struct drainer *drainer, struct urgent *thread, const char *name,
			const struct cpus *cpus, void *(*run)(void *))
{
	int err = ksled__urgent_start(thread, name, cpus, run, drainer);

	while (!err && sem_wait(&drainer->all->ready))
		;
	return err;
}

static int drainer_create(struct drainer *drainer, const int *nodes, struct writer *writer)
{
	struct cpus cpus, *where = NULL;
	int err;

	if (ksled__node_cpus(nodes, drainer->all->rings->nr_cpus, nodes[*drainer->backlog.cpus], &cpus))
		where = &cpus;
	drainer->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (drainer->timer < 0)
		return fail_errno("cannot prepare to drain the rings");
	err = ksled__writer_share(writer, &drainer->writer) ?:
	      ksled__writer_share(writer, &drainer->relief_writer) ?:
	      start_thread(drainer, &drainer->thread, DRAINER_NAME, where, drainer_run) ?:
	      start_thread(drainer, &drainer->relief, RELIEF_NAME, where, relief_run);
	/* A write can also be slow because it keeps the CPU, as when it has to reclaim memory. */
	if (!err)
		ksled__urgent_raise(&drainer->relief);
	return err;
}

/* Its own thread must be about to end. */
static void drainer_destroy(struct drainer *drainer)
{
	ksled__urgent_join(&drainer->thread);
	if (drainer->timer >= 0) {
		__atomic_store_n(&drainer->over, true, __ATOMIC_RELAXED);
		timerfd_settime(drainer->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
		ksled__urgent_join(&drainer->relief);
		close(drainer->timer);
	}
	ksled__backlog_uninit(&drainer->backlog);
	ksled__writer_free(drainer->writer);
	ksled__writer_free(drainer->relief_writer);
}

/* Give @cpu's ring to the last drainer of its node if that has room, or else to a new one. */
static void assign(struct drainers *all, const int *nodes, u32 cpu)
{
	u32 i = all->count;
	struct backlog *backlog;

	while (i && nodes[*all->list[i - 1].backlog.cpus] != nodes[cpu])
		i--;
	if (!i || all->list[i - 1].backlog.nr_cpus == DRAINER_RINGS) {
		i = ++all->count;
		all->list[i - 1] = (struct drainer){ all, .timer = -1 };
		ksled__backlog_init(&all->list[i - 1].backlog, all->rings);
	}
	backlog = &all->list[i - 1].backlog;
	backlog->cpus[backlog->nr_cpus++] = cpu;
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
		drainer_destroy(drainer);
		if (!err && drainer->err)
			err = fail(-drainer->err, "%s", drainer->message ?: "out of memory");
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
