#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A recorder that is stopped holds up a load that it awaits for 30 s, no longer,
# and says afterwards that it missed it.

# shellcheck source=selftests/support/check.sh
. support/check.sh

test_the_load_goes_on()
{
	local recorder held

	mkfifo gate
	ksled record -m ksled_life -- sh -c 'echo >gate; read -r _ <gate' 2>log &
	recorder=$!
	read -r _ <gate
	kill -STOP $recorder

	SECONDS=0
	modprobe ksled_life
	held=$SECONDS
	kill -CONT $recorder
	echo >gate
	wait $recorder
	rmmod ksled_life

	echo "# the load took $held s"
	# The kernel's timer wheel makes a wait this long up to 2 s longer.
	holds "$held >= 29 && $held <= 35"
	grep "1 load went on without waiting" log
}

run_tests
