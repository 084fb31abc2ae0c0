/* SPDX-License-Identifier: GPL-2.0 */
/* Other processes, and the files through which a test sets up the kernel. */
#ifndef _SUPPORT_CHILD_H
#define _SUPPORT_CHILD_H

#include <sys/types.h>

/* Run a shell command, without waiting. With "exec", the pid is the command's. */
pid_t child_start(const char *command);
/* Its exit status, or 128 plus its signal. */
int child_wait(pid_t pid);
int child_run(const char *command);

/* Write @value to the file that @format names, or end the test as failed. */
void knob_set(const char *value, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif /* _SUPPORT_CHILD_H */
