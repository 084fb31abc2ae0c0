/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the stream with the earliest record, in one step for each doubling of
 * their number. Of two with the same time, the lower CPU's wins.
 *
 * Node i has children 2i and 2i + 1 and holds the loser of its match. When the
 * winner of all moves on, only its own path is replayed. A contender is one word,
 * its time since @base above its CPU, so a match has no branch to mispredict.
 */
#ifndef KSLED_LIB_TOURNAMENT_H
#define KSLED_LIB_TOURNAMENT_H

#include "file/stream.h"

#define TOURNAMENT_CPU_BITS	13
/* Stands for this time and all later ones. */
#define TOURNAMENT_HORIZON	(UINT64_MAX >> TOURNAMENT_CPU_BITS)

struct tournament {
	u64 winner;
	u64 base;
	u64 *nodes;
	size_t nr_leaves;	/* a power of two */
	struct stream *streams;
	u32 nr_streams;
};

int ksled__tournament_init(struct tournament *tournament, struct stream *streams, u32 count);
void ksled__tournament_uninit(struct tournament *tournament);
/* Play every match anew. Returns NULL if all streams are over. */
struct stream *ksled__tournament_restart(struct tournament *tournament);

static inline u64 tournament_contender(const struct tournament *tournament, u64 tsc, u32 cpu)
{
	return min_u64(tsc - tournament->base, TOURNAMENT_HORIZON) << TOURNAMENT_CPU_BITS | cpu;
}

static inline struct stream *tournament_leader(const struct tournament *tournament)
{
	return &tournament->streams[tournament->winner % (1U << TOURNAMENT_CPU_BITS)];
}

/* The stream whose record is next, or NULL if none is left. */
static inline struct stream *tournament_winner(struct tournament *tournament)
{
	if (unlikely(tournament->winner >> TOURNAMENT_CPU_BITS == TOURNAMENT_HORIZON))
		return ksled__tournament_restart(tournament);
	return tournament_leader(tournament);
}

/* @stream was the winner, and has moved on. */
static inline void tournament_replay(struct tournament *tournament, const struct stream *stream)
{
	u32 cpu = tournament->winner % (1U << TOURNAMENT_CPU_BITS);
	u64 winner = tournament_contender(tournament, stream->tsc, cpu);
	u64 *nodes = tournament->nodes;

	for (size_t i = (tournament->nr_leaves + cpu) / 2; i; i /= 2) {
		u64 rival = nodes[i], both = rival ^ winner;

		winner = min_u64(rival, winner);
		nodes[i] = both ^ winner;
	}
	tournament->winner = winner;
}

#endif /* KSLED_LIB_TOURNAMENT_H */
