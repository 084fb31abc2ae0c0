// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's gzipped protobuf. Messages that follow each other merge, so the profile
 * is written a piece at a time. Names stay bare, so that profiles can be merged:
 * the marks are sample types and a label.
 */
#include <unistd.h>
#include <zlib.h>

#include "pprof.pb-c.h"
#include "stacks.h"

/* Write a Profile that has only @item, in the list @field. */
#define put_item(p, field, item) do {					\
	Pprof__Profile piece__ = PPROF__PROFILE__INIT;			\
	typeof(item) item__ = (item);					\
									\
	piece__.n_##field = 1;						\
	piece__.field = &item__;					\
	pprof__profile__pack_to_buffer(&piece__, &(p)->buffer);		\
} while (0)

enum { CALLS, LEFT, INFERRED, UNTIMED, PARTIAL, CPU, WALL, NR_VALUES };

/* @left_to is the index of that string. @stack has room for the deepest. */
struct pprof {
	ProtobufCBuffer buffer;
	const struct outfile *out;
	gzFile gz;
	int64_t nr_strings;
	int64_t left_to;
	uint64_t *stack;
};

static void append(ProtobufCBuffer *buffer, size_t len, const uint8_t *data)
{
	struct pprof *p = (struct pprof *)buffer;

	if (gzfwrite(data, 1, len, p->gz) != len)
		outfile_fail(p->out);
}

static int64_t put_string(struct pprof *p, const char *text)
{
	put_item(p, string_table, (char *)text);
	return p->nr_strings++;
}

/* The part of the trace that --since and --until leave. */
static void set_times(Pprof__Profile *head, const struct view *view)
{
	const struct filter *filter = &view->filter;
	uint64_t end = view->summary->last_tsc, start;

	if (end > filter->until)
		end = filter->until;
	if (!ksled_trace_time(view->trace, KSLED_CLOCK_REALTIME, filter->since, &start))
		head->time_nanos = (int64_t)start;
	else if (view->info->start_time)
		head->time_nanos = view->info->start_time * 1000000000 + filter->since_ns;
	head->duration_nanos = end > filter->since ? view_ns(view, end - filter->since) : 0;
}

static void put_head(struct pprof *p, const struct stacks *stacks)
{
	static const char * const names[] = {
		"calls", "left", "inferred", "untimed", "partial", "cpu", "wall"
	};
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	Pprof__Profile head = PPROF__PROFILE__INIT;

	put_string(p, "");
	p->left_to = put_string(p, "left_to");
	for (int i = 0; i < NR_VALUES; i++) {
		type.type = put_string(p, names[i]);
		type.unit = put_string(p, i < CPU ? "count" : "nanoseconds");
		put_item(p, sample_type, &type);
	}
	if (*stacks->gaps)
		put_item(p, comment, put_string(p, stacks->gaps));

	head.default_sample_type = type.type;
	set_times(&head, stacks->view);
	pprof__profile__pack_to_buffer(&head, &p->buffer);
}

static void put_mapping(struct pprof *p, const struct ksled_mod *mod)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.id = mod->id;
	mapping.filename = put_string(p, mod->name);
	mapping.build_id = put_string(p, mod->build_id);
	mapping.has_functions = true;
	put_item(p, mapping, &mapping);
}

/* A symbol is a function and its only location. The root is none, so ids start at 1. */
static void put_symbol(struct pprof *p, const struct symbol *symbol)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;

	function.id = symbol->index;
	function.name = put_string(p, symbol->name);
	put_item(p, function, &function);

	line.function_id = function.id;
	location.id = function.id;
	location.mapping_id = symbol->func ? symbol->func->mod->id : 0;
	location.n_line = 1;
	location.line = &lines;
	put_item(p, location, &location);
}

static void put_sample(struct pprof *p, const struct frame *frame)
{
	Pprof__Label label = PPROF__LABEL__INIT, *labels = &label;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	int64_t values[NR_VALUES] = {
		[CALLS] = frame->calls,
		[LEFT] = frame->left,
		[INFERRED] = frame->inferred,
		[UNTIMED] = frame->untimed,
		[PARTIAL] = frame->partial,
		[CPU] = frame->calls || frame->partial ? frame->self : 0,
		[WALL] = frame->self,
	};

	if (!frame->self && !frame->calls)
		return;
	for (const struct frame *above = frame; frame_parent(above); above = frame_parent(above))
		p->stack[sample.n_location_id++] = above->symbol->index;
	sample.location_id = p->stack;
	sample.n_value = NR_VALUES;
	sample.value = values;
	if (frame->left) {
		label.key = p->left_to;
		label.str = put_string(p, frame->several_targets ? "several places" :
								   target_name(frame->target));
		sample.n_label = 1;
		sample.label = &labels;
	}
	put_item(p, sample, &sample);
}

uint64_t export_pprof(struct view *view, struct outfile *out)
{
	struct pprof p = { .buffer.append = append, .out = out };
	const struct ksled_mod *mod;
	const struct frame *frame;
	struct stacks stacks;

	stacks_init(&stacks, view);
	p.stack = zalloc(stacks.paths.max_depth, sizeof(*p.stack));
	p.gz = gzdopen(dup(fileno(out->file)), "w");
	if (!p.gz)
		outfile_fail(out);

	put_head(&p, &stacks);
	for (size_t i = 0; (mod = ksled_trace_mod(view->trace, i)); i++)
		put_mapping(&p, mod);
	for (uint32_t i = 1; i < stacks.nr_symbols; i++)
		put_symbol(&p, stacks.symbols[i]);
	for_each_path(frame, &stacks.root)
		put_sample(&p, frame);
	if (gzclose(p.gz) != Z_OK)
		outfile_fail(out);

	free(p.stack);
	stacks_uninit(&stacks);
	return stacks.calls;
}
