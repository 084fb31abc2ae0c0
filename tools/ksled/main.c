// SPDX-License-Identifier: GPL-2.0
/* The ksled command: pick the subcommand. */
#include <locale.h>
#include <signal.h>

#include "cli.h"
#include "suggest.h"

static const struct command * const commands[] = {
	&cmd_list,
	&cmd_record,
	&cmd_info,
	&cmd_report,
	&cmd_tree,
	&cmd_why,
	&cmd_errors,
	&cmd_diff,
	&cmd_dump,
	&cmd_export,
	&cmd_watch,
	&cmd_stat,
	&cmd_top,
	&cmd_blocks,
	&cmd_doctor,
};

static void list_commands(FILE *out)
{
	fputs("usage: ksled COMMAND [OPTION]...\n\n"
	      "Time every function call in a kernel module.\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExample:\n"
	      "  sudo ksled record -m xfs -- ./workload\n"
	      "  ksled report\n\n"
	      "'ksled COMMAND --help' has each command's options.\n", out);
}

static const struct command *find_command(const char *name)
{
	struct suggestions near = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i]->name))
			return commands[i];
		suggest_consider(&near, commands[i]->name);
	}
	errx(EXIT_USAGE, "'%s' is not a command%s", name,
	     near.count ? suggest_text(&near) : "; see 'ksled --help'");
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		list_commands(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(*argv, "help") && argc > 1)
		return find_command(argv[1])->run(2, (char *[]){ argv[1], "--help", NULL });
	if (!strcmp(*argv, "help") || !strcmp(*argv, "--help") || !strcmp(*argv, "-h")) {
		list_commands(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(*argv, DESCRIBE)) {
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			printf("%s\t%s\n", commands[i]->name, commands[i]->summary);
		return EXIT_SUCCESS;
	}
	if (!strcmp(*argv, "--version")) {
		puts("ksled " KSLED_VERSION);
		return EXIT_SUCCESS;
	}
	return find_command(*argv)->run(argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	setlocale(LC_CTYPE, "");
	/* A closed pipe ends us quietly, even if the parent ignores the signal. */
	signal(SIGPIPE, SIG_DFL);

	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
