#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's own functions, a few at a time, alone and beside a module's.

# shellcheck source=selftests/support/check.sh
. support/check.sh

test_list_gives_reasons()
{
	ksled list -m vmlinux -f vfs_read -f irq_exit_rcu -f do_syscall_64 --format csv >listed
	grep -q '^vmlinux,vfs_read,[0-9]*,[1-9][0-9]*,.,1,' listed
	grep -q '^vmlinux,irq_exit_rcu,.*,0,it changes the context' listed
	grep -q '^vmlinux,do_syscall_64,.*,0,"no entry sled: notrace, noinstr or assembly"' listed
}

# cat fails to read a directory.
test_values_errors_and_triggers()
{
	ksled record -m vmlinux -f ksys_read --trigger vfs_read:error64 --args --only-command -- \
		sh -c 'cat / 2>/dev/null || true'
	same "vfs_read" "$(ksled tree -i ksled.data.1 | grep -Eo 'vfs_read.*(EISDIR|ffeb)' | cut -c 1-8)"
	[[ -e /sys/kernel/btf/vmlinux ]] || return 0
	ksled tree -i ksled.data.1 | grep -q 'vfs_read(file=0x.*count=.*EISDIR'
	same "vmlinux vfs_read EISDIR" \
	     "$(ksled errors -i ksled.data.1 --format csv | columns module function errno | head -n 1)"
}

# The tracepoint that says a system call is over is itself inside these calls.
test_the_end_of_a_system_call_ends_none_of_them()
{
	local around=(-m vmlinux -f '*syscall_*enter' -f '*syscall_exit*' -f '__*_sys_getppid')

	ksled record "${around[@]}" --only-command -- bash -c :
	same "0 0 0" "$(fact inferred cut unmatched)"
	ksled stat "${around[@]}" --only-command --format csv -- bash -c : |
		columns inferred untracked >rows
	same "0 0" "$(sort -u rows)"
}

# A softirq runs on another stack, and the kernel counts its start as the task's.
test_an_interrupt_leaves_the_call_that_it_lands_in_alone()
{
	local traced=(-m ksled_fix -m vmlinux -f fix_spin -f fix_irq -f '*_softirq*' -f '*idle_cpu')
	local work='fixcall sources 7; fixcall fix_spin 300000; fixcall sources 0'

	ksled record "${traced[@]}" -- sh -c "$work" >/dev/null
	same 0:fix_spin "$(shape --under fix_spin)"
	same "1 0" "$(reported fix_spin calls) $(reported fix_spin inferred)"
	holds "$(reported fix_spin total_ns) >= 300000000"
	ksled tree --context softirq --merge --format csv | columns depth function | grep -q '^[1-9] fix_irq'

	ksled stat "${traced[@]}" --format csv -- sh -c "($work) >/dev/null" >profile
	same "1 0" "$(columns function calls inferred <profile | sed -n 's/^fix_spin //p')"
	holds "$(columns function total_ns <profile | sed -n 's/^fix_spin //p') >= 300000000"
}

test_a_tail_call_into_another_text_is_a_child()
{
	local traced=(-m ksled_fix -m vmlinux -f fix_doze -f msleep)

	ksled record "${traced[@]}" --only-command -- fixcall fix_doze 50 >/dev/null
	same "0:fix_doze 1:msleep" "$(shape)"
	same 0 "$(fact left)"
	holds "$(reported fix_doze total_ns) >= 50000000"
	same "0:msleep" "$(shape -m vmlinux)"
	same "0:fix_doze" "$(shape -m 'ksled_*')"

	ksled stat "${traced[@]}" --only-command --format csv -- sh -c 'fixcall fix_doze 50 >/dev/null' |
		columns function total_ns >profile
	holds "$(sed -n 's/^fix_doze //p' profile) >= 50000000"

	# If that function is not selected, its time is the caller's own.
	ksled record -m ksled_fix -m vmlinux -f fix_doze -- fixcall fix_doze 50 >/dev/null
	same 0 "$(fact left)"
	holds "$(reported fix_doze self_ns) >= 50000000"
}

# Where the compiler makes tail calls, vfs_fsync() ends in an indirect one, unless it is inlined.
test_under_a_function_of_the_kernel()
{
	cd /run
	ksled record -m vmlinux -f '*_fsync' --under __x64_sys_fsync -- \
		dd if=/dev/zero of=synced count=1 conv=fsync status=none
	[[ $(shape) =~ ^0:__x64_sys_fsync\ ([1-3]:[a-z]+_fsync\ )*[1-4]:noop_fsync$ ]] || fail "$(shape)"
	same "0 0" "$(fact left inferred)"
}

# Waking the reader is the one thing that the recorder asks of the kernel.
test_the_recorder_does_not_record_itself()
{
	ksled record -m ksled_fix -m vmlinux -f fix_empty -f irq_work_queue --ring-size 64K -- \
		sh -c 'for i in 1 2 3 4 5 6 7 8; do fixcall fix_empty 0 500; done' >/dev/null
	same 4000 "$(reported fix_empty calls)"
	same "" "$(ksled tree --comm fixcall --context task -f irq_work_queue --format csv |
		   columns function | grep . || true)"
}

# The interrupt that wakes the reader would be lost while the machine is being suspended.
test_a_trigger_that_fires_during_a_suspend()
{
	modprobe -q ksled_nap || [[ ! -e /sys/power/state ]]
	[[ -e /sys/module/ksled_nap ]] || return 0
	timeout 60 ksled record -m vmlinux -f syscore_suspend --trigger syscore_suspend:1ns --snapshots 1 \
		-- sh -c 'echo 0 >/sys/module/ksled_nap/parameters/nap; exec sleep 100' || (($? == 143))
	same 0:syscore_suspend "$(shape -i ksled.data.1)"
}

test_a_glob_takes_modules_that_are_loaded_later()
{
	trap 'rmmod ksled_life' EXIT
	ksled record -m 'ksled_[fl]i*' -f fix_leaf -f life_setup -- \
		sh -c 'fixcall fix_leaf 0; modprobe ksled_life' >/dev/null
	same "fix_leaf 1 life_setup 1" "$(calls)"
	same "ksled: no module that is loaded, installed or built in matches 'no_such*'" \
	     "$(ksled record -m 'no_such*' -- true 2>&1 || true)"
}

modprobe -a ksled ksled_fix
run_tests
