#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The views' times against known ones. With --icount, a nanosecond is an instruction.

# shellcheck source=selftests/support/check.sh
. support/check.sh

US=1000
MS=1000000
# Long enough for interrupts and preemption: some 30 ms.
WORK=3000000

# near EXPECTED ACTUAL PERCENT
near()
{
	echo "# ${FUNCNAME[1]#test_}: expected $1, got $2"
	holds "($2 - $1) * 100 <= $1 * $3 && ($1 - $2) * 100 <= $1 * $3"
}

# row FUNCTION 'COLUMN...' [OPTION]...
row()
{
	ksled report --format csv -f "$1" "${@:3}" | columns "$2"
}

# The instructions of COUNT empty calls in fix_repeat(), untraced: from the least of
# some short runs, so one with no interrupt.
bare()
{
	echo $(($(for _ in 1 2 3; do fixcall fix_repeat 10000; done |
		  cut -d ' ' -f 2 | sort -n | head -n 1) * $1 / 10000))
}

test_sleeps_and_spins()
{
	local total sleep self

	ksled record -m ksled_fix -- sh -c 'fixcall fix_sleep 200; fixcall fix_recurse 100'
	read -r total sleep < <(row fix_sleep 'total_ns sleep_ns')
	near $((205 * MS)) "$sleep" 6
	holds "$total - $sleep < 100 * $US"

	near $((100 * US)) "$(row fix_spin p50_ns)" 1
	read -r total self < <(row fix_recurse 'total_ns self_cpu_ns')
	near $((100 * 100 * US)) $((total - $(row fix_recurse preempt_ns))) 5
	holds "$self < 100 * 500"
}

test_preemption()
{
	local total preempt sleep cpu

	ksled record -m ksled_fix -f fix_repeat -- fixcall fix_repeat $WORK 1 2
	read -r total preempt sleep cpu < <(row fix_repeat 'total_ns preempt_ns sleep_ns self_cpu_ns')
	same 0 "$sleep"
	holds "$preempt > $total / 4"
	near "$(bare $((2 * WORK)))" "$cpu" 2
	ksled tree | grep -q '\[preempted\]'
}

# under_interrupts SELECTION...
under_interrupts()
{
	ksled record -m ksled_fix "$@" -- \
		sh -c "fixcall sources 3; fixcall fix_repeat $WORK; fixcall sources 0"
	near "$(bare $WORK)" "$(row fix_repeat self_cpu_ns)" 2
}

test_interrupts()
{
	local untraced

	under_interrupts -f fix_repeat
	untraced=$(row fix_repeat irq_ns)
	holds "$untraced > $(bare $WORK) / (4 * $MS) * 500"

	under_interrupts -f fix_repeat -f fix_irq
	holds "$(row fix_irq calls --context hardirq) >= $(bare $WORK) / (4 * $MS) - 1"
	holds "$(row fix_repeat irq_ns) > $untraced / 2"
	same "$(row fix_repeat total_ns)" "$(row fix_repeat self_ns)"
}

test_tracer_share()
{
	local total tracer less bare

	bare=$(bare 10000)
	ksled record -m ksled_fix -- fixcall fix_repeat 10000 5
	total=$(row fix_repeat p50_ns)
	less=$(row fix_repeat p50_ns --subtract)
	tracer=$(row fix_repeat tracer_ns)
	holds "$total > 3 * $bare"
	near $((total - bare)) $((tracer / 5)) 5
	near "$bare" "$less" 30
	ksled report | grep -q -- '-x fix_empty$'
}

modprobe -a ksled ksled_fix
run_tests
