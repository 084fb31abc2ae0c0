#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The check of layers in "make lint", on made-up trees.

# shellcheck source=selftests/host/tap.sh
. "$(dirname "$0")/tap.sh"

# finds FAULT [FILE:HEADER]...: a sound tree, with those includes added, has only that fault.
# shellcheck disable=SC2317 # called by check
finds()
{
	local include said

	rm -rf t
	mkdir -p t/{high,arch/low,stray}
	printf '%s\n' '# Top first.' high arch/low >t/LAYERS
	touch t/high/{a,b,c}.h t/{arch/low,stray}/d.h
	for include in high/a.c:{high/a.h,high/b.h,arch/low/d.h} high/b.c:high/{a,c}.h "${@:2}"; do
		echo "#include \"${include#*:}\"" >>"t/${include%:*}"
	done
	if said=$("$top/tools/lint/layers.py" t 2>&1); then
		said+=none
	fi
	diff <(echo "$1") <(echo "$said")
}

check "includes may go down, and two units may use each other" finds none
check "an include may not go up" \
	finds "t/arch/low/d.S:1: t/high/c.h is in a higher layer" arch/low/d.S:high/c.h
check "nor by a relative path" \
	finds "t/arch/low/d.h:1: t/high/c.h is in a higher layer" arch/low/d.h:../../high/c.h
check "three units may not form a cycle" finds "t/high: a cycle of includes: a b c" high/c.c:a.h
check "a folder must be listed" \
	finds "t/high/c.h:1: t/LAYERS does not list stray" high/c.h:stray/d.h
finish
