# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Paths, messages, locks and the cache: what every script in tools/vm needs.

set -euo pipefail
shopt -s inherit_errexit nullglob

VM=$(readlink -f "${BASH_SOURCE[0]%/*}/..")
TOP=${VM%/tools/vm}
BUILD=$TOP/build
CACHE=$(readlink -m "${XDG_CACHE_HOME:-$HOME/.cache}/ksled")
DEFAULT_KERNEL=6.12

# depmod and modprobe are not on an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin
# The flags and the jobserver of a calling make are not meant for our builds.
unset MAKEFLAGS MAKELEVEL MFLAGS

note()
{
	echo "${0##*/}: $*" >&2
}

# Like env(1) and timeout(1), keep a status apart for our own failures.
die()
{
	note "$@"
	exit 125
}

# table FILE: print FILE without comments and blank lines.
table()
{
	sed -E '/^[[:space:]]*(#|$)/d' "$1"
}

# Print a short hash of standard input.
digest()
{
	sha256sum | cut -c 1-12
}

# quietly COMMAND...: show COMMAND's output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1 </dev/null) && return
	echo "$output" >&2
	return 1
}

# lock FILE: hold FILE's lock until this (sub)shell exits.
lock()
{
	local fd

	mkdir -p "${1%/*}"
	exec {fd}>"$1"
	flock "$fd"
}

# once DIR COMMAND...: unless DIR is complete, run COMMAND in an empty DIR.
#
# What COMMAND makes may hold its own path, so it cannot be renamed into place.
# A stamp written last marks it complete; a DIR without one is started afresh.
once()
(
	local dir=$1

	shift
	[[ ! -e $dir/.complete ]] || exit 0
	lock "$dir.lock"
	[[ ! -e $dir/.complete ]] || exit 0

	umask 022
	rm -rf "$dir"
	mkdir "$dir"
	cd "$dir"
	"$@" >&2 </dev/null
	touch "$dir/.complete"
)

# Build the library and the command.
build_tools()
(
	lock "$BUILD/tools.lock"
	for dir in lib ksled; do
		make -s -j "$(nproc)" -C "$TOP/tools/$dir" O="$BUILD" >&2 || exit
	done
)

# Build the kselftests and their utilities.
build_tests()
(
	local linux

	linux=$("$VM/source") || exit
	build_tools || exit
	lock "$BUILD/selftests.lock"
	make -s -j "$(nproc)" -C "$TOP/selftests" O="$BUILD" LINUX="$linux" install-tree >&2
)
