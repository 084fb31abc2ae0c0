// SPDX-License-Identifier: GPL-2.0
/*
 * A simulated machine that makes a random trace.
 *
 * It finds the truth in another way than the library does: at each step, it adds
 * the time that passes to every open call, by what that call's task is doing.
 */
#include "forest.h"

#define NR_FUNCS	12
#define MAX_DEPTH	10

struct sim_stack {
	size_t calls[MAX_DEPTH];
	u32 depths[MAX_DEPTH];		/* a tail call shares its parent's */
	u32 height;
	bool in_handler;
};

/* Softirqs can be preempted, as on PREEMPT_RT. */
struct sim_task {
	struct sim_stack stacks[2];	/* by context */
	u32 pid;
	u32 cpu;
	bool running;
	u32 reason;
};

struct sim_cpu {
	struct sim_task *task;
	struct sim_stack stacks[2];	/* hardirq and NMI */
	u64 skew;
	u64 last_record;
	u64 lost;
	bool in_gap;
};

struct sim {
	struct forest *forest;
	struct sim_cpu *cpus;
	struct sim_task *tasks;		/* the idle tasks come first */
	u32 nr_tasks;
	u32 nr_gaps;
	u32 cpu;			/* the one that acts */
	u64 now;
};

static u64 pick(struct sim *sim, u64 limit)
{
	return synth_random(&sim->forest->seed, limit);
}

static struct sim_stack *stack_of(struct sim_cpu *cpu, u32 context)
{
	return context < 2 ? &cpu->task->stacks[context] : &cpu->stacks[context - 2];
}

static u32 context_of(struct sim_cpu *cpu)
{
	u32 context = KSLED_CTX_NMI;

	while (context && !stack_of(cpu, context)->in_handler && !stack_of(cpu, context)->height)
		context--;
	return context;
}

static struct true_call *call_on(struct sim *sim, const struct sim_stack *stack, u32 index)
{
	return &sim->forest->calls[stack->calls[index]];
}

static struct true_call *visible_top(struct sim *sim, const struct sim_stack *stack)
{
	for (u32 i = stack->height; i--;) {
		if (!call_on(sim, stack, i)->hidden)
			return call_on(sim, stack, i);
	}
	return NULL;
}

static void age(struct sim *sim, const struct sim_stack *stack, struct ksled_span passed)
{
	for (u32 i = 0; i < stack->height; i++) {
		struct true_call *call = call_on(sim, stack, i);

		call->time.total += passed.total;
		call->time.sleep += passed.sleep;
		call->time.preempt += passed.preempt;
		call->time.irq += passed.irq;
		call->near_gap |= sim->nr_gaps > 0;
	}
	if (visible_top(sim, stack))
		visible_top(sim, stack)->self += passed.total;
}

static void tick(struct sim *sim)
{
	u64 dt = 1 + pick(sim, pick(sim, 50) ? 300 : 200000);

	sim->now += dt;
	for (u32 i = 0; i < sim->forest->nr_cpus; i++) {
		u32 top = context_of(&sim->cpus[i]);

		for (u32 context = 0; context <= top; context++)
			age(sim, stack_of(&sim->cpus[i], context),
			    (struct ksled_span){ dt, .irq = context < top ? dt : 0 });
	}
	for (u32 i = 0; i < sim->nr_tasks; i++) {
		const struct sim_task *task = &sim->tasks[i];
		u64 asleep = task->reason == KSLED_SWITCH_SLEEP ? dt : 0;

		for (u32 context = 0; !task->running && context < 2; context++)
			age(sim, &task->stacks[context],
			    (struct ksled_span){ dt, asleep, dt - asleep });
	}
}

static void spoil(struct sim *sim)
{
	for (u32 context = 0; context <= KSLED_CTX_NMI; context++) {
		struct sim_stack *stack = stack_of(&sim->cpus[sim->cpu], context);

		for (u32 i = 0; i < stack->height; i++)
			call_on(sim, stack, i)->spoilt = true;
	}
}

static void emit(struct sim *sim, u32 context, u32 kind, u32 id, u32 depth, const u64 *value)
{
	static const u16 bits[] = { CONTEXT_TASK, CONTEXT_SOFTIRQ, CONTEXT_HARDIRQ, CONTEXT_NMI };
	struct sim_cpu *cpu = &sim->cpus[sim->cpu];
	struct synth *s = sim->forest->synth;

	sim->forest->events += kind <= KSLED_EV_HIDDEN;
	if (cpu->in_gap) {
		cpu->lost += kind <= KSLED_EV_HIDDEN;
		spoil(sim);
		return;
	}
	synth_on(s, sim->cpu, cpu->task->pid);
	/* The low byte's other bits mean nothing. */
	s->context = bits[context] | pick(sim, 128) << 1;
	synth_record(s, sim->now + cpu->skew, kind, id, synth_sp(depth), value,
		     value ? sizeof(*value) : 0);
	cpu->last_record = sim->now;
}

static void enter(struct sim *sim, u32 context, bool tail)
{
	struct sim_cpu *cpu = &sim->cpus[sim->cpu];
	struct sim_stack *stack = stack_of(cpu, context);
	u32 depth = stack->height ? stack->depths[stack->height - 1] + !tail : 0;
	struct true_call *parent = visible_top(sim, stack);
	struct forest *forest = sim->forest;
	struct true_call call = {
		.func = 1 + pick(sim, NR_FUNCS),
		.pid = cpu->task->pid,
		.context = context,
		.start = sim->now,
		.parent_start = parent ? parent->start : 0,
		.hidden = tail && !pick(sim, 3),
		.tail = tail,
		.entry_lost = cpu->in_gap,
	};

	for (u32 i = 0; i < stack->height; i++)
		call_on(sim, stack, i)->time.descendants++;
	if (tail)
		emit(sim, context, KSLED_EV_TAIL, call_on(sim, stack, stack->height - 1)->func,
		     depth, NULL);
	emit(sim, context, call.hidden ? KSLED_EV_HIDDEN : KSLED_EV_ENTRY, call.func, depth, NULL);

	forest->calls = ksled__grow(forest->calls, forest->nr_calls, sizeof(call));
	forest->calls[forest->nr_calls] = call;
	stack->calls[stack->height] = forest->nr_calls++;
	stack->depths[stack->height++] = depth;
}

static void leave(struct sim *sim, u32 context)
{
	struct sim_stack *stack = stack_of(&sim->cpus[sim->cpu], context);
	u64 value = pick(sim, 8) ? 0 : sim->now;
	struct true_call *call;

	emit(sim, context, KSLED_EV_EXIT, call_on(sim, stack, stack->height - 1)->func,
	     stack->depths[stack->height - 1], value ? &value : NULL);
	do {
		call = call_on(sim, stack, --stack->height);
		call->end = sim->now;
		call->retval = value;
	} while (call->tail);
}

static void handler(struct sim *sim, u32 context, bool starts)
{
	emit(sim, context, starts ? KSLED_EV_IRQ_ENTER : KSLED_EV_IRQ_EXIT, 0, 0, NULL);
	stack_of(&sim->cpus[sim->cpu], context)->in_handler = starts;
}

static void schedule(struct sim *sim)
{
	struct sim_task *next = &sim->tasks[pick(sim, sim->nr_tasks)];
	struct sim_cpu *cpu = &sim->cpus[sim->cpu];
	struct sim_task *prev = cpu->task;
	u64 payload;

	if (!next->pid)
		next = &sim->tasks[sim->cpu];
	if (next->running)
		return;

	prev->running = false;
	prev->reason = pick(sim, 2);
	payload = (u64)prev->reason << 32 | prev->pid;
	emit(sim, KSLED_CTX_TASK, KSLED_EV_SWITCH, next->pid, 0, &payload);

	for (u32 context = 0; context < 2; context++) {
		for (u32 i = 0; i < next->stacks[context].height; i++)
			call_on(sim, &next->stacks[context], i)->migrations += next->cpu != sim->cpu;
	}
	next->running = true;
	next->cpu = sim->cpu;
	cpu->task = next;
	if (cpu->in_gap)
		spoil(sim);
}

static void toggle_gap(struct sim *sim)
{
	struct sim_cpu *cpu = &sim->cpus[sim->cpu];
	struct forest *forest = sim->forest;

	cpu->in_gap = !cpu->in_gap;
	if (cpu->in_gap) {
		/* For all that a reader knows, it began at the last record. */
		for (size_t i = 0; i < forest->nr_calls; i++)
			forest->calls[i].near_gap |= forest->calls[i].end >= cpu->last_record;
		sim->nr_gaps++;
		return;
	}
	synth_on(forest->synth, sim->cpu, cpu->task->pid);
	synth_gap(forest->synth, sim->now + cpu->skew, cpu->lost);
	cpu->last_record = sim->now;
	cpu->lost = 0;
	sim->nr_gaps--;
}

static void step(struct sim *sim)
{
	struct sim_cpu *cpu = &sim->cpus[sim->cpu];
	u32 context = context_of(cpu), dice = pick(sim, 100);
	struct sim_stack *stack = stack_of(cpu, context);

	if (sim->forest->gaps && !pick(sim, cpu->in_gap ? 20 : 1000))
		toggle_gap(sim);
	else if (dice < 3 && context < KSLED_CTX_HARDIRQ)
		handler(sim, context + 1 + pick(sim, KSLED_CTX_HARDIRQ - context), true);
	else if (dice == 3 && context < KSLED_CTX_NMI)
		enter(sim, KSLED_CTX_NMI, false);
	else if (dice < 10 && context < KSLED_CTX_HARDIRQ)
		schedule(sim);
	else if (dice < (context ? 35 : 58) && stack->height < MAX_DEPTH)
		enter(sim, context, stack->height && !pick(sim, 5));
	else if (stack->height)
		leave(sim, context);
	else if (stack->in_handler)
		handler(sim, context, false);
}

static void boot(struct sim *sim)
{
	struct forest *forest = sim->forest;

	forest->synth = synth_new(forest->nr_cpus);
	for (u32 i = 0; i < NR_FUNCS; i++)
		synth_func(forest->synth, (char[]){ 'a' + i, '\0' });

	sim->nr_tasks = 2 * forest->nr_cpus + 3;
	sim->tasks = calloc(sim->nr_tasks, sizeof(*sim->tasks));
	sim->cpus = calloc(forest->nr_cpus, sizeof(*sim->cpus));
	for (u32 i = 0; i < sim->nr_tasks; i++)
		sim->tasks[i].pid = i < forest->nr_cpus ? 0 : i;
	for (u32 i = 0; i < forest->nr_cpus; i++) {
		sim->cpus[i].task = &sim->tasks[i];
		sim->cpus[i].skew = forest->skew ? pick(sim, 100000) : 0;
		sim->tasks[i].running = true;
		sim->tasks[i].cpu = i;
	}
}

void forest_grow(struct forest *forest)
{
	struct sim sim = { .forest = forest, .now = 1000 };

	boot(&sim);
	for (u32 i = 0; i < forest->steps; i++) {
		tick(&sim);
		sim.cpu = pick(&sim, forest->nr_cpus);
		step(&sim);
	}
	for (u32 i = 0; i < forest->nr_cpus; i++) {
		forest->synth->cpus[i].end.lost += sim.cpus[i].lost;
		forest->synth->cpus[i].end.flags = sim.cpus[i].in_gap ? FILE_CPU_GAP : 0;
	}
	free(sim.tasks);
	free(sim.cpus);
}
