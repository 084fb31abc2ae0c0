// SPDX-License-Identifier: GPL-2.0
/*
 * When each thread ran, and what ended each of its waits.
 *
 * The critical path leads through threads that run no traced code, so this goes by the
 * records of switches and wakeups, and not by the pairing's pauses. A gap may hide any
 * thread's, so a wait is believed only from the end of the last one.
 */
#include <search.h>

#include "history.h"
#include "view/waker.h"

/* How many of a CPU's latest turns are searched for the task that kept another waiting. */
#define MAX_TURNS	16

/* A task's time on a CPU. @comm is NULL if it was idle, or its switches are not all recorded. */
struct turn {
	uint64_t in, out;
	const char *comm;
	bool is_tracer;
};

/**
 * struct cpu - one CPU, as far as the pass has come
 * @known: A switch or an event has shown who runs there.
 * @thread: That one's index, or %NO_THREAD if it has no name or is idle.
 * @since: When it began to run or, until it is @known, since when no record is missing.
 * @irq_since: By context: when the handler that runs there began, or 0.
 * @turns: The latest that are over, as a ring.
 * @nr_turns: How many there have been since the last gap.
 */
struct cpu {
	bool known;
	uint32_t thread;
	uint64_t since;
	uint64_t irq_since[KSLED_CTX_NMI + 1];
	struct turn turns[MAX_TURNS];
	size_t nr_turns;
};

/* @whole_since is when the last gap ended. @waker is the traced function that ended this pause. */
struct pass {
	struct history *history;
	const struct view *view;
	struct cpu *cpus;
	uint64_t gaps_begun, gaps_ended, whole_since;
	const struct ksled_func *sleeper, *waker;
};

static int compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *history_string(struct history *history, const char *text)
{
	char **found = tfind(text, &history->strings, compare_strings);

	if (!found)
		found = must(tsearch(must(strdup(text)), &history->strings, compare_strings));
	return *found;
}

static struct life *life_of(struct pass *pass, const struct ksled_thread *thread)
{
	struct history *history = pass->history;
	struct life *life;

	if (thread->index >= history->count) {
		size_t count = 2 * (size_t)thread->index + 1;

		history->lives = must(reallocarray(history->lives, count, sizeof(*life)));
		memset(history->lives + history->count, 0,
		       (count - history->count) * sizeof(*life));
		history->count = count;
	}
	life = &history->lives[thread->index];
	life->pid = thread->pid;
	if (!life->comm || strcmp(life->comm, thread->comm) != 0)
		life->comm = history_string(history, thread->comm);
	life->whole = thread->traced || !(pass->view->info->options & KSLED_OPT_TASKS);
	return life;
}

/* The wait of a thread that is first seen, or first seen since a gap. */
static void forget_wait(struct pass *pass, struct life *life, uint64_t now)
{
	const char *none = history_string(pass->history, "");

	life->now = (struct wait){ pass->gaps_begun > pass->gaps_ended ? now : pass->whole_since,
				   .place = none, .holder = none };
	life->gaps_ended = pass->gaps_ended;
}

static void end_run(struct pass *pass, uint32_t cpu, uint64_t tsc)
{
	struct life *life;

	if (pass->cpus[cpu].thread == NO_THREAD)
		return;
	life = &pass->history->lives[pass->cpus[cpu].thread];
	life->runs[life->count - 1].out = tsc;
	pass->cpus[cpu].thread = NO_THREAD;
}

/* If it seems to be running elsewhere, nothing is known of how that ended. */
static struct run *begin_run(struct pass *pass, const struct ksled_thread *thread, uint32_t cpu,
			     uint64_t tsc)
{
	struct life *life = life_of(pass, thread);
	struct run *last = life->count ? &life->runs[life->count - 1] : NULL;

	if (last && last->out == UINT64_MAX) {
		end_run(pass, last->cpu, last->in);
		forget_wait(pass, life, tsc);
		life->now.start = tsc;
	} else if (!life->now.place || life->gaps_ended != pass->gaps_begun) {
		forget_wait(pass, life, tsc);
	}
	tsc = last ? MAX(tsc, last->out) : tsc;
	if (powerof2(life->count))
		life->runs = must(reallocarray(life->runs, 2 * life->count ?: 1, sizeof(*last)));
	life->runs[life->count] = (struct run){ tsc, UINT64_MAX, cpu, life->comm, life->now };
	life->now.wake.comm = NULL;
	pass->cpus[cpu].thread = thread->index;
	return &life->runs[life->count++];
}

/* @thread acts on @cpu. If no switch has been seen there, it has been running all along. */
static void appear(struct pass *pass, const struct ksled_thread *thread, uint32_t cpu)
{
	struct cpu *here = &pass->cpus[cpu];

	life_of(pass, thread);
	if (!here->known && thread->pid && here->since != UINT64_MAX)
		begin_run(pass, thread, cpu, here->since)->before.kind = WAIT_UNKNOWN;
	here->known = true;
}

static void leave(struct pass *pass, const struct ksled_event *event)
{
	struct life *life;

	appear(pass, event->thread, event->cpu);
	life = life_of(pass, event->thread);
	if (pass->cpus[event->cpu].thread != event->thread->index)
		return;
	life->runs[life->count - 1].comm = life->comm;
	end_run(pass, event->cpu, event->tsc);

	/* A wakeup can come just before the switch that puts its thread to sleep. */
	life->now = (struct wait) {
		.start = event->tsc,
		.kind = event->reason == KSLED_PAUSE_PREEMPT ? WAIT_PREEMPTED :
			life->now.wake.comm ? WAIT_WOKEN : WAIT_UNKNOWN,
		.func = pass->sleeper,
		.place = history_string(pass->history, event->target),
		.holder = history_string(pass->history, ""),
		.wake = life->now.wake,
	};
	life->gaps_ended = pass->gaps_ended;
}

static void end_turn(struct pass *pass, const struct ksled_event *event)
{
	const struct life *life = event->thread ? life_of(pass, event->thread) : NULL;
	struct cpu *here = &pass->cpus[event->cpu];

	here->turns[here->nr_turns++ % MAX_TURNS] = (struct turn) {
		here->since, event->tsc, life && life->pid && life->whole ? life->comm : NULL,
		life && event->thread->is_tracer
	};
	here->known = true;
	here->since = event->tsc;
	memset(here->irq_since, 0, sizeof(here->irq_since));
}

static uint64_t time_in(const struct turn *turn, uint64_t from)
{
	return turn->out - MIN(turn->out, MAX(turn->in, from));
}

/*
 * The task that had the CPU for most of the time from @from to the latest switch, or NULL.
 * If that time has been @corrected, the tracer's turns are no part of it.
 */
static const char *find_holder(const struct cpu *cpu, uint64_t from, bool corrected)
{
	const struct turn *end = cpu->turns + MIN(cpu->nr_turns, MAX_TURNS);
	uint64_t whole = cpu->since - from;

	for (const struct turn *turn = cpu->turns; corrected && turn < end; turn++)
		whole -= turn->is_tracer ? time_in(turn, from) : 0;

	for (const struct turn *task = cpu->turns; task < end; task++) {
		uint64_t held = 0;

		if (!task->comm || task->out <= from || (corrected && task->is_tracer))
			continue;
		for (const struct turn *turn = cpu->turns; turn < end; turn++)
			held += turn->comm == task->comm ? time_in(turn, from) : 0;
		if (held > whole / 2)
			return task->comm;
	}
	return NULL;
}

static void arrive(struct pass *pass, const struct ksled_event *event)
{
	struct wait *wait = &begin_run(pass, event->next, event->cpu, event->tsc)->before;
	uint64_t woken = wait->kind == WAIT_WOKEN ? wait->wake.tsc : 0;
	struct phrase interrupt = {};

	wait->holder = find_holder(&pass->cpus[event->cpu], MAX(woken, wait->start),
				   pass->view->subtract && wait->tracer) ?: wait->holder;

	if (wait->kind != WAIT_WOKEN || !wait->wake.interrupt || !pass->waker)
		return;
	phrase_add(&interrupt, "", "%s in %s", wait->wake.interrupt, pass->waker->name);
	wait->wake.interrupt = history_string(pass->history, interrupt.s);
	free(interrupt.s);
}

static void on_switch(struct pass *pass, const struct ksled_event *event)
{
	if (event->thread)
		leave(pass, event);
	/* That was not the thread that it seemed to be. */
	end_run(pass, event->cpu, pass->cpus[event->cpu].since);

	end_turn(pass, event);
	if (event->next && event->next->pid)
		arrive(pass, event);
	pass->sleeper = NULL;
	pass->waker = NULL;
}

static void on_wake(struct pass *pass, const struct ksled_event *event)
{
	struct label interrupt = waker_interrupt(event->reason, event->target);
	struct life *life;
	bool running;

	appear(pass, event->thread, event->cpu);
	life = life_of(pass, event->next);
	running = life->count && life->runs[life->count - 1].out == UINT64_MAX;
	if (!running && (!life->now.place || life->gaps_ended != pass->gaps_begun))
		forget_wait(pass, life, event->tsc);
	if (!running && life->now.kind == WAIT_PREEMPTED)
		return;

	life->now.kind = WAIT_WOKEN;
	life->now.wake = (struct wake) {
		.tsc = event->tsc,
		.since = pass->cpus[event->cpu].irq_since[event->context] ?: event->tsc,
		.thread = event->thread->index,
		.cpu = event->cpu,
		.comm = history_string(pass->history, event->thread->comm),
	};
	if (*interrupt.s)
		life->now.wake.interrupt = history_string(pass->history, interrupt.s);
	else if (!event->thread->pid)
		life->now.wake.interrupt = history_string(pass->history, "the idle task");
}

/* Every ring has started. */
static void on_start(struct pass *pass, const struct ksled_event *event)
{
	pass->whole_since = event->tsc;
	for (struct cpu *cpu = pass->cpus; cpu < pass->cpus + pass->view->info->nr_cpus; cpu++) {
		if (!cpu->known)
			cpu->since = MAX(cpu->since, event->tsc);
	}
}

static int other(void *ctx, const struct ksled_event *event)
{
	struct pass *pass = ctx;
	struct cpu *here = &pass->cpus[event->cpu];

	if (event->type == KSLED_EVENT_SWITCH) {
		on_switch(pass, event);
	} else if (event->type == KSLED_EVENT_WAKE) {
		on_wake(pass, event);
	} else if (event->type == KSLED_EVENT_IRQ_ENTER) {
		here->irq_since[event->context] = event->tsc;
	} else if (event->type == KSLED_EVENT_IRQ_EXIT) {
		here->irq_since[event->context] = 0;
	} else if (event->type == KSLED_EVENT_CENSUS && !event->id) {
		on_start(pass, event);
	} else if (event->type == KSLED_EVENT_GAP_END) {
		pass->gaps_ended++;
		pass->whole_since = event->tsc;
		*here = (struct cpu){ false, NO_THREAD, event->tsc };
	}
	return 0;
}

static int gap(void *ctx, const struct ksled_event *event)
{
	struct pass *pass = ctx;

	pass->gaps_begun++;
	end_run(pass, event->cpu, event->tsc);
	pass->cpus[event->cpu] = (struct cpu){ false, NO_THREAD, UINT64_MAX };
	return 0;
}

/* A call that began earlier may be that of a thread which is on no CPU. */
static int begin(void *ctx, struct ksled_call *call)
{
	if (call->flags & KSLED_CALL_EARLIER)
		life_of(ctx, call->thread);
	else
		appear(ctx, call->thread, call->cpu);
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	if (!(call->flags & (KSLED_CALL_UNTIMED | KSLED_CALL_UNFINISHED)))
		appear(ctx, call->thread, call->end_cpu);
	return 0;
}

/* These two come just before the event of their switch. */
static int switch_out(void *ctx, const struct ksled_pause *pause)
{
	((struct pass *)ctx)->sleeper = sleeper_of(pause);
	return 0;
}

static int switch_in(void *ctx, const struct ksled_pause *pause)
{
	const struct ksled_wakeup *wakeup = pause->wakeup;
	struct pass *pass = ctx;

	/* A timer is called by its function's name already. */
	if (wakeup && wakeup->func && !waker_names(wakeup->interrupt, wakeup->func))
		pass->waker = wakeup->func;
	life_of(pass, pause->thread)->now.func = sleeper_of(pause);
	life_of(pass, pause->thread)->now.tracer = pause->tracer_runnable;
	return 0;
}

void history_read(struct history *history, struct view *view)
{
	static const struct ksled_pair_ops ops = {
		sizeof(ops), begin, end, switch_out, switch_in, gap, other,
		.flags = KSLED_PAIR_BOUNDS
	};
	struct pass pass = { history, view, zalloc(view->info->nr_cpus, sizeof(struct cpu)) };

	view_rewind(view);
	pass.whole_since = view->summary->first_tsc;
	for (uint32_t cpu = 0; cpu < view->info->nr_cpus; cpu++)
		pass.cpus[cpu] = (struct cpu){ false, NO_THREAD, pass.whole_since };
	check(ksled_reader_pair(view->reader, &ops, &pass));
	free(pass.cpus);
}

void history_free(struct history *history)
{
	for (size_t i = 0; i < history->count; i++)
		free(history->lives[i].runs);
	free(history->lives);
	tdestroy(history->strings, free);
}
