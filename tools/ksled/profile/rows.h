/* SPDX-License-Identifier: GPL-2.0 */
/* A profile as rows and columns, whichever way they are then shown. */
#ifndef KSLED_PROFILE_ROWS_H
#define KSLED_PROFILE_ROWS_H

#include "events.h"
#include "print/table.h"

#define MAX_FIELDS	(7 + 3 * KSLED_NR_COUNTERS)

enum quantity {
	QUANTITY_CALLS,
	QUANTITY_TOTAL,
	QUANTITY_SELF,
	QUANTITY_P50,
	QUANTITY_P99,
	QUANTITY_MAX,
	QUANTITY_EVENTS,
	QUANTITY_EVENTS_SELF,
	QUANTITY_EVENTS_PER_CALL,
	QUANTITY_CPI,
};

/* A column of figures. */
struct field {
	enum quantity quantity;
	struct column column;
	int counter, divisor;	/* indexes of events */
	char key[2 * EVENT_NAME_BYTES], title[2 * EVENT_NAME_BYTES];	/* for an event's @column */
};

/**
 * struct profile_row - a function. It does not depend on the device, but for @whole.func.
 * @module: Its module's name.
 * @name: Its symbol.
 * @label: What people see.
 * @id: Its id in the first load.
 * @chosen: Free for the caller's use.
 * @whole: Since the start.
 * @last: Between the last two updates. @last.max is 0 unless it is also that of @whole.
 */
struct profile_row {
	char *module, *name, *label;
	uint32_t id;
	bool chosen;
	struct ksled_sums whole, last;
};

/**
 * struct rows - every selected function. It starts as {}.
 * @all: In the profiler's order.
 * @nr_all: Their number.
 * @shown: Those that rows_arrange() has picked, in order.
 * @nr_shown: Their number.
 * @fields: The columns.
 * @nr_fields: Their number.
 * @sort: The index of the one to sort by.
 * @recent: Show &profile_row.last, not &profile_row.whole.
 * @several_modules: Labels need their module's name.
 * @tsc_khz: The rate of the clock.
 * @whole_ns: The time up to the last update.
 * @last_ns: The time between the last two.
 */
struct rows {
	struct profile_row **all;
	size_t nr_all;
	struct profile_row **shown;
	size_t nr_shown;
	struct field fields[MAX_FIELDS];
	size_t nr_fields;
	size_t sort;
	bool recent;
	bool several_modules;
	uint32_t tsc_khz;
	uint64_t whole_ns, last_ns;
};

void rows_set_fields(struct rows *rows, const struct events *events);
/* Returns false if no field has @name as its key or title. */
bool rows_sort_by(struct rows *rows, const char *name);
/* Take what @profiler has last read, at @elapsed_ns. */
void rows_update(struct rows *rows, const struct ksled_profiler *profiler, uint64_t elapsed_ns);
/* Pick the rows that have any call, and whose label has @glob in it; and sort them. */
void rows_arrange(struct rows *rows, const char *glob);
void rows_free(struct rows *rows);

static inline const struct ksled_sums *row_sums(const struct rows *rows,
						const struct profile_row *row)
{
	return rows->recent ? &row->last : &row->whole;
}

/* The calls in the histogram. */
uint64_t sums_exact(const struct ksled_sums *sums);
bool sums_stay_below(const struct ksled_sums *sums, size_t bucket);
/* Calls that had not ended at the last update. */
uint64_t row_open(const struct profile_row *row);
/* Where a bucket of the histogram begins. */
uint64_t rows_edge_ns(const struct rows *rows, size_t bucket);

struct cell row_cell(const struct rows *rows, const struct profile_row *row,
		     const struct field *field);
/* What is odd about the row's calls. The caller frees it. */
struct phrase row_note(const struct rows *rows, const struct profile_row *row);
/* The calls of all rows, and their period. The caller frees it. */
struct phrase rows_summary(const struct rows *rows);
/* What the sums of all rows lack, if anything. The caller frees it. */
struct phrase rows_troubles(const struct rows *rows);

#endif /* KSLED_PROFILE_ROWS_H */
