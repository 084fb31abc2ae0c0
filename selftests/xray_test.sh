#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Modules that ksled.mk has built with XRay's sleds.

# shellcheck source=selftests/support/check.sh
. support/check.sh

TRACING=/sys/kernel/tracing

# run MODULE NUMBER: as a line of shell.
run()
{
	echo "echo $2 >/sys/module/$1/parameters/run"
}

parameter()
{
	cat "/sys/module/$1/parameters/$2"
}

call_tree()
{
	ksled tree --format csv | columns depth function | xargs
}

# twin MODULE: print what a recording of its init and its calls shows, and their results.
twin()
{
	ksled record -m "$1" -- sh -c "modprobe $1; $(run "$1" 0); $(run "$1" 1)"
	echo "$(call_tree), $(fact left inferred cut open unmatched), $(parameter "$1" run)"
	parameter "$1" stack | sed 's/ \[[a-z_]*\]//g'
}

test_both_builds_give_one_tree()
{
	local rest="1 twin_stack 1 twin_recurse 2 twin_recurse 3 twin_recurse \
1 twin_tail 2 twin_leaf 1 twin_leave 1 twin_fail"
	local expected="0 twin_init 1 twin_leaf \
0 twin_root 1 twin_key 2 twin_leaf 1 twin_static 2 twin_leaf $rest \
0 twin_root 1 twin_key 2 twin_other 1 twin_static 2 twin_other $rest, 0 0 0 0 0, 26
twin_stack twin_root run_calls"

	modprobe -r ksled_twin ksled_twin_xray
	same "$expected" "$(twin ksled_twin)"
	same "$expected" "$(twin ksled_twin_xray)"
}

# Clang jumps through %r11, which a wrapper would otherwise be free to use.
test_an_indirect_tail_call_arrives()
{
	modprobe ksled_twin_xray
	ksled record -m ksled_twin_xray --callees -- sh -c "$(run ksled_twin_xray 49)"
	same "7 1 0" "$(parameter ksled_twin_xray run) $(fact calls left)"
}

test_ftrace_is_not_used_and_text_is_restored()
{
	modprobe ksled_twin_xray
	text ksled_twin_xray >before
	ksled record -m ksled_twin_xray -- \
		sh -c "text ksled_twin_xray >during; cat $TRACING/enabled_functions >ftraced"
	same "" "$(cat ftraced)"
	holds "$(cmp -l before during | wc -l) > 0"
	text ksled_twin_xray | cmp - before
}

test_tail_target_is_hidden()
{
	modprobe ksled_twin_xray
	ksled record -m ksled_twin_xray -f twin_tail -- sh -c "$(run ksled_twin_xray 0)"
	same "twin_tail 1, 0 0 0" "$(calls), $(fact left inferred unmatched)"
}

test_other_views()
{
	modprobe ksled_twin_xray
	ksled record -m ksled_twin_xray --retval -- sh -c "$(run ksled_twin_xray 0)"
	ksled tree | grep -q 'twin_fail.*\(-28\|ENOSPC\|ffe4\)'
	ksled export --to folded -o folded
	grep -q 'twin_root;twin_tail;twin_leaf' folded
}

test_attributes_lists_and_threshold()
{
	same "chosen_always_in 1 chosen_large_in 1 chosen_listed_in 1 chosen_listed_out 0 \
chosen_never_out 0 chosen_notrace_out 0 chosen_small_out 0" \
	     "$(ksled list -m ksled_xray -f 'chosen_*' --format csv |
		columns function traceable | sort | xargs)"
	same "chosen_always_in chosen_listed_in xray_logged xray_loop" \
	     "$(ksled list -m ksled_xray --threshold 1000 --format csv | columns function | sort | xargs)"
}

test_sleds_are_not_instructions()
{
	ksled list -m ksled_xray --format csv | columns function instructions >counts
	same "xray_counted 3" "$(grep xray_counted counts)"
}

test_arguments_and_events()
{
	local n work

	for n in 1 2 3 4; do
		work+="$(run ksled_xray $n); cat /sys/module/ksled_xray/parameters/run; "
	done
	same "4661 5 146 5" "$(ksled record -m ksled_xray -- sh -c "$work" | xargs)"
	ksled dump >events
	cat events
	grep -q 'xray_logged.*\(0x1234\|4660\)' events
	grep -q 'custom.*xray_custom.*hello' events
	grep -q 'typed.*xray_typed.*77.*Abcd\b' events
	same 2 "$(grep -c ' custom ' events)"

	ksled record -m ksled_xray -x xray_custom -- sh -c "$work"
	same 0 "$(ksled dump | grep -c ' custom ')"
}

test_function_that_starts_with_a_loop()
{
	ksled record -m ksled_xray --threshold 100 -- sh -c "$(run ksled_xray 6)"
	same "xray_loop 1, 8" "$(calls), $(parameter ksled_xray run)"
}

test_data_stays_aligned()
{
	sh -c "$(run ksled_xray 7)"
	same 2 "$(parameter ksled_xray run)"
}

test_indirect_tail_call_is_seen()
{
	ksled record -m ksled_xray -- sh -c "$(run ksled_xray 5)"
	same "xray_indirect 1 xray_leaf 1, 0 0, 42" \
	     "$(calls), $(fact left inferred), $(parameter ksled_xray run)"
}

# probe N: put a kprobe on the Nth 5-byte nop of xray_custom(), or for 0 on the function.
probe()
{
	local addresses

	mapfile -t addresses < <(objdump --disassemble=xray_custom "$(modinfo -n ksled_xray)" |
				 awk '/<xray_custom>:|:\t0f 1f 44 00 00 / { print "0x" $1 }' | tr -d :)
	echo "modprobe ksled_kprobe symbol=ksled_xray:xray_custom offset=$((addresses[$1] - addresses[0]))"
}

test_kprobe_on_a_function()
{
	trap 'rmmod ksled_kprobe' EXIT
	sh -c "$(probe 0)"
	ksled record -m ksled_xray -- sh -c "$(run ksled_xray 2)"
	same "xray_custom 1, 1" "$(calls), $(parameter ksled_kprobe hits)"
}

# The entry's sled becomes a jump, and the event's a call.
test_kprobe_on_a_sled()
{
	local sled users

	modprobe ksled_twin_xray
	text ksled_xray >before
	users=$(cat /sys/module/ksled/refcnt)
	for sled in 1 2; do
		sh -c "$(probe $sled)"
		ksled record -m ksled_xray -- true && return 1
		dmesg | tail -n 3 | grep -q "a kprobe holds the sled at xray_custom+"
		rmmod ksled_kprobe

		ksled record -m ksled_xray -- sh -c "$(probe $sled); $(run ksled_xray 2)"
		same "xray_custom 1, 1" "$(calls), $(ksled dump | grep -c hello)"
		same $((users + 1)) "$(cat /sys/module/ksled/refcnt)"
		ksled record -m ksled_twin_xray -- sh -c "$(run ksled_xray 2)"
		same "0 0, 2" "$(fact events) $(ksled dump | grep -c hello), $(parameter ksled_kprobe hits)"
		rmmod ksled_kprobe
		timeout 60 sh -c "until grep -qx $users /sys/module/ksled/refcnt; do sleep 0.1; done"
		text ksled_xray | cmp - before
	done
}

# refused OFFSET BYTE MESSAGE: the module with that byte in its map does not load.
refused()
{
	local map

	cp "$(modinfo -n ksled_twin_xray)" bad.ko
	map=$(readelf -SW bad.ko | sed 's/.*]//' | awk '$1 == "xray_instr_map" { print $4 }')
	printf '%b' "\\x$2" | dd of=bad.ko bs=1 seek=$((0x$map + $1)) conv=notrunc status=none
	insmod bad.ko && return 1
	dmesg | tail -n 3 | grep -q "ksled_twin_xray: not loaded: .*$3"
}

test_bad_map_fails_the_load()
{
	modprobe -r ksled_twin_xray
	modprobe ksled
	refused 18 03 "unknown version"
	refused 16 09 "unknown kind"
	refused 16 01 "no mitigated return"
	modprobe ksled_twin_xray
	same ksled "$(modinfo -F depends ksled_twin_xray)"
}

modprobe ksled_xray
run_tests
