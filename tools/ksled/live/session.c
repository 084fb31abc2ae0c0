// SPDX-License-Identifier: GPL-2.0
/* What is measured, from its options to its end. */
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "print/units.h"
#include "session.h"

void session_prepare(struct session *s, char **command)
{
	if (s->user && !*command)
		errx(EXIT_USAGE, "--user needs a command to run");
	if (s->only_command && !*command)
		errx(EXIT_USAGE, "--only-command needs a command to run");
	if (s->processes.children && !s->processes.count)
		errx(EXIT_USAGE, "--children needs --pid");

	s->filter = selection_filter(&s->selection);
	targets_find(&s->selection.targets, &s->selection.modules, s->wait);
	if (*command)
		workload_prepare(&s->watch.workload, command, s->user);

	s->wakeups = epoll_create1(EPOLL_CLOEXEC);
	if (s->wakeups < 0)
		err(EXIT_FAILURE, "cannot wait for signals");
	processes_watch(&s->processes, s->wakeups);
}

void session_attach(struct session *s)
{
	s->device = device_open();
	/* To decode on demand is a little slower if all of a module is wanted. */
	ksled_device_set_lazy(s->device, s->selection.include.count || s->selection.rules.count);
	targets_attach(&s->selection.targets, s->device, true);
}

void session_check(struct session *s)
{
	/* The threshold needs to know how long the functions are. */
	if (s->selection.threshold)
		check(ksled_device_decode(s->device, s->filter));
	s->checked = !selection_unseen(&s->selection, s->device) && !s->selection.targets.later.count;
	if (s->checked && (!selection_check_globs(&s->selection, s->device) ||
			   !selection_check_traceable(s->filter, s->device)))
		exit(EXIT_FAILURE);
}

void session_catch_signals(struct session *s)
{
	struct epoll_event event = { EPOLLIN };

	watch_catch_signals(&s->watch);
	if (epoll_ctl(s->wakeups, EPOLL_CTL_ADD, s->watch.signals, &event))
		err(EXIT_FAILURE, "cannot wait for signals");
}

/* With a command, or children to follow, the end of the named processes is not the end. */
static bool session_is_over(struct session *s)
{
	bool ended = processes_ended(&s->processes, s->wakeups);

	return watch_is_over(&s->watch) ||
	       (ended && !s->watch.workload.argv && !s->processes.children);
}

int session_hold(struct session *s, const struct session_kind *kind, void *handle)
{
	int ret = s->only_command ? kind->add_task(handle, s->watch.workload.pid, true) : 0;

	s->kind = kind;
	s->handle = handle;
	for (size_t i = 0; !ret && i < s->processes.count; i++)
		ret = kind->add_task(handle, s->processes.pids[i], s->processes.children);
	return ret;
}

void session_release(struct session *s, const char *doing)
{
	if (doing && !s->watch.workload.argv && !s->watch.duration_ns)
		warnx("%s; press Ctrl-C to stop", doing);
	watch_release(&s->watch);
	/* The command may have died before SIGCHLD was caught. */
	s->over = session_is_over(s);
}

int session_wait(struct session *s, uint64_t most_ms)
{
	uint64_t left_ms = s->over ? 0 : watch_timeout_ms(&s->watch);
	int ret = s->kind->poll(s->handle, s->wakeups, (int)MIN(most_ms, left_ms));

	s->over = s->over || session_is_over(s);
	return ret;
}

void session_warn_of_loads(const struct session *s, uint64_t late, uint64_t missed)
{
	if (late)
		warnx("warning: %" PRIu64 " load%s went on without waiting to be %s",
		      late, plural(late), s->kind->prepared);
	if (missed)
		warnx("warning: %" PRIu64 " load%s could not be attached, and ran %s",
		      missed, plural(missed), s->kind->bare);
}

bool session_check_late(const struct session *s, uint64_t functions, uint64_t missed)
{
	const char *unseen = selection_unseen(&s->selection, s->device);

	if (!ksled_device_mod(s->device, 0)) {
		warnx("%s was never %s, so there is no result", unseen,
		      missed ? "attached" : "loaded");
		return false;
	}
	if (unseen)
		warnx("warning: %s was never loaded", unseen);
	if (unseen || s->checked)
		return true;

	/* What was measured is worth keeping even so. */
	if (!selection_check_globs(&s->selection, s->device))
		return functions;
	return selection_check_traceable(s->filter, s->device);
}

void session_detach(struct session *s)
{
	ksled_device_close(s->device);
	s->device = NULL;
}

int session_finish(struct session *s)
{
	session_detach(s);
	ksled_filter_free(s->filter);
	free(s->processes.pids);
	close(s->wakeups);
	return watch_finish(&s->watch);
}
