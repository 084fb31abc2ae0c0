# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests in shell. Define functions named test_*, then call run_tests. Each
# runs in a subshell with "set -e", in a new directory, with the utilities on PATH.

# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh

PATH=$PWD:$PATH

fail()
{
	echo "line ${BASH_LINENO[-4]}: $*" >&2
	exit 1
}

# same EXPECTED ACTUAL
same()
{
	[[ $1 == "$2" ]] || fail "expected '$1', got '$2'"
}

# holds EXPRESSION: of shell arithmetic.
holds()
{
	(($1)) || fail "not true: $1"
}

# columns NAME...: print these columns of the CSV on standard input, less its header.
columns()
{
	awk -F , -v names="$*" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = split(names, name, " "); next }
		{ for (i = 1; i <= n; i++) printf "%s%s", $at[name[i]], i < n ? " " : "\n" }'
}

# reported FUNCTION COLUMN: from the report on ksled.data.
reported()
{
	ksled report --format csv | columns function "$2" | awk -v f="$1" '$1 == f { print $2 }'
}

# calls: each function of ksled.data with its number of calls, on one line.
calls()
{
	ksled report --format csv | columns function calls | sort | xargs
}

# shape OPTION...: the tree of ksled.data, as DEPTH:FUNCTION words.
shape()
{
	ksled tree --format csv "$@" | columns depth function | tr ' ' : | grep -v ':$' | xargs
}

# fact KEY...: from the information on ksled.data.
fact()
{
	ksled info --format json | jq -j --args '[.[$ARGS.positional[]]] | join(" ")' "$@"
}

run_tests()
{
	local names name dir status

	mapfile -t names < <(compgen -A function test_)
	ktap_print_header
	ktap_set_plan ${#names[@]}
	for name in "${names[@]}"; do
		dir=$(mktemp -d)
		(
			set -e
			cd "$dir"
			"$name"
		) >"$dir.log" 2>&1
		status=$?
		if ((status)); then
			sed 's/^/# /' "$dir.log"
			ktap_test_fail "${name#test_}"
		else
			grep '^# ' "$dir.log"
			ktap_test_pass "${name#test_}"
		fi
		rm -rf "$dir" "$dir.log"
	done
	ktap_finished
}
