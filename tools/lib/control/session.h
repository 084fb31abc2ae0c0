/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_SESSION_H
#define KSLED_LIB_SESSION_H

#include <poll.h>

#include "control/device.h"

/**
 * struct session_ops - what a session does; with each load, once
 * @name: For messages, as in "cannot start the profile".
 * @patch: The load has been attached. If it is awaited, its init has not begun.
 * @live: Its init has succeeded. May be NULL.
 * @starting: The functions are patched, and the kernel is about to start. May be NULL.
 * @survey: The load is patched, as are all that came with it. May be NULL.
 */
struct session_ops {
	const char *name;
	int (*patch)(void *ctx, const struct ksled_mod *mod);
	int (*live)(void *ctx, const struct ksled_mod *mod);
	void (*starting)(void *ctx);
	int (*survey)(void *ctx, const struct ksled_mod *mod);
};

/**
 * struct session - a recording, a profile or a count of blocks, as its device sees it
 * @device: Whose loads it serves.
 * @ops: How.
 * @ctx: Passed to @ops.
 * @late_loads: Where to count the loads that gave up waiting, and ran their init unpatched.
 * @started: Awaited loads may go on once they are patched.
 */
struct session {
	struct ksled_device *device;
	const struct session_ops *ops;
	void *ctx;
	u64 *late_loads;
	bool started;
};

/* Call the session's @ops for what has happened to the loads since the last time. */
int ksled__session_serve(struct session *session);
/* Patch what is attached, start the kernel's recorder, and let awaited loads go on. */
int ksled__session_start(struct session *session);
int ksled__session_stop(struct session *session);

/* The first of the descriptors that a session polls. */
enum { POLL_DEVICE, POLL_CALLER, POLL_OWN };

#define SESSION_POLLFDS(session, fd) \
	[POLL_DEVICE] = { (session)->device->fd, POLLPRI }, [POLL_CALLER] = { fd, POLLIN }

/* Poll @fds, which start with SESSION_POLLFDS(), and serve loads. Returns KSLED_WOKE_FD or 0. */
int ksled__session_poll(struct session *session, struct pollfd *fds, size_t count, int timeout_ms);
int ksled__session_add_task(struct session *session, pid_t pid, bool children);
/* Have the kernel look at the calls that are under way, if @options ask for that. */
int ksled__session_census(struct session *session, u32 options);
/* Count the awaited loads that could not be attached. */
int ksled__session_missed_loads(struct session *session, u64 *count);

#endif /* KSLED_LIB_SESSION_H */
