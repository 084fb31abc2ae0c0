// SPDX-License-Identifier: GPL-2.0
/* A recording: patch each load of the attached modules, and drain to a file. */
#include <search.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "control/numa.h"
#include "control/recording.h"
#include "control/tables.h"

ASSERT_SAME(KSLED_OPT_RETVAL, KSLED_RECORD_RETVAL);
ASSERT_SAME(KSLED_OPT_ARGS, KSLED_RECORD_ARGS);
ASSERT_SAME(KSLED_OPT_IRQS, KSLED_RECORD_IRQS);
ASSERT_SAME(KSLED_OPT_OVERWRITE, KSLED_RECORD_OVERWRITE);
ASSERT_SAME(KSLED_OPT_PANIC_DUMP, KSLED_RECORD_PANIC_DUMP);
ASSERT_SAME(KSLED_OPT_TASKS, KSLED_RECORD_FILTER);
ASSERT_SAME(KSLED_OPT_RDTSC, KSLED_RECORD_RDTSC);
ASSERT_SAME(KSLED_OPT_NOT_SELF, KSLED_RECORD_NOT_SELF);
ASSERT_SAME(KSLED_OPT_CENSUS, KSLED_RECORD_CENSUS);
ASSERT_SAME(KSLED_OPT_UNDER, KSLED_RECORD_UNDER);
ASSERT_SAME(KSLED_OPT_EXACT, KSLED_RECORD_EXACT);
ASSERT_SAME(KSLED_OPT_WAKEUPS, KSLED_RECORD_WAKEUPS);
ASSERT_SAME(KSLED_OPT_LOG, KSLED_RECORD_LOG);
ASSERT_SAME(KSLED_OPT_ERRORS, KSLED_RECORD_ERRORS);
ASSERT_SAME(KSLED_DEPTH_MAX, KSLED_MAX_DEPTH);

/* The kernel knows nothing of these. */
#define OWN_OPTIONS	(KSLED_OPT_CALLEES | KSLED_OPT_WHEN | KSLED_OPT_MEMORY)

static int start_file(struct ksled_recording *rec)
{
	const struct ksled_info *device = &rec->session.device->info;
	struct file_info info = {
		.nr_cpus = device->nr_cpus,
		.tsc_khz = device->tsc_khz,
		.ring_bytes = rec->info.ring_bytes,
		.options = rec->config.options,
		.flags = device->flags,
		.start_time = time(NULL),
		.depth = rec->config.depth,
		.has_kernel = ksled__device_kernel(rec->session.device) ||
			      rec->config.options & KSLED_OPT_CALLEES,
	};
	struct ksled_cost cost = {};
	struct utsname uts;

	if (ioctl(rec->session.device->fd, KSLED_IOC_CALIBRATE, &cost) && errno != ENOTTY)
		return fail_errno("cannot measure the recorder's cost");
	info.inside_millicycles = cost.inside_millicycles;
	info.call_millicycles = cost.call_millicycles;
	info.before_cycles = cost.before_cycles;
	info.after_cycles = cost.after_cycles;
	uname(&uts);
	memcpy(info.kernel, uts.release, sizeof(info.kernel));

	return ksled__writer_open(rec->config.path, rec->config.options & KSLED_OPT_MEMORY ? IN_MEMORY :
				  (int)rec->config.fd, &info, rec->config.command ?: "", &rec->writer);
}

static int call_hook(struct ksled_recording *rec, int (*hook)(void *, const struct ksled_mod *),
		     const struct ksled_mod *mod)
{
	int ret = hook ? hook(rec->config.ctx, mod) : 0;

	return ret < 0 ? ret : 0;
}

static bool is_wanted(const void *ctx, const struct ksled_func *func)
{
	const struct ksled_recording *rec = ctx;

	if (func->mod->is_callees)
		return ksled__filter_takes_callee(rec->config.filter, func);
	return ksled__filter_traces(to_func(func)->has_rule ? NULL : rec->config.filter, func) ||
	       (rec->config.under && ksled__filter_traces(rec->config.under, func));
}

bool ksled_recording_selects(const struct ksled_recording *rec, const struct ksled_func *func)
{
	return is_wanted(rec, func);
}

static int patch_selection(struct ksled_recording *rec, const struct ksled_mod *mod)
{
	struct ksled_device *device = rec->session.device;
	int ret = 0;

	if (rec->config.under && !mod->is_callees)
		ret = ksled__device_select_if(device, KSLED_IOC_ADD_ROOTS, mod, ksled__filter_traces,
					      rec->config.under);
	if (ret >= 0)
		ret = ksled__device_select_if(device, KSLED_IOC_PATCH, mod, is_wanted, rec);
	return ret < 0 ? ret : 0;
}

static int store_tables(struct ksled_recording *rec, const struct ksled_mod *mod)
{
	int ret = ksled__tables_store(rec->session.device, mod, rec->writer);

	if (ret < 0)
		return ret;
	rec->info.functions += mod->is_callees ? 0 : ret;
	return 0;
}

static int patch_load(void *ctx, const struct ksled_mod *mod)
{
	struct ksled_recording *rec = ctx;

	return ksled__device_decode_if(rec->session.device, mod, is_wanted, rec) ?:
	       call_hook(rec, rec->config.before_patch, mod) ?: patch_selection(rec, mod) ?:
	       store_tables(rec, mod) ?: call_hook(rec, rec->config.after_patch, mod);
}

static int find_callees(void *ctx, const struct ksled_mod *mod)
{
	struct ksled_selection all = { .module = mod->id, .flags = KSLED_SELECT_ALL };
	const struct ksled_recording *rec = ctx;

	if (!(rec->config.options & KSLED_OPT_CALLEES) || mod->is_callees ||
	    !ioctl(rec->session.device->fd, KSLED_IOC_FIND_CALLEES, &all) || errno == ESTALE)
		return 0;
	return fail_errno("cannot find the callees of %s", mod->name);
}

/* A module need not have a build id, and may be gone by now. */
static int identify_load(void *ctx, const struct ksled_mod *mod)
{
	struct ksled_recording *rec = ctx;
	struct ksled_module module = { .id = mod->id };
	u8 id[BUILD_ID_MAX_BYTES];
	size_t bytes = mod->is_callees ? 0 : ksled__build_id_read(mod, id);
	int err = 0;

	/* If it was reloaded meanwhile, the note is another load's. */
	if (ioctl(rec->session.device->fd, KSLED_IOC_GET_MODULE, &module) ||
	    module.flags & KSLED_MODULE_GONE)
		return 0;
	if (bytes)
		err = ksled__writer_add(rec->writer, CHUNK_BUILD_ID, mod->id, id, bytes);
	return err ?: call_hook(rec, rec->config.when_live, mod);
}

static void start_drainers(void *ctx)
{
	struct ksled_recording *rec = ctx;

	if (rec->drainers)
		ksled__drainers_start(rec->drainers);
}

static const struct session_ops ops = {
	"recording", patch_load, identify_load, start_drainers, find_callees
};

int ksled_recording_new(struct ksled_device *device, const struct ksled_recording_config *config,
			struct ksled_recording **result)
{
	struct ksled_recording *rec = calloc(1, sizeof(*rec));
	struct ksled_config rings;
	int err;

	if (!rec)
		return fail_nomem();
	rec->session = (struct session){ device, &ops, rec, &rec->info.late_loads };
	err = import_struct(&rec->config, config);
	rec->config.options &= ~KSLED_OPT_UNDER;
	rec->config.options |= rec->config.under || rec->config.options & KSLED_OPT_WHEN ?
			       KSLED_OPT_UNDER : 0;
	rings = (struct ksled_config){ rec->config.options & ~OWN_OPTIONS, rec->config.ring_bytes,
				       rec->config.depth };

	err = err ?: rec->config.path ? 0 : fail(EINVAL, "a recording needs a path");
	if (!err && rec->config.depth > KSLED_DEPTH_MAX)
		err = fail(EINVAL, "a recording's depth is %d at the most", KSLED_DEPTH_MAX);
	if (!err && rec->config.fd > 0 && rec->config.options & KSLED_OPT_OVERWRITE)
		err = fail(EINVAL, "overwriting rings need a file, not a descriptor");
	err = err ?: ksled__device_configure(device, &rings);
	rec->info.tsc_khz = device->info.tsc_khz;
	rec->info.ring_bytes = rings.ring_bytes;
	err = err ?: start_file(rec);
	err = err ?: ksled__rings_map(&rec->rings, device->fd, device->info.nr_cpus,
				      rings.ring_bytes);
	if (!err && rec->config.options & KSLED_OPT_OVERWRITE)
		err = ksled__cutter_new(device->fd, &rec->rings, &rec->cutter);
	if (err) {
		ksled_recording_free(rec);
		return err;
	}
	*result = rec;
	return 0;
}

void ksled_recording_free(struct ksled_recording *rec)
{
	if (!rec)
		return;
	ksled__drainers_finish(rec->drainers);
	ksled__cutter_free(rec->cutter);
	ksled__rings_unmap(&rec->rings);
	ksled__writer_free(rec->writer);
	ksled__writer_free(rec->saved);
	free(rec->clocks.samples);
	tdestroy(rec->expressions, free);
	free(rec);
}

const struct ksled_recording_info *ksled_recording_get_info(const struct ksled_recording *rec)
{
	return &rec->info;
}

static int store_clocks(struct ksled_recording *rec)
{
	return ksled__clocks_store(&rec->clocks, rec->session.device->fd, true, rec->writer);
}

static int make_drainers(struct ksled_recording *rec)
{
	int *nodes = ksled__cpu_nodes(rec->rings.nr_cpus), err;

	if (!nodes)
		return fail_nomem();
	err = store_clocks(rec) ?: ksled__drainers_new(rec->session.device->fd, &rec->rings, nodes,
						       rec->writer, &rec->drainers);
	if (!err)
		ksled__drainers_store_clocks(rec->drainers, &rec->clocks);
	free(nodes);
	return err;
}

/* After a failed write the file stays as it is: it is cut short, and readers can tell. */
static int check_whole(const struct ksled_recording *rec)
{
	if (rec->broken)
		return fail(-rec->broken, "the trace is incomplete: %s", strerror(-rec->broken));
	return 0;
}

static int finish_drainers(struct ksled_recording *rec)
{
	int err = ksled__drainers_finish(rec->drainers);

	rec->drainers = NULL;
	rec->broken = rec->broken ?: err;
	return err;
}

int ksled_recording_start(struct ksled_recording *rec)
{
	int err = 0;

	if (rec->cutter)
		err = ksled__cutter_start(rec->cutter);
	else if (!rec->drainers)
		err = make_drainers(rec);
	return err ?: ksled__session_start(&rec->session);
}

/* Until something is traced, an older trace is worth more than this one. */
static int publish(struct ksled_recording *rec)
{
	return rec->info.functions ? ksled__writer_publish(rec->writer) : 0;
}

/* What the library's own threads have to say. */
static int own_fd(const struct ksled_recording *rec)
{
	if (rec->cutter)
		return ksled__cutter_fd(rec->cutter);
	return rec->drainers ? ksled__drainers_fd(rec->drainers) : -1;
}

int ksled_recording_poll(struct ksled_recording *rec, int fd, int timeout_ms)
{
	struct pollfd fds[] = {
		SESSION_POLLFDS(&rec->session, fd),
		[POLL_OWN] = { own_fd(rec), POLLIN },
	};
	int woke, err, due;

	woke = publish(rec) ?: ksled__session_poll(&rec->session, fds, ARRAY_SIZE(fds), timeout_ms);
	err = woke < 0 ? woke : publish(rec);
	if (err)
		return err;
	if (!rec->cutter)
		return fds[POLL_OWN].revents ? finish_drainers(rec) : woke;
	due = ksled__cutter_is_due(rec->cutter);
	return due < 0 ? due : woke | (due ? (int)KSLED_WOKE_TRIGGER : 0);
}

/* A callee that came to be selected would be counted twice. */
static int check_selection_is_free(const struct ksled_recording *rec)
{
	if (rec->config.options & KSLED_OPT_CALLEES)
		return fail(EINVAL, "a recording with callees keeps to its first selection");
	return 0;
}

int ksled_recording_patch(struct ksled_recording *rec, const struct ksled_func *func)
{
	int err = check_selection_is_free(rec) ?:
		  ksled__device_select(rec->session.device, KSLED_IOC_PATCH, func->mod, &func->id, 1);

	/* Tables that are still to be stored will have it. */
	return err || !to_mod(func->mod)->stored ? err : store_tables(rec, func->mod);
}

int ksled_recording_unpatch(struct ksled_recording *rec, const struct ksled_func *func)
{
	return check_selection_is_free(rec) ?:
	       ksled__device_select(rec->session.device, KSLED_IOC_UNPATCH, func->mod, &func->id, 1);
}

int ksled_recording_add_types(struct ksled_recording *rec, const struct ksled_mod *mod,
			      const void *types, size_t bytes)
{
	return ksled__writer_add(rec->writer, CHUNK_TYPES, mod->id, types, bytes);
}

int ksled_recording_attach(struct ksled_recording *rec, const char *name, const void *data,
			   size_t bytes)
{
	struct file_attachment *head;
	int err;

	if (strlen(name) >= sizeof(head->name))
		return fail(ENAMETOOLONG, "the name of the attachment %s is too long", name);
	head = calloc(1, sizeof(*head) + bytes);
	if (!head)
		return fail_nomem();
	memcpy(head->name, name, strlen(name));
	memcpy(head + 1, data, bytes);
	err = ksled__writer_add(rec->writer, CHUNK_ATTACHMENT, 0, head, sizeof(*head) + bytes);
	free(head);
	return err;
}

int ksled_recording_add_event(struct ksled_recording *rec, uint32_t id)
{
	struct ksled_tracepoint event = { id };

	if (!ioctl(rec->session.device->fd, KSLED_IOC_ADD_EVENT, &event))
		return 0;
	if (errno == ENOSPC)
		return fail(ENOSPC, "a recording takes %d events at the most", KSLED_MAX_TRACEPOINTS);
	return fail_errno("cannot record the event with id %u", id);
}

int ksled_recording_add_task(struct ksled_recording *rec, pid_t pid, bool children)
{
	return ksled__session_add_task(&rec->session, pid, children);
}

static int tell_of_failures(struct ksled_recording *rec, const struct ksled_mod *mod)
{
	struct ksled_selection all = { .module = mod->id, .flags = KSLED_SELECT_ALL };
	u32 *ids = calloc(mod->nr_funcs + 1, sizeof(*ids));
	size_t count = 0;
	int ret = 0;

	if (!ids)
		return fail_nomem();
	for (u32 i = 0; i < mod->nr_funcs; i++) {
		if (ksled__writer_has_result(rec->writer, ksled_mod_func(mod, i)->id))
			ids[count++] = ksled_mod_func(mod, i)->id;
	}
	/* That fails only for a load that is gone. */
	if (count && !ioctl(rec->session.device->fd, KSLED_IOC_UNPATCH, &all))
		ret = rec->config.when_failed(rec->config.ctx, mod, ids, count);
	free(ids);
	return ret < 0 ? ret : 0;
}

/* Write out what is left in rings that are drained, once they have stopped. */
static int finish_rings(struct ksled_recording *rec)
{
	struct file_cpu *ends = calloc(rec->rings.nr_cpus, sizeof(*ends));
	int err = ends ? 0 : fail_nomem();
	struct ksled_stats stats;

	for (u32 cpu = 0; !err && cpu < rec->rings.nr_cpus; cpu++) {
		err = ksled__ring_stats(rec->session.device->fd, cpu, &stats) ?:
		      ksled__ring_finish(&rec->rings, &stats, rec->writer, &ends[cpu]);
		rec->info.lost += stats.lost;
		rec->info.untracked += stats.untracked;
	}
	for (size_t i = 0; !err && rec->config.when_failed && i < rec->session.device->nr_loads; i++)
		err = tell_of_failures(rec, ksled_device_mod(rec->session.device, i));
	err = err ?: ksled__writer_add(rec->writer, CHUNK_END, 0, ends,
				       rec->rings.nr_cpus * sizeof(*ends));
	free(ends);
	return err;
}

int ksled_recording_stop(struct ksled_recording *rec)
{
	int err;

	err = ksled__session_stop(&rec->session);
	/* The rings are about to go, whether or not they have stopped. */
	err = finish_drainers(rec) ?: err;
	err = publish(rec) ?: err;
	err = err ?: check_whole(rec) ?: store_clocks(rec) ?:
	      (rec->cutter ? ksled__snapshot_last(rec) : finish_rings(rec));
	rec->broken = rec->broken ?: err;
	err = err ?: ksled__session_missed_loads(&rec->session, &rec->info.missed_loads);

	/* These would keep the device open. */
	ksled__cutter_free(rec->cutter);
	rec->cutter = NULL;
	ksled__rings_unmap(&rec->rings);
	rec->session.device = NULL;
	return err;
}

int ksled_recording_save(struct ksled_recording *rec)
{
	int err;

	ksled__writer_free(rec->saved);
	rec->saved = NULL;
	err = check_whole(rec) ?: ksled__writer_pack(rec->writer, &rec->info.calls);
	rec->info.pack_errno = ksled__writer_pack_error(rec->writer);
	return err ?: ksled__writer_commit(rec->writer, &rec->info.file_bytes);
}

int ksled_recording_chown(struct ksled_recording *rec, uid_t uid, gid_t gid)
{
	return ksled__writer_chown(rec->writer, uid, gid) ?:
	       (rec->saved ? ksled__writer_chown(rec->saved, uid, gid) : 0);
}
