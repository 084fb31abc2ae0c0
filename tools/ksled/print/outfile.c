// SPDX-License-Identifier: GPL-2.0
/* Writing beside the output file, and renaming over it at the end. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outfile.h"

static char *temporary;

static void discard(void)
{
	if (temporary)
		unlink(temporary);
}

static void discard_and_die(int number)
{
	discard();
	raise(number);
}

static void discard_at_exit(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };
	const struct sigaction action = { .sa_handler = discard_and_die, .sa_flags = SA_RESETHAND };
	struct sigaction old;

	atexit(discard);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	}
	/* Let a file that grows past its limit fail like one on a full disk. */
	signal(SIGXFSZ, SIG_IGN);
}

void outfile_fail(const struct outfile *out)
{
	err(EXIT_FAILURE, "cannot write %s", out->name);
}

static FILE *create_beside(const char *path, mode_t mode)
{
	char *name;
	int fd;

	if (asprintf(&name, "%s.XXXXXX", path) < 0)
		return NULL;
	discard_at_exit();
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0) {
		free(name);
		return NULL;
	}
	temporary = name;
	/* Some filesystems have no modes. */
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void outfile_open(struct outfile *out, const char *path, const char *input)
{
	struct stat old, other;
	mode_t mask = umask(0);

	umask(mask);
	*out = (struct outfile){ .name = path };
	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout")) {
		*out = (struct outfile){ .file = stdout, .name = "the output" };
	} else if (stat(path, &old)) {
		out->path = must(strdup(path));
		out->file = create_beside(path, 0666 & ~mask);
	} else if (!stat(input, &other) && is_same_file(&old, &other)) {
		errx(EXIT_USAGE, "%s is the trace itself; give -o another name", path);
	} else if (!S_ISREG(old.st_mode)) {
		out->file = fopen(path, "we");
	} else if (!access(path, W_OK)) {
		/* Replace what a link points to, and keep the link. */
		out->path = realpath(path, NULL);
		if (out->path)
			out->file = create_beside(out->path, old.st_mode & 0777);
	}
	if (!out->file)
		outfile_fail(out);
}

void outfile_commit(struct outfile *out)
{
	if (fflush(out->file) || ferror(out->file))
		outfile_fail(out);
	/* Some filesystems report a full disk no sooner than this. */
	if (out->path && (fsync(fileno(out->file)) || rename(temporary, out->path)))
		outfile_fail(out);
	temporary = NULL;

	if (out->file != stdout)
		fclose(out->file);
	free(out->path);
}
