// SPDX-License-Identifier: GPL-2.0
/* What is done only for a person at a terminal: a pager, colour and progress. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "terminal.h"

#define DEFAULT_WIDTH	80
#define DEFAULT_PAGER	"if command -v less >/dev/null; then exec less; else exec cat; fi"
#define ERASE_LINE	"\033[K"

static struct {
	pid_t pid;
	int terminal;
} pager;

static struct {
	const uint64_t *events;
	sig_atomic_t shown;
	bool silenced;
} progress;

static bool is_dumb(void)
{
	return !strcmp(getenv("TERM") ?: "dumb", "dumb");
}

unsigned int terminal_width(void)
{
	struct winsize size;

	if (ioctl(pager.pid ? pager.terminal : STDOUT_FILENO, TIOCGWINSZ, &size))
		return 0;
	return size.ws_col ?: DEFAULT_WIDTH;
}

const char *colour(const char *sequence)
{
	static int wanted = -1;

	if (wanted < 0)
		wanted = terminal_width() && !is_dumb() && !*(getenv("NO_COLOR") ?: "");
	return wanted ? sequence : "";
}

/* The length of the first word of @text, or of two if the first is an option. */
static size_t word_length(const char *text)
{
	size_t len = strcspn(text, " ");

	return *text == '-' && text[len] ? len + 1 + strcspn(text + len + 1, " ") : len;
}

void print_remark(const char *format, ...)
{
	size_t width = terminal_width() ?: SIZE_MAX;
	const char *rest;
	va_list args;
	char *text;

	va_start(args, format);
	rest = must(vasprintf(&text, format, args) < 0 ? NULL : text);
	va_end(args);

	while (*rest) {
		size_t len = word_length(rest);

		while (rest[len] && len + 1 + word_length(rest + len + 1) + strlen("# ") <= width)
			len += 1 + word_length(rest + len + 1);
		printf("%s# %.*s%s\n", colour(COLOUR_DIM), (int)len, rest, colour(COLOUR_OFF));
		rest += len + !!rest[len];
	}
	free(text);
}

static void wait_for_pager(void)
{
	dup2(pager.terminal, STDOUT_FILENO);
	waitpid(pager.pid, NULL, 0);
}

/* The shell must not get the terminal back while the pager has it. */
static void die_after_pager(int number)
{
	wait_for_pager();
	signal(number, SIG_DFL);
	raise(number);
}

void pager_stop(void)
{
	if (!pager.pid)
		return;
	fflush(stdout);
	wait_for_pager();
	close(pager.terminal);
	pager.pid = 0;
}

static _Noreturn void exec_pager(const char *command, int input)
{
	dup2(input, STDIN_FILENO);
	/* Quit if one screen is enough, pass colour, do not fold lines, leave the text there. */
	setenv("LESS", "FRSX", 0);
	execl("/bin/sh", "sh", "-c", command, NULL);
	warn("cannot run the pager");
	_exit(EXIT_FAILURE);
}

bool pager_is_running(void)
{
	return pager.pid;
}

void pager_start(bool wanted)
{
	static const int fatal[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE };
	const char *command = getenv("KSLED_PAGER") ?: getenv("PAGER") ?: DEFAULT_PAGER;
	int ends[2];

	/* Output that is not for a file may be on its way to the terminal, through a pipe. */
	if (lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0) {
		progress_stop();
		progress.silenced = true;
	}
	if (!isatty(STDOUT_FILENO) || !wanted || !*command || is_dumb())
		return;

	pager.terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (pager.terminal < 0 || pipe2(ends, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot start the pager");
	pager.pid = fork();
	if (pager.pid < 0)
		err(EXIT_FAILURE, "cannot start the pager");
	if (!pager.pid)
		exec_pager(command, ends[0]);

	dup2(ends[1], STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	atexit(pager_stop);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		signal(fatal[i], die_after_pager);
}

/* A signal handler, so that the pass pays nothing. The cursor stays at the left. */
static void show_progress(int number)
{
	char line[] = "ksled: reading...        million events" ERASE_LINE "\r";
	uint64_t millions = __atomic_load_n(progress.events, __ATOMIC_RELAXED) / 1000000;
	char *digit = strchr(line, 'm') - 1;

	for (int room = 6; room && (millions || room == 6); room--, millions /= 10)
		*--digit = (char)('0' + millions % 10);
	if (write(STDERR_FILENO, line, sizeof(line) - 1) > 0)
		progress.shown = true;
}

void progress_start(const uint64_t *events)
{
	static const struct itimerval ticks = { .it_value.tv_sec = 1, .it_interval.tv_usec = 250000 };

	if (progress.silenced || is_dumb() || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	progress.events = events;
	signal(SIGALRM, show_progress);
	setitimer(ITIMER_REAL, &ticks, NULL);
}

void progress_stop(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	if (progress.shown)
		fputs(ERASE_LINE, stderr);
	progress.shown = false;
}
