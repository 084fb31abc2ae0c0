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
	{ "found_by" },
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

/* How @func was found to be part of a built-in module, if it was. */
static const char *found_by(const struct ksled_func *func)
{
	const struct ksled_builtin *builtin;

	for (size_t i = 0; (builtin = ksled_mod_builtin(func->mod, i)); i++) {
		if (builtin->name == func->module)
			return builtin_source(builtin, false);
	}
	return "";
}

static void print_builtins(const struct ksled_device *device)
{
	const struct ksled_builtin *builtin;
	const struct ksled_mod *mod;

	for (size_t m = 0; (mod = ksled_device_mod(device, m)); m++) {
		for (size_t i = 0; (builtin = ksled_mod_builtin(mod, i)); i++)
			printf("%s%s is built in. Its functions were found from %s.\n", i ? "" : "\n",
			       builtin->name, builtin_source(builtin, true));
	}
}

static void print_func(struct table *table, const struct ksled_func *func, bool with_module)
{
	bool loops = func->flags & KSLED_FN_LOOP, bound = func->traceable && func->flags & KSLED_FN_BOUND;
	const char *reason = bound || !func->traceable ? ksled_func_reason(func) : "";
	struct phrase notes = {};

	table_text(table, func->module);
	table_text(table, func->name);
	table_number(table, func->id);
	table_count(table, func->instructions);
	table_number(table, loops);
	table_number(table, func->traceable);
	table_text(table, reason);
	table_number(table, bound && func->flags & KSLED_FN_INFERRED);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		table_number(table, !!(func->flags & flags[i].flag));
		if (func->flags & flags[i].flag)
			phrase_add(&notes, ", ", "%s", flags[i].note);
	}
	table_text(table, found_by(func));
	table_text(table, loops ? "yes" : "no");
	table_text(table, func->traceable ? "yes" : "no");
	table_text(table, func_label(func, with_module).s);
	table_text(table, phrase_text(&notes));
	table_text(table, reason);
	free(notes.s);
}

static int run(int argc, char **argv)
{
	struct selection selection = {};
	enum format format = FORMAT_TABLE;
	bool no_pager = false, several;
	const struct opt opts[] = {
		SELECTION_OPTIONS(&selection), FORMAT_OPTION(&format), PAGER_OPTION(&no_pager), {}
	};
	const char *unseen;
	const struct ksled_mod *mod;
	struct ksled_filter *filter;
	struct ksled_device *device;
	struct table *table;

	parse_options(&cmd_list, argc, argv, opts);
	filter = selection_filter(&selection);
	targets_find(&selection.targets, &selection.modules, false);

	device = device_open();
	targets_attach(&selection.targets, device, false);
	unseen = selection_unseen(&selection, device);
	if (unseen)
		errx(EXIT_FAILURE, "no module that is loaded matches '%s'", unseen);
	if (!selection_check_globs(&selection, device))
		exit(EXIT_FAILURE);
	check(ksled_device_decode(device, filter));
	several = targets_are_several(&selection.targets);

	pager_start(!no_pager);
	table = table_new(format, columns);
	for (size_t m = 0; (mod = ksled_device_mod(device, m)); m++) {
		for (size_t i = 0; i < mod->nr_funcs; i++) {
			if (ksled_filter_match(filter, ksled_mod_func(mod, i)))
				print_func(table, ksled_mod_func(mod, i), several);
		}
	}
	table_finish(table);
	if (format == FORMAT_TABLE)
		print_builtins(device);

	/* Close first: an open device pins ksled.ko, and the pager may stay for long. */
	ksled_device_close(device);
	pager_stop();
	ksled_filter_free(filter);
	return EXIT_SUCCESS;
}

const struct command cmd_list = {
	.name = "list",
	.summary = "List the functions of a module or the kernel, and whether they can be traced",
	.usage = "-m MODULE [OPTION]...",
	.help = SELECTION_HELP
		"Examples:\n"
		"  sudo ksled list -m xfs -f 'xfs_file_*'\n"
		"  sudo ksled list -m vmlinux -f 'tcp_*'\n"
		"  sudo ksled list -m xfs --threshold 200 --format csv\n",
	.run = run,
};
