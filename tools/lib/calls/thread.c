// SPDX-License-Identifier: GPL-2.0
/* The threads that a reader has met, and their names. */
#include <search.h>

#include "calls/thread.h"
#include "file/format.h"

#define MIN_SLOTS	64
#define MAX_THREADS	(1U << 24)

static u64 thread_key(u32 pid, u32 cpu)
{
	return pid ?: (cpu + 1ULL) << 32;
}

static struct thread **probe(const struct threads *threads, u64 key)
{
	size_t i = key * 0x9e3779b97f4a7c15ULL >> (64 - __builtin_ctzl(threads->nr_slots));

	while (threads->slots[i] && threads->slots[i]->key != key)
		i = (i + 1) & (threads->nr_slots - 1);
	return &threads->slots[i];
}

struct thread *ksled__thread_find(const struct threads *threads, u32 pid, u32 cpu)
{
	struct thread *thread = threads->slots ? *probe(threads, thread_key(pid, cpu)) : NULL;

	return thread && !thread->replaced ? thread : NULL;
}

static int rehash(struct threads *threads)
{
	struct threads larger = *threads;

	larger.nr_slots = max_u64(MIN_SLOTS, 2 * threads->nr_slots);
	larger.slots = calloc(larger.nr_slots, sizeof(void *));
	if (!larger.slots)
		return fail_nomem();
	for (size_t i = 0; threads->slots && i < threads->nr_slots; i++) {
		if (threads->slots[i])
			*probe(&larger, threads->slots[i]->key) = threads->slots[i];
	}
	free(threads->slots);
	*threads = larger;
	return 0;
}

/* @model has the members that tell a thread from others. */
static int add(struct threads *threads, const struct thread *model, struct thread **result)
{
	struct thread *thread, **slot;

	if (threads->count == MAX_THREADS)
		return fail(E2BIG, "the trace has over %u threads", MAX_THREADS);
	if ((!threads->slots || 2 * threads->nr_used >= threads->nr_slots) && rehash(threads))
		return -ENOMEM;

	thread = malloc(sizeof(*thread));
	if (!thread)
		return fail_nomem();
	slot = probe(threads, model->key);
	threads->nr_used += !*slot;
	*thread = (struct thread) {
		.pub = { threads->count++, model->pub.pid, model->pub.tgid },
		.key = model->key,
		.serial = model->serial,
		.earlier = *slot,
	};
	*slot = thread;
	*result = thread;
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct ksled_name *)a)->comm, ((const struct ksled_name *)b)->comm);
}

/* The thread's comm has been set. */
static int set_name(struct threads *threads, struct thread *thread)
{
	struct ksled_name key = { threads->nr_names, thread->pub.comm }, *name, **found;

	thread->pub.is_tracer = !strcmp(key.comm, DRAINER_NAME) || !strcmp(key.comm, RELIEF_NAME) ||
				!strcmp(key.comm, CUTTER_NAME);
	found = tfind(&key, &thread->names, compare_names);
	if (!found) {
		name = malloc(sizeof(*name) + strlen(key.comm) + 1);
		if (!name)
			return fail_nomem();
		name->index = key.index;
		name->comm = memcpy(name + 1, key.comm, strlen(key.comm) + 1);
		found = tsearch(name, &thread->names, compare_names);
		if (!found) {
			free(name);
			return fail_nomem();
		}
		threads->nr_names++;
	}
	thread->pub.name = *found;
	return 0;
}

int ksled__thread_update(struct threads *threads, u32 pid, u32 cpu, const struct ksled_task *task,
			 struct thread **result)
{
	struct thread *thread = ksled__thread_find(threads, pid, cpu);

	if (!thread || thread->serial != task->serial) {
		/* The ids are taken once, since a thread loses its local ones when it is reaped. */
		struct thread model = {
			.pub = { .pid = task->local_pid ?: pid, .tgid = task->local_tgid ?: task->tgid },
			.key = thread_key(pid, cpu),
			.serial = task->serial,
		};
		int err = add(threads, &model, &thread);

		if (err)
			return err;
	}
	*result = thread;
	ksled__escape(thread->pub.comm, task->comm, sizeof(task->comm) - 1);
	return set_name(threads, thread);
}

int ksled__thread_adopt(struct threads *threads, const struct thread *other, struct thread **result)
{
	int err;

	*result = threads->slots ? *probe(threads, other->key) : NULL;
	if (*result && (*result)->serial == other->serial)
		return 0;
	err = add(threads, other, result);
	if (err)
		return err;
	memcpy((*result)->pub.comm, other->pub.comm, sizeof(other->pub.comm));
	return set_name(threads, *result);
}

void ksled__threads_uninit(struct threads *threads)
{
	for (size_t i = 0; i < threads->nr_slots; i++) {
		while (threads->slots[i]) {
			struct thread *thread = threads->slots[i];

			threads->slots[i] = thread->earlier;
			tdestroy(thread->names, free);
			free(thread->wakeup);
			free(thread);
		}
	}
	free(threads->slots);
}
