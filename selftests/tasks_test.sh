#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Recording only some processes, beside one that calls the same functions.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# An unrecorded process that calls fix_pair, in two threads, until the test ends.
start_stranger()
{
	touch busy
	while [[ -e busy ]]; do
		fixcall fix_pair 0 10000 2
	done &
	stranger=$!
	trap 'rm busy; wait $stranger' EXIT
}

# Run SCRIPT in a process that exists before the recording, once that has begun.
record_pid()
{
	mkfifo go over
	sh -c "read line <go; $1" &
	ksled record -m ksled_fix -p $! "${@:2}"
}

test_the_command_its_children_and_their_threads()
{
	start_stranger
	ksled record -m ksled_fix --only-command -- \
		sh -c 'fixcall fix_pair 0 5000 3; (fixcall fix_sleep 20; true); fixcall fix_tail 1'
	same "fix_leaf 30000 fix_pair 15000 fix_sleep 1 fix_spin 1 fix_tail 1 fix_tail_middle 1" \
	     "$(calls)"
	same "0 0 0 0 0" "$(fact lost inferred cut open unmatched)"
	holds "$(reported fix_sleep sleep_ns) >= 10000000"
}

test_a_pid_has_threads_but_no_children()
{
	start_stranger
	record_pid 'fixcall fix_other 0 9; exec fixcall fix_pair 0 100 4 3>over' -- \
		sh -c 'echo >go; cat over'
	same "fix_leaf 800 fix_pair 400" "$(calls)"
}

test_a_pid_with_children()
{
	record_pid 'fixcall fix_other 0 9; echo >over' --children -- \
		sh -c 'fixcall fix_leaf 0; echo >go; cat over'
	same "fix_other 9" "$(calls)"
}

test_the_recording_ends_with_the_process()
{
	record_pid 'exec fixcall fix_leaf 0 3' 2>log &
	until grep -qs recording log; do
		kill -0 $!
		sleep 0.05
	done
	echo >go
	wait $!
	same "fix_leaf 3" "$(calls)"
}

test_no_such_process()
{
	ksled record -m ksled_fix -p 4194304 2>log && return 1
	same "log ksled: cannot record process 4194304: No such process" "$(echo *) $(cat log)"
}

modprobe ksled_fix
run_tests
