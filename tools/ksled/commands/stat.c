// SPDX-License-Identifier: GPL-2.0
/* ksled stat: have the kernel sum calls while a command runs, and print the sums once. */
#include "print/terminal.h"
#include "profile/print.h"
#include "profile/profile.h"

struct stat_command {
	struct profile profile;
	struct printer printer;
	const char *histogram;
	bool no_pager;
};

static char **parse(struct stat_command *c, int argc, char **argv)
{
	struct selection *selection = &c->profile.session.selection;
	const struct opt opts[] = {
		PROFILE_OPTIONS(&c->profile),
		ONLY_COMMAND_OPTION(&c->profile.session),
		USER_OPTION(&c->profile.session),
		{ 'n', "limit", "N", "only the first N rows", opt_count, &c->printer.limit },
		{ 0, "histogram", "GLOB", "how this function's durations are spread", opt_string,
		  &c->histogram },
		FORMAT_OPTION(&c->printer.format),
		PAGER_OPTION(&c->no_pager),
		{}
	};
	char **command = parse_operands(&cmd_stat, argc, argv, opts);

	/* No other function would be shown, and a misspelt name is then caught before the run. */
	if (c->histogram && !selection->include.count && !selection->rules.count)
		strings_add(&selection->include, c->histogram);
	return command;
}

static bool measure(struct stat_command *c)
{
	struct profile *profile = &c->profile;
	struct rows *rows = &profile->rows;
	bool good = true;

	while (good && !profile->session.over)
		good = profile_wait(profile, UINT64_MAX);
	if (!good || !profile_read(profile)) {
		warnx("%s", ksled_error());
		return false;
	}

	for (size_t i = 0; c->histogram && i < rows->nr_all; i++)
		rows->all[i]->chosen = ksled_func_match(rows->all[i]->whole.func, c->histogram);
	return !workload_failed_to_start(&profile->session.watch.workload) &&
	       profile_check_late(profile);
}

static void print(struct stat_command *c)
{
	struct rows *rows = &c->profile.rows;
	struct phrase troubles = rows_troubles(rows);

	if (troubles.len)
		warnx("warning: %s", troubles.s);
	free(troubles.s);

	pager_start(!c->no_pager);
	if (c->histogram)
		print_histograms(rows, c->printer.format);
	else
		printer_print(&c->printer, rows);
	printer_finish(&c->printer);
	pager_stop();
}

static int run(int argc, char **argv)
{
	struct stat_command c = { .profile.sort = "total" };
	bool done;
	int status;

	profile_start(&c.profile, parse(&c, argc, argv), "profiling");
	done = measure(&c);
	/* Finish first, or an awaited load would wait for the pager. */
	status = profile_finish(&c.profile);
	if (done)
		print(&c);
	rows_free(&c.profile.rows);
	return done || status ? status : EXIT_FAILURE;
}

const struct command cmd_stat = {
	.name = "stat",
	.summary = "Sum each function's calls, time and counters, with no trace",
	.usage = "-m MODULE... [OPTION]... [-- COMMAND...]",
	.help = SELECTION_HELP EVENTS_HELP PROFILE_HELP
		"A module that is not loaded is awaited. Profiling ends with COMMAND, whose exit\n"
		"status is ours, or at Ctrl-C.\n\n"
		"Examples:\n"
		"  sudo ksled stat -m xfs -- ./workload\n"
		"  sudo ksled stat -m xfs -e cycles,instructions,branch-misses -- ./workload\n"
		"  sudo ksled stat -m xfs --histogram xfs_file_fsync --duration 8h\n",
	.run = run,
};
