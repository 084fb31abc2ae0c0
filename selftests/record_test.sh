#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ksled record" and "ksled list" as commands: how they start, end and refuse.

# shellcheck source=selftests/support/check.sh
. support/check.sh

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# refused PATTERN COMMAND...: it fails with one line, and keeps the previous trace.
refused()
{
	local message

	echo previous >ksled.data
	if message=$("${@:2}" 2>&1); then
		fail "succeeded: ${*:2}"
	fi
	[[ $message =~ $1 && $message != *$'\n'* ]] || fail "${*:2}: $message"
	same previous "$(<ksled.data)"
	same ksled.data "$(ls -A)"
}

# Start a recording without a command, and wait until it runs.
begin_recording()
{
	mkfifo messages
	ksled record -m ksled_fix 2>messages &
	exec 3<messages
	read -r -u 3 message
	[[ $message == *Ctrl-C* ]] || fail "$message"
}

test_bad_input()
{
	refused "ksled_fox.*ksled_fix" ksled record -m ksled_fox -- true
	refused "ksled_fox.*ksled_fix" ksled list -m ksled_fox
	refused "fix_laef.*fix_leaf" ksled record -m ksled_fix -f fix_laef -- true
	refused "no_such_command" ksled record -m ksled_fix -- no_such_command
	refused "ring" ksled record -m ksled_fix --ring-size 100K -- true
	refused "not a .*trace" ksled report
	chmod 777 .
	refused "root|CAP_SYS_ADMIN" "${NOBODY[@]}" ksled record -m ksled_fix -- true
}

test_command_status_user_and_summary()
{
	local status=0

	chmod 777 .
	SUDO_UID=65534 SUDO_GID=65534 ksled record -m ksled_fix --user nobody -- \
		sh -c 'id -u >uid; fixcall fix_nest 0 3 >/dev/null; exit 7' 2>summary || status=$?
	same "7 65534" "$status $(<uid)"
	[[ $(<summary) =~ ^ksled:\ 15\ calls,\ 0\ events\ lost,\ .*B\ in\ ksled.data$ ]] ||
		fail "$(<summary)"
	same "600 65534" "$(stat -c '%a %u' ksled.data)"
	same 4 "$("${NOBODY[@]}" ksled report --format csv | columns function | wc -l)"
}

test_interrupt_and_second_recording()
{
	local message

	# A background job ignores SIGINT unless there is job control.
	set -m
	begin_recording
	fixcall fix_leaf 0 5
	mkdir other
	(cd other && refused "ksled.*$!|$!.*ksled" ksled record -m ksled_fix -- true)
	same 1 "$(ksled list -m ksled_fix -f fix_leaf --format csv | columns traceable)"
	kill -INT $!
	wait $!
	same 5 "$(reported fix_leaf calls)"
}

test_duration()
{
	ksled record -m ksled_fix --duration 1s -- sh -c 'fixcall fix_sleep 0; exec sleep 600'
	holds "$(fact duration_ns) > 500000000 && $(fact duration_ns) < 60000000000"
}

test_wait_for_a_module_that_is_not_installed()
{
	sed 's/name=ksled_life/name=ksled_lone/; s/\x00ksled_life\x00/\x00ksled_lone\x00/g' \
		"$(modinfo -n ksled_life)" >/run/lone.ko
	refused "no module ksled_lone" ksled record -m ksled_lone -- true
	ksled record -m ksled_lone --wait -f life_setup -- \
		sh -c 'insmod /run/lone.ko && rmmod ksled_lone'
	same "ksled_lone life_setup 1" "$(ksled report --format csv | columns module function calls)"
}

test_module_that_never_loads()
{
	refused "ksled_life was never loaded" ksled record -m ksled_life -- true
}

test_clocks()
{
	local clock

	refused "rdtscp or rdtsc" ksled record -m ksled_fix --clock hpet -- true
	for clock in rdtscp rdtsc; do
		ksled record -m ksled_fix --clock $clock -- fixcall fix_nest 0 3
		same "$clock 15 0 0" "$(fact clock calls unmatched anomalies)"
	done
}

test_loads_ksled_itself()
{
	rmmod ksled
	ksled record -m ksled_fix -- fixcall fix_leaf 0
	same 1 "$(fact calls)"
}

test_list_gives_reasons()
{
	ksled list -m ksled_fix --format csv >listed
	grep -Eq '^ksled_fix,fix_leaf,[0-9]+,2,0,1,(,|$)' listed
	grep -Eq '^ksled_fix,fix_loop,[0-9]+,4,1,1,' listed
	grep -Eq '^ksled_fix,fix_untraced,[0-9]+,[0-9]+,0,0,"?no ' listed
	grep -Eq '^ksled_fix,fix_indirect,[0-9]+,1,0,1,.*indirect' listed
}

test_tracepoint_stubs_only_if_asked()
{
	trap 'rmmod xfs' EXIT
	modprobe xfs
	same 0 "$(ksled list -m xfs --format csv | grep -c ,__traceiter_)"
	holds "$(ksled list -m xfs --tracepoints --format csv | grep -c ,__traceiter_) > 100"
}

modprobe -a ksled ksled_fix
run_tests
