#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A trace's times against the kernel's log and the time of day, and across a
# suspend. It needs one CPU whose clock counts instructions.

# shellcheck source=selftests/support/check.sh
. support/check.sh

NAP=/sys/module/ksled_nap/parameters
TELL="echo >$NAP/tell"
SECOND=1000000000
HOUR=$((3600 * SECOND))

# suspend_command halt|reset: what the suspend is to do to the TSC.
suspend_command()
{
	local address=0

	[[ $1 == halt ]] || address=$(awk '$3 == "ksled_clock_offset" { print $1 }' /proc/kallsyms)
	echo "echo $address >$NAP/nap; date -s '-1 hour' >/dev/null"
}

# near EXPECTED ACTUAL SLACK
near()
{
	holds "$2 >= $1 - $3 && $2 <= $1 + $3"
}

# told FILE COUNT: each of the last COUNT lines that nap_tell() logged has three times
# that lie inside the same call in FILE. The log cuts its own to microseconds.
told()
{
	local stamp real mono from to clock logged

	dmesg | sed -En 's/^\[ *([0-9]+)\.([0-9]{6})\].* nap_tell /\1\2000 /p' | tail -n "$2" >logged
	ksled dump -i "$1" --format csv | columns function event realtime_ns monotonic_ns dmesg_ns |
		sed -En 's/^nap_tell (entry|exit) //p' | tail -n $((2 * $2)) >dumped
	same "$2 $((2 * $2))" "$(wc -l <logged) $(wc -l <dumped)"
	while read -r stamp real mono && read -r -u 3 -a from && read -r -u 3 -a to; do
		logged=("$real" "$mono" "$((10#$stamp))")
		for clock in 0 1 2; do
			holds "${from[clock]} - 2000 <= ${logged[clock]}"
			holds "${logged[clock]} <= ${to[clock]} + 2000"
		done
	done <logged 3<dumped
}

# durations FUNCTION: of its calls in ksled.data.
durations()
{
	ksled dump --format csv | columns function event tsc |
		awk -v f="$1" '$1 == f && $2 == "entry" { from = $3 }
			$1 == f && $2 != "entry" { printf "%.0f\n", $3 - from }'
}

test_the_time_is_set()
{
	ksled record -m ksled_nap -- sh -ec "
		$TELL; date -s '+1 day'; $TELL; date -s '-2 days'; $TELL; date -s '+1 day'; $TELL"
	told ksled.data 4
	ksled dump --time utc | grep "^$(date -u -d "@$(($(head -c 10 dumped)))" +%FT%T).*nap_tell"
	ksled dump --time dmesg | grep "^ *$(sed -En '1s/.* (.*)(.{9})$/\1.\2/p' dumped) .*nap_tell"
}

# The time of day runs 1% fast, which is 25 ms by the end.
test_the_time_drifts()
{
	trap 'busybox adjtimex -q -t 10000' EXIT
	busybox adjtimex -q -t 10100
	ksled record -m ksled_nap -- sh -ec "$TELL; sleep 1.3; $TELL; sleep 1.2; $TELL"
	told ksled.data 3
}

test_a_later_snapshot_has_its_own_time()
{
	local real at

	ksled record -m ksled_nap --trigger nap_tell:1ns -- sh -ec "
		$TELL
		until [ -e ksled.data.1 ]; do sleep 0.1; done
		date -s '+1 hour'; sleep 0.1; $TELL
		until [ -e ksled.data.2 ]; do sleep 0.1; done
		sleep 0.1; date -s '+1 hour'; kill -USR2 \$PPID
		until [ -e ksled.data.3 ]; do sleep 0.1; done
		date -s '-2 hours'" 2>log
	told ksled.data.2 1
	read -r _ real _ <logged

	at=$(sed -En 's/.* in ksled.data.2, at (.*) \[.*/\1/p' log)
	near "$real" "$(date -d "$at" +%s%N)" 1000000
	at=$(sed -En 's/.* in ksled.data.2, at .* \[(.*)\.(.*)\]/\1\2000/p' log)
	near "$((10#$(cut -d ' ' -f 1 logged)))" "$((10#$at))" 1000000

	mv ksled.data.3 ksled.data
	holds "$(date -d "$(fact started)" +%s) >= $real / $SECOND - 1"
	same "$(ksled dump --all --format csv | columns realtime_ns | sed -n '1s/.\{9\}$//p')" \
	     "$(date -d "$(fact started)" +%s)"
}

# across_a_suspend halt|reset OPTION...
across_a_suspend()
{
	local ns

	ksled record -m ksled_nap "${@:2}" -- sh -ec "$TELL; $(suspend_command "$1"); $TELL"
	same "1 0 0 0" "$(fact suspends gaps cut anomalies)"
	same 3 "$(durations nap_work | wc -l)"
	for ns in $(durations nap_work); do
		near 1000000 "$ns" 100000
	done
	near $HOUR "$(reported nap_sleep total_ns)" $((2 * SECOND))
	told ksled.data 2
}

test_suspend_that_halts_the_tsc()
{
	across_a_suspend halt
}

test_suspend_that_resets_the_tsc()
{
	across_a_suspend reset
	across_a_suspend reset --retval
}

test_stat_across_a_suspend()
{
	ksled stat -m ksled_nap --format csv -- sh -ec "$(suspend_command reset)" |
		columns function total_ns >sums
	near 3000000 "$(sed -n 's/^nap_work //p' sums)" 300000
	near $HOUR "$(sed -n 's/^nap_sleep //p' sums)" $((2 * SECOND))
}

test_trigger_across_a_suspend()
{
	ksled record -m ksled_nap --trigger nap_sleep:3000s -- sh -ec "$(suspend_command reset)"
	[[ ! -e ksled.data.1 ]] || mv ksled.data.1 ksled.data
	ksled tree | grep 'nap_sleep.*trigger'
	near $HOUR "$(reported nap_sleep total_ns)" $((2 * SECOND))
}

modprobe -a ksled ksled_nap
run_tests
