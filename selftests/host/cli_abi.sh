#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The released interfaces are as abi/ describes them. See Documentation/interfaces.rst.

# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/host/tap.sh
. "$(dirname "$0")/tap.sh"

abi=$top/selftests/host/abi

# same_view FILE: the first line of FILE is a view of a version 1 trace, and the rest
# what that gave. Columns may have been added at the end since.
same_view()
{
	local view

	read -ra view <"$1"
	env -C "$abi" "$KSLED" "${view[@]}" --format csv >now.csv || return
	sed 1d "$1" >then.csv
	awk 'NR == FNR { old[NR] = $0; next }
	     { print index($0, old[FNR] ",") == 1 ? old[FNR] : $0 }' then.csv now.csv |
		diff then.csv -
}

check "the interfaces can be described" "$abi/describe" "${KSLED%/bin/ksled}" .
check "the ioctls' numbers and layouts" diff "$abi/uapi.txt" uapi.txt
check "the exports to other modules" diff "$abi/kernel.txt" kernel.txt
check "the library's constants" diff "$abi/libksled.txt" libksled.txt
check "the library's functions and types" abidiff --harmless "$abi/libksled.abi" libksled.abi
check "the commands' options" diff "$abi/options.txt" options.txt
check "the views' columns" diff "$abi/columns.txt" columns.txt
((!failed)) || echo '# If an interface has only grown, run "make abi".'

for file in "$abi"/v1*.csv; do
	check "a version 1 trace: $(head -n 1 "$file")" same_view "$file"
done
finish
