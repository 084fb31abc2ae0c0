// SPDX-License-Identifier: GPL-2.0
/* Running a profile: what stat and top share of options, waiting and warnings. */
#include <sys/param.h>

#include "profile.h"

static int poll_profiler(void *profiler, int fd, int timeout_ms)
{
	return ksled_profiler_poll(profiler, fd, timeout_ms);
}

static int add_task(void *profiler, pid_t pid, bool children)
{
	return ksled_profiler_add_task(profiler, pid, children);
}

static const struct session_kind kind = { "patched", "unprofiled", poll_profiler, add_task };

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
	struct session *session = &p->session;
	struct ksled_profiler_config config = {
		.size = sizeof(config),
		.filter = session->filter,
		.options = KSLED_OPT_NOT_SELF | KSLED_OPT_CENSUS | KSLED_OPT_EXACT |
			   (session_has_tasks(session) ? KSLED_OPT_TASKS : 0),
	};

	check(ksled_profiler_new(session->device, &config, &p->profiler));
	check(session_hold(session, &kind, p->profiler));

	/* The column to sort by may be among those that are left out. */
	events_add(&p->events, p->profiler);
	rows_set_fields(&p->rows, &p->events);
	if (!rows_sort_by(&p->rows, p->sort))
		rows_sort_by(&p->rows, "total");
	p->rows.several_modules = targets_are_several(&session->selection.targets);
}

void profile_start(struct profile *p, char **command, const char *doing)
{
	check_sort(p);
	session_prepare(&p->session, command);
	session_attach(&p->session);
	session_check(&p->session);
	create_profiler(p);
	check(ksled_profiler_start(p->profiler));
	p->start_ns = now_ns();

	session_catch_signals(&p->session);
	session_release(&p->session, doing);
}

/* Wait once: for @until_ns from the start, the end, a wakeup or a load. */
bool profile_wait(struct profile *p, uint64_t until_ns)
{
	uint64_t left_ns = until_ns - MIN(until_ns, profile_elapsed_ns(p));

	return session_wait(&p->session, left_ns / NS_PER_MS + !!left_ns) >= 0;
}

bool profile_read(struct profile *p)
{
	uint64_t elapsed_ns = profile_elapsed_ns(p);

	if ((p->session.over && ksled_profiler_stop(p->profiler)) || ksled_profiler_read(p->profiler))
		return false;
	rows_update(&p->rows, p->profiler, elapsed_ns);
	return true;
}

bool profile_check_late(struct profile *p)
{
	const struct ksled_profiler_info *info = ksled_profiler_get_info(p->profiler);

	session_warn_of_loads(&p->session, info->late_loads, info->missed_loads);
	return session_check_late(&p->session, info->functions, info->missed_loads);
}

int profile_finish(struct profile *p)
{
	ksled_profiler_free(p->profiler);
	p->profiler = NULL;
	return session_finish(&p->session);
}
