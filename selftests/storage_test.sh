#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Where "ksled record" puts a trace, and what is left of one that ends badly.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/fat.sh
. support/fat.sh

# Go to a new tmpfs with these options.
on_tmpfs()
{
	mkdir disk
	mount -t tmpfs -o "$1" none disk
	trap 'cd ..; umount disk' EXIT
	cd disk || return
}

# Record 100 calls, and kill the recorder once they are in the file.
record_and_kill()
{
	local status=0

	echo previous >ksled.data
	# shellcheck disable=SC2016
	ksled record -m ksled_fix -f fix_leaf -- bash -c '
		fixcall fix_leaf 0 100
		while ((SECONDS < 20)) && ! ksled info 2>&1 | grep -q "^Calls  *100$"; do
			sleep 0.2
		done
		kill -KILL $PPID' || status=$?
	same 137 $status
	same ksled.data "$(ls -A)"
	same "100 true" "$(fact calls truncated)"
}

test_sigkill()
{
	SUDO_UID=65534 SUDO_GID=65534 record_and_kill
	same "600 65534" "$(stat -c '%a %u' ksled.data)"
}

# FAT has no O_TMPFILE.
test_sigkill_on_fat()
{
	fat_create
	trap 'cd /; fat_destroy' EXIT
	fat_mount
	cd "$FAT_DIR" || return
	record_and_kill
	ksled record -m ksled_fix -- fixcall fix_leaf 0 5
	same "ksled.data 5 false" "$(ls -A) $(fact calls truncated)"
}

test_sigkill_before_any_snapshot()
{
	echo previous >ksled.data
	# shellcheck disable=SC2016
	ksled record -m ksled_fix --flight -- sh -c 'kill -KILL $PPID' || :
	same "ksled.data previous" "$(ls -A) $(<ksled.data)"
}

test_full_disk()
{
	local message

	on_tmpfs size=64k
	echo previous >ksled.data
	if message=$(ksled record -m ksled_fix -- fixcall fix_leaf 0 100000 2>&1); then
		fail "succeeded"
	fi
	[[ $message == *"ksled.data: No space left"*"has the events"* ]] || fail "$message"
	same "ksled.data true" "$(ls -A) $(fact truncated)"
	holds "$(fact calls) > 3000 && $(stat -c %s ksled.data) > 60000"
}

test_full_disk_in_a_snapshot()
{
	on_tmpfs size=64k
	if ksled record -m ksled_fix --trigger fix_sleep:1us -- \
		sh -c 'fixcall fix_leaf 0 50000; fixcall fix_sleep 0'; then
		fail "succeeded"
	fi
	same ksled.data.1 "$(ls -A)"
	holds "$(ksled info -i ksled.data.1 --format json | jq .calls) > 1000"
}

# The inodes suffice for the root directory and one file.
test_no_room_to_compress()
{
	local message

	on_tmpfs nr_inodes=2
	message=$(ksled record -m ksled_fix -- fixcall fix_leaf 0 1000 2>&1)
	[[ $message == *"not compressed: No space left"*"1,000 calls"* ]] || fail "$message"
	same "ksled.data 1000 false" "$(ls -A) $(fact calls truncated)"
}

test_failure_to_start_beside_a_busy_module()
{
	while [[ ! -e stop ]]; do
		fixcall fix_leaf 0 100000
	done >/dev/null &
	trap 'touch stop; wait' EXIT
	echo previous >ksled.data
	if ksled record -m ksled_fix --ring-size 64K -- no_such_command; then
		fail "succeeded"
	fi
	same "ksled.data previous" "$(ls -A) $(<ksled.data)"
}

test_pipe()
{
	set -o pipefail
	same "fix_leaf 30000" "$(ksled record -m ksled_fix -o - -- \
		sh -c 'echo noise; fixcall fix_leaf 0 30000; echo noise' 2>messages |
		ksled report -i - --format csv | columns function calls)"
	same 2 "$(grep -c noise messages)"
	grep '30,000 calls, 0 events lost, .* in standard output' messages
	same messages "$(ls -A)"
}

test_redirection()
{
	ksled record -m ksled_fix -o - -- fixcall fix_leaf 0 7 >ksled.data
	same "7 false" "$(fact calls truncated)"
	same 7 "$(ksled info -i - --format json <ksled.data | jq .calls)"
}

test_ctrl_c_ends_only_the_recording_of_a_pipeline()
{
	local group

	set -m
	mkfifo messages
	ksled record -m ksled_fix -o - 2>messages | ksled report -i - --format csv >rows &
	exec 3<messages
	read -r -u 3
	fixcall fix_leaf 0 5
	until [[ $(ls -l /proc/$!/fd) == *deleted* ]]; do
		sleep 0.1
	done
	group=$(jobs -p %%)
	kill -INT -- "-$group"
	wait $!
	same "fix_leaf 5" "$(columns function calls <rows)"
}

test_refusals_of_standard_output()
{
	local record="ksled record -m ksled_fix -o -"

	script -qc "$record -- touch ran" /dev/null | grep "is a terminal"
	$record -- touch ran 2>&1 | grep "standard error"
	$record --flight -- touch ran 2>&1 >/dev/null | grep "give -o a file"
	same "" "$(ls -A)"
}

modprobe -a ksled ksled_fix
run_tests
