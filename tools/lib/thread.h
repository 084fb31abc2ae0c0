/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_THREAD_H
#define KSLED_LIB_THREAD_H

#include "util.h"

struct thread {
	struct ksled_thread pub;
	u64 key;
	struct task *task;	/* its state in the pairing, which owns that */
};

/* A hash table with linear probing. All zeros is an empty one. */
struct threads {
	struct thread **slots;
	size_t nr_slots;
	size_t count;
};

static inline struct thread *to_thread(const struct ksled_thread *thread)
{
	return container_of(thread, struct thread, pub);
}

/* @cpu tells the idle tasks apart. */
struct thread *ksled__thread_find(const struct threads *threads, u32 pid, u32 cpu);
int ksled__thread_update(struct threads *threads, u32 pid, u32 cpu, const struct ksled_task *task,
			 struct thread **thread);
void ksled__threads_uninit(struct threads *threads);

#endif /* KSLED_LIB_THREAD_H */
