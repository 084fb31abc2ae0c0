#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tests before this one in its VM have left no memory behind. Scripts run
# after the C programs.

# shellcheck source=selftests/support/check.sh
. support/check.sh

KMEMLEAK=/sys/kernel/debug/kmemleak

# kmemleak does not follow vmap(). Only the shadows outlive a recording.
test_areas()
{
	modprobe ksled
	same "" "$(awk '/\[ksled\]/ && !/ksled_shadow_prepare/' /proc/vmallocinfo)"
}

# With the module gone, no stale pointer of its own hides a leak. An object is
# reported once it is five seconds old and two scans have found it unchanged.
test_kmemleak()
{
	modprobe ksled
	rmmod ksled
	echo scan >$KMEMLEAK
	sleep 5
	echo scan >$KMEMLEAK
	same "" "$(<$KMEMLEAK)"
}

run_tests
