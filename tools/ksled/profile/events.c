// SPDX-License-Identifier: GPL-2.0
/* The perf events that a profile charges to functions. */
#include <errno.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "events.h"
#include "print/units.h"
#include "suggest.h"

#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define PMU_DIRECTORY	"/sys/bus/event_source/devices/"

#define HARDWARE(name, config)	{ name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config }
#define SOFTWARE(name, config)	{ name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config }
#define LOAD_MISSES(name, cache)						\
	{ name, PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |		\
	  PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16 }

static const struct {
	struct event event;
	const char *alias;
} known[] = {
	{ HARDWARE("cycles", CPU_CYCLES), "cpu-cycles" },
	{ HARDWARE("instructions", INSTRUCTIONS) },
	{ HARDWARE("branches", BRANCH_INSTRUCTIONS), "branch-instructions" },
	{ HARDWARE("branch-misses", BRANCH_MISSES) },
	{ HARDWARE("cache-references", CACHE_REFERENCES) },
	{ HARDWARE("cache-misses", CACHE_MISSES) },
	{ HARDWARE("ref-cycles", REF_CPU_CYCLES) },
	{ LOAD_MISSES("L1-dcache-load-misses", L1D) },
	{ LOAD_MISSES("LLC-load-misses", LL) },
	{ LOAD_MISSES("dTLB-load-misses", DTLB) },
	{ SOFTWARE("page-faults", PAGE_FAULTS), "faults" },
	{ SOFTWARE("minor-faults", PAGE_FAULTS_MIN) },
	{ SOFTWARE("major-faults", PAGE_FAULTS_MAJ) },
	{ SOFTWARE("context-switches", CONTEXT_SWITCHES), "cs" },
	{ SOFTWARE("cpu-migrations", CPU_MIGRATIONS), "migrations" },
	/* Only a task's own time on a CPU is charged, so the two clocks come to the same. */
	{ SOFTWARE("cpu-clock", CPU_CLOCK), "task-clock" },
};

static struct event event_named(const char *name)
{
	struct suggestions near = { .typed = name };
	size_t digits = strspn(name + 1, HEX_DIGITS);

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(name, known[i].event.name) || !strcmp(name, known[i].alias ?: ""))
			return known[i].event;
		suggest_consider(&near, known[i].event.name);
	}
	if (*name == 'r' && digits && digits <= 16 && !name[1 + digits]) {
		struct event raw = { .type = PERF_TYPE_RAW, .config = strtoull(name + 1, NULL, 16) };

		snprintf(raw.name, sizeof(raw.name), "r%" PRIx64, raw.config);
		return raw;
	}
	errx(EXIT_USAGE, "'%s' is not an event%s", name,
	     near.count ? suggest_text(&near) : "; see 'ksled stat --help'");
}

int events_find(const struct events *events, const char *name)
{
	for (size_t i = 0; i < events->count; i++) {
		if (!strcmp(events->list[i].name, name))
			return (int)i;
	}
	return -1;
}

void opt_events(const struct opt *opt, const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *name;
	struct events *events = opt->value;

	while ((name = strsep(&rest, ","))) {
		struct event event;

		if (!*name)
			opt_refuse(opt, text, "events such as cycles,instructions");
		event = event_named(name);
		if (events_find(events, event.name) >= 0)
			continue;
		if (events->count == ARRAY_SIZE(events->list))
			errx(EXIT_USAGE, "at most %d events can be counted, so %s cannot",
			     KSLED_NR_COUNTERS, name);
		events->list[events->count++] = event;
	}
	free(copy);
}

static bool has_pmu(void)
{
	return !access(PMU_DIRECTORY "cpu", F_OK) || !access(PMU_DIRECTORY "cpu_core", F_OK) ||
	       !access(PMU_DIRECTORY "cpu_atom", F_OK);
}

void events_add(struct events *events, struct ksled_profiler *profiler)
{
	struct phrase lacking = {};
	bool software = false;
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct event event = events->list[i];
		int ret = ksled_profiler_add_counter(profiler, event.type, event.config);

		if (ret == -EOPNOTSUPP) {
			phrase_add(&lacking, ", ", "%s", event.name);
			software |= event.type == PERF_TYPE_SOFTWARE;
		} else if (ret) {
			errx(EXIT_FAILURE, "%s: %s", event.name, ksled_error());
		} else {
			events->list[kept++] = event;
		}
	}
	events->count = kept;

	if (lacking.len && !software && !has_pmu())
		warnx("this machine has no PMU (hardware counters); leaving out %s", lacking.s);
	else if (lacking.len)
		warnx("leaving out what this machine cannot count: %s", lacking.s);
	free(lacking.s);
}
