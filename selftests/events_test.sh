#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Values, tracepoints and the places of errors on stock xfs, against the kernel's own tracers.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/xfs.sh
. support/xfs.sh

TRACING=/sys/kernel/tracing
WORK="cd $XFS_DIR && mkdir -p d/e && echo text >'d/a file' && sync 'd/a file' && chmod 600 d/a* &&
      ln -s target d/link && fallocate -l 64K d/room && cat d/a* >/dev/null && rm -r d"

# Print ftrace's events of the workload's shell and its children, as trace-cmd does: "NAME: TEXT".
from_ftrace()
{
	trace-cmd extract -o trace.dat >/dev/null 2>&1
	trace-cmd report -i trace.dat 2>/dev/null | sed -En 's/^.*\[[0-9]+\] .* [0-9]+\.[0-9]+: //p' |
		sed -E 's/: +/: /; s/ +$//'
}

# beside_ftrace OPTION...: both tracers see the workload, and the same moments of it.
beside_ftrace()
{
	echo 0 >$TRACING/tracing_on
	: >$TRACING/trace
	ksled record -m xfs --only-command "$@" -- sh -c "echo \$\$ >$TRACING/set_event_pid &&
		echo 1 >$TRACING/tracing_on && $WORK"
	echo 0 >$TRACING/events/enable
	: >$TRACING/set_event_pid
}

test_tracepoints_agree_with_trace_cmd()
{
	echo 'xfs:*' >$TRACING/set_event
	beside_ftrace --event 'xfs:*'
	from_ftrace >expected
	ksled dump --format json |
		jq -r '.[] | select(.event == "tracepoint") | "\(.function): \(.detail)"' |
		sed -E 's/ +$//' >found
	echo "# $(wc -l <found) events of $(cut -d : -f 1 found | sort -u | wc -l) kinds"
	holds "$(wc -l <expected) > 500"
	diff expected found
	ksled tree | grep -A 1 -m 1 ' xfs_create ' | grep -E '  \[xfs:xfs_create dev .* name d'
}

# A kprobe event takes offsets, which the kernel's own types give.
offset()
{
	pahole -C "$1" /sys/kernel/btf/vmlinux |
		sed -En "s|.*[ *]$2(\[[0-9]+\])?( __attribute__.*)?; +/\* +([0-9]+) .*|\3|p" | head -n 1
}

# agree EVENT FUNCTION: the values of one are those of the other, call by call.
agree()
{
	sed -En "s/^$1: \(.*\) //p" ftrace | sed -E 's/[a-z]=//g; s/"//g' >expected
	ksled tree -f "$2" --format json | jq -r '.[].values' |
		sed -E 's/(^|, )[^=]*=/\1/g; s/,//g; s/"//g; s/<fault>/0/; s/NULL/0x0/; s/WRITE_LIFE_NOT_SET/0/' >found
	echo "# $2: $(wc -l <found) calls, such as $(tail -n 1 found)"
	[[ -s expected ]]
	diff expected found
}

test_values_agree_with_kprobe_events()
{
	local name=$(($(offset dentry d_name) + 8)) ino dentry inode device

	ino=$(offset inode i_ino)
	dentry=$(offset dentry d_parent)
	inode=$(offset file f_inode)
	device="+$(offset backing_dev_info dev)(+$(offset super_block s_bdi)(+$(offset inode i_sb)(%di)))"
	trap 'echo 0 >$TRACING/events/enable; : >$TRACING/kprobe_events' EXIT
	cat >$TRACING/kprobe_events <<-EOF
	p:k/unlink xfs_vn_unlink a=+0(+$name(%si)):string b=+$ino(%di):u64 c=+0(+$name(+$dentry(%si))):string d=+1(+$name(%si)):u8 e=%si:x64
	p:k/kinds xfs_vn_lookup a=+$((name - 4))(%si):u32 b=+$(($(offset kobject kref) + 4))($device):b1@1/32 c=+$(offset inode i_write_hint)(%di):u8
	p:k/write xfs_file_write_iter a=+$ino(+$inode(+$(offset kiocb ki_filp)(%di))):u64 b=+$(offset kiocb ki_pos)(%di):s64
	p:k/reserve xfs_trans_alloc a=%dx:u32 b=+0(%si):u32
	p:k/map xfs_bmapi_write a=\$stack2:s32 b=+0(\$stack2):s32
	r:k/inode xfs_inode_alloc a=+0(\$retval):x64
	EOF
	echo 1 >$TRACING/events/k/enable
	# shellcheck disable=SC2016 # for ksled
	beside_ftrace --value 'xfs_vn_unlink:dentry->d_name.name' --value 'xfs_vn_unlink:dir->i_ino' \
		--value 'xfs_vn_unlink:dentry->d_parent->d_name.name' \
		--value 'xfs_vn_unlink:dentry->d_name.name[1]' --value xfs_vn_unlink:dentry \
		--value 'xfs_file_*_iter:iocb->ki_filp->f_inode->i_ino' --value 'xfs_file_*_iter:iocb->ki_pos' \
		--value 'xfs_vn_lookup:dentry->d_name.len' \
		--value 'xfs_vn_lookup:dir->i_sb->s_bdi->dev->kobj.state_in_sysfs' \
		--value 'xfs_vn_lookup:dir->i_write_hint' \
		--value xfs_trans_alloc:blocks --value 'xfs_trans_alloc:resp->tr_logres' \
		--value 'xfs_bmapi_write:*nmap' --value 'xfs_inode_alloc:$retval->i_mount'
	sed -En 's/^[^#].* [0-9]+\.[0-9]+: //p' $TRACING/trace | sed -E '/^map/s/ a=[-0-9]+//' >ftrace
	agree unlink xfs_vn_unlink
	# A member of an anonymous union, a bit field and an enum.
	agree kinds xfs_vn_lookup
	agree write xfs_file_write_iter
	agree reserve xfs_trans_alloc
	agree map xfs_bmapi_write
	agree inode xfs_inode_alloc
}

test_an_event_that_is_not_there()
{
	ksled record -m xfs -f xfs_create --event xfs:xfs_craete -- touch ran 2>said && return 1
	grep "no event matches 'xfs:xfs_craete'; did you mean xfs:xfs_create" said
	[[ ! -e ran ]]
}

# xfs has no debug information here, so these are offsets.
test_ten_errors()
{
	mkdir -p $XFS_DIR/full/a
	echo text >$XFS_DIR/file
	ksled record -m xfs --trigger 'xfs_*:EHWPOISON' -- sh -c "exec 2>/dev/null; cd $XFS_DIR
		rmdir full; cat missing; fallocate -l 1T file; fallocate -c -o 1 -l 1 file
		ln -s $(printf 'x%.0s' {1..2000}) link; touch $(printf 'x%.0s' {1..256})
		dd if=/dev/zero of=file oflag=direct bs=3 count=1; chattr +c file
		xfs_io -c 'seek -d 100000' -c 'extsize 3' -c 'label -s a_label_too_long' file
		xfs_growfs -m 101 .; fstrim .; true"
	ksled errors --format json |
		jq -r '.[] | select(.escaped > 0 or .errno == "ENOENT") |
		       "# \(.errno) in \(.function) at \(.offset)"' | tee found
	echo "# $(grep -c 'at [^;]*0x[^;]*$' found) of $(wc -l <found) have a single place"
	holds "$(grep -c ' at .*0x' found) >= 10"
}

modprobe ksled
xfs_create && xfs_mount
trap xfs_destroy EXIT
echo 1 >$TRACING/options/event-fork
run_tests
