/* SPDX-License-Identifier: GPL-2.0 */
/* What each error meant to the user, judged when its task's piece of work is over. */
#ifndef KSLED_OUTCOMES_H
#define KSLED_OUTCOMES_H

#include "routes.h"

/**
 * struct outcomes - the errors that have been judged, and those that wait
 * @routes: Set it and the next before the first use, and leave the rest zero.
 * @has_errors: The trace has the result of every system call that has failed.
 * @paths: Those that have been judged.
 * @works: By thread index: the piece of work that it is doing, or NULL.
 * @nr_works: The length of that.
 * @waiting: Each work that holds errors is on this list.
 * @open_gaps: The CPUs whose records are missing just now.
 */
struct outcomes {
	struct routes *routes;
	bool has_errors;
	struct path_set paths;
	struct work **works;
	size_t nr_works;
	struct work *waiting;
	uint32_t open_gaps;
};

/* An error has ended by @path, in @call or with it. */
void outcomes_add(struct outcomes *outcomes, const struct ksled_call *call, struct path path);
/* @call, which could have failed and has no caller, has ended. */
void outcomes_note_root(struct outcomes *outcomes, const struct ksled_call *call);
/* Pass it gaps and the pairing's other events. */
void outcomes_note_event(struct outcomes *outcomes, const struct ksled_event *event);
/* Judge what still waits, and free all but @outcomes->paths. */
void outcomes_finish(struct outcomes *outcomes);

#endif /* KSLED_OUTCOMES_H */
