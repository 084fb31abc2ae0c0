# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion of ksled, for bash-completion to load.

_ksled()
{
	# shellcheck disable=SC2034 # bash-completion's functions use them
	local cur prev words cword reply i
	local replaced=$2

	_init_completion -n =: || return
	mapfile -t reply < <('@DATADIR@/ksled/candidates' "${words[@]:0:cword}" "$cur")
	cur=${reply[1]-}

	case ${reply[0]-} in
	words)
		reply=("${reply[@]:2}")
		reply=("${reply[@]%%$'\t'*}")
		COMPREPLY=("${reply[@]/#/"${replaced%"$cur"}"}")
		;;
	files)
		_filedir
		;;
	users)
		mapfile -t COMPREPLY < <(compgen -u -- "$cur")
		;;
	command*)
		# Unlike ours, readline's words also end at = and :.
		for ((i = 2; i < COMP_CWORD; i++)); do
			[[ ${COMP_WORDS[i]} != -- ]] || break
		done
		_command_offset $((i + 1))
		;;
	esac
}

complete -F _ksled ksled
