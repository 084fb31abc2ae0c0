#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ksled stat" against "ksled record". With --icount, a nanosecond is one instruction.

# shellcheck source=selftests/support/check.sh
. support/check.sh

CALLS=1000
# What empty BPF fentry and fexit programs add to a call.
BPF_INSTRUCTIONS=310

# The instructions of CALLS calls: the least of some runs, so one with no interrupt.
LEAST="for _ in 1 2 3 4 5; do fixcall fix_empty 0 $CALLS; done | cut -d ' ' -f 2 | sort -n | head -n 1"

test_instructions_of_a_call()
{
	local before profiled

	before=$(sh -c "$LEAST")
	ksled stat -m ksled_fix -- sh -c "$LEAST >least" >/dev/null
	profiled=$(<least)
	echo "# $(((profiled - before) / CALLS)) instructions a profiled call"
	holds "$profiled - $before > 60 * $CALLS && $profiled - $before < $BPF_INSTRUCTIONS * $CALLS"
	same "$before" "$(sh -c "$LEAST")"
}

# fix_spin() ends by the clock. An interrupt beside it may add 1% to its callers.
test_stat_and_record_agree()
{
	local work='exec >/dev/null; fixcall fix_recurse 20 5; fixcall fix_tail 2000 10'
	local name calls total self name2 calls2 total2 self2 slack

	ksled record -m ksled_fix -- sh -c "$work"
	ksled report --format csv | columns function calls total_ns self_ns | sort >recorded
	ksled stat -m ksled_fix --format csv -- sh -c "$work" |
		columns function calls total_ns self_ns | sort >summed

	same "fix_recurse 100 fix_spin 110 fix_tail 10 fix_tail_middle 10" \
	     "$(cut -d ' ' -f 1,2 summed | xargs)"
	while read -r name calls total self name2 calls2 total2 self2; do
		same "$name $calls" "$name2 $calls2"
		slack=$((2 * calls * BPF_INSTRUCTIONS + total / 100))
		holds "$total2 - $total < $slack && $total - $total2 < $slack"
		holds "$self2 - $self < $slack && $self - $self2 < $slack"
	done < <(paste -d ' ' recorded summed)
}

# No emulated CPU has a PMU.
test_events()
{
	ksled stat -m ksled_fix -e cycles,instructions,page-faults -e branch-misses --sort cpi \
		--format csv -- sh -c 'fixcall fix_faults 25 4 >/dev/null' >out 2>err
	grep -q 'no PMU.*cycles, instructions, branch-misses$' err
	same "fix_faults 4 100 100 25.000" \
	     "$(columns function calls page_faults page_faults_self page_faults_per_call <out)"
	same 0 "$(grep -c 'cycles\|instructions\|branch\|cpi' out)"
}

test_percentiles_and_histogram()
{
	local work='exec >/dev/null; fixcall fix_spin 100 95; fixcall fix_spin 3000 5' p50 p99 max

	read -r p50 p99 max < <(ksled stat -m ksled_fix --format json -- sh -c "$work" |
				jq -r '.[] | "\(.p50_below_ns) \(.p99_below_ns) \(.max_ns)"')
	holds "$p50 > 131000 && $p50 < 131200 && $p99 == $max + 1 && $max > 2990000"
	same "95 0 0 0 0 5" "$(ksled stat -m ksled_fix --histogram fix_spin --format csv -- \
			       sh -c "$work" | columns calls | xargs)"
}

# The exit of fix_indirect() is inferred, which makes its caller's self time a bound too.
test_the_caller_of_an_inferred_call_is_marked()
{
	local work='fixcall fix_around 0 3 >/dev/null'

	ksled stat -m ksled_fix --format csv -- sh -c "$work" >out
	same "fix_around 0 3" "$(columns function inferred inferred_children <out | grep around)"
	ksled stat -m ksled_fix -- sh -c "$work" | grep -E '^ *3 +[0-9.]+ .?s +~.* fix_around'
}

# fix_leave() jumps to code that is not traced, so nobody knows how long it takes.
test_a_lower_bound_is_never_shown_as_an_upper_one()
{
	local work='fixcall fix_leave 0 5 >/dev/null; fixcall fix_leaf 0 5 >/dev/null'

	ksled stat -m ksled_fix -- sh -c "$work" >out
	same ">>>>>" "$(grep fix_leave out | tr -cd '<>')"
	same "<<" "$(grep fix_leaf out | tr -cd '<>')"
	same '[null,null,5]' "$(ksled stat -m ksled_fix -f fix_leave --format json -- sh -c "$work" |
				jq -c '.[] | [.p50_below_ns, .p99_below_ns, .left]')"
}

test_no_histogram_has_an_upper_bound_for_such_calls()
{
	local work='fixcall fix_leave 0 5 >/dev/null; fixcall fix_leaf 0 5 >/dev/null'
	local bounded='[.[] | select(.calls > 0) | [.function, .below_ns != null]] | unique'
	local expected='[["fix_leaf",true],["fix_leave",false]]'

	same "$expected" "$(ksled stat -m ksled_fix --histogram 'fix_lea*' --format json -- \
			    sh -c "$work" | jq -c "$bounded")"
	ksled record -m ksled_fix -- sh -c "$work"
	same "$expected" "$(ksled report --histogram 'fix_lea*' --format json | jq -c "$bounded")"
}

test_a_module_that_never_loads_is_a_failure()
{
	ksled stat -m absent --wait -- true >out 2>err && return 1
	same "" "$(<out)"
	grep -q 'absent was never loaded' err
}

modprobe -a ksled ksled_fix
run_tests
