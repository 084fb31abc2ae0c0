// SPDX-License-Identifier: GPL-2.0
/* Merging the CPUs' records into one sequence of events. */
#include <search.h>

#include "calls/reader.h"

ASSERT_SAME(KSLED_EVENT_MARK, KSLED_EV_MARK);
ASSERT_SAME(KSLED_EVENT_CUSTOM, KSLED_EV_CUSTOM);
ASSERT_SAME(KSLED_EVENT_TYPED, KSLED_EV_TYPED);
ASSERT_SAME(KSLED_EVENT_DONE, KSLED_EV_DONE);
ASSERT_SAME(KSLED_EVENT_OPEN, KSLED_EV_OPEN);
ASSERT_SAME(KSLED_EVENT_CENSUS, KSLED_EV_CENSUS);
ASSERT_SAME(KSLED_EVENT_WAKE, KSLED_EV_WAKE);
ASSERT_SAME(KSLED_EVENT_VALUE, KSLED_EV_VALUE);
ASSERT_SAME(KSLED_EVENT_TRACEPOINT, KSLED_EV_TRACEPOINT);
ASSERT_SAME(KSLED_EVENT_LOG, KSLED_EV_LOG);
ASSERT_SAME(KSLED_EVENT_STUCK, KSLED_EV_STUCK);
ASSERT_SAME(KSLED_WAKER_TASK, KSLED_WAKE_TASK);
ASSERT_SAME(KSLED_WAKER_TIMER, KSLED_WAKE_TIMER);
ASSERT_SAME(KSLED_WAKER_DEVICE, KSLED_WAKE_DEVICE);
ASSERT_SAME(KSLED_WAKER_SOFTIRQ, KSLED_WAKE_SOFTIRQ);
ASSERT_SAME(KSLED_WAKER_OTHER, KSLED_WAKE_OTHER);
ASSERT_SAME(KSLED_WORK_SYSCALL, KSLED_DONE_SYSCALL);
ASSERT_SAME(KSLED_WORK_ITEM, KSLED_DONE_WORK);
ASSERT_SAME(KSLED_WORK_OTHER, KSLED_DONE_USER);
ASSERT_SAME(KSLED_WORK_IRQ, KSLED_DONE_IRQ);

static int start_streams(struct ksled_reader *reader)
{
	const struct ksled_trace *trace = reader->trace;
	u64 first = STREAM_OVER;
	int err = 0;

	/* Only in these can a CPU's first record come after a reset. Others are searched at one. */
	if (!trace->clocks.count && trace->info.options & (KSLED_OPT_OVERWRITE | KSLED_OPT_TASKS))
		err = ksled__resets_find(&reader->resets, trace, &reader->file);
	if (err)
		return err;

	for (u32 cpu = 0; cpu < reader->nr_streams; cpu++) {
		struct stream *stream = &reader->streams[cpu];

		ksled__stream_init(stream, trace, cpu, &reader->file, &reader->resets);
		err = stream_advance(stream);
		if (err)
			return err;
		first = min_u64(first, stream->kind == KSLED_EVENT_GAP ? stream->values[1] :
									 stream->tsc);
	}
	if (first == STREAM_OVER)
		first = 0;

	/* A gap before a CPU's first record starts when the trace does. */
	for (u32 cpu = 0; cpu < reader->nr_streams; cpu++)
		reader->streams[cpu].tsc = max_u64(reader->streams[cpu].tsc, first);
	reader->summary.first_tsc = first;
	reader->summary.last_tsc = first;
	return ksled__tournament_init(&reader->tournament, reader->streams, reader->nr_streams);
}

int ksled_reader_new(const struct ksled_trace *trace, struct ksled_reader **result)
{
	struct ksled_reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return fail_nomem();
	reader->trace = trace;
	reader->file = (struct chunk_file){ .fd = trace->fd, .path = trace->path };
	reader->nr_streams = trace->info.nr_cpus;
	reader->streams = calloc(reader->nr_streams, sizeof(*reader->streams));
	err = reader->streams ? start_streams(reader) : fail_nomem();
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
	for (size_t i = 0; reader->streams && i < reader->nr_streams; i++)
		ksled__stream_uninit(&reader->streams[i]);
	ksled__threads_uninit(&reader->threads);
	tdestroy(reader->names, free);
	ksled__file_release(&reader->file);
	ksled__tournament_uninit(&reader->tournament);
	free(reader->resets.missed);
	free(reader->streams);
	free(reader);
}

const struct ksled_summary *ksled_reader_summary(const struct ksled_reader *reader)
{
	return &reader->summary;
}

/* What runs between an interrupt's handlers counts as a softirq, which it mostly is. */
static inline u32 context_of(u16 bits, u16 sp)
{
	if (sp & KSLED_SP_IRQ_STACK)
		bits |= KSLED_CONTEXT_SOFTIRQ;
	if (likely(!bits))
		return KSLED_CTX_TASK;
	if (bits & KSLED_CONTEXT_NMI)
		return KSLED_CTX_NMI;
	if (bits & KSLED_CONTEXT_HARDIRQ)
		return KSLED_CTX_HARDIRQ;
	return bits & KSLED_CONTEXT_SOFTIRQ ? KSLED_CTX_SOFTIRQ : KSLED_CTX_TASK;
}

static int name_function(struct ksled_reader *reader)
{
	return find_function(reader->trace, &reader->event) ? 1 : fail_no_function(reader);
}

static inline void name_thread(struct ksled_event *event, const struct stream *stream)
{
	event->thread = &stream->thread->pub;
	event->pid = stream->thread->pub.pid;
}

static const struct ksled_thread *find_thread(struct ksled_reader *reader, u32 pid)
{
	struct thread *thread = ksled__thread_find(&reader->threads, pid, reader->event.cpu);

	return thread ? &thread->pub : NULL;
}

/* Set the event's target to a printable copy of @name, which lasts. */
static int take_name(struct ksled_reader *reader, const char *name)
{
	int (*compare)(const void *, const void *) = (void *)strcmp;
	char text[4 * KSLED_NAME_LEN + 1], *copy, **found;

	reader->event.target = "";
	if (!*name)
		return 1;
	ksled__escape(text, name, KSLED_NAME_LEN);
	found = tfind(text, &reader->names, compare);
	if (!found) {
		copy = strdup(text);
		found = copy ? tsearch(copy, &reader->names, compare) : NULL;
		if (!found) {
			free(copy);
			return fail_nomem();
		}
	}
	reader->event.target = *found;
	return 1;
}

/* A thread that a record names as one that has run traced code. */
static int meet_traced(struct ksled_reader *reader, u32 pid, u32 cpu, const struct ksled_task *task,
		       struct thread **thread)
{
	int err = ksled__thread_update(&reader->threads, pid, cpu, task, thread);

	if (!err)
		thread_set_traced(&reader->threads, *thread);
	reader->summary.threads = reader->threads.nr_traced;
	return err;
}

static int take_task(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_task task;
	int err;

	ksled__copy_struct(&task, sizeof(task), stream->values, stream->payload_bytes);
	err = meet_traced(reader, stream->id, stream->cpu, &task, &stream->thread);
	if (stream->running == KSLED_PID_UNKNOWN) {
		stream->running = stream->id;
		stream->running_local = task.local_pid ?: stream->id;
	}
	return err;
}

static int take_switch(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_event *event = &reader->event;
	struct thread *next = ksled__thread_find(&reader->threads, stream->id, stream->cpu);
	struct ksled_switch_detail detail;
	struct ksled_switch payload;
	int err;

	if (!stream->nr_values)
		return fail_damaged(&reader->file, "a context switch is incomplete");
	ksled__copy_struct(&detail, sizeof(detail), stream->values, stream->payload_bytes);
	payload = detail.sched;

	if (next && next->dead)
		next->replaced = true;
	err = detail.next.serial ?
	      ksled__thread_update(&reader->threads, stream->id, stream->cpu, &detail.next, &next) : 0;
	if (err)
		return err;
	event->thread = find_thread(reader, payload.prev);
	event->pid = event->thread ? event->thread->pid : payload.local_prev ?: payload.prev;
	event->next = find_thread(reader, stream->id);
	event->id = event->next ? event->next->pid : payload.local_next ?: stream->id;
	event->reason = payload.reason <= KSLED_PAUSE_DEAD ? payload.reason : KSLED_PAUSE_SLEEP;
	if (event->thread)
		to_thread(event->thread)->dead = event->reason == KSLED_PAUSE_DEAD;
	stream->running = stream->id;
	stream->running_local = event->id;
	return take_name(reader, detail.place);
}

static int take_wake(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_event *event = &reader->event;
	struct thread *waker, *woken;
	struct ksled_wake wake;
	int err;

	if (stream->payload_bytes < offsetof(struct ksled_wake, name))
		return fail_damaged(&reader->file, "a wakeup is incomplete");
	ksled__copy_struct(&wake, sizeof(wake), stream->values, stream->payload_bytes);
	err = ksled__thread_update(&reader->threads, wake.pid, stream->cpu, &wake.waker, &waker) ?:
	      ksled__thread_update(&reader->threads, stream->id, stream->cpu, &wake.woken, &woken);
	if (err)
		return err;

	event->thread = &waker->pub;
	event->pid = waker->pub.pid;
	event->next = &woken->pub;
	event->id = woken->pub.pid;
	event->next_cpu = wake.cpu < reader->nr_streams ? wake.cpu : stream->cpu;
	event->reason = min_u64(wake.source, KSLED_WAKER_OTHER);
	/* It may be on the stack for interrupts, between two handlers. */
	if (event->reason != KSLED_WAKER_TASK && event->context == KSLED_CTX_TASK)
		event->context = KSLED_CTX_SOFTIRQ;
	return take_name(reader, wake.name);
}

static int take_done(struct ksled_reader *reader, struct stream *stream)
{
	if (!stream->thread)
		return fail_damaged(&reader->file, "the end of some work belongs to no task");
	name_thread(&reader->event, stream);
	return 1;
}

/* The task of such a record is one that has been looked at, and need not be on any CPU. */
static int name_found(struct ksled_reader *reader, u32 pid, const struct ksled_task *task)
{
	struct thread *thread;
	int err = meet_traced(reader, pid, reader->event.cpu, task, &thread);

	if (err)
		return err;
	reader->event.thread = &thread->pub;
	reader->event.pid = thread->pub.pid;
	reader->event.context = KSLED_CTX_TASK;
	return name_function(reader);
}

static int take_open(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_open_detail detail;
	int ret;

	if (stream->payload_bytes < sizeof(detail.open))
		return fail_damaged(&reader->file, "the record of an open call is incomplete");
	ksled__copy_struct(&detail, sizeof(detail), stream->values, stream->payload_bytes);
	ret = name_found(reader, detail.open.pid, &detail.open.task);
	return ret < 0 ? ret : take_name(reader, detail.place);
}

static int take_stuck(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_stuck stuck;

	if (stream->payload_bytes < offsetof(struct ksled_stuck, task) + sizeof(stuck.task))
		return fail_damaged(&reader->file, "the record of a stuck call is incomplete");
	ksled__copy_struct(&stuck, sizeof(stuck), stream->values, stream->payload_bytes);
	reader->msg = (struct ksled_msg){ .value = stuck.cycles, .bytes = "", .text = "" };
	reader->event.msg = &reader->msg;
	return name_found(reader, stuck.pid, &stuck.task);
}

static int take_value(struct ksled_reader *reader, struct stream *stream)
{
	const struct ksled_trace *trace = reader->trace;
	struct ksled_value in;

	ksled__copy_struct(&in, sizeof(in), stream->values, stream->payload_bytes);
	if (!stream->thread || stream->payload_bytes < offsetof(struct ksled_value, bytes) + in.count ||
	    in.tag >= trace->nr_expressions ||
	    !ksled__expression_read(trace->expressions[in.tag], &in, &reader->val, reader->val_text))
		return fail_damaged(&reader->file, "a value makes no sense");
	reader->event.val = &reader->val;
	name_thread(&reader->event, stream);
	return name_function(reader);
}

/* A tracepoint's record, or a line of the log. */
static int take_note(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_msg *msg = &reader->msg;

	if (!stream->thread)
		return fail_damaged(&reader->file, "a note belongs to no task");
	*msg = (struct ksled_msg){ 0, stream->payload_bytes, stream->payload_bytes, stream->values, "" };
	if (stream->kind == KSLED_EV_LOG) {
		msg->kept_bytes = strnlen(msg->bytes, min_u64(stream->payload_bytes, KSLED_LOG_BYTES));
		msg->size_bytes = max_u64(stream->id, msg->kept_bytes);
		ksled__escape_bytes(reader->msg_text, msg->bytes, msg->kept_bytes);
		msg->text = reader->msg_text;
	}
	reader->event.msg = msg;
	name_thread(&reader->event, stream);
	return 1;
}

/* These belong to a call, and so to the task of the function events. */
static int take_firing(struct ksled_reader *reader, struct stream *stream)
{
	if (!stream->thread || !stream->nr_values)
		return fail_damaged(&reader->file, "a trigger's record is incomplete");
	name_thread(&reader->event, stream);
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
	name_thread(event, stream);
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
	case KSLED_EV_WAKE:
		return take_wake(reader, stream);
	case KSLED_EV_OPEN:
		return take_open(reader, stream);
	case KSLED_EV_DONE:
		return take_done(reader, stream);
	case KSLED_EV_TRIGGER:
	case KSLED_EVENT_CULPRIT:
		return take_firing(reader, stream);
	case KSLED_EV_MARK:
	case KSLED_EV_CUSTOM:
	case KSLED_EV_TYPED:
		return take_message(reader, stream);
	case KSLED_EV_VALUE:
		return take_value(reader, stream);
	case KSLED_EV_TRACEPOINT:
	case KSLED_EV_LOG:
		return take_note(reader, stream);
	case KSLED_EV_STUCK:
		return take_stuck(reader, stream);
	case KSLED_EVENT_GAP:
		reader->summary.gaps++;
		reader->summary.lost += stream->values[0];
		stream->running = KSLED_PID_UNKNOWN;
		stream->running_local = KSLED_PID_UNKNOWN;
		break;
	default:
		break;
	}

	event->pid = stream->running_local;
	event->thread = find_thread(reader, stream->running);
	if (stream->kind == KSLED_EV_UNPATCH)
		return name_function(reader);
	return 1;
}

static inline void describe(struct ksled_event *event, const struct stream *stream)
{
	event->tsc = stream->tsc;
	event->type = stream->kind;
	event->context = context_of(stream->context, stream->sp);
	event->cpu = stream->cpu;
	event->id = stream->id;
	event->sp = stream->sp;
	event->values = stream->values;
}

static int take(struct ksled_reader *reader, struct stream *stream)
{
	struct ksled_event *event = &reader->event;

	reader->held = stream;
	reader->summary.last_tsc = stream->tsc;
	describe(event, stream);
	event->nr_values = stream->nr_values;
	reader->detour = stream->after_task && stream->kind <= KSLED_EV_HIDDEN;
	stream->after_task = stream->kind == KSLED_EV_TASK;
	if (stream->kind > KSLED_EV_HIDDEN)
		return take_other(reader, stream);

	if (!stream->thread)
		return fail_damaged(&reader->file, "an event belongs to no task");
	name_thread(event, stream);
	reader->summary.events++;
	return name_function(reader);
}

/* Move on from the record that take() had. */
static int release(struct ksled_reader *reader)
{
	struct stream *stream = reader->held;
	int err = stream_advance(stream);

	if (err)
		return err;
	reader->summary.anomalies += stream->steps_back;
	stream->steps_back = 0;
	tournament_replay(&reader->tournament, stream);
	reader->held = NULL;
	return 0;
}

/* Stops at the first record that has anything odd about it, and leaves that to take(). */
static bool read_ahead(struct ksled_reader *reader)
{
	const struct ksled_trace *trace = reader->trace;
	struct ksled_event *event = reader->ahead;

	for (; event < reader->ahead + READ_AHEAD; event++) {
		struct stream *stream = tournament_winner(&reader->tournament);

		if (unlikely(!stream || stream->kind > KSLED_EV_HIDDEN || stream->nr_values ||
			     !stream->thread || stream->after_task || !stream_can_step(stream)))
			break;
		describe(event, stream);
		name_thread(event, stream);
		if (unlikely(!find_function(trace, event)))
			break;
		stream_step(stream);
		tournament_replay(&reader->tournament, stream);
	}
	reader->next = 0;
	reader->end = event - reader->ahead;
	return reader->end;
}

int ksled__reader_refill(struct ksled_reader *reader)
{
	int ret = reader->err;

	reader->detour = false;
	while (!ret) {
		struct stream *stream;

		ret = reader->held ? release(reader) : 0;
		if (ret)
			break;
		if (!reader->defers && read_ahead(reader))
			return 1;
		stream = tournament_winner(&reader->tournament);
		if (!stream)
			break;
		ret = take(reader, stream);
	}
	if (ret < 0)
		reader->err = ret;
	return ret;
}

void ksled__reader_defer(struct ksled_reader *reader, const struct ksled_thread *thread)
{
	struct stream *stream = reader->held;

	if (stream->thread == to_thread(thread) && ksled__stream_defer(stream)) {
		tournament_replay(&reader->tournament, stream);
		reader->held = NULL;
	}
}

int ksled_reader_next(struct ksled_reader *reader, const struct ksled_event **event)
{
	return reader_next(reader, event);
}
