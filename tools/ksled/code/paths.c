// SPDX-License-Identifier: GPL-2.0
/*
 * Try every path through a function that makes the calls that were seen, agrees with their
 * results, and returns the errno.
 *
 * If that comes from a callee that is not traced, or from memory, the op that got it is to
 * blame. A constant is harder. A compiler loads one before the test that it is for, and
 * shares one load among many returns. So the blame goes to the branch after which the path
 * could return nothing else, unless the load follows that branch and serves no other.
 */
#include <search.h>

#include "array.h"
#include "paths.h"

#define MAX_STEPS	1000000
/* The statement that returns an error is this near to its test, or the load is not its own. */
#define MAX_LINES_APART	8

/* What every path from some state returns. The more certain is the higher. */
enum doom {
	DOOM_NONE,
	DOOM_ERROR,
	DOOM_ERRNO,
};

struct pending {
	struct state *list;
	size_t count;
};

struct judged {
	struct state state;
	enum doom doom;
};

/**
 * struct search - for the paths of one call
 * @machine: That call.
 * @blind: The same, with no heed to its children.
 * @blamed: The result.
 * @entries: For each op, the number of those that lead to it.
 * @from: For each op, one of those.
 * @judged: For tsearch(): each &struct judged so far.
 * @steps: How many have been taken.
 * @lost: Some path cannot be followed, or its error be placed.
 */
struct search {
	const struct machine *machine;
	struct machine blind;
	bool *blamed;
	uint32_t *entries, *from;
	void *judged;
	size_t steps;
	bool lost;
};

static int compare_states(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct state));
}

/* Paths meet only where a jump leads, or after an op that has more than one way on. */
static void visit(const struct search *search, void **seen, struct pending *pending,
		  const struct state *state, bool forked)
{
	if (forked || search->entries[state->at] > 1) {
		if (tfind(state, seen, compare_states))
			return;
		must(tsearch(memcpy(must(malloc(sizeof(*state))), state, sizeof(*state)), seen,
			     compare_states));
	}
	pending->list = make_room(pending->list, pending->count, sizeof(*state));
	pending->list[pending->count++] = *state;
}

static bool take_step(struct search *search, const struct machine *machine, struct pending *pending,
		      struct state *state, struct steps *steps)
{
	search->lost |= search->steps++ > MAX_STEPS;
	if (!pending->count || search->lost)
		return false;
	*state = pending->list[--pending->count];
	machine_step(machine, state, steps);
	return true;
}

/* Forget how the path has come here, and what the trace has said of it. */
static struct state without_history(struct state state)
{
	for (struct token *cell = state.cells; cell < state.cells + NR_CELLS; cell++) {
		if (cell->fact == FACT_CHILD)
			*cell = (struct token){};
	}
	if (state.cells[CELL_FLAGS].fact == FACT_OTHER)
		state.compared = NO_OP;
	state.child = 0;
	state.sealed = 0;
	state.failed = 0;
	state.retested = 0;
	return state;
}

static enum doom doom_of_result(struct token result)
{
	return result.fact == FACT_ERRNO ? DOOM_ERRNO : result.failing ? DOOM_ERROR : DOOM_NONE;
}

static enum doom explore(struct search *search, const struct state *start)
{
	enum doom doom = DOOM_ERRNO;
	struct pending pending = {};
	struct state state;
	struct steps steps;
	void *seen = NULL;

	visit(search, &seen, &pending, start, true);
	while (doom && take_step(search, &search->blind, &pending, &state, &steps)) {
		doom = steps.lost ? DOOM_NONE : doom;
		for (const struct step_taken *next = steps.list; next < steps.list + steps.count; next++) {
			enum doom here = doom_of_result(next->state.cells[CELL_RAX]);

			if (!next->returned)
				visit(search, &seen, &pending, &next->state, steps.count > 1);
			else if (here < doom)
				doom = here;
		}
	}
	tdestroy(seen, free);
	free(pending.list);
	return doom;
}

static enum doom doom_of(struct search *search, const struct step_taken *step)
{
	struct judged key = { without_history(step->state) }, **found;

	if (step->returned)
		return doom_of_result(step->state.cells[CELL_RAX]);
	found = tfind(&key, &search->judged, compare_states);
	if (found)
		return (*found)->doom;
	key.doom = explore(search, &key.state);
	must(tsearch(memcpy(must(malloc(sizeof(key))), &key, sizeof(key)), &search->judged, compare_states));
	return key.doom;
}

/* The branch that @before is at has led to @after. Note if that has settled the path's fate. */
static void note_decision(struct search *search, const struct state *before, struct step_taken *after)
{
	enum doom now = before->sealed == NO_OP ? doom_of(search, after) : DOOM_NONE;
	enum doom was = now ? doom_of(search, &(struct step_taken){ *before }) : DOOM_NONE;

	if (now && !was)
		after->state.failed = before->at;
	if (now == DOOM_ERRNO && was != DOOM_ERRNO)
		after->state.sealed = before->at;
}

/* Is there no way to @load but through @branch, and is it part of that statement? */
static bool serves_only(const struct search *search, uint32_t load, uint32_t branch)
{
	const struct op *ops = search->machine->ops;
	uint32_t at = load;

	for (uint32_t left = search->machine->nr_ops; left && at != branch && search->entries[at] == 1; left--)
		at = search->from[at];
	return at == branch && ops[load].file == ops[branch].file &&
	       ops[load].line - ops[branch].line <= MAX_LINES_APART;
}

/* A compiler can make one branch of several tests. */
static void blame_branch(struct search *search, uint32_t at)
{
	const struct op *ops = search->machine->ops;

	search->blamed[at] = true;
	while (at && search->entries[at] == 1 && ops[--at].kind < OP_JUMP) {
		if (ops[at].flags & OP_TESTS)
			search->blamed[at] = true;
	}
}

static void blame(struct search *search, const struct state *end)
{
	struct token result = end->cells[CELL_RAX];

	if (end->child != search->machine->nr_children || result.fact == FACT_OTHER ||
	    result.fact == FACT_CHILD)
		return;
	if (result.index == NO_OP || search->machine->ops[result.index].flags & OP_VAGUE) {
		search->lost = true;
		return;
	}
	if (result.fact == FACT_MAYBE || end->sealed == NO_OP || serves_only(search, result.index, end->sealed)) {
		search->blamed[result.index] = true;
		return;
	}
	blame_branch(search, end->sealed);
	if (end->failed != NO_OP)
		blame_branch(search, end->failed);
	search->blamed[result.index] |= end->retested;
}

static void find_entries(struct search *search)
{
	const struct op *ops = search->machine->ops;

	/* The first is never to be passed through. */
	search->entries[0] = 2;
	for (uint32_t i = 0; i < search->machine->nr_ops; i++) {
		if (op_goes_on(&ops[i])) {
			search->entries[i + 1]++;
			search->from[i + 1] = i;
		}
		if (op_jumps(&ops[i])) {
			search->entries[ops[i].number]++;
			search->from[ops[i].number] = i;
		}
	}
}

bool paths_blame(const struct machine *machine, bool *blamed)
{
	struct search search = {
		machine, { machine->ops, machine->nr_ops, machine->error, machine->trace }, blamed,
		zalloc(machine->nr_ops + 1, sizeof(uint32_t)), zalloc(machine->nr_ops + 1, sizeof(uint32_t)),
	};
	struct state state = machine_start(machine);
	struct pending pending = {};
	struct steps steps;
	void *seen = NULL;

	find_entries(&search);
	visit(&search, &seen, &pending, &state, true);
	while (take_step(&search, machine, &pending, &state, &steps)) {
		search.lost |= steps.lost;
		for (struct step_taken *next = steps.list; next < steps.list + steps.count; next++) {
			if (machine->ops[state.at].when != WHEN_ALWAYS)
				note_decision(&search, &state, next);
			if (next->returned)
				blame(&search, &next->state);
			else
				visit(&search, &seen, &pending, &next->state, steps.count > 1);
		}
	}
	tdestroy(seen, free);
	tdestroy(search.judged, free);
	free(pending.list);
	free(search.entries);
	free(search.from);
	return !search.lost && memchr(blamed, true, machine->nr_ops);
}
