// SPDX-License-Identifier: GPL-2.0
/* Running a profile: what stat and top share of options, waiting and warnings. */
#include <sys/param.h>
#include <time.h>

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

static void check_sort(struct session *s)
{
	rows_set_fields(&s->rows, &s->events);
	if (!rows_sort_by(&s->rows, s->sort))
		errx(EXIT_USAGE, "--sort needs %s or an event given to -e, not '%s'",
		     "calls, total, self, p50, p99, max", s->sort);
}

static void create_profiler(struct session *s)
{
	const struct subject *subject = &s->subject;
	const struct processes *processes = &subject->processes;
	struct ksled_profiler_config config = {
		.size = sizeof(config),
		.filter = subject->filter,
		.options = KSLED_OPT_NOT_SELF | KSLED_OPT_CENSUS |
			   (subject_has_tasks(subject) ? KSLED_OPT_TASKS : 0),
	};

	check(ksled_profiler_new(subject->device, &config, &s->profiler));
	for (size_t i = 0; i < processes->count; i++)
		check(ksled_profiler_add_task(s->profiler, processes->pids[i], processes->children));
	if (subject->only_command)
		check(ksled_profiler_add_task(s->profiler, subject->watch.workload.pid, true));

	/* The column to sort by may be among those that are left out. */
	events_add(&s->events, s->profiler);
	rows_set_fields(&s->rows, &s->events);
	if (!rows_sort_by(&s->rows, s->sort))
		rows_sort_by(&s->rows, "total");
	s->rows.several_modules = subject->selection.modules.count > 1;
}

void session_start(struct session *s, char **command)
{
	check_sort(s);
	subject_prepare(&s->subject, command);
	subject_attach(&s->subject);
	subject_check(&s->subject);
	create_profiler(s);
	check(ksled_profiler_start(s->profiler));
	s->start_ns = now_ns();

	subject_catch_signals(&s->subject);
	watch_release(&s->subject.watch);
	/* The command may have died before SIGCHLD was caught. */
	s->over = subject_is_over(&s->subject);
}

/* Wait once: for @until_ns from the start, the end, a wakeup or a load. */
bool session_wait(struct session *s, uint64_t until_ns)
{
	uint64_t left_ns = until_ns - MIN(until_ns, session_elapsed_ns(s));
	uint64_t timeout_ms = left_ns / NS_PER_MS + !!left_ns;
	uint64_t most_ms = watch_timeout_ms(&s->subject.watch);

	if (ksled_profiler_poll(s->profiler, s->subject.wakeups, (int)MIN(timeout_ms, most_ms)) < 0)
		return false;
	s->over |= subject_is_over(&s->subject);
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

	selection_warn_of_loads(info->late_loads, "patched", info->missed_loads, "unprofiled");
	return subject_check_late(&s->subject, info->functions, info->missed_loads);
}

int session_finish(struct session *s)
{
	ksled_profiler_free(s->profiler);
	s->profiler = NULL;
	return subject_finish(&s->subject);
}
