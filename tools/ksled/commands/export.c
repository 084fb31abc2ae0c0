// SPDX-License-Identifier: GPL-2.0
/* ksled export: pick the format. Each has its file in export/. */
#include <unistd.h>

#include "export/export.h"

#define TARGET_NAMES	"perfetto, chrome, folded, flamegraph, pprof or xray"

static const struct target {
	const char *name;
	uint64_t (*write)(struct view *view, struct outfile *out);
	bool binary;
} targets[] = {
	{ "perfetto", export_perfetto, true },
	{ "chrome", export_chrome },
	{ "folded", export_folded },
	{ "flamegraph", export_flamegraph },
	{ "pprof", export_pprof, true },
	{ "xray", export_xray, true },
};

static void opt_target(const struct opt *opt, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (!strcmp(text, targets[i].name)) {
			*(const struct target **)opt->value = &targets[i];
			return;
		}
	}
	opt_refuse(opt, text, TARGET_NAMES);
}

static int run(int argc, char **argv)
{
	const struct target *target = NULL;
	const char *path = NULL;
	struct view view = {};
	const struct opt opts[] = {
		INPUT_OPTION(&view),
		{ 0, "to", "FORMAT", TARGET_NAMES, opt_target, &target },
		{ 'o', "output", "OUT", "write OUT; - is standard output", opt_string, &path },
		FILTER_OPTIONS(&view),
		{}
	};
	struct outfile out;
	uint64_t calls;

	parse_options(&cmd_export, argc, argv, opts);
	if (!target)
		errx(EXIT_USAGE, "export needs --to " TARGET_NAMES);
	if (!path || !*path)
		errx(EXIT_USAGE, "export needs -o OUT, or -o - for standard output");

	view_open(&view);
	outfile_open(&out, path, view.input);
	if (target->binary && isatty(fileno(out.file)))
		errx(EXIT_USAGE, "%s is a binary format; give -o a file", target->name);
	if (out.file == stdout)
		pager_start(false);
	calls = target->write(&view, &out);
	outfile_commit(&out);

	if (!calls)
		warnx(view.summary->calls ? "no call in %s passes the filters" : "%s holds no calls",
		      view.input);
	view_close(&view);
	return EXIT_SUCCESS;
}

const struct command cmd_export = {
	.name = "export",
	.summary = "Convert a trace for another viewer",
	.usage = "[OPTION]... --to FORMAT -o OUT",
	.help = "Every call, on a timeline:\n"
		"  perfetto    for ui.perfetto.dev and trace_processor\n"
		"  chrome      JSON for Chrome's DevTools, and many others\n"
		"  xray        a log for llvm-xray\n"
		"Time summed by call path:\n"
		"  flamegraph  an SVG to open in a browser, with zoom and search\n"
		"  folded      stacks for flamegraph.pl\n"
		"  pprof       a profile for 'go tool pprof'\n\n"
		"An earlier OUT is replaced only once the new one is complete.\n\n"
		"Examples:\n"
		"  ksled export --to flamegraph -o xfs.svg\n"
		"  ksled export --to perfetto --since 2s --until 3s --min-time 10us -o xfs.pftrace\n"
		"  ksled export --to folded --under xfs_file_fsync -o - | flamegraph.pl >fsync.svg\n",
	.run = run,
};
