# SPDX-License-Identifier: GPL-2.0
#
# Count the results in one or more TAP streams, name the failures, and end with
# "N passed, N failed". A skip and a broken or missing plan are failures.
#
#	-v status=N	the exit status of what wrote the streams
#	-v nested=1	each result sums up the TAP before it, quoted with "# ",
#			as run_kselftest.sh writes it; count those cases instead

function fail(what)
{
	print "FAILED: " what
	failed++
}

function is_pass(line)
{
	return line ~ /^ok/ && toupper(line) !~ /# *SKIP/
}

function count(line, where)
{
	if (is_pass(line))
		passed++
	else
		fail(where line)
}

function end_program(verdict,	before, i)
{
	before = failed
	for (i = 0; i < cases; i++)
		count(results[i], program ": ")

	if (failed == before && !is_pass(verdict))
		fail(verdict)
	else if (!case_plan)
		fail(program ": no plan")
	else if (case_plan != cases)
		fail(program ": planned " case_plan " cases, ran " cases + 0)
	cases = case_plan = 0
}

nested && /^# selftests: / {
	if (program != "")
		end_program("not ok " program ": no verdict")
	program = $NF
}

nested && /^# 1\.\.[0-9]+/	{ case_plan += substr($2, 4) }
nested && /^# (not )?ok [0-9]/	{ results[cases++] = substr($0, 3) }

/^1\.\.[0-9]+/			{ plan += substr($1, 4) }

/^(not )?ok( |$)/ {
	ran++
	if (nested)
		end_program($0)
	else
		count($0, "")
	program = ""
}

END {
	if (program != "")
		end_program("not ok " program ": no verdict")
	else if (!plan)
		fail("no plan")
	else if (plan != ran)
		fail("planned " plan " tests, ran " ran + 0)

	if (status && (nested || !failed))
		fail("exit status " status)

	printf "%d passed, %d failed\n", passed, failed
	exit failed != 0
}
