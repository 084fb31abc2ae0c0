#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Calls that are stuck, and "ksled watch", on the fixture ksled_about.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/about.sh
. support/about.sh

# Two tasks, each of which holds the mutex that the other wants, until one is killed.
DEADLOCK="sh -c '$(runs 500)' & sh -c '$(runs 501)' & trap 'kill -9 \$!' TERM; wait; wait"

both_stacks()
{
	cat "$1"
	same 2 "$(grep -c ' about_both.*open' "$1")"
	same 2 "$(grep -c '  about_take.*open' "$1")"
	same 2 "$(grep -Ec '    \[still asleep in __mutex_lock' "$1")"
}

reload()
{
	rmmod $MODULE
	modprobe $MODULE
}

test_a_deadlock()
{
	local ms

	reload
	ksled record -m $MODULE --trigger 'about_both:stuck=1s' --snapshots 1 -- sh -c "$DEADLOCK" || :
	ksled tree -i ksled.data.1 --open >found
	both_stacks found
	ms=$(ksled tree -i ksled.data.1 --fired --format json | jq 'map(.total_ns) | max / 1e6 | floor')
	echo "# the snapshot was cut $ms ms into the call"
	holds "$ms >= 1000 && $ms < 2000"
}

# Neither entry is in any ring.
test_a_deadlock_from_before_the_recording()
{
	reload
	sh -c "$DEADLOCK" &
	trap 'kill $!; wait' EXIT
	until (($(grep -ls about_take /proc/[0-9]*/stack | wc -l) == 2)); do sleep 0.1; done
	ksled watch -m $MODULE --trigger 'about_take:stuck=200ms' --count 2 >found
	both_stacks found
	same 2 "$(grep -c '\[stuck for ' found)"
}

test_a_call_that_ends_in_time_is_not_stuck()
{
	ksled record -m $MODULE --trigger 'about_*:stuck=1s' -- sh -c "$(runs 100 200); sleep 1.5"
	same ksled.data "$(echo ksled.data*)"
}

test_watch_prints_as_it_happens_and_leaves_no_file()
{
	ksled watch -m $MODULE --trigger about_six:error --value about_six:which -- sh -c "
		$(runs 300 302)
		until grep -q EINVAL /proc/$BASHPID/cwd/found; do sleep 0.1; done
		$(runs 307 300)" >found 2>said
	same "about_six = -EINVAL {which=2} [trigger];about_six = -ENOSPC {which=7} [trigger]" \
	     "$(grep -o 'about_six.*trigger]' found | paste -sd ';')"
	grep '  about_leaf = -ENOSPC' found
	same "ksled: 2 calls fired" "$(<said)"
	same "found said" "$(echo *)"
}

test_watch_says_when_it_cannot_keep_up()
{
	modprobe ksled_fix
	ksled watch -m ksled_fix --trigger fix_echo:error64 --ring-size 64K -- \
		fixcall fix_echo -5 20000 >/dev/null 2>said
	grep 'cannot keep up' said
	grep '20,000 calls fired' said
}

modprobe -a ksled $MODULE
run_tests
