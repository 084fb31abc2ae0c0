# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Put a kernel of tools/vm/kernels into the cache. Its directory there holds:
#
#	image		the bzImage, which picks its own address if it has KASLR
#	kdir		the tree to build modules against
#	modules		its /lib/modules/RELEASE
#	release		its "uname -r"
#	initramfs	the modules that are needed to mount the host's files

# shellcheck source=tools/vm/lib/debian.sh
. "$VM/lib/debian.sh"
# shellcheck source=tools/vm/lib/source.sh
. "$VM/lib/source.sh"

kernel_names()
{
	table "$VM/kernels" | cut -f 1
}

toolchain_fetch()
{
	local packages

	note "fetching $1's toolchain"
	debian_open "$1"
	packages=$(debian_closure '^(lib|zlib|gcc|cpp|binutils)' gcc binutils pahole)
	# shellcheck disable=SC2086
	debian_unpack $packages
	debian_relocate "$PWD" usr/bin usr/libexec/gcc
}

# The build tools of a kernel from a newer suite need that suite's C library, and
# its modules that suite's compiler. Make kdir use both, whoever calls it.
kernel_adopt_toolchain()
{
	local toolchain=$CACHE/toolchain/$1

	once "$toolchain" toolchain_fetch "$1"
	debian_relocate "$toolchain" usr/lib/linux-kbuild-*
	sed -i "1i export PATH := $toolchain/usr/bin:\$(PATH)" kdir/Makefile
}

# The guest's root comes by 9P, which Debian's cloud flavour leaves out.
kernel_add_9p()
{
	local source

	source=$(source_get)
	mkdir -p 9p modules/kernel/9p
	cp -r "$source/net/9p" 9p/net
	cp -r "$source/fs/9p" 9p/fs
	echo "obj-m := net/ fs/" >9p/Kbuild
	quietly make -s -j "$(nproc)" -C kdir/ M="$PWD/9p" CONFIG_DEBUG_INFO_BTF_MODULES= \
		CONFIG_{NET_9P,NET_9P_VIRTIO,9P_FS}=m modules
	strip -g 9p/*/*.ko
	mv 9p/*/*.ko modules/kernel/9p
	rm -r 9p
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
	ln -s "$(find . -type f -name 'vmlinuz*')" image
	sed -i "s|/usr/src/|$PWD&|g" kdir/Makefile
	[[ $suite == bookworm ]] || kernel_adopt_toolchain "$suite"

	# Unpacked once, they cost neither depmod nor the emulated CPU any time.
	find modules/ -name '*.ko.xz' -print0 | xargs -0r -n 200 -P "$(nproc)" xz -d
	grep -q '^CONFIG_9P_FS=' kdir/.config || kernel_add_9p
}

# kernel_options FLAVOUR: print the settings of a kernel that is built here.
kernel_options()
{
	grep -hE '^(# )?CONFIG_' "$VM"/configs/{base.config,"${1%:*}"}
}

kernel_build()
{
	local flavour=$1 llvm='' source refused make
	# Checking code that is never handed ksled's memory would only slow the build
	# and the guest. This goes in the environment, where makefiles can override it.
	# shellcheck disable=SC2016
	local check='$(if $(filter block% crypto% drivers% fs% mm% net% security%,$(obj)),n)'

	source=$(source_get)
	if [[ $flavour == *:* ]]; then
		llvm=LLVM=-${flavour#*:}
		"$VM/deps" {clang,llvm,lld}-"${flavour#*:}"
	fi
	kernel_options "$flavour" >options
	! grep -q BUILTIN_MODULE_RANGES options || "$VM/deps" gawk
	make=(env {KASAN,UBSAN}_SANITIZE="$check" ${llvm:+"$llvm"}
	      make -s -j "$(nproc)" -C "$source" O="$PWD/kdir")
	# So would checking the checkers, which run at each lock and each allocation.
	make+=({KASAN,UBSAN}_SANITIZE_{unwind_frame,stacktrace,lockdep,stackdepot}.o=n)

	quietly "${make[@]}" KCONFIG_ALLCONFIG="$PWD/options" allnoconfig
	if refused=$(grep -v '^#' options | grep -vxFf kdir/.config); then
		die "the kernel's configuration lacks:" "$refused"
	fi
	quietly "${make[@]}" bzImage modules
	quietly "${make[@]}" INSTALL_MOD_PATH="$PWD" modules_install

	# Modules must be built by the same compiler, whoever asks for them.
	[[ ! $llvm ]] || sed -i "1i export $llvm" kdir/Makefile
	cp kdir/include/config/kernel.release release
	ln -s "lib/modules/$(<release)" modules
	ln -s kdir/arch/x86/boot/bzImage image
	find kdir -name '*.o' ! -path 'kdir/scripts/*' ! -path 'kdir/tools/*' -delete
	rm -f kdir/.tmp_vmlinux*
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
	local name=$1 suite=$2 flavour=$3

	if [[ $flavour == *.config* ]]; then
		note "building kernel $name; this takes some minutes, once"
		kernel_build "$flavour"
	else
		note "fetching kernel $name"
		kernel_unpack_stock "$suite" "$flavour"
	fi
	depmod -b "$PWD" "$(<release)"
	kernel_pack_initramfs
}

# kernel_get NAME: print the kernel's directory, making it if need be.
kernel_get()
{
	local name suite flavour dir

	read -r name suite flavour _ < <(table "$VM/kernels" | awk -v name="$1" '$1 "" == name') ||
		die "unknown kernel '$1'; choose from: $(kernel_names | xargs)"

	if [[ $flavour == *.config* ]]; then
		dir=$CACHE/kernel/$name-$(kernel_options "$flavour" | digest)
	else
		dir=$CACHE/kernel/$name-$suite-$flavour
	fi
	once "$dir" kernel_create "$name" "$suite" "$flavour"
	echo "$dir"
}
