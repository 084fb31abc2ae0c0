// SPDX-License-Identifier: GPL-2.0
/* Perfetto's protobuf. Messages that follow each other merge, so each packet is a Trace. */
#include "perfetto.pb-c.h"
#include "timeline.h"
#include "view/values.h"

#define STATE_CLEARED	PERFETTO__TRACE_PACKET__SEQUENCE_FLAGS__SEQ_INCREMENTAL_STATE_CLEARED
#define NEEDS_STATE	PERFETTO__TRACE_PACKET__SEQUENCE_FLAGS__SEQ_NEEDS_INCREMENTAL_STATE

/* A trace has no priorities. One that is left out would be read as 0, which is real-time. */
#define DEFAULT_PRIO	120

/* @interned says, by function group, whether the name has been written. */
struct perfetto {
	ProtobufCBuffer buffer;
	const struct view *view;
	FILE *file;
	bool *interned;
};

static void append(ProtobufCBuffer *buffer, size_t len, const uint8_t *data)
{
	fwrite_unlocked(data, 1, len, ((struct perfetto *)buffer)->file);
}

static void put_packet(struct perfetto *p, Perfetto__TracePacket *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;

	packet->trusted_packet_sequence_id = 1;
	trace.n_packet = 1;
	trace.packet = &packet;
	perfetto__trace__pack_to_buffer(&trace, &p->buffer);
}

static void put_descriptor(struct perfetto *p, Perfetto__TrackDescriptor *descriptor)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	packet.track_descriptor = descriptor;
	put_packet(p, &packet);
}

/* A track's uuid is its tid. */
static uint64_t process_uuid(uint32_t pid)
{
	return 1ULL << 32 | pid;
}

static void put_process(void *ctx, uint32_t pid, const char *name)
{
	Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
	Perfetto__ProcessDescriptor process = PERFETTO__PROCESS_DESCRIPTOR__INIT;

	descriptor.uuid = process_uuid(pid);
	if (pid == MADE_UP_ID) {
		descriptor.name = (char *)name;
	} else {
		process.pid = pid;
		process.process_name = (char *)name;
		descriptor.process = &process;
	}
	put_descriptor(ctx, &descriptor);
}

static void put_track(void *ctx, const struct track *track)
{
	Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
	Perfetto__ThreadDescriptor thread = PERFETTO__THREAD_DESCRIPTOR__INIT;

	descriptor.uuid = track->tid;
	if (track->tid > MADE_UP_ID || track->pid == MADE_UP_ID) {
		descriptor.name = (char *)track->name;
		descriptor.has_parent_uuid = true;
		descriptor.parent_uuid = process_uuid(track->pid);
	} else {
		thread.pid = track->pid;
		thread.tid = track->tid;
		thread.thread_name = (char *)track->name;
		descriptor.thread = &thread;
	}
	put_descriptor(ctx, &descriptor);
}

static void put_event(struct perfetto *p, const struct track *track, uint64_t tsc,
		      Perfetto__TrackEvent *event)
{
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	event->track_uuid = track->tid;
	packet.has_timestamp = true;
	packet.timestamp = view_time(p->view, tsc);
	packet.sequence_flags = NEEDS_STATE;
	packet.track_event = event;
	put_packet(p, &packet);
}

/* Returns the number that stands for the name of @slice, which is plain. */
static uint64_t intern(struct perfetto *p, const struct slice *slice)
{
	Perfetto__EventName name = PERFETTO__EVENT_NAME__INIT, *names = &name;
	Perfetto__InternedData data = PERFETTO__INTERNED_DATA__INIT;
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;
	uint32_t group = slice->func->group;

	name.iid = group + 1ULL;
	if (p->interned[group])
		return name.iid;
	p->interned[group] = true;

	name.name = slice_name(p->view, slice);
	data.n_event_names = 1;
	data.event_names = &names;
	packet.sequence_flags = NEEDS_STATE;
	packet.interned_data = &data;
	put_packet(p, &packet);
	free(name.name);
	return name.iid;
}

static Perfetto__DebugAnnotation annotation(const char *name, const char *text, uint64_t number)
{
	Perfetto__DebugAnnotation note = PERFETTO__DEBUG_ANNOTATION__INIT;

	note.name = (char *)name;
	note.string_value = (char *)text;
	note.has_uint_value = !text;
	note.uint_value = number;
	return note;
}

static void put_begin(void *ctx, const struct slice *slice)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	Perfetto__DebugAnnotation given, returned, values, place, *notes[4];
	struct label args, retval = slice_retval(slice);
	uint64_t flow = slice->flow;
	struct perfetto *p = ctx;

	if (slice->args) {
		args = args_text(slice->func, slice->args);
		given = annotation("args", args.s, 0);
		notes[event.n_debug_annotations++] = &given;
	}
	if (*retval.s) {
		returned = annotation("retval", retval.s, 0);
		notes[event.n_debug_annotations++] = &returned;
	}
	if (slice->values) {
		values = annotation("values", slice->values, 0);
		notes[event.n_debug_annotations++] = &values;
	}
	if (slice->place) {
		place = annotation("place", slice->place, 0);
		notes[event.n_debug_annotations++] = &place;
	}
	event.debug_annotations = notes;
	event.terminating_flow_ids = &flow;
	event.n_terminating_flow_ids = flow != 0;
	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_BEGIN;
	event.has_name_iid = slice_is_plain(slice);
	if (event.has_name_iid)
		event.name_iid = intern(p, slice);
	else
		event.name = slice_name(p->view, slice);
	put_event(p, slice->track, slice->start, &event);
	free(event.name);
}

static void put_end(void *ctx, const struct slice *slice)
{
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;

	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_SLICE_END;
	put_event(ctx, slice->track, slice->end, &event);
}

static void put_message(void *ctx, const struct track *track, const struct ksled_event *message)
{
	Perfetto__DebugAnnotation data = annotation("data", message->msg->text, 0);
	Perfetto__DebugAnnotation size = annotation("size_bytes", NULL, message->msg->size_bytes);
	Perfetto__DebugAnnotation value = annotation("value", NULL, message->msg->value);
	Perfetto__DebugAnnotation *notes[] = { &data, &size, &value };
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	struct label name = instant_name(message);

	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_INSTANT;
	event.name = name.s;
	event.debug_annotations = notes;
	event.n_debug_annotations = ksled_is_note(message->type) ? 1 :
				    ARRAY_SIZE(notes) - (message->type == KSLED_EVENT_CUSTOM);
	put_event(ctx, track, message->tsc, &event);
}

static void put_arrow(void *ctx, const struct arrow *arrow)
{
	Perfetto__DebugAnnotation woken = annotation("woken", arrow->woken->name, 0);
	Perfetto__DebugAnnotation interrupt = annotation("interrupt", arrow->interrupt, 0);
	Perfetto__DebugAnnotation *notes[] = { &woken, &interrupt };
	Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
	uint64_t flow = arrow->flow;

	event.type = PERFETTO__TRACK_EVENT__TYPE__TYPE_INSTANT;
	event.name = (char *)NAME_WAKEUP;
	event.debug_annotations = notes;
	event.n_debug_annotations = ARRAY_SIZE(notes) - !*arrow->interrupt;
	event.flow_ids = &flow;
	event.n_flow_ids = 1;
	put_event(ctx, arrow->track, arrow->tsc, &event);
}

static void put_ftrace(struct perfetto *p, uint32_t cpu, uint64_t tsc, Perfetto__FtraceEvent *event)
{
	Perfetto__FtraceEventBundle bundle = PERFETTO__FTRACE_EVENT_BUNDLE__INIT;
	Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

	event->timestamp = view_time(p->view, tsc);
	bundle.cpu = cpu;
	bundle.n_event = 1;
	bundle.event = &event;
	packet.ftrace_events = &bundle;
	put_packet(p, &packet);
}

static void put_switch(void *ctx, const struct sched_switch *change)
{
	/*
	 * These are I, R, S and X in Linux 4.4, which Perfetto assumes if it is told of no
	 * kernel. It has no state for the unknown, and I is one that is not otherwise used.
	 */
	static const int states[] = {
		[SCHED_UNKNOWN] = 0x402, [SCHED_RUNNABLE] = 0, [SCHED_SLEEPING] = 0x1,
		[SCHED_DEAD] = 0x10,
	};
	Perfetto__SchedSwitchFtraceEvent sched = PERFETTO__SCHED_SWITCH_FTRACE_EVENT__INIT;
	Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;

	sched.prev_comm = (char *)change->prev.name;
	sched.prev_pid = change->prev.tid;
	sched.prev_prio = DEFAULT_PRIO;
	sched.prev_state = states[change->state];
	sched.next_comm = (char *)change->next.name;
	sched.next_pid = change->next.tid;
	sched.next_prio = DEFAULT_PRIO;
	event.pid = change->prev.tid;
	event.sched_switch = &sched;
	put_ftrace(ctx, change->cpu, change->tsc, &event);
}

static void put_waking(void *ctx, const struct ksled_event *wake, struct sched_task waker,
		       struct sched_task woken)
{
	Perfetto__SchedWakingFtraceEvent sched = PERFETTO__SCHED_WAKING_FTRACE_EVENT__INIT;
	Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;

	sched.comm = (char *)woken.name;
	sched.pid = woken.tid;
	sched.prio = DEFAULT_PRIO;
	sched.target_cpu = wake->next_cpu;
	event.pid = waker.tid;
	event.sched_waking = &sched;
	put_ftrace(ctx, wake->cpu, wake->tsc, &event);
}

uint64_t export_perfetto(struct view *view, struct outfile *out)
{
	static const struct timeline_ops ops = {
		put_process, put_track, put_begin, put_end, put_message, put_arrow, put_switch,
		put_waking
	};
	Perfetto__TracePacket first = PERFETTO__TRACE_PACKET__INIT;
	struct perfetto p = {
		.buffer.append = append,
		.view = view,
		.file = out->file,
		.interned = zalloc(ksled_trace_nr_groups(view->trace), sizeof(bool)),
	};
	uint64_t calls;

	first.sequence_flags = STATE_CLEARED;
	put_packet(&p, &first);
	calls = timeline_write(view, out, &ops, &p);
	free(p.interned);
	return calls;
}
