#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A module's ksled_mark(), from the kernel to the views.

# shellcheck source=selftests/support/check.sh
. support/check.sh

export MARKER=/sys/module/ksled_marker/parameters

# record SCRIPT [OPTION]...: SCRIPT runs among the parameters. Values start at 1.
record()
{
	echo 0 >$MARKER/evaluated
	ksled record -m ksled_marker "${@:2}" -- bash -c "cd $MARKER; $1"
	ksled dump --format json >events
}

# marks FILTER: of jq, for each marker.
marks()
{
	jq -r ".[] | select(.event == \"mark\") | $1" events | paste -sd ' '
}

test_markers_reach_the_views()
{
	record 'printf one >say; printf two >shout; printf x >mumble
		printf "a\33\377\n" >say; printf %0200d 0 >say'

	same 'task:1:one hardirq:2:two task:3: task:4:a\x1b\xff\x0a' \
	     "$(marks 'select(.value < 5) | "\(.context):\(.value):\(.data)"')"
	same "200 96" "$(marks 'select(.value == 5) | .size_bytes, (.data | length)')"
	same "bash bash bash bash" "$(marks 'select(.context == "task") | .comm')"
	# The call may have been interrupted or preempted.
	ksled tree -f marker_say | sed 's/ \[irq .*//; /\[preempted/d' | tee tree
	grep -A 1 ' marker_say$' tree | grep -q '  \[mark "one" = 1\]$'

	# Once the recording is over, a marker does not even evaluate its arguments.
	printf late >$MARKER/say
	same 5 "$(<$MARKER/evaluated)"
}

test_markers_need_no_traced_caller_and_obey_the_task_filter()
{
	local other

	mkfifo go gone
	(read -r <go; printf other >$MARKER/say; echo >gone) &
	other=$!
	record "printf mine >say; echo >$PWD/go; read -r <$PWD/gone" -f marker_mumble --only-command
	wait $other
	same 2 "$(<$MARKER/evaluated)"
	same mine "$(marks .data)"
}

test_a_flight_recording_keeps_the_last_markers()
{
	# shellcheck disable=SC2016
	record 'exec 3>say; for ((i = 0; i < 700; i++)); do printf %096d $i >&3; done' \
	       --flight --ring-size 64K
	same true "$(marks .value | jq -s 'length > 100 and last == 700 and . == sort')"
	same "" "$(marks 'select((.data | tonumber) + 1 != .value)')"
}

modprobe ksled_marker
trap 'rmmod ksled_marker' EXIT
run_tests
