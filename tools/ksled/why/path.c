// SPDX-License-Identifier: GPL-2.0
/*
 * The critical path of a call: what had to happen, at each moment, for it to end when it did.
 *
 * The walk goes backwards from the call's end. While the thread was on a CPU, or waiting
 * for one, the path is in that thread. Before a wakeup it goes on in the waker, back to when
 * the sleep began. An interrupt ends it: nothing tells what a device or a timer waited for.
 */
#include "array.h"
#include "why.h"

/* Each level is another thread that sleeps. Only a damaged trace comes near this. */
#define MAX_LEVELS	256

/**
 * struct walk - through one thread, for as long as another waits for it
 * @why: What it is for.
 * @thread: Its index.
 * @from: Where the walk stops.
 * @now: How far back it has come.
 * @key: Its parent, and the thread's pid and name at that time.
 * @subject: The call asked about, if this is that call's own thread.
 * @waiter: The walk that waits for this one, or NULL.
 * @level: The number of walks that wait for this one.
 */
struct walk {
	struct why *why;
	uint32_t thread;
	uint64_t from, now;
	struct link key;
	const struct subject *subject;
	const struct walk *waiter;
	unsigned int level;
};

static void walk_thread(struct walk walk);

/* Go back to @tsc, if that is still ahead, and return the time passed. */
static uint64_t go_back(struct walk *walk, uint64_t tsc)
{
	uint64_t passed = walk->now - MIN(walk->now, MAX(tsc, walk->from));

	walk->now -= passed;
	return passed;
}

static void run_back(struct walk *walk, uint64_t tsc, uint32_t cpu)
{
	struct why *why = walk->why;
	uint64_t end = walk->now;

	if (!go_back(walk, tsc))
		return;
	if (powerof2(why->nr_stretches))
		why->stretches = must(reallocarray(why->stretches, 2 * why->nr_stretches ?: 1,
						   sizeof(*why->stretches)));
	why->stretches[why->nr_stretches++] = (struct stretch) {
		walk->now, end, walk->thread, cpu, walk->key.comm, walk->key.parent, walk->subject
	};
}

static struct link key_of(const struct walk *walk, enum state state, const struct wait *wait,
			  const char *cause)
{
	struct link key = walk->key;

	key.state = state;
	key.func = wait ? wait->func : NULL;
	key.place = wait && state != STATE_RUNNABLE ? wait->place : walk->why->none;
	key.cause = cause ?: walk->why->none;
	return key;
}

static void wait_back(struct walk *walk, uint64_t tsc, enum state state, const struct wait *wait,
		      const char *cause)
{
	chain_charge(&walk->why->chain, key_of(walk, state, wait, cause), go_back(walk, tsc));
}

/* From @tsc on it waited for a CPU. If the path has a part of that, it has as much of the tracer's. */
static void queue_back(struct walk *walk, uint64_t tsc, const struct run *run)
{
	uint64_t cycles = go_back(walk, tsc);

	if (walk->why->view->subtract && run->in > tsc)
		cycles -= MIN(cycles, (__uint128_t)run->before.tracer * cycles / (run->in - tsc));
	chain_charge(&walk->why->chain, key_of(walk, STATE_RUNNABLE, &run->before, run->before.holder),
		     cycles);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void follow_wake(struct walk *walk, const struct wait *wait)
{
	const struct wake *wake = &wait->wake;
	struct link key = key_of(walk, STATE_BLOCKED, wait, wake->interrupt ?: wake->comm);
	struct walk waker = {
		walk->why, wake->thread, .now = walk->now, .waiter = walk, .level = walk->level + 1
	};

	if (!go_back(walk, wait->start))
		return;
	key.kind = LINK_WAIT;
	waker.from = walk->now;
	waker.key.parent = chain_link(&walk->why->chain, key);
	waker.key.pid = walk->why->history.lives[wake->thread].pid;
	waker.key.comm = wake->comm;
	if (!wake->interrupt) {
		walk_thread(waker);
		return;
	}
	run_back(&waker, wake->since, wake->cpu);
	key.parent = waker.key.parent;
	chain_charge(&walk->why->chain, key, waker.now - waker.from);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void follow_wait(struct walk *walk, const struct run *run)
{
	const struct wait *wait = &run->before;

	switch (wait->kind) {
	case WAIT_PREEMPTED:
		queue_back(walk, wait->start, run);
		break;
	case WAIT_WOKEN:
		queue_back(walk, MAX(wait->wake.tsc, wait->start), run);
		follow_wake(walk, wait);
		break;
	case WAIT_UNKNOWN:
		wait_back(walk, wait->start, STATE_UNKNOWN, wait, NULL);
		break;
	}
}

/* A thread that seems to have woken its own waker while it slept has a damaged history. */
static bool can_follow(const struct walk *walk)
{
	for (const struct walk *waiter = walk->waiter; waiter; waiter = waiter->waiter) {
		if (waiter->thread == walk->thread)
			return false;
	}
	return walk->why->history.lives[walk->thread].whole && walk->level < MAX_LEVELS;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void walk_thread(struct walk walk)
{
	const struct life *life = &walk.why->history.lives[walk.thread];
	size_t left = !can_follow(&walk) ? 0 :
		      count_below(life->runs, life->count, sizeof(*life->runs), walk.now + 1);

	while (left && walk.now > walk.from) {
		const struct run *run = &life->runs[--left];

		walk.key.comm = run->comm;
		wait_back(&walk, run->out, STATE_UNKNOWN, NULL, NULL);
		run_back(&walk, run->in, run->cpu);
		follow_wait(&walk, run);
	}
	wait_back(&walk, walk.from, STATE_UNKNOWN, NULL, NULL);
}

void why_follow(struct why *why, const struct subject *subject)
{
	const struct life *life = &why->history.lives[subject->thread];
	struct walk walk = {
		why, subject->thread, subject->start, subject->end,
		{ &why->chain.root, .pid = life->pid, .comm = life->comm }, subject
	};

	/* Neither an interrupt nor an idle task has a history, as neither ever waits. */
	if (subject->context > KSLED_CTX_SOFTIRQ || !life->pid)
		run_back(&walk, walk.from, subject->cpu);
	else
		walk_thread(walk);
}
