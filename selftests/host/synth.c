// SPDX-License-Identifier: GPL-2.0
/* Synthetic traces for the tests. */
#include <unistd.h>

#include "synth.h"

#define NO_TASK		UINT32_MAX

/* Add a zeroed element to an array of @count, and evaluate to its address. */
#define append(array, count) ({						\
	typeof(&(array)) a__ = &(array);				\
	size_t n__ = (count);						\
									\
	*a__ = ksled__grow(*a__, n__, sizeof(**a__));			\
	assert_non_null(*a__);						\
	(typeof(*a__))memset(*a__ + n__, 0, sizeof(**a__));		\
})

struct synth *synth_new(u32 nr_cpus)
{
	struct synth *s = calloc(1, sizeof(*s));

	assert_non_null(s);
	s->info = (struct file_info) {
		.nr_cpus = nr_cpus,
		.tsc_khz = 1000000,
		.ring_bytes = 8 << 20,
		.options = KSLED_RECORD_IRQS,
		.kernel = "synthetic",
	};
	s->comm = "task";
	s->pack = true;
	s->cpus = calloc(nr_cpus, sizeof(*s->cpus));
	assert_non_null(s->cpus);
	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		s->cpus[cpu].announced = NO_TASK;
	return s;
}

void synth_free(struct synth *s)
{
	if (*s->path)
		unlink(s->path);
	for (u32 cpu = 0; cpu < s->info.nr_cpus; cpu++)
		free(s->cpus[cpu].slots);
	for (size_t i = 0; i < s->nr_modules; i++) {
		free(s->modules[i].functions);
		free(s->modules[i].sleds);
		free(s->modules[i].strings);
	}
	free(s->modules);
	free(s->cpus);
	free(s);
}

static u32 add_string(struct synth_module *module, const char *text)
{
	u32 offset = module->head.strings_bytes;

	do {
		*append(module->strings, module->head.strings_bytes++) = *text;
	} while (*text++);
	return offset;
}

void synth_module(struct synth *s, const char *name)
{
	struct synth_module *module = append(s->modules, s->nr_modules++);

	module->head.id = s->nr_modules;
	module->head.first_function = s->nr_functions + 1;
	module->head.first_sled = s->nr_sleds + 1;
	snprintf(module->head.name, sizeof(module->head.name), "%s", name);
	add_string(module, "");
}

static struct synth_module *last_module(struct synth *s)
{
	if (!s->nr_modules)
		synth_module(s, "mod");
	return &s->modules[s->nr_modules - 1];
}

void synth_types(struct synth *s, const void *types, size_t bytes)
{
	last_module(s)->types = types;
	last_module(s)->types_bytes = bytes;
}

u32 synth_func(struct synth *s, const char *name)
{
	struct synth_module *module = last_module(s);
	struct ksled_function *function = append(module->functions, module->head.nr_functions++);

	function->id = ++s->nr_functions;
	function->name = add_string(module, name);
	function->flags = KSLED_FUNC_SELECTED | KSLED_FUNC_PATCHED;
	function->size_bytes = 64;
	function->instructions = 16;
	return function->id;
}

struct ksled_function *synth_function(struct synth *s, u32 id)
{
	struct synth_module *module = last_module(s);

	while (id < module->head.first_function)
		module--;
	return &module->functions[id - module->head.first_function];
}

u32 synth_sled(struct synth *s, u32 func, u32 kind, u32 target, const char *target_name)
{
	struct synth_module *module = last_module(s);
	struct ksled_sled *sled = append(module->sleds, module->head.nr_sleds++);

	sled->id = ++s->nr_sleds;
	sled->function = func;
	sled->kind = kind;
	sled->target = target;
	sled->target_name = target_name ? add_string(module, target_name) : 0;
	return sled->id;
}

void synth_on(struct synth *s, u32 cpu, u32 pid)
{
	s->cpu = cpu;
	s->context = CONTEXT_TASK;
	s->cpus[cpu].pid = pid;
}

static void put(struct synth *s, u64 tsc, u32 kind, u32 id, u16 sp, const void *payload,
		size_t bytes)
{
	struct synth_cpu *cpu = &s->cpus[s->cpu];

	*append(cpu->slots, cpu->count++) = (struct ksled_record) {
		.stamp = tsc << 8 | 1,
		.sp = sp,
		.context = s->context,
		.what = kind << 24 | id,
	};
	for (size_t done = 0; done < bytes; done += KSLED_DATA_BYTES) {
		struct ksled_data data = { .lap = 1, .kind = KSLED_EV_DATA };

		memcpy(data.bytes, payload + done, min_u64(bytes - done, KSLED_DATA_BYTES));
		memcpy(append(cpu->slots, cpu->count++), &data, sizeof(data));
	}
}

static void put_sync(struct synth *s, u64 tsc, u32 flags)
{
	struct synth_cpu *cpu = &s->cpus[s->cpu];
	struct ksled_sync sync = { .tsc = tsc, .lost = cpu->end.lost, .flags = flags };

	put(s, tsc, KSLED_EV_SYNC, s->cpu, 0, &sync, sizeof(sync));
	cpu->synced = true;
	cpu->announced = NO_TASK;
}

void synth_record(struct synth *s, u64 tsc, u32 kind, u32 id, u16 sp, const void *payload,
		  size_t bytes)
{
	struct synth_cpu *cpu = &s->cpus[s->cpu];

	if (!cpu->synced || cpu->count % KSLED_BLOCK_SLOTS == 0)
		put_sync(s, tsc, 0);
	if (((kind >= KSLED_EV_ENTRY && kind <= KSLED_EV_HIDDEN) || ksled_is_message(kind) ||
	     kind == KSLED_EV_DONE) && cpu->announced != cpu->pid) {
		struct ksled_task task = { .tgid = s->tgid ?: cpu->pid, .serial = s->serial };

		snprintf(task.comm, sizeof(task.comm), "%s", s->comm);
		put(s, tsc, KSLED_EV_TASK, cpu->pid, 0, &task, sizeof(task));
		cpu->announced = cpu->pid;
	}
	put(s, tsc, kind, id, sp, payload, bytes);
}

void synth_message(struct synth *s, u64 tsc, u32 kind, u32 func, u64 value, const void *bytes,
		   size_t size)
{
	struct ksled_message message = { value, size };

	if (bytes) {
		message.kept_bytes = min_u64(size, sizeof(message.bytes));
		memcpy(message.bytes, bytes, message.kept_bytes);
	}
	synth_record(s, tsc, kind, func, 0, &message,
		     offsetof(struct ksled_message, bytes) + message.kept_bytes);
}

void synth_switch(struct synth *s, u64 tsc, u32 next, enum ksled_switch_reason reason)
{
	struct ksled_switch payload = { .prev = s->cpus[s->cpu].pid, .reason = reason };

	synth_record(s, tsc, KSLED_EV_SWITCH, next, 0, &payload, sizeof(payload));
	s->cpus[s->cpu].pid = next;
}

static struct ksled_task task_named(const struct synth *s, u32 pid, const char *comm)
{
	struct ksled_task task = { .tgid = s->tgid ?: pid, .serial = s->serial };

	snprintf(task.comm, sizeof(task.comm), "%s", comm);
	return task;
}

void synth_switch_detail(struct synth *s, u64 tsc, u32 next, const char *comm,
			 enum ksled_switch_reason reason, const char *place)
{
	struct ksled_switch_detail payload = {
		.sched = { .prev = s->cpus[s->cpu].pid, .reason = reason },
		.next = task_named(s, next, comm),
	};

	assert_int_not_equal(s->serial, 0);
	snprintf(payload.place, sizeof(payload.place), "%s", place);
	synth_record(s, tsc, KSLED_EV_SWITCH, next, 0, &payload, sizeof(payload));
	s->cpus[s->cpu].pid = next;
	s->comm = comm;
}

void synth_wake(struct synth *s, u64 tsc, u32 pid, const char *comm, enum ksled_wake_source source,
		const char *name)
{
	struct ksled_wake payload = {
		.pid = s->cpus[s->cpu].pid,
		.source = source,
		.waker = task_named(s, s->cpus[s->cpu].pid, s->comm),
		.woken = task_named(s, pid, comm),
	};

	snprintf(payload.name, sizeof(payload.name), "%s", name);
	synth_record(s, tsc, KSLED_EV_WAKE, pid, 0, &payload, sizeof(payload));
}

void synth_gap(struct synth *s, u64 tsc, u64 lost)
{
	s->cpus[s->cpu].end.lost += lost;
	put_sync(s, tsc, KSLED_SYNC_GAP);
}

static void save_module(struct writer *writer, u32 type, const struct synth_module *module)
{
	const struct ksled_module *head = &module->head;
	struct file_module sizes = {
		sizeof(*head), sizeof(*module->functions), sizeof(*module->sleds)
	};
	size_t bytes;
	char *data;
	FILE *out = open_memstream(&data, &bytes);

	fwrite(&sizes, sizeof(sizes), 1, out);
	fwrite(head, sizeof(*head), 1, out);
	for (u32 i = 0; i < head->nr_functions; i++)
		fwrite(&module->functions[i], sizes.function_bytes, 1, out);
	for (u32 i = 0; i < head->nr_sleds; i++)
		fwrite(&module->sleds[i], sizes.sled_bytes, 1, out);
	fwrite(module->strings, 1, head->strings_bytes, out);
	assert_int_equal(fclose(out), 0);

	assert_int_equal(ksled__writer_add(writer, type, head->id, data, bytes), 0);
	if (module->types)
		assert_int_equal(ksled__writer_add(writer, CHUNK_TYPES, head->id, module->types,
						   module->types_bytes), 0);
	free(data);
}

static void start_file(struct synth *s)
{
	if (s->writer)
		return;
	if (!*s->path) {
		snprintf(s->path, sizeof(s->path), P_tmpdir "/ksled-test.XXXXXX");
		assert_int_equal(close(mkstemp(s->path)), 0);
	}
	assert_int_equal(ksled__writer_new(s->path, &s->info, "synth", &s->writer), 0);
	for (size_t i = 0; i < s->nr_modules; i++)
		save_module(s->writer, CHUNK_MODULE, &s->modules[i]);
}

static void save_slots(struct synth *s, u32 cpu)
{
	start_file(s);
	assert_int_equal(ksled__writer_add_slots(s->writer, cpu, s->cpus[cpu].slots,
						 s->cpus[cpu].count), 0);
}

void synth_flush(struct synth *s)
{
	save_slots(s, s->cpu);
	s->cpus[s->cpu].count = 0;
}

void synth_save_decoded(struct synth *s)
{
	save_module(s->writer, CHUNK_DECODED, last_module(s));
}

const char *synth_save(struct synth *s)
{
	struct file_cpu *ends = calloc(s->info.nr_cpus, sizeof(*ends));
	u64 ignored;

	/* Last CPU first: the order of draining must not matter. */
	for (u32 i = s->info.nr_cpus; i--;) {
		save_slots(s, i);
		ends[i] = s->cpus[i].end;
	}
	assert_int_equal(ksled__writer_add(s->writer, CHUNK_END, 0, ends,
					   s->info.nr_cpus * sizeof(*ends)), 0);
	if (s->pack)
		assert_int_equal(ksled__writer_pack(s->writer, &ignored), 0);
	assert_int_equal(ksled__writer_commit(s->writer, &ignored), 0);
	ksled__writer_free(s->writer);
	s->writer = NULL;
	free(ends);
	return s->path;
}

u64 synth_random(u64 *seed, u64 limit)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*seed >> 24) % limit;
}
