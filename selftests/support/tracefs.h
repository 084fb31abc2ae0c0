/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own tracers, driven through tracefs as their users do. */
#ifndef _SUPPORT_TRACEFS_H
#define _SUPPORT_TRACEFS_H

#include <stdbool.h>

#define TRACEFS	"/sys/kernel/tracing/"

/* Truncate a control file, which clears a list, and write @value. The first returns -errno. */
int knob_try(const char *path, const char *value);
void knob_replace(const char *path, const char *value);
/* How many lines of a file, or of what a pipe has now, contain @text. */
long knob_count(const char *path, const char *text);

/* Ends the test, as failed, if @condition does not come true in two minutes. */
#define WAIT_UNTIL(condition) \
	for (int tries__ = 0; !(condition); wait_a_little(tries__++, #condition))
void wait_a_little(int tries, const char *condition);

/* The offset of the first sled of one of ksled_fix's functions. */
int fixture_site(const char *function);

/*
 * There is one kprobe at a time, in ksled_fix, and it starts disabled. A @type
 * of 'r' is a kretprobe, which logs "value=" and the result.
 */
void kprobe_add(char type, const char *function, int offset);
void kprobe_enable(void);
/* True from the moment that the kernel queues it for optimizing. */
bool kprobe_is_optimized(void);
/* Does nothing if there is none. */
void kprobe_remove(void);

#endif /* _SUPPORT_TRACEFS_H */
