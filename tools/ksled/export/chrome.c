// SPDX-License-Identifier: GPL-2.0
/*
 * Chrome's Trace Event JSON. Each slice is one complete event: DevTools matches
 * begin and end events on a single stack, whatever their threads.
 */
#include "print/json.h"
#include "timeline.h"
#include "view/values.h"

/* JavaScript would round a larger number. */
#define MAX_EXACT	(1ULL << 53)

struct chrome {
	const struct view *view;
	yajl_gen json;
};

static void put_text(yajl_gen json, const char *key, const char *text)
{
	json_string(json, key);
	json_string(json, text);
}

static void open_event(yajl_gen json, const char *phase, const char *category, const char *name,
		       uint32_t pid, uint32_t tid)
{
	yajl_gen_map_open(json);
	put_text(json, "ph", phase);
	put_text(json, "cat", category);
	put_text(json, "name", name);
	json_string(json, "pid");
	json_u64(json, pid);
	json_string(json, "tid");
	json_u64(json, tid);
}

static void put_name(yajl_gen json, const char *what, uint32_t pid, uint32_t tid, const char *name)
{
	open_event(json, "M", "__metadata", what, pid, tid);
	json_string(json, "ts");
	json_u64(json, 0);
	json_string(json, "args");
	yajl_gen_map_open(json);
	put_text(json, "name", name);
	yajl_gen_map_close(json);
	yajl_gen_map_close(json);
}

static void put_process(void *ctx, uint32_t pid, const char *name)
{
	put_name(((struct chrome *)ctx)->json, "process_name", pid, 0, name);
}

static void put_track(void *ctx, const struct track *track)
{
	put_name(((struct chrome *)ctx)->json, "thread_name", track->pid, track->tid, track->name);
}

static double to_us(uint64_t ns)
{
	return (double)ns / 1000;
}

static void put_us(yajl_gen json, uint64_t ns)
{
	char digits[32];

	yajl_gen_number(json, digits, snprintf(digits, sizeof(digits), "%" PRIu64 ".%03u",
					       ns / 1000, (unsigned int)(ns % 1000)));
}

static void put_slice(void *ctx, const struct slice *slice)
{
	const struct chrome *chrome = ctx;
	uint64_t start = view_time(chrome->view, slice->start);
	uint64_t end = view_time(chrome->view, slice->end);
	const char *category = slice->kind == SLICE_GAP ? "gap" : "sched";
	char *name = slice_name(chrome->view, slice);
	struct label retval = slice_retval(slice);
	yajl_gen json = chrome->json;

	open_event(json, "X", slice->func ? slice->func->module : category, name,
		   slice->track->pid, slice->track->tid);
	json_string(json, "ts");
	put_us(json, start);
	/*
	 * Readers add ts and dur as doubles, and drop a call that then outlasts its
	 * caller, as a tail call could. So the sum has to come out exactly.
	 */
	json_string(json, "dur");
	if (to_us(start) + to_us(end - start) == to_us(end))
		put_us(json, end - start);
	else
		yajl_gen_double(json, to_us(end) - to_us(start));
	if (slice->args || *retval.s || slice->values || slice->place) {
		json_string(json, "args");
		yajl_gen_map_open(json);
		if (slice->args)
			put_text(json, "args", args_text(slice->func, slice->args).s);
		if (*retval.s)
			put_text(json, "retval", retval.s);
		if (slice->values)
			put_text(json, "values", slice->values);
		if (slice->place)
			put_text(json, "place", slice->place);
		yajl_gen_map_close(json);
	}
	yajl_gen_map_close(json);
	free(name);
}

static void put_number(yajl_gen json, const char *key, uint64_t number)
{
	char hex[24];

	json_string(json, key);
	if (number <= MAX_EXACT) {
		json_u64(json, number);
	} else {
		snprintf(hex, sizeof(hex), "0x%" PRIx64, number);
		json_string(json, hex);
	}
}

static void put_message(void *ctx, const struct track *track, const struct ksled_event *event)
{
	const struct chrome *chrome = ctx;
	yajl_gen json = chrome->json;

	open_event(json, "i", message_kind(event), instant_name(event).s, track->pid, track->tid);
	put_text(json, "s", "t");
	json_string(json, "ts");
	put_us(json, view_time(chrome->view, event->tsc));
	json_string(json, "args");
	yajl_gen_map_open(json);
	put_text(json, "data", event->msg->text);
	if (ksled_is_message(event->type))
		put_number(json, "size_bytes", event->msg->size_bytes);
	if (ksled_is_message(event->type) && event->type != KSLED_EVENT_CUSTOM)
		put_number(json, "value", event->msg->value);
	yajl_gen_map_close(json);
	yajl_gen_map_close(json);
}

uint64_t export_chrome(struct view *view, struct outfile *out)
{
	static const struct timeline_ops ops = {
		put_process, put_track, put_slice, .message = put_message
	};
	struct chrome chrome = { view, json_new(out->file) };
	uint64_t calls;

	yajl_gen_map_open(chrome.json);
	put_text(chrome.json, "displayTimeUnit", "ns");
	json_string(chrome.json, "traceEvents");
	yajl_gen_array_open(chrome.json);
	calls = timeline_write(view, out, &ops, &chrome);
	yajl_gen_array_close(chrome.json);
	yajl_gen_map_close(chrome.json);
	yajl_gen_free(chrome.json);
	fputc('\n', out->file);
	return calls;
}
