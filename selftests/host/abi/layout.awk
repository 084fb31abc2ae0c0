# SPDX-License-Identifier: GPL-2.0
#
# Turn ksled's preprocessed headers (cc -E -dD) into the statements of a C function
# that prints each constant, and the place of each field of each structure.

/^# [0-9]+ "/	{ ours = $3 ~ /ksled[^\/]*\.h"$/; next }
!ours		{ next }

/^#define KSLED_[A-Z0-9_]+\(/ || /^#define KSLED_.* "/ {
	gsub(/"/, "\\\"")
	printf "puts(\"%s\");\n", substr($0, 9)
	next
}

/^#define KSLED_[A-Z0-9_]+ [^ ]/	{ printf "CONSTANT(%s);\n", $2; next }
/^ +KSLED_[A-Z0-9_]+ *[=,]/		{ sub(/ *[=,].*/, ""); printf "CONSTANT(%s);\n", $1; next }

!fields			{ next }
/^struct [a-z_]+ \{/	{ name = $2; printf "STRUCT(%s);\n", name; next }
/^\}/			{ name = "" }

name != "" && /;/ {
	sub(/ *;.*/, "")
	gsub(/ *__attribute__\(\(.*\)\)/, "")
	$1 = $1
	field = $0
	sub(/\[.*/, "", field)
	sub(/.* /, "", field)
	printf "FIELD(%s, %s, \"%s\");\n", name, field, $0
}
