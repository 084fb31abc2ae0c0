// SPDX-License-Identifier: GPL-2.0
/*
 * Put the kernel's trace events into the rings.
 *
 * Only the code that is generated for an event knows how to make its record. perf has that
 * code run, and hands the record to whoever samples each hit. So there is a perf event for
 * each of them on each CPU. perf drops those when their CPU goes offline.
 */
#include <linux/cpuhotplug.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "events.h"

/* To perf, this id means the function tracer, on every function there is. */
#define FUNCTION_EVENT	1

struct event {
	struct list_head node;
	u32 id;
	struct perf_event *on_cpu[];
};

static void event_hit(struct perf_event *perf, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct ksled_events *events = perf->overflow_handler_context;

	events->put(perf->attr.config, data->raw->frag.data, data->raw->frag.size);
}

/* Replace what @event has on @cpu. It is no error if that has gone offline. */
static int event_open(struct ksled_events *events, struct event *event, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = event->id,
		.sample_period = 1,
		/* With the period, perf never throttles, and an event with a count is one sample. */
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
	};
	struct perf_event *perf;

	if (event->on_cpu[cpu])
		perf_event_disable(event->on_cpu[cpu]);
	perf = perf_event_create_kernel_counter(&attr, cpu, NULL, event_hit, events);
	if (IS_ERR(perf))
		return PTR_ERR(perf) == -ENODEV ? 0 : PTR_ERR(perf);
	if (event->on_cpu[cpu])
		perf_event_release_kernel(event->on_cpu[cpu]);
	event->on_cpu[cpu] = perf;
	return 0;
}

static void event_free(struct event *event)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (event->on_cpu[cpu])
			perf_event_release_kernel(event->on_cpu[cpu]);
	kfree(event);
}

static void events_renew(struct work_struct *work)
{
	struct ksled_events *events = container_of(work, struct ksled_events, renew);
	struct event *event;
	unsigned int cpu;

	mutex_lock(&events->lock);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &events->stale))
			continue;
		list_for_each_entry(event, &events->list, node)
			if (event_open(events, event, cpu))
				pr_warn("cannot record event %u on CPU %u\n", event->id, cpu);
	}
	mutex_unlock(&events->lock);
}

/* perf's locks nest outside that of hotplug, so the rest has to wait. */
static int events_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct ksled_events *events = container_of(node, struct ksled_events, node);

	cpumask_set_cpu(cpu, &events->stale);
	queue_work(KSLED_UNBOUND_WQ, &events->renew);
	return 0;
}

static int events_follow_cpus(struct ksled_events *events)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "ksled:online", events_cpu_online, NULL);

	if (state < 0)
		return state;
	events->state = state;
	return cpuhp_state_add_instance_nocalls(state, &events->node);
}

void ksled_events_init(struct ksled_events *events, ksled_event_put_t *put)
{
	events->put = put;
	mutex_init(&events->lock);
	INIT_LIST_HEAD(&events->list);
	INIT_WORK(&events->renew, events_renew);
}

static int events_open(struct ksled_events *events, u32 id)
{
	struct event *event;
	unsigned int cpu;
	int err = 0;

	list_for_each_entry(event, &events->list, node)
		if (event->id == id)
			return -EEXIST;
	event = kzalloc(struct_size(event, on_cpu, nr_cpu_ids), GFP_KERNEL);
	if (!event)
		return -ENOMEM;
	event->id = id;
	for_each_online_cpu(cpu)
		err = err ?: event_open(events, event, cpu);
	if (err) {
		event_free(event);
		return err;
	}
	list_add(&event->node, &events->list);
	events->count++;
	return 0;
}

int ksled_events_add(struct ksled_events *events, const struct ksled_tracepoint *request)
{
	int err;

	lockdep_assert_held(&ksled_lock);

	if (request->flags || request->id <= FUNCTION_EVENT || request->id > U16_MAX)
		return -EINVAL;
	if (events->count == KSLED_MAX_TRACEPOINTS)
		return -ENOSPC;
	err = events->state ? 0 : events_follow_cpus(events);

	mutex_lock(&events->lock);
	err = err ?: events_open(events, request->id);
	mutex_unlock(&events->lock);
	return err;
}

void ksled_events_uninit(struct ksled_events *events)
{
	struct event *event, *next;

	if (!events->state)
		return;
	cpuhp_state_remove_instance_nocalls(events->state, &events->node);
	cpuhp_remove_multi_state(events->state);
	cancel_work_sync(&events->renew);

	/* perf waits for two grace periods after each, and a file system has hundreds. */
	rcu_expedite_gp();
	list_for_each_entry_safe(event, next, &events->list, node)
		event_free(event);
	/* It does not wait for a hit if the event has another user. */
	synchronize_rcu();
	rcu_unexpedite_gp();
}
