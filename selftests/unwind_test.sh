#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A stack trace that is taken inside the recorder names every caller, with ORC
# and with frame pointers alike.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# traces COMMAND OPTION...: the stack traces of the events that COMMAND makes.
# A limit on the depth sends each of them through C code, which a kprobe can reach.
traces()
{
	ksled record --depth 8 "${@:2}" -- sh -ec "
		modprobe ksled_unwind symbol=ksled_ring_write
		trap 'rmmod ksled_unwind' EXIT
		($1) >/dev/null
		cat /sys/module/ksled_unwind/parameters/traces" | sed -E 's/_(guarded|accounted)//g' | sort -u
}

# The recorder of a return stands in the function's place.
test_entry_and_exit()
{
	same "ksled_entry_gated fix_leaf fix_pair fix_nest
ksled_exit_gated fix_pair fix_nest fix_run" \
	     "$(traces "fixcall fix_nest 0" -m ksled_fix -f fix_leaf --args --retval)"
}

test_xray_entry_and_event()
{
	modprobe ksled_xray
	same "ksled_entry_gated ksled_pool run_set param_attr_store
ksled_event_sled xray_custom run_set param_attr_store
ksled_exit_gated run_set param_attr_store module_attr_store" \
	     "$(traces "echo 2 >/sys/module/ksled_xray/parameters/run" \
		       -m ksled_xray -f xray_custom --args --retval)"
	rmmod ksled_xray
}

modprobe -a ksled ksled_fix
run_tests
