/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_SPOOL_H
#define KSLED_SPOOL_H

/* A path from which the trace @input can be read at any offset. "-" is standard input. */
const char *spool_input(const char *input);

#endif /* KSLED_SPOOL_H */
