// SPDX-License-Identifier: GPL-2.0
/* Traces that have the kernel's own functions. */
#include "calls.h"

enum { OUTER = 1, INNER, BLIND };

/* What runs on the stack for interrupts has this there. It would be above any call here. */
#define IRQ_SP(depth)	((0x4000 - 0x40 * (depth)) | KSLED_SP_IRQ_STACK)

static struct synth *start(bool kernel)
{
	struct synth *s = synth_new(1);

	s->info.has_kernel = kernel;
	synth_module(s, kernel ? "vmlinux" : "mod");
	s->modules[0].head.flags = kernel ? KSLED_MODULE_KERNEL : 0;
	synth_func(s, "outer");
	synth_func(s, "inner");
	synth_func(s, "blind");
	synth_sled(s, BLIND, KSLED_SLED_INDIRECT, 0, "");
	synth_on(s, 0, 42);
	return s;
}

static struct calls *work_ends_inside(bool kernel)
{
	struct synth *s = start(kernel);

	synth_entry(s, 100, OUTER, 0);
	synth_entry(s, 110, BLIND, 1);
	synth_event(s, 150, KSLED_EV_DONE, KSLED_DONE_WORK, 0);
	synth_exit(s, 200, OUTER, 0);
	return calls_pair(s);
}

static void the_function_that_ran_the_work_goes_on(void **state)
{
	struct calls *c = work_ends_inside(true);

	assert_int_equal(ENDING(call_at(c, 100)), 0);
	assert_int_equal(call_at(c, 100)->time.total, 100);
	assert_int_equal(ENDING(call_at(c, 110)), KSLED_CALL_INFERRED);
	assert_int_equal(call_at(c, 110)->time.total, 40);
	assert_int_equal(c->sum->unmatched, 0);
	calls_free(c);

	c = work_ends_inside(false);
	assert_int_equal(ENDING(call_at(c, 100)), KSLED_CALL_INFERRED);
	calls_free(c);
}

static void call_on_irq_stack(struct synth *s, u64 start, u64 end)
{
	synth_record(s, start, KSLED_EV_ENTRY, INNER, IRQ_SP(0), NULL, 0);
	synth_record(s, end, KSLED_EV_EXIT, INNER, IRQ_SP(0), NULL, 0);
}

/* The kernel says that both are in @context, but the inner call is on another stack. */
static void expect_interrupt(u16 context, u32 inner_context)
{
	struct synth *s = start(true);
	struct calls *c;

	s->context = context;
	synth_entry(s, 100, OUTER, 0);
	call_on_irq_stack(s, 120, 150);
	synth_exit(s, 200, OUTER, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 100)), 0);
	assert_int_equal(call_at(c, 100)->time.total, 100);
	assert_int_equal(call_at(c, 100)->time.irq, 30);
	assert_int_equal(call_at(c, 120)->context, inner_context);
	assert_int_equal(call_at(c, 120)->depth, 0);
	calls_free(c);
}

static void the_end_of_an_interrupt_is_no_call_of_the_task(void **state)
{
	expect_interrupt(CONTEXT_TASK, KSLED_CTX_SOFTIRQ);
}

static void nor_of_a_softirq_on_the_task_s_stack(void **state)
{
	expect_interrupt(CONTEXT_SOFTIRQ, KSLED_CTX_HARDIRQ);
}

static void add_builtin(struct synth *s, u32 id)
{
	struct {
		struct file_builtin head;
		u32 id;
	} chunk = { { "ext4", KSLED_BUILTIN_SYMBOLS }, id };

	synth_call(s, 100, 200, INNER, 0);
	synth_flush(s);
	assert_int_equal(ksled__writer_add(s->writer, CHUNK_BUILTIN, 1, &chunk, sizeof(chunk)), 0);
}

static void a_built_in_module_names_its_functions(void **state)
{
	struct synth *s = start(true);
	const struct ksled_func *inner;
	struct ksled_trace *trace;

	add_builtin(s, INNER);
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	inner = ksled_trace_func(trace, INNER);
	assert_string_equal(ksled_trace_func(trace, OUTER)->module, "vmlinux");
	assert_string_equal(inner->module, "ext4");
	assert_true(ksled_func_match(inner, "ext4:in*") && ksled_func_match(inner, "vmlinux:inner"));
	assert_false(ksled_func_match(ksled_trace_func(trace, OUTER), "ext4:*"));
	assert_int_equal(ksled_mod_builtin(inner->mod, 0)->source, KSLED_BUILTIN_SYMBOLS);
	assert_int_equal(ksled_mod_builtin(inner->mod, 0)->nr_funcs, 1);
	assert_null(ksled_mod_builtin(inner->mod, 1));
	ksled_trace_close(trace);
	synth_free(s);

	s = start(true);
	add_builtin(s, BLIND + 1);
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), -EBADMSG);
	synth_free(s);
}

/* As when a function is patched during the recording. */
static void a_sled_can_be_found_after_the_tables_are_stored(void **state)
{
	struct synth *s = start(true);
	struct calls *c;
	u32 sled;

	synth_entry(s, 100, OUTER, 0);
	synth_flush(s);
	sled = synth_sled(s, OUTER, KSLED_SLED_LEAVE, 0, "memcpy");
	synth_save_decoded(s);
	synth_event(s, 130, KSLED_EV_LEAVE, sled, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 100)), KSLED_CALL_LEFT);
	assert_string_equal(call_at(c, 100)->target, "memcpy");
	assert_string_equal(call_at(c, 100)->func->name, "outer");
	calls_free(c);
}

static u32 version_of(bool kernel)
{
	struct synth *s = start(kernel);
	FILE *file = fopen(synth_save(s), "re");
	struct file_start head;

	assert_int_equal(fread(&head, sizeof(head), 1, file), 1);
	fclose(file);
	synth_free(s);
	return head.version;
}

static void only_these_traces_are_kept_from_the_first_release(void **state)
{
	assert_int_equal(version_of(false), 1);
	assert_int_equal(version_of(true), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_function_that_ran_the_work_goes_on),
		cmocka_unit_test(the_end_of_an_interrupt_is_no_call_of_the_task),
		cmocka_unit_test(nor_of_a_softirq_on_the_task_s_stack),
		cmocka_unit_test(a_built_in_module_names_its_functions),
		cmocka_unit_test(a_sled_can_be_found_after_the_tables_are_stored),
		cmocka_unit_test(only_these_traces_are_kept_from_the_first_release),
	};

	return cmocka_run_group_tests_name("kernel", tests, NULL, NULL);
}
