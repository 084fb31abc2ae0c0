// SPDX-License-Identifier: GPL-2.0
/* Reading a trace's stored code, asking paths.c about a call, and putting the answer into words. */
#include "array.h"
#include "paths.h"
#include "places.h"
#include "view/values.h"
#include "print/units.h"
#include "uapi/ksled.h"

/* A call with more has made a long loop, and is placed with no heed to them. */
#define MAX_CHILDREN	1024
#define MAX_ANSWERS	10000
#define ANY_POINTER	(-(1LL << 47))
#define OFFSET_MASK	((1U << KSLED_POSITION_PART_SHIFT) - 1)

/* A function's code, in its attachment. */
struct known {
	struct body body;
	const struct op *ops;
	const char *strings;
	size_t string_bytes;
};

/* A call, and its places. All from @function to the end of @children is its identity. */
struct answer {
	const struct places *places;
	uint32_t function;
	int32_t error;
	uint32_t heeded;
	uint32_t nr_children;
	struct child children[];
};

static int compare_known(const void *a, const void *b)
{
	return compare_u64(((const struct known *)a)->body.function, ((const struct known *)b)->body.function);
}

static const struct known *find_known(const struct placer *placer, const struct ksled_func *func)
{
	struct known **found = tfind(&(struct known){ { func->id } }, &placer->known, compare_known);

	return found ? *found : NULL;
}

static bool op_is_sound(const struct op *op, uint32_t nr_ops)
{
	bool needs_to = op->kind == OP_SET || op->kind == OP_MOVE;

	return op->kind < NR_OP_KINDS && op->when <= WHEN_PERHAPS &&
	       (!op_jumps(op) || (uint32_t)op->number < nr_ops) &&
	       (!needs_to || (op->to < NR_CELLS && op->to != CELL_FLAGS)) &&
	       (op->from < NR_CELLS || (op->from == NO_CELL && op->kind != OP_COMPARE)) &&
	       (op->kind != OP_COMPARE || (op->bytes && op->bytes <= sizeof(uint64_t)));
}

static void add_known(struct placer *placer, struct known known)
{
	struct known *copy;

	for (uint32_t i = 0; i < known.body.nr_ops; i++) {
		if (!op_is_sound(&known.ops[i], known.body.nr_ops))
			return;
	}
	copy = memcpy(must(malloc(sizeof(known))), &known, sizeof(known));
	if (*(struct known **)must(tsearch(copy, &placer->known, compare_known)) != copy)
		free(copy);
}

/* What makes no sense is passed over, and its errors then have no place. */
static void read_attachment(struct placer *placer, const struct ksled_attachment *attachment)
{
	const struct code_header *header = attachment->data;
	const struct body *bodies = (const void *)(header + 1);
	const struct op *ops;
	uint64_t bytes;

	if (attachment->bytes < sizeof(*header) || header->version != CODE_VERSION)
		return;
	bytes = sizeof(*header) + header->nr_bodies * sizeof(*bodies) + header->nr_ops * sizeof(*ops);
	if (bytes > attachment->bytes)
		return;
	ops = (const void *)(bodies + header->nr_bodies);

	for (const struct body *body = bodies; body < bodies + header->nr_bodies; body++) {
		if (body->nr_ops && (uint64_t)body->first_op + body->nr_ops <= header->nr_ops)
			add_known(placer, (struct known){ *body, ops + body->first_op, attachment->data + bytes,
							  attachment->bytes - bytes });
	}
}

void placer_init(struct placer *placer, const struct ksled_trace *trace)
{
	const struct ksled_attachment *attachment;

	*placer = (struct placer){ trace };
	for (size_t i = 0; (attachment = ksled_trace_attachment(trace, i)); i++) {
		if (!strcmp(attachment->name, ATTACHED_CODE))
			read_attachment(placer, attachment);
	}
}

void placer_uninit(struct placer *placer)
{
	tdestroy(placer->known, free);
	tdestroy(placer->answers, free);
	tdestroy(placer->places, free);
	pool_uninit(&placer->texts);
}

/* Beside BPF, a function's body runs further down the stack than its entry. */
static bool frame_is_known(const struct known *known, const struct ksled_func *func)
{
	return known->body.frame_bytes != FRAME_UNKNOWN && !(func->flags & KSLED_FN_SHARED);
}

static bool calls_directly(const struct known *known, const struct ksled_func *callee)
{
	for (const struct op *op = known->ops; op < known->ops + known->body.nr_ops; op++) {
		if ((op->kind == OP_CALL || op->kind == OP_TAIL) && (uint32_t)op->number == callee->id)
			return true;
	}
	return false;
}

/* Results that no test with a constant can tell apart are made alike, so that answers repeat. */
static struct child child_of(const struct placer *placer, const struct ksled_call *call)
{
	struct child child = { (int64_t)call->retval, call->func->id, !!(call->flags & KSLED_CALL_RETVAL) };

	child.no_errno = call_returned_no_errno(ksled_trace_get_info(placer->trace), call);
	if (child.result < INT32_MIN) {
		child.result = ANY_POINTER;
		child.wide_only = true;
	}
	return child;
}

void placer_note_child(const struct placer *placer, struct children *children,
		       const struct ksled_call *call)
{
	const struct known *known = children->count > MAX_CHILDREN ? NULL :
				    find_known(placer, call->parent->func);

	/* Any other was called back by code that is not traced. */
	if (!known || !calls_directly(known, call->func) ||
	    (frame_is_known(known, call->parent->func) &&
	     (uint16_t)(call->parent->sp - call->sp) > known->body.frame_bytes))
		return;
	children->list = make_room(children->list, children->count, sizeof(struct child));
	children->list[children->count++] = child_of(placer, call);
}

/* A branch that a compiler has made up has no line, but the test before it has. */
static const struct op *with_line(const struct known *known, const struct op *op)
{
	if (!op->line && (op->when < WHEN_ALWAYS || op->flags & OP_TESTS)) {
		while (op > known->ops && op[-1].kind < OP_JUMP && !(op->cells & cell_bit(CELL_FLAGS)))
			op--;
	}
	return op;
}

static const char *file_of(const struct known *known, const struct op *op)
{
	const char *name = op->line && op->file < known->string_bytes ? known->strings + op->file : "";

	for (const char *at = name; *at; at++) {
		if (*at < ' ' || *at > '~' || *at == ';')
			return "?";
	}
	return name;
}

static struct text offset_text(const struct op *op)
{
	struct text text;

	snprintf(text.s, sizeof(text.s), "%s0x%x", op->position > OFFSET_MASK ? ".cold+" : "",
		 op->position & OFFSET_MASK);
	return text;
}

/* The blamed ops of one call, each with the one that gives it its line. */
struct spot {
	const struct op *op, *lined;
};

static int compare_spots(const void *a, const void *b)
{
	const struct spot *x = a, *y = b;

	return compare_u64(x->lined->file, y->lined->file) ?: compare_u64(x->lined->line, y->lined->line) ?:
	       compare_u64(x->op->position, y->op->position);
}

static bool shares_line(const struct spot *a, const struct spot *b)
{
	return a->lined->line && a->lined->line == b->lined->line && a->lined->file == b->lined->file;
}

static struct places describe(struct placer *placer, const struct known *known, const struct spot *spots,
			      size_t count)
{
	struct phrase offsets = {}, files = {}, lines = {}, phrase = {};
	bool one_line = shares_line(&spots[0], &spots[count - 1]), any_line = spots[count - 1].lined->line;
	size_t distinct = 0;

	for (const struct spot *spot = spots; spot < spots + count; spot++) {
		bool repeats = spot > spots && shares_line(spot, spot - 1);
		const char *file = file_of(known, spot->lined);
		const char *sign = spot->op->position > OFFSET_MASK ? "" : "+";

		phrase_add(&offsets, ";", "%s", offset_text(spot->op).s);
		if (any_line && !(one_line && repeats)) {
			phrase_add(&files, ";", "%s", *file ? file : "?");
			phrase_add(&lines, ";", spot->lined->line ? "%u" : "?", spot->lined->line);
		}
		if (spot->lined->line && !repeats)
			phrase_add(&phrase, "\n", "%s:%u (%s%s)", file, spot->lined->line, sign,
				   offset_text(spot->op).s);
		else if (!repeats)
			phrase_add(&phrase, "\n", "%s%s", sign, offset_text(spot->op).s);
		distinct += !repeats;
	}
	return (struct places) {
		pool_take(&placer->texts, offsets.s), pool_take(&placer->texts, files.s) ?: "",
		pool_take(&placer->texts, lines.s) ?: "", pool_take(&placer->texts, phrase.s), distinct
	};
}

static int compare_places(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct places));
}

static const struct places *keep_places(struct placer *placer, const struct known *known, const bool *blamed)
{
	struct spot *spots = zalloc(known->body.nr_ops, sizeof(*spots));
	struct places *places = must(malloc(sizeof(*places))), *kept;
	size_t count = 0;

	for (uint32_t i = 0; i < known->body.nr_ops; i++) {
		if (blamed[i])
			spots[count++] = (struct spot){ &known->ops[i], with_line(known, &known->ops[i]) };
	}
	qsort(spots, count, sizeof(*spots), compare_spots);
	*places = describe(placer, known, spots, count);
	free(spots);

	kept = *(struct places **)must(tsearch(places, &placer->places, compare_places));
	if (kept != places)
		free(places);
	return kept;
}

static const struct places *work_out(struct placer *placer, const struct known *known,
				     const struct ksled_func *func, const struct answer *answer)
{
	struct machine machine = {
		known->ops, known->body.nr_ops, answer->error, placer->trace,
		answer->heeded ? answer->children : NULL, answer->nr_children, !frame_is_known(known, func),
	};
	bool *blamed = zalloc(machine.nr_ops, sizeof(*blamed));
	const struct places *places = paths_blame(&machine, blamed) ? keep_places(placer, known, blamed) : NULL;

	free(blamed);
	return places;
}

static int compare_answers(const void *a, const void *b)
{
	const struct answer *x = a, *y = b;
	size_t head = sizeof(*x) - offsetof(struct answer, function);

	return compare_u64(x->nr_children, y->nr_children) ?:
	       memcmp(&x->function, &y->function, head + x->nr_children * sizeof(struct child));
}

/* The children are of use only if none can be missing. One shows that the depth let them in. */
static bool has_all_children(const struct placer *placer, const struct ksled_call *call,
			     const struct children *children)
{
	const struct ksled_trace_info *info = ksled_trace_get_info(placer->trace);

	return !(call->flags & (KSLED_CALL_PARTIAL | KSLED_CALL_EARLIER)) && children->count <= MAX_CHILDREN &&
	       (!info->depth || children->count);
}

const struct places *placer_find(struct placer *placer, const struct ksled_call *call,
				 const struct children *children, int error)
{
	const struct known *known = find_known(placer, call->func);
	bool heeded = has_all_children(placer, call, children);
	uint32_t count = heeded ? children->count : 0;
	struct answer *answer, **found;
	const struct places *places;

	if (!known)
		return NULL;
	answer = zalloc(1, sizeof(*answer) + count * sizeof(struct child));
	*answer = (struct answer){ NULL, call->func->id, error, heeded, count };
	for (uint32_t i = 0; i < count; i++)
		answer->children[i] = children->list[i];

	found = tfind(answer, &placer->answers, compare_answers);
	places = found ? (*found)->places : work_out(placer, known, call->func, answer);
	answer->places = places;
	if (found || placer->nr_answers == MAX_ANSWERS) {
		free(answer);
	} else {
		must(tsearch(answer, &placer->answers, compare_answers));
		placer->nr_answers++;
	}
	return places;
}
