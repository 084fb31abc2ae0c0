#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What needs exact time. With --icount, a cycle and a nanosecond are one instruction.

# shellcheck source=selftests/support/check.sh
. support/check.sh

CALLS=1000

# The instructions of CALLS calls: the least of some runs, so one with no interrupt.
instructions()
{
	for _ in 1 2 3 4 5; do
		fixcall fix_empty 0 $CALLS
	done | cut -d ' ' -f 2 | sort -n | head -n 1
}

test_instructions_of_a_call()
{
	local before recorded other most=60

	# A kernel that preempts needs three more an event, and 7.3's preempt_count a fourth.
	grep -qE '\((none|voluntary)\)' /sys/kernel/debug/sched/preempt || most=68
	# A return thunk runs in place of each of the recorder's two returns.
	! grep -qE 'Safe RET|Stuffing|Aligned' /sys/devices/system/cpu/vulnerabilities/* ||
		most=$((most + 20))

	before=$(instructions)
	recorded=$(ksled record -m ksled_fix -- bash -c "$(declare -p CALLS; declare -f instructions)
							 instructions")
	other=$(ksled record -m ksled_fix -x fix_empty -- bash -c "$(declare -p CALLS
							 declare -f instructions); instructions")
	echo "# $(((recorded - before) / CALLS)) instructions a recorded call"
	holds "$recorded - $before > 40 * $CALLS && $recorded - $before <= $most * $CALLS"
	same "$before" "$other"
	same "$before" "$(instructions)"
}

test_tail_call_has_the_same_time_alone()
{
	local all alone

	ksled record -m ksled_fix -- fixcall fix_tail 200 50
	all=$(ksled tree --format csv | columns function total_ns | awk '$1 == "fix_tail" { print $2 }' |
	      sort -n | head -n 1)
	ksled record -m ksled_fix -f fix_tail -- fixcall fix_tail 200 50
	alone=$(ksled tree --format csv | columns total_ns | sort -n | head -n 1)

	same fix_tail "$(ksled report --format csv | columns function)"
	holds "$all >= 200000 && $all < 201000"
	# The spin ends on a turn of its loop.
	holds "$all - $alone < 10 && $alone - $all < 10"
}

modprobe -a ksled ksled_fix
run_tests
