# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Unpack Debian packages into the cache. This uses apt with a state of its own,
# so it needs no privilege and leaves the machine's sources and packages alone.

# debian_mirror LABEL: print the URI that apt uses for the archive LABEL.
debian_mirror()
{
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

debian_sources()
{
	local suite=$1 mirror security
	local deb="deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	mirror=${KSLED_MIRROR:-$(debian_mirror Debian)}
	security=$(debian_mirror Debian-Security)
	[[ $mirror ]] ||
		die "apt knows no Debian mirror: run apt-get update, or set KSLED_MIRROR"

	echo "$deb $mirror $suite main"
	case $suite in
	bookworm)
		echo "$deb ${security:-${mirror%/}-security} $suite-security main"
		;;
	trixie)
		echo "$deb $mirror $suite-backports main"
		;;
	esac
}

# debian_apt apt-get|apt-cache ARG...: run it on the suite that is open.
debian_apt()
{
	"$1" -o Dir::Etc::SourceList="$debian_state/sources.list" \
	     -o Dir::Etc::SourceParts=/dev/null \
	     -o Dir::Etc::Preferences="$debian_state/preferences" \
	     -o Dir::Etc::PreferencesParts=/dev/null \
	     -o Dir::State="$debian_state" -o Dir::State::status=/dev/null \
	     -o Dir::Cache="$debian_state" -o Dir::Cache::pkgcache=pkgcache.bin \
	     -o APT::Sandbox::User="$(id -un)" -o APT::Default-Release= \
	     -o Acquire::Languages=none -o Acquire::Retries=3 "${@:2}"
}

# debian_open SUITE: make the functions below work on SUITE.
debian_open()
{
	command -v apt-get >/dev/null ||
		die "the VM's kernels are Debian packages, and fetching them needs apt"

	debian_state=$CACHE/apt/$1
	(
		lock "$debian_state.lock"
		# Mirrors drop superseded packages, so an old index is of no use.
		[[ ! $(find "$debian_state/updated" -mmin -60 2>/dev/null) ]] || exit 0

		mkdir -p "$debian_state"/{lists,archives}/partial
		debian_sources "$1" >"$debian_state/sources.list"
		printf '%s\n' "Package: src:linux src:linux-signed-amd64" \
			"Pin: release n=$1-backports" "Pin-Priority: 990" \
			>"$debian_state/preferences"
		quietly debian_apt apt-get update --error-on=any
		touch "$debian_state/updated"
	)
}

# debian_closure REGEX PACKAGE...: print each PACKAGE and what it depends on,
# following only the dependencies whose names match REGEX.
debian_closure()
{
	local regex=$1 known found

	shift
	found=$(printf '%s\n' "$@" | sort -u)
	until [[ $found == "${known-}" ]]; do
		known=$found
		# shellcheck disable=SC2086
		found=$(debian_apt apt-cache show --no-all-versions $known |
			sed -En 's/^(Pre-)?Depends: //p' | tr , '\n' |
			awk -v regex="$regex" '$1 ~ regex { print $1 }' |
			sort -u - <(echo "$known"))
	done
	echo "$found"
}

# debian_unpack PACKAGE...: unpack into the current directory, with /usr merged.
debian_unpack()
{
	local deb

	mkdir -p debs usr/lib
	ln -sfn usr/lib lib
	(cd debs && quietly debian_apt apt-get download "$@")
	for deb in debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x --keep-directory-symlink --no-same-owner \
			    --exclude=./usr/share/{doc,locale,man}
	done
	rm -r debs
}

# debian_relocate ROOT PATH...: make the programs under each PATH run on the C library
# and the other libraries unpacked in ROOT, not on the host's.
debian_relocate()
{
	local libs=$1/usr/lib/x86_64-linux-gnu file

	find "${@:2}" -type f -executable | while read -r file; do
		patchelf --print-interpreter "$file" &>/dev/null || continue
		# Unlike DT_RUNPATH, DT_RPATH also serves the libraries' own needs.
		patchelf --force-rpath --set-rpath "$libs" "$file"
		patchelf --set-interpreter "$libs/ld-linux-x86-64.so.2" "$file"
	done
}
