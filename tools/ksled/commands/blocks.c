// SPDX-License-Identifier: GPL-2.0
/* ksled blocks: count basic blocks while a command runs. blocks/ places and prints them. */
#include "blocks/coverage.h"
#include "live/session.h"
#include "print/outfile.h"
#include "print/terminal.h"
#include "print/units.h"

struct blocks {
	struct session session;
	struct module_search search;
	const char *lcov_path;
	enum format format;
	bool format_given;
	bool source;
	bool no_pager;

	struct outfile lcov;
	struct ksled_counting *counting;
	struct coverage coverage;
};

static void parse(struct blocks *b, int argc, char **argv)
{
	const struct opt opts[] = {
		SESSION_OPTIONS(&b->session),
		USER_OPTION(&b->session),
		FORMAT_OPTION(&b->format),
		{ 0, "source", NULL, "show the counts beside the source", opt_flag, &b->source },
		{ 0, "lcov", "FILE", "write FILE for genhtml; - is standard output", opt_string,
		  &b->lcov_path },
		DEBUGINFO_OPTION(&b->search),
		PAGER_OPTION(&b->no_pager),
		{}
	};

	b->format = NR_FORMATS;
	b->search.command = parse_operands(&cmd_blocks, argc, argv, opts);
	b->format_given = b->format != NR_FORMATS;
	if (!b->format_given)
		b->format = FORMAT_TABLE;
	if (b->lcov_path && !*b->lcov_path)
		errx(EXIT_USAGE, "--lcov needs a file, or - for standard output");
}

static bool has_sleds(const struct ksled_device *device, const char *name)
{
	const struct ksled_mod *mod;
	bool loaded = false;

	for (size_t i = 0; (mod = ksled_device_mod(device, i)); i++) {
		if (strcmp(mod->name, name) != 0)
			continue;
		if (ksled_mod_nr_blocks(mod))
			return true;
		loaded = true;
	}
	if (loaded)
		warnx("%s has no block sleds; rebuild it with 'KSLED := blocks'", name);
	return !loaded;
}

/* Say what is amiss with the modules seen so far, and return false. */
static bool check_selection(const struct blocks *b)
{
	const struct session *s = &b->session;

	for (size_t i = 0; i < s->selection.modules.count; i++) {
		if (!has_sleds(s->device, s->selection.modules.list[i]))
			return false;
	}
	if (selection_unseen(&s->selection, s->device))
		return true;
	if (!selection_check_globs(&s->selection, s->device))
		return false;
	if (ksled_counting_get_info(b->counting)->functions)
		return true;
	warnx("the selection leaves no block to count");
	return false;
}

static int poll_counting(void *counting, int fd, int timeout_ms)
{
	return ksled_counting_poll(counting, fd, timeout_ms);
}

static const struct session_kind kind = { "counted", "uncounted", poll_counting };

static void start(struct blocks *b)
{
	struct session *s = &b->session;
	const struct ksled_counting_config config = { sizeof(config), s->filter };

	if (s->selection.targets.kernel || s->selection.targets.builtins.count)
		errx(EXIT_FAILURE, "code that is built into the kernel has no block sleds");
	session_attach(s);
	check(ksled_counting_new(s->device, &config, &b->counting));
	check(session_hold(s, &kind, b->counting) ?: ksled_counting_start(b->counting));
	if (!check_selection(b))
		exit(EXIT_FAILURE);

	session_catch_signals(s);
	session_release(s, "counting");
}

/* Awaited modules can be checked only now. Returns false if nothing was counted. */
static bool check_late(const struct blocks *b)
{
	const struct ksled_counting_info *info = ksled_counting_get_info(b->counting);
	const char *unseen = selection_unseen(&b->session.selection, b->session.device);

	session_warn_of_loads(&b->session, info->late_loads, info->missed_loads);
	if (unseen)
		warnx("%s%s was never loaded", info->functions ? "warning: " : "", unseen);
	check_selection(b);
	return info->functions;
}

static bool count(struct blocks *b)
{
	struct session *s = &b->session;
	int ret = 0;

	while (ret >= 0 && !s->over)
		ret = session_wait(s, UINT64_MAX);
	if (ret < 0 || ksled_counting_stop(b->counting)) {
		warnx("%s", ksled_error());
		return false;
	}
	if (workload_failed_to_start(&s->watch.workload) || !check_late(b))
		return false;

	coverage_gather(&b->coverage, s->device, b->counting, &b->search,
			targets_are_several(&s->selection.targets));
	return true;
}

/* genhtml reads every file. The listing shows only those in which a function begins. */
static void check_sources(const struct source_files *files, bool all)
{
	const struct source_file *missing = NULL;
	size_t nr_missing = 0;

	for (size_t i = 0; i < files->count; i++) {
		const struct source_file *file = files->list[i];

		if (!file->changed && (all || file->has_function) && !nr_missing++)
			missing = file;
		if (file->has_function && file->changed > file->built)
			warnx("warning: %s is newer than its module", file->shown);
	}
	if (nr_missing == 1)
		warnx("warning: cannot find %s", missing->shown);
	else if (missing)
		warnx("warning: cannot find %zu source files, such as %s", nr_missing,
		      missing->shown);
}

static void summarize(const struct coverage *coverage)
{
	size_t ran = 0, saturated = 0;

	for (size_t i = 0; i < coverage->nr_blocks; i++) {
		ran += !!coverage->blocks[i].count;
		saturated += coverage->blocks[i].count == KSLED_BLOCK_SATURATED;
	}
	warnx("%s of %s block%s ran%s%s%s", text_count(ran).s, text_count(coverage->nr_blocks).s,
	      plural(coverage->nr_blocks), saturated ? ", " : "",
	      saturated ? text_count(saturated).s : "", saturated ? " saturated" : "");
}

/* Counts that neither the source nor lcov can show are listed, so that none is lost. */
static void print(const struct blocks *b)
{
	const struct coverage *coverage = &b->coverage;
	bool beside = b->source && b->format == FORMAT_TABLE;
	bool all = !beside && (!b->lcov_path || b->source || b->format_given), bare = false;

	for (size_t i = 0; i < coverage->nr_blocks; i++)
		bare |= coverage->blocks[i].bare;
	if (!beside && !all && !bare)
		return;

	pager_start(!b->no_pager);
	if (beside && coverage->nr_entries)
		print_source(coverage);
	else if (beside)
		all = true;
	if (all || bare)
		print_blocks(coverage, b->format, !all, b->source);
	pager_stop();
}

/* Returns false if the lcov file cannot be had. */
static bool report(struct blocks *b)
{
	const struct coverage *coverage = &b->coverage;
	bool lacking = b->lcov_path && !coverage->nr_lines;

	if (b->source || b->lcov_path)
		check_sources(&coverage->files, b->lcov_path);
	summarize(coverage);

	if (lacking) {
		warnx("cannot write %s: no block has a source line", b->lcov.name);
	} else if (b->lcov_path) {
		write_lcov(coverage, b->lcov.file);
		outfile_commit(&b->lcov);
	}
	if (lacking || b->lcov.file != stdout)
		print(b);
	return !lacking;
}

static int run(int argc, char **argv)
{
	struct blocks b = {};
	int status;
	bool done;

	parse(&b, argc, argv);
	b.session.watch.workload.stdout_taken = b.lcov_path && means_stdout(b.lcov_path);
	session_prepare(&b.session, b.search.command);
	if (b.lcov_path)
		outfile_open(&b.lcov, b.lcov_path, "");
	if (b.lcov.file == stdout && (b.source || b.format_given))
		errx(EXIT_USAGE, "give --lcov a file: --source and --format need standard output");

	start(&b);
	done = count(&b);

	/* Close first, or an awaited load would wait for the pager. */
	ksled_counting_free(b.counting);
	status = session_finish(&b.session);
	done = done && report(&b);

	coverage_uninit(&b.coverage);
	free(b.search.files.list);
	return done || status ? status : EXIT_FAILURE;
}

const struct command cmd_blocks = {
	.name = "blocks",
	.summary = "Count how often each basic block of a rebuilt module runs",
	.usage = "-m MODULE... [OPTION]... [-- COMMAND...]",
	.help = SELECTION_HELP
		"The module must be built with 'KSLED := blocks'. One that is not loaded is\n"
		"awaited, and counted from the start of its init. Counting ends with COMMAND,\n"
		"whose exit status is ours, or at Ctrl-C. A count stops at 4,294,967,295.\n\n"
		"Examples:\n"
		"  sudo ksled blocks -m fat -f fat_search_long --source -- ./workload\n"
		"  sudo ksled blocks -m fat,vfat --lcov fat.info -- ./workload\n"
		"  sudo ksled blocks -m mydrv --wait --format csv -- insmod ./mydrv.ko\n",
	.run = run,
};
