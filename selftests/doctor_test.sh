#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ksled doctor, on this machine and on machines with each lack. Those are made
# by mounting over what it reads, in a mount namespace of the test's own.
# stranded_test.c has its list of stranded sites.

if [[ -z $FAKES ]]; then
	FAKES=$(mktemp -d) || exit
	trap 'rm -rf "$FAKES"' EXIT
	FAKES=$FAKES unshare --mount "$0"
	exit
fi

# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh

MODULES=/lib/modules/$(uname -r)
CLOCKSOURCES=/sys/devices/system/clocksource/clocksource0/available_clocksource
SYMBOLS=(__x86_return_thunk ftrace_find_rec_direct register_kprobe text_mutex)
fakes=0

# Make the file $1 hold the other arguments, one a line.
fake()
{
	((++fakes))
	printf '%s\n' "${@:2}" >"$FAKES/$fakes"
	mount --bind "$FAKES/$fakes" "$1"
}

fake_symbols()
{
	fake /proc/kallsyms "${@/#/0000000000000000 T }"
}

empty()
{
	[[ ! -d $1 ]] || mount -t tmpfs none "$1"
}

# Run the doctor, after the given words.
examine()
{
	output=$("$@" ksled doctor --format csv 2>&1)
	status=$?
}

# The test $1 passes if the status was $2, and each other argument matches a line.
verdict()
{
	local pattern line wrong=

	((status == $2)) || wrong="the status is $status"
	for pattern in "${@:3}"; do
		while read -r line; do
			[[ $line =~ ^$pattern ]] && continue 2
		done <<<"$output"
		wrong="no line matches $pattern"
	done
	if [[ -z $wrong ]]; then
		ktap_test_pass "$1"
	else
		ktap_print_msg "$wrong in:" "${output//$'\n'/$'\n'# }"
		ktap_test_fail "$1"
	fi
}

ktap_print_header
ktap_set_plan 8

[[ ! -d /sys/module/ksled ]] || rmmod ksled
examine
[[ ! -d /sys/module/ksled ]] || status=99
verdict "this machine can record, and nothing gets loaded" 0 check,status,finding,advice \
	{kernel,thunks,ftrace,kprobes,kallsyms,cfi,cpu,lockdown,signing,access},ok \
	'module,ok,.*installed' 'pmu,warn,.*virtual PMU'

fake_symbols "${SYMBOLS[@]}"
modprobe ksled
examine
verdict "ksled.ko is loaded" 0 'module,ok,.*is loaded' access,ok stranded,ok

cp "$(command -v ksled)" "$FAKES"
chmod 755 "$FAKES"
examine env PATH="$FAKES:/usr/bin" setpriv --reuid 65534 --regid 65534 --clear-groups
verdict "without root" 0 thunks,ok module,ok lockdown,ok 'access,warn,.*sudo'
rmmod ksled

# From here on, each machine keeps the fakes of the one before.
empty /sys/kernel/security
echo '[none] integrity confidentiality' >/sys/kernel/security/lockdown
empty /sys/bus/event_source/devices
mkdir /sys/bus/event_source/devices/cpu_core
fake /proc/cpuinfo 'flags : cx16 rdtscp constant_tsc nonstop_tsc'
fake "$CLOCKSOURCES" 'tsc hpet'
examine
verdict "a stable TSC and a PMU" 0 tsc,ok pmu,ok

fake "$CLOCKSOURCES" 'tsc-early hpet'
empty /sys/kernel/btf
examine
verdict "lacks that only limit it" 0 'tsc,warn,.*taskset' 'btf,warn,.*CONFIG_DEBUG_INFO_BTF'

empty "$MODULES/"
echo 'none [integrity] confidentiality' >/sys/kernel/security/lockdown
examine
verdict "no module and no headers, under integrity lockdown" 1 'module,fail,.*insmod' \
	'headers,warn,.*linux-headers-' lockdown,ok 'signing,fail,.*sign-file'

mkdir "$MODULES/build"
touch "$MODULES/build/Makefile"
echo 'none integrity [confidentiality]' >/sys/kernel/security/lockdown
fake_symbols report_cfi_failure $'register_kprobe\t[other]' text_mutex_not
fake /proc/cpuinfo 'flags : cx16 rdtscpx'
fake /proc/sys/kernel/ftrace_enabled 0
examine
verdict "a machine that cannot record" 1 headers,ok 'lockdown,fail,.*lockdown=integrity' \
	'thunks,fail,.*RETHUNK' {ftrace,kprobes,kallsyms,cfi}',fail,.*CONFIG_' \
	'cpu,fail,.*lacks rdtscp' 'sysctl,fail,.*ftrace_enabled=1'

output=$(ksled doctor 2>&1)
status=$?
verdict "people get each piece of advice on a line of its own" 1 'fail +thunks +the kernel' \
	'Boot a kernel built with CONFIG_MITIGATION_RETHUNK'

ktap_finished
