# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Put a kernel of tools/vm/kernels into the cache. Its directory there holds:
#
#	image		what QEMU boots
#	kdir		the tree to build modules against
#	modules		its /lib/modules/RELEASE
#	release		its "uname -r"
#	initramfs	the modules that are needed to mount the host's files

# shellcheck source=tools/vm/lib/debian.sh
. "$VM/lib/debian.sh"

kernel_names()
{
	table "$VM/kernels" | cut -f 1
}

kernel_unpack_stock()
{
	local suite=$1 suffix=$2 packages release

	debian_open "$suite"
	packages=$(debian_closure '^linux-(image|binary|modules|headers|kbuild|base)-' \
		   "linux-image-$suffix" "linux-headers-$suffix")
	# shellcheck disable=SC2086
	debian_unpack $packages

	release=$(ls lib/modules)
	echo "$release" >release
	ln -s "lib/modules/$release" modules
	ln -s "usr/src/linux-headers-$release" kdir
	ln -s "$(find boot modules/ -type f -name 'vmlinuz*')" image
	sed -i "s|/usr/src/|$PWD&|g" kdir/Makefile

	# Unpacked once, they cost neither depmod nor the emulated CPU any time.
	find modules/ -name '*.ko.xz' -print0 | xargs -0r -n 200 -P "$(nproc)" xz -d
}

kernel_pack_initramfs()
{
	local module n=10

	mkdir -p early/modules
	modprobe -C /dev/null -d "$PWD" -S "$(<release)" --show-depends \
		 -a virtio_pci virtio_console 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" "early/modules/$((n++)).ko"
		done
	(cd early && find . | cpio --quiet -o -H newc) >initramfs
	rm -r early
}

kernel_create()
{
	note "fetching kernel $1"
	kernel_unpack_stock "$2" "$3"
	depmod -b "$PWD" "$(<release)"
	kernel_pack_initramfs
}

# kernel_get NAME: print the kernel's directory, making it if need be.
kernel_get()
{
	local name suite suffix dir

	read -r name suite suffix _ < <(table "$VM/kernels" | awk -v name="$1" '$1 "" == name') ||
		die "unknown kernel '$1'; choose from: $(kernel_names | xargs)"

	dir=$CACHE/kernel/$name
	once "$dir" kernel_create "$name" "$suite" "$suffix"
	echo "$dir"
}
