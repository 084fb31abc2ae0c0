#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record --under and --depth: what is kept, and that the rest takes no room.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# kept "FIXCALL; ..." OPTION...: the shape of what is recorded.
kept()
{
	ksled record -m ksled_fix "${@:2}" -- sh -c "${1//fix_/fixcall fix_}" >/dev/null
	shape
}

test_under_keeps_only_what_is_inside()
{
	same "0:fix_pair 1:fix_leaf 1:fix_leaf" "$(kept 'fix_leaf 0 100000; fix_nest 0' --under fix_pair)"
	same "6 0 0 true" "$(fact events lost unmatched under)"
}

test_a_root_is_selected_for_that()
{
	same "0:fix_nest 1:fix_leaf 1:fix_leaf" "$(kept 'fix_pair 0; fix_nest 0' --under fix_nest -f fix_leaf)"
}

test_depth_counts_levels()
{
	same "0:fix_nest 1:fix_pair 1:fix_other" "$(kept 'fix_nest 0' --depth 2)"
	same "6 0 2" "$(fact events unmatched depth)"
	same "0:fix_pair" "$(kept 'fix_nest 0' --under fix_pair --depth 1)"
	same "0:fix_recurse 1:fix_spin 1:fix_recurse 2:fix_spin 2:fix_recurse" \
	     "$(kept 'fix_recurse 9' --under fix_recurse --depth 3)"
}

# fix_tail ends by jumps to fix_tail_middle and on to fix_spin.
test_a_tail_call_that_is_too_deep_still_gives_the_time()
{
	same "0:fix_tail" "$(kept 'fix_tail 20000' --depth 1)"
	same "0 0 0" "$(fact left inferred unmatched)"
	holds "$(reported fix_tail total_ns) >= 20000000"
	same "0:fix_tail_middle 1:fix_spin" "$(kept 'fix_tail 1' --under fix_tail_middle)"
	same "0:fix_short" "$(kept 'fix_short 0' --depth 1)"
	same "0 0" "$(fact inferred unmatched)"
}

test_more_levels_than_the_kernel_pairs()
{
	kept 'fix_recurse 80; fix_spin 1' --under fix_recurse >/dev/null
	same "fix_recurse 80 fix_spin 80" "$(calls)"
	same "0 0 0" "$(fact inferred open unmatched)"
}

test_an_interrupt_needs_a_root_of_its_own()
{
	local work='fixcall sources 7; fixcall fix_spin 200000; fixcall sources 0 >made' made

	ksled record -m ksled_fix --under fix_spin -- sh -c "$work" >/dev/null
	same "fix_spin 1" "$(calls)"
	ksled record -m ksled_fix --under fix_irq -- sh -c "$work" >/dev/null
	made=$(($(tr ' ' + <made)))
	same "fix_empty $made fix_irq $made" "$(calls)"
}

test_a_root_that_is_under_way()
{
	fixcall fix_gate 0 >/dev/null &
	fixcall fix_open_gate -1 >/dev/null
	ksled record -m ksled_fix --under fix_pair -- true
	same 0 "$(fact earlier)"
	ksled record -m ksled_fix --under fix_gate -- sh -c 'sleep 0.1; fixcall fix_open_gate 1; sleep 0.5'
	wait
	same "1 0" "$(fact earlier open)"
	ksled dump --format csv | columns event function | grep -qx 'exit fix_gate'
}

test_a_trigger_fires_only_inside()
{
	kept 'fix_spin 20000; fix_tail 20000' --under fix_tail --trigger fix_spin:10ms >/dev/null
	same ksled.data.1 "$(echo ksled.data.*)"
	same "0:fix_tail 1:fix_tail_middle 2:fix_spin" "$(shape -i ksled.data.1)"
}

# With another direct caller there first, a function is entered by the slower route.
test_a_shared_function_at_the_last_level()
{
	modprobe ksled_direct "function=0x$(awk '$3 == "fix_recurse" { print $1 }' /proc/kallsyms)"
	trap 'rmmod ksled_direct' EXIT
	same "0:fix_recurse" "$(kept 'fix_recurse 3' --depth 1)"
	same "0 0" "$(fact inferred unmatched)"
	holds "$(reported fix_recurse total_ns) >= 300000"
}

test_bad_input()
{
	same "ksled: no function matches 'fix_pairs'; did you mean fix_pair" \
	     "$(ksled record -m ksled_fix --under fix_pairs -- true 2>&1 | cut -d ' ' -f 1-9 | tr -d ',?')"
	same "ksled: --depth is 32 at the most" "$(ksled record -m ksled_fix --depth 33 -- true 2>&1 || true)"
}

modprobe -a ksled ksled_fix
run_tests
