// SPDX-License-Identifier: GPL-2.0
/* ksled beside BPF's fentry and fexit programs, on a stock module. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <err.h>

#include "kselftest_harness.h"

#include "support/neighbour.h"
#include "support/tracefs.h"

static int counter, program, attachment;
static int module_btf, function_id;

/* The kernel names a module's BTF only by a descriptor. */
static int open_module_btf(const char *module)
{
	for (__u32 id = 0; !bpf_btf_get_next_id(id, &id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (unsigned long)name, .name_len = sizeof(name) };
		int fd = bpf_btf_get_fd_by_id(id);
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && !strcmp(name, module))
			return fd;
		close(fd);
	}
	errx(1, "%s has no BTF", module);
}

static int find_function(const struct subject *subject)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	struct btf *module = btf__load_module_btf(subject->module, kernel);
	int id = module ? btf__find_by_name_kind(module, subject->function, BTF_KIND_FUNC) : -1;

	if (id < 0)
		errx(1, "%s has no BTF", subject->function);
	btf__free(module);
	btf__free(kernel);
	return id;
}

/* Count the calls, but at an exit only those whose result is an error. */
static int load_program(enum bpf_attach_type type)
{
	/* An fexit program finds the result after the three arguments. */
	const struct bpf_insn result = { BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_2, BPF_REG_1, .off = 24 };
	const struct bpf_insn error = { BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = -1 };
	const struct bpf_insn code[] = {
		type == BPF_TRACE_FEXIT ? result : error,
		{ BPF_ALU64 | BPF_RSH | BPF_K, BPF_REG_2, .imm = 63 },
		{ BPF_LD | BPF_IMM | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, .imm = counter },
		{ },
		{ BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_1, BPF_REG_2, .imm = BPF_ADD },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = 0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type,
		    .attach_btf_id = function_id, .attach_btf_obj_fd = module_btf);

	return bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", code, ARRAY_SIZE(code), &options);
}

static int program_attach(const struct neighbour *neighbour, const struct text *text)
{
	attachment = bpf_raw_tracepoint_open(NULL, program);
	return attachment < 0 ? attachment : 0;
}

static void program_detach(const struct neighbour *neighbour)
{
	close(attachment);
}

static long program_hits(const struct neighbour *neighbour)
{
	__u64 hits, zero = 0;
	__u32 key = 0;

	if (bpf_map_lookup_elem(counter, &key, &hits) ||
	    bpf_map_update_elem(counter, &key, &zero, BPF_ANY))
		err(1, "the counter");
	return hits;
}

static const struct neighbour bpf = {
	&loop_subject, program_attach, program_detach, program_hits, 1, .exclusive = true
};

FIXTURE(bpf) {
	bool had_loop;
};

FIXTURE_VARIANT(bpf) {
	enum bpf_attach_type type;
};

FIXTURE_VARIANT_ADD(bpf, fentry) { BPF_TRACE_FENTRY };
FIXTURE_VARIANT_ADD(bpf, fexit) { BPF_TRACE_FEXIT };

FIXTURE_SETUP(bpf)
{
	self->had_loop = module_is_loaded("loop");
	module_need("loop");
	module_btf = open_module_btf("loop");
	function_id = find_function(&loop_subject);
	counter = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(__u32), sizeof(__u64), 1, NULL);
	ASSERT_LE(0, counter);
	program = load_program(variant->type);
	ASSERT_LE(0, program);
}

FIXTURE_TEARDOWN(bpf)
{
	close(program);
	close(counter);
	close(module_btf);
	/* The program holds the module for a grace period more. */
	WAIT_UNTIL(self->had_loop || !module_unload("loop"));
}

TEST_F_TIMEOUT(bpf, shares_a_function, SLOW_TEST_SECONDS)
{
	EXPECT_EQ(0, neighbour_try_orders(&bpf));
	EXPECT_EQ(0, neighbour_try_report(&bpf));
}

TEST_HARNESS_MAIN
