// SPDX-License-Identifier: GPL-2.0
/* ksled record: trace modules while a command runs, or until told to stop. */
#include "record/output.h"
#include "record/recorder.h"

struct record {
	struct recorder recorder;
	struct output output;
	uint32_t max_snapshots;
};

static char **parse(struct record *r, int argc, char **argv)
{
	struct recorder *recorder = &r->recorder;
	const struct opt opts[] = {
		RECORDER_OPTIONS(recorder),
		{ 'o', "output", "FILE", "write FILE, not " DEFAULT_TRACE "; - is standard output",
		  opt_string, &r->output.path },
		{ 0, "flight", NULL, "keep only the latest events; SIGUSR2 saves them", opt_flag,
		  &recorder->flight },
		{ 0, "snapshots", "N", "stop after N snapshots", opt_count, &r->max_snapshots },
		{ 0, "keep", "N", "after N (100), count calls and keep the slowest", opt_count,
		  &r->output.keep },
		{}
	};
	char **command = parse_operands(&cmd_record, argc, argv, opts);

	recorder_settle(recorder, command);
	if (r->max_snapshots && !recorder->flight)
		errx(EXIT_USAGE, "--snapshots needs --flight or --trigger");
	if (r->output.keep && !recorder->triggers.count)
		errx(EXIT_USAGE, "--keep needs --trigger");
	if (r->output.keep && r->max_snapshots)
		errx(EXIT_USAGE, "--snapshots stops at its bound and --keep goes on; give only one");
	r->output.keep = r->output.keep ?: r->max_snapshots ?: DEFAULT_KEEP;
	output_check(&r->output, recorder->flight);
	recorder->session.watch.workload.stdout_taken = r->output.fd;
	recorder->session.watch.snapshots = recorder->flight;
	return command;
}

static int save_snapshot(void *ctx, bool asked)
{
	struct record *r = ctx;

	return output_snapshot(&r->output, r->recorder.recording, asked) ?:
	       r->output.snapshots == r->max_snapshots;
}

static int run(int argc, char **argv)
{
	struct record r = { .output.path = DEFAULT_TRACE };
	struct recorder *recorder = &r.recorder;
	bool saved;

	recorder_attach(recorder, parse(&r, argc, argv));
	recorder_create(recorder, (struct ksled_recording_config){ .path = r.output.path, .fd = r.output.fd },
			argc, argv);
	output_give_to_sudo_user(recorder->recording);

	saved = recorder_start(recorder, "recording") && recorder_run(recorder, save_snapshot, &r) &&
		!failed(output_save(&r.output, recorder->recording, recorder->flight));
	output_uninit(&r.output);
	return recorder_finish(recorder, saved);
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Trace modules or the kernel while a command runs, or until Ctrl-C",
	.usage = "-m MODULE... [OPTION]... [-- COMMAND...]",
	.help = SELECTION_HELP
		"A module that is not loaded is awaited, and traced from the start of its init.\n"
		"The exit status is COMMAND's. If the recording ends first, COMMAND gets SIGTERM.\n"
		"--clock rdtsc is faster, but may read the time early: do not trust short calls.\n\n"
		RECORDER_HELP
		"--trigger implies --flight. Snapshots go to FILE.1, FILE.2 and so on, and what\n"
		"the rings hold at the end to FILE.\n\n"
		"Examples:\n"
		"  sudo ksled record -m xfs -- ./workload\n"
		"  sudo ksled record -m xfs -f 'xfs_file_*' --retval --duration 10s\n"
		"  sudo ksled record -m vmlinux -m xfs --under vfs_fsync_range --depth 6 -d 10s\n"
		"  sudo ksled record -m xfs --only-command -- cp big /mnt\n"
		"  sudo ksled record -m xfs --trigger xfs_file_fsync:50ms --snapshots 1\n"
		"  sudo ksled record -m ext4 --value 'ext4_rmdir:dentry->d_name.name' -d 10s\n"
		"  sudo ksled record -m xfs --when 'xfs_ilock:ip->i_ino == 131' --event 'xfs:*'\n"
		"  sudo ksled record -m mydrv --wait -- insmod ./mydrv.ko\n",
	.run = run,
};
