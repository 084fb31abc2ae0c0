# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Build modules away from their sources. Before 6.13, kbuild writes an external
# module's objects beside them, so it is given a tree of symbolic links instead.

# kbuild_sources PATH...: list the files, without what an earlier build left.
kbuild_sources()
{
	find "$@" \( -name '.?*' -o -samefile "$BUILD" \) -prune -o -xtype f \
		! -name '*.o' ! -name '*.ko' ! -name '*.mod' ! -name '*.mod.c' \
		! -name Module.symvers ! -name modules.order -print | sort
}

# kbuild_state TREE: describe the files that the last build in TREE has read,
# apart from the kernel's own.
kbuild_state()
(
	cd "$1" || exit
	{
		find . -type l
		find . -name '.*.o.cmd' -exec cat {} + |
			awk -v cache="$CACHE/" '/^  [^ $]/ && index($1, cache) != 1 { print $1 }'
	} | sort -u | xargs -rd '\n' stat -Lc '%n %s %y' 2>/dev/null || true
)

# kbuild KDIR TREE SOURCE "PATH..." [MAKE ARG]...: mirror each PATH of the
# directory SOURCE into TREE, and build TREE unless nothing has changed. If
# "strict" is set, a warning of objtool's fails the build.
kbuild()
{
	local kdir=$1 tree=$2 source=$3 paths=$4 files inputs file link

	shift 4
	# Without vmlinux there can be no BTF; spare a complaint for each module.
	[[ -e $kdir/vmlinux ]] || set -- "$@" CONFIG_DEBUG_INFO_BTF_MODULES=
	mkdir -p "$tree"
	# shellcheck disable=SC2086
	files=$(cd "$source" && kbuild_sources $paths)
	inputs=$(echo "$kdir $* $files"
		 stat -Lc %y "$kdir/Makefile" "$TOP"/module/sdk/{ksled.mk,kbuild/*})

	if [[ -e $tree/.state ]] &&
	   [[ $(echo "$inputs"; kbuild_state "$tree") == "$(<"$tree/.state")" ]]; then
		return
	fi

	rm -f "$tree/.state"
	find "$tree" -type l -delete
	(cd "$source" && xargs -d '\n' realpath -s <<<"$files") | while read -r file; do
		link=$tree/${file#"$source"/}
		[[ -d ${link%/*} ]] || mkdir -p "${link%/*}"
		ln -sf "$file" "$link"
	done

	# Taken first, so that a source edited during the build counts as changed.
	touch "$tree/.started"
	make -s -j "$(nproc)" -C "$kdir" M="$tree" "$@" modules 2>&1 | tee "$tree/.log" >&2
	if [[ ${strict-} ]] && grep -q 'warning: objtool:' "$tree/.log"; then
		# Or the next build would find them up to date, and say nothing.
		find "$tree" -name '*.o' -delete
		die "objtool has warned of the modules in $source"
	fi
	[[ $(find -L "$tree" -type f -newer "$tree/.started" -xtype l) ]] ||
		(echo "$inputs"; kbuild_state "$tree") >"$tree/.state"
}

# kbuild_ksled KDIR OUT [MAKE ARG]...: build OUT/ksled/module/ksled.ko.
kbuild_ksled()
{
	kbuild "$1" "$2/ksled" "$TOP" "Kbuild module uapi" "${@:3}"
}

# kbuild_tree OUT DIR: print where kbuild_extra puts DIR's modules.
kbuild_tree()
{
	echo "$1/extra/$(digest <<<"$2")"
}

# kbuild_extra KDIR OUT DIR [MAKE ARG]...: build DIR against OUT's ksled.
kbuild_extra()
{
	local symvers=$2/ksled/Module.symvers

	# -iquote finds "../header.h", which is outside the mirror. KSLED_EXPORTS
	# is read by nobody: it changes the arguments when ksled's exports change.
	kbuild "$1" "$(kbuild_tree "$2" "$3")" "$3" . KCPPFLAGS="-iquote$3" \
		KSLED_MK="$TOP/module/ksled.mk" KBUILD_EXTRA_SYMBOLS="$symvers" \
		KSLED_EXPORTS="$(digest <"$symvers")" "${@:4}"
}

# kbuild_modules TREE: print the modules that the last build in TREE made.
kbuild_modules()
{
	sed -E "s/\.k?o$/.ko/; s|^[^/]|$1/&|" "$1/modules.order"
}
