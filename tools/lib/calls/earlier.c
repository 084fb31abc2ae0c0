// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that are only partly in the trace, for KSLED_PAIR_BOUNDS.
 *
 * A call that began earlier shows itself late: by an exit with no entry, or in a
 * census. But its begin callback must come before its children's. So a first pass
 * finds such calls, and since when every event of their task is in the trace. The
 * second pass begins them at that time.
 *
 * Rings that overwrite nothing start with a census, and the first pass ends there.
 */
#include "calls/pair.h"

/* Ends the first pass. */
#define SURVEYED	1

/**
 * struct opening - a call that was under way before its task's events begin
 * @tsc: When those do.
 * @order: In which it was found. A call is found before its caller.
 * @func: What was called.
 * @cpu: Where its task was first seen.
 * @sp: Its stack pointer.
 * @thread: A copy of the first pass's.
 */
struct opening {
	u64 tsc;
	size_t order;
	const struct ksled_func *func;
	u32 cpu;
	u16 sp;
	struct thread thread;
};

static bool gap_is_open(const struct pairing *p)
{
	return p->gaps_begun > p->gaps_ended;
}

/* @task shows itself at @event. If that is for the first time since a cut, its window opens. */
void ksled__earlier_meet(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	struct window_of_task *window = &task->window;

	if (window->is_open)
		return;
	*window = (struct window_of_task) {
		.is_open = true,
		.cpu = task->cpu,
		.since = gap_is_open(p) ? event->tsc :
			 min_u64(event->tsc, max_u64(p->earlier.whole_since, window->since)),
	};
}

/* The task of @event is, or was until now, in a call that is not on its stack. */
static void note(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	struct window_of_task *window = &task->window;
	struct earlier *earlier = &p->earlier;
	struct opening *list;

	if (!(event->func->flags & KSLED_FN_SELECTED) || !window->is_open ||
	    (window->returned && !event->func->mod->is_kernel && !event->func->mod->is_callees) ||
	    (window->has_calls && (s16)(event->sp - window->outermost_sp) <= 0))
		return;

	list = ksled__grow(earlier->list, earlier->count, sizeof(*list));
	if (!list) {
		p->matcher.ret = fail_nomem();
		return;
	}
	earlier->list = list;
	list[earlier->count] = (struct opening) {
		.tsc = window->since,
		.order = earlier->count,
		.func = event->func,
		.cpu = window->cpu,
		.sp = event->sp,
		.thread = *to_thread(event->thread),
	};
	earlier->count++;
	window->has_calls = true;
	window->outermost_sp = event->sp;
}

static void note_exit(struct matcher *matcher, const struct ksled_event *event)
{
	if (event->context == KSLED_CTX_TASK)
		note(container_of(matcher, struct pairing, matcher), task_of(event->thread), event);
}

/* A census says where the task is, which no switch may have told. */
static void place_task(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	struct ksled_open open;

	if (task->state != TASK_UNKNOWN && task->state != TASK_PRESUMED)
		return;
	memcpy(&open, event->values, offsetof(struct ksled_open, task));
	if (open.state == KSLED_OPEN_RUNNING) {
		task->cpu = event->cpu;
		ksled__task_run(p, task, event);
	} else if (!gap_is_open(p)) {
		if (task->state == TASK_UNKNOWN)
			task->paused_at = event->tsc;
		task->state = TASK_PAUSED;
		task->place = NULL;
		task->reason = open.state == KSLED_OPEN_PREEMPTED ? KSLED_PAUSE_PREEMPT :
								    KSLED_PAUSE_SLEEP;
		task->cpu = open.cpu < p->nr_cpus ? open.cpu : event->cpu;
		task->gaps_ended = p->gaps_ended;
		ksled__task_set_busy(p, task);
	}
}

void ksled__earlier_on_open(struct pairing *p, const struct ksled_event *event)
{
	struct task *task = ksled__task_get(p, event->thread);

	if (!task)
		return;
	place_task(p, task, event);
	if (task->state == TASK_PAUSED && *event->target)
		task->place = event->target;
	if (!p->matcher.stray || (task->state != TASK_RUNNING && gap_is_open(p)))
		return;
	ksled__earlier_meet(p, task, event);
	if (ksled__stack_is_inside(&task->stack, event))
		note(p, task, event);
}

void ksled__earlier_on_mark(struct pairing *p, const struct ksled_event *event)
{
	struct earlier *earlier = &p->earlier;

	if (event->id == KSLED_CENSUS_END) {
		earlier->whole_until = event->tsc;
		if (p->matcher.stray && !earlier->overwrites)
			p->matcher.ret = p->matcher.ret ?: SURVEYED;
		return;
	}
	earlier->whole_since = event->tsc;
	if (event->id != KSLED_CENSUS_WIDER || !p->matcher.stray)
		return;

	/* What has been found may have begun at any time up to now. */
	earlier->count = 0;
	for (struct task *task = p->tasks; task; task = task->next) {
		task->window.since = event->tsc;
		task->window.has_calls = false;
		task->window.returned = false;
	}
}

/* By time, and then the outermost first. */
static int compare_openings(const void *a, const void *b)
{
	const struct opening *x = a, *y = b;

	return compare_u64(x->tsc, y->tsc) ?: compare_u64(y->order, x->order);
}

/* Make the first pass for @p, which has not begun. */
int ksled__earlier_find(struct pairing *p, const struct ksled_trace *trace)
{
	static const struct ksled_pair_ops none;
	struct ksled_reader *reader;
	struct pairing first;
	int ret = ksled_reader_new(trace, &reader);

	if (ret)
		return ret;
	reader->defers = true;
	ret = ksled__pairing_init(&first, reader, &none, NULL);
	first.matcher.stray = note_exit;
	first.earlier.overwrites = trace->info.options & KSLED_OPT_OVERWRITE;
	/* Otherwise the rings start one after another, and a mark follows. */
	first.earlier.whole_since = first.earlier.overwrites ? reader->summary.first_tsc : UINT64_MAX;
	ret = ret ?: ksled__pairing_run(&first, reader);

	p->earlier.list = first.earlier.list;
	p->earlier.count = first.earlier.count;
	first.earlier.list = NULL;
	ksled__pairing_uninit(&first);
	ksled_reader_free(reader);
	if (p->earlier.count) {
		qsort(p->earlier.list, p->earlier.count, sizeof(*p->earlier.list), compare_openings);
		p->earlier.due = p->earlier.list->tsc;
	}
	/* The second pass meets any damage in its place. */
	return ret == -ENOMEM ? ret : 0;
}

static void begin_call(struct pairing *p, struct ksled_reader *reader, const struct opening *opening)
{
	struct ksled_event entry = {
		.tsc = opening->tsc,
		.type = KSLED_EVENT_ENTRY,
		.func = opening->func,
		.id = opening->func->id,
		.sp = opening->sp,
	};
	struct thread *thread;
	struct task *task;

	p->matcher.ret = p->matcher.ret ?: ksled__thread_adopt(&reader->threads, &opening->thread,
							       &thread);
	task = p->matcher.ret ? NULL : ksled__task_get(p, &thread->pub);
	if (!task)
		return;
	thread_set_traced(&reader->threads, thread);
	reader->summary.threads = reader->threads.nr_traced;

	/* Its first event tells whether it has been running meanwhile. */
	if (!task->stack.top &&
	    (task->state == TASK_UNKNOWN ||
	     (task->state == TASK_PAUSED && task->gaps_ended != p->gaps_begun))) {
		task->state = TASK_PRESUMED;
		task->reason = KSLED_PAUSE_SLEEP;
		task->place = NULL;
		task->cpu = opening->cpu;
	}
	if (!task->stack.top) {
		task->paused_at = opening->tsc;
		task->gaps_ended = p->gaps_ended;
	}
	ksled__task_set_busy(p, task);
	entry.thread = &thread->pub;
	entry.cpu = task->cpu;
	ksled__stack_begin_earlier(&p->matcher, &task->stack, &entry);
}

/* Begin the calls that are due before @event. */
void ksled__earlier_begin(struct pairing *p, struct ksled_reader *reader,
			  const struct ksled_event *event)
{
	/* These open a window, so what is due at their very time comes after them. */
	bool opens = event->type == KSLED_EVENT_GAP_END || event->type == KSLED_EVENT_SWITCH ||
		     event->type == KSLED_EVENT_GAP || event->type == KSLED_EVENT_CENSUS;
	struct earlier *earlier = &p->earlier;

	while (earlier->due < event->tsc || (earlier->due == event->tsc && !opens)) {
		begin_call(p, reader, &earlier->list[earlier->next++]);
		earlier->due = earlier->next < earlier->count ? earlier->list[earlier->next].tsc :
								NEVER_DUE;
	}
}

/*
 * The trace is over. The rings stop one after another, so a task is known to be in
 * its calls only until the last mark, or until its own CPU's last record.
 */
void ksled__earlier_finish(struct pairing *p, struct ksled_reader *reader, struct task *task)
{
	struct ksled_event end = { .cpu = task->cpu };
	struct ksled_pause pause;

	if (!task->stack.top || task->state == TASK_UNKNOWN)
		return;
	if (task->state == TASK_RUNNING) {
		end.tsc = max_u64(p->earlier.whole_until, reader->streams[task->cpu].shorts.clock);
		end.tsc = min_u64(end.tsc, reader->summary.last_tsc);
	} else {
		end.tsc = max_u64(p->earlier.whole_until, task->paused_at);
		pause = ksled__task_pause(task);
		pause.end = end.tsc;
		pause.end_cpu = pause.cpu;
		ksled__stack_charge_pause(&p->matcher, &task->stack, &pause);
		matcher_call(&p->matcher, still_out, &pause);
	}
	ksled__stack_end_unfinished(&p->matcher, &task->stack, &end);
}
