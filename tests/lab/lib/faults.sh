# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Faults that last a moment and are then undone. The caller keeps I/O going.

client_counter() {
	nfsrdmactl status --json | jq "[.connections[] | select(.role == \"client\") | .counters.$1] | add"
}

has_connected_more_than() {
	(($(xprt_stat connect_count) > $1))
}

# history_names CAUSE-REGEX
history_names() {
	nfsrdmactl history --json | jq -e --arg cause "^($1)$" \
		'[.. | .cause? // empty | select(test($cause))] | length > 0' >/dev/null
}

fault_nfsd_restart() {
	on_server 'lab-nfsd restart'
}

# fault_partition in|out|both [SECONDS]
fault_partition() {
	drop_rdma "$1"
	sleep "${2:-3}"
	nft flush ruleset
}

fault_device() {
	lab-rdma delete
	lab-rdma add
}

fault_server_device() {
	server fault_device
}

# rxe stops the CM's queue pair for good if a message leaves from an address that is
# gone, with stock as with nfsrdma. Only a new device has a new one.
revive_connection_manager() {
	[[ $(rdma resource show qp type GSI) == *'state ERR'* ]] || return 0
	echo "soft-RoCE stopped the $LAB_ROLE's CM; adding its device again"
	fault_device
}

# remove_and_add_address ADDRESS
remove_and_add_address() {
	ip address delete "$1/24" dev eth0
	sleep 1
	ip address add "$1/24" dev eth0
	revive_connection_manager
}

fault_address() {
	remove_and_add_address "$CLIENT"
}

fault_server_address() {
	server remove_and_add_address "$SERVER"
}

# Closes each of this guest's RDMA transports with no drain, as sunrpc does on an error.
fault_disconnect() {
	local state

	for state in /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma; do
		# A writer that finds the transport locked is never woken by sunrpc.
		wait_for 60 timeout 3 sh -c "echo $SERVER >$state/dstaddr"
	done
}
