# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Find a QEMU of 8.1 or later. In older ones, a guest that patches its own text
# crashes when its vCPUs run in parallel.

qemu_fetch()
{
	local packages

	note "fetching QEMU"
	debian_open trixie
	packages=$(debian_closure '^(lib|zlib|seabios|qemu-system-(common|data))' \
		   qemu-system-x86)
	# shellcheck disable=SC2086
	debian_unpack $packages
	debian_relocate "$PWD" usr/bin/qemu-system-x86_64
}

# Set the array "qemu" to the command that starts it.
# shellcheck disable=SC2034
qemu_find()
{
	local root=$CACHE/qemu version

	version=$(qemu-system-x86_64 --version 2>/dev/null |
		  awk 'NR == 1 { print $4 }') || true
	if printf '%s\n' 8.1 "$version" | sort -CV; then
		qemu=(qemu-system-x86_64)
		return
	fi

	once "$root" qemu_fetch
	qemu=("$root/usr/bin/qemu-system-x86_64"
	      -L "$root/usr/share/qemu" -L "$root/usr/share/seabios")
}
