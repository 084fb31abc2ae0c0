# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Debian's Linux source: the debug kernel is built from it, and checkpatch and
# the kselftest framework are taken from it.

SOURCE=linux-source-6.12

source_fetch()
{
	note "fetching $SOURCE"
	debian_open bookworm
	debian_unpack "$SOURCE"
	xz -dT0 <"usr/src/$SOURCE.tar.xz" |
		tar -x --no-same-owner --exclude="$SOURCE/"{arch/[a-w]\*,Documentation/devicetree} \
		    --exclude="$SOURCE/drivers/gpu/drm/amd/include"
	rm -r usr lib
}

# Print the top of the source tree, fetching it if need be.
source_get()
{
	once "$CACHE/source" source_fetch
	echo "$CACHE/source/$SOURCE"
}
