# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A clean Debian 12 in a directory: make it, run commands in it, and boot it.

# shellcheck source=tools/vm/lib/debian.sh
. "$VM/lib/debian.sh"
# shellcheck source=tools/vm/lib/qemu.sh
. "$VM/lib/qemu.sh"

ROOT_PACKAGES=linux-image-amd64,systemd-sysv,sudo,git,xfsprogs

# Every mount is private, and every process ends with the command.
ROOT_APART=(unshare --mount --propagation private --pid --fork --kill-child)

root_bootstrap()
{
	note "making a clean Debian root; this takes a minute, once"
	{
		apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date \
			Acquire::http::Proxy Acquire::https::Proxy
		echo 'APT::Get::Assume-Yes "true"; APT::Install-Recommends "false";'
	} >apt.conf
	debian_sources bookworm >sources.list
	# shellcheck disable=SC2016 # mmdebstrap gives its hooks the root
	"${ROOT_APART[@]}" --mount-proc setpriv --bounding-set -sys_module,-sys_boot \
		mmdebstrap --quiet --mode=root --variant=minbase --include="$ROOT_PACKAGES" \
		--aptopt=apt.conf --dpkgopt=force-unsafe-io \
		--essential-hook='cd "$1" && mkdir -p etc/initramfs-tools/conf.d &&
			echo MODULES=list >etc/initramfs-tools/conf.d/small &&
			mkdir -p usr/share/initramfs-tools/modules.d &&
			printf "%s\n" virtio_pci virtio_blk ext4 >usr/share/initramfs-tools/modules.d/vm' \
		bookworm root.tar sources.list
}

# root_create DIR: with an ordinary user who may use sudo.
root_create()
{
	local cached

	# The mirror keeps the headers only of a recent kernel.
	debian_open bookworm
	cached=$CACHE/root/$(debian_apt apt-cache show --no-all-versions linux-image-amd64 |
			     grep ^Version: | cat - <(echo "$ROOT_PACKAGES") | digest)
	once "$cached" root_bootstrap

	rm -rf "$1"
	mkdir -p "$1"
	tar -xf "$cached/root.tar" --numeric-owner -C "$1"
	cp -L /etc/resolv.conf "$1/etc"
	echo clean >"$1/etc/hostname"
	echo "127.0.0.1 localhost clean $HOSTNAME" >"$1/etc/hosts"
	echo 'user ALL=(ALL) NOPASSWD: ALL' >"$1/etc/sudoers.d/user"
	root_run "$1" useradd --create-home --shell /bin/bash user

	# Until it is booted, "uname -r" must name the root's kernel and not ours.
	cat >"$1/usr/local/bin/uname" <<-'END'
	#!/bin/sh
	[ "$*" = -r ] || exec /bin/uname "$@"
	ls /lib/modules
	END
	chmod +x "$1/usr/local/bin/uname"
}

# root_run DIR COMMAND...: in a chroot that has no /sys, none of our disks, a /proc
# that is read-only, and no right to load a module, mount or make a device.
root_run()
{
	# shellcheck disable=SC2016
	"${ROOT_APART[@]}" sh -c 'mount -t proc -o ro proc "$0/proc" &&
				  mount -t devpts devpts "$0/dev/pts" && exec "$@"' "$1" \
		setpriv --bounding-set -sys_module,-sys_boot,-sys_admin,-sys_rawio,-mknod \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 \
		DEBIAN_FRONTEND=noninteractive chroot "$@" </dev/null
}

# root_boot DIR SECONDS PROGRAM: boot a copy of DIR with its own kernel, initramfs
# and systemd, and run PROGRAM. DIR.out gets its output, and DIR.console the kernel's.
# shellcheck disable=SC2154 # qemu_find sets it
root_boot()
{
	local cmdline="root=/dev/vda rw console=ttyS0 loglevel=5 oops=panic panic=-1" status=0

	cmdline+=" no_timer_check cryptomgr.notests systemd.run=$3"
	cmdline+=" systemd.run_success_action=reboot-immediate"
	cmdline+=" systemd.run_failure_action=reboot-immediate"

	rm -f "$1.img"
	mv "$1/usr/local/bin/uname" "$1.uname"
	quietly mkfs.ext4 -O ^has_journal -d "$1" "$1.img" 8G
	mv "$1.uname" "$1/usr/local/bin/uname"

	# One CPU, since several need the help of tools/vm/module.
	qemu_find
	timeout --foreground -k 5 "$2" "${qemu[@]}" -accel tcg -cpu max -m 2G \
		-nodefaults -no-user-config -display none -no-reboot \
		-kernel "$1"/boot/vmlinuz-* -initrd "$1"/boot/initrd.img-* -append "$cmdline" \
		-drive "file=${1//,/,,}.img,format=raw,if=virtio,cache=unsafe" \
		-serial "file:$1.console" -serial "file:$1.out" </dev/null || status=$?
	rm "$1.img"
	return "$status"
}
