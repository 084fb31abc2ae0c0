/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_THREAD_H
#define KSLED_LIB_THREAD_H

#include "base/util.h"

struct thread {
	struct ksled_thread pub;
	u64 key;
	u32 serial;		/* as in &struct ksled_task; 0 in a trace that has none */
	bool dead;		/* it has left its CPU for the last time */
	bool replaced;		/* since then, another has run under its id */
	void *names;		/* a tsearch() tree of &struct ksled_name */
	struct thread *earlier;	/* that had its id before */
	struct task *task;	/* its state in the pairing, which owns that */
	/* Once it has been woken: its latest wakeup, which has no thread if it has since got a CPU. */
	struct ksled_wakeup *wakeup;
};

/* What &thread.wakeup points at. */
struct wakeup {
	struct ksled_wakeup pub;
	u64 share;		/* &share.clock on the waker's CPU then */
};

static inline struct wakeup *to_wakeup(const struct ksled_wakeup *wakeup)
{
	return container_of(wakeup, struct wakeup, pub);
}

/* A hash table with linear probing, of the latest thread for each id. All zeros is an empty one. */
struct threads {
	struct thread **slots;
	size_t nr_slots;
	size_t nr_used;
	size_t count;
	size_t nr_traced;
	u32 nr_names;
};

static inline struct thread *to_thread(const struct ksled_thread *thread)
{
	return container_of(thread, struct thread, pub);
}

static inline void thread_set_traced(struct threads *threads, struct thread *thread)
{
	threads->nr_traced += !thread->pub.traced;
	thread->pub.traced = true;
}

/* @pid is the id that records have. @cpu tells the idle tasks apart. */
struct thread *ksled__thread_find(const struct threads *threads, u32 pid, u32 cpu);
int ksled__thread_update(struct threads *threads, u32 pid, u32 cpu, const struct ksled_task *task,
			 struct thread **thread);
/* The thread that another reader knows as @other, even if this one has not met it yet. */
int ksled__thread_adopt(struct threads *threads, const struct thread *other, struct thread **thread);
void ksled__threads_uninit(struct threads *threads);

#endif /* KSLED_LIB_THREAD_H */
