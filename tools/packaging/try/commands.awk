# SPDX-License-Identifier: GPL-2.0
#
# Turn the "$ " lines of a page, and the "> " lines that continue them, into a
# script for "bash -e". A command may fail only if the page shows it saying "error",
# or "refused".

function flush(	quoted)
{
	if (command == "")
		return
	quoted = command
	gsub(/'/, "'\\''", quoted)
	printf "printf '$ %%s\\n' '%s'\n", quoted
	printf "{ %s\n}%s\n", command, may_fail ? " || true" : ""
	command = may_fail = ""
	found = 1
}

/^ +\$ /			{ flush(); sub(/^ +\$ /, ""); command = $0; open = 1; next }
open && /^ +>( |$)/		{ sub(/^ +> ?/, ""); command = command "\n" $0; next }
				{ open = 0 }
/^[^ ]/				{ flush() }
command != "" && /: error |refused$/	{ may_fail = 1 }

END {
	flush()
	exit !found
}
