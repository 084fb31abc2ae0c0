// SPDX-License-Identifier: GPL-2.0
/* What is measured, from its options to its end. */
#include <sys/epoll.h>
#include <unistd.h>

#include "subject.h"

void subject_prepare(struct subject *s, char **command)
{
	if (s->user && !*command)
		errx(EXIT_USAGE, "--user needs a command to run");
	if (s->only_command && !*command)
		errx(EXIT_USAGE, "--only-command needs a command to run");
	if (s->processes.children && !s->processes.count)
		errx(EXIT_USAGE, "--children needs --pid");

	s->filter = selection_filter(&s->selection);
	for (size_t i = 0; i < s->selection.modules.count; i++)
		module_require(s->selection.modules.list[i], s->wait);
	if (*command)
		workload_prepare(&s->watch.workload, command, s->user);

	s->wakeups = epoll_create1(EPOLL_CLOEXEC);
	if (s->wakeups < 0)
		err(EXIT_FAILURE, "cannot wait for signals");
	processes_watch(&s->processes, s->wakeups);
}

void subject_attach(struct subject *s)
{
	const struct strings *modules = &s->selection.modules;

	s->device = device_open();
	for (size_t i = 0; i < modules->count; i++)
		check(ksled_device_attach(s->device, modules->list[i], true));
}

void subject_check(struct subject *s)
{
	s->checked = !selection_unseen(&s->selection, s->device);
	if (s->checked && (!selection_check_globs(&s->selection, s->device) ||
			   !selection_check_traceable(s->filter, s->device)))
		exit(EXIT_FAILURE);
}

void subject_catch_signals(struct subject *s)
{
	struct epoll_event event = { EPOLLIN };

	watch_catch_signals(&s->watch);
	if (epoll_ctl(s->wakeups, EPOLL_CTL_ADD, s->watch.signals, &event))
		err(EXIT_FAILURE, "cannot wait for signals");
}

/* With a command, or children to follow, the end of the named processes is not the end. */
bool subject_is_over(struct subject *s)
{
	bool ended = processes_ended(&s->processes, s->wakeups);

	return watch_is_over(&s->watch) ||
	       (ended && !s->watch.workload.argv && !s->processes.children);
}

bool subject_check_late(const struct subject *s, uint64_t functions, uint64_t missed)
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

void subject_detach(struct subject *s)
{
	ksled_device_close(s->device);
	s->device = NULL;
}

int subject_finish(struct subject *s)
{
	subject_detach(s);
	ksled_filter_free(s->filter);
	free(s->processes.pids);
	close(s->wakeups);
	return watch_finish(&s->watch);
}
