// SPDX-License-Identifier: GPL-2.0
/* Running a profile: what stat and top share of options, waiting and warnings. */
#include <sys/epoll.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "session.h"

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t session_elapsed_ns(const struct session *s)
{
	return now_ns() - s->start_ns;
}

static void check_options(struct session *s, char **command)
{
	if (s->user && !*command)
		errx(EXIT_USAGE, "--user needs a command to run");
	if (s->only_command && !*command)
		errx(EXIT_USAGE, "--only-command needs a command to run");
	if (s->processes.children && !s->processes.count)
		errx(EXIT_USAGE, "--children needs --pid");

	rows_set_fields(&s->rows, &s->events);
	if (!rows_sort_by(&s->rows, s->sort))
		errx(EXIT_USAGE, "--sort needs %s or an event given to -e, not '%s'",
		     "calls, total, self, p50, p99, max", s->sort);
}

static void attach(struct session *s)
{
	const struct strings *modules = &s->selection.modules;

	s->device = device_open();
	for (size_t i = 0; i < modules->count; i++)
		check(ksled_device_attach(s->device, modules->list[i], true));

	s->checked = !selection_unseen(&s->selection, s->device);
	if (s->checked && (!selection_check_globs(&s->selection, s->device) ||
			   !selection_check_traceable(s->filter, s->device)))
		exit(EXIT_FAILURE);
}

static void create_profiler(struct session *s)
{
	const struct processes *processes = &s->processes;
	struct ksled_profiler_config config = {
		.size = sizeof(config),
		.filter = s->filter,
		.options = processes->count || s->only_command ? KSLED_OPT_TASKS : 0,
	};

	check(ksled_profiler_new(s->device, &config, &s->profiler));
	for (size_t i = 0; i < processes->count; i++)
		check(ksled_profiler_add_task(s->profiler, processes->pids[i], processes->children));
	if (s->only_command)
		check(ksled_profiler_add_task(s->profiler, s->watch.workload.pid, true));

	/* The column to sort by may be among those that are left out. */
	events_add(&s->events, s->profiler);
	rows_set_fields(&s->rows, &s->events);
	if (!rows_sort_by(&s->rows, s->sort))
		rows_sort_by(&s->rows, "total");
	s->rows.several_modules = s->selection.modules.count > 1;
}

void session_start(struct session *s, char **command)
{
	struct epoll_event event = { EPOLLIN };

	check_options(s, command);
	s->filter = selection_filter(&s->selection);
	for (size_t i = 0; i < s->selection.modules.count; i++)
		module_require(s->selection.modules.list[i], s->wait);
	if (*command)
		workload_prepare(&s->watch.workload, command, s->user);

	s->wakeups = epoll_create1(EPOLL_CLOEXEC);
	if (s->wakeups < 0)
		err(EXIT_FAILURE, "cannot wait for signals");
	processes_watch(&s->processes, s->wakeups);
	attach(s);
	create_profiler(s);
	check(ksled_profiler_start(s->profiler));
	s->start_ns = now_ns();

	watch_start(&s->watch);
	if (epoll_ctl(s->wakeups, EPOLL_CTL_ADD, s->watch.signals, &event))
		err(EXIT_FAILURE, "cannot wait for signals");
	/* The command may have died before SIGCHLD was caught. */
	s->over = watch_is_over(&s->watch);
}

/* Wait once: for @until_ns from the start, the end, a wakeup or a load. */
bool session_wait(struct session *s, uint64_t until_ns)
{
	uint64_t left_ns = until_ns - MIN(until_ns, session_elapsed_ns(s));
	uint64_t timeout_ms = left_ns / NS_PER_MS + !!left_ns;
	uint64_t most_ms = watch_timeout_ms(&s->watch);
	bool ended;

	if (ksled_profiler_poll(s->profiler, s->wakeups, (int)MIN(timeout_ms, most_ms)) < 0)
		return false;

	/* With a command, or children to follow, the end of the named processes is not the end. */
	ended = processes_ended(&s->processes, s->wakeups);
	s->over |= watch_is_over(&s->watch) ||
		   (ended && !s->watch.workload.argv && !s->processes.children);
	return true;
}

bool session_read(struct session *s)
{
	uint64_t elapsed_ns = session_elapsed_ns(s);

	if ((s->over && ksled_profiler_stop(s->profiler)) || ksled_profiler_read(s->profiler))
		return false;
	rows_update(&s->rows, s->profiler, elapsed_ns);
	return true;
}

bool session_check_late(struct session *s)
{
	const struct ksled_profiler_info *info = ksled_profiler_get_info(s->profiler);
	const char *unseen = selection_unseen(&s->selection, s->device);

	selection_warn_of_loads(info->late_loads, "patched", info->missed_loads, "unprofiled");
	if (unseen)
		warnx("warning: %s was never loaded", unseen);
	if (unseen || s->checked)
		return true;

	if (!selection_check_globs(&s->selection, s->device))
		return info->functions;
	return selection_check_traceable(s->filter, s->device);
}

int session_finish(struct session *s)
{
	ksled_profiler_free(s->profiler);
	ksled_device_close(s->device);
	s->profiler = NULL;
	s->device = NULL;
	close(s->wakeups);
	return watch_finish(&s->watch);
}

void session_free(struct session *s)
{
	rows_free(&s->rows);
	ksled_filter_free(s->filter);
	free(s->processes.pids);
}
