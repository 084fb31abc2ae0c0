// SPDX-License-Identifier: GPL-2.0
/*
 * Turning calls into slices on tracks.
 *
 * A slice is written when it begins, so that calls with equal times keep their
 * order. Whether it is wanted and what it is called depend on how it ends, and a
 * task gets its name when it execs. A first pass finds those out.
 *
 * There is a track for each stack that the pairing keeps: only those are sure to nest.
 */
#include <search.h>

#include "endings.h"
#include "timeline.h"
#include "view/pool.h"
#include "view/values.h"

enum { CPU_HARDIRQ, CPU_NMI, CPU_GAPS, TRACKS_PER_CPU };
enum { TRACKS_PER_THREAD = KSLED_CTX_SOFTIRQ + 1 };

/* A thread id that a track has taken, and the process under which the latest such thread is shown. */
struct claim {
	uint32_t pid;
	uint32_t process;
};

/*
 * What a track is allocated as. The names are those of the first pass, and so is
 * @scheduled, the thread if the schedule has it. @woken_at is its latest wakeup.
 */
struct stack_track {
	struct track track;
	struct claim claim;
	const struct ksled_name *first, *last;
	const struct ksled_thread *scheduled;
	uint64_t woken_at;
};

/* @tracks has each CPU's and then each thread's. One that is not in use is NULL. */
struct timeline {
	struct view *view;
	const struct outfile *out;
	const struct timeline_ops *ops;
	void *ctx;
	struct endings *endings;
	struct schedule *schedule;	/* or NULL */
	struct track **tracks;
	size_t nr_tracks;
	void *claims;		/* for tsearch() */
	struct pool values;
	uint64_t last_tsc;
	uint64_t calls;
	uint64_t flows;
};

char *slice_name(const struct view *view, const struct slice *slice)
{
	struct phrase name = {};

	if (!slice->func)
		return must(strdup(slice->label));

	phrase_add(&name, "", "%s", func_label(slice->func, view->several_modules).s);
	if (slice->flags & KSLED_CALL_EARLIER)
		phrase_add(&name, " ", "(begun earlier)");
	if (slice->target)
		phrase_add(&name, " ", "(left to %s)", target_name(slice->target));
	else if (slice->flags & SLICE_NO_RETURN)
		phrase_add(&name, " ", "(%s)", ending_name(slice->flags));
	if (slice->flags & KSLED_CALL_PARTIAL)
		phrase_add(&name, " ", "(partial)");
	return name.s;
}

struct label slice_retval(const struct slice *slice)
{
	if (!(slice->flags & KSLED_CALL_RETVAL))
		return (struct label){};
	return retval_text(slice->func, slice->retval);
}

struct label instant_name(const struct ksled_event *event)
{
	const struct ksled_msg *msg = event->msg;
	struct label name;

	if (event->type == KSLED_EVENT_MARK && msg->kept_bytes)
		snprintf(name.s, sizeof(name.s), "%s%s", msg->text,
			 msg->kept_bytes < msg->size_bytes ? "..." : "");
	else if (event->type == KSLED_EVENT_TRACEPOINT)
		snprintf(name.s, sizeof(name.s), "%s", event->target);
	else if (event->type == KSLED_EVENT_TYPED)
		snprintf(name.s, sizeof(name.s), "[typed %" PRIu64 "]", msg->value);
	else
		snprintf(name.s, sizeof(name.s), "[%s]", message_kind(event));
	return name;
}

static struct track *track_at(struct timeline *t, size_t index)
{
	if (index >= t->nr_tracks) {
		size_t count = 2 * index + 1;

		t->tracks = must(reallocarray(t->tracks, count, sizeof(void *)));
		memset(t->tracks + t->nr_tracks, 0, (count - t->nr_tracks) * sizeof(void *));
		t->nr_tracks = count;
	}
	if (!t->tracks[index]) {
		t->tracks[index] = zalloc(1, sizeof(struct stack_track));
		t->tracks[index]->pid = MADE_UP_ID;
		t->tracks[index]->tid = MADE_UP_ID + 1 + index;
	}
	return t->tracks[index];
}

static struct track *cpu_track(struct timeline *t, uint32_t cpu, int which)
{
	static const char * const names[] = { "hardirq", "nmi", "gaps" };
	struct track *track = track_at(t, cpu * TRACKS_PER_CPU + which);

	if (!*track->name)
		snprintf(track->name, sizeof(track->name), "CPU %u %s", cpu, names[which]);
	return track;
}

static struct stack_track *thread_track(struct timeline *t, uint32_t index, uint32_t context)
{
	return (struct stack_track *)track_at(t, t->view->info->nr_cpus * TRACKS_PER_CPU +
						 index * TRACKS_PER_THREAD + context);
}

static struct track *stack_track(struct timeline *t, const struct ksled_thread *thread,
				 uint32_t context, uint32_t cpu)
{
	if (context > KSLED_CTX_SOFTIRQ)
		return cpu_track(t, cpu, context == KSLED_CTX_NMI ? CPU_NMI : CPU_HARDIRQ);
	return &thread_track(t, thread->index, context)->track;
}

static int compare_claims(const void *a, const void *b)
{
	return compare_u64(((const struct claim *)a)->pid, ((const struct claim *)b)->pid);
}

/* Viewers know a task by its number alone, so only the first task to have one keeps it. */
static void number_track(struct timeline *t, struct stack_track *st, const struct ksled_thread *thread,
			 uint32_t context)
{
	struct claim **process = tfind(&(struct claim){ thread->tgid }, &t->claims, compare_claims);
	struct claim **claim;

	if (thread->tgid && thread->tgid < MADE_UP_ID)
		st->track.pid = process ? (*process)->process : thread->tgid;
	if (context == KSLED_CTX_SOFTIRQ || thread->pid >= MADE_UP_ID)
		return;

	st->claim.pid = thread->pid;
	claim = must(tsearch(&st->claim, &t->claims, compare_claims));
	if (*claim == &st->claim)
		st->track.tid = thread->pid;
	else if (thread->pid == thread->tgid)
		st->track.pid = st->track.tid;
	(*claim)->process = st->track.pid;
}

/* Make a stack's track, for something that happened while its thread was called @name. */
__attribute__((nonnull))
static void add_track(struct timeline *t, const struct ksled_thread *thread,
		      const struct ksled_name *name, uint32_t context, uint32_t cpu)
{
	struct stack_track *st = (struct stack_track *)stack_track(t, thread, context, cpu);
	bool softirq = context == KSLED_CTX_SOFTIRQ, renamed;
	struct track *track = &st->track;
	char number[16] = "";

	if (context > KSLED_CTX_SOFTIRQ || (st->first == name && st->last == thread->name))
		return;
	if (!st->first && thread->pid)
		number_track(t, st, thread, context);
	if (!st->first || name->index < st->first->index)
		st->first = name;
	st->last = thread->name;

	if (!thread->pid) {
		snprintf(track->name, sizeof(track->name), "CPU %u %s", cpu,
			 softirq ? "softirq on idle" : "idle");
		return;
	}
	renamed = st->first != st->last;
	if (track->tid != thread->pid)
		snprintf(number, sizeof(number), " (%u)", thread->pid);
	snprintf(track->name, sizeof(track->name), "%s%s%s%s%s", softirq ? "softirq on " : "",
		 renamed ? st->first->comm : "", renamed ? " -> " : "", st->last->comm, number);
}

static bool gap_in_window(const struct filter *filter, const struct ksled_event *gap)
{
	return gap->tsc < filter->until && gap->values[1] >= filter->since;
}

static int survey_begin(void *ctx, struct ksled_call *call)
{
	uint64_t *index = must(malloc(sizeof(*index)));
	struct timeline *t = ctx;

	*index = endings_add(t->endings);
	call->data = index;
	if (t->schedule)
		schedule_call(t->schedule, call);
	return 0;
}

static int survey_end(void *ctx, struct ksled_call *call)
{
	struct timeline *t = ctx;
	const struct ending ending = {
		.end = call->end,
		.retval = call->retval,
		.target = call->target,
		.values = pool_take(&t->values, values_text(call)),
		.flags = call->flags,
		.wanted = filter_lasts(&t->view->filter, call),
	};

	endings_set(t->endings, *(uint64_t *)call->data, &ending);
	free(call->data);
	if (!ending.wanted)
		return 0;

	t->calls++;
	add_track(t, call->thread, call->name, call->context, call->cpu);
	return 0;
}

/* One that is in no call lasts no time, and so fails any --min-time. */
static int survey_message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	struct timeline *t = ctx;

	if (!call && !t->view->filter.min && event->type != KSLED_EVENT_LOG)
		add_track(t, event->thread, event->thread->name, event->context, event->cpu);
	return 0;
}

static bool pause_lasts(const struct timeline *t, const struct ksled_pause *pause)
{
	return pause->end - pause->start >= t->view->filter.min;
}

/* A waker needs a track even if it has no calls. */
static int survey_switch_in(void *ctx, const struct ksled_pause *pause)
{
	const struct ksled_wakeup *wakeup = pause->wakeup;
	struct timeline *t = ctx;

	if (t->ops->arrow && wakeup && pause->call && pause_lasts(t, pause))
		add_track(t, wakeup->thread, wakeup->name, wakeup->context, wakeup->cpu);
	return 0;
}

static int pass_to_schedule(void *ctx, const struct ksled_event *event)
{
	struct timeline *t = ctx;

	if (t->schedule)
		schedule_event(t->schedule, event);
	return 0;
}

static int survey_gap(void *ctx, const struct ksled_event *gap)
{
	struct timeline *t = ctx;

	if (gap_in_window(&t->view->filter, gap))
		cpu_track(t, gap->cpu, CPU_GAPS);
	return pass_to_schedule(t, gap);
}

static void meet(void *ctx, const struct ksled_thread *thread)
{
	thread_track(ctx, thread->index, KSLED_CTX_TASK)->scheduled = thread;
}

/* Threads that are only in the schedule come last, so that they take no id from one with calls. */
static void add_scheduled_tracks(struct timeline *t)
{
	for (size_t i = 0; i < t->nr_tracks; i++) {
		const struct stack_track *st = (struct stack_track *)t->tracks[i];

		if (st && st->scheduled && !st->first)
			add_track(t, st->scheduled, st->scheduled->name, KSLED_CTX_TASK, 0);
	}
}

/* By process, with its main thread first. */
static int compare_tracks(const void *a, const void *b)
{
	const struct track *x = *(struct track * const *)a, *y = *(struct track * const *)b;

	return compare_u64(x->pid, y->pid) ?: compare_u64(x->tid != x->pid, y->tid != y->pid) ?:
	       compare_u64(x->tid, y->tid);
}

static void write_tracks(const struct timeline *t)
{
	const struct track **sorted = zalloc(t->nr_tracks, sizeof(void *));
	size_t count = 0;

	for (size_t i = 0; i < t->nr_tracks; i++) {
		if (t->tracks[i])
			sorted[count++] = t->tracks[i];
	}
	qsort(sorted, count, sizeof(void *), compare_tracks);

	for (size_t i = 0; i < count; i++) {
		const struct track *track = sorted[i];

		if (t->ops->process && (!i || track->pid != sorted[i - 1]->pid))
			t->ops->process(t->ctx, track->pid,
					track->pid == MADE_UP_ID ? "CPUs" : track->name);
		if (t->ops->track)
			t->ops->track(t->ctx, track);
	}
	free(sorted);
}

static void emit(const struct timeline *t, void (*op)(void *ctx, const struct slice *slice),
		 const struct slice *slice)
{
	if (op)
		op(t->ctx, slice);
	outfile_check(t->out);
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct timeline *t = ctx;
	const struct ending *ending = endings_next(t->endings);
	struct slice *slice;

	if (t->schedule)
		schedule_call(t->schedule, call);
	if (!ending->wanted)
		return 0;
	slice = must(malloc(sizeof(*slice)));
	*slice = (struct slice) {
		.kind = SLICE_CALL,
		.track = stack_track(t, call->thread, call->context, call->cpu),
		.func = call->func,
		.target = ending->target,
		.args = call->args,
		.retval = ending->retval,
		.values = ending->values,
		.start = call->start,
		.end = ending->end,
		.flags = ending->flags,
		.cpu = call->cpu,
	};
	call->data = slice;
	emit(t, t->ops->begin, slice);
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct slice *slice = call->data;
	struct timeline *t = ctx;

	if (!slice)
		return 0;
	slice->cpu = call->end_cpu;
	emit(t, t->ops->end, slice);
	free(slice);
	return 0;
}

/* The end of @sleep, from its wakeup on. */
static void write_wakeup(struct timeline *t, const struct ksled_pause *pause,
			 const struct slice *sleep)
{
	const struct ksled_wakeup *wakeup = pause->wakeup;
	const struct arrow arrow = {
		.flow = ++t->flows,
		.track = stack_track(t, wakeup->thread, wakeup->context, wakeup->cpu),
		/* This can be just before the sleep, unlike the time that the pause has. */
		.tsc = thread_track(t, pause->thread->index, KSLED_CTX_TASK)->woken_at,
		.interrupt = wakeup->interrupt,
		.woken = sleep->track,
	};
	const struct slice slice = {
		.kind = SLICE_PAUSE,
		.track = sleep->track,
		.label = NAME_RUNNABLE,
		.flow = arrow.flow,
		.start = wakeup->tsc,
		.end = pause->end,
		.cpu = pause->end_cpu,
	};

	t->ops->arrow(t->ctx, &arrow);
	emit(t, t->ops->begin, &slice);
	emit(t, t->ops->end, &slice);
}

static int switch_in(void *ctx, const struct ksled_pause *pause)
{
	const struct slice *call = pause->call ? pause->call->data : NULL;
	struct timeline *t = ctx;
	struct slice slice = {
		.kind = SLICE_PAUSE,
		.label = pause->reason == KSLED_PAUSE_PREEMPT ? NAME_PREEMPTED : NAME_SLEEPING,
		.place = *pause->place ? pause->place : NULL,
		.start = pause->start,
		.end = pause->end,
		.cpu = pause->cpu,
	};

	if (!call || !pause_lasts(t, pause))
		return 0;
	slice.track = call->track;
	emit(t, t->ops->begin, &slice);
	if (t->ops->arrow && pause->wakeup)
		write_wakeup(t, pause, &slice);
	slice.cpu = pause->end_cpu;
	emit(t, t->ops->end, &slice);
	return 0;
}

static int write_message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	const struct slice *slice = call ? call->data : NULL;
	struct timeline *t = ctx;

	if (!t->ops->message || (call ? !slice : t->view->filter.min || event->type == KSLED_EVENT_LOG))
		return 0;
	t->ops->message(t->ctx, slice ? slice->track :
			stack_track(t, event->thread, event->context, event->cpu),
			&view_note(t->view, event)->event);
	outfile_check(t->out);
	return 0;
}

static int write_gap(void *ctx, const struct ksled_event *event)
{
	uint64_t lost = event->values[0], until = event->values[1];
	struct timeline *t = ctx;
	char label[64] = "[gap]";
	struct slice slice = {
		.kind = SLICE_GAP,
		.label = label,
		.start = event->tsc,
		.end = until < t->last_tsc ? until : t->last_tsc,
		.cpu = event->cpu,
	};

	pass_to_schedule(t, event);
	if (!gap_in_window(&t->view->filter, event))
		return 0;
	if (slice.end < slice.start)
		slice.end = slice.start;
	if (lost)
		snprintf(label, sizeof(label), "[gap: %s lost event%s]", text_count(lost).s,
			 plural(lost));
	slice.track = cpu_track(t, event->cpu, CPU_GAPS);
	emit(t, t->ops->begin, &slice);
	emit(t, t->ops->end, &slice);
	return 0;
}

static int write_other(void *ctx, const struct ksled_event *event)
{
	struct timeline *t = ctx;

	if (t->ops->arrow && event->type == KSLED_EVENT_WAKE)
		thread_track(t, event->next->index, KSLED_CTX_TASK)->woken_at = event->tsc;
	return pass_to_schedule(t, event);
}

static struct sched_task identify(void *ctx, uint32_t index)
{
	const struct track *track = &thread_track(ctx, index, KSLED_CTX_TASK)->track;

	return (struct sched_task){ track->tid, track->name };
}

static void write_switch(void *ctx, const struct sched_switch *change)
{
	const struct timeline *t = ctx;

	t->ops->switched(t->ctx, change);
	outfile_check(t->out);
}

static void write_waking(void *ctx, const struct ksled_event *event, struct sched_task waker,
			 struct sched_task woken)
{
	const struct timeline *t = ctx;

	t->ops->woken(t->ctx, event, waker, woken);
	outfile_check(t->out);
}

static void make_pass(struct timeline *t, const struct ksled_pair_ops *ops)
{
	view_pair(t->view, ops, t);
	if (t->schedule)
		schedule_end_pass(t->schedule);
}

static void keep_claim(void *claim)
{
}

uint64_t timeline_write(struct view *view, const struct outfile *out,
			const struct timeline_ops *ops, void *ctx)
{
	static const struct ksled_pair_ops survey = {
		.begin = survey_begin, .end = survey_end, .gap = survey_gap,
		.switch_in = survey_switch_in, .other = pass_to_schedule,
		.message = survey_message, .flags = KSLED_PAIR_BOUNDS | KSLED_PAIR_NOTES,
	};
	static const struct ksled_pair_ops write = {
		.begin = begin, .end = end, .switch_in = switch_in, .gap = write_gap,
		.other = write_other, .message = write_message,
		.flags = KSLED_PAIR_BOUNDS | KSLED_PAIR_NOTES,
	};
	static const struct schedule_ops scheduling = { meet, identify, write_switch, write_waking };
	struct timeline t = { view, out, ops, ctx, endings_new() };

	if (ops->switched)
		t.schedule = schedule_new(view, &scheduling, &t);
	make_pass(&t, &survey);
	t.last_tsc = view->summary->last_tsc;
	add_scheduled_tracks(&t);
	write_tracks(&t);
	view_rewind(view);
	make_pass(&t, &write);

	if (t.schedule)
		schedule_free(t.schedule);
	tdestroy(t.claims, keep_claim);
	for (size_t i = 0; i < t.nr_tracks; i++)
		free(t.tracks[i]);
	free(t.tracks);
	pool_uninit(&t.values);
	endings_free(t.endings);
	return t.calls;
}
