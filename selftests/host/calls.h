/* SPDX-License-Identifier: GPL-2.0 */
/* A synthetic trace, paired into a list of calls. */
#ifndef KSLED_TEST_CALLS_H
#define KSLED_TEST_CALLS_H

#include "synth.h"

struct paired {
	struct ksled_call call;		/* as it ended; its parent and args are gone */
	u64 parent_start;		/* 0 for a root */
	u64 args[KSLED_NR_ARGS];
};

struct calls {
	struct ksled_trace *trace;
	struct ksled_reader *reader;
	const struct ksled_summary *sum;
	struct paired *list;		/* sorted by start */
	size_t count;
	struct ksled_pause last_pause;	/* given to switch_in */
	size_t nr_open;
	u64 now;
	u64 sum_of_hashes;
};

/* Saves, pairs and frees @s. Checks what must hold of every call, in either order. */
struct calls *calls_pair(struct synth *s);
/* The same, if its file is finished already. */
struct calls *calls_pair_saved(struct synth *s);
void calls_free(struct calls *calls);
/* The call that began at @start. The test fails if there is none. */
const struct ksled_call *call_at(const struct calls *calls, u64 start);

static inline const struct paired *to_paired(const struct ksled_call *call)
{
	return container_of(call, const struct paired, call);
}

#define ENDING(call) \
	((call)->flags & (KSLED_CALL_LEFT | KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED))

#endif /* KSLED_TEST_CALLS_H */
