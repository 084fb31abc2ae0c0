#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ksled errors" on stock modules, which have BTF and no DWARF.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/xfs.sh
. support/xfs.sh

test_enospc_on_a_full_xfs()
{
	local free

	trap xfs_destroy EXIT
	xfs_create
	xfs_mount
	free=$(stat -f -c '%a * %S' $XFS_DIR)
	fallocate -l $((free - (1 << 20))) $XFS_DIR/ballast
	ksled record -m xfs --retval -- dd if=/dev/zero of=$XFS_DIR/file bs=256k count=64 && return 1

	ksled errors -e ENOSPC --escaped | sed 's/^/# /'
	ksled errors -e ENOSPC --escaped --format csv | columns function errno count path >found
	same 1 "$(wc -l <found)"
	grep -Ex '(xfs_(mod|dec)_freecounter) ENOSPC 1 \1 < .*xfs_buffered_write_iomap_begin < .*'\
'xfs_file_buffered_write < xfs_file_write_iter' found
	# The write is tried again after a flush, so that the first error is handled.
	ksled errors -e ENOSPC --paths --format csv | columns handled_by |
		grep -x xfs_file_buffered_write
}

test_a_bridge_refuses_the_loopback()
{
	trap 'rmmod bridge stp llc' EXIT
	modprobe bridge
	busybox ip link add br0 type bridge
	ksled record -m bridge --retval --args -- busybox ip link set lo master br0 && return 1

	ksled errors | sed 's/^/# /'
	same "br_add_if EINVAL 1 br_add_if < br_add_slave" \
	     "$(ksled errors --escaped --format csv | columns function errno count path)"
	ksled dump | grep -E 'br_add_if +br=0x[0-9a-f]+, dev=0x[0-9a-f]+, extack='
}

run_tests
