#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Flight recording: snapshots on a signal and on a trigger.

# shellcheck disable=SC2016 # the recorded shell expands them

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/xfs.sh
. support/xfs.sh

# Enough calls to wrap the smallest ring of each CPU.
FLOOD='taskset 1 fixcall fix_leaf 0 3000; taskset 2 fixcall fix_leaf 0 3000'
# For a SCRIPT: the recorder's pid.
KSLED='$(cut -d " " -f 4 /proc/$PPID/stat)'

# record SCRIPT OPTION...: in SCRIPT, "saved N" waits for a snapshot.
record()
{
	local script='saved() { until [ -e ksled.data.$1 ]; do sleep 0.05; done; }; '$1

	ksled record -m ksled_fix --ring-size 64K "${@:2}" -- timeout 120 sh -c "$script" \
		>/dev/null 2>log || { cat log; false; }
}

# Make snapshot N the trace that is looked at.
look_at()
{
	cp "ksled.data.$1" ksled.data
}

# everywhere COLUMN...: of each call in the trace and its snapshots.
everywhere()
{
	local file

	[[ -e all.csv ]] || for file in ksled.data*; do
		ksled tree -i "$file" --format csv
	done 2>warnings | sed '1!{/^tsc,/d}' >all.csv
	columns "$@" <all.csv
}

# fired: for each call that is marked as having fired, "FUNCTION PARTIAL MILLISECONDS".
fired()
{
	everywhere trigger function partial total_ns | awk '$1 { print $2, $3, int($4 / 1e6) }'
}

# Call it after everywhere(). A view warns of any gap, and also of a file that is empty.
nothing_is_lost()
{
	same "" "$(grep -v 'holds no calls$' warnings)"
}

test_signals()
{
	local snap="kill -USR2 $KSLED"

	# Task switches take slots too. On a slow host, those of a wait would wrap a small ring.
	echo precious >ksled.data.2
	record "fixcall fix_other 0 5; ${FLOOD//3000/40000}; fixcall fix_empty 0 7; $snap; saved 1
		fixcall fix_sleep 20; $snap; saved 3; fixcall fix_other 0 2" --flight --ring-size 1M
	same "fix_other 2" "$(calls)"
	same precious "$(cat ksled.data.2)"

	look_at 1
	same "7 " "$(reported fix_empty calls) $(reported fix_other calls)"
	holds "$(reported fix_leaf calls) < 2 * 32768 && $(fact gaps) == 2"

	look_at 3
	same "fix_sleep 1" "$(calls)"
	same "0 0 0 0" "$(fact lost gaps cut unmatched)"
}

test_a_call_under_way_during_a_snapshot()
{
	record "fixcall fix_gate 0 & fixcall fix_open_gate -1; fixcall fix_sleep 60; saved 1
		sleep 3; fixcall fix_open_gate 1; wait" --ring-size 4M --trigger fix_gate:50ms \
		--trigger fix_sleep:50ms
	same "fix_gate 0 fix_sleep 0" "$(fired | sort | cut -d ' ' -f 1,2 | xargs)"
	holds "$(fired | sed -n 's/^fix_gate 0 //p') >= 3000"
	grep 'snapshot after fix_gate took .* in ksled.data.2' log
	nothing_is_lost
}

test_slow_calls_in_a_row()
{
	record "fixcall fix_sleep 60 20" --ring-size 4M --trigger fix_sleep:50ms
	fired | sort | uniq -c
	same "20 20" "$(fired | wc -l) $(fired | awk '!$2 && $3 >= 59' | wc -l)"
	nothing_is_lost
}

test_recording_goes_on_through_snapshots()
{
	record "fixcall fix_spin 500 3000 & fixcall fix_sleep 300 4; wait" --ring-size 4M \
		--trigger fix_sleep:50ms
	holds "$(grep -c 'snapshot after' log) > 1"
	same 3000 "$(everywhere function earlier tsc | sort -u | grep -c '^fix_spin 0')"
	nothing_is_lost
}

# The rings have wrapped, and the recorder is late.
test_full_rings_record_on_after_a_trigger()
{
	record "${FLOOD//3000/40000}; kill -STOP $KSLED; fixcall fix_echo -5; fixcall fix_other 0 5000
		fixcall fix_echo -6; kill -CONT $KSLED" --ring-size 1M --trigger fix_echo:error
	look_at 1
	same "2 5000 0" "$(reported fix_echo calls) $(reported fix_other calls) $(fact lost)"
	same "1 0 1 0" "$(ksled tree --format csv | columns function trigger partial |
			  sed -n 's/^fix_echo //p' | xargs)"
}

# It is so late that they overflow. The gap ends when it has caught up.
test_calls_outlast_rings_that_overflow()
{
	record "kill -STOP $KSLED; taskset 1 fixcall fix_spin 60000; $FLOOD; fixcall fix_sleep 200
		kill -CONT $KSLED; saved 1; fixcall fix_sleep 60" --ring-size 64K \
		--trigger fix_spin:50ms --trigger fix_sleep:50ms --only-command
	same "fix_sleep 0 fix_sleep 1 fix_spin 0" "$(fired | sort | cut -d ' ' -f 1,2 | xargs)"
	holds "$(fired | sed -n 's/^fix_sleep 1 //p') >= 199"
	grep 'slowest of 2.* events lost' log
}

# The first snapshot cannot be written until the rings have wrapped three more times.
test_calls_are_whole_while_the_disk_is_stalled()
{
	xfs_create
	trap 'cd /; xfs_destroy' EXIT
	xfs_mount
	cd $XFS_DIR
	record "xfs_freeze -f .; for i in 1 2 3 4; do fixcall fix_echo -5; sleep 0.3; $FLOOD; done
		xfs_freeze -u ." --trigger fix_echo:error --only-command
	same "4 fix_echo 0" "$(fired | cut -d ' ' -f 1,2 | uniq -c | xargs)"
	same 0 "$(grep -c 'snapshot.*lost' log)"
}

test_past_the_bound_the_slowest_is_kept()
{
	record "fixcall fix_echo -1; saved 1; fixcall fix_echo -2; saved 2; fixcall fix_echo -3 100
		saved 3; fixcall fix_sleep 1000; fixcall fix_echo -4 10000; fixcall fix_sleep 60" \
		--ring-size 4M --keep 2 --trigger fix_echo:error --trigger fix_sleep:50ms
	same "ksled.data ksled.data.1 ksled.data.2 ksled.data.3" "$(echo ksled.data*)"
	grep '10,102 more calls met a trigger; the slowest is in ksled.data.3: fix_sleep took 1' log
	holds "$(ksled tree -i ksled.data.3 --format csv | columns function trigger partial total_ns |
		 sed -n 's/^fix_sleep 1 0 //p' | sort -n | tail -1) >= 999000000"
}

test_more_calls_than_a_snapshot_marks()
{
	record "kill -STOP $KSLED; fixcall fix_echo -5 5000; fixcall fix_sleep 1000
		fixcall fix_echo -5 10; kill -CONT $KSLED" --ring-size 4M --trigger fix_echo:error \
		--trigger fix_sleep:50ms
	grep 'snapshot after fix_sleep took .* (the slowest of 5,011)' log
	same "4095 fix_echo 1 fix_sleep" "$(fired | cut -d ' ' -f 1 | uniq -c | xargs)"
}

test_a_slow_call_whose_entry_is_overwritten()
{
	record "fixcall fix_gate 0 & fixcall fix_open_gate -1; $FLOOD; sleep 0.2
		fixcall fix_open_gate 1; saved 1" --trigger fix_gate:200ms
	grep 'snapshot after fix_gate took .* in ksled.data.1' log

	look_at 1
	same "culprit exit trigger" \
	     "$(ksled dump --format csv | columns function event | sed -n 's/^fix_gate //p' | xargs)"
	same 1 "$(reported fix_gate calls)"
	holds "$(reported fix_gate max_ns) >= 198000000"
	ksled tree | grep -F 'fix_gate [trigger] [partial]'
}

test_a_slow_call_while_another_cpu_wraps()
{
	record "taskset 1 fixcall fix_gate 0 & fixcall fix_open_gate -1
		taskset 2 fixcall fix_leaf 0 3000; sleep 0.2; fixcall fix_open_gate 1; saved 1" \
		--trigger fix_gate:200ms
	look_at 1
	same 1 "$(reported fix_gate calls)"
	holds "$(reported fix_gate max_ns) >= 198000000"
}

test_errors_fire_each_time()
{
	record "$FLOOD; fixcall fix_echo 28; fixcall fix_echo -5000; fixcall fix_echo_int -5
		fixcall fix_echo -28; saved 1; fixcall fix_echo -12; saved 2" --trigger fix_echo:error
	same "fix_echo returned -ENOSPC fix_echo returned -ENOMEM" \
	     "$(grep -o 'fix_echo returned -[A-Z]*' log | xargs)"
	look_at 1
	same 3 "$(reported fix_echo calls)"
	ksled tree | grep -F 'fix_echo = -ENOSPC [trigger]'
	look_at 2
	same "fix_echo 1" "$(calls)"
}

# Neither the function nor its tail target is among those selected.
test_an_error_through_a_tail_call()
{
	record "fixcall fix_echo -5; $FLOOD; fixcall fix_echo_tail -28; exec sleep 100" \
		-f fix_leaf --trigger fix_echo_tail:error64 --snapshots 1
	look_at 1
	same "1 " "$(reported fix_echo_tail calls) $(reported fix_echo calls)"
	grep 'fix_echo_tail returned -ENOSPC' log
	ksled tree | grep 'fix_echo_tail.* \[trigger\]'
}

test_an_int_error_just_before_the_end()
{
	modprobe ksled_err
	trap 'rmmod ksled_err' EXIT
	ksled record -m ksled_err --trigger err_tail:error -- \
		sh -c 'echo >/sys/module/ksled_err/parameters/run'
	ksled tree -i ksled.data.1 | grep -F 'err_tail = -EPIPE [trigger]'
}

test_a_call_in_each_kind_of_interrupt()
{
	local source=1 context

	trap 'fixcall sources 0' EXIT
	for context in softirq hardirq nmi; do
		record "fixcall sources $source; exec sleep 100" --trigger fix_irq:1ns --snapshots 1
		fixcall sources 0
		mv ksled.data.1 ksled.data
		ksled tree --context $context | grep -F 'fix_irq [trigger]'
		source=$((source * 2))
	done
}

refused()
{
	ksled record -m ksled_fix "${@:2}" -- touch ran 2>log && return 1
	grep -F -- "$1" log
	same "log 1" "$(echo *) $(wc -l <log)"
}

test_bad_triggers()
{
	refused "needs FUNCTION:TIME" --trigger fix_echo
	refused "no function matches 'fix_ecko'" --trigger fix_ecko:1ms
	refused "try :error32 or :error64" --trigger fix_echo_tail:error
	refused "--keep needs --trigger" --flight --keep 1
	refused "give only one" --trigger fix_echo:1ms --keep 1 --snapshots 2
}

modprobe ksled_fix
run_tests
