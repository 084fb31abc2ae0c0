// SPDX-License-Identifier: GPL-2.0
/* Quantities and names, as people read them. */
#include <stdarg.h>
#include <time.h>

#include "units.h"

void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
{
	va_list args;
	char *more;
	int len;

	va_start(args, format);
	len = vasprintf(&more, format, args);
	va_end(args);
	must(len < 0 ? NULL : more);

	if (!phrase->len)
		separator = "";
	phrase->s = must(realloc(phrase->s, phrase->len + strlen(separator) + len + 1));
	phrase->len = stpcpy(stpcpy(phrase->s + phrase->len, separator), more) - phrase->s;
	free(more);
}

void note_count(struct phrase *note, uint64_t count, const char *what)
{
	if (count)
		phrase_add(note, ", ", "%s %s", text_count(count).s, what);
}

struct text text_seconds(uint64_t ns, int decimals)
{
	struct text text;
	int len = snprintf(text.s, sizeof(text.s), "%" PRIu64 ".%09" PRIu64, ns / 1000000000,
			   ns % 1000000000);

	text.s[len - 9 + decimals] = '\0';
	return text;
}

struct text text_date(uint64_t ns, int decimals)
{
	time_t seconds = (time_t)(ns / 1000000000);
	struct text text;
	struct tm tm;
	size_t len = strftime(text.s, sizeof(text.s), "%FT%T", gmtime_r(&seconds, &tm));

	snprintf(text.s + len, sizeof(text.s) - len, "%.10sZ",
		 decimals ? strchr(text_seconds(ns, decimals).s, '.') : "");
	return text;
}

struct text text_percent(uint64_t part, uint64_t whole)
{
	double percent = 100.0 * (double)part / (double)whole;
	struct text text;

	snprintf(text.s, sizeof(text.s), "%.*f%%", part && percent < 9.95, percent);
	return text;
}

/* Three significant digits, in the largest of the four units that leaves 1 or more. */
static struct text scaled(uint64_t whole, double step, const char * const *units)
{
	double value = (double)whole;
	struct text text;
	int unit = 0, decimals = 0;

	for (; unit < 3 && value >= step - 0.5; unit++)
		value /= step;
	if (unit)
		decimals = (value < 9.995) + (value < 99.95);
	snprintf(text.s, sizeof(text.s), "%.*f %s", decimals, value, units[unit]);
	return text;
}

struct text text_ns(uint64_t ns)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };

	return scaled(ns, 1000, units);
}

struct text text_bytes(uint64_t bytes)
{
	static const char * const units[] = { "B", "KiB", "MiB", "GiB" };

	return scaled(bytes, 1024, units);
}

struct text text_count(uint64_t count)
{
	struct text text, digits;
	int left = snprintf(digits.s, sizeof(digits.s), "%" PRIu64, count);
	char *out = text.s;

	for (const char *in = digits.s; left--; in++) {
		*out++ = *in;
		if (left && left % 3 == 0)
			*out++ = ',';
	}
	*out = '\0';
	return text;
}

struct label func_label(const struct ksled_func *func, bool with_module)
{
	struct label label;
	char ordinal[16] = "";

	if (func->ordinal)
		snprintf(ordinal, sizeof(ordinal), "#%u", func->ordinal);
	snprintf(label.s, sizeof(label.s), "%s%s%s%s", with_module ? func->module : "",
		 with_module ? ":" : "", func->name, ordinal);
	return label;
}

const char *builtin_source(const struct ksled_builtin *builtin, bool phrase)
{
	static const char * const sources[][2] = {
		[KSLED_BUILTIN_RANGES] = { "ranges", "modules.builtin.ranges" },
		[KSLED_BUILTIN_DEBUGINFO] = { "debuginfo", "debug information" },
		[KSLED_BUILTIN_SYMBOLS] = { "symbols", "symbols and link order" },
	};

	return builtin->source < ARRAY_SIZE(sources) ? sources[builtin->source][phrase] : "unknown";
}
