// SPDX-License-Identifier: GPL-2.0
/* Events that skip the merge, and go straight from their chunk to their stack. */
#include "calls/deferred.h"
#include "calls/plain.h"

/* Decode @count records of @stream. Returns false if one names no function. */
static bool decode(const struct ksled_trace *trace, struct stream *stream,
		   struct ksled_event *events, u32 count)
{
	const struct ksled_thread *thread = &stream->thread->pub;
	struct shorts shorts = stream->shorts;
	u32 cpu = stream->cpu;

	for (struct ksled_event *event = events; event < events + count; event++) {
		shorts_take(&shorts, &event->type, &event->id);
		event->tsc = shorts.clock;
		event->sp = shorts.sp;
		event->cpu = cpu;
		event->thread = thread;
		if (unlikely(!find_function(trace, event)))
			return false;
	}
	stream->shorts = shorts;
	stream->nr_fast -= count;
	return true;
}

/* Nothing else uses @reader->ahead, so the rest of its events' members are zero. */
static void apply(struct ksled_reader *reader, u32 cpu, struct matcher *matcher,
		  struct stack *stack, u32 count)
{
	reader->streams[cpu].nr_deferred = 0;
	if (matcher->plain) {
		ksled__plain_apply(reader, &reader->streams[cpu], matcher, stack, count);
		return;
	}
	while (count && !matcher->ret) {
		u32 some = min_u64(count, READ_AHEAD);

		if (!decode(reader->trace, &reader->streams[cpu], reader->ahead, some)) {
			matcher->ret = fail_no_function(reader);
			return;
		}
		reader->summary.events += some;
		ksled__stack_apply(matcher, stack, reader->ahead, some);
		count -= some;
	}
}

void ksled__deferred_apply(struct ksled_reader *reader, u32 cpu, struct matcher *matcher,
			   struct stack *stack)
{
	apply(reader, cpu, matcher, stack, reader->streams[cpu].nr_deferred);
}

/* The last of them is not before @event, or it would have won the tournament. */
void ksled__deferred_apply_until(struct ksled_reader *reader, u32 cpu, struct matcher *matcher,
				 struct stack *stack, const struct ksled_event *event)
{
	struct stream *stream = &reader->streams[cpu];
	u64 tsc = stream->shorts.clock, before = event->tsc + (cpu < event->cpu);
	u32 count = 0;

	while ((tsc += stream->shorts.delta[count]) < before)
		count++;
	apply(reader, cpu, matcher, stack, count);
	stream_step(stream);
}
