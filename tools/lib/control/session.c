// SPDX-License-Identifier: GPL-2.0
/* What recordings, profiles and block counts share: patching each load as it comes. */
#include "control/session.h"

/* A load is surveyed once all are patched, and that can attach more. */
static int patch_loads(struct session *session)
{
	struct ksled_device *device = session->device;
	const struct session_ops *ops = session->ops;
	size_t first = 0;
	int err = 0;

	while (first < device->nr_loads && device->loads[first].patched)
		first++;
	while (!err && first < device->nr_loads) {
		size_t end = device->nr_loads;

		for (size_t i = first; !err && i < end; i++) {
			device->loads[i].patched = true;
			err = ops->patch(session->ctx, &device->loads[i].mod->pub);
		}
		for (; !err && ops->survey && first < end; first++)
			err = ops->survey(session->ctx, &device->loads[first].mod->pub);
		err = err ?: ops->survey ? ksled__device_refresh(device) : 0;
		first = end;
	}
	return err;
}

static int serve_load(struct session *session, struct load *load, int err)
{
	const struct ksled_mod *mod = &load->mod->pub;
	const struct session_ops *ops = session->ops;

	/* Even after an error. If this fails, the load has stopped waiting by itself. */
	if (session->started && load->state & KSLED_MODULE_WAITING && !load->resumed) {
		struct ksled_resume resume = { .module = mod->id };

		load->resumed = true;
		ioctl(session->device->fd, KSLED_IOC_RESUME, &resume);
	}
	if (!err && load->state & KSLED_MODULE_LIVE && !load->live) {
		load->live = true;
		err = ops->live ? ops->live(session->ctx, mod) : 0;
	}
	return err;
}

int ksled__session_serve(struct session *session)
{
	struct ksled_device *device = session->device;
	int err = ksled__device_refresh(device) ?: patch_loads(session);

	*session->late_loads = 0;
	for (size_t i = 0; i < device->nr_loads; i++) {
		*session->late_loads += !!(device->loads[i].state & KSLED_MODULE_LATE);
		err = serve_load(session, &device->loads[i], err);
	}
	return err;
}

int ksled__session_start(struct session *session)
{
	int err = ksled__session_serve(session);

	if (err)
		return err;
	if (session->ops->starting)
		session->ops->starting(session->ctx);
	if (ioctl(session->device->fd, KSLED_IOC_START, 0))
		return fail_errno("cannot start the %s", session->ops->name);
	session->started = true;
	return ksled__session_serve(session);
}

int ksled__session_stop(struct session *session)
{
	if (ioctl(session->device->fd, KSLED_IOC_STOP, 0))
		return fail_errno("cannot stop the %s", session->ops->name);
	return ksled__session_serve(session);
}

int ksled__session_poll(struct session *session, struct pollfd *fds, size_t count, int timeout_ms)
{
	int err = 0;

	if (poll(fds, count, timeout_ms) < 0)
		return errno == EINTR ? 0 : fail_errno("cannot wait for " KSLED_DEVICE);

	/* POLLERR means that access is gone, and the ioctls then say why. */
	if (fds[POLL_DEVICE].revents & ~POLLIN)
		err = ksled__session_serve(session);
	if (err)
		return err;
	return fds[POLL_CALLER].revents ? KSLED_WOKE_FD : 0;
}

int ksled__session_add_task(struct session *session, pid_t pid, bool children)
{
	struct ksled_task_filter task = { pid, children ? KSLED_TASK_CHILDREN : 0 };

	if (ioctl(session->device->fd, KSLED_IOC_ADD_TASK, &task))
		return fail_errno("cannot add process %d to the %s", pid, session->ops->name);
	return 0;
}

int ksled__session_census(struct session *session, u32 options)
{
	if (options & KSLED_OPT_CENSUS && ioctl(session->device->fd, KSLED_IOC_CENSUS, 0))
		return fail_errno("cannot find the calls that are under way");
	return 0;
}

int ksled__session_missed_loads(struct session *session, u64 *count)
{
	struct ksled_info info = {};

	if (ioctl(session->device->fd, KSLED_IOC_GET_INFO, &info))
		return fail_errno("cannot query " KSLED_DEVICE);
	*count = info.missed_loads;
	return 0;
}
