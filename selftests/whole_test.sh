#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Patch every traceable function of the kernel under a mixed load, KSLED_ROUNDS times, with
# each recorder in turn. The text must come back byte for byte, and the runner fails a
# run in which the kernel warns of anything.

# shellcheck source=selftests/support/check.sh
. support/check.sh

ROUNDS=${KSLED_ROUNDS:-1}
WHOLE=(-m ksled_fix -m vmlinux -f '*' --tracepoints)
MODES=("record" "record --args --retval --types none" "stat"
       "record --trigger vfs_write:1ms --keep 1 --types none" "record --under vfs_* --depth 8")
ONLINE=/sys/devices/system/cpu/cpu1/online

# Files, processes and TCP.
chores()
{
	local port=$((1024 + RANDOM % 8000))

	file_workload . 3 1 >/dev/null
	busybox nc -l -p $port </dev/null >/dev/null &
	until busybox nc 127.0.0.1 $port <"$BASH" 2>/dev/null; do sleep 0.1; done
	wait $!
}

# While the text is being changed, too.
background()
{
	mkdir beside && cd beside || exit
	while [[ ! -e ../over ]]; do
		chores
		sleep 1
	done
}

# While it is all patched: those, NMIs that take stack traces, a module's load, and a
# CPU that leaves for a suspend and comes back.
foreground()
{
	chores
	fixcall unwinding 1 >/dev/null
	fixcall fix_faults 20 "$1" >/dev/null
	fixcall unwinding 0 >>unwound
	modprobe ksled_life && rmmod ksled_life
	echo 0 >$ONLINE
	[[ ! -e /sys/module/ksled_nap ]] || echo 0 >/sys/module/ksled_nap/parameters/nap
	echo 1 >$ONLINE
}

check_trace()
{
	local calls anomalies

	read -r calls anomalies < <(fact calls anomalies; echo)
	same 0 "$anomalies"
	holds "$calls > 10000"
}

test_every_function_under_load()
{
	local round mode work unwound in_stub failed

	work="$(declare -p ONLINE; declare -f chores foreground); set -e; foreground"
	# The kernel patches itself at the first use of much of this.
	ksled record -m ksled_fix -- bash -c "$work 1" 2>/dev/null
	text vmlinux >before
	trap 'touch over; wait' EXIT
	background &

	set -f
	for ((round = 0; round < ROUNDS; round++)); do
		mode=${MODES[round % ${#MODES[@]}]}
		# shellcheck disable=SC2086 # a list of words
		ksled $mode "${WHOLE[@]}" -- bash -c "$work 30" >/dev/null
		text vmlinux | cmp before -
		[[ $mode != record ]] || check_trace
		echo "# round $((round + 1)) has passed: $mode"
		((round)) || ksled info | sed -n 's/^Module *vmlinux: \(.*functions\).*/# \1/p'
	done

	read -r unwound in_stub failed < <(awk '{ a += $1; b += $2; c += $3 } END { print a, b, c }' unwound)
	echo "# $ROUNDS rounds; $unwound stack traces from inside ksled, $in_stub of them from a stub"
	same 0 "$failed"
	holds "$unwound > 0"
}

modprobe -a ksled ksled_fix
modprobe -q ksled_nap
run_tests
