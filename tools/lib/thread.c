// SPDX-License-Identifier: GPL-2.0
/* The threads that a reader has met, and their names. */
#include <search.h>

#include "thread.h"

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

static int add(struct threads *threads, u32 pid, u32 cpu, const struct ksled_task *task,
	       struct thread **result)
{
	struct thread *thread, **slot;

	if (threads->count == MAX_THREADS)
		return fail(E2BIG, "the trace has over %u threads", MAX_THREADS);
	if ((!threads->slots || 2 * threads->nr_used >= threads->nr_slots) && rehash(threads))
		return -ENOMEM;

	thread = calloc(1, sizeof(*thread));
	if (!thread)
		return fail_nomem();
	thread->key = thread_key(pid, cpu);
	thread->serial = task->serial;
	/* These are taken once, since a thread loses its local ids when it is reaped. */
	thread->pub.pid = task->local_pid ?: pid;
	thread->pub.tgid = task->local_tgid ?: task->tgid;
	thread->pub.index = threads->count++;

	slot = probe(threads, thread->key);
	threads->nr_used += !*slot;
	thread->earlier = *slot;
	*slot = thread;
	*result = thread;
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct ksled_name *)a)->comm, ((const struct ksled_name *)b)->comm);
}

static int set_name(struct threads *threads, struct thread *thread, const struct ksled_task *task)
{
	struct ksled_name key = { threads->nr_names, thread->pub.comm }, *name, **found;

	ksled__escape(thread->pub.comm, task->comm, sizeof(task->comm) - 1);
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
	int err = 0;

	if (!thread || thread->serial != task->serial)
		err = add(threads, pid, cpu, task, &thread);
	if (err)
		return err;
	*result = thread;
	return set_name(threads, thread, task);
}

void ksled__threads_uninit(struct threads *threads)
{
	for (size_t i = 0; i < threads->nr_slots; i++) {
		while (threads->slots[i]) {
			struct thread *thread = threads->slots[i];

			threads->slots[i] = thread->earlier;
			tdestroy(thread->names, free);
			free(thread);
		}
	}
	free(threads->slots);
}
