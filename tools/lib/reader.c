// SPDX-License-Identifier: GPL-2.0
/* Merging the CPUs' records into one sequence of events. */
#include "reader.h"

ASSERT_SAME(KSLED_EVENT_MARK, KSLED_EV_MARK);
ASSERT_SAME(KSLED_EVENT_CUSTOM, KSLED_EV_CUSTOM);
ASSERT_SAME(KSLED_EVENT_TYPED, KSLED_EV_TYPED);

/*
 * The streams play a knockout tournament for the earliest record. Node i has
 * children 2i and 2i + 1 and holds the loser of its match; node 0 holds the
 * winner of all. When that stream moves on, only its own path is replayed: one
 * comparison for each level, and no branch to mispredict.
 */
static inline void replay(struct ksled_reader *reader, u64 stream, u64 tsc)
{
	struct contender *tree = reader->tree;

	for (size_t i = (reader->nr_leaves + stream) / 2; i; i /= 2) {
		u64 beaten = -(u64)(tree[i].tsc < tsc);
		u64 swap_tsc = (tree[i].tsc ^ tsc) & beaten;
		u64 swap_stream = (tree[i].stream ^ stream) & beaten;

		tree[i].tsc ^= swap_tsc;
		tree[i].stream ^= swap_stream;
		tsc ^= swap_tsc;
		stream ^= swap_stream;
	}
	tree[0] = (struct contender){ tsc, stream };
}

static int play_first_round(struct ksled_reader *reader)
{
	size_t leaves = reader->nr_leaves;
	struct contender *winners = calloc(2 * leaves + 1, sizeof(*winners));

	if (!winners)
		return fail_nomem();
	for (size_t i = 0; i < leaves; i++)
		winners[leaves + i] = (struct contender){ reader->streams[i].tsc, i };
	for (size_t i = leaves; i-- > 1;) {
		bool right = winners[2 * i + 1].tsc < winners[2 * i].tsc;

		winners[i] = winners[2 * i + right];
		reader->tree[i] = winners[2 * i + !right];
	}
	reader->tree[0] = winners[1];
	free(winners);
	return 0;
}

static int start_streams(struct ksled_reader *reader)
{
	u64 first = STREAM_OVER;

	for (u32 cpu = 0; cpu < reader->nr_leaves; cpu++) {
		struct stream *stream = &reader->streams[cpu];
		int err;

		ksled__stream_init(stream, reader->trace, cpu, &reader->file);
		err = stream_advance(stream);
		if (err)
			return err;
		first = min_u64(first, stream->kind == KSLED_EVENT_GAP ? stream->values[1] :
									 stream->tsc);
	}
	if (first == STREAM_OVER)
		first = 0;

	/* A gap before a CPU's first record starts when the trace does. */
	for (u32 cpu = 0; cpu < reader->nr_leaves; cpu++)
		reader->streams[cpu].tsc = max_u64(reader->streams[cpu].tsc, first);
	reader->summary.first_tsc = first;
	reader->summary.last_tsc = first;
	return play_first_round(reader);
}

int ksled_reader_new(const struct ksled_trace *trace, struct ksled_reader **result)
{
	struct ksled_reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return fail_nomem();
	reader->trace = trace;
	reader->file = (struct chunk_file){ .fd = trace->fd, .path = trace->path };
	reader->nr_leaves = trace->info.nr_cpus;
	reader->streams = calloc(reader->nr_leaves, sizeof(*reader->streams));
	reader->tree = calloc(reader->nr_leaves, sizeof(*reader->tree));

	err = reader->streams && reader->tree ? start_streams(reader) : fail_nomem();
	if (err) {
		ksled_reader_free(reader);
		return err;
	}
	*result = reader;
	return 0;
}

void ksled_reader_free(struct ksled_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; reader->streams && i < reader->nr_leaves; i++)
		ksled__stream_uninit(&reader->streams[i]);
	ksled__threads_uninit(&reader->threads);
	ksled__file_release(&reader->file);
	free(reader->streams);
	free(reader->tree);
	free(reader);
}

const struct ksled_summary *ksled_reader_summary(const struct ksled_reader *reader)
{
	return &reader->summary;
}

static inline u32 context_of(u16 bits)
{
	if (likely(!bits))
		return KSLED_CTX_TASK;
	if (bits & KSLED_CONTEXT_NMI)
		return KSLED_CTX_NMI;
	if (bits & KSLED_CONTEXT_HARDIRQ)
		return KSLED_CTX_HARDIRQ;
	return bits & KSLED_CONTEXT_SOFTIRQ ? KSLED_CTX_SOFTIRQ : KSLED_CTX_TASK;
}

static inline int name_function(struct ksled_reader *reader)
{
	const struct ksled_trace *trace = reader->trace;
	struct ksled_event *event = &reader->event;
	const struct func *func = NULL;

	if (likely(event->type != KSLED_EV_LEAVE)) {
		if (event->id < trace->func_limit)
			func = trace->funcs[event->id];
	} else if (event->id < trace->sled_limit && trace->sleds[event->id]) {
		func = trace->sleds[event->id]->func;
		event->target = trace->sleds[event->id]->target_name;
	}
	if (unlikely(!func))
		return fail_damaged(&reader->file, "an event names no function");
	event->func = &func->pub;
	return 1;
}

static const struct ksled_thread *find_thread(struct ksled_reader *reader, u32 pid)
{
	struct thread *thread = ksled__thread_find(&reader->threads, pid, reader->event.cpu);

	return thread ? &thread->pub : NULL;
}

static int take_task(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_task task;
	int err;

	ksled__copy_struct(&task, sizeof(task), stream->values,
			   stream->nr_values * sizeof(*stream->values));
	err = ksled__thread_update(&reader->threads, stream->id, stream->cpu, &task,
				   &stream->thread);
	reader->summary.threads = reader->threads.count;
	if (stream->running == KSLED_PID_UNKNOWN)
		stream->running = stream->id;
	return err;
}

static int take_switch(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_event *event = &reader->event;
	struct ksled_switch payload;

	if (!stream->nr_values)
		return fail_damaged(&reader->file, "a context switch is incomplete");
	memcpy(&payload, stream->values, sizeof(payload));

	event->pid = payload.prev;
	event->thread = find_thread(reader, payload.prev);
	event->next = find_thread(reader, stream->id);
	event->reason = payload.reason <= KSLED_PAUSE_DEAD ? payload.reason : KSLED_PAUSE_SLEEP;
	stream->running = stream->id;
	return 1;
}

/* These belong to a call, and so to the task of the function events. */
static int take_firing(struct ksled_reader *reader, struct stream *stream)
{
	if (!stream->thread || !stream->nr_values)
		return fail_damaged(&reader->file, "a trigger's record is incomplete");
	reader->event.thread = &stream->thread->pub;
	reader->event.pid = stream->thread->pub.pid;
	return name_function(reader);
}

static int take_message(struct ksled_reader *reader, struct stream *stream)
{
	const size_t head = offsetof(struct ksled_message, bytes);
	struct ksled_event *event = &reader->event;
	struct ksled_message in;

	ksled__copy_struct(&in, sizeof(in), stream->values, stream->payload_bytes);
	in.kept_bytes = min_u64(in.kept_bytes, sizeof(in.bytes));
	if (!stream->thread || stream->payload_bytes < head + in.kept_bytes ||
	    in.kept_bytes > in.size_bytes)
		return fail_damaged(&reader->file, "a message is incomplete");

	ksled__escape_bytes(reader->msg_text, in.bytes, in.kept_bytes);
	reader->msg = (struct ksled_msg) {
		.value = in.value,
		.size_bytes = in.size_bytes,
		.kept_bytes = in.kept_bytes,
		.bytes = (char *)stream->values + head,
		.text = reader->msg_text,
	};
	event->msg = &reader->msg;
	event->thread = &stream->thread->pub;
	event->pid = stream->thread->pub.pid;
	reader->summary.messages++;
	return stream->kind == KSLED_EV_MARK ? 1 : name_function(reader);
}

/* Returns 1 if the record makes an event, and 0 if it is only for us. */
static int take_other(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_event *event = &reader->event;

	event->func = NULL;
	switch (stream->kind) {
	case KSLED_EV_SYNC:
		return 0;
	case KSLED_EV_TASK:
		return take_task(reader, stream);
	case KSLED_EV_SWITCH:
		return take_switch(reader, stream);
	case KSLED_EV_TRIGGER:
	case KSLED_EVENT_CULPRIT:
		return take_firing(reader, stream);
	case KSLED_EV_MARK:
	case KSLED_EV_CUSTOM:
	case KSLED_EV_TYPED:
		return take_message(reader, stream);
	case KSLED_EVENT_GAP:
		reader->summary.gaps++;
		reader->summary.lost += stream->values[0];
		stream->running = KSLED_PID_UNKNOWN;
		break;
	default:
		break;
	}

	event->pid = stream->running;
	event->thread = find_thread(reader, stream->running);
	if (stream->kind == KSLED_EV_UNPATCH)
		return name_function(reader);
	return 1;
}

static inline int take(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_event *event = &reader->event;

	reader->summary.last_tsc = stream->tsc;
	event->tsc = stream->tsc;
	event->type = stream->kind;
	event->context = context_of(stream->context);
	event->cpu = stream->cpu;
	event->id = stream->id;
	event->sp = stream->sp;
	event->nr_values = stream->nr_values;
	event->values = stream->values;
	if (unlikely(stream->kind > KSLED_EV_HIDDEN))
		return take_other(reader, stream);

	if (unlikely(!stream->thread))
		return fail_damaged(&reader->file, "an event belongs to no task");
	event->thread = &stream->thread->pub;
	event->pid = stream->thread->pub.pid;
	reader->summary.events++;
	return name_function(reader);
}

static void count_steps_back(struct ksled_reader *reader, struct stream *stream)
{
	/* With rdtsc, small steps back are expected. */
	if (!(reader->trace->info.options & KSLED_RECORD_RDTSC))
		reader->summary.anomalies += stream->steps_back;
	stream->steps_back = 0;
}

int ksled_reader_next(struct ksled_reader *reader, const struct ksled_event **event)
{
	int ret = reader->err;

	*event = &reader->event;
	while (!ret) {
		struct stream *stream = &reader->streams[reader->tree[0].stream];

		if (likely(reader->taken)) {
			ret = stream_advance(stream);
			if (unlikely(ret))
				break;
			if (unlikely(stream->steps_back))
				count_steps_back(reader, stream);
			replay(reader, reader->tree[0].stream, stream->tsc);
		}
		reader->taken = reader->tree[0].tsc != STREAM_OVER;
		if (unlikely(!reader->taken))
			break;
		ret = take(reader, &reader->streams[reader->tree[0].stream]);
	}
	if (unlikely(ret < 0))
		reader->err = ret;
	return ret;
}
