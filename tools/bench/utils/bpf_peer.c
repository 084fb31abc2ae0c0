// SPDX-License-Identifier: GPL-2.0
/* The cheapest ways to trace a call with BPF. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "bpf_peer.h"

#define RING_EVENTS	1024
#define MAX_INSNS	64
/* As in Linux 7.3, whose headers are not those of the host. */
#define TRACE_FSESSION	58

struct ring {
	__u64 head;
	struct {
		__u64 time;
		__u64 other;	/* the kind of event, or the time of the entry */
	} events[RING_EVENTS];
};

#define INSN(code, dst, src, off, imm)	{ code, dst, src, off, imm }
#define ALU_IMM(op, dst, imm)		INSN(BPF_ALU64 | (op) | BPF_K, dst, 0, 0, imm)
#define ALU_REG(op, dst, src)		INSN(BPF_ALU64 | (op) | BPF_X, dst, src, 0, 0)
#define LOAD(dst, src, off)		INSN(BPF_LDX | BPF_MEM | BPF_DW, dst, src, off, 0)
#define STORE(dst, off, src)		INSN(BPF_STX | BPF_MEM | BPF_DW, dst, src, off, 0)
#define STORE_IMM(dst, off, imm)	INSN(BPF_ST | BPF_MEM | BPF_DW, dst, 0, off, imm)
#define CALL(helper)			INSN(BPF_JMP | BPF_CALL, 0, 0, 0, helper)
#define KFUNC(id)			INSN(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, id)
#define EXIT				INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

static void attach(const char *function, enum bpf_attach_type type, const struct bpf_insn *code,
		   size_t bytes)
{
	int id = libbpf_find_vmlinux_btf_id(function, type), program;

	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type, .attach_btf_id = id);

	if (id < 0)
		errx(1, "%s has no BTF", function);
	program = bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", code, bytes / sizeof(*code),
				&options);
	if (program < 0 || bpf_raw_tracepoint_open(NULL, program) < 0)
		err(1, "cannot put a BPF program on %s", function);
}

void bpf_attach_empty(const char *function)
{
	static const struct bpf_insn code[] = { ALU_IMM(BPF_MOV, BPF_REG_0, 0), EXIT };

	attach(function, BPF_TRACE_FENTRY, code, sizeof(code));
	attach(function, BPF_TRACE_FEXIT, code, sizeof(code));
}

/* Between the two parts, r0 becomes this CPU's ring, moved on by as many events as its next one is. */
static void attach_around_event(const char *function, enum bpf_attach_type type, int map,
				const struct bpf_insn *before, size_t before_bytes,
				const struct bpf_insn *after, size_t after_bytes)
{
	const struct bpf_insn next_event[] = {
		STORE_IMM(BPF_REG_10, -8, 0),
		ALU_REG(BPF_MOV, BPF_REG_2, BPF_REG_10),
		ALU_IMM(BPF_ADD, BPF_REG_2, -8),
		INSN(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, map),
		{},
		CALL(BPF_FUNC_map_lookup_elem),
		INSN(BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, 0, 1, 0),
		EXIT,
		LOAD(BPF_REG_1, BPF_REG_0, offsetof(struct ring, head)),
		ALU_IMM(BPF_ADD, BPF_REG_1, 1),
		STORE(BPF_REG_0, offsetof(struct ring, head), BPF_REG_1),
		ALU_IMM(BPF_AND, BPF_REG_1, RING_EVENTS - 1),
		ALU_IMM(BPF_LSH, BPF_REG_1, 4),
		ALU_REG(BPF_ADD, BPF_REG_0, BPF_REG_1),
	};
	struct bpf_insn code[MAX_INSNS];

	memcpy(mempcpy(mempcpy(code, before, before_bytes), next_event, sizeof(next_event)), after, after_bytes);
	attach(function, type, code, before_bytes + sizeof(next_event) + after_bytes);
}

static void attach_recorder(const char *function, enum bpf_attach_type type, int map)
{
	const struct bpf_insn before[] = {
		CALL(BPF_FUNC_ktime_get_ns),
		ALU_REG(BPF_MOV, BPF_REG_6, BPF_REG_0),
	};
	const struct bpf_insn after[] = {
		STORE(BPF_REG_0, offsetof(struct ring, events[0].time), BPF_REG_6),
		STORE_IMM(BPF_REG_0, offsetof(struct ring, events[0].other), type),
		ALU_IMM(BPF_MOV, BPF_REG_0, 0),
		EXIT,
	};

	attach_around_event(function, type, map, before, sizeof(before), after, sizeof(after));
}

static int create_rings(void)
{
	int map = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, NULL, sizeof(__u32),
				 sizeof(struct ring), 1, NULL);

	if (map < 0)
		err(1, "cannot make a BPF map");
	return map;
}

int bpf_attach_recorders(const char *function)
{
	int map = create_rings();

	attach_recorder(function, BPF_TRACE_FENTRY, map);
	attach_recorder(function, BPF_TRACE_FEXIT, map);
	return map;
}

static int kfunc_id(const char *name)
{
	int id = libbpf_find_vmlinux_btf_id(name, BPF_TRACE_FENTRY);

	if (id < 0)
		errx(1, "the kernel has no %s()", name);
	return id;
}

/* The entry only leaves its time in the session's cookie. */
int bpf_attach_session(const char *function)
{
	int map = create_rings();
	const struct bpf_insn before[] = {
		ALU_REG(BPF_MOV, BPF_REG_7, BPF_REG_1),
		KFUNC(kfunc_id("bpf_session_cookie")),
		ALU_REG(BPF_MOV, BPF_REG_8, BPF_REG_0),
		CALL(BPF_FUNC_ktime_get_ns),
		ALU_REG(BPF_MOV, BPF_REG_6, BPF_REG_0),
		ALU_REG(BPF_MOV, BPF_REG_1, BPF_REG_7),
		KFUNC(kfunc_id("bpf_session_is_return")),
		INSN(BPF_JMP32 | BPF_JNE | BPF_K, BPF_REG_0, 0, 3, 0),
		STORE(BPF_REG_8, 0, BPF_REG_6),
		ALU_IMM(BPF_MOV, BPF_REG_0, 0),
		EXIT,
	};
	const struct bpf_insn after[] = {
		STORE(BPF_REG_0, offsetof(struct ring, events[0].time), BPF_REG_6),
		LOAD(BPF_REG_6, BPF_REG_8, 0),
		STORE(BPF_REG_0, offsetof(struct ring, events[0].other), BPF_REG_6),
		ALU_IMM(BPF_MOV, BPF_REG_0, 0),
		EXIT,
	};

	attach_around_event(function, TRACE_FSESSION, map, before, sizeof(before), after, sizeof(after));
	return map;
}

__u64 bpf_recorded(int map)
{
	int cpus = libbpf_num_possible_cpus();
	struct ring *rings = cpus > 0 ? calloc(cpus, sizeof(*rings)) : NULL;
	__u64 events = 0;
	__u32 key = 0;

	if (!rings || bpf_map_lookup_elem(map, &key, rings))
		err(1, "cannot read a BPF map");
	while (cpus--)
		events += rings[cpus].head;
	free(rings);
	return events;
}
