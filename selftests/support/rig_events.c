// SPDX-License-Identifier: GPL-2.0
/* The data side of the rig: drain the rings, check them, count and spell events. */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"

#define COUNTED_IDS	(1 << 20)
#define NO_TASK		(~0U)

static bool is_function_event(__u32 kind)
{
	return kind >= KSLED_EV_ENTRY && kind <= KSLED_EV_HIDDEN;
}

static enum rig_context context_of(__u16 bits)
{
	if (bits & KSLED_CONTEXT_NMI)
		return RIG_NMI;
	if (bits & KSLED_CONTEXT_HARDIRQ)
		return RIG_HARDIRQ;
	return bits & KSLED_CONTEXT_SOFTIRQ ? RIG_SOFTIRQ : RIG_TASK;
}

static const struct ksled_record *slot_at(const struct rig *rig, __u32 cpu, __u64 pos)
{
	const struct ksled_record *slot;

	slot = &rig->rings[cpu * rig->ring_slots + (pos & (rig->ring_slots - 1))];
	if ((__u8)__atomic_load_n(&slot->stamp, __ATOMIC_ACQUIRE) != KSLED_LAP(pos, rig->ring_slots))
		return NULL;
	return slot;
}

static void take_event(struct rig *rig, struct rig_event *event, __u64 pos)
{
	__u32 cpu = event->cpu;

	if ((event->kind == KSLED_EV_SYNC) != !(pos % KSLED_BLOCK_SLOTS))
		errx(1, "cpu %u: kind %u at slot %llu", cpu, event->kind, pos);
	if (event->tsc < rig->last_tsc[cpu])
		errx(1, "cpu %u: time goes back at slot %llu", cpu, pos);
	rig->last_tsc[cpu] = event->tsc;

	if (event->kind == KSLED_EV_SYNC) {
		if (event->id != cpu)
			errx(1, "cpu %u: a block of cpu %u", cpu, event->id);
		rig->gaps += event->payload.sync.flags & KSLED_SYNC_GAP;
		rig->pid[cpu] = NO_TASK;
	} else if (event->kind == KSLED_EV_TASK) {
		rig->pid[cpu] = event->id;
	} else if (is_function_event(event->kind)) {
		if (rig->pid[cpu] == NO_TASK || event->id >= COUNTED_IDS)
			errx(1, "cpu %u: an event with no task, or a wild id, at %llu", cpu, pos);
		rig->counts[event->id][event->kind][event->context]++;
		rig->delivered++;
	}
	if (rig->count_only)
		return;

	if (rig->nr_events == rig->events_room) {
		rig->events_room = 2 * rig->events_room + 4096;
		rig->events = reallocarray(rig->events, rig->events_room, sizeof(*event));
		if (!rig->events)
			err(1, "events");
	}
	event->pid = rig->pid[cpu];
	event->order = rig->nr_events;
	rig->events[rig->nr_events++] = *event;
}

static void drain_ring(struct rig *rig, __u32 cpu)
{
	__u64 pos = rig->cursors[cpu].tail, end = pos + rig->ring_slots, start;
	const struct ksled_record *slot;
	size_t used;

	while (pos < end && (slot = slot_at(rig, cpu, pos))) {
		struct rig_event event = {
			.tsc = KSLED_RECORD_TSC(slot),
			.cpu = cpu,
			.kind = KSLED_RECORD_KIND(slot),
			.id = KSLED_RECORD_ID(slot),
			.sp = slot->sp,
			.context = context_of(slot->context),
		};

		start = pos++;
		for (used = 0; used < sizeof(event.payload.bytes); used += KSLED_DATA_BYTES, pos++) {
			slot = slot_at(rig, cpu, pos);
			if (!slot || KSLED_RECORD_KIND(slot) != KSLED_EV_DATA)
				break;
			memcpy(event.payload.bytes + used, ((const struct ksled_data *)slot)->bytes,
			       KSLED_DATA_BYTES);
		}
		take_event(rig, &event, start);
		__atomic_store_n(&rig->cursors[cpu].tail, pos, __ATOMIC_RELEASE);
	}
}

void rig_drain(struct rig *rig)
{
	__u32 cpu;

	rig->counts = rig->counts ?: calloc(COUNTED_IDS, sizeof(*rig->counts));
	if (!rig->counts)
		err(1, "counts");
	for (cpu = 0; cpu < rig->info.nr_cpus; cpu++)
		drain_ring(rig, cpu);
}

static void *drainer(void *data)
{
	struct rig *rig = data;
	struct pollfd ready = { rig->fd, POLLIN, 0 };

	while (__atomic_load_n(&rig->draining, __ATOMIC_ACQUIRE)) {
		poll(&ready, 1, 50);
		rig_drain(rig);
	}
	return NULL;
}

void rig_drain_in_background(struct rig *rig)
{
	struct sched_param priority = { .sched_priority = 1 };

	rig->draining = true;
	if (pthread_create(&rig->drainer, NULL, drainer, rig) ||
	    pthread_setschedparam(rig->drainer, SCHED_FIFO, &priority))
		errx(1, "cannot start the drainer");
}

static struct ksled_stats stats_of(struct rig *rig, __u32 cpu)
{
	struct ksled_stats stats = { .cpu = cpu };

	if (rig_ioctl(rig, KSLED_IOC_GET_STATS, &stats))
		err(1, "stats of cpu %u", cpu);
	return stats;
}

void rig_wait_for_room(struct rig *rig)
{
	__u32 cpu;

	for (cpu = 0; cpu < rig->info.nr_cpus; cpu++)
		while (stats_of(rig, cpu).head >
		       __atomic_load_n(&rig->cursors[cpu].tail, __ATOMIC_RELAXED) + rig->ring_slots / 2)
			usleep(1000);
}

void rig_stop(struct rig *rig)
{
	__u32 cpu;

	if (rig_ioctl(rig, KSLED_IOC_STOP, NULL))
		err(1, "stop");
	if (__atomic_exchange_n(&rig->draining, false, __ATOMIC_RELEASE))
		pthread_join(rig->drainer, NULL);
	rig_drain(rig);
	for (cpu = 0; cpu < rig->info.nr_cpus; cpu++)
		if (rig->cursors[cpu].tail != stats_of(rig, cpu).head)
			errx(1, "cpu %u: slot %llu was never finished", cpu, rig->cursors[cpu].tail);
}

void rig_seek_oldest(struct rig *rig)
{
	__u64 end;
	__u32 cpu;

	for (cpu = 0; cpu < rig->info.nr_cpus; cpu++) {
		end = (stats_of(rig, cpu).head + KSLED_BLOCK_SLOTS - 1) & -(__u64)KSLED_BLOCK_SLOTS;
		rig->cursors[cpu].tail = end > rig->ring_slots ? end - rig->ring_slots : 0;
		rig->last_tsc[cpu] = 0;
	}
}

__u64 rig_lost(struct rig *rig)
{
	__u64 lost = 0;
	__u32 cpu;

	for (cpu = 0; cpu < rig->info.nr_cpus; cpu++)
		lost += stats_of(rig, cpu).lost;
	return lost;
}

__u64 rig_count(const struct rig *rig, __u32 id, enum ksled_kind kind)
{
	const __u64 *counts = rig->counts[id][kind];

	return counts[RIG_TASK] + counts[RIG_SOFTIRQ] + counts[RIG_HARDIRQ] + counts[RIG_NMI];
}

int rig_by_time(const void *a, const void *b)
{
	const struct rig_event *x = a, *y = b;

	if (x->tsc != y->tsc)
		return x->tsc < y->tsc ? -1 : 1;
	return x->order < y->order ? -1 : 1;
}

static void spell(FILE *out, const struct rig_module *module, const struct rig_event *event)
{
	__u32 index = event->id - module->info.first_sled;
	const char *name = rig_name(module, event->id);

	if (event->kind != KSLED_EV_LEAVE && name)
		fprintf(out, " %c%s", " +-> ?"[event->kind], name);
	else if (event->kind == KSLED_EV_LEAVE && index < module->info.nr_sleds)
		fprintf(out, " %s=>%s", rig_name(module, module->sleds[index].function),
			module->strings + module->sleds[index].target_name);
}

const char *rig_sequence(struct rig *rig, __u32 pid)
{
	const struct rig_event *event;
	static char *text;
	size_t size;
	FILE *out;
	__u32 i;

	rig_drain(rig);
	qsort(rig->events, rig->nr_events, sizeof(*event), rig_by_time);

	free(text);
	out = open_memstream(&text, &size);
	for (event = rig->events; event < rig->events + rig->nr_events; event++) {
		if (!is_function_event(event->kind) || event->context != RIG_TASK ||
		    (pid && event->pid != pid))
			continue;
		for (i = 0; i < rig->nr_modules; i++)
			spell(out, rig->modules[i], event);
	}
	fclose(out);
	rig->nr_events = 0;
	return size ? text + 1 : text;
}
