// SPDX-License-Identifier: GPL-2.0
/* The --trigger option of record: which calls make a snapshot. */
#include <ctype.h>

#include "live/selection.h"
#include "trigger.h"
#include "view/values.h"

void opt_trigger(const struct opt *opt, const char *text)
{
	const char *colon = strrchr(text, ':'), *when = colon ? colon + 1 : "";
	struct triggers *triggers = opt->value;
	struct trigger trigger = {};

	if (isdigit((unsigned char)*when)) {
		opt_time(&(struct opt){ .name = opt->name, .value = &trigger.min_ns }, when);
		trigger.causes = trigger.min_ns ? KSLED_CAUSE_SLOW : 0;
	} else if (!strcmp(when, "error32")) {
		trigger.causes = KSLED_CAUSE_ERROR32;
	} else if (!strcmp(when, "error64")) {
		trigger.causes = KSLED_CAUSE_ERROR64;
	}
	if (colon == text || (!trigger.causes && strcmp(when, "error") != 0))
		opt_refuse(opt, text, "FUNCTION:TIME, such as foo:10ms, or FUNCTION:error");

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
	for (size_t i = 0; i < triggers->count; i++) {
		const char *pattern = triggers->list[i].pattern;
		struct ksled_filter *filter = filter_of_globs(&(struct strings){ &pattern, 1 });

		ksled_filter_set_tracepoints(filter, true);
		check(ksled_device_decode(device, filter));
		ksled_filter_free(filter);
	}
}

int triggers_arm(struct triggers *triggers, struct ksled_recording *recording,
		 const struct ksled_mod *mod, const void *types, size_t types_bytes)
{
	uint32_t khz = ksled_recording_get_info(recording)->tsc_khz;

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
			ret = ksled_recording_add_trigger(recording, func, causes,
							  ns_to_cycles(t->min_ns, khz));
			if (ret)
				return ret;
			t->armed = true;
			if (func->flags & KSLED_FN_INFERRED)
				warnx("warning: the trigger can miss calls of %s (%s)", func->name,
				      ksled_func_reason(func));
		}
	}
	return 0;
}

static bool matches_traceable(const char *pattern, const struct ksled_device *device)
{
	struct ksled_filter *filter = filter_of_globs(&(struct strings){ &pattern, 1 });
	bool found;

	ksled_filter_set_tracepoints(filter, true);
	found = selection_check_traceable(filter, device);
	ksled_filter_free(filter);
	return found;
}

bool triggers_check(const struct triggers *triggers, const struct ksled_device *device)
{
	for (size_t i = 0; i < triggers->count; i++) {
		const char *pattern = triggers->list[i].pattern;
		struct strings alone = { &pattern, 1 };

		if (triggers->list[i].armed)
			continue;
		if (selection_check_list(&alone, device) && matches_traceable(pattern, device))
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
