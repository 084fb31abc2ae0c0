# SPDX-License-Identifier: GPL-2.0
#
# Print the slices and instants in protoc's text of a Perfetto trace. Fail unless
# each slice has a track, a name and a partner, and each track is in time order.

function fail(why)
{
	print "line " NR ": " why >"/dev/stderr"
	failed = 1
	exit 1
}

function unquote(text,    plain)
{
	sub(/^[^"]*"/, "", text)
	sub(/"$/, "", text)
	while (match(text, /\\./)) {
		plain = plain substr(text, 1, RSTART - 1) substr(text, RSTART + 1, 1)
		text = substr(text, RSTART + 2)
	}
	return plain text
}

function take_event(track, time,    name, slice)
{
	if (!(track in tracks) || time == "" || time + 0 < latest[track])
		fail("an event has no track, or is out of order")
	latest[track] = time + 0

	if (field["type"] == "TYPE_SLICE_BEGIN") {
		name = ("name_iid" in field) ? names[field["name_iid"]] : field["name"]
		if (name == "")
			fail("a slice has no name")
		slices[++count] = tracks[track] "|" (depth[track] + 0) "|" name "|" time
		stack[track, ++depth[track]] = count
	} else if (field["type"] == "TYPE_INSTANT") {
		slices[++count] = tracks[track] "|" (depth[track] + 0) "|" field["name"] "|" time
	} else {
		if (!depth[track])
			fail("an end has no begin")
		slice = stack[track, depth[track]--]
		slices[slice] = slices[slice] "|" time
	}
}

$1 ~ /:$/ {
	key = substr($1, 1, length($1) - 1)
	sub(/^(thread|process)_name$/, "name", key)
	field[key] = $2 ~ /^"/ ? unquote($0) : $2
}

/^}/ {
	if ("parent_uuid" in field && !(field["parent_uuid"] in tracks))
		fail("a track has no parent")
	if ("uuid" in field)
		tracks[field["uuid"]] = field["name"]
	else if ("iid" in field)
		names[field["iid"]] = field["name"]
	else if ("type" in field)
		take_event(field["track_uuid"], field["timestamp"])
	split("", field)
}

END {
	if (failed)
		exit 1
	for (track in depth) {
		if (depth[track])
			fail("a begin has no end")
	}
	for (i = 1; i <= count; i++)
		print slices[i]
}
