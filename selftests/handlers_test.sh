#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The API that lets another module own sleds, driven through ksled_hooks.

# shellcheck source=selftests/support/check.sh
. support/check.sh

RUN=/sys/module/ksled_hooks/parameters/run

# hook COMMAND...: print the answer of the last.
hook()
{
	local command

	for command; do
		echo "$command" >$RUN || return
	done
	cat $RUN
}

# refused COMMAND ERROR
refused()
{
	[[ $(hook "$1" 2>&1) == *"$2" ]] || fail "'$1' did not give '$2'"
}

# begin MODULE: open a hook on it until the test ends.
begin()
{
	modprobe -a ksled_hooks "$1"
	trap 'hook close' EXIT
	hook "open $1"
}

twin()
{
	echo 0 >"/sys/module/$1/parameters/run"
}

sequence_is_exact()
{
	begin "$1"
	twin "$1"
	text "$1" >before

	hook "patch all"
	twin "$1"
	same "" "$(hook "set log" log)"
	twin "$1"
	same "+twin_root +twin_key +twin_leaf -twin_leaf -twin_key +twin_static +twin_leaf \
-twin_leaf -twin_static +twin_stack -twin_stack +twin_recurse +twin_recurse +twin_recurse \
-twin_recurse -twin_recurse -twin_recurse +twin_tail >twin_tail +twin_leaf -twin_leaf \
+twin_leave >twin_leave +twin_fail -twin_fail -twin_root" "$(hook log)"

	hook "unpatch all" "patch twin_tail" "patch twin_key" "unpatch twin_key"
	twin "$1"
	same "+twin_tail >twin_tail" "$(hook log)"
	hook remove
	twin "$1"
	same "" "$(hook log "unpatch twin_tail" log)"
	text "$1" | cmp - before
	same "$(awk -v m="[$1]" '$3 == "twin_key" && $4 == m { print $1 }' /proc/kallsyms)" \
	     "$(hook "address twin_key")"
}

test_native_sleds()
{
	sequence_is_exact ksled_twin
}

test_xray_sleds()
{
	sequence_is_exact ksled_twin_xray
}

test_refusals()
{
	begin ksled_twin
	refused "open nothing" "No such file or directory"
	refused "open ksled" "Invalid argument"
	refused "patch nothing" "Invalid argument"
	refused "patch beyond" "Invalid argument"
	refused "patch run_calls" "Operation not supported"
	hook "patch all"
	rmmod ksled_twin
	refused "patch all" "Stale file handle"
	same 0 "$(hook "address twin_key")"
}

test_one_owner_beside_a_recording()
{
	begin ksled_fix
	hook "set log" "patch fix_leaf"
	ksled record -m ksled_fix -- true 2>refusal && return 1
	grep -q fix_leaf refusal

	ksled record -m ksled_fix -f fix_other -- \
		sh -c "fixcall fix_nest 0; ! echo patch fix_other >$RUN"
	dmesg | grep -q "fix_other is already in use by a recording"
	same "fix_other 1, +fix_leaf -fix_leaf +fix_leaf -fix_leaf" "$(calls), $(hook log)"
}

test_a_trigger_beside_a_handler()
{
	begin ksled_fix
	hook "set log" "patch fix_leaf"
	ksled record -m ksled_fix -f fix_nest --trigger fix_other:1ns -- fixcall fix_nest 0
	ksled tree -i ksled.data.1 | grep -F 'fix_other [trigger]'
	same "+fix_leaf -fix_leaf +fix_leaf -fix_leaf" "$(hook log)"

	ksled record -m ksled_fix -f fix_nest --trigger fix_leaf:1ns -- true 2>refusal && return 1
	grep 'fix_leaf.*handler\|handler.*fix_leaf' refusal
}

# fix_other() is left on the slow route, and must not join the hook's new batch.
test_rebuilt_batch_takes_nothing_of_a_recording()
{
	begin ksled_fix
	hook "set log" "patch all" "unpatch fix_other"
	modprobe ksled_direct "function=0x$(hook "address fix_other")"
	ksled record -m ksled_fix -f fix_other -- \
		sh -c "rmmod ksled_direct; echo unpatch fix_leaf >$RUN; fixcall fix_other 0"
	same "fix_other 1, " "$(calls), $(hook log)"
}

# The handler and what it calls are both patched. The module does not close its hook.
test_own_init_and_no_recursion()
{
	modprobe -r ksled_hooks
	modprobe ksled_hooks early=1
	same "+hooks_early -hooks_early" "$(hook log)"
	same "+hooks_leaf -hooks_leaf" "$(hook "patch log_handler" "patch hooks_leaf" leaf log)"
	rmmod ksled_hooks
	dmesg | grep -q "ksled_hooks: closing the hook that it left"
}

test_every_context_is_counted()
{
	local made

	begin ksled_fix
	hook "patch fix_irq" "set count" counts
	fixcall sources 7
	fixcall fix_irq 0 3000
	made=$(fixcall sources 0)
	holds "${made##* } > 0"
	same "3000 $made" "$(hook counts)"
}

test_set_and_remove_under_load()
{
	local contended strays cycles=${KSLED_CYCLES:-20}

	begin ksled_fix
	hook "patch fix_pair" "patch fix_irq"
	fixcall sources 7
	taskset 1 sh -c 'until [ -e stop ]; do fixcall fix_pair 0 1000000; done' >/dev/null &
	read -r contended strays < <(taskset -p 2 $BASHPID >/dev/null; hook "cycle $cycles")
	touch stop
	wait
	fixcall sources 0
	echo "# $contended of $cycles removals found a handler running"
	same 0 "$strays"
	holds "contended > cycles * 9 / 10"
}

test_example()
{
	modprobe ksled_tally module=ksled_fix
	fixcall fix_nest 0 100
	rmmod ksled_tally
	same "fix_leaf 200 fix_nest 100 fix_other 100 fix_pair 100" \
	     "$(dmesg | sed -n 's/.*ksled_tally: fix/fix/p' | sort | xargs)"
}

modprobe -a ksled ksled_fix
run_tests
