#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whose call it was: pids that are used again, new names, and pid namespaces.

# shellcheck disable=SC2016 # the recorded shell expands them

# shellcheck source=selftests/support/check.sh
. support/check.sh

RENAME_EVENT=/sys/kernel/tracing/events/task/task_rename

# by_task COLUMNS [OPTION]...: the report's rows, on one line, from the fewest calls.
by_task()
{
	ksled report --by task --sort calls --format csv "${@:2}" | columns "$1" | tac | xargs
}

# tracks: for each track of the export that has calls, their number and its name.
tracks()
{
	ksled export --to chrome -o - | jq -r '.traceEvents as $all |
		$all[] | select(.name == "thread_name") as $track |
		[$all[] | select(.tid == $track.tid and (.name | startswith("fix_")) and .ph != "E")] |
		select(length > 0) | "\(length) \($track.args.name)"' | sort -n | xargs -d '\n'
}

# reuse PID PROGRAM COUNT: call fix_leaf() from a process with that pid.
reuse()
{
	echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
	"$2" fix_leaf 0 "$3" >/dev/null &
	wait $!
}

test_a_pid_that_is_used_again()
{
	local work='reuse 30000 ./one 1; reuse 30000 ./two 2; reuse 30000 ./two 3'

	ln -s "$(command -v fixcall)" one
	ln -s one two
	ksled record -m ksled_fix -- bash -c "$(declare -f reuse); $work"
	same "30000 one 1 30000 two 2 30000 two 3" "$(by_task 'pid comm calls')"
	same "1 one 2 two (30000) 3 two (30000)" "$(tracks)"
}

test_a_rename_and_an_exec()
{
	ksled record -m ksled_fix -- rename_task self
	same "first 1 second 2 fixcall 3" "$(by_task 'comm calls')"
	same 1 "$(by_task pid | xargs -n 1 | sort -u | wc -l)"
	same "second 2" "$(by_task 'comm calls' --comm second)"
	same "first second fixcall" "$(ksled tree | awk '/\) at / { print $1 }' | uniq | xargs)"
	same "6 first -> fixcall" "$(tracks)"
}

# The kernel gives such a thread the id of its process.
test_an_exec_by_a_second_thread()
{
	local process

	ksled record -m ksled_fix -- rename_task thread
	process=$(by_task pid -f fix_echo)
	same "rename_task" "$(by_task comm -f fix_echo)"
	same "first 1 second 2 fixcall 3" "$(by_task 'comm calls' -f fix_leaf -p "$process")"
	same "$process" "$(by_task pid --comm fixcall)"
	same "0 0 0" "$(fact anomalies cut unmatched)"
}

# The kernel tells of a rename before it makes it. A stack trace there lengthens that moment.
test_a_rename_by_another_thread()
{
	trap 'echo !stacktrace >$RENAME_EVENT/trigger' EXIT
	ksled record -m ksled_fix --ring-size 32M -- \
		sh -c "echo stacktrace >$RENAME_EVENT/trigger && rename_task other"
	same 0 "$(fact lost)"
	ksled report --by task -f fix_other --format csv | columns comm calls | sort -V >names
	seq -f 'name%g 1' 100 | diff - names
}

# This runs as pid 1 of a new namespace, whose next process is pid 2.
record_pid_2()
{
	sh -c 'read line <go; exec fixcall fix_leaf 0 5 3>over' &
	ksled record -m ksled_fix -p 2 -- sh -c 'echo >go; cat over'
}

test_record_and_report_agree_in_a_namespace()
{
	mkfifo go over
	unshare --pid --fork --mount-proc bash -ec "$(declare -f record_pid_2); record_pid_2"
	same "2 fixcall 5" "$(by_task 'pid comm calls' -p 2)"
	same 2 "$(ksled dump --format csv | columns event pid | awk '$1 == "entry" { print $2 }' | uniq)"
	same true "$(fact pid_namespace)"
}

# Three tasks are each pid 30200 to themselves: one above, one beside and one inside.
test_tasks_outside_the_namespace()
{
	local reuse beside

	reuse=$(declare -f reuse)
	mkfifo go over
	unshare --pid --fork --mount-proc ksled record -m ksled_fix -- \
		bash -c "$reuse; echo >go; cat over; reuse 30200 fixcall 3" &
	cat go
	(reuse 30200 fixcall 1)
	unshare --pid --fork bash -c "$reuse; reuse 30200 fixcall 2"
	echo >over
	wait $!

	same "30200 3" "$(by_task 'pid calls' -p 30200)"
	same "10030200 1" "$(by_task 'pid calls' -p 10030200)"
	beside=$(by_task pid | cut -d ' ' -f 2)
	holds "$beside > 10000000 && $beside != 10030200"
	same "1 fixcall 2 fixcall 3 fixcall" "$(tracks)"
}

test_a_namespace_seen_from_outside()
{
	ksled record -m ksled_fix -- unshare --pid --fork \
		sh -c 'read pid rest </proc/self/stat; echo $pid >pid; exec fixcall fix_leaf 0'
	same "$(<pid) false" "$(by_task pid) $(fact pid_namespace)"
}

modprobe ksled_fix
run_tests
