// SPDX-License-Identifier: GPL-2.0
/* ksled export: pick the format. Each has its file in export/. */
#include <unistd.h>

#include "export/export.h"

#define EXPORTER_NAMES	"perfetto, chrome, folded, flamegraph, pprof or xray"

/* In the order of the choices of --to. */
static const struct exporter {
	uint64_t (*write)(struct view *view, struct outfile *out);
	bool binary;
} exporters[] = {
	{ export_perfetto, true }, { export_chrome }, { export_folded }, { export_flamegraph },
	{ export_pprof, true }, { export_xray, true },
};

static int run(int argc, char **argv)
{
	const char * const *names = CHOICES("perfetto", "chrome", "folded", "flamegraph", "pprof", "xray");
	unsigned int to = ARRAY_SIZE(exporters);
	const char *path = NULL;
	struct view view = {};
	const struct opt opts[] = {
		INPUT_OPTION(&view),
		{ 0, "to", "FORMAT", EXPORTER_NAMES, opt_choice, &to, names },
		{ 'o', "output", "OUT", "write OUT; - is standard output", opt_string, &path },
		FILTER_OPTIONS(&view.filter),
		{}
	};
	struct outfile out;
	uint64_t calls;

	parse_options(&cmd_export, argc, argv, opts);
	if (to == ARRAY_SIZE(exporters))
		errx(EXIT_USAGE, "export needs --to " EXPORTER_NAMES);
	if (!path || !*path)
		errx(EXIT_USAGE, "export needs -o OUT, or -o - for standard output");

	view_open(&view);
	outfile_open(&out, path, view.input);
	if (exporters[to].binary && isatty(fileno(out.file)))
		errx(EXIT_USAGE, "%s is a binary format; give -o a file", names[to]);
	if (out.file == stdout)
		pager_start(false);
	calls = exporters[to].write(&view, &out);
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
		"  perfetto    for ui.perfetto.dev and trace_processor, with scheduling and wakeups\n"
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
