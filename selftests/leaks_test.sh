#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tests before this one in its VM have left no memory behind. Scripts run
# after the C programs.

# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh

KMEMLEAK=/sys/kernel/debug/kmemleak

# expect_nothing DESCRIPTION COMMAND...: COMMAND succeeds, and prints nothing.
expect_nothing()
{
	local output

	if output=$("${@:2}" 2>&1) && [[ ! $output ]]; then
		ktap_test_pass "$1"
	else
		echo "# ${output//$'\n'/$'\n'# }"
		ktap_test_fail "$1"
	fi
}

# kmemleak does not follow vmap(). Only the shadows outlive a recording.
vmalloc_areas()
{
	awk '$4 == "[ksled]" && $3 !~ /^ksled_shadow_prepare/' /proc/vmallocinfo
}

# With the module gone, no stale pointer of its own hides a leak. An object is
# reported once it is five seconds old and two scans have found it unchanged.
unreferenced_objects()
{
	rmmod ksled && echo scan >$KMEMLEAK && sleep 5 && echo scan >$KMEMLEAK && cat $KMEMLEAK
}

ktap_print_header
ktap_set_plan 2

modprobe ksled
expect_nothing "no area is left mapped" vmalloc_areas
expect_nothing "kmemleak finds nothing" unreferenced_objects
ktap_finished
