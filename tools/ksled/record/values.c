// SPDX-License-Identifier: GPL-2.0
/* Putting the expressions of --value and --when on the functions that they name. */
#include <ctype.h>

#include "live/selection.h"
#include "values.h"

#define for_each_probe(probe, probes) \
	for ((probe) = (probes)->list; (probe) < (probes)->list + (probes)->count; (probe)++)

static char *without_spaces(struct word word)
{
	char *text = zalloc(word.len + 1, 1), *to = text;

	for (int i = 0; i < word.len; i++) {
		if (!isspace((unsigned char)word.start[i]))
			*to++ = word.start[i];
	}
	return text;
}

static void add_probe(const struct opt *opt, const char *text, bool condition)
{
	struct probes *probes = opt->value;
	struct probe probe = { text };
	const char *problem = expr_parse(&probe.expr, text, condition);

	if (problem)
		errx(EXIT_USAGE, "--%s '%.200s': %s", opt->name, text, problem);
	probe.pattern = must(strndup(probe.expr.pattern.start, probe.expr.pattern.len));
	probe.name = without_spaces(probe.expr.text);
	probes->conditions |= condition;
	probes->list = must(reallocarray(probes->list, probes->count + 1, sizeof(probe)));
	probes->list[probes->count++] = probe;
}

void opt_value(const struct opt *opt, const char *text)
{
	add_probe(opt, text, false);
}

void opt_condition(const struct opt *opt, const char *text)
{
	add_probe(opt, text, true);
}

void probes_decode(const struct probes *probes, struct ksled_device *device)
{
	const struct probe *probe;

	for_each_probe(probe, probes)
		selection_decode_glob(probe->pattern, device);
}

static bool matches(const struct probe *probe, const struct ksled_func *func)
{
	return func->traceable && ksled_func_match(func, probe->pattern);
}

/* Two options can give one function the same value. */
static bool is_repeat(const struct probes *probes, const struct probe *probe, size_t index)
{
	for (const struct probe *other = probes->list; !probe->expr.test && other < probe; other++) {
		if (other->has[index] && !other->expr.test && !strcmp(other->name, probe->name))
			return true;
	}
	return false;
}

static int add_value(const struct probes *probes, const struct probe *probe,
		     const struct ksled_func *func, const struct compiled *compiled)
{
	const struct ksled_value_config config = {
		.size = sizeof(config),
		.fetch = &compiled->fetch,
		.expr = probe->name,
		.enumerators = compiled->enumerators,
		.nr_enumerators = compiled->nr_enumerators,
		.kind = compiled->kind,
	};

	return ksled_recording_add_value(probes->recording, func, &config);
}

static void visit(void *ctx, const struct declaration *declaration)
{
	const struct ksled_func *func = declaration->func;
	size_t index = func->id - ksled_mod_func(func->mod, 0)->id;
	struct probes *probes = ctx;
	struct compiled compiled;
	struct probe *probe;

	for_each_probe(probe, probes) {
		if (probes->err || probe->has[index] || !matches(probe, func))
			continue;
		probe->has[index] = expr_compile(&compiled, &probe->expr, declaration);
		probe->armed += probe->has[index];
		if (probe->has[index] && !is_repeat(probes, probe, index))
			probes->err = add_value(probes, probe, func, &compiled);
		/* DWARF may yet know the arguments of a clone, so that problem gives way to any other. */
		if (!probe->has[index] && (!*probe->problem.s || (probe->vague && declaration->has_parameters))) {
			probe->problem = compiled.problem;
			probe->vague = !declaration->has_parameters;
		}
		free(compiled.enumerators);
	}
}

bool probes_begin(struct probes *probes, struct ksled_recording *recording, const struct ksled_mod *mod,
		  struct type_visitor *visitor)
{
	struct probe *probe;
	bool any = false;

	probes->recording = recording;
	for_each_probe(probe, probes) {
		probe->has = zalloc(mod->nr_funcs, sizeof(*probe->has));
		for (uint32_t i = 0; !mod->is_callees && i < mod->nr_funcs; i++) {
			if (matches(probe, ksled_mod_func(mod, i))) {
				probe->matched++;
				any = true;
			}
		}
	}
	*visitor = (struct type_visitor){ any ? visit : NULL, probes };
	return any;
}

int probes_end(struct probes *probes)
{
	struct probe *probe;

	for_each_probe(probe, probes)
		free(probe->has);
	return probes->err;
}

bool probes_check(const struct probes *probes, const struct ksled_device *device)
{
	const struct probe *probe;

	for_each_probe(probe, probes) {
		const char *option = probe->expr.test ? "--when" : "--value";
		const char *problem = *probe->problem.s ? probe->problem.s :
				      "no types were found for that; see --debuginfo";
		uint64_t left = probe->matched - probe->armed;

		if (!probe->matched) {
			selection_check_glob(probe->pattern, device);
			return false;
		}
		if (!probe->armed) {
			warnx("%s '%s': %s", option, probe->typed, problem);
			return false;
		}
		if (left)
			warnx("warning: %s '%s' leaves out %s of %s functions: %s", option, probe->typed,
			      text_count(left).s, text_count(probe->matched).s, problem);
	}
	return true;
}

void probes_uninit(struct probes *probes)
{
	struct probe *probe;

	for_each_probe(probe, probes) {
		free(probe->pattern);
		free(probe->name);
	}
	free(probes->list);
}
