/* SPDX-License-Identifier: GPL-2.0 */
/* Where in a snapshot the calls that fired triggers begin and end. */
#ifndef KSLED_LIB_MARKS_H
#define KSLED_LIB_MARKS_H

#include "control/window.h"

enum mark_kind { MARK_ENTRY, MARK_EXIT, MARK_TRIGGER, MARK_KINDS };

/**
 * struct mark - a record that a call which fired must have in its snapshot
 * @firing: The call.
 * @kind: Which record.
 * @tsc: Its time.
 * @cpu: Its ring.
 * @pos: If it is @present, its position. Otherwise that of the segment that ends the
 *	gap which it fell into, or UINT64_MAX for a gap that does not end.
 * @present: It was neither dropped nor overwritten.
 */
struct mark {
	const struct ksled_firing *firing;
	enum mark_kind kind;
	u64 tsc;
	u32 cpu;
	u64 pos;
	bool present;
};

struct marks {
	struct mark *list;
	size_t count;
};

/*
 * List the entries of @firings, and those of their other records that are missing,
 * by CPU and then in the order of writing. The caller frees the list, even on failure.
 */
int ksled__marks_find(struct marks *marks, const struct window *windows, u32 nr_cpus,
		      const struct ksled_firing *firings, size_t nr_firings);

#endif /* KSLED_LIB_MARKS_H */
