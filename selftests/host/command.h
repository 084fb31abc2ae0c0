/* SPDX-License-Identifier: GPL-2.0 */
/* Running the ksled command from a test. $KSLED is its path. */
#ifndef KSLED_TEST_COMMAND_H
#define KSLED_TEST_COMMAND_H

#include "synth.h"

struct result {
	int status;
	char *out;
	char *err;
};

/* Run a line of bash, with pipefail and "ksled" defined. Valid until the next. */
__printf(1, 2) const struct result *shell(const char *fmt, ...);

/* The field under @column in the first CSV row whose "function" is @function. */
const char *csv_field(const char *csv, const char *function, const char *column);

#define assert_contains(text, part) do {				\
	const char *text__ = (text), *part__ = (part);			\
									\
	if (!strstr(text__, part__))					\
		fail_msg("no \"%s\" in:\n%s", part__, text__);		\
} while (0)

/* It failed, printed nothing, and gave one line that has @cause in it. */
void assert_refused(const struct result *result, const char *cause);

#endif /* KSLED_TEST_COMMAND_H */
