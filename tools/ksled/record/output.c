// SPDX-License-Identifier: GPL-2.0
/* The files that record saves. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "print/outfile.h"
#include "view/values.h"

static bool stdout_is_stderr(void)
{
	struct stat out, errors;

	return !fstat(STDOUT_FILENO, &out) && !fstat(STDERR_FILENO, &errors) &&
	       out.st_dev == errors.st_dev && out.st_ino == errors.st_ino && !S_ISCHR(out.st_mode);
}

void output_check(struct output *output, bool flight)
{
	if (!means_stdout(output->path))
		return;
	if (flight)
		errx(EXIT_USAGE, "snapshots are named after the output, so give -o a file");
	if (isatty(STDOUT_FILENO))
		errx(EXIT_USAGE, "standard output is a terminal; pipe it, or give -o a file");
	if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
		err(EXIT_FAILURE, "cannot write standard output");
	if (stdout_is_stderr())
		errx(EXIT_USAGE, "messages would spoil the trace; send standard error elsewhere");
	output->path = "standard output";
	output->fd = STDOUT_FILENO;
}

void output_give_to_sudo_user(struct ksled_recording *recording)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

	if (uid && gid && !geteuid() &&
	    ksled_recording_chown(recording, strtoul(uid, NULL, 10), strtoul(gid, NULL, 10)))
		warnx("warning: %s", ksled_error());
}

/* A snapshot cannot be taken again, so none replaces a file. */
static char *next_path(struct output *output)
{
	char *path = NULL;
	struct stat st;

	do {
		free(path);
		if (asprintf(&path, "%s.%" PRIu32, output->path, ++output->suffix) < 0)
			path = NULL;
	} while (!lstat(must(path), &st));
	return path;
}

static void announce(const struct ksled_snapshot *snapshot, const char *path, uint32_t tsc_khz)
{
	uint64_t ns = (uint64_t)((double)snapshot->cycles * 1e6 / tsc_khz);
	const struct ksled_func *func = snapshot->func;

	warnx("snapshot%s%s%s%s: %s call%s, %s in %s", func ? " after " : "",
	      func ? func_label(func, false).s : "", func ? " " : "",
	      func ? firing_text(snapshot->cause, ns, snapshot->retval).s : "",
	      text_count(snapshot->calls).s, plural(snapshot->calls),
	      text_bytes(snapshot->file_bytes).s, path);
}

int output_snapshot(struct output *output, struct ksled_recording *recording)
{
	const struct ksled_snapshot *snapshot;
	char *path = next_path(output);
	int ret = ksled_recording_snapshot(recording, path, &snapshot);

	if (!ret) {
		output->snapshots++;
		announce(snapshot, path, ksled_recording_get_info(recording)->tsc_khz);
	}
	free(path);
	return ret;
}

int output_save(const struct output *output, struct ksled_recording *recording, bool flight)
{
	const struct ksled_recording_info *totals = ksled_recording_get_info(recording);
	int ret = ksled_recording_save(recording);

	if (ret)
		return ret;
	if (totals->pack_errno)
		warnx("warning: %s is whole, but not compressed: %s", output->path,
		      strerror((int)totals->pack_errno));
	warnx("%s%s call%s, %s event%s lost%s, %s in %s", flight ? "the last " : "",
	      text_count(totals->calls).s, plural(totals->calls), text_count(totals->lost).s,
	      plural(totals->lost), totals->lost && !flight ? " (try a larger --ring-size)" : "",
	      text_bytes(totals->file_bytes).s, output->path);
	return 0;
}
