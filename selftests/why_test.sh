#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Wakeups, "ksled why" and what tree says of waits, on the fixture ksled_wait.

# shellcheck source=selftests/support/check.sh
. support/check.sh

RUN=/sys/module/ksled_wait/parameters/run
MUTEX=1 IRQ=2 TIMER=3 HOG=4

# record CASE OPTION...
record()
{
	ksled record -m ksled_wait "${@:2}" -- sh -c "echo $1 >$RUN"
}

# explains FUNCTION CONDITION: the parts of FUNCTION's time add up to it, and those rows
# that meet jq's CONDITION have 95%.
explains()
{
	local total part all

	ksled why "$1" | sed "s/^# //"
	total=$(reported "$1" total_ns)
	read -r part all < <(ksled why --format json "$1" |
			     jq -r "[map(select($2)), .] | map(map(.ns) | add // 0) | @tsv")
	printf '# %s: %d.%02d%% of %d ns\n' "${FUNCNAME[1]#test_}" $((100 * part / total)) \
	       $((10000 * part / total % 100)) "$total"
	same "$total" "$all"
	holds "$total >= 95000000 && 100 * $part >= 95 * $total"
}

# shows PATTERN ARGUMENT...: ksled prints a line that matches.
shows()
{
	ksled "${@:2}" >shown
	grep -Eq "$1" shown || fail "no '$1' in: $(<shown)"
}

only_the_waker_is_known()
{
	shows 'wait_for_mutex waits in .*lock.* for holder$' why wait_for_mutex
	shows 'woken by holder \([0-9]+\), then' tree
	ksled why --format csv wait_for_mutex >rows
	same "" "$(grep -E 'wait_(spin|hold)|kworker.*running' rows)"
}

test_a_mutex_leads_to_a_work_item()
{
	record $MUTEX
	explains wait_for_mutex \
		 '.function == "wait_spin" and .state == "running" and (.comm | test("^kworker"))'
	shows 'wait_for_mutex waits in .*lock.* for holder$' why wait_for_mutex
	shows 'wait_hold waits in .* for kworker' why --slowest wait_for_mutex

	shows '\[asleep in .*lock.*; woken by holder \([0-9]+\) in wait_hold, then .* for a CPU\]' \
	      tree -f wait_for_mutex
	# The holder began first.
	shows ' wait_hold( |$)' tree --during wait_for_mutex
	shows ' wait_spin( |$)' tree --during wait_for_mutex
}

test_a_completion_leads_to_an_interrupt()
{
	# While the CPU is idle, the clock follows the host's, and the interrupt may come late.
	ksled record -m ksled_wait -- sh -c "while :; do :; done & echo $IRQ >$RUN; kill \$!"
	explains wait_for_irq '.function == "wait_spin" and .context == "hardirq"'
	shows 'woken by hardirq \(timer wait_interrupt\)' tree -f wait_for_irq
}

# The callee schedule_timeout_uninterruptible() is only how wait_for_timer() waits.
test_a_timer_ends_the_path()
{
	record $TIMER --callees
	explains wait_for_timer '.state == "blocked" and .cause == "timer process_timeout"'
	shows ' wait_for_timer waits for timer process_timeout$' why wait_for_timer
}

test_a_hog_keeps_the_cpu()
{
	record $HOG
	explains wait_for_cpu '.state == "runnable" and .cause == "hog"'
	shows 'woken by hog \([0-9]+\) in wait_hog, then [0-9.]+ ms waiting for a CPU' \
	      tree -f wait_for_cpu
}

test_only_command_names_the_waker()
{
	record $MUTEX --only-command
	explains wait_for_mutex '.comm == "holder" and .state == "unknown" and .function == ""'
	only_the_waker_is_known
}

test_pid_names_the_waker()
{
	mkfifo start finish
	sh -c "read -r _ <start; echo $MUTEX >$RUN; echo >finish" &
	ksled record -m ksled_wait --pid $! -- sh -c 'echo >start; read -r _ <finish'
	wait
	explains wait_for_mutex '.comm == "holder" and .state == "unknown" and .function == ""'
	only_the_waker_is_known
}

modprobe ksled_wait
trap 'rmmod ksled_wait' EXIT
run_tests
