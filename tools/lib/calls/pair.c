// SPDX-License-Identifier: GPL-2.0
/*
 * Pairing events into calls: which stack an event belongs to, and what became
 * of the time in which a stack stood still. stack.c does the matching.
 *
 * Each task has a stack for task context, and one for softirqs, which can be
 * preempted on PREEMPT_RT. Each CPU has one for hardirqs and one for NMIs.
 */
#include "calls/pair.h"
#include "calls/plain.h"

struct task *ksled__task_get(struct pairing *p, const struct ksled_thread *thread)
{
	struct task *task = task_of(thread);

	if (task)
		return task;

	task = calloc(1, sizeof(*task));
	if (!task) {
		p->matcher.ret = fail_nomem();
		return NULL;
	}
	task->thread = thread;
	task->next = p->tasks;
	p->tasks = task;
	to_thread(thread)->task = task;
	return task;
}

void ksled__task_set_busy(struct pairing *p, struct task *task)
{
	if (task->busy)
		return;
	task->busy = true;
	task->next_busy = p->busy;
	p->busy = task;
}

/* A clock that stops while the level's task is off the CPU. */
static u64 level_time(const struct level *level, u64 tsc)
{
	return tsc - level->stack.clock.sleep - level->stack.clock.preempt;
}

static void level_touch(struct level *level, u64 tsc)
{
	level->last = level_time(level, tsc);
	if (!level->active)
		level->since = level->last;
	level->active = true;
}

static void level_drop(struct pairing *p, struct level *level, const struct ksled_event *event,
		       u32 how)
{
	ksled__stack_unwind(&p->matcher, &level->stack, 0, event, how);
	level->active = false;
	level->nesting = 0;
}

/* Give the level's time to the stack that it interrupted. */
static void level_end(struct pairing *p, struct task *task, struct level *level,
		      const struct ksled_event *event)
{
	struct cpu *cpu = &p->cpus[event->cpu];
	struct stack *below = NULL;

	if (!level->active)
		return;
	level_drop(p, level, event, KSLED_CALL_INFERRED);

	if (level == &cpu->nmi && cpu->hardirq.active)
		below = &cpu->hardirq.stack;
	else if (task && level != &task->softirq && task->softirq.active)
		below = &task->softirq.stack;
	else if (task)
		below = &task->stack;
	if (below)
		below->clock.irq += level->last - level->since;
}

/* Code in @context is running, so whatever could interrupt it is over. */
static void end_levels_above(struct pairing *p, struct task *task, u32 context,
			     const struct ksled_event *event)
{
	struct cpu *cpu = &p->cpus[event->cpu];

	if (context < KSLED_CTX_NMI)
		level_end(p, cpu->running, &cpu->nmi, event);
	if (context < KSLED_CTX_HARDIRQ)
		level_end(p, cpu->running, &cpu->hardirq, event);
	if (context < KSLED_CTX_SOFTIRQ && task)
		level_end(p, task, &task->softirq, event);
}

static void task_cut(struct pairing *p, struct task *task, const struct ksled_event *event, u32 how)
{
	level_drop(p, &task->softirq, event, how);
	ksled__stack_unwind(&p->matcher, &task->stack, 0, event, how);
	if (!task->stack.top)
		task->window = (struct window_of_task){ .since = event->tsc };
}

static void task_forget_place(struct pairing *p, struct task *task)
{
	if (task->state == TASK_RUNNING) {
		p->cpus[task->cpu].running = NULL;
		p->cpus[task->cpu].undisturbed = NULL;
	}
	task->state = TASK_UNKNOWN;
}

/* Whether the task could have run in a gap since it paused. Idle tasks do not migrate. */
static bool task_missed_gap(const struct pairing *p, const struct task *task)
{
	return task->thread->pid && p->gaps_begun > task->gaps_ended;
}

/* The merge has put a task's events out of order, so none of its open calls can be trusted. */
static void task_skewed(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	p->matcher.summary->anomalies++;
	task_cut(p, task, event, KSLED_CALL_CUT);
}

void ksled__task_run(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	u32 cpu = event->cpu;

	if (p->cpus[cpu].running)
		task_forget_place(p, p->cpus[cpu].running);
	if (!task)
		return;

	task_forget_place(p, task);
	if (task->cpu != cpu) {
		task->stack.migrations++;
		task->softirq.stack.migrations++;
	}
	task->state = TASK_RUNNING;
	task->cpu = cpu;
	p->cpus[cpu].running = task;
	ksled__earlier_meet(p, task, event);
	ksled__task_set_busy(p, task);
}

/* Some kernels do not report a CPU's last switch, to its idle task, before it goes offline. */
static void cpu_comes_back(struct pairing *p, const struct ksled_event *event)
{
	struct task *last = p->cpus[event->cpu].running;

	if (last)
		task_cut(p, last, event, KSLED_CALL_CUT);
}

/* A thread that calls exec exchanges its id with the first of its process, even while that runs. */
static bool may_exchange_ids(const struct task *task, const struct task *other)
{
	u32 tgid = task->thread->tgid;

	return other && other->thread->tgid == tgid && (task->thread->pid == tgid || other->thread->pid == tgid);
}

/* The task acts on a CPU where no switch has put it. An idle task has been on no other. */
static void task_appear(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	bool idle = !task->thread->pid;

	if (idle)
		cpu_comes_back(p, event);
	if (may_exchange_ids(task, p->cpus[event->cpu].running) ||
	    (task->state == TASK_PAUSED &&
	     (idle || task->reason == KSLED_PAUSE_DEAD || p->gaps_begun > task->gaps_ended)))
		task_cut(p, task, event, KSLED_CALL_CUT);
	else if (task->state != TASK_UNKNOWN && task->state != TASK_PRESUMED)
		task_skewed(p, task, event);
	ksled__task_run(p, task, event);
}

struct ksled_pause ksled__task_pause(const struct task *task)
{
	return (struct ksled_pause) {
		.thread = task->thread,
		.call = ksled__stack_call(&task->softirq.stack) ?: ksled__stack_call(&task->stack),
		.start = task->paused_at,
		.reason = task->reason,
		.cpu = task->cpu,
		.place = task->place ?: "",
	};
}

static void switch_out(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	struct ksled_pause pause;

	if (p->cpus[event->cpu].running != task)
		task_appear(p, task, event);

	task_forget_place(p, task);
	task->state = TASK_PAUSED;
	task->reason = event->reason;
	task->place = event->target;
	task->paused_at = event->tsc;
	task->paused_share = p->cpus[event->cpu].share.clock;
	task->gaps_ended = p->gaps_ended;
	if (task->reason == KSLED_PAUSE_DEAD || task_missed_gap(p, task))
		task_cut(p, task, event, KSLED_CALL_CUT);

	pause = ksled__task_pause(task);
	matcher_call(&p->matcher, switch_out, &pause);
}

/* A wakeup can come just before the switch that puts its thread to sleep. */
static const struct ksled_wakeup *wakeup_of(const struct ksled_pause *pause)
{
	struct ksled_wakeup *wakeup = to_thread(pause->thread)->wakeup;

	if (!wakeup || !wakeup->thread || pause->reason != KSLED_PAUSE_SLEEP)
		return NULL;
	wakeup->tsc = max_u64(wakeup->tsc, pause->start);
	return wakeup;
}

static void switch_in(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	struct ksled_pause pause;

	if (task->state == TASK_RUNNING)
		task_skewed(p, task, event);
	if (task->state != TASK_PAUSED && task->state != TASK_PRESUMED)
		return;
	if (task->reason == KSLED_PAUSE_DEAD || task_missed_gap(p, task)) {
		task_cut(p, task, event, KSLED_CALL_CUT);
		return;
	}

	pause = ksled__task_pause(task);
	pause.end = event->tsc;
	pause.end_cpu = event->cpu;
	pause.wakeup = wakeup_of(&pause);
	ksled__stack_charge_pause(&p->matcher, &task->softirq.stack, &pause);
	ksled__share_of_pause(p, &pause);
	ksled__stack_charge_pause(&p->matcher, &task->stack, &pause);
	matcher_call(&p->matcher, switch_in, &pause);
}

static void on_switch(struct pairing *p, const struct ksled_event *event)
{
	struct task *prev = task_of(event->thread), *next = task_of(event->next);

	ksled__share_switch(p, event);
	end_levels_above(p, NULL, KSLED_CTX_SOFTIRQ, event);
	if (prev)
		switch_out(p, prev, event);
	else if (!event->pid)
		cpu_comes_back(p, event);
	if (next)
		switch_in(p, next, event);
	if (event->next && to_thread(event->next)->wakeup)
		to_thread(event->next)->wakeup->thread = NULL;
	ksled__task_run(p, next, event);
	p->cpus[event->cpu].leaving_pid = event->pid;
}

/*
 * A gap loses switches too, so any task may run in it unseen, unless it is known
 * to be on another CPU. One that leaves its CPU before the gap ends is cut then.
 */
static void on_gap(struct pairing *p, const struct ksled_event *event)
{
	struct cpu *cpu = &p->cpus[event->cpu];
	struct task **link = &p->busy, *task;

	p->gaps_begun++;
	level_drop(p, &cpu->nmi, event, KSLED_CALL_CUT);
	level_drop(p, &cpu->hardirq, event, KSLED_CALL_CUT);
	ksled__task_run(p, NULL, event);
	cpu->leaving_pid = KSLED_PID_UNKNOWN;
	cpu->share.running = NULL;

	while ((task = *link)) {
		if (task->state == TASK_RUNNING ||
		    (!task->thread->pid && task->cpu != event->cpu)) {
			link = &task->next_busy;
			continue;
		}
		task_cut(p, task, event, KSLED_CALL_CUT);
		task->state = TASK_UNKNOWN;
		task->busy = false;
		*link = task->next_busy;
	}
	matcher_call(&p->matcher, gap, event);
}

static struct level *level_of(struct pairing *p, struct task *task, const struct ksled_event *event)
{
	switch (event->context) {
	case KSLED_CTX_NMI:
		return &p->cpus[event->cpu].nmi;
	case KSLED_CTX_HARDIRQ:
		return &p->cpus[event->cpu].hardirq;
	case KSLED_CTX_SOFTIRQ:
		return task ? &task->softirq : NULL;
	default:
		return NULL;
	}
}

static void on_wake(struct pairing *p, const struct ksled_event *event)
{
	struct task *waker = task_of(event->thread);
	struct level *level = level_of(p, waker, event);
	struct thread *woken = to_thread(event->next);
	const struct ksled_call *call = NULL;

	woken->wakeup = woken->wakeup ?: malloc(sizeof(struct wakeup));
	if (!woken->wakeup) {
		p->matcher.ret = fail_nomem();
		return;
	}
	if (level)
		call = ksled__stack_call(&level->stack);
	else if (waker && waker->state == TASK_RUNNING && waker->cpu == event->cpu)
		call = ksled__stack_call(&waker->stack);

	to_wakeup(woken->wakeup)->share = ksled__share_now(p, event);
	*woken->wakeup = (struct ksled_wakeup) {
		.tsc = event->tsc,
		.thread = event->thread,
		.name = event->thread->name,
		.func = call ? call->func : NULL,
		.interrupt = event->target,
		.kind = event->reason,
		.context = event->context,
		.cpu = event->cpu,
	};
}

static void on_handler(struct pairing *p, const struct ksled_event *event)
{
	struct task *task = p->cpus[event->cpu].running;
	struct level *level = level_of(p, task, event);

	if (!level)
		return;
	end_levels_above(p, task, event->context, event);

	/* A softirq's start is missed on a task that is not known yet. They never nest. */
	if (event->type == KSLED_EV_IRQ_EXIT && event->context == KSLED_CTX_SOFTIRQ &&
	    level->active && !level->nesting) {
		level->nesting = 1;
		level->floor = 0;
	}
	if (event->type == KSLED_EV_IRQ_ENTER) {
		level_touch(level, event->tsc);
		if (!level->nesting++)
			level->floor = level->stack.height;
	} else if (level->nesting) {
		level_touch(level, event->tsc);
		if (--level->nesting)
			return;
		ksled__stack_end_work(&p->matcher, &level->stack, level->floor, event,
				      KSLED_CALL_INFERRED);
		if (!level->stack.top)
			level_end(p, task, level, event);
	}
}

/* The task whose stacks take a function event in task or softirq context. */
static struct task *task_for(struct pairing *p, const struct ksled_event *event)
{
	struct task *task = ksled__task_get(p, event->thread);
	struct cpu *cpu = &p->cpus[event->cpu];

	if (!task || task == cpu->running)
		return task;

	if (event->pid == cpu->leaving_pid && task->state != TASK_RUNNING &&
	    (task->state == TASK_UNKNOWN || task->cpu == event->cpu)) {
		/* It is on its way out, so its pause has not begun. */
		task->cpu = event->cpu;
		task->paused_at = event->tsc;
		ksled__task_set_busy(p, task);
	} else {
		task_appear(p, task, event);
	}
	return task;
}

static void apply_to(struct pairing *p, struct stack *stack, const struct ksled_event *event)
{
	const struct ksled_trace *trace = p->reader->trace;

	if (!p->reader->detour) {
		ksled__stack_apply(&p->matcher, stack, event, 1);
		return;
	}
	matcher_call(&p->matcher, detour, event, trace->before_cycles, trace->after_cycles);
	ksled__stack_charge_detour(stack, trace->before_cycles);
	ksled__stack_apply(&p->matcher, stack, event, 1);
	ksled__stack_charge_detour(stack, trace->after_cycles);
}

static void on_function(struct pairing *p, const struct ksled_event *event)
{
	struct task *task = p->cpus[event->cpu].running;
	struct ksled_event beside;
	struct level *level;

	/* The end of a hardirq is no part of a softirq that it has interrupted on a task's stack. */
	if (event->context == KSLED_CTX_SOFTIRQ && task &&
	    ksled__stack_is_elsewhere(&task->softirq.stack, event)) {
		beside = *event;
		beside.context = KSLED_CTX_HARDIRQ;
		event = &beside;
	}
	if (event->context <= KSLED_CTX_SOFTIRQ) {
		end_levels_above(p, task, KSLED_CTX_SOFTIRQ, event);
		task = task_for(p, event);
		if (!task)
			return;
	}
	end_levels_above(p, task, event->context, event);

	level = level_of(p, task, event);
	if (!level) {
		apply_to(p, &task->stack, event);
		return;
	}

	level_touch(level, event->tsc);
	apply_to(p, &level->stack, event);
	if (!level->stack.top && !level->nesting)
		level_end(p, task, level, event);
}

/* A piece of work is over. The calls that began in it, and are still open, have ended unseen. */
static void on_done(struct pairing *p, const struct ksled_event *event)
{
	struct task *task = p->cpus[event->cpu].running;
	struct level *level;
	u64 since;

	if (event->context <= KSLED_CTX_SOFTIRQ) {
		end_levels_above(p, task, KSLED_CTX_SOFTIRQ, event);
		task = task_of(event->thread) ? task_for(p, event) : NULL;
		if (!task)
			return;
	}
	end_levels_above(p, task, event->context, event);

	level = level_of(p, task, event);
	if (!level) {
		task->window.returned = true;
		ksled__stack_end_work(&p->matcher, &task->stack, 0, event,
				      event->id == KSLED_WORK_OTHER ? KSLED_CALL_CUT : KSLED_CALL_INFERRED);
	} else if (level->active) {
		since = event->id == KSLED_WORK_IRQ && event->nr_values ? event->values[0] : 0;
		level_touch(level, event->tsc);
		ksled__stack_end_work(&p->matcher, &level->stack,
				      ksled__stack_height_before(&level->stack, since), event,
				      KSLED_CALL_INFERRED);
		if (!level->stack.top && !level->nesting)
			level_end(p, task, level, event);
	}
}

/* It changes nothing, so that the calls are the same whether or not notes are wanted. */
static void on_note(struct pairing *p, const struct ksled_event *event)
{
	struct task *task = task_of(event->thread);
	struct level *level = level_of(p, task, event);
	struct stack *stack = level ? &level->stack : task && !event->context ? &task->stack : NULL;

	matcher_call(&p->matcher, message, event, stack ? ksled__stack_call(stack) : NULL);
}

static void on_other(struct pairing *p, const struct ksled_event *event)
{
	struct ksled_call *call;

	switch (event->type) {
	case KSLED_EVENT_GAP:
		on_gap(p, event);
		return;
	case KSLED_EVENT_CULPRIT:
	case KSLED_EVENT_MARK:
	case KSLED_EVENT_CUSTOM:
	case KSLED_EVENT_TYPED:
	case KSLED_EVENT_VALUE:
		on_function(p, event);
		return;
	case KSLED_EVENT_TRACEPOINT:
	case KSLED_EVENT_LOG:
		if (!(p->matcher.ops->flags & KSLED_PAIR_NOTES))
			break;
		on_note(p, event);
		return;
	case KSLED_EVENT_STUCK:
		call = task_of(event->thread) ? ksled__stack_mark_stuck(&task_of(event->thread)->stack, event) :
						NULL;
		if (!(p->matcher.ops->flags & KSLED_PAIR_NOTES))
			break;
		matcher_call(&p->matcher, message, event, call);
		return;
	case KSLED_EVENT_GAP_END:
		p->gaps_ended++;
		p->earlier.whole_since = event->tsc;
		break;
	case KSLED_EVENT_SWITCH:
		on_switch(p, event);
		break;
	case KSLED_EVENT_WAKE:
		on_wake(p, event);
		break;
	case KSLED_EVENT_IRQ_ENTER:
	case KSLED_EVENT_IRQ_EXIT:
		on_handler(p, event);
		break;
	case KSLED_EVENT_DONE:
		on_done(p, event);
		break;
	case KSLED_EVENT_OPEN:
		ksled__earlier_on_open(p, event);
		break;
	case KSLED_EVENT_CENSUS:
		ksled__earlier_on_mark(p, event);
		break;
	case KSLED_EVENT_UNPATCH:
		p->matcher.unpatched[to_func(event->func)->index] = event->tsc + 1;
		p->matcher.last_unpatched = event->tsc + 1;
		break;
	default:
		break;
	}
	matcher_call(&p->matcher, other, event);
}

static __noinline void on_rare_event(struct pairing *p, const struct ksled_event *event)
{
	struct cpu *cpu = &p->cpus[event->cpu];

	if (event->type > KSLED_EVENT_HIDDEN)
		on_other(p, event);
	else
		on_function(p, event);

	if (cpu->running && !cpu->running->softirq.active && !cpu->hardirq.active && !cpu->nmi.active)
		cpu->undisturbed = cpu->running->thread;
	else
		cpu->undisturbed = NULL;
}

static inline void on_event(struct pairing *p, const struct ksled_event *event)
{
	const struct cpu *cpu = &p->cpus[event->cpu];

	if (likely(event->type <= KSLED_EVENT_HIDDEN && event->context == KSLED_CTX_TASK &&
		   event->thread == cpu->undisturbed && !p->reader->detour))
		ksled__stack_apply(&p->matcher, &cpu->running->stack, event, 1);
	else
		on_rare_event(p, event);
}

/*
 * With KSLED_PAIR_UNORDERED. While a task is undisturbed on a CPU, its events
 * concern no other. So they skip the merge, and are applied together at the time
 * of the last. An event that does concern another CPU first has all catch up.
 */
static bool runs_elsewhere(const struct ksled_thread *thread, u32 cpu)
{
	const struct task *task = task_of(thread);

	return task && task->state == TASK_RUNNING && task->cpu != cpu;
}

static bool concerns_other_cpus(const struct ksled_event *event)
{
	return event->type == KSLED_EVENT_UNPATCH || event->type == KSLED_EVENT_CENSUS ||
	       runs_elsewhere(event->thread, event->cpu) ||
	       (event->type == KSLED_EVENT_SWITCH && runs_elsewhere(event->next, event->cpu));
}

static void catch_up(struct pairing *p, struct ksled_reader *reader, const struct ksled_event *event)
{
	for (u32 cpu = 0; cpu < reader->nr_streams; cpu++) {
		if (reader->streams[cpu].nr_deferred)
			ksled__deferred_apply_until(reader, cpu, &p->matcher,
						    &p->cpus[cpu].running->stack, event);
	}
	ksled__tournament_restart(&reader->tournament);
}

static void on_event_unordered(struct pairing *p, struct ksled_reader *reader,
			       const struct ksled_event *event)
{
	const struct cpu *cpu = &p->cpus[event->cpu];

	if (event->type == STREAM_DEFERRED) {
		ksled__deferred_apply(reader, event->cpu, &p->matcher, &cpu->running->stack);
		return;
	}
	if (unlikely(concerns_other_cpus(event)))
		catch_up(p, reader, event);
	on_event(p, event);
	if (cpu->undisturbed)
		ksled__reader_defer(reader, cpu->undisturbed);
}

static void end_open_calls(struct pairing *p, struct ksled_reader *reader)
{
	struct ksled_event end = { .tsc = p->matcher.summary->last_tsc };

	for (u32 cpu = 0; cpu < p->nr_cpus; cpu++) {
		level_drop(p, &p->cpus[cpu].nmi, &end, KSLED_CALL_OPEN);
		level_drop(p, &p->cpus[cpu].hardirq, &end, KSLED_CALL_OPEN);
	}
	for (struct task *task = p->tasks; task; task = task->next) {
		if (p->earlier.wanted)
			ksled__earlier_finish(p, reader, task);
		task_cut(p, task, &end, KSLED_CALL_OPEN);
	}
}

int ksled__pairing_run(struct pairing *p, struct ksled_reader *reader)
{
	const struct ksled_event *event;
	int ret;

	while ((ret = reader_next(reader, &event)) > 0) {
		if (unlikely(event->tsc >= p->earlier.due))
			ksled__earlier_begin(p, reader, event);
		if (reader->defers)
			on_event_unordered(p, reader, event);
		else
			on_event(p, event);
		if (unlikely(p->matcher.ret))
			return p->matcher.ret;
	}
	if (ret)
		return ret;
	end_open_calls(p, reader);
	return p->matcher.ret;
}

int ksled__pairing_init(struct pairing *p, struct ksled_reader *reader,
			const struct ksled_pair_ops *ops, void *ctx)
{
	*p = (struct pairing) {
		.matcher = {
			.ops = ops,
			.ctx = ctx,
			.summary = &reader->summary,
			.less_waits = ops->flags & KSLED_PAIR_LESS_WAITS ? UINT64_MAX : 0,
			.unpatched = calloc(reader->trace->nr_funcs + 1, sizeof(u64)),
		},
		.cpus = calloc(reader->nr_streams, sizeof(*p->cpus)),
		.nr_cpus = reader->nr_streams,
		.reader = reader,
		.earlier.due = NEVER_DUE,
	};
	if (!p->cpus || !p->matcher.unpatched)
		return fail_nomem();
	for (u32 cpu = 0; cpu < p->nr_cpus; cpu++)
		p->cpus[cpu].leaving_pid = KSLED_PID_UNKNOWN;
	return 0;
}

void ksled__pairing_uninit(struct pairing *p)
{
	while (p->tasks) {
		struct task *task = p->tasks;

		p->tasks = task->next;
		to_thread(task->thread)->task = NULL;
		free(task);
	}
	ksled__matcher_uninit(&p->matcher);
	free(p->earlier.list);
	free(p->cpus);
}

int ksled_reader_pair(struct ksled_reader *reader, const struct ksled_pair_ops *ops, void *ctx)
{
	struct ksled_pair_ops known;
	struct pairing p;
	int ret = import_struct(&known, ops);

	if (ret)
		return ret;
	if (known.flags & ~(u64)(KSLED_PAIR_UNORDERED | KSLED_PAIR_BOUNDS | KSLED_PAIR_NOTES |
				 KSLED_PAIR_LESS_WAITS))
		return fail(EINVAL, "this libksled does not know the pairing flags %#lx", known.flags);
	reader->defers = known.flags & KSLED_PAIR_UNORDERED && !reader->summary.events;

	ret = ksled__pairing_init(&p, reader, &known, ctx);
	p.earlier.wanted = known.flags & KSLED_PAIR_BOUNDS && !reader->summary.events &&
			   reader->trace->info.options & KSLED_OPT_CENSUS;
	if (!ret && known.plain) {
		p.matcher.plain = ksled__plain_new();
		ret = p.matcher.plain ? 0 : fail_nomem();
	}
	if (!ret && p.earlier.wanted)
		ret = ksled__earlier_find(&p, reader->trace);
	ret = ret ?: ksled__pairing_run(&p, reader);
	ksled__pairing_uninit(&p);
	return ret;
}
