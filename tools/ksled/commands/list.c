// SPDX-License-Identifier: GPL-2.0
/* ksled list: a loaded module's functions, and whether they can be traced. */
#include "live/selection.h"
#include "print/table.h"
#include "print/terminal.h"
#include "print/units.h"

static const struct column columns[] = {
	{ "module" },
	{ "function" },
	{ "id", "ID", COLUMN_RIGHT },
	{ "instructions", "INSNS", COLUMN_RIGHT },
	{ "loops" },
	{ "traceable" },
	{ "reason" },
	{ "inferred" },
	{ "xray" },
	{ "always" },
	{ "log_args" },
	{ "taken" },
	{ NULL, "LOOPS" },
	{ NULL, "TRACEABLE" },
	{ NULL, "FUNCTION" },
	{ NULL, "NOTE", COLUMN_SHRINK | COLUMN_OPTIONAL },
	{ NULL, "REASON", COLUMN_SHRINK | COLUMN_OPTIONAL },
	{}
};

/* In the order of their columns. */
static const struct {
	uint32_t flag;
	const char *note;
} flags[] = {
	{ KSLED_FN_XRAY, "xray" },
	{ KSLED_FN_ALWAYS, "always" },
	{ KSLED_FN_LOG_ARGS, "logs args" },
	{ KSLED_FN_TAKEN, "taken" },
};

static void print_func(struct table *table, const struct ksled_func *func, bool with_module)
{
	bool loops = func->flags & KSLED_FN_LOOP;
	struct phrase notes = {};

	table_text(table, func->mod->name);
	table_text(table, func->name);
	table_number(table, func->id);
	table_count(table, func->instructions);
	table_number(table, loops);
	table_number(table, func->traceable);
	table_text(table, ksled_func_reason(func));
	table_number(table, func->traceable && func->flags & KSLED_FN_INFERRED);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		table_number(table, !!(func->flags & flags[i].flag));
		if (func->flags & flags[i].flag)
			phrase_add(&notes, ", ", "%s", flags[i].note);
	}
	table_text(table, loops ? "yes" : "no");
	table_text(table, func->traceable ? "yes" : "no");
	table_text(table, func_label(func, with_module).s);
	table_text(table, phrase_text(&notes));
	table_text(table, ksled_func_reason(func));
	free(notes.s);
}

static int run(int argc, char **argv)
{
	struct selection selection = {};
	enum format format = FORMAT_TABLE;
	bool no_pager = false;
	const struct opt opts[] = {
		SELECTION_OPTIONS(&selection), FORMAT_OPTION(&format), PAGER_OPTION(&no_pager), {}
	};
	const struct strings *modules = &selection.modules;
	const struct ksled_mod *mod;
	struct ksled_filter *filter;
	struct ksled_device *device;
	struct table *table;

	parse_options(&cmd_list, argc, argv, opts);
	filter = selection_filter(&selection);
	for (size_t i = 0; i < modules->count; i++)
		module_require(modules->list[i], false);

	device = device_open();
	for (size_t i = 0; i < modules->count; i++)
		check(ksled_device_attach(device, modules->list[i], false));
	if (!selection_check_globs(&selection, device))
		exit(EXIT_FAILURE);

	pager_start(!no_pager);
	table = table_new(format, columns);
	for (size_t m = 0; (mod = ksled_device_mod(device, m)); m++) {
		for (size_t i = 0; i < mod->nr_funcs; i++) {
			if (ksled_filter_match(filter, ksled_mod_func(mod, i)))
				print_func(table, ksled_mod_func(mod, i), modules->count > 1);
		}
	}
	table_finish(table);

	/* Close first: an open device pins ksled.ko, and the pager may stay for long. */
	ksled_device_close(device);
	pager_stop();
	ksled_filter_free(filter);
	return EXIT_SUCCESS;
}

const struct command cmd_list = {
	.name = "list",
	.summary = "List a loaded module's functions, and whether they can be traced",
	.usage = "-m MODULE [OPTION]...",
	.help = SELECTION_HELP
		"Examples:\n"
		"  sudo ksled list -m xfs -f 'xfs_file_*'\n"
		"  sudo ksled list -m xfs --threshold 200 --format csv\n",
	.run = run,
};
