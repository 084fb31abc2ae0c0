// SPDX-License-Identifier: GPL-2.0
/* A recording's triggers, and the snapshots that save the calls that fire them. */
#include <unistd.h>

#include "flight.h"
#include "recording.h"

ASSERT_SAME(KSLED_CAUSE_SLOW, KSLED_TRIGGER_SLOW);
ASSERT_SAME(KSLED_CAUSE_ERROR32, KSLED_TRIGGER_ERROR32);
ASSERT_SAME(KSLED_CAUSE_ERROR64, KSLED_TRIGGER_ERROR64);

/**
 * struct cut - a snapshot in the making
 * @head: What the kernel says of it.
 * @flight: Its firings, and then its records.
 * @slowest: Of those firings, or NULL.
 * @running: The rings are.
 * @copied: They need not be held once their records have been taken.
 */
struct cut {
	struct ksled_cut head;
	struct flight flight;
	const struct ksled_firing *slowest;
	bool running;
	bool copied;
};

int ksled_recording_add_trigger(struct ksled_recording *rec, const struct ksled_func *func,
				uint32_t causes, uint64_t min_cycles)
{
	u32 *watched = ksled__grow(rec->watched, rec->nr_watched, sizeof(*watched));
	struct ksled_trigger trigger = { func->id, causes, min_cycles };

	if (!watched)
		return fail_nomem();
	rec->watched = watched;
	watched[rec->nr_watched++] = func->id;

	/* A load that is gone already has no calls to miss. */
	if (!ioctl(rec->session.device->fd, KSLED_IOC_ADD_TRIGGER, &trigger) || errno == ESTALE)
		return 0;
	if (errno == ENOSPC)
		return fail(ENOSPC, "no room for a trigger on %s: too many functions have one",
			    func->name);
	return fail_errno("cannot put a trigger on %s", func->name);
}

static const struct ksled_func *find_func(const struct ksled_device *device, u32 id)
{
	const struct ksled_func *func = NULL;

	for (size_t i = 0; !func && i < device->nr_loads; i++) {
		const struct mod *mod = device->loads[i].mod;

		func = ksled_mod_func(&mod->pub, id - mod->first_func);
	}
	return func;
}

static u64 firing_cycles(const struct ksled_firing *firing)
{
	return firing->exit_tsc - min_u64(firing->exit_tsc, firing->entry_tsc);
}

/* Rings may take half of memory, and a copy of those would take the rest. */
static bool copy_fits(const struct ksled_recording *rec)
{
	return (u64)rec->info.ring_bytes * rec->rings.nr_cpus <=
	       (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
}

/* Take the firings so far from the kernel, which then holds the rings until cut_release(). */
static int cut_init(struct cut *cut, struct ksled_recording *rec, bool running)
{
	struct flight *flight = &cut->flight;
	int err;

	*cut = (struct cut){ .running = running, .copied = running && copy_fits(rec) };
	if (!(rec->config.options & KSLED_OPT_OVERWRITE))
		return fail(EINVAL, "only overwriting rings have snapshots");
	if (!rec->session.device)
		return fail(EINVAL, "the recording has stopped");
	err = ksled__session_census(&rec->session, rec->config.options);
	if (err)
		return err;
	flight->options = rec->config.options;
	flight->windows = calloc(rec->rings.nr_cpus, sizeof(*flight->windows));
	flight->firings = calloc(KSLED_MAX_FIRINGS, sizeof(*flight->firings));
	if (!flight->windows || !flight->firings)
		return fail_nomem();
	flight->nr_cpus = rec->rings.nr_cpus;

	cut->head = (struct ksled_cut) {
		.flags = cut->copied ? 0 : KSLED_CUT_FREEZE,
		.element_bytes = sizeof(*flight->firings),
		.count = KSLED_MAX_FIRINGS,
		.firings = (uintptr_t)flight->firings,
	};
	if (ioctl(rec->session.device->fd, KSLED_IOC_CUT, &cut->head))
		return fail_errno("cannot hold the rings for a snapshot");
	flight->nr_firings = cut->head.count;
	rec->info.fired += cut->head.fired + cut->head.passed_over;

	for (const struct ksled_firing *f = flight->firings; f < flight->firings + cut->head.count; f++) {
		if (!cut->slowest || firing_cycles(f) > firing_cycles(cut->slowest))
			cut->slowest = f;
		/* Another CPU's clock may be ahead. */
		cut->head.tsc = max_u64(cut->head.tsc, f->trigger_tsc);
	}
	return 0;
}

static void cut_uninit(struct cut *cut)
{
	for (u32 cpu = 0; cpu < cut->flight.nr_cpus; cpu++)
		ksled__window_uninit(&cut->flight.windows[cpu]);
	free(cut->flight.windows);
	free(cut->flight.firings);
}

/* Returns @err if there has been one. */
static int cut_release(struct ksled_recording *rec, int err)
{
	if (ioctl(rec->session.device->fd, KSLED_IOC_RELEASE, &rec->release) && !err)
		return fail_errno("cannot release the rings");
	return err;
}

static int cut_take_rings(struct cut *cut, struct ksled_recording *rec)
{
	u64 since = cut->slowest ? cut->head.begun_tsc : UINT64_MAX;
	u64 until = cut->running ? cut->head.tsc : INT64_MAX;
	/* A writer that was past its check at the freeze opens one more block. */
	u64 margin = cut->running && !cut->copied ? BLOCK : 0;

	rec->info.untracked = 0;
	for (u32 cpu = 0; cpu < rec->rings.nr_cpus; cpu++) {
		struct window *w = &cut->flight.windows[cpu];
		struct ksled_stats stats;
		int err;

		err = ksled__recording_get_stats(rec, cpu, &stats) ?:
		      ksled__window_take(w, &rec->rings, &stats, rec->places[cpu], since, cut->copied) ?:
		      ksled__recording_get_stats(rec, cpu, &stats);
		if (err)
			return err;
		ksled__window_trim(w, stats.head + margin, since, until);
		rec->info.untracked += stats.untracked;
	}
	return 0;
}

static int cut_write(const struct cut *cut, struct ksled_recording *rec, struct writer *writer)
{
	int err = ksled__flight_write(&cut->flight, writer);

	if (err)
		return err;
	rec->info.lost = 0;
	for (u32 cpu = 0; cpu < rec->rings.nr_cpus; cpu++) {
		const struct window *w = &cut->flight.windows[cpu];

		rec->info.lost += w->end.lost - w->start.lost;
		rec->places[cpu] = w->end;
	}
	return 0;
}

static void describe(struct ksled_recording *rec, const struct cut *cut)
{
	const struct ksled_firing *slowest = cut->slowest;

	rec->snapshot = (struct ksled_snapshot) {
		.fired = cut->head.fired,
		.marked = cut->head.count,
		.lost = rec->info.lost,
	};
	if (!slowest)
		return;
	rec->snapshot.func = find_func(rec->session.device, slowest->function);
	rec->snapshot.cause = slowest->cause;
	rec->snapshot.cycles = firing_cycles(slowest);
	rec->snapshot.retval = slowest->value;
}

/* The file is not touched while the rings are held: it may be on the very disk that is slow. */
static int cut_save(struct cut *cut, struct ksled_recording *rec, const char *path)
{
	int err = cut_take_rings(cut, rec);

	rec->release.saved_tsc = cut->head.tsc;
	if (cut->copied)
		err = cut_release(rec, err);
	ksled__writer_free(rec->saved);
	rec->saved = NULL;
	err = err ?: ksled__writer_copy(rec->writer, path, &rec->saved);
	err = err ?: cut_write(cut, rec, rec->saved);
	if (!cut->copied)
		err = cut_release(rec, err);
	if (err)
		return err;

	describe(rec, cut);
	return ksled__writer_pack(rec->saved, &rec->snapshot.calls) ?:
	       ksled__writer_commit(rec->saved, &rec->snapshot.file_bytes);
}

int ksled_recording_snapshot(struct ksled_recording *rec, const char *path,
			     const struct ksled_snapshot **snapshot)
{
	struct cut cut;
	int err = cut_init(&cut, rec, true) ?: cut_save(&cut, rec, path);

	cut_uninit(&cut);
	*snapshot = &rec->snapshot;
	return err;
}

int ksled_recording_snapshot_slowest(struct ksled_recording *rec, const char *path,
				     const struct ksled_snapshot **snapshot)
{
	struct cut cut;
	int ret = cut_init(&cut, rec, true);
	/* To the kernel a floor of 0 is none. */
	u64 cycles = cut.slowest ? max_u64(firing_cycles(cut.slowest), 1) : 0;

	if (!ret && cycles > rec->release.floor_cycles) {
		rec->release.floor_cycles = cycles;
		ret = cut_save(&cut, rec, path) ?: 1;
	} else if (!ret) {
		ret = cut_release(rec, 0);
	}
	cut_uninit(&cut);
	*snapshot = &rec->snapshot;
	return ret;
}

int ksled__snapshot_last(struct ksled_recording *rec)
{
	struct cut cut;
	int err = cut_init(&cut, rec, false) ?: cut_take_rings(&cut, rec) ?:
		  cut_write(&cut, rec, rec->writer);

	rec->info.fired_at_end = cut.head.fired;
	cut_uninit(&cut);
	return err;
}
