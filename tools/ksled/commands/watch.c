// SPDX-License-Identifier: GPL-2.0
/* ksled watch: a recording whose snapshots stay in memory, and are printed as they are taken. */
#include "record/recorder.h"
#include "tree/tree.h"

struct watcher {
	struct recorder recorder;
	struct when when;
	uint64_t min_ns;
	uint32_t most;
	uint64_t printed;
};

/* How the calls that fired have come through. */
struct tally {
	uint64_t whole;
	uint64_t partial;
	uint64_t stuck;
};

static int count_call(void *ctx, struct ksled_call *call)
{
	struct tally *tally = ctx;

	if (call->flags & KSLED_CALL_TRIGGER)
		*(call->flags & KSLED_CALL_PARTIAL ? &tally->partial : &tally->whole) += 1;
	return 0;
}

static int count_stuck(void *ctx, const struct ksled_event *event)
{
	((struct tally *)ctx)->stuck += event->type == KSLED_EVENT_STUCK;
	return 0;
}

static void tell_of_shortfall(const struct tally *tally, uint64_t fired)
{
	uint64_t shown = tally->whole + tally->partial + tally->stuck;

	if (tally->partial)
		warnx("warning: cannot keep up: %s call%s only partly shown; try a larger --ring-size",
		      text_count(tally->partial).s, tally->partial == 1 ? " is" : "s are");
	if (shown < fired)
		warnx("warning: cannot keep up: %s call%s fired and cannot be shown",
		      text_count(fired - shown).s, plural(fired - shown));
}

/* A call that hangs is shown with every other open call, as one of those may be what it waits for. */
static int print_snapshot(void *ctx, bool asked)
{
	static const struct ksled_pair_ops ops = { .size = sizeof(ops), .end = count_call, .other = count_stuck };
	struct watcher *w = ctx;
	struct view view = { .input = "the recording", .no_pager = true, .holes_told = UINT64_MAX };
	struct tree_options options = { .fired = KSLED_CALL_TRIGGER, .when = w->when };
	const struct ksled_snapshot *snapshot;
	struct ksled_trace *trace;
	struct tally tally = {};
	int ret = ksled_recording_snapshot_open(w->recorder.recording, &snapshot, &trace);

	if (ret)
		return ret;
	view.filter.min_ns = w->min_ns;
	view_adopt(&view, trace);
	view_pair_all(&view, &ops, &tally);
	if (tally.whole || tally.partial) {
		view_rewind(&view);
		trees_print(&view, &options);
	}
	if (tally.stuck) {
		view_rewind(&view);
		trees_print(&view, &(struct tree_options){ .open = true, .when = w->when });
	}
	view_close(&view);
	tell_of_shortfall(&tally, snapshot->fired);

	w->printed += snapshot->fired;
	return w->most && w->printed >= w->most;
}

static int run(int argc, char **argv)
{
	struct watcher w = { .when = { true, KSLED_CLOCK_REALTIME } };
	struct recorder *recorder = &w.recorder;
	const struct opt opts[] = {
		RECORDER_OPTIONS(recorder),
		{ 0, "count", "N", "stop once N calls have fired", opt_count, &w.most },
		{ 0, "min-time", "TIME", "only calls that last TIME or longer", opt_time, &w.min_ns },
		{ 0, "time", "CLOCK", "tell the time by utc, dmesg or monotonic", opt_when, &w.when },
		{}
	};
	char **command = parse_operands(&cmd_watch, argc, argv, opts);
	uint64_t late;
	bool fine;

	recorder_settle(recorder, command);
	if (!recorder->triggers.count)
		errx(EXIT_USAGE, "say what to watch for, as in --trigger xfs_file_fsync:10ms");
	if (!w.when.other)
		errx(EXIT_USAGE, "there is no trace to count the time from; give another --time");
	recorder_attach(recorder, command);
	recorder_create(recorder, (struct ksled_recording_config){ .path = "the recording",
								   .options = KSLED_OPT_MEMORY }, argc, argv);

	fine = recorder_start(recorder, "watching") && recorder_run(recorder, print_snapshot, &w);
	late = ksled_recording_get_info(recorder->recording)->fired_at_end;
	if (fine)
		warnx("%s call%s fired%s%s%s", text_count(w.printed).s, plural(w.printed),
		      late ? ", and " : "", late ? text_count(late).s : "", late ? " more as it ended" : "");
	return recorder_finish(recorder, fine);
}

const struct command cmd_watch = {
	.name = "watch",
	.summary = "Print the tree of each slow, failing or stuck call as it happens",
	.usage = "-m MODULE... --trigger GLOB:WHEN... [OPTION]... [-- COMMAND...]",
	.help = SELECTION_HELP RECORDER_HELP
		"It writes no file, and says so if calls fire faster than it can print them.\n\n"
		"Examples:\n"
		"  sudo ksled watch -m xfs --trigger xfs_file_fsync:50ms --min-time 100us\n"
		"  sudo ksled watch -m nf_tables --trigger 'nft_*:EINVAL'\n"
		"  sudo ksled watch -m mydrv --trigger '*:stuck=5s' --count 1\n",
	.run = run,
};
