# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for nfsrdmactl(8). Commands and options come from its --help.

_nfsrdmactl_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current")
}

_nfsrdmactl_ids() {
	"$1" status 2>/dev/null | grep -oE '^ *[0-9]+ '
}

# The addresses of the peers that have a connection.
_nfsrdmactl_peers() {
	"$1" status --peers 2>/dev/null | awk '$2 ~ /^[1-9]/ { print $1 }'
}

_nfsrdmactl_setting() {
	# BEGIN keys
	local client_keys=(
		memreg
		allow-unsafe
		credits
		inline
		ird
		ord
		mr-pages
		keepalive
		ack-timeout
		retry-count
		reconnect-min
		reconnect-max
		tos
		local-addrs
		remote-addrs
		poll
		readahead
	)
	local server_keys=(
		credits
		inline
		ird
		ord
		keepalive
		ack-timeout
		memory-limit
		allow
		weight
		max-rpcs
		max-bandwidth
		max-connections
		reserved-port
		shared-receives
		poll
		withhold-addrs
	)
	# END keys
	local keys=("${client_keys[@]}")

	[[ " ${COMP_WORDS[*]} " != *' --server '* ]] || keys=("${server_keys[@]}")
	case $1 in
	memreg) _nfsrdmactl_offer auto frwr inline physical ;;
	allow-unsafe | allow | shared-receives) _nfsrdmactl_offer yes no ;;
	reserved-port) _nfsrdmactl_offer auto required ignored ;;
	local-addrs) _nfsrdmactl_offer "$(ls /sys/class/net)" ;;
	'')
		if [[ " ${COMP_WORDS[*]} " == *' --reset '* ]]; then
			_nfsrdmactl_offer "${keys[@]}"
		else
			_nfsrdmactl_offer "${keys[@]/%/=}"
			compopt -o nospace 2>/dev/null
		fi
		;;
	esac
}

_nfsrdmactl() {
	local program=$1 command=${COMP_WORDS[1]} key=
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}

	COMPREPLY=()
	# Readline makes three words of KEY=VALUE.
	if [[ $current == = ]]; then
		key=$previous current=
	elif [[ $previous == = ]]; then
		key=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	if ((COMP_CWORD == 1)); then
		_nfsrdmactl_offer --help --version "$("$program" --help | grep -oE '^  [a-z]+')"
	elif [[ $current == -* ]]; then
		_nfsrdmactl_offer "$("$program" "$command" --help 2>/dev/null | grep -oP '^  (-h,)?\K--[a-z-]+')"
	elif [[ $previous == --config || $command == @(explain|bundle) ]]; then
		compopt -o default 2>/dev/null
	elif [[ $previous != --@(peer|port|count|interval) ]]; then
		case $command in
		status) _nfsrdmactl_offer "$(_nfsrdmactl_ids "$program")" ;;
		reconnect) _nfsrdmactl_offer "$(_nfsrdmactl_ids "$program")" "$(_nfsrdmactl_peers "$program")" ;;
		doctor) _nfsrdmactl_offer "$(compgen -A hostname)" "$(findmnt -rno TARGET -t nfs,nfs4)" ;;
		probe) mapfile -t COMPREPLY < <(compgen -A hostname -- "$current") ;;
		tune) _nfsrdmactl_setting "$key" ;;
		esac
	fi
	return 0
}

complete -F _nfsrdmactl nfsrdmactl
