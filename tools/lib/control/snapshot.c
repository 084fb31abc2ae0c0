// SPDX-License-Identifier: GPL-2.0
/* The snapshots that save the calls that fire a recording's triggers. */
#include <stdio.h>

#include "control/recording.h"
#include "file/trace.h"

static const struct ksled_func *find_func(const struct ksled_device *device, u32 id)
{
	const struct ksled_func *func = NULL;

	for (size_t i = 0; !func && i < device->nr_loads; i++) {
		const struct mod *mod = device->loads[i].mod;

		func = ksled_mod_func(&mod->pub, id - mod->first_func);
	}
	return func;
}

/* As ksled__cutter_get(). */
static int get_cut(struct ksled_recording *rec, enum cut_kind kind, struct cut *cut)
{
	int ret;

	*cut = (struct cut){};
	ret = ksled__session_census(&rec->session, rec->config.options) ?:
	      ksled__cutter_get(rec->cutter, kind, cut);
	cut->flight.options = rec->config.options;
	rec->info.fired += cut->fired + cut->passed_over;
	if (ret <= 0)
		return ret;

	rec->info.untracked = cut->untracked;
	rec->info.lost = 0;
	for (u32 cpu = 0; cpu < cut->flight.nr_cpus; cpu++)
		rec->info.lost += cut->flight.windows[cpu].end.lost - cut->flight.windows[cpu].start.lost;
	return 1;
}

static void describe(struct ksled_recording *rec, const struct cut *cut, const struct clocks *clocks)
{
	const struct ksled_firing *slowest = cut->slowest;
	u64 tsc = slowest ? slowest->exit_tsc : cut->tsc;
	u32 khz = rec->info.tsc_khz;

	rec->snapshot = (struct ksled_snapshot) {
		.fired = cut->fired,
		.marked = cut->flight.nr_firings,
		.lost = rec->info.lost,
		.realtime_ns = ksled__clocks_time(clocks, khz, KSLED_CLOCK_REALTIME, tsc),
		.dmesg_ns = ksled__clocks_time(clocks, khz, KSLED_CLOCK_DMESG, tsc),
	};
	if (!slowest)
		return;
	rec->snapshot.func = find_func(rec->session.device, slowest->function);
	rec->snapshot.cause = slowest->cause;
	rec->snapshot.cycles = firing_cycles(slowest);
	rec->snapshot.retval = slowest->value;
}

/* Each snapshot gets all the samples of the clocks that the kernel has kept. */
static int write_cut(struct ksled_recording *rec, const struct cut *cut, const char *path)
{
	struct clocks clocks = {};
	int err;

	ksled__writer_free(rec->saved);
	rec->saved = NULL;
	err = ksled__writer_copy(rec->writer, path, &rec->saved) ?:
	      ksled__clocks_store(&clocks, rec->session.device->fd, true, rec->saved);
	if (!err)
		describe(rec, cut, &clocks);
	free(clocks.samples);
	return err ?: ksled__flight_write(&cut->flight, rec->saved);
}

/* Returns 1 if it saved one, else 0. */
static int save(struct ksled_recording *rec, enum cut_kind kind, const char *path)
{
	struct cut cut;
	int ret, err;

	if (!(rec->config.options & KSLED_OPT_OVERWRITE))
		return fail(EINVAL, "only overwriting rings have snapshots");
	if (!rec->cutter)
		return fail(EINVAL, "the recording has stopped");
	ret = get_cut(rec, kind, &cut);
	if (ret <= 0)
		return ksled__cutter_put(rec->cutter, &cut, false) ?: ret;

	err = write_cut(rec, &cut, path);
	return ksled__cutter_put(rec->cutter, &cut, err) ?: err ?:
	       ksled__writer_pack(rec->saved, &rec->snapshot.calls) ?:
	       ksled__writer_commit(rec->saved, &rec->snapshot.file_bytes) ?: 1;
}

int ksled_recording_snapshot(struct ksled_recording *rec, const char *path,
			     const struct ksled_snapshot **snapshot)
{
	int ret = save(rec, CUT_ALWAYS, path);

	*snapshot = &rec->snapshot;
	return ret < 0 ? ret : 0;
}

int ksled_recording_snapshot_open(struct ksled_recording *rec, const struct ksled_snapshot **snapshot,
				  struct ksled_trace **trace)
{
	char self[32];
	int err;

	if (!(rec->config.options & KSLED_OPT_MEMORY))
		return fail(EINVAL, "only a recording in memory has snapshots with no file");
	err = ksled_recording_snapshot(rec, rec->config.path, snapshot);
	if (err)
		return err;
	snprintf(self, sizeof(self), "/proc/self/fd/%d", ksled__writer_fd(rec->saved));
	return ksled__trace_open_as(self, rec->config.path, trace);
}

int ksled_recording_snapshot_slowest(struct ksled_recording *rec, const char *path,
				     const struct ksled_snapshot **snapshot)
{
	*snapshot = &rec->snapshot;
	return save(rec, CUT_IF_SLOWEST, path);
}

int ksled__snapshot_last(struct ksled_recording *rec)
{
	struct cut cut;
	int ret = get_cut(rec, CUT_LAST, &cut);

	rec->info.fired_at_end = cut.fired;
	if (ret > 0)
		ret = ksled__flight_write(&cut.flight, rec->writer);
	return ksled__cutter_put(rec->cutter, &cut, false) ?: ret;
}
