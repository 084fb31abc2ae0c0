#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Calls that began before the recording, or outlast it, in report and stat alike.

# shellcheck disable=SC2034 # holds() reads variables by name

# shellcheck source=selftests/support/check.sh
. support/check.sh

MS=1000000

poll()
{
	echo "$1" >/sys/module/ksled_poller/parameters/mode
	trap 'echo stop >/sys/module/ksled_poller/parameters/mode' EXIT
}

# row FUNCTION COLUMN...: from the CSV on standard input.
row()
{
	columns function "${@:2}" | sed -n "s/^$1 //p"
}

test_a_thread_that_polls()
{
	local total self cpu sleep preempt steps

	poll poll
	ksled record -m ksled_poller -d 1s
	ksled report --format csv >report.csv
	same "0 1 0" "$(row poller_main calls earlier untimed <report.csv)"
	read -r total self cpu sleep preempt < <(row poller_main total_ns self_ns self_cpu_ns \
						  sleep_ns preempt_ns <report.csv)
	steps=$(row poller_step total_ns <report.csv)
	holds "total >= 1000 * MS && total <= $(fact duration_ns)"
	holds "cpu > sleep && cpu + preempt > total / 2"
	holds "total - self - steps >= -2 && total - self - steps <= 2"

	ksled report | grep -E '^ +0 +>1\.[0-9]+ s .*poller_main +1 begun earlier'
	ksled tree | grep -F 'poller_main [begun earlier, open'
	same "poller_main" "$(ksled report --callers poller_step --format csv | columns caller)"
	ksled export --to folded -o - | grep -F 'poller_main (partial);poller_step'
}

test_a_thread_that_sleeps()
{
	local sleeper total sleep

	fixcall fix_gate 0 &
	sleeper=$!
	fixcall fix_open_gate -1

	ksled record -m ksled_fix -d 300ms
	read -r total sleep < <(ksled report --format csv | row fix_gate total_ns sleep_ns)
	holds "total >= 300 * MS && total <= $(fact duration_ns) && sleep == total"
	same $sleeper "$(ksled report --by task --format csv | row fix_gate pid)"

	# It ends in this one.
	ksled record -m ksled_fix -- sh -c "sleep 0.3; fixcall fix_open_gate 1; sleep 0.3"
	wait $sleeper
	read -r total sleep < <(ksled report --format csv | row fix_gate total_ns sleep_ns)
	holds "sleep >= 300 * MS && total <= $(fact duration_ns) - 300 * MS"
	same "1 return" "$(ksled tree --format csv | row fix_gate earlier ending)"
}

test_a_call_that_outlasts_the_recording()
{
	local script='fixcall fix_gate 0 >/dev/null & fixcall fix_open_gate -1 >/dev/null; sleep 0.3'
	local calls open total

	ksled record -m ksled_fix -- sh -c "$script"
	fixcall fix_open_gate 1
	read -r calls open total < <(ksled report --format csv | row fix_gate calls open total_ns)
	holds "calls == 1 && open == 1 && total >= 300 * MS && total <= $(fact duration_ns)"

	ksled stat -m ksled_fix --format csv -- sh -c "$script" >stat.csv
	fixcall fix_open_gate 1
	read -r calls open total < <(row fix_gate calls open total_ns <stat.csv)
	holds "calls == 1 && open == 1 && total >= 300 * MS"
}

test_stat_and_top()
{
	local since until total self steps sum=0

	poll poll
	ksled stat -m ksled_poller -d 1s --format csv >stat.csv
	same "0 1" "$(row poller_main calls earlier <stat.csv)"
	read -r total self < <(row poller_main total_ns self_ns <stat.csv)
	steps=$(row poller_step total_ns <stat.csv)
	holds "total >= 1000 * MS && total - self >= steps / 2 && total - self <= steps + 2"

	ksled top -m ksled_poller -d 1s --interval 300ms --format csv |
		row poller_main since_ns until_ns total_ns >intervals
	while read -r since until total; do
		holds "total > 0 && until > since"
		sum=$((sum + total))
	done <intervals
	holds "$(wc -l <intervals) >= 2 && sum >= 1000 * MS && sum < 2 * $(tail -n 1 intervals | cut -d ' ' -f 2)"
}

test_a_flight_recording_that_has_lost_its_start()
{
	local total

	echo 20 >/sys/module/ksled_poller/parameters/step_us
	poll poll
	ksled record -m ksled_poller --flight --ring-size 64K -d 1s
	echo 1000 >/sys/module/ksled_poller/parameters/step_us
	total=$(ksled report --format csv | row poller_main total_ns)
	holds "$(fact gaps) > 0 && total > 0 && total <= $(fact duration_ns)"
	holds "total >= $(ksled report --under poller_main --format csv | row poller_step total_ns)"
}

modprobe -a ksled ksled_fix ksled_poller
run_tests
