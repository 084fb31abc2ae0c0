# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A fresh vfat on a RAM disk, for the soak and the benchmark. The modules are the
# stock ones, unless the guest was given those of tools/vm/rebuild-fat.

FAT_DISK=/dev/ram0
FAT_DIR=/mnt/fat

fat_create()
{
	modprobe -a vfat nls_cp437 nls_iso8859-1 && modprobe brd rd_nr=1 rd_size=$((64 * 1024)) &&
		mkfs.fat -F 32 $FAT_DISK >/dev/null && mkdir -p $FAT_DIR
}

# The kernels' default character sets differ.
fat_mount()
{
	mount -t vfat -o codepage=437,iocharset=iso8859-1,utf8=0 $FAT_DISK $FAT_DIR
}

fat_destroy()
{
	! mountpoint -q $FAT_DIR || umount $FAT_DIR
	rmmod brd vfat fat
}
