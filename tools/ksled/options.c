// SPDX-License-Identifier: GPL-2.0
/* Parsing a subcommand's options, and printing its --help from the same table. */
#include <ctype.h>
#include <getopt.h>

#include "cli.h"

/* getopt_long() returns this plus its index for a long option. */
#define LONG_OPTION	256

struct unit {
	const char *suffix;
	double scale;
};

void strings_add(struct strings *strings, const char *string)
{
	strings->list = must(reallocarray(strings->list, strings->count + 1, sizeof(char *)));
	strings->list[strings->count++] = string;
}

void strings_add_copy(struct strings *strings, const char *string)
{
	strings_add(strings, must(strdup(string)));
}

void opt_refuse(const struct opt *opt, const char *text, const char *wanted)
{
	errx(EXIT_USAGE, "--%s needs %s, not '%s'", opt->name, wanted, text);
}

void opt_flag(const struct opt *opt, const char *text)
{
	*(bool *)opt->value = true;
}

void opt_string(const struct opt *opt, const char *text)
{
	*(const char **)opt->value = text;
}

void opt_strings(const struct opt *opt, const char *text)
{
	strings_add(opt->value, text);
}

bool strings_have(const struct strings *strings, const char *string)
{
	for (size_t i = 0; i < strings->count; i++) {
		if (!strcmp(strings->list[i], string))
			return true;
	}
	return false;
}

char *underscored(char *name)
{
	bool in_range = false;

	for (char *c = name; *c; c++) {
		in_range = *c == '[' || (in_range && *c != ']');
		if (*c == '-' && !in_range)
			*c = '_';
	}
	return name;
}

void opt_modules(const struct opt *opt, const char *text)
{
	char *rest = underscored(strdupa(text)), *name;

	while ((name = strsep(&rest, ","))) {
		if (!*name || strpbrk(name, "/."))
			opt_refuse(opt, text, "a module's name");
		if (!strings_have(opt->value, name))
			strings_add(opt->value, must(strdup(name)));
	}
}

void opt_number(const struct opt *opt, const char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number > UINT32_MAX)
		opt_refuse(opt, text, "a whole number");
	*(uint32_t *)opt->value = number;
}

void opt_count(const struct opt *opt, const char *text)
{
	opt_number(opt, text);
	if (!*(uint32_t *)opt->value)
		opt_refuse(opt, text, "1 or more");
}

static void parse_quantity(const struct opt *opt, const char *text, const struct unit *unit,
			   const char *wanted)
{
	char *end;
	double number = strtod(text, &end);

	while (unit->suffix && strcasecmp(unit->suffix, end) != 0)
		unit++;
	if (!isdigit((unsigned char)*text) || !unit->suffix || number * unit->scale > 1e18)
		opt_refuse(opt, text, wanted);
	*(uint64_t *)opt->value = (uint64_t)(2 * number * unit->scale + 1) / 2;
}

void opt_bytes(const struct opt *opt, const char *text)
{
	static const struct unit units[] = {
		{ "", 1 }, { "K", 1 << 10 }, { "M", 1 << 20 }, { "G", 1 << 30 }, {}
	};

	parse_quantity(opt, text, units, "a size such as 512K or 8M");
}

void opt_time(const struct opt *opt, const char *text)
{
	static const struct unit units[] = {
		{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "", 1e9 },
		{ "m", 60e9 }, { "h", 3600e9 }, {}
	};

	parse_quantity(opt, text, units, "a time such as 50us, 10ms or 2s");
}

void opt_period(const struct opt *opt, const char *text)
{
	opt_time(opt, text);
	if (!*(uint64_t *)opt->value)
		opt_refuse(opt, text, "a time of 1ns or more");
}

static unsigned int find_choice(const struct opt *opt, const char *text)
{
	const char * const *choices = opt->choices;
	char wanted[256] = "";
	size_t len = 0;

	for (unsigned int i = 0; choices[i]; i++) {
		if (!strcmp(text, choices[i]))
			return i;
		len += snprintf(wanted + len, sizeof(wanted) - len, "%s%s",
				!i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	}
	opt_refuse(opt, text, wanted);
}

void opt_choice(const struct opt *opt, const char *text)
{
	*(unsigned int *)opt->value = find_choice(opt, text);
}

void opt_choices(const struct opt *opt, const char *text)
{
	*(uint32_t *)opt->value |= 1U << find_choice(opt, text);
}

/* The usage, and then a line for each option: its names, argument, help and choices. */
static _Noreturn void describe(const struct command *command, const struct opt *opt)
{
	puts(command->usage);
	for (; opt->name; opt++) {
		printf("--%s|-%.1s|%s|%s|", opt->name, &opt->letter, opt->arg ?: "", opt->help);
		for (size_t i = 0; opt->choices && opt->choices[i]; i++)
			printf(" %s", opt->choices[i]);
		putchar('\n');
	}
	exit(EXIT_SUCCESS);
}

static _Noreturn void show_help(const struct command *command, const struct opt *opt)
{
	printf("usage: ksled %s %s\n\n%s.\n\n", command->name, command->usage, command->summary);
	for (; opt->name; opt++) {
		char letter[] = { '-', opt->letter, ',', '\0' }, form[64];

		snprintf(form, sizeof(form), "--%s %s", opt->name, opt->arg ?: "");
		printf("  %3s %-20s %s\n", opt->letter ? letter : "", form, opt->help);
	}
	printf("\n%s", command->help);
	exit(EXIT_SUCCESS);
}

static _Noreturn void refuse_option(const struct command *command, int key, const char *word)
{
	char letter[] = { '-', (char)optopt, '\0' };

	if (key == ':')
		errx(EXIT_USAGE, "%s needs a value", word);
	errx(EXIT_USAGE, "%s is not an option of %s; see 'ksled %s --help'",
	     optopt && optopt < LONG_OPTION ? letter : word, command->name, command->name);
}

static char **parse(const struct command *command, int argc, char **argv, const struct opt *opts,
		    bool in_order)
{
	struct option *longs;
	char *shorts, *end;
	size_t count = 0;
	int key;

	if (argc == 2 && !strcmp(argv[1], DESCRIBE))
		describe(command, opts);
	while (opts[count].name)
		count++;
	longs = zalloc(count + 2, sizeof(*longs));
	shorts = zalloc(2 * count + sizeof("+:h"), 1);

	end = stpcpy(shorts, in_order ? "+:h" : ":h");
	for (size_t i = 0; i < count; i++) {
		longs[i] = (struct option){ opts[i].name, !!opts[i].arg, NULL, LONG_OPTION + i };
		if (opts[i].letter)
			end += sprintf(end, "%c%s", opts[i].letter, opts[i].arg ? ":" : "");
	}
	longs[count] = (struct option){ "help", no_argument, NULL, 'h' };

	while ((key = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		const struct opt *opt = opts;

		if (key == 'h')
			show_help(command, opts);
		if (key == '?' || key == ':')
			refuse_option(command, key, argv[optind - 1]);
		while (key != opt->letter && key != LONG_OPTION + (opt - opts))
			opt++;
		opt->parse(opt, optarg);
	}
	free(shorts);
	free(longs);
	return argv + optind;
}

char **parse_operands(const struct command *command, int argc, char **argv, const struct opt *opts)
{
	return parse(command, argc, argv, opts, true);
}

char **parse_anywhere(const struct command *command, int argc, char **argv, const struct opt *opts)
{
	return parse(command, argc, argv, opts, false);
}

void parse_options(const struct command *command, int argc, char **argv, const struct opt *opts)
{
	char **operands = parse_operands(command, argc, argv, opts);

	if (*operands)
		errx(EXIT_USAGE, "%s does not expect '%s'; see 'ksled %s --help'",
		     command->name, *operands, command->name);
}
