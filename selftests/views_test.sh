#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Sleeps, spins, migration and recursion, from "ksled record" to the views. A busy
# host can stretch any time here, so times_test.sh has the upper bounds.

# shellcheck source=selftests/support/check.sh
. support/check.sh

MS=1000000

# row FUNCTION COLUMN...: from report.csv.
row()
{
	columns function "${@:2}" <report.csv | sed -n "s/^$1 //p"
}

test_sleep_spin_and_recursion()
{
	local calls total self sleep preempt irq p50 max cpu spun

	ksled record -m ksled_fix -- sh -c 'fixcall fix_sleep 50 3; fixcall fix_recurse 100'
	ksled report --format csv >report.csv

	read -r calls total sleep preempt irq cpu \
		< <(row fix_sleep calls total_ns sleep_ns preempt_ns irq_ns self_cpu_ns)
	same 3 "$calls"
	holds "$sleep >= 50 * $MS"
	holds "($total - $sleep - $preempt - $irq - $cpu) ** 2 <= 9"

	read -r calls spun sleep p50 < <(row fix_spin calls total_ns sleep_ns p50_ns)
	same "100 0" "$calls $sleep"
	holds "$p50 >= 99990"

	read -r calls total self max < <(row fix_recurse calls total_ns self_ns max_ns)
	same "100 $total" "$calls $max"
	holds "($total - $self - $spun) ** 2 <= 4"

	ksled tree --slowest fix_recurse --format csv >tree.csv
	same "0 $total" "$(columns depth total_ns <tree.csv | head -n 1)"
	same "fix_spin 100" "$(columns function depth <tree.csv | tail -n 1)"
	ksled tree -f fix_sleep | grep '\[asleep'
}

test_migration_is_marked()
{
	ksled record -m ksled_fix -- taskset 1 fixcall fix_migrate 1
	same "0 1" "$(ksled tree --format csv | columns cpu migrations)"
	ksled tree --min-time 1us | grep 'moves to CPU 1]'
}

modprobe -a ksled ksled_fix
run_tests
