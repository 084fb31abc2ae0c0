#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Typed arguments and results, and "ksled errors", on the fixture ksled_err.

# shellcheck source=selftests/support/check.sh
. support/check.sh

RUN='echo >/sys/module/ksled_err/parameters/run'
REFUSE=/sys/module/ksled_err/parameters/refuse

# What BTF and DWARF both know.
VALUES='val_void()
val_int(number=-28) -ENOSPC
val_int(number=-517) -EPROBE_DEFER
val_int(number=-5000) -5000
val_int(number=7) 7
val_long(number=-5) -EIO
val_long(number=4294967291) 4294967291
val_unsigned(number=0xffffffe4) 0xffffffe4
val_s64(number=-5) -5
val_order(a=0x1, b=0x6) -5
val_pointer(pointer=ERR_PTR(-ENOMEM)) ERR_PTR(-ENOMEM)
val_pointer(pointer=NULL) NULL
val_pointer(pointer=0x1000) 0x1000
val_bool(flag=true) true
val_bool(flag=false) false
val_enum(colour=COLOUR_GREEN) COLOUR_GREEN
val_enum(colour=COLOUR_NONE) COLOUR_NONE
val_enum(colour=9) 9
val_small(small={0xffffffe4}, after=1) {0xffffffe4}
val_pair(pair={...}, after=3) {...}
val_big(before=4, big={...}, after=5) {...}
val_crooked(before=6, crooked={...}, after=?)
val_spill(a=1, b=2, c=3, d=4, e=5, pair={...}, f=6, g=?)
val_varargs(count=1, ...)'

PATHS='EAGAIN 1 handled err_handle: err_source
EBUSY 1 handled err_ignore: err_source
EDQUOT 1 escaped: err_source < err_retry
EDQUOT 1 handled err_retry: err_source
EINVAL 1 escaped: err_outside
EIO 1 escaped: err_translate
EIO 1 escaped: val_long
ENOENT 1 handled err_translate EIO: err_source
ENOMEM 1 escaped: val_pointer
ENOSPC 1 escaped: val_int
ENOSPC 2 escaped: err_source < err_to_pointer < err_from_pointer
EPIPE 1 escaped: err_source < err_tail
EPROBE_DEFER 1 escaped: val_int
ERANGE 1 escaped: err_jump_out < err_above_jump
EROFS 1 escaped: err_isra.isra.0 < err_above_clone
EXDEV 1 escaped: twin
EFAULT 1 escaped: val_constprop.constprop.0'

record()
{
	ksled record -m ksled_err "$@" -- sh -c "$RUN"
}

# One line for each call that has no child: name(arguments) result.
leaves()
{
	ksled dump --format json | jq -r '. as $all | range(1; length) | $all[. - 1:. + 1] |
		select(.[0].event == "entry" and .[1].event == "exit") |
		"\(.[0].function)(\(.[0].detail)) \(.[1].detail)" | rtrimstr(" ")'
}

paths()
{
	ksled errors --paths --format json | jq -r '.[] |
		([.errno, .count, .fate, .handled_by, .became, .perhaps_from] - [""] | join(" ")) +
		": " + (.path | sub("#.$"; ""))' | sort
}

test_dwarf()
{
	record --retval --args --types dwarf
	leaves >calls
	same "$VALUES" "$(head -n 24 calls)"
	same 'twin(flag=true) 0xffffffe4
val_constprop.constprop.0(constant=?, number=7) -EFAULT
val_isra.isra.0(number=8) 0xffffffffffffffe4
twin(error=-18) -EXDEV' "$(grep -E '^(twin|val_constprop|val_isra)' calls)"

	same "$(sort <<<"$PATHS")" "$(paths 2>log)"
	grep -q '^ksled: 0 of the .* could not be typed' log
	grep -q 'left out 3 doubtful values' log
	same "ksled_err err_source EDQUOT 2 1 1" \
	     "$(ksled errors -e EDQUOT --format csv | columns module function errno count escaped handled)"

	ksled tree >calls
	grep -Fq 'val_int(number=-28) = -ENOSPC' calls
	grep -q 'val_void()$' calls
}

# BTF, where there is any, leaves namesakes and clones to DWARF.
test_default_sources()
{
	local source=DWARF

	[[ ! -e /sys/kernel/btf/ksled_err ]] || source="BTF and DWARF"
	record --retval --args
	same "$source" "$(ksled info --format json | jq -r '.modules[0].types')"
	same "$VALUES" "$(leaves | head -n 24)"
	same "$(sort <<<"$PATHS")" "$(paths)"
}

# refusal CASE [OPTION]: the fixture's parameter "refuse" fails, after some errors of normal work.
refusal()
{
	ksled record -m ksled_err "${@:2}" -- sh -c "echo $1 >$REFUSE" && return 1
	ksled errors --format csv | columns function errno outcome rivals | sed 's/ $//' >found
}

test_both_callees_are_named()
{
	refusal both
	same 'err_check EINVAL perhaps_failed err_cleanup
err_cleanup EINVAL perhaps_failed err_check' "$(head -n 2 found | sort)"
	same 'err_source ENOPARAM none' "$(sed 1,2d found)"
}

test_a_minus_one_is_eperm_if_the_user_gets_it()
{
	refusal perm --retval
	same 'err_forbid EPERM failed
err_source ENOPARAM none' "$(<found)"

	# Only its other results show that err_before() compares.
	refusal perm
	same 'err_before EPERM perhaps_failed err_forbid
err_forbid EPERM perhaps_failed err_before' "$(head -n 2 found | sort)"
}

# val_order() is called first, and returns -5.
test_a_comparator_fires_no_error_trigger()
{
	record --trigger 'val_[op][ro]*:error' --snapshots 1 2>log
	grep -q 'val_pointer returned -ENOMEM' log
	same 0 "$(grep -c val_order log)"
}

test_hex_without_types()
{
	record --retval --types none
	leaves >calls
	grep -qx 'val_void() 0xffffffffffffffe4' calls
	grep -qx 'val_bool() 0x.*1' calls
}

test_possible_errors_without_types()
{
	record --types none
	ksled errors >found 2>log
	grep -qx 'EPIPE possibly arose in err_source, 1 time' found
	grep -Eq '^ksled: ([0-9]+) of the \1 functions called could not be typed' log
	same "err_source 1 err_source < err_tail" \
	     "$(ksled errors -e EPIPE --format csv | columns function ambiguous path)"
}

# Also in a snapshot, and from a load that is gone by the end.
test_every_trace_has_the_errors()
{
	local expected

	record --retval
	expected=$(ksled errors --paths --format csv | columns function errno count fate path outcome)
	same "$(sort <<<"$PATHS")" "$(paths)"
	for option in "" --flight; do
		record $option 2>log
		same "" "$(grep warning log)"
		same "$expected" "$(ksled errors --paths --format csv | columns function errno count fate path outcome)"
		ksled errors -e EIO | grep -q 'err_paths.c:[0-9]'
	done
	ksled tree --errno EPIPE | grep -q 'err_tail = -EPIPE'
	same "val_pointer() ERR_PTR(-ENOMEM) val_pointer() val_pointer()" "$(leaves | grep val_pointer | xargs)"

	rmmod ksled_err
	ksled record -m ksled_err -- sh -c 'modprobe ksled_err run=1 && rmmod ksled_err'
	modprobe ksled_err
	same "$(sort <<<"$PATHS")" "$(paths)"
}

test_a_load_is_typed_before_its_init()
{
	rmmod ksled_err
	ksled record -m ksled_err --retval -- modprobe ksled_err run=1
	same "$(sort <<<"$PATHS")" "$(paths)"
}

test_the_file_of_another_module_is_not_believed()
{
	record --retval --types dwarf --debuginfo "$(modinfo -n ksled_life)" 2>log
	grep -q 'no --debuginfo file has the DWARF of the loaded build of ksled_err' log
	leaves | grep -qx 'val_int() -ENOSPC'
}

modprobe ksled_err
trap 'rmmod ksled_err' EXIT
run_tests
