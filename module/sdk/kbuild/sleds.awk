# SPDX-License-Identifier: GPL-2.0
#
# Replace the sleds in a compiler's assembly with the macros of sleds.S. Anything
# unexpected in a sled fails the build.
#
#	source		the C file, for messages
#	xray		whether the sleds are XRay's
#	padding		how many nops to put before each function
#	record_mcount	whether to list the calls of __fentry__

function fail(what)
{
	print source ": error: ksled.mk does not know this compiler's " what >"/dev/stderr"
	failed = 1
	exit 1
}

# Read the next line that is more than a comment or a source position.
function advance()
{
	do {
		if ((getline) <= 0)
			fail("sled at the end of the file")
	} while ($1 ~ /^#/ || $1 == ".loc")
}

function emit(line)
{
	if (place == "start" && (waiting != "" || line ~ /^(\.LBB|\t\.p2align)/))
		waiting = waiting line "\n"
	else
		print line
}

function enter_body()
{
	printf "%s", waiting
	waiting = ""
	place = "body"
}

function begin_map(section, symbol, align)
{
	if (!map)
		print "\tksled_map_begin " section ", " symbol ", " align
	map = section ", " symbol
}

function function_sled(label,    macro)
{
	advance()
	if ($1 == "retq")
		macro = "ksled_exit"
	else if ($1 == ".ascii")
		macro = place == "start" ? "ksled_entry" : "ksled_nop"
	advance()
	if (!macro || $1 != "nopw")
		fail("XRay sled: " $0)
	print "\t" macro " " label
	enter_body()
}

# The moves are read as if made at once. clang makes them in turn, and so can
# overwrite an argument before it has read it.
function event_sled(label,    from, typed)
{
	from["%rdi"] = "%rdi"
	from["%rsi"] = "%rsi"
	from["%rdx"] = "%rdx"
	typed = label ~ /typed/
	for (advance(); $1 != "callq"; advance()) {
		if ($1 == "movq" && $2 ~ /^%r/ && $2 != "%rsp,")
			from[$3] = substr($2, 1, length($2) - 1)
		else if ($1 !~ /^(\.byte|pushq|nop[lw]?)$/)
			fail("XRay event sled: " $0)
	}
	for (left = typed ? 3 : 2; left; left--) {
		advance()
		if ($1 != "popq" && $1 != "nop")
			fail("XRay event sled: " $0)
	}
	if (typed)
		print "\tksled_event " label ", " from["%rdi"] ", " from["%rsi"] ", " from["%rdx"]
	else
		print "\tksled_event " label ", $0, " from["%rdi"] ", " from["%rsi"]
}

function block_sled(op)
{
	begin_map("__ksled_blocks", "__ksled_block_map", 4)
	if (op !~ /^(call|jmp)/)
		printf "\t%s .Lksled_taken%d\n\tjmp .Lksled_past%d\n.Lksled_taken%d:\n", op, NR, NR, NR
	print "\tksled_block"
	if (op !~ /^call/)
		printf "\tjmp __x86_return_thunk\n.Lksled_past%d:\n", NR
}

# XRay aligns a sled so as to write two bytes at once, which text_poke does not need.
aligning != "" {
	if ($1 !~ /^\.Lxray_.*sled_[0-9]+:/)
		emit(aligning)
	aligning = ""
}

/-- Begin function/ { beginning = 1; place = "before" }

!beginning && $1 == ".p2align" && $2 ~ /^1,?$/ { aligning = $0; next }

# Where a function starts with a loop, clang puts the entry sled inside it. So
# the loop's head waits, to follow the sled.
xray && place == "before" && /^\.Lfunc_begin/ { print; place = "start"; next }
place == "start" && $1 == "endbr64" { print; next }
place == "start" && (/^\t[a-z]/ || /^\.Lfunc_end/) { enter_body() }

beginning && $1 == ".type" {
	beginning = 0
	if (padding)
		print "\t.fill " padding ", 1, 0x90"
}

/^\.Lxray_sled_[0-9]+:/ { function_sled(substr($1, 1, length($1) - 1)); next }

/^\.Lxray_(typed_)?event_sled_[0-9]+:/ { event_sled(substr($1, 1, length($1) - 1)); next }

# One map for the file, where clang makes one for each function.
$1 == ".section" && $2 ~ /^xray_instr_map,/ {
	begin_map("xray_instr_map", "__ksled_xray_map", 8)
	print "\t.section xray_instr_map, \"a\""
	next
}

$2 ~ /^__sanitizer_cov_trace_pc(@PLT)?$/ && $1 ~ /^(call|j)/ { block_sled($1); next }

record_mcount && $2 == "__fentry__" && $1 ~ /^call/ { print "\tksled_fentry"; next }

{ emit($0) }

END {
	if (map && !failed)
		print "\tksled_map_end " map
}
