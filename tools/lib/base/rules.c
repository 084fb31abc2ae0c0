// SPDX-License-Identifier: GPL-2.0
/* Reading a filter's rules from a file: patterns, or one of XRay's attribute lists. */
#include <ctype.h>
#include <stdio.h>

#include "base/util.h"

#define MAX_FILE_BYTES	(16 << 20)
#define MAX_RULE_BYTES	1024
#define QUOTED_BYTES	60

#define BLANKS		" \t\v\f"
#define GLOB_MARKS	"_.$*?[]!^-:#"

struct parser {
	struct ksled_rule rule;
	enum ksled_rule_kind section;	/* INCLUDE before the first */
	int (*add)(void *ctx, const struct ksled_rule *rule);
	void *ctx;
	int count;
};

struct text {
	char *bytes;		/* with room for a NUL after them */
	size_t count;
};

static int read_file(const char *path, struct text *text)
{
	FILE *file = fopen(path, "re");
	int err = 0;

	if (!file)
		return fail_errno("cannot read %s", path);
	text->count = fread(text->bytes, 1, MAX_FILE_BYTES + 1, file);
	if (ferror(file))
		err = fail_errno("cannot read %s", path);
	else if (text->count > MAX_FILE_BYTES)
		err = fail(EFBIG, "%s is over %d MiB, too large for a list of functions", path,
			   MAX_FILE_BYTES >> 20);
	fclose(file);
	return err;
}

/* Byte order marks, and spaces that look like any other or like nothing. */
static void blank_invisibles(char *line)
{
	static const char * const marks[] = { "\xef\xbb\xbf", "\xc2\xa0", "\xe2\x80\x8b" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		for (char *at = line; (at = strstr(at, marks[i]));)
			memset(at, ' ', strlen(marks[i]));
	}
}

/* The '#' of NAME#2 starts no comment. */
static void drop_comment(char *line)
{
	char *hash = strchr(line, '#');

	while (hash && hash > line && !strchr(BLANKS, hash[-1]) && isdigit((u8)hash[1]))
		hash = strchr(hash + 1, '#');
	if (hash)
		*hash = '\0';
}

static char *trim(char *text)
{
	size_t len;

	text += strspn(text, BLANKS);
	len = strlen(text);
	while (len && strchr(BLANKS, text[len - 1]))
		len--;
	text[len] = '\0';
	return text;
}

static int refuse(const struct parser *p, const char *text, const char *why)
{
	char quoted[4 * QUOTED_BYTES + 1];

	ksled__escape(quoted, text, QUOTED_BYTES);
	return fail(EINVAL, "%s: line %u: '%s%s' %s", p->rule.path, p->rule.line, quoted,
		    strlen(text) > QUOTED_BYTES ? "..." : "", why);
}

/* A glob can start with a bracket too, but does not end where that closes. */
static bool is_section(const char *line)
{
	const char *close = strchr(line, ']');

	return *line == '[' && close && !close[1];
}

static int parse_section(struct parser *p, char *line)
{
	line[strlen(line) - 1] = '\0';
	line = trim(line + 1);
	if (!strcasecmp(line, "always"))
		p->section = KSLED_RULE_ALWAYS;
	else if (!strcasecmp(line, "never"))
		p->section = KSLED_RULE_NEVER;
	else
		return refuse(p, line, "is no section; those are [always] and [never]");
	return 0;
}

/* What follows "@key:", or NULL. */
static char *after_key(char *line, const char *key)
{
	if (strncasecmp(line, key, strlen(key)) != 0)
		return NULL;
	line += strlen(key);
	line += strspn(line, BLANKS);
	return *line == ':' ? line + 1 : NULL;
}

static int add_glob(struct parser *p, const char *glob)
{
	const char *open = strrchr(glob, '[');
	int ret;

	if (strlen(glob) > MAX_RULE_BYTES)
		return refuse(p, glob, "is too long for a function's name");
	if (strpbrk(glob, BLANKS ",;"))
		return refuse(p, glob, "is not one glob; put each on a line of its own");
	for (const char *c = glob; *c; c++) {
		if (!isascii(*c) || (!isalnum((u8)*c) && !strchr(GLOB_MARKS, *c)))
			return refuse(p, glob, "has a character that is in no function's name");
	}
	if (open && !strchr(open, ']'))
		return refuse(p, glob, "lacks a ']'");
	if (glob[strlen(glob) - 1] == ':')
		return refuse(p, glob, "lacks a glob after the ':'");

	p->rule.pattern = glob;
	p->count++;
	ret = p->add(p->ctx, &p->rule);
	return ret < 0 ? ret : 0;
}

/* As for clang, one that comes before any section is in [always]. */
static int parse_attribute(struct parser *p, char *rest)
{
	char *glob = trim(strsep(&rest, "="));

	p->rule.kind = p->section == KSLED_RULE_NEVER ? KSLED_RULE_NEVER : KSLED_RULE_ALWAYS;
	p->rule.args = rest;
	if (!*glob)
		return refuse(p, "fun:", "lacks a glob after the ':'");
	if (rest && (strcmp(trim(rest), "arg1") != 0 || p->rule.kind == KSLED_RULE_NEVER))
		return refuse(p, trim(rest), "cannot follow '='; only arg1 can, in [always]");
	return add_glob(p, glob);
}

static int parse_line(struct parser *p, char *line)
{
	char *rest;

	blank_invisibles(line);
	drop_comment(line);
	line = trim(line);
	if (!*line)
		return 0;
	if (is_section(line))
		return parse_section(p, line);

	rest = after_key(line, "fun");
	if (rest)
		return parse_attribute(p, rest);
	if (after_key(line, "src"))
		return refuse(p, line, "names a source file, which only the compiler can match");
	if (p->section != KSLED_RULE_INCLUDE)
		return refuse(p, line, "is in a section, so it must start with 'fun:'");

	p->rule.kind = KSLED_RULE_INCLUDE;
	p->rule.args = false;
	return add_glob(p, line);
}

static int parse_text(struct parser *p, struct text *text)
{
	char *line = text->bytes, *end = line + text->count;
	int err = 0;

	*end = '\0';
	while (!err && line < end) {
		char *stop = line + strcspn(line, "\r\n");
		char *next = stop + 1 + (stop[0] == '\r' && stop[1] == '\n');

		p->rule.line++;
		if (!*stop && stop < end)
			return fail(EINVAL, "%s: line %u has a NUL; save the file as UTF-8 text",
				    p->rule.path, p->rule.line);
		*stop = '\0';
		err = parse_line(p, line);
		line = next;
	}
	return err;
}

int ksled_rules_read(const char *path, int (*add)(void *ctx, const struct ksled_rule *rule),
		     void *ctx)
{
	struct parser parser = { { .path = path }, KSLED_RULE_INCLUDE, add, ctx };
	struct text text = { malloc(MAX_FILE_BYTES + 1) };
	int err;

	if (!text.bytes)
		return fail_nomem();
	err = read_file(path, &text) ?: parse_text(&parser, &text);
	free(text.bytes);

	/* No rule at all would select every function. */
	if (!err && !parser.count)
		return fail(EINVAL, "%s names no function", path);
	return err;
}
