// SPDX-License-Identifier: GPL-2.0
/*
 * ksled record: trace modules while a command runs, or until told to stop.
 *
 * Once the recording exists, failures return instead of exiting, so that its
 * temporary file is removed.
 */
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "live/processes.h"
#include "live/selection.h"
#include "live/watch.h"
#include "print/units.h"
#include "record/output.h"
#include "record/trigger.h"
#include "types/types.h"

struct record {
	struct selection selection;
	struct output output;
	struct type_search search;
	struct processes processes;
	struct triggers triggers;
	struct watch watch;
	const char *user;
	uint64_t ring_bytes;
	uint32_t max_snapshots;
	bool retval;
	bool args;
	bool wait;
	bool flight;
	bool panic_dump;
	bool only_command;
	bool rdtsc;

	struct ksled_filter *filter;
	struct ksled_device *device;
	struct ksled_recording *recording;
	int events;		/* epoll: signals, and the end of @processes */
	void *types;		/* of the load that is being patched */
	size_t types_bytes;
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
	struct epoll_event event = { EPOLLIN };

	r->watch.snapshots = r->flight;
	watch_catch_signals(&r->watch);
	r->events = epoll_create1(EPOLL_CLOEXEC);
	if (r->events < 0 || epoll_ctl(r->events, EPOLL_CTL_ADD, r->watch.signals, &event))
		err(EXIT_FAILURE, "cannot catch signals");

	/* Let the write fail instead. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

/* With a command, or children to follow, the end of the named processes is not the end. */
static bool should_stop(struct record *r)
{
	bool ended = processes_ended(&r->processes, r->events);

	return watch_is_over(&r->watch) ||
	       (ended && !r->watch.workload.argv && !r->processes.children);
}

static int drain_until_done(struct record *r)
{
	/* The command may have died before we caught SIGCHLD. */
	bool stop = should_stop(r), last;
	int ret;

	/* The last round does not wait. It catches a trigger that fired at the very end. */
	do {
		int timeout_ms = watch_timeout_ms(&r->watch);

		last = stop || !timeout_ms;
		ret = ksled_recording_poll(r->recording, r->events,
					   last || r->watch.snapshot_wanted ? 0 : timeout_ms);
		if (ret < 0)
			return ret;
		if (!last && ret & KSLED_WOKE_FD)
			stop = should_stop(r);
		if (!(ret & KSLED_WOKE_TRIGGER) && !r->watch.snapshot_wanted)
			continue;

		r->watch.snapshot_wanted = false;
		ret = output_snapshot(&r->output, r->recording);
		if (ret || r->output.snapshots == r->max_snapshots)
			return ret;
	} while (!last);
	return 0;
}

static int start(struct record *r)
{
	int ret = processes_add(&r->processes, r->recording);

	if (!ret && r->only_command)
		ret = ksled_recording_add_task(r->recording, r->watch.workload.pid, true);
	return ret ?: ksled_recording_start(r->recording);
}

static int capture(struct record *r)
{
	if (r->flight)
		warnx("recording; 'kill -USR2 %d' saves a snapshot", getpid());
	else if (!r->watch.workload.argv && !r->watch.duration_ns)
		warnx("recording; press Ctrl-C to stop");
	watch_release(&r->watch);
	return drain_until_done(r) ?: ksled_recording_stop(r->recording);
}

/* Awaited modules can be checked only now. Returns false if the selection came to nothing. */
static bool check_late(const struct record *r)
{
	const struct ksled_recording_info *totals = ksled_recording_get_info(r->recording);
	const char *unseen = selection_unseen(&r->selection, r->device);

	selection_warn_of_loads(totals->late_loads, "patched", totals->missed_loads, "untraced");
	if (totals->untracked)
		warnx("warning: the triggers could not follow %s call%s",
		      text_count(totals->untracked).s, plural(totals->untracked));
	if (!ksled_device_mod(r->device, 0)) {
		warnx("%s was never %s, so there is no trace to save", unseen,
		      totals->missed_loads ? "attached" : "loaded");
		return false;
	}
	if (unseen)
		warnx("warning: %s was never loaded", unseen);
	if (unseen || r->checked)
		return true;

	/* The trace is worth keeping even so. */
	triggers_check(&r->triggers, r->device);
	if (!selection_check_globs(&r->selection, r->device))
		return totals->functions;
	return selection_check_traceable(r->filter, r->device);
}

static bool record(struct record *r)
{
	if (failed(start(r)) || (r->checked && !triggers_check(&r->triggers, r->device)))
		return false;
	if (failed(capture(r)) || workload_failed_to_start(&r->watch.workload) || !check_late(r))
		return false;

	/* Restore the text before the time that compression takes. */
	ksled_device_close(r->device);
	r->device = NULL;
	return !failed(output_save(&r->output, r->recording, r->flight));
}

static void opt_clock(const struct opt *opt, const char *text)
{
	bool *rdtsc = opt->value;

	*rdtsc = !strcmp(text, "rdtsc");
	if (!*rdtsc && strcmp(text, "rdtscp") != 0)
		opt_refuse(opt, text, "rdtscp or rdtsc");
}

static char **parse(struct record *r, int argc, char **argv)
{
	const struct opt opts[] = {
		SELECTION_OPTIONS(&r->selection),
		{ 'o', "output", "FILE", "write FILE, not " DEFAULT_TRACE, opt_string,
		  &r->output.path },
		{ 0, "retval", NULL, "also record return values", opt_flag, &r->retval },
		{ 0, "args", NULL, "also record arguments in registers", opt_flag, &r->args },
		{ 0, "types", "SOURCE", "auto (the default), btf, dwarf or none", opt_type_sources,
		  &r->search.without },
		{ 0, "debuginfo", "FILE", "a module's file with DWARF; may be repeated",
		  opt_debuginfo, &r->search.files },
		{ 'p', "pid", "LIST", "only these processes, with all their threads", opt_pids,
		  &r->processes },
		{ 0, "children", NULL, "with --pid: also the processes that they start", opt_flag,
		  &r->processes.children },
		{ 0, "only-command", NULL, "only COMMAND and its children", opt_flag,
		  &r->only_command },
		{ 0, "flight", NULL, "keep only the latest events; SIGUSR2 saves them", opt_flag,
		  &r->flight },
		{ 0, "trigger", "GLOB:WHEN", "save them after a slow call or an error", opt_trigger,
		  &r->triggers },
		{ 0, "snapshots", "N", "stop after N snapshots", opt_number, &r->max_snapshots },
		{ 0, "panic-dump", NULL, "print the last events if the kernel panics", opt_flag,
		  &r->panic_dump },
		{ 'd', "duration", "TIME", "stop after TIME, such as 10s", opt_time,
		  &r->watch.duration_ns },
		{ 'u', "user", "USER", "run COMMAND as USER", opt_string, &r->user },
		{ 0, "wait", NULL, "accept a module that is not installed", opt_flag, &r->wait },
		{ 0, "ring-size", "SIZE", "each CPU's buffer, a power of two such as 32M",
		  opt_bytes, &r->ring_bytes },
		{ 0, "clock", "CLOCK", "rdtscp (the default) or rdtsc", opt_clock, &r->rdtsc },
		{}
	};
	char **command = parse_operands(&cmd_record, argc, argv, opts);

	if (r->user && !*command)
		errx(EXIT_USAGE, "--user needs a command to run");
	if (r->only_command && !*command)
		errx(EXIT_USAGE, "--only-command needs a command to run");
	if (r->processes.children && !r->processes.count)
		errx(EXIT_USAGE, "--children needs --pid");

	r->flight |= r->triggers.count != 0;
	r->retval |= r->triggers.on_errors;
	if (r->max_snapshots && !r->flight)
		errx(EXIT_USAGE, "--snapshots needs --flight or --trigger");
	r->search.command = command;
	return command;
}

/* A function that logs its arguments has values to show without any option. */
static bool needs_types(const struct record *r, const struct ksled_mod *mod)
{
	for (size_t i = 0; i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		if (func->flags & KSLED_FN_LOG_ARGS && ksled_filter_match(r->filter, func))
			return true;
	}
	return r->retval || r->args;
}

/* Only the compiler can give arguments to one function and not to the rest. */
static void check_arg_rules(const struct record *r, const struct ksled_mod *mod)
{
	const struct rules *rules = &r->selection.rules;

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
	else if (r->search.files.count)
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
		.filter = r->filter,
		.options = KSLED_OPT_IRQS | (r->retval ? KSLED_OPT_RETVAL : 0) |
			   (r->args ? KSLED_OPT_ARGS : 0) | (r->flight ? KSLED_OPT_OVERWRITE : 0) |
			   (r->panic_dump ? KSLED_OPT_PANIC_DUMP : 0) |
			   (r->rdtsc ? KSLED_OPT_RDTSC : 0) |
			   (r->processes.count || r->only_command ? KSLED_OPT_TASKS : 0),
		.ring_bytes = MIN(r->ring_bytes, UINT32_MAX),
		.before_patch = before_patch,
		.after_patch = after_patch,
		.ctx = r,
	};

	check(ksled_recording_new(r->device, &config, &r->recording));
}

static int run(int argc, char **argv)
{
	struct record r = { .output.path = DEFAULT_TRACE };
	char **command = parse(&r, argc, argv), *line = command_line(argc, argv);
	bool saved;
	int status;

	r.filter = selection_filter(&r.selection);
	for (size_t i = 0; i < r.selection.modules.count; i++)
		module_require(r.selection.modules.list[i], r.wait);
	if (*command)
		workload_prepare(&r.watch.workload, command, r.user);
	attach(&r);
	catch_signals(&r);
	processes_watch(&r.processes, r.events);
	create_recording(&r, line);

	saved = record(&r);

	ksled_recording_free(r.recording);
	ksled_device_close(r.device);
	ksled_filter_free(r.filter);
	type_search_uninit(&r.search);
	triggers_uninit(&r.triggers);
	free(r.processes.pids);
	free(r.types);
	free(line);
	status = watch_finish(&r.watch);
	return saved || status ? status : EXIT_FAILURE;
}

const struct command cmd_record = {
	.name = "record",
	.summary = "Trace modules while a command runs, or until Ctrl-C",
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
		"  sudo ksled record -m xfs --only-command -- cp big /mnt\n"
		"  sudo ksled record -m xfs --trigger xfs_file_fsync:50ms --snapshots 1\n"
		"  sudo ksled record -m mydrv --wait -- insmod ./mydrv.ko\n",
	.run = run,
};
