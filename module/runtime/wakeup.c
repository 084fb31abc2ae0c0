// SPDX-License-Identifier: GPL-2.0
/*
 * Say who wakes each task, and in which function a task goes to sleep.
 *
 * A wakeup is recorded where it is made, so its place among the waker's calls tells what
 * the waker was doing. A trace holds no addresses, so functions are recorded by name.
 */
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <asm/unwind.h>

#include "done.h"
#include "task.h"
#include "text/module/module.h"
#include "wakeup.h"

#define NAME_BITS	8
#define NAME_WAYS	8
/* How many frames the tracepoint and the scheduler can have. */
#define MAX_FRAMES	16

/* Looking up a symbol is slow, so its name is kept, with its length. */
struct name {
	unsigned long addr;
	u32 generation;
	u8 len;
	bool schedules;
	char text[KSLED_NAME_LEN];
};

/**
 * struct ksled_wakers - what one CPU is running, and the names that it has needed
 * @device: The name of the handler that runs in a hardirq, or NULL.
 * @softirq: That of the softirq that runs, or NULL.
 * @timers: The function of the timer that runs in a softirq and in a hardirq, or NULL.
 * @names: By a hash of the address. They and @symbol are used only with interrupts off.
 * @evictions: How often a name has had to make way.
 * @symbol: Room for any name.
 */
struct ksled_wakers {
	const char *device;
	const char *softirq;
	const void *timers[2];
	struct name names[1 << NAME_BITS];
	u32 evictions;
	char symbol[KSYM_SYMBOL_LEN];
};

int ksled_wakeups_init(struct ksled_recording *rec)
{
	if (!(rec->flags & KSLED_RECORD_WAKEUPS))
		return 0;
	rec->wakers = alloc_percpu(struct ksled_wakers);
	return rec->wakers ? 0 : -ENOMEM;
}

void ksled_wakeups_uninit(struct ksled_recording *rec)
{
	free_percpu(rec->wakers);
}

/* These three are told of NULL, or of -1, when the handler is done. */
void ksled_wakeups_in_device(struct ksled_recording *rec, const char *name)
{
	if (rec->wakers && in_hardirq())
		this_cpu_write(rec->wakers->device, name);
}

void ksled_wakeups_in_softirq(struct ksled_recording *rec, int nr)
{
	static const char *const names[NR_SOFTIRQS] = {
		[HI_SOFTIRQ] = "HI", [TIMER_SOFTIRQ] = "TIMER", [NET_TX_SOFTIRQ] = "NET_TX",
		[NET_RX_SOFTIRQ] = "NET_RX", [BLOCK_SOFTIRQ] = "BLOCK",
		[IRQ_POLL_SOFTIRQ] = "IRQ_POLL", [TASKLET_SOFTIRQ] = "TASKLET",
		[SCHED_SOFTIRQ] = "SCHED", [HRTIMER_SOFTIRQ] = "HRTIMER", [RCU_SOFTIRQ] = "RCU",
	};
	const char *name = nr < 0 ? NULL : names[nr];

	if (rec->wakers)
		this_cpu_write(rec->wakers->softirq, name);
}

void ksled_wakeups_in_timer(struct ksled_recording *rec, const void *function)
{
	this_cpu_write(rec->wakers->timers[!!in_hardirq()], function);
}

/*
 * The place that has the name of @addr, or is to get it. A lookup in a large module takes longer
 * than most calls, so two addresses that are in use must not keep driving each other out.
 */
static struct name *place_for(struct ksled_wakers *here, unsigned long addr, u32 generation)
{
	u32 first = hash_long(addr, NAME_BITS), i;
	struct name *name;

	for (i = 0; i < NAME_WAYS; i++) {
		name = &here->names[(first + i) % ARRAY_SIZE(here->names)];
		if (name->addr == addr || !name->addr || name->generation != generation)
			return name;
	}
	return &here->names[(first + here->evictions++ % NAME_WAYS) % ARRAY_SIZE(here->names)];
}

/* The CPU must be muted. The name is that of the source, without a clone's suffix. */
static const struct name *name_of(struct ksled_wakers *here, unsigned long addr)
{
	u32 generation = READ_ONCE(ksled_modules_generation);
	struct name *name = place_for(here, addr, generation);

	if (name->addr == addr && name->generation == generation)
		return name;
	sprint_symbol_no_offset(here->symbol, addr);
	*name = (struct name) { addr, generation,
			       .schedules = addr < MODULES_VADDR && strstr(here->symbol, "schedule") };
	/* With no symbol, it has printed the address. */
	if (!strstarts(here->symbol, "0x"))
		name->len = min_t(size_t, strcspn(here->symbol, ". "), KSLED_NAME_LEN - 1);
	memcpy(name->text, here->symbol, name->len);
	return name;
}

/* Fill in the source and the name, and return the length of that. */
static u32 describe_source(struct ksled_wakers *here, struct ksled_wake *wake)
{
	bool hard = in_hardirq();
	const char *name = hard ? here->device : in_serving_softirq() ? here->softirq : NULL;
	const void *timer = hard || in_serving_softirq() ? here->timers[hard] : NULL;
	unsigned long irqs;
	u32 len;

	irqs = ksled_mute_begin();
	if (timer)
		name = name_of(here, (unsigned long)timer)->text;
	wake->source = timer ? KSLED_WAKE_TIMER : !name ? KSLED_WAKE_OTHER :
		       hard ? KSLED_WAKE_DEVICE : KSLED_WAKE_SOFTIRQ;
	for (len = 0; name && name[len] && len < KSLED_NAME_LEN - 1; len++)
		wake->name[len] = name[len];
	ksled_mute_end(irqs);
	return len;
}

/* What runs now wakes @task. Preemption is off. */
void ksled_wakeups_record(struct ksled_recording *rec, struct task_struct *task)
{
	struct ksled_wake wake;
	u32 len = 0;

	if (!READ_ONCE(rec->running) || !ksled_scope_has(&rec->scope, task))
		return;
	wake.pid = current->pid;
	wake.source = KSLED_WAKE_TASK;
	wake.cpu = task_cpu(task);
	ksled_task_identify(rec->tasks, current, &wake.waker);
	ksled_task_identify(rec->tasks, task, &wake.woken);
	if (!ksled_in_task())
		len = describe_source(raw_cpu_ptr(rec->wakers), &wake);
	wake.name[len] = '\0';
	ksled_done_write_aside(rec, ksled_what(KSLED_EV_WAKE, task->pid), &wake,
			       offsetof(struct ksled_wake, name) + len + 1);
}

/* The first function past those of the scheduler, which all have that word in their names. */
static const struct name *find_place(struct ksled_recording *rec, struct task_struct *task,
				     struct pt_regs *regs)
{
	struct ksled_wakers *here = raw_cpu_ptr(rec->wakers);
	bool in_scheduler = false;
	struct unwind_state state;
	const struct name *name;
	unsigned long addr;
	u32 frames = 0;

	for (unwind_start(&state, task, regs, NULL);
	     !unwind_done(&state) && frames++ < MAX_FRAMES; unwind_next_frame(&state)) {
		addr = unwind_get_return_address(&state);
		if (!addr || unwind_error(&state))
			break;
		/* The stub of a function that is wrapped. */
		if (within_module(addr, THIS_MODULE))
			continue;
		name = name_of(here, addr - 1);
		if (in_scheduler && !name->schedules)
			return name;
		in_scheduler = name->schedules;
	}
	return NULL;
}

/* @task sleeps, and is kept from waking. Returns the size of the name in @place, or 0. */
u32 ksled_wakeups_find_place(struct ksled_recording *rec, struct task_struct *task, char *place)
{
	unsigned long irqs = ksled_mute_begin();
	const struct name *name = find_place(rec, task, NULL);
	u32 size = name ? name->len + 1 : 0;

	if (name)
		memcpy(place, name->text, KSLED_NAME_LEN);
	ksled_mute_end(irqs);
	return size;
}

/* To unwind ksled's own frames, below that of the scheduler's probe, would double the cost. */
static const struct name *find_own_place(struct ksled_recording *rec, const unsigned long *frame)
{
	struct pt_regs regs = {
		.bp = READ_ONCE_NOCHECK(frame[0]),
		.ip = READ_ONCE_NOCHECK(frame[1]) - 1,
		.sp = (unsigned long)(frame + 2),
		.cs = __KERNEL_CS,
	};

	return find_place(rec, current, &regs);
}

/* Add to @detail, whose first member is set, and return how much of it is worth recording. */
u32 ksled_wakeups_describe_switch(struct ksled_recording *rec, struct task_struct *next,
				  const unsigned long *frame, struct ksled_switch_detail *detail)
{
	const struct name *place = NULL;
	unsigned long irqs;

	if (detail->sched.reason == KSLED_SWITCH_SLEEP && ksled_task_is_unfinished(rec->tasks) &&
	    READ_ONCE(rec->running)) {
		irqs = ksled_mute_begin();
		place = find_own_place(rec, frame);
		ksled_mute_end(irqs);
	}
	if (!place && !next->pid)
		return 0;
	ksled_task_identify(rec->tasks, next, &detail->next);
	if (!place)
		return offsetof(struct ksled_switch_detail, place);
	memcpy(detail->place, place->text, sizeof(detail->place));
	return offsetof(struct ksled_switch_detail, place) + place->len + 1;
}
