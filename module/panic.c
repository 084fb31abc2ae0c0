// SPDX-License-Identifier: GPL-2.0
/* On a panic, print each CPU's last function events. No lock can be taken. */
#include <linux/panic_notifier.h>

#include "client.h"
#include "clock.h"
#include "panic.h"
#include "ring.h"

#define DUMP_EVENTS	32
/* A CPU that has long run nothing traced has its events behind many other records. */
#define DUMP_SLOTS	(64 * KSLED_BLOCK_SLOTS)

static const char *const event_names[] = {
	[KSLED_EV_ENTRY] = "entry",
	[KSLED_EV_EXIT] = "exit",
	[KSLED_EV_TAIL] = "tail",
	[KSLED_EV_LEAVE] = "leave",
	[KSLED_EV_HIDDEN] = "entry",
};

static struct ksled_client *recorder;

static bool is_event(const struct ksled_record *record)
{
	u32 kind = record ? KSLED_RECORD_KIND(record) : KSLED_EV_NONE;

	return kind < ARRAY_SIZE(event_names) && event_names[kind];
}

static const char *context_name(u16 context)
{
	if (context & KSLED_CONTEXT_NMI)
		return "nmi";
	if (context & KSLED_CONTEXT_HARDIRQ)
		return "hardirq";
	return context & KSLED_CONTEXT_SOFTIRQ ? "softirq" : "task";
}

static const struct ksled_func *event_func(const struct ksled_view *view,
					   const struct ksled_record *record)
{
	u32 id = KSLED_RECORD_ID(record);

	if (KSLED_RECORD_KIND(record) != KSLED_EV_LEAVE)
		return ksled_view_func(view, id);
	id -= view->first_sled;
	return id < view->target->nr_sites ? view->target->sites[id].func : NULL;
}

static void dump_event(int cpu, u32 pid, const struct ksled_record *record, u64 now)
{
	s64 cycles = (s64)((now << 8) - (record->stamp & ~0xffULL)) >> 8;
	const struct ksled_func *func;
	struct ksled_view *view;
	unsigned long id;

	xa_for_each(&recorder->views, id, view) {
		func = event_func(view, record);
		if (func)
			pr_emerg("cpu %d -%llu us pid %u %s %s %s [%s]\n", cpu,
				 mul_u64_u32_div(max(cycles, 0LL), USEC_PER_MSEC, tsc_khz ?: 1), pid,
				 context_name(record->context),
				 event_names[KSLED_RECORD_KIND(record)],
				 ksled_func_name(view->target, func), view->target->name);
	}
}

static void dump_cpu(int cpu, u64 now)
{
	u64 head = ksled_ring_head(cpu), first = head, pos;
	const struct ksled_record *record;
	u32 events = 0, pid = 0;

	while (first && events < DUMP_EVENTS && head - first < DUMP_SLOTS)
		events += is_event(ksled_ring_slot(cpu, --first));

	/* The start of the block is where the task is known from. */
	for (pos = round_down(first, KSLED_BLOCK_SLOTS); pos < head; pos++) {
		record = ksled_ring_slot(cpu, pos);
		if (record && KSLED_RECORD_KIND(record) == KSLED_EV_TASK)
			pid = KSLED_RECORD_ID(record);
		else if (pos >= first && is_event(record))
			dump_event(cpu, pid, record, now);
	}
}

static int dump_on_panic(struct notifier_block *block, unsigned long action, void *data)
{
	u64 now = ksled_clock();
	int cpu;

	pr_emerg("the last events before the panic, oldest first:\n");
	for_each_possible_cpu(cpu)
		dump_cpu(cpu, now);
	return NOTIFY_DONE;
}

static struct notifier_block panic_block = {
	.notifier_call = dump_on_panic,
};

void ksled_panic_register(struct ksled_client *client)
{
	recorder = client;
	atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
}

void ksled_panic_unregister(void)
{
	if (recorder)
		atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);
	recorder = NULL;
}
