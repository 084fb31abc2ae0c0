# SPDX-License-Identifier: GPL-2.0
#
# Count each function's instructions from objdump's view of a module's file: first
# "-r" of the kernel's lists of sites, then "-d --no-show-raw-insn". Prints
#
#	NAME INSTRUCTIONS REWRITTEN
#
# where REWRITTEN is its number of alternatives and paravirtual calls. A .cold part,
# and functions that share a name, are added up. An entry sled is not counted.

function address(section, hex)
{
	sub(/^(0x)?0*/, "", hex)
	return section " " (hex == "" ? 0 : hex) ":"
}

/^ / {
	if (skip_entry && $2 != "endbr64") {
		skip_entry = 0
		if ((section " " $1) in entry)
			next
	}
	if ($1 in listed) {
		rewritten[name] += (section " " $1) in alternative
		# A static branch is an instruction, even while it is a nop.
		if ((section " " $1) in branch) {
			count[name]++
			next
		}
	}
	if ($2 !~ /^(nop|int3|endbr64|data16)/ && $0 !~ /\t(cs nop|xchg +%ax,%ax)/)
		count[name]++
	next
}

/^RELOCATION RECORDS/ {
	list = $4
	nth = 0
}

$2 ~ /^R_X86_64/ {
	split($3, part, "+")
	at = address(part[1], part[2])
	if (list ~ /mcount_loc/)
		entry[at] = 1
	else if (list !~ /jump_table/)
		alternative[at] = 1
	else if (nth++ % 3 == 0)
		branch[at] = 1
	listed[substr(at, length(part[1]) + 2)] = 1
}

/^Disassembly of section/ {
	section = substr($4, 1, length($4) - 1)
}

/>:$/ {
	name = substr($2, 2, length($2) - 3)
	sub(/\.cold(\.[0-9]+)?$/, "", name)
	if (section ~ /^\.init/)
		name = "(init)"
	skip_entry = 1
}

END {
	for (name in count)
		print name, count[name], rewritten[name] + 0
}
