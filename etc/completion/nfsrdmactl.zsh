#compdef nfsrdmactl
# SPDX-License-Identifier: GPL-2.0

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
	local keys=($client_keys)

	(( ! $+opt_args[--server] )) || keys=($server_keys)
	if compset -P 'memreg='; then
		compadd auto frwr inline physical
	elif compset -P '(allow-unsafe|allow|shared-receives)='; then
		compadd yes no
	elif compset -P 'reserved-port='; then
		compadd auto required ignored
	elif compset -P 'local-addrs=(*,|)'; then
		_net_interfaces
	elif (( $+opt_args[--reset] )); then
		compadd -a keys
	else
		compadd -S = -a keys
	fi
}

_nfsrdmactl_id() {
	local lines=(${(f)"$(_call_program connections $program status 2>/dev/null)"})
	local ids=(${${${(M)lines:# #<-> *}## #}/ ##/:})

	_describe connection ids
}

_nfsrdmactl_id_or_peer() {
	local lines=(${(f)"$(_call_program peers $program status --peers 2>/dev/null)"}) expl
	local addresses=(${${(M)lines:#[^ ]## ##<1-> *}%% *})

	_nfsrdmactl_id
	_wanted peers expl peer compadd -a addresses
}

# Commands come from the program's --help, as "  name   summary".
_nfsrdmactl_command() {
	local lines=(${(f)"$(_call_program commands $program --help)"})
	local names=(${${${(M)lines:#  [a-z]*}## #}/ ##/:})

	_describe command names
}

local program=$words[1] curcontext=$curcontext state state_descr line
local json='--json[print JSON]'
local -A opt_args

_arguments -C '(- *)--help[show help]' '(- *)--version[show the version]' \
	'1: :_nfsrdmactl_command' '*:: :->arguments' && return
[[ $state == arguments ]] || return

case $words[1] in
status) _arguments $json '(1)--peers[a line for each client and server]' '(--peers)1: :_nfsrdmactl_id' ;;
reconnect) _arguments $json '1: :_nfsrdmactl_id_or_peer' ;;
tune)
	_arguments $json '--peer[only for these peers]:address or prefix:' \
		'--server[for the server]' '--save[also keep the change in a drop-in file]' \
		'--now[drain and reconnect]' '--reset[forget settings]' '--dry-run[only say what would change]' \
		'--config[read FILE, and save under FILE.d]:file:_files' '*: :_nfsrdmactl_setting'
	;;
monitor) _arguments $json '--count[stop after this many events]:count:' ;;
top)
	_arguments $json '--peers[a line for each client and server]' \
		'--interval[time between updates]:seconds:' '--count[stop after this many updates]:count:'
	;;
doctor) _arguments $json '1:server or mount point:{_hosts; compadd ${(f)"$(findmnt -rno TARGET -t nfs,nfs4)"}}' ;;
probe)
	_arguments $json '--port[try only this port]:port:(2050 20049)' \
		'--bandwidth[also measure throughput]' '1:server:_hosts'
	;;
bundle) _arguments $json '--mask[replace addresses and host names]' '1:file:_files' ;;
explain) _arguments $json '1:file:_files' ;;
upgrade) _arguments $json '--force[even if the installed modules are the loaded ones]' ;;
*) _arguments $json ;;
esac
