#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Wrappers: the exact exits of calls that jump out of traced code, and record --callees.

# shellcheck source=selftests/support/check.sh
. support/check.sh

OUT=/sys/module/ksled_out/parameters
FAR_NS=19000000
STEPS=(jumps eight eight_indirect keyed format stack lock doze retarget goto bounce bounce_in_irq
       neighbour)

# steps STEP...: print a script that takes these steps of the fixture, and prints their results.
steps()
{
	local name i

	for name; do
		for i in "${!STEPS[@]}"; do
			[[ ${STEPS[i]} != "$name" ]] || echo "echo $i >$OUT/run; cat $OUT/run"
		done
	done
}

# record 'STEP...' [OPTION]...: print their results.
record()
{
	# shellcheck disable=SC2086 # a list of words
	ksled record -m ksled_out "${@:2}" -- sh -c "$(steps $1)" | xargs
}

test_each_kind_of_jump_has_its_time_and_result()
{
	local name

	same -57 "$(record jumps --retval --types none)"
	same "0 0 0" "$(fact left inferred unmatched)"
	same "-22 -2 -5 -28" "$(ksled tree --format csv | columns retval |
				while read -r value; do echo $((value)); done | xargs)"
	ksled stat -m ksled_out --format csv -- sh -c "$(steps jumps) >/dev/null" >profile
	for name in out_direct out_conditional out_indirect out_static; do
		holds "$(reported $name total_ns) >= $FAR_NS"
		holds "$(columns function total_ns <profile | sed -n "s/^$name //p") >= $FAR_NS"
	done
	same "" "$(ksled list -m ksled_out -f 'out_[cdis]*' --format csv | columns reason | xargs)"
}

test_a_trigger_sees_an_error_after_a_jump()
{
	record jumps --trigger out_indirect:error 2>log
	grep -q 'after out_indirect returned -EIO' log
}

test_arguments_on_the_stack_arrive()
{
	local all="eight eight_indirect keyed format" right="12345687 12345687 12345687 12345687"

	same "$right" "$(record "$all")"
	same "0 0" "$(fact left inferred)"
	same "$right" "$(record "$all" --callees -f 'out_[efk]*')"
	same "1 1" "$(reported out_digits calls) $(reported far_eight calls)"
}

test_a_stack_trace_only_gains_frames()
{
	local plain

	sh -c "$(steps stack)"
	plain=$(head -n 3 $OUT/stack)
	record stack --callees
	grep -q '\[ksled\]' $OUT/stack
	same "$plain" "$(grep -v '\[ksled\]' $OUT/stack | head -n 3)"
}

test_a_static_call_can_be_updated_meanwhile()
{
	text ksled_out >before
	same 7 "$(record retarget)"
	same 2 "$(reported out_static calls)"
	text ksled_out | cmp before -
}

test_a_computed_goto_is_left_alone()
{
	same 77 "$(record goto)"
	same "1 0 0" "$(fact calls left unmatched)"
}

test_endless_jumps_do_not_fill_a_stack()
{
	same "1 1" "$(record "bounce bounce_in_irq")"
	same 20002 "$(reported out_bounce calls)"
}

test_callees_are_leaves_with_module_time_and_result()
{
	same "0 -22" "$(record "neighbour lock" --callees --retval)"
	same "0:out_lock 1:mutex_lock_interruptible 1:far_echo 1:kstrtoll 1:mutex_unlock" \
	     "$(shape --depth 2 | sed 's/_nested//')"
	same "ksled_out far_echo 1 vmlinux kstrtoll 1" \
	     "$(ksled report --format csv -f far_echo -f kstrtoll | columns module function calls |
		sort | xargs)"
	holds "$(reported far_echo total_ns) >= $FAR_NS && $(reported out_lock self_ns) < $FAR_NS / 2"
}

test_an_error_arises_in_a_callee()
{
	record lock --callees --retval
	ksled errors | grep -q 'EINVAL arose in .*kstrtoll'
}

test_callees_leave_the_text_as_it_was()
{
	text ksled_out >before
	record lock --callees
	text ksled_out | cmp before -
}

# The thread sleeps until it is killed, and is then to return to a stub.
test_a_sleeper_outlasts_the_recording_and_its_module()
{
	local pid

	trap 'modprobe -a ksled ksled_out' EXIT
	pid=$(ksled record -m ksled_out -- sh -c "$(steps doze); sleep 0.2")
	grep -q '\[ksled\]' "/proc/$pid/stack"
	rmmod ksled_out
	! rmmod ksled 2>/dev/null || fail "ksled.ko was unloaded"
	ksled doctor | grep -q 'lingering.*out_doze'

	# These would take its stubs, if they were free.
	modprobe ksled_out
	same "12345687 -22" "$(record "eight lock" --callees)"
	kill -KILL "$pid"
	while [[ -e /proc/$pid ]]; do sleep 0.1; done
	timeout 10 sh -c 'until rmmod ksled 2>/dev/null; do sleep 0.1; done'
}

# Callees have types only from BTF, which the debug kernel is built without.
[[ -e /sys/kernel/btf/vmlinux ]] || unset -f test_an_error_arises_in_a_callee

modprobe -a ksled ksled_out
run_tests
