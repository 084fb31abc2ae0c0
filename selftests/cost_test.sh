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

# costs MOST COMMAND...: with that tracer, a call takes at most so many more instructions.
costs()
{
	local most=$1 traced

	# A kernel that preempts needs three more an event, and 7.3's preempt_count two more.
	grep -qE '\((none|voluntary)\)' /sys/kernel/debug/sched/preempt || most=$((most + 10))
	# A return thunk runs in place of the recorder's return.
	! grep -qE 'Safe RET|Stuffing|Aligned' /sys/devices/system/cpu/vulnerabilities/* ||
		most=$((most + 20))

	ksled "${@:2}" -- bash -c "$(declare -p CALLS; declare -f instructions); instructions >traced" >/dev/null
	traced=$(<traced)
	echo "# $(((traced - before) / CALLS)) instructions a call: ${*:2}"
	holds "$traced - $before > 10 * $CALLS && $traced - $before <= $most * $CALLS"
}

test_instructions_of_a_call()
{
	local before other

	before=$(instructions)
	# A thousand calls open up to two segments.
	costs 53 record -m ksled_fix
	costs 65 record -m ksled_fix --retval
	costs 100 record -m ksled_fix --retval --args
	costs 25 record -m ksled_fix --pid 1
	costs 25 record -m ksled_fix --under fix_pair
	costs 130 record -m ksled_fix --trigger fix_empty:1s
	costs 120 stat -m ksled_fix
	other=$(ksled record -m ksled_fix -x fix_empty -- bash -c "$(declare -p CALLS
							 declare -f instructions); instructions")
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
