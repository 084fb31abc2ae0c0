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

# Each mount has an ENOPARAM, and each sort and search of a bitmap a -1.
test_normal_work_comes_after_a_failure()
{
	trap xfs_destroy EXIT
	xfs_create
	ksled record -m xfs --retval -- sh -c "mount -t xfs $XFS_DISK $XFS_DIR && umount $XFS_DIR &&
		mount -t xfs $XFS_DISK $XFS_DIR && mkdir -p $XFS_DIR/a/b && rmdir $XFS_DIR/a" &&
		return 1

	ksled errors --format csv | columns errno outcome >found
	same "ENOTEMPTY failed" "$(head -n 1 found)"
	grep -x 'ENOPARAM none' found
	same 0 "$(grep -c EPERM found)"
	ksled tree -f xfs_next_bit | grep -c 'xfs_next_bit = -1$'
}

# The system call succeeds, and each of nft's queries before it ends in an EINTR.
test_an_error_in_a_netlink_message_comes_first()
{
	local modules

	trap 'nft flush ruleset; modprobe -r nf_tables' EXIT
	modprobe nf_tables
	nft 'add table ip t; add chain ip t c'
	for modules in nf_tables,nfnetlink nf_tables; do
		ksled record -m $modules --retval -- \
			sh -c 'nft add rule ip t c jump nowhere || nft list ruleset'
		ksled errors | sed 's/^/# /'
		ksled errors --paths --format csv | columns errno outcome syscall path >found
		head -n 1 found | grep -Ex 'ENOENT unanswered ok .*nft_immediate_init < .*nf_tables_newrule'
		grep '^EINTR' found
	done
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
