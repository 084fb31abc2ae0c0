/* SPDX-License-Identifier: GPL-2.0 */
/* A profile on standard output. */
#ifndef KSLED_PROFILE_PRINT_H
#define KSLED_PROFILE_PRINT_H

#include "rows.h"

#define PROFILE_HELP									\
	"TOTAL is from entry to return, and counts recursion once. SELF is TOTAL less\n"	\
	"profiled callees. '<' marks an upper bound from the histogram, '>' calls that\n"	\
	"left by a jump to other code, and '~' calls whose exit was inferred.\n\n"

/**
 * struct printer - prints the rows, once or again and again. Zero but for the options.
 * @format: How.
 * @limit: The most rows each time, or 0.
 * @periodic: Each row of CSV or JSON also says what period it covers.
 * @columns: Those of @table.
 * @table: In CSV and JSON it lasts until printer_finish().
 */
struct printer {
	enum format format;
	uint32_t limit;
	bool periodic;
	struct columns columns;
	struct table *table;
};

void printer_print(struct printer *printer, struct rows *rows);
void printer_finish(struct printer *printer);

/* The buckets from the first that has a call, to below the one after the last. */
void histogram_range(const struct ksled_sums *sums, size_t *first, size_t *end, uint64_t *tallest);
/* Its first line for people. The caller frees it. */
struct phrase histogram_title(const struct rows *rows, const struct profile_row *row);
/* Those of the rows that are &profile_row.chosen. */
void print_histograms(struct rows *rows, enum format format);

#endif /* KSLED_PROFILE_PRINT_H */
