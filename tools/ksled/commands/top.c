// SPDX-License-Identifier: GPL-2.0
/* ksled top: the profile as it grows, on a screen or as plain text. */
#include <sys/epoll.h>
#include <unistd.h>

#include "profile/display.h"
#include "profile/print.h"
#include "profile/profile.h"

#define MIN_INTERVAL_NS	(10ULL * NS_PER_MS)

struct top {
	struct profile profile;
	struct printer printer;
	struct display *display;
	uint64_t interval_ns;
	uint32_t count;
	bool cumulative;
	bool plain;
};

static void opt_interval(const struct opt *opt, const char *text)
{
	opt_time(opt, text);
	if (*(uint64_t *)opt->value < MIN_INTERVAL_NS)
		opt_refuse(opt, text, "a time of 10ms or more");
}

static void parse(struct top *top, int argc, char **argv)
{
	const struct opt opts[] = {
		PROFILE_OPTIONS(&top->profile),
		{ 0, "interval", "TIME", "between updates; 1s by default", opt_interval,
		  &top->interval_ns },
		{ 'c', "count", "N", "stop after N updates", opt_count, &top->count },
		{ 0, "cumulative", NULL, "sums since the start, not of each interval", opt_flag,
		  &top->cumulative },
		{ 0, "plain", NULL, "plain text, even on a terminal", opt_flag, &top->plain },
		{ 'n', "limit", "N", "plain text has only the first N rows", opt_count,
		  &top->printer.limit },
		FORMAT_OPTION(&top->printer.format),
		{}
	};

	parse_options(&cmd_top, argc, argv, opts);
	top->profile.rows.recent = !top->cumulative;
	top->printer.periodic = true;
}

static void open_display(struct top *top)
{
	struct epoll_event event = { EPOLLIN };

	if (top->plain || top->printer.format != FORMAT_TABLE || !isatty(STDIN_FILENO) ||
	    !isatty(STDOUT_FILENO))
		return;
	top->display = display_open(&top->profile.rows);
	if (top->display &&
	    epoll_ctl(top->profile.session.wakeups, EPOLL_CTL_ADD, STDIN_FILENO, &event)) {
		display_close(top->display);
		top->display = NULL;
	}
}

static void print_update(struct top *top, uint32_t number)
{
	struct phrase troubles = rows_troubles(&top->profile.rows);

	if (troubles.len)
		warnx("warning: %s", troubles.s);
	free(troubles.s);

	if (number && top->printer.format == FORMAT_TABLE)
		putchar('\n');
	printer_print(&top->printer, &top->profile.rows);
	if (fflush(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

/* Returns false after an error of the library's. */
static bool update_until_over(struct top *top)
{
	struct profile *profile = &top->profile;
	uint32_t number = 0;

	do {
		/* After a stall, intervals that were missed are not made up for. */
		uint64_t due = (profile->rows.whole_ns / top->interval_ns + 1) * top->interval_ns;

		while (!profile->session.over && profile_elapsed_ns(profile) < due) {
			if (top->display && !display_serve(top->display))
				profile->session.over = true;
			else if (!profile_wait(profile, due))
				return false;
		}
		profile->session.over |= top->count && number + 1 == top->count;
		if (!profile_read(profile))
			return false;

		if (top->display)
			profile->session.over |= !display_serve(top->display);
		else
			print_update(top, number);
		number++;
	} while (!profile->session.over);
	return true;
}

static int run(int argc, char **argv)
{
	struct top top = { .profile.sort = "self", .interval_ns = 1000ULL * NS_PER_MS };
	bool done;

	parse(&top, argc, argv);
	profile_start(&top.profile, (char *[]){ NULL }, NULL);
	open_display(&top);
	done = update_until_over(&top);
	display_close(top.display);
	printer_finish(&top.printer);

	if (!done)
		warnx("%s", ksled_error());
	done = done && profile_check_late(&top.profile);
	profile_finish(&top.profile);
	rows_free(&top.profile.rows);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command cmd_top = {
	.name = "top",
	.summary = "Watch each function's calls and time, live",
	.usage = "-m MODULE... [OPTION]...",
	.help = SELECTION_HELP EVENTS_HELP PROFILE_HELP
		"Keys: up and down choose a function, and Enter shows its histogram. Left and\n"
		"right choose the column to sort by. / filters by name. c switches between the\n"
		"last interval and the time since the start. q quits.\n"
		"Without a terminal, each update is printed as plain text.\n\n"
		"Examples:\n"
		"  sudo ksled top -m xfs\n"
		"  sudo ksled top -m xfs --threshold 50 --sort max --cumulative\n"
		"  sudo ksled top -m xfs --interval 1m --format csv >xfs.csv\n",
	.run = run,
};
