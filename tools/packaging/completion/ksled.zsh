#compdef ksled
# SPDX-License-Identifier: GPL-2.0

local -a reply candidates

reply=("${(@f)$('@DATADIR@/ksled/candidates' "${(@Q)words[1,CURRENT-1]}" "$PREFIX")}")

if [[ $reply[1] == command* ]]; then
	compset -n $((${reply[1]#* } + 1))
	_normal
	return
fi

compset -p $(($#PREFIX - $#reply[2]))
case $reply[1] in
words)
	candidates=("${(@)reply[3,-1]/$'\t'/:}")
	_describe ksled candidates
	;;
files)
	_files
	;;
users)
	_users
	;;
esac
