/* SPDX-License-Identifier: GPL-2.0 */
/* What is done only for a person at a terminal: a pager, colour and progress. */
#ifndef KSLED_TERMINAL_H
#define KSLED_TERMINAL_H

#include "cli.h"

#define PAGER_OPTION(no_pager) \
	{ 0, "no-pager", NULL, "write straight to the terminal", opt_flag, no_pager }

#define COLOUR_BOLD	"\033[1m"
#define COLOUR_DIM	"\033[2m"
#define COLOUR_RED	"\033[31m"
#define COLOUR_GREEN	"\033[32m"
#define COLOUR_YELLOW	"\033[33m"
#define COLOUR_CYAN	"\033[36m"
#define COLOUR_OFF	"\033[0m"

/* The width of the terminal that output goes to, through the pager or not. Else 0. */
unsigned int terminal_width(void);
/* @sequence if output goes to a terminal and colour is wanted. Else "". */
const char *colour(const char *sequence);

/* A sentence about what follows, on lines that start with '#' and fit the terminal. */
__attribute__((format(printf, 1, 2))) void print_remark(const char *format, ...);

/* Call it before the first output. */
void pager_start(bool wanted);
bool pager_is_running(void);
/* Wait until the reader has quit. Output goes to the terminal again. */
void pager_stop(void);

/* After a second, show on standard error how many events a pass has read. */
void progress_start(const uint64_t *events);
void progress_stop(void);

#endif /* KSLED_TERMINAL_H */
