// SPDX-License-Identifier: GPL-2.0
/* On a panic, print each CPU's last function events. No lock can be taken. */
#include <linux/panic_notifier.h>

#include "panic.h"
#include "runtime/ring.h"

#define DUMP_EVENTS	32
/* A CPU that has long run nothing traced has its events behind many other records. */
#define DUMP_SLOTS	(64 * KSLED_SEGMENT_SLOTS)

static const char *const event_names[] = {
	[KSLED_EV_ENTRY] = "entry",
	[KSLED_EV_EXIT] = "exit",
	[KSLED_EV_TAIL] = "tail",
	[KSLED_EV_LEAVE] = "leave",
	[KSLED_EV_HIDDEN] = "entry",
};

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

/* The index of the event's function in @owner's text, or %KSLED_NO_FUNC. */
static u32 event_func(const struct ksled_owner *owner, const struct ksled_record *record)
{
	const struct ksled_text *text = owner->text;
	u32 func = KSLED_RECORD_ID(record) - owner->first_function;
	u32 sled = KSLED_RECORD_ID(record) - owner->first_sled;

	if (KSLED_RECORD_KIND(record) == KSLED_EV_LEAVE)
		return sled < text->nr_sleds ? text->sleds[sled].func : KSLED_NO_FUNC;
	return func < text->nr_funcs ? func : KSLED_NO_FUNC;
}

static void dump_event(const struct ksled_recording *rec, int cpu, u32 pid,
		       const struct ksled_record *record, u64 now)
{
	s64 cycles = (s64)((now << 8) - (record->stamp & ~0xffULL)) >> 8;
	const struct ksled_owner *owner;
	u32 func;

	list_for_each_entry_lockless(owner, &rec->owners, sibling) {
		func = READ_ONCE(owner->text->growing) ? KSLED_NO_FUNC : event_func(owner, record);
		if (func != KSLED_NO_FUNC)
			pr_emerg("cpu %d -%llu us pid %u %s %s %s [%s]\n", cpu,
				 mul_u64_u32_div(max(cycles, 0LL), USEC_PER_MSEC, tsc_khz ?: 1), pid,
				 context_name(record->context),
				 event_names[KSLED_RECORD_KIND(record)],
				 ksled_func_name(owner->text, func), owner->text->source.name);
	}
}

static void dump_cpu(const struct ksled_recording *rec, int cpu, u64 now)
{
	u64 head = ksled_ring_head(cpu), first = head, pos;
	const struct ksled_record *record;
	u32 events = 0, pid = 0;

	while (first && events < DUMP_EVENTS && head - first < DUMP_SLOTS)
		events += is_event(ksled_ring_slot(cpu, --first));

	/* The start of the segment is where the task is known from. */
	for (pos = round_down(first, KSLED_SEGMENT_SLOTS); pos < head; pos++) {
		record = ksled_ring_slot(cpu, pos);
		if (record && KSLED_RECORD_KIND(record) == KSLED_EV_TASK)
			pid = KSLED_RECORD_ID(record);
		else if (pos >= first && is_event(record))
			dump_event(rec, cpu, pid, record, now);
	}
}

static int dump_on_panic(struct notifier_block *block, unsigned long action, void *data)
{
	u64 now = ksled_clock();
	int cpu;

	pr_emerg("the last events before the panic, oldest first:\n");
	for_each_possible_cpu(cpu)
		dump_cpu(container_of(block, struct ksled_panic, block)->rec, cpu, now);
	return NOTIFY_DONE;
}

void ksled_panic_register(struct ksled_panic *panic, const struct ksled_recording *rec)
{
	panic->rec = rec;
	panic->block.notifier_call = dump_on_panic;
	atomic_notifier_chain_register(&panic_notifier_list, &panic->block);
}

void ksled_panic_unregister(struct ksled_panic *panic)
{
	if (panic->rec)
		atomic_notifier_chain_unregister(&panic_notifier_list, &panic->block);
}
