// SPDX-License-Identifier: GPL-2.0
/*
 * ksled record: trace modules while a command runs, or until told to stop.
 *
 * Once the recording exists, failures return instead of exiting, so that its
 * temporary file is removed.
 */
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "selection.h"
#include "units.h"
#include "workload.h"

#define NS_PER_MS	1000000

struct record {
	struct selection selection;
	const char *output;
	const char *user;
	uint64_t duration_ns;
	uint64_t ring_bytes;
	bool retval;
	bool args;
	bool wait;

	struct ksled_filter *filter;
	struct ksled_device *device;
	struct ksled_recording *recording;
	struct workload workload;
	sigset_t old_mask;
	int signals;
	bool interrupted;
	bool checked;		/* the selection has been held against every module */
};

/* Returns true, after saying why, if @ret is an error of the library's. */
static bool failed(int ret)
{
	if (ret < 0)
		warnx("%s", ksled_error());
	return ret < 0;
}

static char *command_line(int argc, char **argv)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs("ksled", out);
	for (int i = 0; i < argc; i++)
		fprintf(out, " %s", argv[i]);
	fclose(out);
	return must(text);
}

static void attach(struct record *r)
{
	const struct strings *modules = &r->selection.modules;

	r->device = device_open();
	for (size_t i = 0; i < modules->count; i++)
		check(ksled_device_attach(r->device, modules->list[i], true));

	r->checked = !selection_unseen(&r->selection, r->device);
	if (r->checked && (!selection_check_globs(&r->selection, r->device) ||
			   !selection_check_traceable(r->filter, r->device)))
		exit(EXIT_FAILURE);
}

static void catch_signals(struct record *r)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGCHLD);
	r->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (r->signals < 0)
		err(EXIT_FAILURE, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &set, &r->old_mask);

	/* Let the write fail instead. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/*
 * The first signal is the command's to act on, and the recording ends when the
 * command does. Returns true if it is time to stop.
 */
static bool handle_signals(struct record *r)
{
	struct signalfd_siginfo info;

	while (read(r->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		if (!r->workload.pid || r->interrupted)
			return true;
		r->interrupted = true;
		/* The terminal sends Ctrl-C to the command as well. */
		if (info.ssi_code != SI_KERNEL || info.ssi_signo != SIGINT)
			kill(r->workload.pid, (int)info.ssi_signo);
	}
	return workload_reap(&r->workload, false);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int drain_until_done(struct record *r)
{
	uint64_t deadline = r->duration_ns ? now_ns() + r->duration_ns : UINT64_MAX, now;

	/* The command may have died before we caught SIGCHLD. */
	if (handle_signals(r))
		return 0;

	while ((now = now_ns()) < deadline) {
		int timeout_ms = MIN((deadline - now) / NS_PER_MS + 1, INT_MAX);
		int ret = ksled_recording_poll(r->recording, r->signals, timeout_ms);

		if (ret < 0)
			return ret;
		if (ret & KSLED_WOKE_FD && handle_signals(r))
			break;
	}
	return 0;
}

/*
 * On a busy CPU an ordinary task can wait for longer than a ring takes to fill.
 * Where real-time scheduling is refused, any losses are still counted.
 */
static int capture(struct record *r)
{
	struct sched_param urgent = { .sched_priority = 1 }, usual;
	int policy = sched_getscheduler(0), ret;

	sched_getparam(0, &usual);
	ret = ksled_recording_start(r->recording);
	if (ret)
		return ret;
	if (!usual.sched_priority)
		sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &urgent);

	if (!r->workload.argv && !r->duration_ns)
		warnx("recording; press Ctrl-C to stop");
	workload_release(&r->workload);
	ret = drain_until_done(r);

	if (!ret)
		ret = ksled_recording_stop(r->recording);
	sched_setscheduler(0, policy, &usual);
	return ret;
}

/* Awaited modules can be checked only now. Returns false if the selection came to nothing. */
static bool check_late(const struct record *r)
{
	const struct ksled_totals *totals = ksled_recording_totals(r->recording);
	const char *unseen = selection_unseen(&r->selection, r->device);

	if (totals->late_loads)
		warnx("warning: %" PRIu64 " load%s went on without waiting to be patched",
		      totals->late_loads, plural(totals->late_loads));
	if (unseen)
		warnx("warning: %s was never loaded", unseen);
	if (unseen || r->checked)
		return true;

	if (!selection_check_globs(&r->selection, r->device))
		return totals->functions;
	return selection_check_traceable(r->filter, r->device);
}

static void give_to_sudo_user(const struct record *r)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");

	if (uid && gid && !geteuid() &&
	    ksled_recording_chown(r->recording, strtoul(uid, NULL, 10), strtoul(gid, NULL, 10)))
		warnx("warning: %s", ksled_error());
}

static bool record(struct record *r)
{
	const struct ksled_totals *totals = ksled_recording_totals(r->recording);

	if (failed(capture(r)) || workload_failed_to_start(&r->workload) || !check_late(r))
		return false;

	/* Restore the text before the time that compression takes. */
	ksled_device_close(r->device);
	r->device = NULL;
	if (failed(ksled_recording_save(r->recording)))
		return false;
	give_to_sudo_user(r);

	warnx("%s call%s, %s event%s lost%s, %s in %s", text_count(totals->calls).s,
	      plural(totals->calls), text_count(totals->lost).s, plural(totals->lost),
	      totals->lost ? " (try a larger --ring-size)" : "", text_bytes(totals->file_bytes).s,
	      r->output);
	return true;
}

/* A command that outlives the recording is ended, which is no failure of its own. */
static int finish_workload(struct record *r)
{
	struct signalfd_siginfo info;

	if (!r->workload.pid || workload_reap(&r->workload, false))
		return r->workload.status;

	/* A signal may end the wait, but not one that came to stop the recording. */
	while (read(r->signals, &info, sizeof(info)) > 0)
		;
	sigprocmask(SIG_SETMASK, &r->old_mask, NULL);
	kill(r->workload.pid, SIGTERM);
	workload_reap(&r->workload, true);
	return r->workload.status == 128 + SIGTERM ? EXIT_SUCCESS : r->workload.status;
}

static char **parse(struct record *r, int argc, char **argv)
{
	const struct opt opts[] = {
		SELECTION_OPTIONS(&r->selection),
		{ 'o', "output", "FILE", "write FILE, not " DEFAULT_TRACE, opt_string, &r->output },
		{ 0, "retval", NULL, "also record return values", opt_flag, &r->retval },
		{ 0, "args", NULL, "also record arguments in registers", opt_flag, &r->args },
		{ 'd', "duration", "TIME", "stop after TIME, such as 10s", opt_time,
		  &r->duration_ns },
		{ 'u', "user", "USER", "run COMMAND as USER", opt_string, &r->user },
		{ 0, "wait", NULL, "accept a module that is not installed", opt_flag, &r->wait },
		{ 0, "ring-size", "SIZE", "each CPU's buffer, a power of two such as 32M",
		  opt_bytes, &r->ring_bytes },
		{}
	};
	char **command = parse_operands(&cmd_record, argc, argv, opts);

	if (r->user && !*command)
		errx(EXIT_USAGE, "--user needs a command to run");
	return command;
}

static void create_recording(struct record *r, const char *command)
{
	struct ksled_recording_config config = {
		.size = sizeof(config),
		.path = r->output,
		.command = command,
		.filter = r->filter,
		.options = KSLED_OPT_IRQS | (r->retval ? KSLED_OPT_RETVAL : 0) |
			   (r->args ? KSLED_OPT_ARGS : 0),
		.ring_bytes = MIN(r->ring_bytes, UINT32_MAX),
	};

	check(ksled_recording_new(r->device, &config, &r->recording));
}

static int run(int argc, char **argv)
{
	struct record r = { .output = DEFAULT_TRACE };
	char **command = parse(&r, argc, argv), *line = command_line(argc, argv);
	bool saved;
	int status;

	r.filter = selection_filter(&r.selection);
	for (size_t i = 0; i < r.selection.modules.count; i++)
		module_require(r.selection.modules.list[i], r.wait);
	if (*command)
		workload_prepare(&r.workload, command, r.user);
	attach(&r);
	catch_signals(&r);
	create_recording(&r, line);

	saved = record(&r);

	ksled_recording_free(r.recording);
	ksled_device_close(r.device);
	ksled_filter_free(r.filter);
	free(line);
	status = finish_workload(&r);
	return saved || status ? status : EXIT_FAILURE;
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Trace modules while a command runs, or until Ctrl-C",
	.usage = "-m MODULE... [OPTION]... [-- COMMAND...]",
	.help = SELECTION_HELP
		"A module that is not loaded is awaited, and traced from the start of its init.\n"
		"The exit status is COMMAND's. If the recording ends first, COMMAND gets SIGTERM.\n\n"
		"Examples:\n"
		"  sudo ksled record -m xfs -- ./workload\n"
		"  sudo ksled record -m xfs -f 'xfs_file_*' --retval --duration 10s\n"
		"  sudo ksled record -m mydrv --wait -- insmod ./mydrv.ko\n",
	.run = run,
};
