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

/* As in "foo took 12.0 ms". */
static struct label culprit_text(const struct ksled_snapshot *snapshot, uint32_t tsc_khz)
{
	uint64_t ns = cycles_to_ns(snapshot->cycles, tsc_khz);
	struct label text;

	snprintf(text.s, sizeof(text.s), "%.700s %.90s", func_label(snapshot->func, false).s,
		 firing_text(snapshot->cause, ns, snapshot->retval).s);
	return text;
}

static void announce(const struct ksled_snapshot *snapshot, const char *path, uint32_t tsc_khz)
{
	char others[64] = "", lost[64] = "";

	if (snapshot->fired > 1)
		snprintf(others, sizeof(others), " (the slowest of %.30s)", text_count(snapshot->fired).s);
	if (snapshot->lost)
		snprintf(lost, sizeof(lost), "%.30s event%s lost, ", text_count(snapshot->lost).s,
			 plural(snapshot->lost));
	warnx("snapshot%s%s%s: %s call%s, %s%s in %s, at %s [%s]", snapshot->func ? " after " : "",
	      snapshot->func ? culprit_text(snapshot, tsc_khz).s : "", others,
	      text_count(snapshot->calls).s, plural(snapshot->calls), lost,
	      text_bytes(snapshot->file_bytes).s, path, text_date(snapshot->realtime_ns, 6).s,
	      text_seconds(snapshot->dmesg_ns, 6).s);
	if (snapshot->marked < snapshot->fired)
		warnx("only %s of the calls that fired are marked in it, the slowest among them",
		      text_count(snapshot->marked).s);
}

static int keep_slowest(struct output *output, struct ksled_recording *recording)
{
	uint32_t tsc_khz = ksled_recording_get_info(recording)->tsc_khz;
	const struct ksled_snapshot *snapshot;
	int ret;

	if (!output->slowest_path) {
		output->slowest_path = next_path(output);
		warnx("--keep %" PRIu32 " is reached; further calls are counted, and the slowest is kept",
		      output->keep);
	}
	ret = ksled_recording_snapshot_slowest(recording, output->slowest_path, &snapshot);
	if (ret <= 0)
		return ret;
	output->slowest = culprit_text(snapshot, tsc_khz);
	announce(snapshot, output->slowest_path, tsc_khz);
	return 0;
}

int output_snapshot(struct output *output, struct ksled_recording *recording, bool asked)
{
	const struct ksled_snapshot *snapshot;
	char *path;
	int ret;

	if (!asked && output->triggered == output->keep)
		return keep_slowest(output, recording);

	path = next_path(output);
	ret = ksled_recording_snapshot(recording, path, &snapshot);
	if (!ret) {
		output->snapshots++;
		output->triggered += !asked;
		output->fired += snapshot->fired;
		announce(snapshot, path, ksled_recording_get_info(recording)->tsc_khz);
	}
	free(path);
	return ret;
}

/* Account for each call that met a trigger, and that no ordinary snapshot has. */
static void tell_of_the_rest(const struct output *output, const struct ksled_recording_info *totals)
{
	uint64_t rest = totals->fired - totals->fired_at_end - output->fired;

	if (rest)
		warnx("%s more call%s met a trigger; the slowest is in %s: %s", text_count(rest).s,
		      plural(rest), output->slowest_path, output->slowest.s);
	if (totals->fired_at_end)
		warnx("%s call%s met a trigger after the last snapshot; see %s",
		      text_count(totals->fired_at_end).s, plural(totals->fired_at_end), output->path);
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
	tell_of_the_rest(output, totals);
	warnx("%s%s call%s, %s event%s lost%s, %s in %s", flight ? "the last " : "",
	      text_count(totals->calls).s, plural(totals->calls), text_count(totals->lost).s,
	      plural(totals->lost), totals->lost && !flight ? " (try a larger --ring-size)" : "",
	      text_bytes(totals->file_bytes).s, output->path);
	return 0;
}

void output_uninit(struct output *output)
{
	free(output->slowest_path);
}
