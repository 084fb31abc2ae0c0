// SPDX-License-Identifier: GPL-2.0
/* Running a profile: what stat and top share of options, waiting and warnings. */
#include <sys/param.h>
#include <time.h>

#include "profile.h"

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t profile_elapsed_ns(const struct profile *p)
{
	return now_ns() - p->start_ns;
}

static void check_sort(struct profile *p)
{
	rows_set_fields(&p->rows, &p->events);
	if (!rows_sort_by(&p->rows, p->sort))
		errx(EXIT_USAGE, "--sort needs %s or an event given to -e, not '%s'",
		     "calls, total, self, p50, p99, max", p->sort);
}

static void create_profiler(struct profile *p)
{
	const struct subject *subject = &p->subject;
	const struct processes *processes = &subject->processes;
	struct ksled_profiler_config config = {
		.size = sizeof(config),
		.filter = subject->filter,
		.options = KSLED_OPT_NOT_SELF | KSLED_OPT_CENSUS |
			   (subject_has_tasks(subject) ? KSLED_OPT_TASKS : 0),
	};

	check(ksled_profiler_new(subject->device, &config, &p->profiler));
	for (size_t i = 0; i < processes->count; i++)
		check(ksled_profiler_add_task(p->profiler, processes->pids[i], processes->children));
	if (subject->only_command)
		check(ksled_profiler_add_task(p->profiler, subject->watch.workload.pid, true));

	/* The column to sort by may be among those that are left out. */
	events_add(&p->events, p->profiler);
	rows_set_fields(&p->rows, &p->events);
	if (!rows_sort_by(&p->rows, p->sort))
		rows_sort_by(&p->rows, "total");
	p->rows.several_modules = subject->selection.modules.count > 1;
}

void profile_start(struct profile *p, char **command)
{
	check_sort(p);
	subject_prepare(&p->subject, command);
	subject_attach(&p->subject);
	subject_check(&p->subject);
	create_profiler(p);
	check(ksled_profiler_start(p->profiler));
	p->start_ns = now_ns();

	subject_catch_signals(&p->subject);
	watch_release(&p->subject.watch);
	/* The command may have died before SIGCHLD was caught. */
	p->over = subject_is_over(&p->subject);
}

/* Wait once: for @until_ns from the start, the end, a wakeup or a load. */
bool profile_wait(struct profile *p, uint64_t until_ns)
{
	uint64_t left_ns = until_ns - MIN(until_ns, profile_elapsed_ns(p));
	uint64_t timeout_ms = left_ns / NS_PER_MS + !!left_ns;
	uint64_t most_ms = watch_timeout_ms(&p->subject.watch);

	if (ksled_profiler_poll(p->profiler, p->subject.wakeups, (int)MIN(timeout_ms, most_ms)) < 0)
		return false;
	p->over |= subject_is_over(&p->subject);
	return true;
}

bool profile_read(struct profile *p)
{
	uint64_t elapsed_ns = profile_elapsed_ns(p);

	if ((p->over && ksled_profiler_stop(p->profiler)) || ksled_profiler_read(p->profiler))
		return false;
	rows_update(&p->rows, p->profiler, elapsed_ns);
	return true;
}

bool profile_check_late(struct profile *p)
{
	const struct ksled_profiler_info *info = ksled_profiler_get_info(p->profiler);

	selection_warn_of_loads(info->late_loads, "patched", info->missed_loads, "unprofiled");
	return subject_check_late(&p->subject, info->functions, info->missed_loads);
}

int profile_finish(struct profile *p)
{
	ksled_profiler_free(p->profiler);
	p->profiler = NULL;
	return subject_finish(&p->subject);
}
