#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# From the fixture's calls, through "ksled record", to the right calls in a report.

# shellcheck source=selftests/support/check.sh
. support/check.sh

test_500_sleepers()
{
	ksled record -m ksled_fix -- sh -c 'fixcall fix_gate 0 1 500 & fixcall fix_open_gate 500; wait'
	same "500 0 0 0 0" "$(fact calls inferred cut open unmatched)"
}

test_migration_in_both_directions()
{
	ksled record -m ksled_fix -- \
		sh -c 'taskset 1 fixcall fix_migrate 1; taskset 2 fixcall fix_migrate 0'
	same "2 0 0 0 0" "$(fact calls inferred cut open unmatched)"
	same "0 1 1 0" "$(ksled dump --format csv | columns function cpu |
			  awk '$1 == "fix_migrate" { print $2 }' | xargs)"
}

test_tail_calls_balance()
{
	# shellcheck disable=SC2016
	ksled record -m ksled_fix -- sh -c '
		for call in "tail 1" "short 1" "cond 0" "cond 1" "indirect 1" "leave 1" "self 3"; do
			fixcall fix_$call
		done'
	same "fix_cond 2 fix_indirect 1 fix_leaf 2 fix_leave 1 fix_self 3 fix_short 1 \
fix_short_target 1 fix_spin 1 fix_tail 1 fix_tail_middle 1" "$(calls)"
	same "1 1 0 0 0" "$(fact left inferred cut open unmatched)"
	same 1 "$(reported fix_indirect inferred)"
	same fix_untraced "$(reported fix_leave left_to)"
}

test_static_functions_of_one_name()
{
	local work='fixcall fix_helpers 0; modprobe ksled_life; rmmod ksled_life'

	ksled record -m ksled_fix -m ksled_life -f helper -- sh -c "$work"
	same "ksled_fix 1 ksled_fix 2 ksled_life 2" \
	     "$(ksled report --format csv | columns module calls | sort | xargs)"
	ksled record -m ksled_fix -f 'helper#2' -- fixcall fix_helpers 0
	same "helper 2" "$(calls)"
}

test_clones_match_and_cold_is_no_call()
{
	ksled record -m ksled_fix -f fix_cloned -f fix_cold -- \
		sh -c 'fixcall fix_clone 0; fixcall fix_cold 1'
	same "fix_cloned.constprop.0 1 fix_cloned.isra.0 1 fix_cold 1" "$(calls)"
}

# fix_irq() interrupts fix_spin() on one CPU, and the idle task on the others.
test_interrupts_are_trees_of_their_own()
{
	local softirq hardirq nmi

	ksled record -m ksled_fix -- \
		sh -c 'fixcall sources 7; fixcall fix_spin 300000; fixcall sources 0 >made'
	read -r softirq hardirq nmi <made
	same $((softirq + hardirq + nmi)) "$(reported fix_irq calls)"
	same "0 0 0 0" "$(fact inferred cut open unmatched)"
	same "" "$(ksled tree --format csv | columns function depth | grep '^fix_irq' | grep -v ' 0$')"
	holds "$(ksled dump --format csv | columns function pid | grep -c '^fix_irq 0$') > 0"
}

test_nothing_is_paired_across_a_gap()
{
	# shellcheck disable=SC2016
	ksled record -m ksled_fix --ring-size 64K -- sh -c '
		taskset 1 fixcall fix_gate 0 & fixcall fix_open_gate -1
		kill -STOP $PPID; taskset 1 fixcall fix_leaf 0 50000; kill -CONT $PPID
		sleep 0.2; fixcall fix_open_gate 1; wait'
	same 100002 $(($(fact events) + $(fact lost)))
	same "1 1" "$(reported fix_gate calls) $(reported fix_gate untimed)"
	same "" "$(reported fix_gate total_ns)"
	ksled report 2>&1 | grep -qi gap
}

test_init_failing_init_and_exit()
{
	ksled record -m ksled_life -- \
		sh -c '! modprobe ksled_life fail=1 && modprobe ksled_life && rmmod ksled_life'
	same "helper 3 life_init 2 life_setup 2 life_teardown 1" "$(calls)"
}

test_example()
{
	same "1000 fix_nest 1000 fix_other 1000 fix_pair 2000 fix_leaf" \
	     "$(count_calls ksled_fix sh -c 'fixcall fix_nest 0 1000 >/dev/null' | sort | xargs)"
}

modprobe -a ksled ksled_fix
run_tests
