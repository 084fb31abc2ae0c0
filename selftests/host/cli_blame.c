// SPDX-License-Identifier: GPL-2.0
/* ksled errors on synthetic traces: whom it blames, what it takes for EPERM, and its order. */
#include "command.h"
#include "types/format.h"

#define ENOPARAM	519

/* Where each signature starts in &types.values. */
enum { RETURNS_INT, RETURNS_VOID = 3, RETURNS_POINTER, NR_VALUES };

static const struct {
	const char *name;
	struct signature signature;
} funcs[] = {
	{ "top" }, { "middle" }, { "check" }, { "cleanup" }, { "query" }, { "find" },
	{ "pair", { RETURNS_INT, 2 } },
	{ "order", { RETURNS_INT, 2, SIGNATURE_COMPARES } },
	{ "clone", { RETURNS_INT, 0, SIGNATURE_DOUBTFUL } },
	{ "receive", { RETURNS_VOID } },
	{ "unlock", { RETURNS_VOID } },
	{ "lookup", { RETURNS_POINTER } },
};

static struct types {
	struct types_header header;
	struct signature signatures[ARRAY_SIZE(funcs)];
	struct value values[NR_VALUES];
	char strings[8];
} types = {
	{ TYPES_VERSION, TYPES_FROM_BTF, 0, ARRAY_SIZE(funcs), NR_VALUES, sizeof(types.strings) },
	.values = {
		[RETURNS_INT ... RETURNS_INT + 2] = { .kind = VALUE_STATUS, .bytes = sizeof(int) },
		[RETURNS_VOID] = { .kind = VALUE_VOID },
		[RETURNS_POINTER] = { .kind = VALUE_POINTER, .bytes = sizeof(void *) },
	},
};

static struct synth *s;
static u32 open_calls[8], depth;
static u64 now;
static const char *path;	/* once it is saved */

static int setup(void **state)
{
	s = synth_new(2);
	for (size_t i = 0; i < ARRAY_SIZE(funcs); i++) {
		synth_func(s, funcs[i].name);
		types.signatures[i] = funcs[i].signature;
		types.signatures[i].flags |= SIGNATURE_TYPED | SIGNATURE_ARGS;
	}
	synth_types(s, &types, sizeof(types));
	s->info.options |= KSLED_OPT_RETVAL;
	synth_on(s, 0, 1);
	depth = 0;
	now = 0;
	path = NULL;
	return 0;
}

static int teardown(void **state)
{
	synth_free(s);
	return 0;
}

static void enter(const char *name)
{
	u32 index = 0;

	while (strcmp(funcs[index].name, name) != 0)
		index++;
	open_calls[depth] = index + 1;
	synth_entry(s, ++now, index + 1, depth++);
}

static void leave(s64 result)
{
	depth--;
	synth_return(s, ++now, open_calls[depth], depth, result);
}

static void call(const char *name, s64 result)
{
	enter(name);
	leave(result);
}

static void call_that_jumps_out(const char *name)
{
	enter(name);
	depth--;
	synth_event(s, ++now, KSLED_EV_LEAVE,
		    synth_sled(s, open_calls[depth], KSLED_SLED_LEAVE, 0, "out"), depth);
}

static void syscall_returns(s64 result)
{
	struct ksled_syscall syscall = { .result = result };

	synth_record(s, ++now, KSLED_EV_DONE, KSLED_DONE_SYSCALL, 0, &syscall, sizeof(syscall));
}

/* One whole system call. */
static void syscall_of(const char *name, s64 returned, s64 result)
{
	call(name, returned);
	syscall_returns(result);
}

static const struct result *blame(const char *options)
{
	const struct result *r;

	path = path ?: synth_save(s);
	r = shell("ksled errors -i %s %s", path, options);
	assert_int_equal(r->status, 0);
	return r;
}

/* A line for each row, with those of @fields that are not empty. */
static const char *rows(const char *options, const char *fields)
{
	char line[256];

	snprintf(line, sizeof(line), "%s --format json | jq -r '.[] | [%s] - [\"\"] | join(\" \")'",
		 options, fields);
	return blame(line)->out;
}

#define assert_order(expected) \
	assert_string_equal(rows("", ".function, .errno, .outcome"), expected)

static void check_then_cleanup(const char *name, s64 result)
{
	enter(name);
	call("check", -EINVAL);
	call("cleanup", -EINVAL);
	leave(result);
}

static void both_callees_are_named(void **state)
{
	enter("top");
	check_then_cleanup("middle", -EINVAL);
	leave(-EINVAL);
	syscall_returns(-EINVAL);

	assert_string_equal(rows("--paths --escaped", ".path, .fate, .outcome, .undecided_in, .rivals"),
			    "check < middle < top unknown perhaps_failed middle cleanup\n"
			    "cleanup < middle < top unknown perhaps_failed middle check\n");
	assert_string_equal(rows("", ".count, .escaped, .handled, .unknown, .failed, .undecided"),
			    "1 0 0 1 0 1\n1 0 0 1 0 1\n");
	assert_contains(blame("")->out, "1 perhaps escaped and made a system call fail:\n    check\n");
	assert_contains(blame("")->out,
			"cannot tell whether middle passed on this error or one from cleanup.");
}

static void rivals_are_handled_together(void **state)
{
	enter("top");
	check_then_cleanup("middle", -EINVAL);
	leave(0);
	check_then_cleanup("top", 0);

	assert_string_equal(rows("--paths", ".path, .handled_by, .rivals"),
			    "check top\ncheck < middle top cleanup\n"
			    "cleanup top\ncleanup < middle top check\n");
}

static void a_retry_leaves_no_doubt(void **state)
{
	enter("top");
	call("check", -EINVAL);
	call("cleanup", -EBUSY);
	call("check", -EINVAL);
	leave(-EINVAL);
	syscall_returns(-EINVAL);

	assert_string_equal(rows("--paths", ".path, .count, .fate, .outcome, .rivals"),
			    "check < top 1 escaped failed\ncheck 1 handled none\n"
			    "cleanup 1 handled none\n");
}

static void either_may_have_been_turned_into_another(void **state)
{
	enter("top");
	call("check", -ENOENT);
	call("cleanup", -EBUSY);
	leave(-EIO);
	syscall_returns(-EIO);

	assert_string_equal(rows("--paths", ".function, .became, .outcome, .rivals"),
			    "top failed\ncheck EIO linked cleanup\ncleanup EIO linked check\n");
	assert_contains(blame("")->out, "1 perhaps turned into EIO by top");
}

static void outermost_calls_are_rivals_too(void **state)
{
	call("check", -EINVAL);
	syscall_of("cleanup", -EINVAL, -EINVAL);

	assert_string_equal(rows("", ".function, .escaped, .failed, .outcome, .rivals"),
			    "check 1 0 perhaps_failed cleanup\ncleanup 1 0 perhaps_failed check\n");
	assert_contains(blame("")->out, "cannot tell whether the system call passed on");
}

static void a_system_call_fails_once(void **state)
{
	call("check", -EINVAL);
	syscall_of("check", -EINVAL, -EINVAL);
	assert_string_equal(rows("", ".count, .escaped, .failed, .undecided"), "2 2 1 0\n");
}

static void an_unlock_does_not_hide_a_jump(void **state)
{
	enter("top");
	call_that_jumps_out("check");
	call("unlock", 0);
	leave(-EINVAL);
	assert_string_equal(rows("--paths", ".function, .perhaps_from"), "top out\n");
}

static void failures_come_before_normal_work(void **state)
{
	for (int i = 0; i < 3; i++) {
		syscall_of("query", -ENOPARAM, 0);
		enter("top");
		call("find", -ENOENT);
		leave(0);
		syscall_returns(0);
	}
	call("query", -ENOPARAM);
	call("middle", -ENODATA);
	syscall_of("check", -EINVAL, -EINVAL);
	syscall_of("cleanup", -EAGAIN, 4096);
	call("lookup", -EIO);
	synth_record(s, ++now, KSLED_EV_DONE, KSLED_DONE_WORK, 0, NULL, 0);

	assert_order("check EINVAL failed\ncleanup EAGAIN unanswered\nlookup EIO background\n"
		     "query ENOPARAM none\nmiddle ENODATA none\nfind ENOENT none\n");
}

static void a_failure_with_no_cause_has_links(void **state)
{
	/* A name that is not found becomes a negative dentry, and ENOENT again later. */
	enter("lookup");
	call("find", -ENOENT);
	leave(0);
	syscall_returns(-ENOENT);
	/* The mount goes on after the first ENOPARAM, and fails at the second. */
	call("query", -ENOPARAM);
	syscall_of("top", 0, -EBUSY);
	syscall_of("check", -ENOPARAM, -EINVAL);

	assert_order("check ENOPARAM linked\nfind ENOENT linked\nquery ENOPARAM none\n");
	assert_contains(blame("")->out, "may be why a system call failed with EINVAL:\n    check");
}

/* A netlink request, whose error goes back in a message. */
static void request(const char *name, s64 result, bool shows_syscalls)
{
	enter("receive");
	call(name, result);
	leave(0);
	if (shows_syscalls)
		syscall_returns(64);
}

static void run_requests(bool shows_syscalls)
{
	for (u32 pid = 1; pid <= 3; pid++) {
		synth_on(s, 0, pid);
		if (pid == 1)
			request("middle", -EAGAIN, shows_syscalls);
		call("top", -ENOPARAM);
		request("query", -EINTR, shows_syscalls);
		request("check", pid < 3 ? -ENOENT : 0, shows_syscalls);
	}
}

#define REQUESTS	"check ENOENT unanswered\nquery EINTR unanswered\n" \
			"middle EAGAIN unanswered\ntop ENOPARAM none\n"

static void the_error_that_a_task_stops_at_comes_first(void **state)
{
	run_requests(true);
	assert_order(REQUESTS);
	assert_contains(blame("")->out,
			"2 ended in receive, which cannot return it, in a system call that succeeded");
	assert_null(strstr(blame("")->err, "does not show"));
}

static void an_errno_that_tasks_go_past_comes_later(void **state)
{
	request("query", -EINTR, true);
	request("check", -ENOENT, true);
	synth_on(s, 0, 2);
	request("find", -EINTR, true);
	assert_order("check ENOENT unanswered\nfind EINTR unanswered\nquery EINTR unanswered\n");
}

static void a_trace_without_system_calls_says_so(void **state)
{
	run_requests(false);
	assert_order(REQUESTS);
	assert_contains(blame("")->err, "for 6 errors, the trace does not show whether a system call");
}

static void a_result_is_its_own_tasks(void **state)
{
	call("check", -EINVAL);
	synth_on(s, 1, 2);
	syscall_of("cleanup", -EINVAL, -EINVAL);
	synth_on(s, 0, 1);
	s->context = CONTEXT_SOFTIRQ;
	call("query", -EIO);
	synth_record(s, ++now, KSLED_EV_DONE, KSLED_DONE_IRQ, 0, NULL, 0);
	s->context = CONTEXT_TASK;
	syscall_returns(0);

	assert_string_equal(rows("--paths", ".function, .outcome, .syscall"),
			    "cleanup failed EINVAL\ncheck unanswered ok\nquery background none\n");
}

static void a_result_after_a_gap_is_not_believed(void **state)
{
	synth_on(s, 1, 2);
	call("cleanup", -EINVAL);
	synth_on(s, 0, 1);
	call("check", -EINVAL);
	synth_gap(s, now += 10, 2);
	syscall_of("top", 0, -EINVAL);
	synth_on(s, 1, 2);
	syscall_returns(-EINVAL);

	assert_string_equal(rows("--paths", ".function, .outcome, .syscall"),
			    "cleanup failed EINVAL\ncheck unanswered\n");
}

static void a_comparator_is_not_blamed_for_eperm(void **state)
{
	enter("top");
	call("query", 1);
	call("query", -1);
	call("check", -EPERM);
	call("query", -1);
	leave(-EPERM);
	syscall_returns(-EPERM);
	syscall_of("check", -EPERM, 0);

	assert_string_equal(rows("-e EPERM", ".function, .count, .failed, .ambiguous, .rivals"),
			    "check 2 1 0\n");
}

static void a_minus_one_needs_evidence(void **state)
{
	syscall_of("find", -1, 0);
	syscall_of("order", -1, 0);
	syscall_of("lookup", -EPERM, 0);
	syscall_of("check", -EINVAL, 0);
	syscall_of("check", -EPERM, 0);
	enter("query");
	call("cleanup", -EIO);
	leave(-1);

	assert_string_equal(rows("--paths", ".function, .errno, .became"),
			    "check EPERM\nlookup EPERM\ncheck EINVAL\ncleanup EIO\n");
	assert_contains(blame("")->err, "left out 3 results of -1");
}

static void a_difference_is_no_errno(void **state)
{
	call("order", -EIO);
	call("pair", -ENOENT);
	call("pair", ENOENT);
	call("query", -ENOENT);
	call("query", ENOENT);
	syscall_returns(0);
	syscall_of("clone", -EROFS, -EROFS);

	assert_order("clone EROFS failed\nquery ENOENT unanswered\n");
	assert_contains(blame("")->err, "left out 2 doubtful values");
	assert_contains(shell("ksled tree -i %s", path)->out, "order = -5\n");
}

#define test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(both_callees_are_named),
		test(rivals_are_handled_together),
		test(a_retry_leaves_no_doubt),
		test(either_may_have_been_turned_into_another),
		test(outermost_calls_are_rivals_too),
		test(a_system_call_fails_once),
		test(an_unlock_does_not_hide_a_jump),
		test(failures_come_before_normal_work),
		test(a_failure_with_no_cause_has_links),
		test(the_error_that_a_task_stops_at_comes_first),
		test(an_errno_that_tasks_go_past_comes_later),
		test(a_trace_without_system_calls_says_so),
		test(a_result_is_its_own_tasks),
		test(a_result_after_a_gap_is_not_believed),
		test(a_comparator_is_not_blamed_for_eperm),
		test(a_minus_one_needs_evidence),
		test(a_difference_is_no_errno),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
