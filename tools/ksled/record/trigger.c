// SPDX-License-Identifier: GPL-2.0
/* The --trigger option of record: which calls make a snapshot. */
#include <ctype.h>

#include "live/selection.h"
#include "trigger.h"
#include "view/values.h"

#define MAX_WARNINGS	5

/* Returns false if @when is none of the things that it can be. */
static bool parse_when(const struct opt *opt, const char *when, struct trigger *trigger)
{
	static const char stuck[] = "stuck=";
	bool is_stuck = !strncmp(when, stuck, strlen(stuck));

	when += is_stuck ? strlen(stuck) : 0;
	if (isdigit((unsigned char)*when)) {
		opt_time(&(struct opt){ .name = opt->name, .value = &trigger->min_ns }, when);
		trigger->causes = is_stuck ? KSLED_CAUSE_STUCK : KSLED_CAUSE_SLOW;
		return trigger->min_ns;
	}
	if (!strcmp(when, "error32"))
		trigger->causes = KSLED_CAUSE_ERROR32;
	else if (!strcmp(when, "error64"))
		trigger->causes = KSLED_CAUSE_ERROR64;
	else
		trigger->error = errno_of_name(when + (strncmp(when, "error=", 6) ? 0 : 6));
	return !is_stuck && (trigger->causes || trigger->error || !strcmp(when, "error"));
}

void opt_trigger(const struct opt *opt, const char *text)
{
	const char *colon = strrchr(text, ':');
	struct triggers *triggers = opt->value;
	struct trigger trigger = {};

	if (!colon || colon == text || !parse_when(opt, colon + 1, &trigger))
		opt_refuse(opt, text,
			   "FUNCTION:TIME, such as foo:10ms, or FUNCTION:error, FUNCTION:ENOSPC or FUNCTION:stuck=5s");

	trigger.pattern = must(strndup(text, colon - text));
	triggers->on_errors |= !trigger.min_ns;
	triggers->list = must(reallocarray(triggers->list, triggers->count + 1, sizeof(trigger)));
	triggers->list[triggers->count++] = trigger;
}

/* Returns 0 if @type has no errors. A comparator's "less" is one only to whoever names it. */
static uint32_t error_cause(struct result_type type, const char *pattern)
{
	if (type.fallible == FALLIBLE_NO || type.fallible == FALLIBLE_UNTYPED ||
	    (type.compares && strpbrk(pattern, "*?[")))
		return 0;
	return type.wide ? KSLED_CAUSE_ERROR64 : KSLED_CAUSE_ERROR32;
}

void triggers_decode(const struct triggers *triggers, struct ksled_device *device)
{
	for (size_t i = 0; i < triggers->count; i++)
		selection_decode_glob(triggers->list[i].pattern, device);
}

int triggers_arm(struct triggers *triggers, struct ksled_recording *recording,
		 const struct ksled_mod *mod, const void *types, size_t types_bytes)
{
	uint32_t khz = ksled_recording_get_info(recording)->tsc_khz;
	uint64_t doubtful = 0;

	for (struct trigger *t = triggers->list; t < triggers->list + triggers->count; t++) {
		for (uint32_t i = 0; i < mod->nr_funcs; i++) {
			const struct ksled_func *func = ksled_mod_func(mod, i);
			uint32_t causes;
			int ret;

			if (!func->traceable || !ksled_func_match(func, t->pattern))
				continue;
			causes = t->causes ?:
				 error_cause(result_type_in(types, types_bytes, func), t->pattern);
			if (!causes)
				continue;
			ret = t->error ? ksled_recording_add_errno_trigger(recording, func, causes, t->error) :
			      ksled_recording_add_trigger(recording, func, causes,
							  ns_to_cycles(t->min_ns, khz));
			if (ret)
				return ret;
			t->armed = true;
			if (func->flags & KSLED_FN_INFERRED && doubtful++ < MAX_WARNINGS)
				warnx("warning: the trigger can miss calls of %s (%s)", func->name,
				      ksled_func_reason(func));
		}
	}
	if (doubtful > MAX_WARNINGS)
		warnx("warning: and of %s more functions", text_count(doubtful - MAX_WARNINGS).s);
	return 0;
}

bool triggers_check(const struct triggers *triggers, const struct ksled_device *device)
{
	for (size_t i = 0; i < triggers->count; i++) {
		const char *pattern = triggers->list[i].pattern;

		if (triggers->list[i].armed)
			continue;
		if (selection_check_glob(pattern, device))
			warnx("'%s' has no known type that holds an error; try :error32 or :error64",
			      pattern);
		return false;
	}
	return true;
}

void triggers_uninit(struct triggers *triggers)
{
	for (size_t i = 0; i < triggers->count; i++)
		free(triggers->list[i].pattern);
	free(triggers->list);
}
