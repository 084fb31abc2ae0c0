// SPDX-License-Identifier: GPL-2.0
/* Setting up the tournament that tournament.h describes. */
#include "calls/tournament.h"

static_assert(FILE_MAX_CPUS <= 1U << TOURNAMENT_CPU_BITS, "a contender holds its CPU");

int ksled__tournament_init(struct tournament *tournament, struct stream *streams, u32 count)
{
	*tournament = (struct tournament) {
		.winner = UINT64_MAX,
		.nr_leaves = 1,
		.streams = streams,
		.nr_streams = count,
	};
	while (tournament->nr_leaves < count)
		tournament->nr_leaves *= 2;
	tournament->nodes = calloc(tournament->nr_leaves, sizeof(*tournament->nodes));
	return tournament->nodes ? 0 : fail_nomem();
}

void ksled__tournament_uninit(struct tournament *tournament)
{
	free(tournament->nodes);
}

/* Play the matches below @node and its own, and return who wins them. */
static u64 play(struct tournament *tournament, size_t node)
{
	u64 left, right;

	if (node >= tournament->nr_leaves) {
		u32 cpu = node - tournament->nr_leaves;

		if (cpu >= tournament->nr_streams)
			return UINT64_MAX;
		return tournament_contender(tournament, tournament->streams[cpu].tsc, cpu);
	}
	left = play(tournament, 2 * node);
	right = play(tournament, 2 * node + 1);
	tournament->nodes[node] = max_u64(left, right);
	return min_u64(left, right);
}

struct stream *ksled__tournament_restart(struct tournament *tournament)
{
	u64 first = STREAM_OVER;

	for (u32 cpu = 0; cpu < tournament->nr_streams; cpu++)
		first = min_u64(first, tournament->streams[cpu].tsc);
	if (first == STREAM_OVER)
		return NULL;

	/* A stream that is over must lie beyond the horizon. */
	tournament->base = min_u64(first, STREAM_OVER - TOURNAMENT_HORIZON);
	tournament->winner = play(tournament, 1);
	return tournament_leader(tournament);
}
