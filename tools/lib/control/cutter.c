// SPDX-License-Identifier: GPL-2.0
/*
 * Cutting overwriting rings into snapshots.
 *
 * The kernel holds the rings from a firing until they are copied, and drops events
 * if that takes too long. The program may be busy for long: it writes the snapshot
 * before, perhaps to the very disk that has stalled. So a thread copies the rings
 * to memory at each firing, adding to the next cut until the program takes that.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "control/cutter.h"
#include "control/urgent.h"

/* Rings that take more of memory than this share are not copied at all. */
#define RINGS_SHARE	8
/* The thread leaves the rings held once the next cut takes this share. */
#define CUT_SHARE	16
/* It rests for this long after each copy, however often triggers fire. */
#define REST_MS		5

/**
 * struct cutter - the cuts of one recording
 * @rings: Its rings.
 * @device: Its file.
 * @due: An eventfd that is readable while @next has firings.
 * @quit: One that ends the thread.
 * @thread: Copies the rings at each firing, once it is started.
 * @memory_bytes: The machine's.
 * @lock: Covers the members below, and the kernel's cut.
 * @next: What has been taken for the next snapshot so far. It may be all zeros.
 * @places: Where that starts in each ring.
 * @release: What the kernel is told after each cut.
 * @firings: Where the kernel puts them.
 */
struct cutter {
	const struct rings *rings;
	int device;
	int due;
	int quit;
	struct urgent thread;
	u64 memory_bytes;
	pthread_mutex_t lock;
	struct cut next;
	struct ring_place *places;
	struct ksled_release release;
	struct ksled_firing firings[KSLED_MAX_FIRINGS];
};

static bool rings_fit(const struct cutter *cutter)
{
	return cutter->rings->nr_cpus * cutter->rings->nr_slots * sizeof(struct ksled_record) <=
	       cutter->memory_bytes / RINGS_SHARE;
}

static int get_stats(const struct cutter *cutter, u32 cpu, struct ksled_stats *stats)
{
	return ksled__ring_stats(cutter->device, cpu, stats);
}

static void cut_uninit(struct cut *cut)
{
	for (u32 cpu = 0; cpu < cut->flight.nr_cpus; cpu++)
		ksled__window_uninit(&cut->flight.windows[cpu]);
	free(cut->flight.windows);
	free(cut->flight.firings);
	*cut = (struct cut){};
}

static int cut_init(struct cut *cut, const struct rings *rings)
{
	struct flight *flight = &cut->flight;

	flight->windows = calloc(rings->nr_cpus, sizeof(*flight->windows));
	flight->firings = calloc(KSLED_MAX_FIRINGS, sizeof(*flight->firings));
	if (!flight->windows || !flight->firings) {
		cut_uninit(cut);
		return fail_nomem();
	}
	flight->nr_cpus = rings->nr_cpus;
	cut->begun_tsc = UINT64_MAX;
	return 0;
}

/* As in the kernel's list, the last place is for the slowest of those that find no other. */
static void cut_add_firing(struct cut *cut, const struct ksled_firing *firing)
{
	struct flight *flight = &cut->flight;
	bool slowest = !cut->slowest || firing_cycles(firing) > firing_cycles(cut->slowest);
	struct ksled_firing *place;

	/* Another CPU's clock may be ahead. */
	cut->tsc = max_u64(cut->tsc, firing->trigger_tsc);
	if (flight->nr_firings < KSLED_MAX_FIRINGS) {
		place = &flight->firings[flight->nr_firings++];
	} else {
		place = &flight->firings[KSLED_MAX_FIRINGS - 1];
		if (firing_cycles(firing) <= firing_cycles(place))
			return;
	}
	*place = *firing;
	if (slowest)
		cut->slowest = place;
}

/* Add the kernel's firings to the next cut. It holds the rings until release_rings(). */
static int take_firings(struct cutter *cutter, bool copy)
{
	struct ksled_cut head = {
		.flags = copy ? 0 : KSLED_CUT_FREEZE,
		.element_bytes = sizeof(*cutter->firings),
		.count = ARRAY_SIZE(cutter->firings),
		.firings = (uintptr_t)cutter->firings,
	};
	struct cut *cut = &cutter->next;
	int err = cut->flight.windows ? 0 : cut_init(cut, cutter->rings);

	if (err)
		return err;
	if (ioctl(cutter->device, KSLED_IOC_CUT, &head))
		return fail_errno("cannot hold the rings for a snapshot");

	cut->holds_rings = true;
	cut->tsc = head.tsc;
	cut->fired += head.fired;
	cut->passed_over += head.passed_over;
	if (head.fired)
		cut->begun_tsc = min_u64(cut->begun_tsc, head.begun_tsc);
	for (u32 i = 0; i < head.count; i++)
		cut_add_firing(cut, &cutter->firings[i]);
	return 0;
}

static int release_rings(struct cutter *cutter, struct cut *cut)
{
	cut->holds_rings = false;
	if (ioctl(cutter->device, KSLED_IOC_RELEASE, &cutter->release))
		return fail_errno("cannot release the rings");
	return 0;
}

/* Add to the next cut what it lacks of each ring. With @copy they are then released. */
static int take_rings(struct cutter *cutter, bool copy)
{
	struct cut *cut = &cutter->next;

	cut->untracked = 0;
	for (u32 cpu = 0; cpu < cutter->rings->nr_cpus; cpu++) {
		struct window *w = &cut->flight.windows[cpu];
		struct ksled_stats stats;
		int err;

		err = get_stats(cutter, cpu, &stats) ?:
		      ksled__window_take(w, cutter->rings, &stats, cutter->places[cpu], cut->begun_tsc,
					 copy) ?:
		      get_stats(cutter, cpu, &stats);
		if (err) {
			ksled__window_keep(w, INT64_MAX, 0);
			return err;
		}
		/* A writer that was past its check at the freeze opens one more segment. */
		if (!copy && stats.flags & KSLED_STATS_RUNNING)
			stats.head += SEGMENT;
		ksled__window_keep(w, stats.head, cut->tsc);
		cut->untracked += stats.untracked;
	}
	cutter->release.saved_tsc = cut->tsc;
	return copy ? release_rings(cutter, cut) : 0;
}

static bool has_room(const struct cutter *cutter)
{
	const struct flight *flight = &cutter->next.flight;
	u64 segments = 0;

	for (u32 cpu = 0; cpu < flight->nr_cpus; cpu++)
		segments += flight->windows[cpu].nr_segments;
	return segments * SEGMENT * sizeof(struct ksled_record) < cutter->memory_bytes / CUT_SHARE;
}

static int kernel_has_firings(const struct cutter *cutter)
{
	struct ksled_stats stats;

	return get_stats(cutter, 0, &stats) ?: !!(stats.flags & KSLED_STATS_FIRED);
}

/* After a failure the rings stay held, and the program's own cut meets it again and tells of it. */
static void *cutter_run(void *arg)
{
	struct cutter *cutter = arg;
	struct pollfd fds[] = { { cutter->quit, POLLIN }, { cutter->device, POLLPRI } };

	do {
		poll(fds, ARRAY_SIZE(fds), -1);
		pthread_mutex_lock(&cutter->lock);
		if (kernel_has_firings(cutter) > 0 && has_room(cutter) && !take_firings(cutter, true)) {
			take_rings(cutter, true);
			eventfd_write(cutter->due, 1);
		}
		pthread_mutex_unlock(&cutter->lock);
	} while (poll(fds, 1, REST_MS) <= 0);
	return NULL;
}

int ksled__cutter_new(int device, const struct rings *rings, struct cutter **result)
{
	struct cutter *cutter = calloc(1, sizeof(*cutter));
	pthread_mutexattr_t attr;
	int err = 0;

	if (!cutter)
		return fail_nomem();
	cutter->rings = rings;
	cutter->memory_bytes = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&cutter->lock, &attr);
	pthread_mutexattr_destroy(&attr);

	cutter->device = fcntl(device, F_DUPFD_CLOEXEC, 0);
	cutter->due = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	cutter->quit = eventfd(0, EFD_CLOEXEC);
	if (cutter->device < 0 || cutter->due < 0 || cutter->quit < 0)
		err = fail_errno("cannot prepare for snapshots");
	cutter->places = calloc(rings->nr_cpus, sizeof(*cutter->places));
	err = err ?: cutter->places ? 0 : fail_nomem();
	if (err)
		ksled__cutter_free(cutter);
	else
		*result = cutter;
	return err;
}

void ksled__cutter_free(struct cutter *cutter)
{
	if (!cutter)
		return;
	eventfd_write(cutter->quit, 1);
	ksled__urgent_join(&cutter->thread);
	if (cutter->device >= 0)
		close(cutter->device);
	if (cutter->due >= 0)
		close(cutter->due);
	if (cutter->quit >= 0)
		close(cutter->quit);
	pthread_mutex_destroy(&cutter->lock);
	cut_uninit(&cutter->next);
	free(cutter->places);
	free(cutter);
}

int ksled__cutter_start(struct cutter *cutter)
{
	if (cutter->thread.started || !rings_fit(cutter))
		return 0;
	return ksled__urgent_start(&cutter->thread, CUTTER_NAME, NULL, cutter_run, cutter);
}

int ksled__cutter_fd(const struct cutter *cutter)
{
	return cutter->due;
}

int ksled__cutter_is_due(struct cutter *cutter)
{
	int ret;

	pthread_mutex_lock(&cutter->lock);
	ret = cutter->next.fired ? 1 : kernel_has_firings(cutter);
	pthread_mutex_unlock(&cutter->lock);
	return ret;
}

/* Returns false if the next cut has no call above the floor. */
static bool raise_floor(struct cutter *cutter)
{
	const struct ksled_firing *slowest = cutter->next.slowest;
	/* To the kernel a floor of 0 is none. */
	u64 cycles = slowest ? max_u64(firing_cycles(slowest), 1) : 0;

	if (cycles <= cutter->release.floor_cycles)
		return false;
	cutter->release.floor_cycles = cycles;
	return true;
}

static int finish_next(struct cutter *cutter, enum cut_kind kind)
{
	bool copy = kind != CUT_LAST && rings_fit(cutter);
	struct cut *cut = &cutter->next;
	int err = take_firings(cutter, copy);

	if (err || (kind == CUT_IF_SLOWEST && !raise_floor(cutter)))
		return err ?: release_rings(cutter, cut);
	err = take_rings(cutter, copy);
	if (err)
		return err;

	for (u32 cpu = 0; cpu < cut->flight.nr_cpus; cpu++) {
		struct window *w = &cut->flight.windows[cpu];

		ksled__window_trim(w, cutter->places[cpu], cut->begun_tsc,
				   kind == CUT_LAST ? INT64_MAX : cut->tsc);
		cutter->places[cpu] = w->end;
	}
	return 1;
}

int ksled__cutter_get(struct cutter *cutter, enum cut_kind kind, struct cut *cut)
{
	eventfd_t ignored;
	int ret;

	*cut = (struct cut){};
	pthread_mutex_lock(&cutter->lock);
	ret = finish_next(cutter, kind);
	/* After a failure, what has been taken waits for another try. */
	if (ret >= 0) {
		*cut = cutter->next;
		cutter->next = (struct cut){};
		eventfd_read(cutter->due, &ignored);
	}
	pthread_mutex_unlock(&cutter->lock);
	return ret;
}

int ksled__cutter_put(struct cutter *cutter, struct cut *cut, bool unsaved)
{
	int err;

	pthread_mutex_lock(&cutter->lock);
	err = cut->holds_rings ? release_rings(cutter, cut) : 0;
	for (u32 cpu = 0; unsaved && cpu < cut->flight.nr_cpus; cpu++)
		cutter->places[cpu] = cut->flight.windows[cpu].from;
	pthread_mutex_unlock(&cutter->lock);
	cut_uninit(cut);
	return err;
}
