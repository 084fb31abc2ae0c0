# SPDX-License-Identifier: GPL-2.0
#
# usage: awk -f applies.awk -v kernel=NAME -v tier=test|soak|named -v share=K/N \
#	     KERNELS APPLIES PROGRAMS
#
# Share out the test programs among VMs, and print "PROGRAM...:OPTIONS" for every
# Nth VM from the Kth. Programs that were asked for by name run in either tier; say
# which are left out.

function complain(message)
{
	print "selftest: " message >"/dev/stderr"
}

function die(message)
{
	complain(message)
	failed = 1
	exit
}

function test_name(program)
{
	sub(/(_test)?(\.sh|\.c)?$/, "", program)
	return program
}

function place(program, options,	key)
{
	key = sub(/^--alone */, "", options) ? vms : "shared " options
	if (!(key in vm_of)) {
		vm_of[key] = ++vms
		vm_options[vms] = options
	}
	vm_programs[vm_of[key]] = vm_programs[vm_of[key]] program " "
}

BEGIN {
	vms = 0
	split(share, part, "/")
	if (share !~ /^[1-9][0-9]*\/[1-9][0-9]*$/ || part[1] > part[2])
		die("a share is K/N, with K from 1 to N")
}

/^[ \t]*(#|$)/		{ next }
FILENAME == ARGV[1]	{ known[$1] = $4; next }

FILENAME == ARGV[2] {
	test = test_name($1)
	rows[test] += 0
	applies = 0
	if (!split($2, kernels, ","))
		die(FILENAME ":" FNR ": no kernels")
	for (i in kernels) {
		its_tier = gsub(/^\(|\)$/, "", kernels[i]) ? "soak" : "test"
		if (kernels[i] != "all" && !(kernels[i] in known))
			die(FILENAME ":" FNR ": no kernel '" kernels[i] "'")
		if (kernels[i] == "all" && known[kernel] == "some")
			its_tier = "soak"
		if (kernels[i] == "all" || kernels[i] == kernel)
			applies += tier == its_tier || tier == "named"
	}
	$1 = $2 = ""
	sub(/^ +/, "")
	if (applies)
		row_options[test, ++rows[test]] = $0
	next
}

{
	test = test_name($1)
	if (!(test in rows) && (tier == "named" || tier == (known[kernel] == "some" ? "soak" : "test")))
		place($1, "")
	else if (!rows[test] && tier == "named")
		complain($1 " does not apply to " kernel)
	else
		for (i = 1; i <= rows[test]; i++)
			place($1, row_options[test, i])
}

END {
	if (!failed && vms && vms < part[1])
		complain("share " share " has no VM")
	if (failed || vms < part[1])
		exit 125
	for (i = part[1]; i <= vms; i += part[2])
		print vm_programs[i] ":" vm_options[i]
}
