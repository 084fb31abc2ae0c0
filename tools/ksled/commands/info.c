// SPDX-License-Identifier: GPL-2.0
/* ksled info: how a trace was made, and how complete it is. */
#include "print/json.h"
#include "view/values.h"
#include "view/view.h"

enum fact_type {
	FACT_TEXT,
	FACT_COUNT,
	FACT_NS,
	FACT_BYTES,
	FACT_BOOL,
	FACT_DATE,
	FACT_SECONDS,
	FACT_LIMIT,
};

struct fact {
	const char *key;
	const char *title;
	uint64_t number;
	enum fact_type type;
	bool unknown;
	const char *text;
};

/**
 * struct part - a load of a module, a built-in module, or the rest of the kernel
 * @mod: The load, or the kernel.
 * @name: The &ksled_func.module of its functions.
 * @builtin: Or NULL.
 * @functions: How many it has.
 * @selected: How many of those were asked for.
 */
struct part {
	const struct ksled_mod *mod;
	const char *name;
	const struct ksled_builtin *builtin;
	uint32_t functions, selected;
};

static struct part part_of(const struct ksled_mod *mod, const struct ksled_builtin *builtin)
{
	struct part part = { mod, builtin ? builtin->name : mod->name, builtin };

	for (uint32_t i = 0; i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		part.functions += func->module == part.name;
		part.selected += func->module == part.name && func->flags & KSLED_FN_SELECTED;
	}
	return part;
}

/* The rest of the kernel is left out if only built-in modules were traced. */
static void each_part(const struct view *view, void (*print)(void *ctx, const struct part *part),
		      void *ctx)
{
	const struct ksled_builtin *builtin;
	const struct ksled_mod *mod;
	struct part part;

	for (size_t m = 0; (mod = ksled_trace_mod(view->trace, m)); m++) {
		part = part_of(mod, NULL);
		if (part.selected || !ksled_mod_builtin(mod, 0))
			print(ctx, &part);
		for (size_t i = 0; (builtin = ksled_mod_builtin(mod, i)); i++) {
			part = part_of(mod, builtin);
			print(ctx, &part);
		}
	}
}

static struct text fact_text(const struct fact *fact)
{
	if (fact->unknown)
		return (struct text){ "not measured" };
	if (fact->type == FACT_LIMIT && !fact->number)
		return (struct text){ "all" };
	if (fact->type == FACT_NS)
		return text_ns(fact->number);
	if (fact->type == FACT_DATE)
		return text_date(fact->number, 9);
	if (fact->type == FACT_SECONDS)
		return text_seconds(fact->number, 9);
	if (fact->type == FACT_BYTES)
		return text_bytes(fact->number);
	if (fact->type == FACT_BOOL)
		return fact->number ? (struct text){ "yes" } : (struct text){ "no" };
	return text_count(fact->number);
}

static void print_part(void *ctx, const struct part *part)
{
	const struct ksled_mod *mod = part->mod;

	printf("%-22s %s: %s of %s functions", mod->is_callees ? "Callees in" : "Module", part->name,
	       text_count(part->selected).s, text_count(part->functions).s);
	if (part->builtin)
		printf(", built in and found from %s", builtin_source(part->builtin, true));
	printf("%s%s%s%s\n", *types_source(mod) ? ", types from " : "", types_source(mod),
	       *mod->build_id ? ", build id " : "", mod->build_id);
}

static void print_table(const struct view *view, const struct fact *fact)
{
	for (; fact->key; fact++)
		printf("%-22s %s\n", fact->title, fact->text ?: fact_text(fact).s);
	each_part(view, print_part, NULL);
}

static void print_csv(const struct fact *facts)
{
	for (const struct fact *fact = facts; fact->key; fact++)
		printf("%s%c", fact->key, fact[1].key ? ',' : '\n');
	for (const struct fact *fact = facts; fact->key; fact++) {
		if (fact->text)
			csv_text(fact->text);
		else if (!fact->unknown)
			printf("%" PRIu64, fact->number);
		putchar(fact[1].key ? ',' : '\n');
	}
}

static void print_json_part(void *json, const struct part *part)
{
	const struct ksled_mod *mod = part->mod;

	yajl_gen_map_open(json);
	json_string(json, "name");
	json_string(json, part->name);
	json_string(json, "build_id");
	json_string(json, mod->build_id);
	json_string(json, "types");
	json_string(json, types_source(mod));
	json_string(json, "functions");
	json_u64(json, part->functions);
	json_string(json, "selected");
	json_u64(json, part->selected);
	json_string(json, "found_by");
	json_string(json, part->builtin ? builtin_source(part->builtin, false) : "");
	json_string(json, "callees");
	yajl_gen_bool(json, mod->is_callees);
	yajl_gen_map_close(json);
}

static void print_json(const struct view *view, const struct fact *fact)
{
	yajl_gen json = json_new(stdout);

	yajl_gen_config(json, yajl_gen_beautify, 1);
	yajl_gen_map_open(json);
	for (; fact->key; fact++) {
		json_string(json, fact->key);
		if (fact->unknown)
			yajl_gen_null(json);
		else if (fact->text)
			json_string(json, fact->text);
		else if (fact->type == FACT_BOOL)
			yajl_gen_bool(json, fact->number != 0);
		else
			json_u64(json, fact->number);
	}
	json_string(json, "modules");
	yajl_gen_array_open(json);
	each_part(view, print_json_part, json);
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
	yajl_gen_free(json);
}

static struct fact time_zero(const struct view *view, const char *key, const char *title,
			     enum ksled_clock clock)
{
	struct fact fact = { key, title, 0, clock == KSLED_CLOCK_REALTIME ? FACT_DATE : FACT_SECONDS };

	fact.unknown = !view->summary->first_tsc ||
		       ksled_trace_time(view->trace, clock, view->summary->first_tsc, &fact.number);
	return fact;
}

static void print_facts(const struct view *view)
{
	const struct ksled_trace_info *info = view->info;
	const struct ksled_summary *sum = view->summary;
	const struct text date = text_date(info->start_time * 1000000000, 0);
	const struct fact facts[] = {
		{ "command", "Command", .text = info->command },
		{ "started", "Started", .text = info->start_time ? date.s : NULL,
		  .unknown = !info->start_time },
		{ "kernel", "Kernel", .text = info->kernel },
		{ "cpus", "CPUs", info->nr_cpus, FACT_COUNT },
		{ "clock", "Clock", .text = info->options & KSLED_OPT_RDTSC ? "rdtsc" : "rdtscp" },
		{ "tsc_khz", "TSC rate, kHz", info->tsc_khz, FACT_COUNT },
		{ "tsc_unstable", "TSC marked unstable", info->tsc_unstable, FACT_BOOL },
		{ "ring_bytes", "Ring for each CPU", info->ring_bytes, FACT_BYTES },
		{ "retval", "Return values", !!(info->options & KSLED_OPT_RETVAL), FACT_BOOL },
		{ "args", "Arguments", !!(info->options & KSLED_OPT_ARGS), FACT_BOOL },
		{ "flight", "Flight recording", !!(info->options & KSLED_OPT_OVERWRITE),
		  FACT_BOOL },
		{ "some_tasks", "Only some processes", !!(info->options & KSLED_OPT_TASKS),
		  FACT_BOOL },
		{ "call_cost_ns", "Cost of a call",
		  (view_ns(view, info->call_millicycles) + 500) / 1000, FACT_NS,
		  .unknown = !info->call_millicycles },
		{ "file_bytes", "File size", info->file_bytes, FACT_BYTES },
		{ "truncated", "Cut short", info->truncated, FACT_BOOL },
		{ "duration_ns", "Duration", view_ns(view, sum->last_tsc - sum->first_tsc), FACT_NS },
		{ "threads", "Threads", sum->threads, FACT_COUNT },
		{ "events", "Events", sum->events, FACT_COUNT },
		{ "lost", "Events lost", sum->lost, FACT_COUNT },
		{ "gaps", "Gaps", sum->gaps, FACT_COUNT },
		{ "anomalies", "Clock anomalies", sum->anomalies, FACT_COUNT },
		{ "calls", "Calls", sum->calls, FACT_COUNT },
		{ "left", "  left by a jump", sum->left, FACT_COUNT },
		{ "inferred", "  exit inferred", sum->inferred, FACT_COUNT },
		{ "cut", "  cut off", sum->cut, FACT_COUNT },
		{ "open", "  open at the end", sum->open, FACT_COUNT },
		{ "partial", "  partly in a gap", sum->partial, FACT_COUNT },
		{ "unmatched", "Exits with no entry", sum->unmatched, FACT_COUNT },
		{ "messages", "Markers, XRay events", sum->messages, FACT_COUNT },
		{ "earlier", "Calls begun earlier", sum->earlier, FACT_COUNT,
		  .unknown = !(info->options & KSLED_OPT_CENSUS) },
		{ "self_left_out", "ksled's calls left out", !!(info->options & KSLED_OPT_NOT_SELF),
		  FACT_BOOL },
		time_zero(view, "realtime_ns", "Time 0", KSLED_CLOCK_REALTIME),
		time_zero(view, "dmesg_ns", "  in dmesg", KSLED_CLOCK_DMESG),
		time_zero(view, "monotonic_ns", "  on CLOCK_MONOTONIC", KSLED_CLOCK_MONOTONIC),
		{ "suspends", "Suspends", info->suspends, FACT_COUNT },
		{ "pid_namespace", "Pids of a namespace", info->pid_namespace, FACT_BOOL },
		{ "under", "Only under functions", !!(info->options & KSLED_OPT_UNDER), FACT_BOOL },
		{ "depth", "Levels recorded", info->depth, FACT_LIMIT },
		{ "wakeups", "Wakeups", !!(info->options & KSLED_OPT_WAKEUPS), FACT_BOOL },
		{ "callees", "Callees", !!(info->options & KSLED_OPT_CALLEES), FACT_BOOL },
		{}
	};

	if (view->format == FORMAT_JSON)
		print_json(view, facts);
	else if (view->format == FORMAT_CSV)
		print_csv(facts);
	else
		print_table(view, facts);
}

static int run(int argc, char **argv)
{
	static const struct ksled_pair_ops count_only = { .flags = KSLED_PAIR_BOUNDS };
	struct view view = {};
	const struct opt opts[] = { VIEW_OPTIONS(&view), {} };

	parse_options(&cmd_info, argc, argv, opts);
	view_open(&view);
	view_pair(&view, &count_only, NULL);
	view_start_output(&view);
	print_facts(&view);
	view_close(&view);
	return EXIT_SUCCESS;
}

const struct command cmd_info = {
	.name = "info",
	.summary = "Say how a trace was made, and how complete it is",
	.usage = "[OPTION]...",
	.help = "Examples:\n"
		"  ksled info\n"
		"  ksled info -i old.data --format json | jq .lost\n",
	.run = run,
};
