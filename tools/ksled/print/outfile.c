// SPDX-License-Identifier: GPL-2.0
/*
 * Writing beside the output file, and renaming over it at the end. Until then the
 * new file has no name, or a temporary one if its filesystem insists.
 */
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outfile.h"
#include "units.h"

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

static struct text descriptor_path(int fd)
{
	struct text path;

	snprintf(path.s, sizeof(path.s), "/proc/self/fd/%d", fd);
	return path;
}

static int create_unnamed(const char *path)
{
	char *copy = must(strdup(path));
	int fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	free(copy);
	/* It can get a name only through /proc. */
	if (fd >= 0 && access(descriptor_path(fd).s, F_OK)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int create_named(const char *path)
{
	char *name;
	int fd;

	if (asprintf(&name, "%s.XXXXXX", path) < 0)
		return -1;
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0)
		free(name);
	else
		temporary = name;
	return fd;
}

static FILE *create_beside(const char *path, mode_t mode)
{
	int fd;

	discard_at_exit();
	fd = create_unnamed(path);
	if (fd < 0)
		fd = create_named(path);
	if (fd < 0)
		return NULL;
	/* Some filesystems have no modes. */
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

static int put_in_place(int fd, const char *path)
{
	char *name;

	if (!temporary) {
		if (asprintf(&name, "%s.new%d", path, getpid()) < 0 ||
		    linkat(AT_FDCWD, descriptor_path(fd).s, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
			return -1;
		temporary = name;
	}
	return rename(temporary, path);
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
	if (means_stdout(path)) {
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
	if (out->path && (fsync(fileno(out->file)) || put_in_place(fileno(out->file), out->path)))
		outfile_fail(out);
	temporary = NULL;

	if (out->file != stdout)
		fclose(out->file);
	free(out->path);
}
