// SPDX-License-Identifier: GPL-2.0
/* The cheapest ways to trace a call with BPF. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdlib.h>

#include "bpf_peer.h"

#define RING_EVENTS	1024

struct ring {
	__u64 head;
	struct {
		__u64 time;
		__u64 kind;
	} events[RING_EVENTS];
};

#define INSN(code, dst, src, off, imm)	{ code, dst, src, off, imm }
#define ALU_IMM(op, dst, imm)		INSN(BPF_ALU64 | (op) | BPF_K, dst, 0, 0, imm)
#define ALU_REG(op, dst, src)		INSN(BPF_ALU64 | (op) | BPF_X, dst, src, 0, 0)
#define LOAD(dst, src, off)		INSN(BPF_LDX | BPF_MEM | BPF_DW, dst, src, off, 0)
#define STORE(dst, off, src)		INSN(BPF_STX | BPF_MEM | BPF_DW, dst, src, off, 0)
#define STORE_IMM(dst, off, imm)	INSN(BPF_ST | BPF_MEM | BPF_DW, dst, 0, off, imm)
#define CALL(helper)			INSN(BPF_JMP | BPF_CALL, 0, 0, 0, helper)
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

static void attach_recorder(const char *function, enum bpf_attach_type type, int map)
{
	const struct bpf_insn code[] = {
		CALL(BPF_FUNC_ktime_get_ns),
		ALU_REG(BPF_MOV, BPF_REG_6, BPF_REG_0),

		/* r0 = this CPU's ring */
		STORE_IMM(BPF_REG_10, -8, 0),
		ALU_REG(BPF_MOV, BPF_REG_2, BPF_REG_10),
		ALU_IMM(BPF_ADD, BPF_REG_2, -8),
		INSN(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, map),
		{},
		CALL(BPF_FUNC_map_lookup_elem),
		INSN(BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, 0, 1, 0),
		EXIT,

		/* r0->events[++r0->head % RING_EVENTS] = { r6, type } */
		LOAD(BPF_REG_1, BPF_REG_0, offsetof(struct ring, head)),
		ALU_IMM(BPF_ADD, BPF_REG_1, 1),
		STORE(BPF_REG_0, offsetof(struct ring, head), BPF_REG_1),
		ALU_IMM(BPF_AND, BPF_REG_1, RING_EVENTS - 1),
		ALU_IMM(BPF_LSH, BPF_REG_1, 4),
		ALU_REG(BPF_ADD, BPF_REG_0, BPF_REG_1),
		STORE(BPF_REG_0, offsetof(struct ring, events[0].time), BPF_REG_6),
		STORE_IMM(BPF_REG_0, offsetof(struct ring, events[0].kind), type),
		ALU_IMM(BPF_MOV, BPF_REG_0, 0),
		EXIT,
	};

	attach(function, type, code, sizeof(code));
}

int bpf_attach_recorders(const char *function)
{
	int map = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, NULL, sizeof(__u32),
				 sizeof(struct ring), 1, NULL);

	if (map < 0)
		err(1, "cannot make a BPF map");
	attach_recorder(function, BPF_TRACE_FENTRY, map);
	attach_recorder(function, BPF_TRACE_FEXIT, map);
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
