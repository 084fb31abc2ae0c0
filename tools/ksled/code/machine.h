/* SPDX-License-Identifier: GPL-2.0 */
/* Running a function's stored ops, on values of which little is known. */
#ifndef KSLED_CODE_MACHINE_H
#define KSLED_CODE_MACHINE_H

#include "cli.h"
#include "format.h"

/* What is known of a value, given the errno that is being looked for. */
enum fact {
	FACT_OTHER,	/* it is not that errno */
	FACT_ERRNO,	/* the op @index has made it that constant */
	FACT_MAYBE,	/* the op @index has made it, and it may be */
	FACT_CHILD,	/* it is what the child @index returned, which is not that errno */
};

/**
 * struct token - a value
 * @fact: An &enum fact.
 * @narrow: Only its low half is known.
 * @failing: A test has shown that it is not zero.
 * @stale: Its op has run again since, and made another.
 * @index: See @fact.
 */
struct token {
	uint32_t fact : 2;
	uint32_t narrow : 1;
	uint32_t failing : 1;
	uint32_t stale : 1;
	uint32_t index : 27;
};

#define NO_OP	((1U << 27) - 1)

/* A recorded call that the function made. Its result is known only if it @has_result. */
struct child {
	int64_t result;
	uint32_t function;
	uint8_t has_result;
	uint8_t no_errno;	/* it has no result, but is known to have returned no errno */
	uint16_t wide_only;	/* it is a pointer, and @result stands for any */
};

/**
 * struct state - a point on some path. It has no padding, so two can be compared as bytes.
 * @at: The op that is next.
 * @child: How many of the children have been made.
 * @compared: The COMPARE that the flags are from, or %NO_OP. Their cell has its value.
 * @sealed: The branch from which nothing but the errno could be returned, or %NO_OP.
 * @failed: The one from which nothing but some error could, or %NO_OP.
 * @retested: The errno was tested before it was sealed, so the branch may not tell its cause.
 * @cells: Those that are not live are zero.
 */
struct state {
	uint32_t at;
	uint32_t child;
	uint32_t compared;
	uint32_t sealed;
	uint32_t failed;
	uint32_t retested;
	struct token cells[NR_CELLS];
};

/**
 * struct machine - one function, and one call of it
 * @ops: Its code.
 * @nr_ops: The length of that.
 * @error: The positive errno that the call returned.
 * @trace: Which has the call.
 * @children: The calls that it was seen to make, or NULL if they are not to be heeded.
 * @nr_children: Their number.
 * @may_nest: Some may have been made further down, by any callee that is not traced.
 */
struct machine {
	const struct op *ops;
	uint32_t nr_ops;
	int error;
	const struct ksled_trace *trace;
	const struct child *children;
	uint32_t nr_children;
	bool may_nest;
};

/* Where one op leads. A state that is @returned has the result in rax. */
struct steps {
	struct step_taken {
		struct state state;
		bool returned;
	} list[4];
	size_t count;
	bool lost;	/* nothing can be said of what follows */
};

struct state machine_start(const struct machine *machine);
void machine_step(const struct machine *machine, const struct state *state, struct steps *steps);

#endif /* KSLED_CODE_MACHINE_H */
