#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ext4 where it is built in: which functions -m finds, and that their counts are ftrace's.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/ftrace.sh
. support/ftrace.sh

MODULES=/lib/modules/$(uname -r)

# With the barrier, no callback of ext4 runs after one tracer stops and before the other does.
workload()
{
	mount -t ext4 /dev/ram0 /mnt && file_workload /mnt 40 1 && umount /mnt &&
		fixcall fix_rcu_barrier 0
}

# members: each traceable function of ext4, after the way in which it was found.
members()
{
	ksled list -m ext4 --tracepoints --format csv | columns found_by id function traceable |
		sed -n 's/ 1$//p'
}

test_counts_agree_with_ftrace()
{
	trap 'ftrace_reset; rmmod brd' EXIT
	modprobe brd rd_nr=1 rd_size=$((64 * 1024))
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0,nodiscard /dev/ram0
	members >listed

	# ftrace takes an index at once, and a name only after a search. Namesakes elsewhere go.
	awk 'NR == FNR { wanted[$3]; next }
	     $1 in wanted && NF == 1 { at[++n] = FNR; name[n] = $1; seen[$1]++ }
	     END { for (i = 1; i <= n; i++) if (seen[name[i]] == 1) print at[i], name[i] }' \
		listed "$TRACING/available_filter_functions" >indexed
	holds "$(wc -l <indexed) * 100 >= $(wc -l <listed) * 99"
	cut -d ' ' -f 1 indexed | ftrace_start

	ksled record -m ext4 --tracepoints -- bash -c "$(declare -f workload); workload"
	ftrace_counts '[^]]$' >expected
	ksled_counts | join - <(cut -d ' ' -f 2 indexed | sort) >counted
	holds "$(wc -l <counted) > 200"
	diff expected counted

	same "0 0 0 0" "$(fact lost gaps cut anomalies)"
	same ext4 "$(ksled report --format csv | columns module | sort -u)"
	same "ext4 $(cut -d ' ' -f 1 listed | uniq)" \
	     "$(ksled info --format json | jq -r '.modules[] | .name + " " + .found_by')"
	echo "# $(fact calls) calls of $(wc -l <counted) functions, of $(wc -l <listed)"
}

# hidden FILE...: the members, while each FILE is empty.
hidden()
{
	# shellcheck disable=SC2016
	unshare -m bash -ec "$(declare -f members columns)"'
		for file; do [[ ! -e $file ]] || mount --bind /dev/null "$file"; done; members' bash "$@"
}

# differ A B: how many of the functions in A are not in B.
differ()
{
	comm -23 <(cut -d ' ' -f 2- "$1" | sort) <(cut -d ' ' -f 2- "$2" | sort) | tee -a strays | wc -l
}

# Only a kernel that is built here has the exact ways.
test_each_way_finds_the_same()
{
	local missed extra

	hidden "$MODULES"/{modules.builtin.ranges,build/vmlinux} >symbols
	same symbols "$(cut -d ' ' -f 1 symbols | uniq)"
	grep -q ' ext4_sync_file$' symbols
	grep -q ' mpage_prepare_extent_to_map$' symbols
	same "" "$(grep -E ' (jbd2_journal_start|mb_cache_create|vfs_fsync)$' symbols)"
	[[ -e $MODULES/modules.builtin.ranges ]] || return 0

	members >ranges
	hidden "$MODULES/modules.builtin.ranges" >debuginfo
	same "ranges debuginfo" "$(cut -d ' ' -f 1 ranges debuginfo | uniq | xargs)"
	same "0 0" "$(differ ranges debuginfo) $(differ debuginfo ranges)"
	missed=$(differ ranges symbols) extra=$(differ symbols ranges)
	echo "# of $(wc -l <ranges), symbols miss $missed and add $extra: $(cut -d ' ' -f 2 strays | xargs)"
	holds "($missed + $extra) * 50 < $(wc -l <ranges)"
}

test_a_glob_takes_built_in_modules()
{
	same "ext4 ext4_sync_file" \
	     "$(ksled list -m 'ext[4]' -f '*_sync_file' --format csv | columns module function)"
	same "ksled: no function matches 'vfs_fsync_range'" \
	     "$(ksled list -m ext4 -f vfs_fsync_range 2>&1 | cut -d ';' -f 1)"
}

modprobe -a ksled ksled_fix
run_tests
