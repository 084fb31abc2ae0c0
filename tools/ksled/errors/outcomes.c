// SPDX-License-Identifier: GPL-2.0
/*
 * What each error meant to the user, judged when its task's piece of work is over.
 *
 * A system call that fails names its error, and the error that left the module with
 * that errno is the cause. One that succeeds may still have reported an error, in a
 * netlink message or a completion, say. That cannot be seen, so every error that no
 * caller made up for is kept apart from those that one did.
 */
#include <errno.h>

#include "outcomes.h"
#include "view/values.h"

/**
 * struct work - a thread's errors since it last finished a piece of work
 * @errors: Their paths, with no outcome yet.
 * @last_root: When its latest outermost call that could fail ended.
 * @cpu: Where the latest error ended.
 * @running: The thread has not left that CPU since.
 * @listed: It is on &outcomes.waiting.
 * @next: The next there.
 * @finals: The judged paths of the thread's latest error with an outcome for the user.
 * @nr_finals: There are several if that error had rivals.
 * @final_at: When it ended.
 */
struct work {
	struct path_set errors;
	uint64_t last_root;
	uint32_t cpu;
	bool running;
	bool listed;
	struct work *next;
	struct path **finals;
	size_t nr_finals;
	uint64_t final_at;
};

/**
 * struct verdict - how a piece of work ended
 * @syscall: As in &struct path.
 * @causes: The paths that may have brought that errno out of the module.
 * @suspects: Where those arose.
 * @latest: When the last of them ended.
 * @last_root: As in &struct work.
 */
struct verdict {
	int syscall;
	size_t causes;
	const struct suspects *suspects;
	uint64_t latest;
	uint64_t last_root;
};

static bool is_cause(const struct path *path, int syscall)
{
	return path->returned && path->top->error == syscall;
}

/* Whether an error that is not the cause of a system call's failure led to it. */
static bool is_linked(const struct path *path, const struct verdict *verdict)
{
	if (path->became == verdict->syscall)
		return true;
	if (verdict->causes)
		return false;
	/* It may have been kept in a structure, or been changed outside the module. */
	return path->top->error == verdict->syscall ||
	       (path->returned && path->latest >= verdict->last_root);
}

static enum outcome outcome_of(const struct path *path, const struct verdict *verdict)
{
	bool unanswered = path->fate == FATE_ESCAPED || (path->returned && path->fork) ||
			  path->stranded;

	if (is_cause(path, verdict->syscall))
		return verdict->causes > 1 ? OUTCOME_PERHAPS_FAILED : OUTCOME_FAILED;
	if (verdict->syscall > 0)
		return is_linked(path, verdict) ? OUTCOME_LINKED : OUTCOME_NONE;
	/* The kernel's own errnos are signals between its parts, and no user is told them. */
	if (!unanswered || path->top->error >= FIRST_KERNEL_ERRNO)
		return OUTCOME_NONE;
	return verdict->syscall == SYSCALL_NONE ? OUTCOME_BACKGROUND : OUTCOME_UNANSWERED;
}

static void note_final(struct work *work, struct path *judged, uint64_t tsc)
{
	if (judged->doubtful || judged->outcome > OUTCOME_UNANSWERED || tsc < work->final_at)
		return;
	if (tsc > work->final_at)
		work->nr_finals = 0;
	work->final_at = tsc;
	work->finals = must(reallocarray(work->finals, work->nr_finals + 1, sizeof(void *)));
	work->finals[work->nr_finals++] = judged;
}

/* @work is NULL in an interrupt. */
static void judge(struct outcomes *outcomes, struct work *work, struct path path,
		  const struct verdict *verdict)
{
	struct path *judged;

	if (path.became_doubtful && path.became != verdict->syscall)
		path.became = 0;
	path.became_doubtful = false;
	path.syscall = verdict->syscall;
	path.outcome = outcome_of(&path, verdict);

	/* A system call returns one error, however many went the same way. */
	if (path.count > 1 && path.outcome <= OUTCOME_LINKED) {
		struct path earlier = path;

		earlier.count--;
		earlier.outcome = OUTCOME_NONE;
		path_set_add(&outcomes->paths, &earlier);
		path.count = 1;
	}
	if (path.outcome <= OUTCOME_PERHAPS_FAILED)
		path.doubtful = false;
	/* Rivals rank alike, whichever came last. */
	if (path.outcome == OUTCOME_PERHAPS_FAILED) {
		path.suspects = verdict->suspects;
		path.latest = verdict->latest;
	}

	judged = path_set_add(&outcomes->paths, &path);
	if (work)
		note_final(work, judged, path.latest);
}

static void end_work(struct outcomes *outcomes, struct work *work, int syscall)
{
	struct verdict verdict = { .syscall = syscall, .last_root = work->last_root };

	for (size_t i = 0; i < work->errors.count; i++) {
		const struct path *path = work->errors.list[i];

		if (!is_cause(path, syscall))
			continue;
		verdict.causes++;
		if (path->latest > verdict.latest)
			verdict.latest = path->latest;
		verdict.suspects = routes_suspect(outcomes->routes, verdict.suspects,
						  path->top->origin->func);
	}
	for (size_t i = 0; i < work->errors.count; i++)
		judge(outcomes, work, *work->errors.list[i], &verdict);
	path_set_clear(&work->errors);
}

static struct work *find_work(const struct outcomes *outcomes, const struct ksled_thread *thread)
{
	return thread && thread->index < outcomes->nr_works ? outcomes->works[thread->index] : NULL;
}

static struct work *get_work(struct outcomes *outcomes, const struct ksled_thread *thread)
{
	if (thread->index >= outcomes->nr_works) {
		size_t count = 2 * (size_t)thread->index + 1;

		outcomes->works = must(reallocarray(outcomes->works, count, sizeof(void *)));
		while (outcomes->nr_works < count)
			outcomes->works[outcomes->nr_works++] = NULL;
	}
	if (!outcomes->works[thread->index])
		outcomes->works[thread->index] = zalloc(1, sizeof(struct work));
	return outcomes->works[thread->index];
}

void outcomes_add(struct outcomes *outcomes, const struct ksled_call *call, struct path path)
{
	struct work *work;

	path.count = 1;
	path.latest = call->end;
	if (call->context != KSLED_CTX_TASK) {
		judge(outcomes, NULL, path, &(struct verdict){ .syscall = SYSCALL_NONE });
		return;
	}

	work = get_work(outcomes, call->thread);
	path_set_add(&work->errors, &path);
	work->cpu = call->end_cpu;
	work->running = !(call->flags & KSLED_CALL_UNTIMED);
	if (!work->listed) {
		work->listed = true;
		work->next = outcomes->waiting;
		outcomes->waiting = work;
	}
	if (!work->running && outcomes->open_gaps)
		end_work(outcomes, work, SYSCALL_UNKNOWN);
}

void outcomes_note_root(struct outcomes *outcomes, const struct ksled_call *call)
{
	struct work *work = find_work(outcomes, call->thread);

	if (work && call->context == KSLED_CTX_TASK)
		work->last_root = call->end;
}

/* A gap may hide the end of a system call, and the next one's result is not this one's. */
static void begin_gap(struct outcomes *outcomes, uint32_t cpu)
{
	struct work **link = &outcomes->waiting, *work;

	outcomes->open_gaps++;
	while ((work = *link)) {
		if (work->errors.count && work->running && work->cpu != cpu) {
			link = &work->next;
			continue;
		}
		end_work(outcomes, work, SYSCALL_UNKNOWN);
		work->listed = false;
		*link = work->next;
	}
}

static int syscall_of(const struct outcomes *outcomes, const struct ksled_event *done)
{
	if (done->id != KSLED_WORK_SYSCALL)
		return SYSCALL_NONE;
	if (!done->nr_values)
		return outcomes->has_errors ? SYSCALL_OK : SYSCALL_UNKNOWN;
	return -done->values[0] <= MAX_ERRNO ? (int)-done->values[0] : SYSCALL_OK;
}

void outcomes_note_event(struct outcomes *outcomes, const struct ksled_event *event)
{
	struct work *work = find_work(outcomes, event->thread);

	if (event->type == KSLED_EVENT_GAP) {
		begin_gap(outcomes, event->cpu);
	} else if (event->type == KSLED_EVENT_GAP_END) {
		outcomes->open_gaps--;
	} else if (work && event->type == KSLED_EVENT_SWITCH) {
		work->running = false;
		if (outcomes->open_gaps || event->reason == KSLED_PAUSE_DEAD)
			end_work(outcomes, work, SYSCALL_UNKNOWN);
	} else if (work && event->type == KSLED_EVENT_DONE && event->context == KSLED_CTX_TASK) {
		end_work(outcomes, work, syscall_of(outcomes, event));
	}
}

void outcomes_finish(struct outcomes *outcomes)
{
	for (size_t i = 0; i < outcomes->nr_works; i++) {
		struct work *work = outcomes->works[i];

		if (!work)
			continue;
		end_work(outcomes, work, SYSCALL_UNKNOWN);
		while (work->nr_finals)
			work->finals[--work->nr_finals]->final++;
		free(work->finals);
		free(work);
	}
	free(outcomes->works);
}
