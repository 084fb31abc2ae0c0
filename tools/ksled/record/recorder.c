// SPDX-License-Identifier: GPL-2.0
/* A recording, from its options to its stop. */
#include <sys/param.h>
#include <unistd.h>

#include "array.h"
#include "code/capture.h"
#include "recorder.h"
#include "view/values.h"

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

static void catch_signals(struct recorder *r)
{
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

void recorder_settle(struct recorder *r, char **command)
{
	r->flight |= r->triggers.count != 0;
	r->retval |= r->triggers.on_errors;
	r->search.where.command = command;
	if (r->depth > KSLED_DEPTH_MAX)
		errx(EXIT_USAGE, "--depth is %d at the most", KSLED_DEPTH_MAX);
	if (r->probes.count && r->search.sources == SOURCES_NONE)
		errx(EXIT_USAGE, "--value and --when need types, so give no --types none");
}

static bool check_under(const struct recorder *r)
{
	return !r->roots || (selection_check_list(&r->under, r->session.device) &&
			     selection_check_traceable(r->roots, r->session.device));
}

void recorder_attach(struct recorder *r, char **command)
{
	session_prepare(&r->session, command);
	session_attach(&r->session);
	session_check(&r->session);
	events_prepare(&r->events);
	r->roots = r->under.count ? filter_of_globs(&r->under) : NULL;
	if (r->session.checked && !check_under(r))
		exit(EXIT_FAILURE);
	triggers_decode(&r->triggers, r->session.device);
	probes_decode(&r->probes, r->session.device);
}

/* A function that logs its arguments has values to show without any option. */
static bool needs_types(const struct recorder *r, const struct ksled_mod *mod)
{
	for (size_t i = 0; i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		if (func->flags & KSLED_FN_LOG_ARGS && ksled_filter_match(r->session.filter, func))
			return true;
	}
	return r->retval || r->args;
}

/* Only the compiler can give arguments to one function and not to the rest. */
static void check_arg_rules(const struct recorder *r, const struct ksled_mod *mod)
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

/*
 * So that errors can be placed. Only a function whose type has room for one can be their origin.
 * Any that is selected may be, unless the @nr_failed functions @failed are known.
 */
static int store_code(struct recorder *r, const struct ksled_mod *mod, const uint32_t *failed,
		      size_t nr_failed)
{
	uint32_t *ids = zalloc(mod->nr_funcs, sizeof(*ids));
	struct module_search where = r->search.where;
	size_t count = 0;
	int ret;

	for (size_t i = 0; i < (failed ? nr_failed : mod->nr_funcs); i++) {
		const struct ksled_func *func = ksled_mod_func(mod, failed ? failed[i] - ksled_mod_func(mod, 0)->id : i);

		if (result_type_in(r->types, r->types_bytes, func).fallible >= FALLIBLE_PERHAPS &&
		    ksled_recording_selects(r->recording, func))
			ids[count++] = func->id;
	}
	where.quiet = r->search.searched_files;
	ret = code_capture(r->recording, r->session.device, mod, ids, count,
			   r->search.sources == SOURCES_BTF ? NULL : &where);
	free(ids);
	return ret;
}

static void find_types(struct recorder *r, const struct ksled_mod *mod, bool asked)
{
	r->search.where.unasked = !asked && r->search.sources == SOURCES_ALL && !r->search.where.files.count;
	free(r->types);
	r->types = types_find(&r->search, mod, &r->types_bytes);
}

/*
 * Errors need types and code, which take longer to get than all the rest of attaching. So that
 * is put off until errors have been seen. But a load that comes later is often gone by the end,
 * and a snapshot must be whole at once.
 */
static int before_patch(void *ctx, const struct ksled_mod *mod)
{
	struct recorder *r = ctx;
	bool asked = probes_begin(&r->probes, r->recording, mod, &r->search.visitor) || needs_types(r, mod);
	int ret;

	free(r->types);
	r->types = NULL;
	r->put_off = make_room(r->put_off, r->nr_put_off, sizeof(*r->put_off));
	r->put_off[r->nr_put_off++] = !asked && !r->flight && !r->started;
	if (!r->put_off[r->nr_put_off - 1])
		find_types(r, mod, asked);
	ret = probes_end(&r->probes);
	if (ret || mod->is_callees)
		return ret;
	if (!r->args)
		check_arg_rules(r, mod);
	ret = triggers_arm(&r->triggers, r->recording, mod, r->types, r->types_bytes);
	return ret ?: r->types && !r->in_memory ? store_code(r, mod, NULL, 0) : 0;
}

static int after_patch(void *ctx, const struct ksled_mod *mod)
{
	struct recorder *r = ctx;

	return r->types ? ksled_recording_add_types(r->recording, mod, r->types, r->types_bytes) : 0;
}

static int when_failed(void *ctx, const struct ksled_mod *mod, const uint32_t *ids, size_t count)
{
	struct recorder *r = ctx;

	if (mod->id > r->nr_put_off || !r->put_off[mod->id - 1])
		return 0;
	r->search.visitor = (struct type_visitor){};
	find_types(r, mod, false);
	return after_patch(r, mod) ?: r->types && !mod->is_callees ? store_code(r, mod, ids, count) : 0;
}

/* perf pins the module of an event, and one whose init may yet fail cannot be pinned. */
static int when_live(void *ctx, const struct ksled_mod *mod)
{
	struct recorder *r = ctx;

	return r->session.checked ? 0 : events_arm(&r->events, r->recording);
}

void recorder_create(struct recorder *r, struct ksled_recording_config config, int argc, char **argv)
{
	r->command_line = command_line(argc, argv);
	r->in_memory = config.options & KSLED_OPT_MEMORY;
	config.size = sizeof(config);
	config.command = r->command_line;
	config.filter = r->session.filter;
	config.options |= KSLED_OPT_IRQS | KSLED_OPT_NOT_SELF | KSLED_OPT_CENSUS | KSLED_OPT_EXACT |
			  KSLED_OPT_WAKEUPS | KSLED_OPT_LOG | KSLED_OPT_ERRORS |
			  (r->callees ? KSLED_OPT_CALLEES : 0) |
			  (r->retval ? KSLED_OPT_RETVAL : 0) | (r->args ? KSLED_OPT_ARGS : 0) |
			  (r->flight ? KSLED_OPT_OVERWRITE : 0) |
			  (r->panic_dump ? KSLED_OPT_PANIC_DUMP : 0) | (r->rdtsc ? KSLED_OPT_RDTSC : 0) |
			  (r->probes.conditions ? KSLED_OPT_WHEN : 0) |
			  (session_has_tasks(&r->session) ? KSLED_OPT_TASKS : 0);
	config.ring_bytes = MIN(r->ring_bytes, UINT32_MAX);
	config.before_patch = before_patch;
	config.after_patch = after_patch;
	config.when_live = when_live;
	config.when_failed = when_failed;
	config.ctx = r;
	config.under = r->roots;
	config.depth = r->depth;

	catch_signals(r);
	check(ksled_recording_new(r->session.device, &config, &r->recording));
}

static bool check_rules(const struct recorder *r)
{
	return triggers_check(&r->triggers, r->session.device) &&
	       probes_check(&r->probes, r->session.device);
}

bool recorder_start(struct recorder *r, const char *doing)
{
	struct session *s = &r->session;

	if (failed(events_arm(&r->events, r->recording)) || (s->checked && !events_check(&r->events)) ||
	    failed(session_hold(s, &kind, r->recording) ?: ksled_recording_start(r->recording)) ||
	    (s->checked && !check_rules(r)))
		return false;

	r->started = true;
	if (s->watch.snapshots)
		warnx("recording; 'kill -USR2 %d' saves a snapshot", getpid());
	session_release(s, s->watch.snapshots ? NULL : doing);
	/* An older trace is replaced from the first poll on, so the command must have started by then. */
	workload_await_exec(&s->watch.workload);
	return !workload_failed_to_start(&s->watch.workload);
}

static int serve(struct recorder *r, int (*snapshot)(void *ctx, bool asked), void *ctx)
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

		ret = snapshot(ctx, watch->snapshot_wanted);
		watch->snapshot_wanted = false;
		if (ret)
			return MIN(ret, 0);
	} while (!last);
	return 0;
}

/* Awaited modules can be checked only now. Returns false if the selection came to nothing. */
static bool check_late(const struct recorder *r)
{
	const struct ksled_recording_info *info = ksled_recording_get_info(r->recording);
	const struct session *s = &r->session;

	session_warn_of_loads(s, info->late_loads, info->missed_loads);
	if (info->untracked)
		warnx("warning: %s could not follow %s call%s",
		      r->under.count ? "--under" : r->probes.conditions ? "--when" :
		      r->depth ? "--depth" : r->triggers.count ? "the triggers" :
		      r->callees ? "--callees" : "--value",
		      text_count(info->untracked).s, plural(info->untracked));
	if (!s->checked && !selection_unseen(&s->selection, s->device)) {
		check_under(r);
		check_rules(r);
		events_check(&r->events);
	}
	return session_check_late(s, info->functions, info->missed_loads);
}

bool recorder_run(struct recorder *r, int (*snapshot)(void *ctx, bool asked), void *ctx)
{
	if (failed(serve(r, snapshot, ctx) ?: ksled_recording_stop(r->recording)) ||
	    workload_failed_to_start(&r->session.watch.workload) || !check_late(r))
		return false;

	/* Restore the text before the time that compression takes. */
	session_detach(&r->session);
	return true;
}

int recorder_finish(struct recorder *r, bool succeeded)
{
	int status;

	ksled_recording_free(r->recording);
	ksled_filter_free(r->roots);
	type_search_uninit(&r->search);
	triggers_uninit(&r->triggers);
	probes_uninit(&r->probes);
	events_uninit(&r->events);
	free(r->types);
	free(r->put_off);
	free(r->command_line);
	status = session_finish(&r->session);
	return succeeded || status ? status : EXIT_FAILURE;
}
