#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# With its output on the file system that it traces, ksled does not record itself.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/xfs.sh
. support/xfs.sh

enter_xfs()
{
	cd "$(mktemp -d -p $XFS_DIR)" || exit
}

# calls_by NAME [OPTION]...: how many calls the tasks of such a name have made.
calls_by()
{
	ksled report --by task --format csv --comm "$@" | columns calls |
		awk '{ sum += $1 } END { print sum + 0 }'
}

# own_calls FILE...: less those of the command, which is called ksled until its exec.
own_calls()
{
	local file

	for file; do
		calls_by 'ksled*' -i "$file" -p "$(<recorder)"
	done | awk '{ sum += $1 } END { print sum + 0 }'
}

record()
{
	ksled record -m xfs "$@" &
	echo $! >recorder
	wait $!
}

test_a_plain_recording()
{
	enter_xfs
	record --ring-size 4M -- file_workload . 40 1
	echo "# $(own_calls ksled.data) of $(fact calls) calls are ksled's"
	same "0 0" "$(own_calls ksled.data) $(fact lost)"
	same 40 "$(calls_by file_workload -f xfs_vn_rename)"
	same true "$(fact self_left_out)"
}

# The command outlasts the saving, and so the snapshot's own fsync.
test_a_snapshot_fires_no_trigger()
{
	enter_xfs
	record --trigger xfs_file_fsync:1ns --snapshots 5 -- timeout 60 sh -c \
		'sync recorder; until [ -e ksled.data.1 ]; do sleep 0.05; done; sleep 1; : >last'
	echo "# $(own_calls ksled.data*) calls in" ksled.data* "are ksled's"
	same "ksled.data ksled.data.1" "$(echo ksled.data*)"
	same 0 "$(own_calls ksled.data*)"
	same 1 "$(calls_by sync -i ksled.data.1 -f xfs_file_fsync)"
	same 1 "$(calls_by sh -f xfs_vn_create)"
	same true "$(fact self_left_out)"
	same true "$(ksled info -i ksled.data.1 --format json | jq .self_left_out)"
}

test_a_profile()
{
	local first

	enter_xfs
	ksled top -m xfs -f xfs_file_write_iter --interval 50ms --cumulative --format csv >out &
	# shellcheck disable=SC2064 # the pid of now
	trap "kill $!; wait" EXIT
	until grep -q write_iter out; do
		kill -0 $!
		echo >file
		sleep 0.1
	done

	# From here on, nothing but its own updates is written.
	first=$(($(wc -l <out) + 2))
	until (($(wc -l <out) >= first + 4)); do
		kill -0 $!
		sleep 0.1
	done
	same 1 "$(columns calls <out | sed -n "$first,+2p" | uniq | wc -l)"
}

# Such a program may well want to trace what its own threads do.
test_a_user_of_the_library()
{
	enter_xfs
	touch written
	record_self
	same 0 "$(calls_by ksled-drain --context task)"
	same 40000 "$(calls_by record_self -f fix_leaf)"
	holds "$(calls_by record_self -f xfs_file_write_iter) > 0"
	same false "$(fact self_left_out)"
}

modprobe ksled_fix
trap xfs_destroy EXIT
xfs_create && xfs_mount
run_tests
