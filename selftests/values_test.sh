#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ksled record" with --value and --when, and the kernel's log, on the fixture ksled_about.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/about.sh
. support/about.sh

# values FUNCTION: those of each of its calls, on a line.
values()
{
	ksled tree -f "$1" --format json | jq -r '.[].values'
}

every_kind()
{
	local expr options=()

	for expr in offset 'file->'{flags,mode,colour,open,name,'name[1]'} \
		    'file->inode->'{label,'sizes[2]','parent -> ino'}; do
		options+=(--value "about_open:$expr")
	done
	# shellcheck disable=SC2016 # for ksled
	record 100 "$@" "${options[@]}" --value 'about_many:seventh' \
		--value "$MODULE:about_many:eighth->inode->ino" --value about_by_value:pair.second \
		--value 'about_by_value:*pair.file->name' --value 'about_lookup:$retval->ino' \
		--value 'about_get:$retval->parent->parent'

	values about_open | sed 's/file->//g; s/inode->//g' >found
	cat >expected <<-'EOF'
	offset=-5, flags=-3, mode=420, colour=ABOUT_NONE, open=true, name=plain.txt, name[1]=108, label=full, sizes[2]=-6, parent->ino=2
	offset=0, flags=3, mode=0, colour=ABOUT_GREEN, open=false, name="=1+1,\"<b>\x1b[2J\x0a\x5c", name[1]=49, label=<fault>, sizes[2]=<fault>, parent->ino=<fault>
	offset=1, flags=<fault>, mode=<fault>, colour=<fault>, open=<fault>, name=<fault>, name[1]=<fault>, label=<fault>, sizes[2]=<fault>, parent->ino=<fault>
	EOF
	diff expected found
	same "seventh=-7, eighth->inode->ino=131" "$(values about_many)"
	same "pair.second=-8, *pair.file->name=112" "$(values about_by_value)"
	same "\$retval->ino=131 \$retval->ino=<fault>" "$(values about_lookup | xargs)"
	same "\$retval->parent->parent=NULL" "$(values about_get | head -n 1)"
}

test_every_kind_by_dwarf()
{
	every_kind --types dwarf
}

# Only some kernels give the fixture BTF.
test_every_kind_by_the_best_types()
{
	every_kind --retval --under 'about_*'
}

test_every_kind_from_clang()
{
	MODULE=ksled_about_clang
	modprobe $MODULE
	every_kind --types dwarf
	rmmod $MODULE
}

# BTF has an array of arrays as one long array.
test_two_dimensions_by_dwarf()
{
	record 100 --types dwarf --value 'about_many:eighth->inode->grid[1][0]'
	same 'eighth->inode->grid[1][0]=4' "$(values about_many)"
}

test_strings_at_the_end_of_a_page()
{
	record 700 --value 'about_open:file->name'
	same "file->name=<fault>
file->name=xxx
file->name=\"$(printf 'x%.0s' {1..256})\"..." "$(values about_open)"
}

test_a_string_stays_text_in_every_view()
{
	local format

	record 100 -f about_leaf --value 'about_open:file->name'
	ksled tree | grep -F 'about_open {file->name=plain.txt}'
	ksled dump --format csv | grep -F ',value,ksled_about,about_open,'
	ksled report --by value --format csv | grep -F '"file->name=""=1+1,\""<b>\x1b[2J\x0a\x5c"""'
	for format in chrome perfetto folded flamegraph; do
		ksled export --to $format -o $format
		grep -q plain.txt $format
	done
	jq -e '.traceEvents[].args.values // empty | select(contains("<b>"))' chrome
	grep -q '<b>' flamegraph && return 1
	same 0 "$({ ksled tree; ksled dump; cat folded flamegraph chrome; } | grep -c $'\033')"
}

test_report_by_value()
{
	record 200 --value 'about_open:file->name'
	same '"a b" 1;a 1;b 2' "$(ksled report --by value --format json |
		jq -r 'map("\(.value | ltrimstr("file->name=")) \(.calls)") | sort | join(";")')"
}

# kept TEST...: the offsets of the calls of about_open() that are kept. Each has one child.
kept()
{
	record 200 --value about_open:offset "${@/#/--when=about_open:}" 2>/dev/null
	same "$(values about_open | wc -l)" "$(ksled tree --format json | jq 'map(select(.depth > 0)) | length')"
	ksled tree --format json | jq -j '.[] | select(.depth == 0) | .values | ltrimstr("offset=") + " "'
}

test_conditions()
{
	same "0 1 " "$(kept 'file->name == b')"
	same "-1 2 " "$(kept 'file->name=="a b"' 'offset < 0')"
	same "0 2 " "$(kept 'file->colour != ABOUT_RED')"
	same "-1 1 " "$(kept 'offset & 0x1')"
	same "-1 0 1 2 " "$(kept 'file->name != NULL')"
	same "" "$(kept 'file->name == NULL')"
	record 700 --when 'about_open:file->name != NULL' -f about_open
	same 3 "$(fact calls)"
	same "" "$(kept 'file->inode->parent->parent->ino >= 0')"
}

test_mistakes_are_named()
{
	refused "struct about_file has no member 'inod'; did you mean inode" --value 'about_open:file->inod'
	refused "about_open has no argument 'fil'; it has file, offset" --value about_open:fil
	refused "file is a pointer; use '->'" --value about_open:file.name
	refused "3 is outside an array of 3" --value 'about_open:file->inode->sizes[3]'
	refused "did you mean ABOUT_RED" --when 'about_open:file->colour == ABOUT_READ'
	refused "cannot hold the constant" --when 'about_open:file->flags == 4'
	refused "did you mean about_open" --value about_opne:file
	refused "must follow the expression" --when about_open:offset
}

# Before Linux 6.3 it cannot be had safely.
test_the_log_by_default()
{
	local expected='about: message 7 of xxxxxxxxxxxxxxxx, \x1b[2J
about: 12 34, bytes xx xx xx xx xx xx xx xx and more'

	[[ $(uname -r) != 6.[12].* ]] || expected=
	record 607
	ksled dump --format json | jq -r '.[] | select(.event == "log").detail | select(test("about"))' >found
	same "$expected" "$(<found)"
	[[ ! $expected ]] || ksled tree | grep -A 1 about_log | grep -F '[log about: message 7'
}

modprobe -a ksled $MODULE
run_tests
