// SPDX-License-Identifier: GPL-2.0
/* How the views print tracepoints, on synthetic traces. */
#include "command.h"

#define ID	300

/* What dump says of one hit of an event that has this "print fmt", and these two fields. */
static const char *printed(const char *how, int a, int b)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");
	struct {
		struct file_attachment head;
		char text[512];
	} format = { { "format:sys" } };
	int record[] = { ID, a, b };
	const char *out;

	snprintf(format.text, sizeof(format.text),
		 "name: hit\nID: %d\nformat:\n%s\n\n%s\n%s\n\nprint fmt: %s\n", ID,
		 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;",
		 "\tfield:int a;\toffset:4;\tsize:4;\tsigned:1;",
		 "\tfield:int b;\toffset:8;\tsize:4;\tsigned:1;", how);
	synth_on(s, 0, 42);
	synth_entry(s, 10, f, 0);
	synth_record(s, 20, KSLED_EV_TRACEPOINT, ID, 0, record, sizeof(record));
	synth_exit(s, 30, f, 0);
	synth_flush(s);
	assert_int_equal(ksled__writer_add(s->writer, CHUNK_ATTACHMENT, 0, &format,
					   sizeof(format.head) + strlen(format.text)), 0);
	out = shell("ksled tree -i %s | grep -o '\\[.*'", synth_save(s))->out;
	synth_free(s);
	return out;
}

static void fields_are_printed_by_the_stored_format(void **state)
{
	assert_string_equal(printed("\"half %d\", REC->a / REC->b", 6, 2), "[sys:hit half 3]\n");
}

static void a_format_that_divides_by_zero_ends_no_view(void **state)
{
	assert_contains(printed("\"half %d\", REC->a / REC->b", 6, 0), "[sys:hit ");
}

static void nor_does_a_length_that_is_too_great(void **state)
{
	assert_contains(printed("\"%s\", __print_hex(REC->a, REC->b)", 6, INT32_MAX), "[sys:hit ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_are_printed_by_the_stored_format),
		cmocka_unit_test(a_format_that_divides_by_zero_ends_no_view),
		cmocka_unit_test(nor_does_a_length_that_is_too_great),
	};

	return cmocka_run_group_tests_name("notes", tests, NULL, NULL);
}
