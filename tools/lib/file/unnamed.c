// SPDX-License-Identifier: GPL-2.0
/*
 * Files that have no name until they are worth one.
 *
 * However the program ends, the kernel removes a file that has no name. So no
 * empty or half-made file is left behind, and an older file stays until then.
 */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/unnamed.h"

/* Some filesystems have no owners or modes, so failure is no error. */
static void take_after(int fd, int like)
{
	struct stat st;

	if (like >= 0 && !fstat(like, &st) && !fchown(fd, st.st_uid, st.st_gid))
		fchmod(fd, st.st_mode & 0777);
}

static int create_beside(const char *path, char name[PATH_MAX])
{
	if (snprintf(name, PATH_MAX, "%s.XXXXXX", path) < PATH_MAX)
		return mkostemp(name, O_CLOEXEC);
	errno = ENAMETOOLONG;
	return -1;
}

int ksled__unnamed_create(struct chunk_file *file, int like)
{
	char name[PATH_MAX];
	struct stat st;

	/* Placing it would replace a device node or a link, not write through it. */
	if (lstat(file->path, &st)) {
		if (errno != ENOENT || !*file->path)
			return fail_errno("cannot create %s", file->path);
	} else if (!S_ISREG(st.st_mode)) {
		return fail(EINVAL, "cannot write %s: not a regular file", file->path);
	}

	snprintf(name, sizeof(name), "%s", file->path);
	file->fd = open(dirname(name), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (file->fd < 0 && errno == EOPNOTSUPP) {
		file->fd = create_beside(file->path, name);
		if (file->fd >= 0)
			unlink(name);
	}
	if (file->fd < 0)
		return fail_errno("cannot create %s", file->path);
	take_after(file->fd, like);
	return 0;
}

int ksled__file_copy(struct chunk_file *file, int from, u64 size)
{
	for (off_t done = 0; (u64)done < size;) {
		ssize_t ret = sendfile(file->fd, from, &done, size - done);

		if (ret < 0)
			return fail_errno("cannot write %s", file->path);
		if (!ret)
			return fail_damaged(file, "it shrank while it was being copied");
	}
	return 0;
}

static int rename_or_remove(const char *name, const char *path, int err)
{
	if (!err && rename(name, path))
		err = fail_errno("cannot write %s", path);
	if (err)
		unlink(name);
	return err;
}

/* A file that once had a name cannot get another, and FAT and NFS have no other kind. */
static int place_copy(struct chunk_file *file, u64 size)
{
	char name[PATH_MAX];
	struct chunk_file copy = { create_beside(file->path, name), file->path };
	int err;

	if (copy.fd < 0)
		return fail_errno("cannot create %s", file->path);
	take_after(copy.fd, file->fd);
	err = ksled__file_copy(&copy, file->fd, size);
	if (!err && fsync(copy.fd))
		err = fail_errno("cannot write %s", file->path);
	err = rename_or_remove(name, file->path, err);
	close(err ? copy.fd : file->fd);
	if (!err)
		file->fd = copy.fd;
	return err;
}

int ksled__unnamed_place(struct chunk_file *file, u64 size)
{
	char self[32], name[PATH_MAX + 16];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", file->fd);
	if (!linkat(AT_FDCWD, self, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW))
		return 0;

	/* A link replaces nothing, so that takes a second name for a moment. */
	snprintf(name, sizeof(name), "%s.new%d", file->path, gettid());
	if (errno == EEXIST && !linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return rename_or_remove(name, file->path, 0);
	return place_copy(file, size);
}
