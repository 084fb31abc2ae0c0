// SPDX-License-Identifier: GPL-2.0
/* A trace on standard input. A reader jumps about in it, so a pipe is first copied to a file. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "spool.h"

#define STDIN_PATH	"/dev/stdin"

/* /tmp is often in memory, and a trace can be large. */
static const char *directory(void)
{
	const char *chosen = getenv("TMPDIR");

	if (chosen && *chosen)
		return chosen;
	return access("/var/tmp", W_OK) ? P_tmpdir : "/var/tmp";
}

static _Noreturn void fail_to_keep(void)
{
	err(EXIT_FAILURE, "cannot keep standard input in %s (set TMPDIR)", directory());
}

static FILE *create_unnamed(void)
{
	char *name;
	int fd;

	if (asprintf(&name, "%s/ksled.XXXXXX", directory()) < 0)
		fail_to_keep();
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0)
		fail_to_keep();
	unlink(name);
	free(name);
	return must(fdopen(fd, "w"));
}

static void pass_over(int number)
{
}

static void spool(void)
{
	/* Ctrl-C reaches the whole pipeline. The first is for the recording, which it ends. */
	const struct sigaction once = { .sa_handler = pass_over,
					.sa_flags = SA_RESETHAND | SA_RESTART };
	FILE *file = create_unnamed();
	struct sigaction old;
	char buffer[1 << 16];
	ssize_t bytes;

	sigaction(SIGINT, &once, &old);
	while ((bytes = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0) {
		if (!fwrite(buffer, bytes, 1, file))
			fail_to_keep();
	}
	if (bytes)
		err(EXIT_FAILURE, "cannot read standard input");
	sigaction(SIGINT, &old, NULL);

	if (fflush(file) || dup2(fileno(file), STDIN_FILENO) < 0)
		fail_to_keep();
	fclose(file);
}

const char *spool_input(const char *input)
{
	struct stat st;

	if (strcmp(input, "-") != 0 && strcmp(input, STDIN_PATH) != 0)
		return input;
	if (isatty(STDIN_FILENO))
		errx(EXIT_USAGE, "standard input is a terminal; pipe a trace to it, or name a file");
	if (fstat(STDIN_FILENO, &st))
		err(EXIT_FAILURE, "cannot read standard input");
	if (!S_ISREG(st.st_mode))
		spool();
	return STDIN_PATH;
}
