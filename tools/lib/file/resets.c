// SPDX-License-Identifier: GPL-2.0
/*
 * Mending a trace whose clock starts again in the middle.
 *
 * The first release recorded the bare TSC, which a suspend can reset. What follows
 * a reset is moved to just after what came before it, by the same amount on every
 * CPU. How long the machine slept is not known, so the streams put a gap there.
 */
#include "file/stream.h"

/* Times as they were recorded. */
struct search {
	u64 before[MAX_RESETS];		/* the last on any CPU */
	u64 after[MAX_RESETS];		/* the first */
	u64 first;			/* of any CPU that has a reset */
};

/* Sets @resets->missed to the number that the CPU has seen, and *@last to its last time. */
static int search_cpu(struct resets *resets, struct search *search, struct stream *stream,
		      u64 *last)
{
	u32 *seen = &resets->missed[stream->cpu];
	int err = stream_advance(stream);
	u64 first = stream->shorts.clock;

	for (; !err && stream->tsc != STREAM_OVER; err = stream_advance(stream)) {
		*last = stream->shorts.clock - stream->shift;
		if (stream->nr_resets == *seen || *seen == MAX_RESETS)
			continue;
		search->before[*seen] = max_u64(search->before[*seen], stream->reset_from);
		search->after[*seen] = min_u64(search->after[*seen], stream->reset_to);
		search->first = min_u64(search->first, first);
		resets->count = max_u64(resets->count, ++*seen);
	}
	return err;
}

int ksled__resets_find(struct resets *resets, const struct ksled_trace *trace,
		       struct chunk_file *file)
{
	struct search search = { .first = UINT64_MAX };
	u32 nr_cpus = trace->info.nr_cpus;
	u64 *lasts;
	int err;

	if (resets->found)
		return 0;
	resets->found = true;
	memset(search.after, 0xff, sizeof(search.after));
	resets->missed = calloc(nr_cpus, sizeof(*resets->missed));
	lasts = calloc(nr_cpus, sizeof(*lasts));
	err = resets->missed && lasts ? 0 : fail_nomem();

	for (u32 cpu = 0; !err && cpu < nr_cpus; cpu++) {
		struct stream stream;

		ksled__stream_init(&stream, trace, cpu, file, NULL);
		err = search_cpu(resets, &search, &stream, &lasts[cpu]);
		ksled__stream_uninit(&stream);
		/* The real pass reports damage, once it has given out what comes before. */
		if (err == -EBADMSG)
			err = 0;
	}
	for (u32 i = 0; !err && i < resets->count; i++)
		resets->shifts[i + 1] = resets->shifts[i] + search.before[i] - search.after[i] + 1;

	/* A CPU that has seen fewer has lost the first ones, or fell silent before the last. */
	for (u32 cpu = 0; !err && cpu < nr_cpus; cpu++) {
		bool late = trace->cpus[cpu].end.flags & FILE_CPU_WRAPPED || lasts[cpu] < search.first;

		resets->missed[cpu] = late ? resets->count - resets->missed[cpu] : 0;
	}
	free(lasts);
	return err;
}
