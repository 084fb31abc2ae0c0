// SPDX-License-Identifier: GPL-2.0
/* A recording's triggers, and the snapshots that save the calls that fire them. */
#include "recording.h"

ASSERT_SAME(KSLED_CAUSE_SLOW, KSLED_TRIGGER_SLOW);
ASSERT_SAME(KSLED_CAUSE_ERROR32, KSLED_TRIGGER_ERROR32);
ASSERT_SAME(KSLED_CAUSE_ERROR64, KSLED_TRIGGER_ERROR64);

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

int ksled_recording_snapshot(struct ksled_recording *rec, const char *path,
			     const struct ksled_snapshot **snapshot)
{
	struct firing firing = {};
	int err;

	if (!(rec->config.options & KSLED_OPT_OVERWRITE))
		return fail(EINVAL, "only overwriting rings have snapshots");
	ksled__writer_free(rec->saved);
	rec->saved = NULL;

	/* Nothing is recorded meanwhile, so compression waits. */
	err = ksled__session_stop(&rec->session);
	err = err ?: ksled__writer_copy(rec->writer, path, &rec->saved);
	err = err ?: ksled__recording_finish_rings(rec, rec->saved, &firing);
	if (ioctl(rec->session.device->fd, KSLED_IOC_START, 0) && !err)
		err = fail_errno("cannot go on recording");
	if (err)
		return err;

	rec->snapshot = (struct ksled_snapshot) {
		.func = find_func(rec->session.device, firing.func),
		.cause = firing.fired.cause,
		.cycles = firing.tsc - firing.fired.entry_tsc,
		.retval = firing.fired.value,
	};
	*snapshot = &rec->snapshot;
	return ksled__writer_pack(rec->saved, &rec->snapshot.calls) ?:
	       ksled__writer_commit(rec->saved, &rec->snapshot.file_bytes);
}
