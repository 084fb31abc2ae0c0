// SPDX-License-Identifier: GPL-2.0
/* The threads that a reader has met. */
#include "thread.h"

#define MIN_SLOTS	64
#define MAX_THREADS	(1U << 20)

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
	return threads->slots ? *probe(threads, thread_key(pid, cpu)) : NULL;
}

static int rehash(struct threads *threads)
{
	struct threads larger = {
		.nr_slots = max_u64(MIN_SLOTS, 2 * threads->nr_slots),
		.count = threads->count,
	};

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

static int add(struct threads *threads, u32 pid, u32 cpu, struct thread **result)
{
	struct thread *thread;

	if (threads->count == MAX_THREADS)
		return fail(E2BIG, "the trace has over %u threads", MAX_THREADS);
	if ((!threads->slots || 2 * threads->count >= threads->nr_slots) && rehash(threads))
		return -ENOMEM;

	thread = calloc(1, sizeof(*thread));
	if (!thread)
		return fail_nomem();
	thread->key = thread_key(pid, cpu);
	thread->pub.pid = pid;
	thread->pub.index = threads->count++;
	*probe(threads, thread->key) = thread;
	*result = thread;
	return 0;
}

int ksled__thread_update(struct threads *threads, u32 pid, u32 cpu, const struct ksled_task *task,
			 struct thread **result)
{
	struct thread *thread = ksled__thread_find(threads, pid, cpu);
	int err = thread ? 0 : add(threads, pid, cpu, &thread);

	if (err)
		return err;
	thread->pub.tgid = task->tgid;
	ksled__escape(thread->pub.comm, task->comm, sizeof(task->comm) - 1);
	*result = thread;
	return 0;
}

void ksled__threads_uninit(struct threads *threads)
{
	for (size_t i = 0; i < threads->nr_slots; i++)
		free(threads->slots[i]);
	free(threads->slots);
}
