/* SPDX-License-Identifier: GPL-2.0 */
/* Storing in a trace how its functions come by their results. */
#ifndef KSLED_CODE_CAPTURE_H
#define KSLED_CODE_CAPTURE_H

#include "format.h"
#include "types/search.h"

/* The code of some functions of one load, in the order of their ids. */
struct capture {
	const struct ksled_mod *mod;
	struct body *bodies;
	struct op *ops;
	size_t nr_bodies, nr_ops;
	FILE *strings;
};

/*
 * For the functions with these @ids, in order, of a load that is not patched yet. Their
 * lines are looked for @where, unless that is NULL. Errors are the library's.
 */
int code_capture(struct ksled_recording *recording, struct ksled_device *device,
		 const struct ksled_mod *mod, const uint32_t *ids, size_t count,
		 const struct module_search *where);

/* In lines.c. It is a callback of module_search(), and fills in each op's file and line. */
bool code_find_lines(void *capture, const struct module_file *file);

#endif /* KSLED_CODE_CAPTURE_H */
