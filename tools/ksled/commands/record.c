// SPDX-License-Identifier: GPL-2.0
/*
 * ksled record: trace modules while a command runs, or until told to stop.
 *
 * Once the recording exists, failures return instead of exiting, so that the
 * command is ended.
 */
#include <sys/param.h>
#include <unistd.h>

#include "live/session.h"
#include "print/units.h"
#include "record/output.h"
#include "record/trigger.h"
#include "types/types.h"

struct record {
	struct session session;
	struct output output;
	struct type_search search;
	struct triggers triggers;
	struct strings under;
	uint32_t depth;
	uint64_t ring_bytes;
	uint32_t max_snapshots;
	bool callees;
	bool retval;
	bool args;
	bool flight;
	bool panic_dump;
	unsigned int rdtsc;

	struct ksled_filter *roots;
	struct ksled_recording *recording;
	void *types;		/* of the load that is being patched */
	size_t types_bytes;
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

static void catch_signals(struct record *r)
{
	r->session.watch.snapshots = r->flight;
	session_catch_signals(&r->session);

	/* Let the write fail instead. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static int poll_recording(void *recording, int fd, int timeout_ms)
{
	return ksled_recording_poll(recording, fd, timeout_ms);
}

static int add_task(void *recording, pid_t pid, bool children)
{
	return ksled_recording_add_task(recording, pid, children);
}

static const struct session_kind kind = { "patched", "untraced", poll_recording, add_task };

static int drain_until_done(struct record *r)
{
	struct watch *watch = &r->session.watch;
	bool last;
	int ret;

	/* The last round does not wait. It catches a trigger that fired at the very end. */
	do {
		last = r->session.over;
		ret = session_wait(&r->session, watch->snapshot_wanted ? 0 : UINT64_MAX);
		if (ret < 0)
			return ret;
		if (!(ret & KSLED_WOKE_TRIGGER) && !watch->snapshot_wanted)
			continue;

		ret = output_snapshot(&r->output, r->recording, watch->snapshot_wanted);
		watch->snapshot_wanted = false;
		if (ret || r->output.snapshots == r->max_snapshots)
			return ret;
	} while (!last);
	return 0;
}

/* An older trace is replaced from the first poll on, so the command must have started by then. */
static bool release_command(struct record *r)
{
	if (r->flight)
		warnx("recording; 'kill -USR2 %d' saves a snapshot", getpid());
	session_release(&r->session, r->flight ? NULL : "recording");
	workload_await_exec(&r->session.watch.workload);
	return !workload_failed_to_start(&r->session.watch.workload);
}

static int capture(struct record *r)
{
	return drain_until_done(r) ?: ksled_recording_stop(r->recording);
}

static bool check_under(const struct record *r)
{
	return !r->roots || (selection_check_list(&r->under, r->session.device) &&
			     selection_check_traceable(r->roots, r->session.device));
}

/* Awaited modules can be checked only now. Returns false if the selection came to nothing. */
static bool check_late(const struct record *r)
{
	const struct ksled_recording_info *info = ksled_recording_get_info(r->recording);
	const struct session *s = &r->session;

	session_warn_of_loads(s, info->late_loads, info->missed_loads);
	if (info->untracked)
		warnx("warning: %s could not follow %s call%s",
		      r->under.count ? "--under" : r->depth ? "--depth" :
		      r->triggers.count ? "the triggers" : "--callees",
		      text_count(info->untracked).s, plural(info->untracked));
	if (!s->checked && !selection_unseen(&s->selection, s->device)) {
		check_under(r);
		triggers_check(&r->triggers, s->device);
	}
	return session_check_late(s, info->functions, info->missed_loads);
}

static bool record(struct record *r)
{
	struct session *s = &r->session;

	if (failed(session_hold(s, &kind, r->recording) ?: ksled_recording_start(r->recording)) ||
	    (s->checked && !triggers_check(&r->triggers, s->device)))
		return false;
	if (!release_command(r) || failed(capture(r)) ||
	    workload_failed_to_start(&s->watch.workload) || !check_late(r))
		return false;

	/* Restore the text before the time that compression takes. */
	session_detach(s);
	return !failed(output_save(&r->output, r->recording, r->flight));
}

static char **parse(struct record *r, int argc, char **argv)
{
	const struct opt opts[] = {
		SESSION_OPTIONS(&r->session),
		PID_OPTIONS(&r->session),
		ONLY_COMMAND_OPTION(&r->session),
		USER_OPTION(&r->session),
		{ 'o', "output", "FILE", "write FILE, not " DEFAULT_TRACE "; - is standard output",
		  opt_string, &r->output.path },
		{ 0, "under", "GLOB", "only these functions and what they call; may be repeated",
		  opt_strings, &r->under },
		{ 0, "depth", "N", "only N levels of calls", opt_count, &r->depth },
		{ 0, "callees", NULL, "also each call from traced code to other code", opt_flag,
		  &r->callees },
		{ 0, "retval", NULL, "also record return values", opt_flag, &r->retval },
		{ 0, "args", NULL, "also record arguments in registers", opt_flag, &r->args },
		{ 0, "types", "SOURCE", "auto (the default), btf, dwarf or none", opt_choice,
		  &r->search.sources, CHOICES("auto", "btf", "dwarf", "none") },
		DEBUGINFO_OPTION(&r->search.where),
		{ 0, "flight", NULL, "keep only the latest events; SIGUSR2 saves them", opt_flag,
		  &r->flight },
		{ 0, "trigger", "GLOB:WHEN", "save them after a slow call or an error", opt_trigger,
		  &r->triggers },
		{ 0, "snapshots", "N", "stop after N snapshots", opt_count, &r->max_snapshots },
		{ 0, "keep", "N", "after N (100), count calls and keep the slowest", opt_count,
		  &r->output.keep },
		{ 0, "panic-dump", NULL, "print the last events if the kernel panics", opt_flag,
		  &r->panic_dump },
		{ 0, "ring-size", "SIZE", "each CPU's buffer, a power of two such as 32M",
		  opt_bytes, &r->ring_bytes },
		{ 0, "clock", "CLOCK", "rdtscp (the default) or rdtsc", opt_choice, &r->rdtsc,
		  CHOICES("rdtscp", "rdtsc") },
		{}
	};
	char **command = parse_operands(&cmd_record, argc, argv, opts);

	r->flight |= r->triggers.count != 0;
	r->retval |= r->triggers.on_errors;
	if (r->depth > KSLED_DEPTH_MAX)
		errx(EXIT_USAGE, "--depth is %d at the most", KSLED_DEPTH_MAX);
	if (r->max_snapshots && !r->flight)
		errx(EXIT_USAGE, "--snapshots needs --flight or --trigger");
	if (r->output.keep && !r->triggers.count)
		errx(EXIT_USAGE, "--keep needs --trigger");
	if (r->output.keep && r->max_snapshots)
		errx(EXIT_USAGE, "--snapshots stops at its bound and --keep goes on; give only one");
	r->output.keep = r->output.keep ?: r->max_snapshots ?: DEFAULT_KEEP;
	output_check(&r->output, r->flight);
	r->session.watch.workload.stdout_taken = r->output.fd;
	r->search.where.command = command;
	return command;
}

/* A function that logs its arguments has values to show without any option. */
static bool needs_types(const struct record *r, const struct ksled_mod *mod)
{
	for (size_t i = 0; i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		if (func->flags & KSLED_FN_LOG_ARGS && ksled_filter_match(r->session.filter, func))
			return true;
	}
	return r->retval || r->args;
}

/* Only the compiler can give arguments to one function and not to the rest. */
static void check_arg_rules(const struct record *r, const struct ksled_mod *mod)
{
	const struct rules *rules = &r->session.selection.rules;

	for (const struct ksled_rule *rule = rules->list; rule < rules->list + rules->count; rule++) {
		for (size_t i = 0; rule->args && i < mod->nr_funcs; i++) {
			const struct ksled_func *func = ksled_mod_func(mod, i);

			if (func->flags & KSLED_FN_LOG_ARGS || !ksled_func_match(func, rule->pattern))
				continue;
			warnx("warning: %s: line %u: %s is not built to log arguments; add --args",
			      rule->path, rule->line, func->name);
			return;
		}
	}
}

static int before_patch(void *ctx, const struct ksled_mod *mod)
{
	struct record *r = ctx;

	free(r->types);
	r->types = NULL;
	if (needs_types(r, mod))
		r->types = types_find(&r->search, mod, &r->types_bytes);
	if (mod->is_callees)
		return 0;
	if (!needs_types(r, mod) && r->search.where.files.count)
		warnx("warning: --debuginfo does nothing for %s without --retval or --args", mod->name);
	if (!r->args)
		check_arg_rules(r, mod);
	return triggers_arm(&r->triggers, r->recording, mod, r->types, r->types_bytes);
}

static int after_patch(void *ctx, const struct ksled_mod *mod)
{
	struct record *r = ctx;

	return r->types ? ksled_recording_add_types(r->recording, mod, r->types, r->types_bytes) : 0;
}

static void create_recording(struct record *r, const char *command)
{
	struct ksled_recording_config config = {
		.size = sizeof(config),
		.path = r->output.path,
		.command = command,
		.filter = r->session.filter,
		.options = KSLED_OPT_IRQS | KSLED_OPT_NOT_SELF | KSLED_OPT_CENSUS | KSLED_OPT_EXACT |
			   KSLED_OPT_WAKEUPS | (r->callees ? KSLED_OPT_CALLEES : 0) |
			   (r->retval ? KSLED_OPT_RETVAL : 0) |
			   (r->args ? KSLED_OPT_ARGS : 0) | (r->flight ? KSLED_OPT_OVERWRITE : 0) |
			   (r->panic_dump ? KSLED_OPT_PANIC_DUMP : 0) |
			   (r->rdtsc ? KSLED_OPT_RDTSC : 0) |
			   (session_has_tasks(&r->session) ? KSLED_OPT_TASKS : 0),
		.ring_bytes = MIN(r->ring_bytes, UINT32_MAX),
		.before_patch = before_patch,
		.after_patch = after_patch,
		.ctx = r,
		.fd = r->output.fd,
		.under = r->roots,
		.depth = r->depth,
	};

	check(ksled_recording_new(r->session.device, &config, &r->recording));
	output_give_to_sudo_user(r->recording);
}

static int run(int argc, char **argv)
{
	struct record r = { .output.path = DEFAULT_TRACE };
	char **command = parse(&r, argc, argv), *line = command_line(argc, argv);
	bool saved;
	int status;

	session_prepare(&r.session, command);
	session_attach(&r.session);
	session_check(&r.session);
	r.roots = r.under.count ? filter_of_globs(&r.under) : NULL;
	if (r.session.checked && !check_under(&r))
		exit(EXIT_FAILURE);
	triggers_decode(&r.triggers, r.session.device);
	catch_signals(&r);
	create_recording(&r, line);

	saved = record(&r);

	ksled_recording_free(r.recording);
	ksled_filter_free(r.roots);
	type_search_uninit(&r.search);
	triggers_uninit(&r.triggers);
	output_uninit(&r.output);
	free(r.types);
	free(line);
	status = session_finish(&r.session);
	return saved || status ? status : EXIT_FAILURE;
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Trace modules or the kernel while a command runs, or until Ctrl-C",
	.usage = "-m MODULE... [OPTION]... [-- COMMAND...]",
	.help = SELECTION_HELP
		"A module that is not loaded is awaited, and traced from the start of its init.\n"
		"The exit status is COMMAND's. If the recording ends first, COMMAND gets SIGTERM.\n"
		"--clock rdtsc is faster, but may read the time early: do not trust short calls.\n\n"
		"WHEN is a time such as 10ms, or 'error'. --trigger implies --flight. Snapshots\n"
		"go to FILE.1, FILE.2 and so on, and what the rings hold at the end to FILE.\n\n"
		"Examples:\n"
		"  sudo ksled record -m xfs -- ./workload\n"
		"  sudo ksled record -m xfs -f 'xfs_file_*' --retval --duration 10s\n"
		"  sudo ksled record -m vmlinux -m xfs --under vfs_fsync_range --depth 6 -d 10s\n"
		"  sudo ksled record -m xfs --only-command -- cp big /mnt\n"
		"  sudo ksled record -m xfs --trigger xfs_file_fsync:50ms --snapshots 1\n"
		"  sudo ksled record -m mydrv --wait -- insmod ./mydrv.ko\n",
	.run = run,
};
