// SPDX-License-Identifier: GPL-2.0
/* Opening a trace file: load its tables, and note where its events are. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/trace.h"

/* A small file can decompress to a great deal. */
#define MAX_TABLE_BYTES		(256U << 20)

struct loader {
	struct ksled_trace *trace;
	struct chunk_file file;
	struct chunk chunk;
	struct buffer raw;
	u64 offset;
	u64 table_bytes;
};

static char *escaped(const char *text, size_t len)
{
	char *copy = malloc(4 * len + 1);

	if (copy)
		ksled__escape(copy, text, len);
	return copy;
}

static int load_info(struct loader *loader)
{
	struct ksled_trace *trace = loader->trace;
	size_t bytes = loader->chunk.raw_bytes;
	const char *data = loader->raw.data;
	struct file_info in;

	ksled__copy_struct(&in, sizeof(in), data, bytes);
	if (trace->cpus || in.info_bytes < offsetof(struct file_info, depth) || in.info_bytes > bytes ||
	    !in.nr_cpus || in.nr_cpus > FILE_MAX_CPUS || !in.tsc_khz)
		return fail_damaged(&loader->file, "its description makes no sense");
	ksled__copy_struct(&in, sizeof(in), data, in.info_bytes);

	trace->cpus = calloc(in.nr_cpus, sizeof(*trace->cpus));
	trace->info.kernel = escaped(in.kernel, sizeof(in.kernel));
	trace->info.command = escaped(data + in.info_bytes, bytes - in.info_bytes);
	if (!trace->cpus || !trace->info.kernel || !trace->info.command)
		return fail_nomem();

	trace->info.start_time = in.start_time;
	trace->info.inside_millicycles = in.inside_millicycles;
	trace->info.call_millicycles = in.call_millicycles;
	trace->before_cycles = in.before_cycles;
	trace->after_cycles = in.after_cycles;
	trace->info.tsc_khz = in.tsc_khz;
	trace->info.nr_cpus = in.nr_cpus;
	trace->info.ring_bytes = in.ring_bytes;
	trace->info.options = in.options;
	trace->info.depth = in.depth;
	trace->info.tsc_unstable = in.flags & KSLED_INFO_TSC_UNSTABLE;
	trace->info.pid_namespace = in.flags & KSLED_INFO_PID_NS;
	return 0;
}

static int compare_mod_id(const void *id, const void *element)
{
	return compare_u64(*(const u32 *)id, (*(struct mod * const *)element)->pub.id);
}

static struct mod *find_mod(const struct ksled_trace *trace, u32 id)
{
	struct mod **found;

	if (!trace->nr_mods)
		return NULL;
	found = bsearch(&id, trace->mods, trace->nr_mods, sizeof(void *), compare_mod_id);
	return found ? *found : NULL;
}

static int load_module(struct loader *loader)
{
	struct ksled_trace *trace = loader->trace;
	struct mod **mods, *mod;
	int err;

	mods = ksled__grow(trace->mods, trace->nr_mods, sizeof(void *));
	if (!mods)
		return fail_nomem();
	trace->mods = mods;

	err = ksled__mod_new(loader->raw.data, loader->chunk.raw_bytes, &mod);
	if (err == -EBADMSG)
		return fail_damaged(&loader->file, "a module's tables make no sense");
	if (err)
		return err;

	mods[trace->nr_mods++] = mod;
	if (trace->nr_mods > 1 && mod->pub.id <= mods[trace->nr_mods - 2]->pub.id)
		return fail_damaged(&loader->file, "its modules are out of order");
	if (mod->pub.nr_funcs)
		trace->func_limit = max_u64(trace->func_limit, mod->first_func + mod->pub.nr_funcs);
	trace->nr_funcs += mod->pub.nr_funcs;
	return 0;
}

static int load_decoded(struct loader *loader)
{
	struct mod *mod = find_mod(loader->trace, loader->chunk.key);
	int err = mod ? ksled__mod_update(mod, loader->raw.data, loader->chunk.raw_bytes) : -EBADMSG;

	return err == -EBADMSG ? fail_damaged(&loader->file, "a module's tables make no sense") : err;
}

static int load_builtin(struct loader *loader)
{
	struct mod *mod = find_mod(loader->trace, loader->chunk.key);
	const struct file_builtin *head = loader->raw.data;
	size_t bytes = loader->chunk.raw_bytes;
	int err = -EBADMSG;

	if (mod && bytes >= sizeof(*head))
		err = ksled__mod_add_builtin(mod, head, (const u32 *)(head + 1),
					     (bytes - sizeof(*head)) / sizeof(u32));
	return err == -EBADMSG ? fail_damaged(&loader->file, "a built-in module makes no sense") : err;
}

static int load_build_id(struct loader *loader)
{
	struct mod *mod = find_mod(loader->trace, loader->chunk.key);
	const u8 *id = loader->raw.data;

	if (!mod || loader->chunk.raw_bytes > BUILD_ID_MAX_BYTES)
		return fail_damaged(&loader->file, "a build id makes no sense");
	for (size_t i = 0; i < loader->chunk.raw_bytes; i++)
		sprintf(mod->build_id + 2 * i, "%02x", id[i]);
	return 0;
}

static int load_types(struct loader *loader)
{
	struct mod *mod = find_mod(loader->trace, loader->chunk.key);

	if (!mod || mod->pub.types)
		return fail_damaged(&loader->file, "it has types for no module");
	mod->pub.types = loader->raw.data;
	mod->pub.types_bytes = loader->chunk.raw_bytes;
	loader->raw = (struct buffer){};
	return 0;
}

static int load_patch(struct loader *loader)
{
	struct mod *mod = find_mod(loader->trace, loader->chunk.key);
	const struct file_patch *patch = loader->raw.data;

	for (size_t left = loader->chunk.raw_bytes / sizeof(*patch); left--; patch++) {
		struct func *func;

		if (!mod || patch->function - mod->first_func >= mod->pub.nr_funcs ||
		    patch->unseen > mod->nr_sleds)
			return fail_damaged(&loader->file, "it tells of the patching of no function");
		func = &mod->funcs[patch->function - mod->first_func];
		func->pub.flags |= patch->flags & FILE_PATCH_FLAGS;
		func->unseen = func->unseen ?: patch->unseen;
	}
	return 0;
}

static int load_clocks(struct loader *loader)
{
	size_t size = loader->chunk.key, bytes = loader->chunk.raw_bytes;
	struct ksled_clock_sample sample;
	int err = 0;

	if (size < sizeof(sample) || bytes % size)
		return fail_damaged(&loader->file, "its samples of the clocks make no sense");
	for (size_t at = 0; !err && at < bytes; at += size) {
		memcpy(&sample, loader->raw.data + at, sizeof(sample));
		err = ksled__clocks_add(&loader->trace->clocks, &sample);
	}
	return err;
}

static int load_expression(struct loader *loader)
{
	struct ksled_trace *trace = loader->trace;
	struct expression **all = ksled__grow(trace->expressions, trace->nr_expressions, sizeof(void *));
	int err = -EBADMSG;

	if (!all)
		return fail_nomem();
	trace->expressions = all;
	if (loader->chunk.key == trace->nr_expressions)
		err = ksled__expression_unpack(loader->raw.data, loader->chunk.raw_bytes,
					       &all[trace->nr_expressions]);
	trace->nr_expressions += !err;
	return err == -EBADMSG ? fail_damaged(&loader->file, "an expression makes no sense") : err;
}

static int load_attachment(struct loader *loader)
{
	struct ksled_trace *trace = loader->trace;
	struct ksled_attachment **all = ksled__grow(trace->attachments, trace->nr_attachments,
						    sizeof(void *));
	const struct file_attachment *head = loader->raw.data;
	size_t bytes = loader->chunk.raw_bytes - sizeof(*head);
	struct ksled_attachment *attachment;
	char *data;

	if (!all)
		return fail_nomem();
	trace->attachments = all;
	if (loader->chunk.raw_bytes < sizeof(*head))
		return fail_damaged(&loader->file, "an attachment has no name");
	attachment = malloc(sizeof(*attachment) + bytes + 1 + 4 * sizeof(head->name) + 1);
	if (!attachment)
		return fail_nomem();

	data = memcpy(attachment + 1, head + 1, bytes);
	data[bytes] = '\0';
	ksled__escape(data + bytes + 1, head->name, sizeof(head->name));
	*attachment = (struct ksled_attachment){ data + bytes + 1, data, bytes };
	all[trace->nr_attachments++] = attachment;
	return 0;
}

static int load_end(struct loader *loader)
{
	struct ksled_trace *trace = loader->trace;
	const struct file_cpu *ends = loader->raw.data;

	if (loader->chunk.raw_bytes < trace->info.nr_cpus * sizeof(*ends))
		return fail_damaged(&loader->file, "its last chunk is too short");
	for (u32 cpu = 0; cpu < trace->info.nr_cpus; cpu++)
		trace->cpus[cpu].end = ends[cpu];
	trace->info.truncated = false;
	return 0;
}

static int note_events(struct loader *loader)
{
	struct trace_cpu *cpu;
	u64 *chunks;

	if (loader->chunk.key >= loader->trace->info.nr_cpus)
		return fail_damaged(&loader->file, "it has events for no CPU");

	cpu = &loader->trace->cpus[loader->chunk.key];
	chunks = ksled__grow(cpu->chunks, cpu->nr_chunks, sizeof(*chunks));
	if (!chunks)
		return fail_nomem();
	cpu->chunks = chunks;
	chunks[cpu->nr_chunks++] = loader->offset;
	return 0;
}

static int load_chunk(struct loader *loader)
{
	static int (* const loaders[])(struct loader *) = {
		[CHUNK_INFO] = load_info,
		[CHUNK_MODULE] = load_module,
		[CHUNK_BUILD_ID] = load_build_id,
		[CHUNK_TYPES] = load_types,
		[CHUNK_END] = load_end,
		[CHUNK_PATCH] = load_patch,
		[CHUNK_CLOCKS] = load_clocks,
		[CHUNK_BUILTIN] = load_builtin,
		[CHUNK_DECODED] = load_decoded,
		[CHUNK_EXPRESSION] = load_expression,
		[CHUNK_ATTACHMENT] = load_attachment,
	};
	u32 type = loader->chunk.type;
	int err;

	if (!loader->trace->cpus && type != CHUNK_INFO)
		return fail_damaged(&loader->file, "it does not start with its description");
	if (type == CHUNK_EVENTS)
		return note_events(loader);
	if (type >= ARRAY_SIZE(loaders) || !loaders[type])
		return 0;

	loader->table_bytes += loader->chunk.raw_bytes;
	if (loader->table_bytes > MAX_TABLE_BYTES)
		return fail(EFBIG, "%s has over %u MiB of tables", loader->file.path,
			    MAX_TABLE_BYTES >> 20);

	/* Types keep their buffer, which must not be a larger one left by another chunk. */
	free(loader->raw.data);
	loader->raw = (struct buffer){};
	err = ksled__chunk_read_payload(&loader->file, loader->offset, &loader->chunk,
					&loader->raw);
	return err ?: loaders[type](loader);
}

static int check_start(struct loader *loader)
{
	const char *path = loader->file.path;
	struct file_start start = {};
	struct stat st;
	int err;

	if (fstat(loader->file.fd, &st))
		return fail_errno("cannot read %s", path);
	if (!S_ISREG(st.st_mode))
		return fail(EINVAL, "%s is not a regular file", path);
	loader->trace->info.file_bytes = st.st_size;

	err = ksled__file_read(&loader->file, 0, &start, min_u64(sizeof(start), st.st_size));
	if (err)
		return err;
	if ((size_t)st.st_size < sizeof(start) ||
	    memcmp(start.magic, FILE_MAGIC, sizeof(start.magic)) != 0)
		return fail(EBADMSG, "%s is not a ksled trace", path);
	if ((start.version != FILE_VERSION && start.version != FILE_VERSION_KERNEL) || start.padding)
		return fail(ENOTSUP, "%s has a format that this ksled does not know (version %u)",
			    path, start.version);
	loader->offset = sizeof(start);
	return 0;
}

static int load_chunks(struct loader *loader)
{
	struct ksled_trace_info *info = &loader->trace->info;

	info->truncated = true;
	while (info->truncated && info->file_bytes - loader->offset >= sizeof(loader->chunk)) {
		int err = ksled__chunk_read_header(&loader->file, loader->offset, &loader->chunk);
		u64 end;

		if (err)
			return err;
		end = loader->offset + sizeof(loader->chunk) + loader->chunk.stored_bytes;
		if (end > info->file_bytes)
			break;
		err = load_chunk(loader);
		if (err)
			return err;
		loader->offset = end;
	}
	if (!loader->trace->cpus)
		return fail_damaged(&loader->file, "it ends before its first chunk does");
	return 0;
}

static int index_ids(struct loader *loader)
{
	struct ksled_trace *trace = loader->trace;
	u32 index = 0;

	for (size_t m = 0; m < trace->nr_mods; m++) {
		const struct mod *mod = trace->mods[m];

		if (mod->nr_sleds)
			trace->sled_limit = max_u64(trace->sled_limit,
						    mod->sleds[mod->nr_sleds - 1].id + 1);
	}
	trace->funcs = calloc(trace->func_limit + 1, sizeof(void *));
	trace->sleds = calloc(trace->sled_limit + 1, sizeof(void *));
	if (!trace->funcs || !trace->sleds)
		return fail_nomem();

	for (size_t m = 0; m < trace->nr_mods; m++) {
		struct mod *mod = trace->mods[m];

		for (u32 i = 0; i < mod->pub.nr_funcs; i++) {
			if (trace->funcs[mod->first_func + i])
				return fail_damaged(&loader->file, "two functions have one id");
			trace->funcs[mod->first_func + i] = &mod->funcs[i];
			mod->funcs[i].index = index++;
		}
		for (u32 i = 0; i < mod->nr_sleds; i++) {
			if (trace->sleds[mod->sleds[i].id])
				return fail_damaged(&loader->file, "two sleds have one id");
			trace->sleds[mod->sleds[i].id] = &mod->sleds[i];
		}
	}
	return 0;
}

static int compare_identity(const void *a, const void *b)
{
	const struct ksled_func *x = *(void * const *)a, *y = *(void * const *)b;

	return strcmp(x->mod->name, y->mod->name) ?: strcmp(x->name, y->name) ?:
	       compare_u64(x->ordinal, y->ordinal);
}

static int group_reloads(struct ksled_trace *trace)
{
	void **sorted = calloc(trace->nr_funcs + 1, sizeof(*sorted));
	size_t count = 0;

	if (!sorted)
		return fail_nomem();
	for (size_t m = 0; m < trace->nr_mods; m++) {
		for (u32 i = 0; i < trace->mods[m]->pub.nr_funcs; i++)
			sorted[count++] = &trace->mods[m]->funcs[i].pub;
	}
	qsort(sorted, count, sizeof(*sorted), compare_identity);

	for (size_t i = 0; i < count; i++) {
		struct ksled_func *func = sorted[i];

		if (!i || compare_identity(&sorted[i - 1], &sorted[i]))
			trace->nr_groups++;
		func->group = trace->nr_groups - 1;
	}
	free(sorted);
	return 0;
}

/* The file has the recording's start. That can be days before a snapshot's first record. */
static int find_start(struct ksled_trace *trace)
{
	const struct clocks *clocks = &trace->clocks;
	struct ksled_trace_info *info = &trace->info;
	struct ksled_reader *reader;
	u64 first;
	int err;

	if (info->options & KSLED_OPT_OVERWRITE)
		info->start_time = 0;
	if (!clocks->count)
		return 0;

	/* Damage among the events shows when they are read. */
	err = ksled_reader_new(trace, &reader);
	if (err)
		return err == -ENOMEM ? err : 0;
	first = ksled_reader_summary(reader)->first_tsc ?: clocks->last_tsc;
	ksled_reader_free(reader);

	info->start_time = ksled__clocks_time(clocks, info->tsc_khz, KSLED_CLOCK_REALTIME, first) /
			   1000000000;
	for (size_t i = 0; i < clocks->count; i++)
		info->suspends += clocks->samples[i].flags & KSLED_SAMPLE_RESUMED &&
				  clocks->samples[i].tsc > first;
	return 0;
}

static int load(struct ksled_trace *trace)
{
	struct loader loader = { .trace = trace, .file = { trace->fd, trace->path } };
	int err;

	err = check_start(&loader);
	err = err ?: load_chunks(&loader);
	err = err ?: index_ids(&loader);
	ksled__file_release(&loader.file);
	free(loader.raw.data);
	return err ?: group_reloads(trace) ?: find_start(trace);
}

int ksled__trace_open_as(const char *path, const char *name, struct ksled_trace **result)
{
	struct ksled_trace *trace = calloc(1, sizeof(*trace));
	int err;

	if (!trace)
		return fail_nomem();

	trace->path = strdup(name);
	/* Opening a FIFO must not wait for a writer. */
	trace->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (trace->fd < 0)
		err = fail_errno("cannot open %s", path);
	else
		err = trace->path ? load(trace) : fail_nomem();
	if (err) {
		ksled_trace_close(trace);
		return err;
	}
	*result = trace;
	return 0;
}

int ksled_trace_open(const char *path, struct ksled_trace **result)
{
	return ksled__trace_open_as(path, path, result);
}

void ksled_trace_close(struct ksled_trace *trace)
{
	if (!trace)
		return;
	for (size_t i = 0; i < trace->nr_mods; i++)
		ksled__mod_free(trace->mods[i]);
	for (u32 cpu = 0; trace->cpus && cpu < trace->info.nr_cpus; cpu++)
		free(trace->cpus[cpu].chunks);
	for (size_t i = 0; i < trace->nr_expressions; i++)
		free(trace->expressions[i]);
	for (size_t i = 0; i < trace->nr_attachments; i++)
		free(trace->attachments[i]);
	free(trace->expressions);
	free(trace->attachments);
	if (trace->fd >= 0)
		close(trace->fd);
	free((void *)trace->info.command);
	free((void *)trace->info.kernel);
	free(trace->clocks.samples);
	free(trace->sleds);
	free(trace->funcs);
	free(trace->mods);
	free(trace->cpus);
	free(trace->path);
	free(trace);
}

const struct ksled_trace_info *ksled_trace_get_info(const struct ksled_trace *trace)
{
	return &trace->info;
}

const struct ksled_mod *ksled_trace_mod(const struct ksled_trace *trace, size_t index)
{
	return index < trace->nr_mods ? &trace->mods[index]->pub : NULL;
}

const struct ksled_func *ksled_trace_func(const struct ksled_trace *trace, uint32_t id)
{
	return id < trace->func_limit && trace->funcs[id] ? &trace->funcs[id]->pub : NULL;
}

const struct ksled_attachment *ksled_trace_attachment(const struct ksled_trace *trace, size_t index)
{
	return index < trace->nr_attachments ? trace->attachments[index] : NULL;
}

size_t ksled_trace_nr_groups(const struct ksled_trace *trace)
{
	return trace->nr_groups;
}

uint64_t ksled_trace_ns(const struct ksled_trace *trace, uint64_t cycles)
{
	return cycles_to_ns(cycles, trace->info.tsc_khz);
}
