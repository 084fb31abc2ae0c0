// SPDX-License-Identifier: GPL-2.0
/* LLVM XRay's basic log, version 3. It has no names: functions go by report's ids. */
#include "timeline.h"

#define XRAY_CONSTANT_TSC	(1U << 0)
#define XRAY_NONSTOP_TSC	(1U << 1)
#define XRAY_TYPE_ARG		1
/* No function has this id. */
#define GAP_ID			0

struct xray_header {
	uint16_t version;
	uint16_t type;
	uint32_t flags;
	uint64_t cycles_per_second;
	uint8_t padding[16];
};

enum xray_kind { XRAY_ENTER, XRAY_EXIT, XRAY_TAIL_EXIT, XRAY_ENTER_ARG };

struct xray_record {
	uint16_t type;
	uint8_t cpu;
	uint8_t kind;
	uint32_t function;
	uint64_t tsc;
	uint32_t tid;
	uint32_t pid;
	uint8_t padding[8];
};

/* Follows an XRAY_ENTER_ARG. */
struct xray_arg {
	uint16_t type;
	uint16_t unused;
	uint32_t function;
	uint32_t tid;
	uint32_t pid;
	uint64_t value;
	uint8_t padding[8];
};

_Static_assert(sizeof(struct xray_header) == 32 && sizeof(struct xray_record) == 32 &&
	       sizeof(struct xray_arg) == 32, "XRay's sizes");

/* @ids has, by function group, the id in the first load that was called. */
struct xray {
	const struct ksled_trace_info *info;
	FILE *file;
	uint32_t *ids;
	uint64_t records;
	uint64_t untimed;
	uint64_t inferred;
	uint64_t partial;
};

static void put_header(const struct xray *xray)
{
	const struct xray_header header = {
		.version = 3,
		.flags = xray->info->tsc_unstable ? 0 : XRAY_CONSTANT_TSC | XRAY_NONSTOP_TSC,
		.cycles_per_second = xray->info->tsc_khz * 1000ULL,
	};

	fwrite(&header, sizeof(header), 1, xray->file);
}

static void put_record(struct xray *xray, const struct slice *slice, enum xray_kind kind,
		       uint64_t tsc)
{
	struct xray_record record = {
		.cpu = slice->cpu,
		.kind = kind,
		.function = GAP_ID,
		.tsc = tsc,
		.tid = slice->track->tid,
		.pid = slice->track->pid,
	};

	if (slice->func) {
		uint32_t *id = &xray->ids[slice->func->group];

		*id = *id ?: slice->func->id;
		record.function = *id;
	}
	if (!xray->records++)
		put_header(xray);
	fwrite_unlocked(&record, sizeof(record), 1, xray->file);
}

/* XRay logs only a call's first argument. */
static void put_arg(const struct xray *xray, const struct slice *slice)
{
	const struct xray_arg arg = {
		.type = XRAY_TYPE_ARG,
		.function = xray->ids[slice->func->group],
		.tid = slice->track->tid,
		.pid = slice->track->pid,
		.value = slice->args[0],
	};

	fwrite_unlocked(&arg, sizeof(arg), 1, xray->file);
}

/* A reader would take any exit for a call's real end, so a call that lacks an end is left out. */
static bool is_written(const struct slice *slice)
{
	return slice->kind != SLICE_PAUSE && !(slice->flags & (KSLED_CALL_UNTIMED | CALL_CLIPPED));
}

static void put_begin(void *ctx, const struct slice *slice)
{
	if (!is_written(slice))
		return;
	put_record(ctx, slice, slice->args ? XRAY_ENTER_ARG : XRAY_ENTER, slice->start);
	if (slice->args)
		put_arg(ctx, slice);
}

static void put_end(void *ctx, const struct slice *slice)
{
	struct xray *xray = ctx;

	xray->untimed += !!(slice->flags & (KSLED_CALL_UNTIMED | CALL_CLIPPED));
	xray->inferred += !!(slice->flags & KSLED_CALL_INFERRED);
	xray->partial += is_written(slice) && slice->flags & KSLED_CALL_PARTIAL;
	/* A gap takes no time here, which keeps the whole log in time order. */
	if (slice->kind == SLICE_GAP)
		put_record(xray, slice, XRAY_EXIT, slice->start);
	else if (is_written(slice))
		put_record(xray, slice, slice->flags & SLICE_NO_RETURN ? XRAY_TAIL_EXIT : XRAY_EXIT,
			   slice->end);
}

uint64_t export_xray(struct view *view, struct outfile *out)
{
	static const struct timeline_ops ops = { .begin = put_begin, .end = put_end };
	struct xray xray = {
		.info = view->info,
		.file = out->file,
		.ids = zalloc(ksled_trace_nr_groups(view->trace), sizeof(uint32_t)),
	};
	uint64_t calls = timeline_write(view, out, &ops, &xray);

	if (!xray.records)
		errx(EXIT_FAILURE, "there is no timed call to export, and an XRay log cannot be empty");
	if (xray.untimed)
		warnx("warning: the log leaves out %s untimed call%s", text_count(xray.untimed).s,
		      plural(xray.untimed));
	if (xray.inferred)
		warnx("warning: llvm-xray will take %s inferred exit%s as exact",
		      text_count(xray.inferred).s, plural(xray.inferred));
	if (xray.partial)
		warnx("warning: the log cannot mark %s partial call%s, whose callees are incomplete",
		      text_count(xray.partial).s, plural(xray.partial));
	free(xray.ids);
	return calls;
}
