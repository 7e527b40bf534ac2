# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bash completion for pmuctl. Commands, options and events all come from pmuctl itself.

_pmuctl_commands() {
	"$@" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\)  .*/\1/p'
}

_pmuctl_options() {
	"$@" --help 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]\+\).*/\2/p'
}

_pmuctl() {
	local program=${1/#\~/$HOME} word=$2 previous=$3 head='' choices='' command=() i

	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
			return
		fi
	done
	# A command may have commands of its own.
	for ((i = 1; i < COMP_CWORD; i++)); do
		_pmuctl_commands "$program" "${command[@]}" | grep -qxFe "${COMP_WORDS[i]}" || break
		command+=("${COMP_WORDS[i]}")
	done

	if [[ $previous == -e || $previous == --event ]]; then
		[[ $word == *,* ]] && head=${word%,*},
		choices=$("$program" list --raw-dump 2>/dev/null)
	elif [[ $word == -* ]]; then
		choices=$(_pmuctl_options "$program" "${command[@]}")
	elif ((i == COMP_CWORD)); then
		choices=$(_pmuctl_commands "$program" "${command[@]}")
	fi
	mapfile -t COMPREPLY < <(compgen -P "$head" -W "$choices" -- "${word#"$head"}")
}

complete -o default -F _pmuctl pmuctl
