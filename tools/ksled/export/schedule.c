// SPDX-License-Identifier: GPL-2.0
/*
 * The CPUs' schedule.
 *
 * A viewer draws a task's state until the next event for that task, however much
 * is missing in between. So a task's time is divided into runs on a CPU and waits
 * between those, and the first pass finds out which of them the trace vouches for.
 * The second leaves the CPU blank for any other run, and calls any other wait unknown.
 */
#include <search.h>

#include "endings.h"
#include "schedule.h"

/* A run or a wait. The first pass has its @index in the verdicts, and the second has @shown. */
struct stretch {
	uint64_t index;
	bool open;
	bool shown;
};

/**
 * struct task - whichever thread has a pid at present. An old trace does not name them all.
 * @pid: The key.
 * @cpu: Where it runs, or NULL.
 * @wait: Its latest wait, which stays open until the run after it has ended.
 * @gaps_ended: The schedule's count when that began.
 * @doubted: That wait is not to be shown.
 * @left: That wait began with a switch, and not with a wakeup.
 * @unblocked: The wakeup that ended that wait came before it had begun.
 * @woken: Its latest wakeup came in its latest run.
 * @reused: An earlier thread of this pid has died.
 * @next: In the list of all.
 */
struct task {
	uint32_t pid;
	struct cpu *cpu;
	struct stretch wait;
	uint64_t gaps_ended;
	bool doubted, left, unblocked, woken, reused;
	struct task *next;
};

/**
 * struct cpu - a CPU, and the run on it
 * @pid: Who has it, or %KSLED_PID_UNKNOWN.
 * @leaving: Who had it before the latest switch. That task can still make calls.
 * @in_gap: Its records are missing.
 * @task: That of @pid, or NULL if it is idle or not known. The rest are valid with this.
 * @thread: The same, or NULL as long as the trace has not named it.
 * @run: The run.
 * @start: When that began.
 * @shown_as: In the second pass, what the task goes by. It is all zeros for a blank.
 */
struct cpu {
	uint32_t pid, leaving;
	bool in_gap;
	struct task *task;
	const struct ksled_thread *thread;
	struct stretch run;
	uint64_t start;
	struct sched_task shown_as;
};

/*
 * In a verdict, @wanted says whether to show the stretch. A run's @end is its thread's
 * index plus 1, or 0 if that has no name. A wait's is &task.unblocked.
 */
struct schedule {
	const struct view *view;
	const struct schedule_ops *ops;
	void *ctx;
	bool writing;
	struct endings *verdicts;
	struct cpu *cpus;
	struct task *tasks;
	void *by_pid;		/* for tsearch() */
	uint64_t gaps_begun, gaps_ended;
};

static int compare_tasks(const void *a, const void *b)
{
	return compare_u64(((const struct task *)a)->pid, ((const struct task *)b)->pid);
}

/* Idle tasks have no states, and get NULL. */
static struct task *find_task(struct schedule *s, uint32_t pid)
{
	struct task key = { .pid = pid, .next = s->tasks }, **found;

	if (!pid || pid > INT32_MAX)
		return NULL;
	found = tfind(&key, &s->by_pid, compare_tasks);
	if (found)
		return *found;
	s->tasks = must(malloc(sizeof(key)));
	*s->tasks = key;
	must(tsearch(s->tasks, &s->by_pid, compare_tasks));
	return s->tasks;
}

/* If tasks were chosen, only one that has run traced code is sure to have been among them. */
static bool has_all_switches(const struct schedule *s, const struct ksled_thread *thread)
{
	return !(s->view->info->options & KSLED_OPT_TASKS) || (thread && thread->traced);
}

/* Returns the verdict's @end, in the second pass. */
static uint64_t open_stretch(struct schedule *s, struct stretch *stretch)
{
	const struct ending *verdict;

	*stretch = (struct stretch){ .open = true };
	if (!s->writing) {
		stretch->index = endings_add(s->verdicts);
		return 0;
	}
	verdict = endings_next(s->verdicts);
	stretch->shown = verdict->wanted;
	return verdict->end;
}

static void close_stretch(struct schedule *s, struct stretch *stretch, bool shown, uint64_t end)
{
	if (stretch->open && !s->writing)
		endings_set(s->verdicts, stretch->index,
			    &(struct ending){ .end = end, .wanted = shown });
	*stretch = (struct stretch){};
}

/* Returns what &task.unblocked will be, in the second pass. */
static bool begin_wait(struct schedule *s, struct task *task, const struct ksled_thread *thread,
		       bool left)
{
	close_stretch(s, &task->wait, false, 0);
	task->gaps_ended = s->gaps_ended;
	task->doubted = !has_all_switches(s, thread);
	task->left = left;
	return open_stretch(s, &task->wait);
}

/* A task that is off its CPU could run in a gap of any other. */
static bool wait_is_whole(const struct schedule *s, const struct task *task)
{
	return task->wait.open && !task->doubted && task->gaps_ended == s->gaps_begun;
}

/* The run ends at @tsc, if it is @known to have lasted until then. Returns who was shown in it. */
static struct sched_task end_run(struct schedule *s, struct cpu *cpu, uint64_t tsc, bool known)
{
	const struct filter *window = &s->view->filter;
	struct sched_task was = cpu->shown_as;
	struct task *task = cpu->task;
	bool shown;

	cpu->pid = KSLED_PID_UNKNOWN;
	if (!task)
		return was;

	/* A thread with no name would pass for the earlier one that had its pid. */
	shown = known && has_all_switches(s, cpu->thread) && (cpu->thread || !task->reused) &&
		cpu->start < window->until && (cpu->start >= window->since || tsc > window->since);
	if (shown && cpu->thread && !s->writing)
		s->ops->meet(s->ctx, cpu->thread);
	close_stretch(s, &cpu->run, shown, cpu->thread ? cpu->thread->index + 1ULL : 0);
	/* Only a run that is shown puts an end to the wait before it. */
	close_stretch(s, &task->wait, shown && !task->doubted, task->unblocked);
	task->cpu = NULL;
	cpu->task = NULL;
	cpu->shown_as = (struct sched_task){};
	return was;
}

static void begin_run(struct schedule *s, struct cpu *cpu, uint32_t pid,
		      const struct ksled_thread *thread, uint64_t tsc, bool switched)
{
	struct task *task = find_task(s, pid);
	uint64_t named;

	cpu->pid = pid;
	if (!task)
		return;
	/* The CPUs' clocks disagree, or a switch is missing. */
	if (task->cpu)
		end_run(s, task->cpu, tsc, false);

	task->doubted = !switched || !wait_is_whole(s, task);
	task->unblocked = task->woken;
	task->woken = false;
	task->cpu = cpu;
	cpu->task = task;
	cpu->thread = thread;
	cpu->start = tsc;
	named = open_stretch(s, &cpu->run);
	if (cpu->run.shown)
		cpu->shown_as = named ? s->ops->identify(s->ctx, named - 1) :
					(struct sched_task){ .tid = pid };
}

/* Say that @cpu goes from @prev to whoever is shown on it now. The window clips both runs. */
static void hand_over(struct schedule *s, const struct cpu *cpu, uint64_t tsc,
		      struct sched_task prev, enum sched_state state)
{
	const struct filter *window = &s->view->filter;
	struct sched_switch change = { tsc, cpu - s->cpus, state, prev, cpu->shown_as };

	if (!prev.tid && !change.next.tid)
		return;
	if (!prev.tid)
		change.state = SCHED_RUNNABLE;
	if (tsc < window->since)
		change.tsc = window->since;
	if (tsc > window->until) {
		change.tsc = window->until;
		change.state = SCHED_UNKNOWN;
	}
	s->ops->switched(s->ctx, &change);
}

/* Nothing is known of @cpu after @tsc. */
static void go_blank(struct schedule *s, struct cpu *cpu, uint64_t tsc)
{
	hand_over(s, cpu, tsc, end_run(s, cpu, tsc, true), SCHED_UNKNOWN);
	cpu->leaving = KSLED_PID_UNKNOWN;
}

static enum sched_state leave(struct schedule *s, struct task *task, const struct ksled_event *event)
{
	bool unblocked;

	if (event->reason == KSLED_PAUSE_DEAD) {
		close_stretch(s, &task->wait, false, 0);
		task->reused = true;
		return SCHED_DEAD;
	}
	unblocked = begin_wait(s, task, event->thread, true);
	if (!task->wait.shown)
		return SCHED_UNKNOWN;
	return event->reason == KSLED_PAUSE_PREEMPT || unblocked ? SCHED_RUNNABLE : SCHED_SLEEPING;
}

static void on_switch(struct schedule *s, struct cpu *cpu, const struct ksled_event *event)
{
	struct task *task = find_task(s, event->pid);
	enum sched_state state = SCHED_UNKNOWN;
	bool expected = cpu->pid == event->pid;
	struct sched_task prev;

	if (expected && event->thread)
		cpu->thread = event->thread;
	prev = end_run(s, cpu, event->tsc, expected);
	if (task && !task->cpu)
		state = leave(s, task, event);
	cpu->leaving = event->pid;
	begin_run(s, cpu, event->id, event->next, event->tsc, true);
	hand_over(s, cpu, event->tsc, prev, state);
}

static struct sched_task identify(const struct schedule *s, const struct ksled_thread *thread)
{
	return thread ? s->ops->identify(s->ctx, thread->index) : (struct sched_task){};
}

static void on_wake(struct schedule *s, const struct ksled_event *event)
{
	const struct filter *window = &s->view->filter;
	bool by_task = event->pid && event->context == KSLED_CTX_TASK;
	const struct ksled_thread *waker = by_task ? event->thread : NULL;
	struct task *task = find_task(s, event->id);

	if (!task)
		return;
	task->woken = task->cpu;
	if (!task->cpu && !wait_is_whole(s, task))
		begin_wait(s, task, event->next, false);

	if (event->tsc >= window->until && !task->cpu)
		task->doubted = true;
	if (event->tsc < window->since || event->tsc >= window->until)
		return;
	if (!s->writing) {
		s->ops->meet(s->ctx, event->next);
		if (waker)
			s->ops->meet(s->ctx, waker);
	} else if (task->cpu ? task->cpu->run.shown : task->wait.shown) {
		s->ops->woken(s->ctx, event, identify(s, waker), identify(s, event->next));
	}
}

void schedule_event(struct schedule *s, const struct ksled_event *event)
{
	struct cpu *cpu = &s->cpus[event->cpu];

	switch (event->type) {
	case KSLED_EVENT_SWITCH:
		on_switch(s, cpu, event);
		break;
	case KSLED_EVENT_WAKE:
		on_wake(s, event);
		break;
	case KSLED_EVENT_GAP:
		s->gaps_begun++;
		cpu->in_gap = true;
		go_blank(s, cpu, event->tsc);
		break;
	case KSLED_EVENT_GAP_END:
		s->gaps_ended++;
		cpu->in_gap = false;
		break;
	default:
		break;
	}
}

void schedule_call(struct schedule *s, const struct ksled_call *call)
{
	struct cpu *cpu = &s->cpus[call->cpu];
	uint32_t pid = call->thread->pid;

	if (call->flags & KSLED_CALL_EARLIER || cpu->in_gap)
		return;
	if (pid == cpu->pid) {
		cpu->thread = call->thread;
	} else if (pid != cpu->leaving) {
		end_run(s, cpu, call->start, false);
		begin_run(s, cpu, pid, call->thread, call->start, false);
		hand_over(s, cpu, call->start, (struct sched_task){}, SCHED_UNKNOWN);
	}
}

static void reset(struct schedule *s)
{
	tdestroy(s->by_pid, free);
	s->by_pid = NULL;
	s->tasks = NULL;
	s->gaps_begun = 0;
	s->gaps_ended = 0;
	for (uint32_t i = 0; i < s->view->info->nr_cpus; i++)
		s->cpus[i] = (struct cpu){ .pid = KSLED_PID_UNKNOWN, .leaving = KSLED_PID_UNKNOWN };
}

void schedule_end_pass(struct schedule *s)
{
	for (uint32_t i = 0; i < s->view->info->nr_cpus; i++)
		go_blank(s, &s->cpus[i], s->view->summary->last_tsc);
	/* A task of which there is only a wakeup may have had a CPU all along. */
	for (struct task *task = s->tasks; task; task = task->next)
		close_stretch(s, &task->wait, task->left && wait_is_whole(s, task), 0);
	reset(s);
	s->writing = true;
}

struct schedule *schedule_new(const struct view *view, const struct schedule_ops *ops, void *ctx)
{
	struct schedule *s = zalloc(1, sizeof(*s));

	s->view = view;
	s->ops = ops;
	s->ctx = ctx;
	s->verdicts = endings_new();
	s->cpus = zalloc(view->info->nr_cpus, sizeof(*s->cpus));
	reset(s);
	return s;
}

void schedule_free(struct schedule *s)
{
	endings_free(s->verdicts);
	free(s->cpus);
	free(s);
}
