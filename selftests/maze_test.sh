#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Calls whose exit is not seen, in the library's pairing and in the kernel's.

# shellcheck source=selftests/support/check.sh
. support/check.sh

export MAZE=/sys/module/ksled_maze/parameters

# both SCRIPT [OPTION]...: run it under record and under stat, for report.csv and stat.csv.
both()
{
	ksled record -m ksled_maze "${@:2}" -- sh -c "$1"
	ksled report --format csv >report.csv
	ksled stat -m ksled_maze "${@:2}" --format csv -- sh -c "$1" >stat.csv
}

agree()
{
	same "$(columns function calls left inferred untimed <report.csv | sort)" \
	     "$(columns function calls left inferred untracked <stat.csv | sort)"
}

# sum COLUMN: over the report.
sum()
{
	columns "$1" <report.csv | awk '{ sum += $1 } END { print sum }'
}

# shellcheck disable=SC2016
WALKS='for seed in 1 2 3 4 5 6 7 8; do echo $seed >$MAZE/walk; done'

test_both_pair_random_programs_alike()
{
	both "$WALKS"
	agree
	same "8 0 0" "$(columns function <report.csv | wc -l) $(fact lost open)"
	holds "$(sum calls) > 16000 && $(sum left) > 500 && $(sum inferred) > 500 && $(sum untimed) > 50"
}

test_and_with_hidden_tail_targets()
{
	both "$WALKS" -f 'maze_room[0136]'
	agree
	holds "$(sum inferred) > 500"
}

# A call whose time is only a bound may have been quick, so it must not fire a trigger.
# The recorder is held up, so that one snapshot counts all the calls that did.
# shellcheck disable=SC2016
test_only_timed_calls_fire_a_trigger()
{
	ksled record -m ksled_maze --trigger 'maze_room*:1ns' -- \
		sh -c 'kill -STOP $PPID; echo 1 >$MAZE/walk; kill -CONT $PPID' 2>log
	ksled report -i ksled.data.1 --format csv >report.csv
	holds "$(sum inferred) > 50"
	same $(($(sum calls) - $(sum inferred) - $(sum untimed))) \
	     "$(sed -En 's/.*the slowest of ([0-9,]+).*/\1/p' log | tr -d ,)"
}

# escapes SCRIPT ENDING: it has maze_escape() called once. Rooms are entered a second
# later, lower on the stack, and that must not be taken for part of the call.
escapes()
{
	local file total self

	both "$1; sleep 1; echo 1 >\$MAZE/walk" -f maze_escape -f maze_room7
	agree
	same "maze_escape 1 $2" "$(columns function calls inferred untimed <report.csv | grep escape)"
	for file in report.csv stat.csv; do
		read -r _ total self < <(columns function total_ns self_ns <$file | grep escape)
		holds "${total:-0} < 1000000000 && ${total:-0} == ${self:-0}"
	done
}

test_a_call_ends_with_its_system_call()
{
	escapes "echo 1 >$MAZE/escape" "1 0"
}

test_a_call_ends_with_its_work_item()
{
	escapes "echo work >$MAZE/later" "1 0"
	escapes "echo kwork >$MAZE/later" "1 0"
}

test_a_call_ends_with_its_interrupt()
{
	escapes "echo softirq >$MAZE/later" "1 0"
	escapes "echo hardirq >$MAZE/later" "1 0"
}

# No tracepoint ends the way back to user space.
test_a_call_after_its_system_call_has_no_time()
{
	escapes "echo fput >$MAZE/later" "0 1"
}

test_a_thread_that_sleeps_after_a_call_is_not_in_it()
{
	local file

	both "echo thread >$MAZE/later; sleep 0.5" -f maze_relay -f maze_escape
	for file in report.csv stat.csv; do
		same "maze_escape 1 0 maze_relay 1 0" \
		     "$(columns function calls total_ns <$file | awk '{ print $1, $2, $3 + 0 }' | sort | xargs)"
	done
}

modprobe ksled_maze
run_tests
