/* SPDX-License-Identifier: GPL-2.0 */
/* What every subcommand uses: messages, memory and options. */
#ifndef KSLED_CLI_H
#define KSLED_CLI_H

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libksled.h"
#include "tools/lib/base/cycles.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define EXIT_USAGE		2
#define DEFAULT_TRACE		"ksled.data"

/**
 * struct command - a subcommand
 * @name: What the user types.
 * @summary: One line for "ksled --help".
 * @usage: What follows the name.
 * @help: What its own --help prints after the options.
 * @run: Gets the arguments from its name on, and returns the exit status.
 */
struct command {
	const char *name;
	const char *summary;
	const char *usage;
	const char *help;
	int (*run)(int argc, char **argv);
};

extern const struct command cmd_blocks;
extern const struct command cmd_diff;
extern const struct command cmd_doctor;
extern const struct command cmd_dump;
extern const struct command cmd_export;
extern const struct command cmd_errors;
extern const struct command cmd_info;
extern const struct command cmd_list;
extern const struct command cmd_record;
extern const struct command cmd_report;
extern const struct command cmd_stat;
extern const struct command cmd_top;
extern const struct command cmd_tree;
extern const struct command cmd_watch;
extern const struct command cmd_why;

/* Exit with the library's message if @ret is negative. */
static inline int check(int ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s", ksled_error());
	return ret;
}

/* Exit if an allocation gave NULL. */
static inline void *must(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static inline void *zalloc(size_t count, size_t size)
{
	return must(calloc(count ?: 1, size));
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

struct strings {
	const char **list;
	size_t count;
};

void strings_add(struct strings *strings, const char *string);
void strings_add_copy(struct strings *strings, const char *string);
bool strings_have(const struct strings *strings, const char *string);
/* Make the dashes of a module's name underscores, but for those of a range such as [a-f]. */
char *underscored(char *name);

/**
 * struct opt - an option. A table of them ends with {}.
 * @letter: Its short form, or 0.
 * @name: Its long form.
 * @arg: What --help calls its argument; NULL if it takes none.
 * @help: One short line.
 * @parse: Stores @text at @value, or exits through opt_refuse().
 * @value: Of the type that @parse wants.
 * @choices: If its argument is one of a few words, those, and then NULL.
 */
struct opt {
	char letter;
	const char *name;
	const char *arg;
	const char *help;
	void (*parse)(const struct opt *opt, const char *text);
	void *value;
	const char * const *choices;
};

/* For a macro that stands for several entries of such a table. */
#define OPT_GROUP(...) __VA_ARGS__
#define CHOICES(...)	((const char * const[]){ __VA_ARGS__, NULL })

void opt_flag(const struct opt *opt, const char *text);		/* bool */
void opt_string(const struct opt *opt, const char *text);	/* const char * */
void opt_strings(const struct opt *opt, const char *text);	/* struct strings */
/* The same, but it splits at commas, spells names as the kernel does, and drops repeats. */
void opt_modules(const struct opt *opt, const char *text);
void opt_number(const struct opt *opt, const char *text);	/* uint32_t */
void opt_count(const struct opt *opt, const char *text);	/* the same, but not 0 */
void opt_bytes(const struct opt *opt, const char *text);	/* uint64_t, from "4M" */
void opt_time(const struct opt *opt, const char *text);		/* uint64_t ns, from "1.5ms" */
void opt_period(const struct opt *opt, const char *text);	/* the same, but not 0 */
void opt_choice(const struct opt *opt, const char *text);	/* an enum, from @choices */
void opt_choices(const struct opt *opt, const char *text);	/* uint32_t, a bit for each */
_Noreturn void opt_refuse(const struct opt *opt, const char *text, const char *wanted);

/* As a subcommand's only argument, it asks for its table of options, for shell completion. */
#define DESCRIBE	"--describe-options"

/* Stops at "--" or the first operand, and returns the operands. Handles --help and DESCRIBE. */
char **parse_operands(const struct command *command, int argc, char **argv, const struct opt *opts);
/* The same, but options may follow operands. */
char **parse_anywhere(const struct command *command, int argc, char **argv, const struct opt *opts);
/* The same for a subcommand that takes no operands. */
void parse_options(const struct command *command, int argc, char **argv, const struct opt *opts);

#endif /* KSLED_CLI_H */
