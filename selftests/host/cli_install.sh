#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make install" into a DESTDIR, the use of what it installs, and "make uninstall".
# tools/packaging/try does the rest, in a clean root.

# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/host/tap.sh
. "$(dirname "$0")/tap.sh"

unset MAKEFLAGS MAKELEVEL
stage="$dir/a stage"
prefix=$dir/usr
kdir=$(readlink -f "$("$top/tools/vm/build")"/*/build)
release=$(cut -d '"' -f 2 "$kdir/include/generated/utsrelease.h")
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# Take the module that the VMs use, rather than build one more.
mkdir -p build/host/ksled
ln -s "${KSLED%/bin/ksled}"/{bin,lib} build
ln -s "$top"/build/vm/6.12/ksled/module/ksled.ko build
ln -s "$top"/build/vm/6.12/ksled/Module.symvers build/host/ksled

make_staged()
{
	make -s -C "$top" -o module -o tools BUILD="$dir/build" KDIR="$kdir" \
		DESTDIR="$stage" PREFIX="$prefix" "$@"
}

none()
{
	! find "$@" | grep .
}

has_man_pages()
{
	local name

	for name in "" $(cut -d ' ' -f 1 "$top/selftests/host/abi/options.txt" | uniq); do
		grep -q '^\.SH SYNOPSIS' "$prefix/share/man/man1/ksled${name:+-$name}.1" || return
	done
}

# links [--static]: a program needs nothing but what pkg-config says.
# shellcheck disable=SC2046
links()
{
	cc -o program -x c - $(pkg-config "$@" --cflags --libs ksled) ${1:+-static} <<-END &&
	#include <ksled.h>
	#include <libksled.h>
	int main(int argc, char **argv)
	{
		struct ksled_trace *trace;

		return ksled_trace_open(argv[1], &trace);
	}
	END
	LD_LIBRARY_PATH=$prefix/lib ./program "$top/selftests/host/abi/v1.data" &&
	{ [[ ${1-} ]] || objdump -T program | grep 'LIBKSLED_0.*ksled_trace_open'; }
}

builds_a_module()
{
	cp -r "$top/tools/examples/module" "$stage/lib/modules/$release/updates/ksled.symvers" . &&
	make -s -C "$kdir" M="$dir/module" KSLED=blocks CONFIG_DEBUG_INFO_BTF_MODULES= \
		KSLED_MK="$(pkg-config --variable=kbuild ksled)" \
		KBUILD_EXTRA_SYMBOLS="$dir/ksled.symvers" &&
	grep -aq depends=ksled module/ksled_tally.ko
}

has_dkms_source()
{
	local version

	version=$("$KSLED" --version)
	cd "$prefix/src/${version/ /-}" &&
	grep -x "PACKAGE_VERSION=\"${version#* }\"" dkms.conf &&
	grep "^ksled (${version#* })" "$top/tools/packaging/debian/changelog" &&
	cmp "$top/Kbuild" Kbuild && diff -r "$top/uapi" uapi &&
	diff -r -x kbuild -x ksled.mk -x LAYERS -x '*.*o' -x '.*' -x '*.mod*' -x '*.order' "$top/module" module
}

# On a machine with no apt, no libraries and no headers.
says_what_is_missing()
{
	local word

	mkdir bare
	ln -s "$(command -v pkg-config)" "$(command -v make)" bare
	! PATH=$dir/bare PKG_CONFIG_LIBDIR=/none make -j 2 -C "$top" KDIR=/none BUILD="$dir/no" \
		&>said || return
	cat said
	for word in "C compiler" "headers in /none" libdw yajl Zydis protoc-c sphinx-build; do
		grep -q "$word" said || return
	done
	! grep -E 'apt|not found|No such' said && [[ ! -e no ]]
}

terminal()
{
	tmux -S "$dir/tmux" -f /dev/null "$@"
}

# shows TEXT: wait until it is all that follows the prompt.
shows()
{
	local tries

	for ((tries = 0; tries < 400; tries++)); do
		terminal capture-pane -p | grep -Fxq ">${1:+ $1}" && return
		sleep 0.05
	done
	terminal capture-pane -p | grep .
	return 1
}

# completes TYPED RESULT: a tab turns the one into the other.
completes()
{
	shows "" && terminal send-keys "$1" Tab && shows "$2"
}

# test_shell NAME COMMAND...
test_shell()
{
	local typed result

	PATH=$prefix/bin:$PATH HOME=$dir terminal new-session -d -s "$1" -x 200 "${@:2}"
	while IFS='|' read -r typed result; do
		check "$1 completes '$typed'" completes "ksled $typed" "ksled $result"
		terminal send-keys C-u
	done <<-END
	rec|record
	record --ret|record --retval
	export --to fla|export --to flamegraph
	report --format=j|report --format=json
	report -i v1.d|report -i v1.data
	tree -i v1.data --slowest err_transl|tree -i v1.data --slowest err_translate
	diff v1.data v1.d|diff v1.data v1.data
	record --module=xfs -- sha256s|record --module=xfs -- sha256sum
	END
}

offers_every_option()
{
	local options=$top/selftests/host/abi/options.txt name

	for name in $(cut -d ' ' -f 1 "$options" | uniq); do
		"$prefix/share/ksled/candidates" "$KSLED" "$name" - |
			sed -n "/^--help\t/d; s/\t.*//; s/^--/$name &/p"
	done | sort | diff - <(cut -d ' ' -f 1,2 "$options" | sort)
}

check "make install" make_staged install
check "it keeps to DESTDIR" test ! -e "$prefix"
check "and to PREFIX, but for the module" \
	none "$stage" ! -type d ! -path "$stage$prefix/*" ! -path "$stage/lib/modules/$release/*"
check "no file names DESTDIR" none "$stage" -type f -exec grep -qF "$stage" {} \; -print
check "ksled.ko is where depmod looks" test -s "$stage/lib/modules/$release/updates/ksled.ko"

ln -s "$stage$prefix" "$prefix"
check "each command has a man page" has_man_pages
check "a program links to the library" links
check "and statically" links --static
check "a module builds with the fragment" builds_a_module
check "the DKMS source is whole" has_dkms_source
check "a bare machine is told all that it lacks" says_what_is_missing

cp "$top/selftests/host/abi/v1.data" .
echo "PS1='> '; . /usr/share/bash-completion/bash_completion" >.bashrc
echo "PS1='> '; fpath+=$prefix/share/zsh/site-functions; autoload compinit; compinit -uD" >.zshrc
check "completion offers every option" offers_every_option
test_shell bash env XDG_DATA_DIRS="$prefix/share" HOME="$dir" bash
test_shell zsh env ZDOTDIR="$dir" zsh -d
terminal kill-server

touch "$prefix/include/other.h"
check "make uninstall" make_staged uninstall
check "it removes its own files, and no other" \
	test "$(find "$stage" ! -type d)" = "$stage$prefix/include/other.h"
finish
