/* SPDX-License-Identifier: GPL-2.0 */
/* A table for people that is kept until its end, and then made to fit the terminal. */
#ifndef KSLED_LAYOUT_H
#define KSLED_LAYOUT_H

#include "table.h"

struct layout;

struct layout *layout_new(const struct column *columns);
/* @index counts the columns that have a title; 0 starts a row. @sequence may be NULL. */
void layout_put(struct layout *layout, size_t index, const char *text, const char *sequence);
/* Print it and free it. */
void layout_finish(struct layout *layout);

#endif /* KSLED_LAYOUT_H */
