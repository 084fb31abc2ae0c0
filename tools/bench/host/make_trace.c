// SPDX-License-Identifier: GPL-2.0
/*
 * usage: make_trace FILE CPUS EVENTS
 *
 * Write the trace of a busy module that is as large as xfs. Its tasks walk one
 * random call graph on all CPUs at once, and sleep, are preempted and migrate.
 * Prints the number of calls.
 */
#include <err.h>

#include "synth.h"

/* A function calls those of deeper layers. Lower numbers in each are called more. */
#define LAYERS		25
#define LAYER_FUNCS	120
#define MAX_CALLS	6
#define TASKS_PER_CPU	4
#define SWITCH_EVENTS	500
/* The CPUs' clocks advance together, by this many cycles at a time. */
#define STRIDE_CYCLES	20000
#define FLUSH_SLOTS	EVENTS_MAX_SLOTS

struct function {
	u32 id;
	u32 cycles;		/* from one of its events to the next, at least */
	u32 nr_calls;
	struct call {
		const struct function *callee;
		u32 percent;	/* of calls that reach it */
	} calls[MAX_CALLS];
};

struct task {
	u32 pid;
	u32 depth;
	u64 left_at;
	struct {
		const struct function *function;
		u32 next_call;
	} stack[LAYERS];
};

struct cpu {
	struct task *task;
	u64 clock;
};

static struct function functions[LAYERS][LAYER_FUNCS];
static struct task **waiting;
static size_t nr_waiting;
static struct synth *synth;
static u64 seed = 1, events, calls;

static u64 pick(u64 limit)
{
	return synth_random(&seed, limit);
}

static const struct function *pick_function(u32 layer)
{
	return &functions[layer][pick(1 + pick(LAYER_FUNCS))];
}

static void make_function(u32 layer, u32 index)
{
	struct function *function = &functions[layer][index];
	char name[32];

	snprintf(name, sizeof(name), "layer%u_function%u", layer, index);
	function->id = synth_func(synth, name);
	function->cycles = 50 + pick(1 + pick(400));
	/* A third are leaves. */
	if (layer == LAYERS - 1 || (layer && !pick(3)))
		return;

	function->nr_calls = 1 + pick(MAX_CALLS);
	for (u32 i = 0; i < function->nr_calls; i++) {
		function->calls[i].callee = pick_function(min_u64(layer + 1 + pick(3), LAYERS - 1));
		function->calls[i].percent = pick(2) ? 100 : pick(100);
	}
}

/* The next function that @task calls, or NULL if it returns first. */
static const struct function *next_callee(struct task *task)
{
	const struct function *function;
	u32 *next;

	if (!task->depth)
		return pick_function(0);
	function = task->stack[task->depth - 1].function;
	next = &task->stack[task->depth - 1].next_call;
	while (*next < function->nr_calls) {
		const struct call *call = &function->calls[(*next)++];

		if (pick(100) < call->percent)
			return call->callee;
	}
	return NULL;
}

/* Each step has noise, and one in 64 takes a cache miss or worse. */
static void step(struct cpu *cpu, const struct function *callee)
{
	struct task *task = cpu->task;
	const struct function *function = callee ?: task->stack[task->depth - 1].function;

	cpu->clock += function->cycles + pick(32) + (pick(64) ? 0 : pick(256 << pick(8)));
	events++;
	if (!callee) {
		synth_exit(synth, cpu->clock, function->id, --task->depth);
		return;
	}
	calls++;
	synth_entry(synth, cpu->clock, function->id, task->depth);
	task->stack[task->depth].function = function;
	task->stack[task->depth++].next_call = 0;
}

static void schedule(struct cpu *cpu)
{
	struct task **slot = &waiting[pick(nr_waiting)], *next = *slot;

	if (next->left_at >= cpu->clock)
		return;
	synth_switch(synth, ++cpu->clock, next->pid,
		     pick(4) ? KSLED_SWITCH_SLEEP : KSLED_SWITCH_PREEMPT);
	cpu->task->left_at = cpu->clock;
	*slot = cpu->task;
	cpu->task = next;
}

static void run_cpu(struct cpu *cpus, u32 index, u64 until, u64 max_events)
{
	struct cpu *cpu = &cpus[index];

	synth_on(synth, index, cpu->task->pid);
	while (cpu->clock < until && events < max_events) {
		step(cpu, next_callee(cpu->task));
		if (!pick(SWITCH_EVENTS))
			schedule(cpu);
	}
	if (synth->cpus[index].count >= FLUSH_SLOTS)
		synth_flush(synth);
}

static void simulate(u32 nr_cpus, u64 max_events)
{
	struct task *tasks = calloc((size_t)TASKS_PER_CPU * nr_cpus, sizeof(*tasks));
	struct cpu *cpus = calloc(nr_cpus, sizeof(*cpus));

	waiting = calloc((size_t)TASKS_PER_CPU * nr_cpus, sizeof(void *));
	if (!tasks || !cpus || !waiting)
		errx(EXIT_FAILURE, "out of memory");
	for (u32 i = 0; i < TASKS_PER_CPU * nr_cpus; i++) {
		tasks[i].pid = 1000 + i;
		if (i < nr_cpus)
			cpus[i].task = &tasks[i];
		else
			waiting[nr_waiting++] = &tasks[i];
	}

	for (u64 until = STRIDE_CYCLES; events < max_events; until += STRIDE_CYCLES) {
		for (u32 i = 0; i < nr_cpus; i++)
			run_cpu(cpus, i, until, max_events);
	}
	free(waiting);
	free(cpus);
	free(tasks);
}

int main(int argc, char **argv)
{
	u32 nr_cpus = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;

	if (!nr_cpus)
		errx(EXIT_FAILURE, "usage: make_trace FILE CPUS EVENTS");
	synth = synth_new(nr_cpus);
	synth->info.tsc_khz = 2600000;
	synth->info.inside_millicycles = 45000;
	synth->info.call_millicycles = 95000;
	snprintf(synth->path, sizeof(synth->path), "%s", argv[1]);
	for (u32 i = 0; i < LAYERS * LAYER_FUNCS; i++)
		make_function(i / LAYER_FUNCS, i % LAYER_FUNCS);

	simulate(nr_cpus, strtoull(argv[3], NULL, 10));
	synth_save(synth);
	printf("%lu\n", calls);
	return EXIT_SUCCESS;
}
