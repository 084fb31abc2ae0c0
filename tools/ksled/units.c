// SPDX-License-Identifier: GPL-2.0
/* Quantities and names, as people read them. */
#include "units.h"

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
	snprintf(label.s, sizeof(label.s), "%s%s%s%s", with_module ? func->mod->name : "",
		 with_module ? ":" : "", func->name, ordinal);
	return label;
}
