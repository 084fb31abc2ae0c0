# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A fresh xfs on a RAM disk, for the tests, the benchmark and the demo.

XFS_DISK=/dev/ram0
XFS_DIR=/mnt/xfs

xfs_create()
{
	modprobe -a xfs && modprobe brd rd_nr=1 rd_size=$((320 * 1024)) &&
		mkfs.xfs -q -f -K $XFS_DISK && mkdir -p $XFS_DIR
}

xfs_mount()
{
	mount -t xfs $XFS_DISK $XFS_DIR
}

xfs_destroy()
{
	! mountpoint -q $XFS_DIR || umount $XFS_DIR
	rmmod brd xfs
}
