#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every command ends, and the next can start, while a kernel thread never sleeps.

# shellcheck source=selftests/support/check.sh
. support/check.sh

POLLER=/sys/module/ksled_poller/parameters
HOOK=/sys/module/ksled_hooks/parameters/run
WATCHDOG=/proc/sys/kernel/soft_watchdog

watchdog=$(<$WATCHDOG)

# Set sleeps to how often the thread has slept.
count_sleeps()
{
	[[ -e /proc/$thread && $(<"/proc/$thread/status") =~ [^n]voluntary_ctxt_switches:.([0-9]+) ]] ||
		fail "the thread had to be stopped"
	sleeps=${BASH_REMATCH[1]}
}

show_waits()
{
	local pid

	for pid in $(pidof ksled); do
		head -qn 4 /proc/"$pid"/task/*/stack | xargs || :
	done
}

# begin MODE: start the thread. No signal would end a hang, so in time it is stopped.
begin()
{
	modprobe ksled_poller
	echo "$1" >$POLLER/mode
	thread=$(<$POLLER/pid)
	count_sleeps
	slept=$sleeps

	mkfifo over
	exec {over}<>over
	{ read -rt 110 -u $over || show_waits; echo stop >$POLLER/mode; } &
	trap 'echo >&$over; wait; echo $watchdog >$WATCHDOG' EXIT
}

# ends COMMAND...: it succeeds, and the thread has still not slept.
ends()
{
	"$@"
	count_sleeps
	same "$slept" "$sleeps"
}

# steps: the calls of poller_step() in the CSV on standard input.
steps()
{
	columns function calls | awk '$1 == "poller_step" { n += $2 } END { print n + 0 }'
}

test_record_stat_and_top()
{
	rmmod ksled 2>/dev/null || :
	begin poll
	text ksled_poller >before

	ends ksled record -m ksled_poller -d 200ms
	holds "$(ksled report --format csv | steps) > 0"
	ends ksled stat -m ksled_poller -d 200ms --format csv >out
	holds "$(steps <out) > 0"
	ends ksled top -m ksled_poller --interval 200ms -c 1 >out
	grep -q poller_step out
	text ksled_poller | cmp before
}

test_a_stack_that_cannot_be_unwound()
{
	begin blind
	ends ksled record -m ksled_poller -d 200ms
	holds "$(ksled report --format csv | steps) > 0"
}

test_blocks()
{
	modprobe ksled_blk_gcc
	text ksled_blk_gcc >before
	begin poll
	ends ksled blocks -m ksled_blk_gcc -- true >/dev/null
	text ksled_blk_gcc | cmp before
}

hook()
{
	local command

	for command; do
		echo "$command" >$HOOK
	done
}

test_handler()
{
	modprobe -a ksled_hooks ksled_twin
	text ksled_twin >before
	begin poll
	ends hook "open ksled_twin" "set log" "patch all" "unpatch twin_leaf" remove close
	text ksled_twin | cmp before
}

test_traced_module_comes_and_goes()
{
	begin poll
	ends ksled record -m ksled_life -- sh -c 'modprobe ksled_life && rmmod ksled_life'
	same 2 "$(reported helper calls)"
}

# Unless the kernel preempts it, nothing else runs on the thread's CPU.
test_thread_that_never_yields()
{
	modprobe -a ksled ksled_poller
	echo 0 >$WATCHDOG
	echo 600000 >$POLLER/spin_ms
	begin spin
	ends ksled record -m ksled_poller -d 200ms
	holds "$(reported poller_step calls) > 0"
}

# strand NAME: have that thread of the parent wake on the spinning CPU, and then free it again.
strand()
{
	local task cpus

	task=$(grep -lx "$1" /proc/$PPID/task/*/comm | cut -d / -f 5)
	cpus=$(taskset -p "$task")
	taskset -pc "$(cut -d ' ' -f 39 "/proc/$thread/stat")" "$task"
	sleep 1.2
	taskset -p "${cpus##* }" "$task"
}

test_thread_that_never_yields_to_a_drainer()
{
	modprobe -a ksled ksled_poller
	echo 0 >$WATCHDOG
	echo 600000 >$POLLER/spin_ms
	begin spin
	ends ksled record -m ksled_poller -- \
		bash -ec "$(declare -p thread; declare -f strand); strand ksled-drain"
	holds "$(reported poller_step calls) > 0"
}

# Before Linux 6.5 such a thread stalls RCU itself, by keeping ksoftirqd off its CPU.
printf '%s\n' 6.5 "$(uname -r)" | sort -CV || unset -f test_thread_that_never_yields{,_to_a_drainer}

run_tests
