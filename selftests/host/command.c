// SPDX-License-Identifier: GPL-2.0
/* Running the ksled command from a test. */
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

static char *slurp(FILE *file)
{
	long size;
	char *text;

	assert_int_equal(fseek(file, 0, SEEK_END), 0);
	size = ftell(file);
	text = calloc(size + 1, 1);
	rewind(file);
	assert_int_equal(fread(text, 1, size, file), size);
	fclose(file);
	return text;
}

const struct result *shell(const char *fmt, ...)
{
	static struct result result;
	FILE *out = tmpfile(), *err = tmpfile();
	va_list args;
	char *line;
	int status;
	pid_t pid;

	va_start(args, fmt);
	assert_true(vasprintf(&line, fmt, args) >= 0);
	va_end(args);

	pid = fork();
	if (!pid) {
		dup2(fileno(out), STDOUT_FILENO);
		dup2(fileno(err), STDERR_FILENO);
		execlp("bash", "bash", "-o", "pipefail", "-c",
		       "ksled() { \"$KSLED\" \"$@\"; }; eval \"$1\"", "bash", line, NULL);
		_exit(127);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	free(line);

	free(result.out);
	free(result.err);
	result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	result.out = slurp(out);
	result.err = slurp(err);
	return &result;
}

/* Field @index of @line, or NULL. Quotes are not understood. */
static const char *field(const char *line, size_t index)
{
	static char text[256];

	for (; index; index--) {
		line += strcspn(line, ",\n");
		if (*line++ != ',')
			return NULL;
	}
	snprintf(text, sizeof(text), "%.*s", (int)strcspn(line, ",\n"), line);
	return text;
}

static size_t find_column(const char *csv, const char *name)
{
	size_t index = 0;

	while (field(csv, index) && strcmp(field(csv, index), name))
		index++;
	if (!field(csv, index))
		fail_msg("no column \"%s\" in:\n%s", name, csv);
	return index;
}

const char *csv_field(const char *csv, const char *function, const char *column)
{
	size_t key = find_column(csv, "function"), wanted = find_column(csv, column);

	for (const char *line = csv; (line = strchr(line, '\n')) && *++line;) {
		if (!strcmp(field(line, key), function))
			return field(line, wanted);
	}
	fail_msg("no row for \"%s\" in:\n%s", function, csv);
	return NULL;
}

void assert_refused(const struct result *result, const char *cause)
{
	assert_contains(result->err, cause);
	assert_string_equal(strchr(result->err, '\n'), "\n");
	assert_string_equal(result->out, "");
	assert_in_range(result->status, 1, 127);
}
