# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What nfsrdmactl and nfs-utils show of real connections.

lab quick
lab full --kernel 6.1
lab full --kernel debug --provider siw
scenario both-ends both_ends
scenario events events
scenario unprivileged unprivileged
scenario --full top top_shows_rates
scenario nfs-utils nfs_utils
scenario --full mounts-by-connection mounts_by_connection

lab full
scenario --timeout 900 --reload 256-connections many_connections

lab quick
lab full --kernel debug --provider siw
for profile in no-frwr tiny-queue few-sge one-read; do
	lab full --adapter $profile
done
scenario devices devices_predicts

both_ends() {
	local id text

	nfs_mount 4.2
	write_and_verify 1
	assert_json ".schema == 1 and (.connections | length == 1 and (.[0] |
		.role == \"client\" and .state == \"connected\" and .peer == \"$SERVER:2050\" and
		.device == \"rdma0\" and .memreg == \"frwr\" and .mounts == [\"/mnt\"] and
		.last_error == null and .memory_bytes > 0 and .limits.inline.asked == .inline_send and
		(.counters | .bytes_sent > 1048576 and .bytes_received > 1048576 and .registrations > 0 and
			.rpcs == .inline_rpcs + .chunked_rpcs and .reconnects == 0) and
		([.latency[].count] | add) > 0))" nfsrdmactl status --json
	assert_json "([.listeners[].port] | unique) == [2050, 20049] and any(.connections[];
		.role == \"server\" and .peer == \"$(only_connection local)\" and
		.counters.bytes_received > 1048576)" server nfsrdmactl status --json

	id=$(only_connection id)
	text=$(nfsrdmactl)
	assert_match "$text" "^ *$id +$SERVER:2050 +connected +rdma0 +frwr .* /mnt$"
	text+=$'\n'$(nfsrdmactl status "$id")
	assert_match "$text" '^  inline +20KiB +20KiB +policy$'
	assert_no_match "$text" $'.{81}|\e'
	assert_match "$(server nfsrdmactl status)" '^Listening on .*:2050'
	assert_match "$(server nfsrdmactl status)" '^Server memory: [0-9.]+[KM]iB of [0-9.]+MiB$'
	assert_refused 1 'no connection 99999' nfsrdmactl status 99999
}

is_monitoring() {
	nfsrdmactl tune --reset >/dev/null
	grep -q policy-changed /tmp/events
}

events() {
	local id

	nfsrdmactl monitor --json >/tmp/events &
	wait_for 60 is_monitoring
	nfs_mount 3
	id=$(only_connection id)
	nfsrdmactl reconnect "$id"
	write_and_verify 1
	assert_eq "$(only_connection counters.reconnects)" 1
	nfs_umount

	# The transport of a failed mount is gone at once, but its cause stays.
	assert_fails nfs_mount 4.2 port=2051,retry=0
	assert_json '.events | last | .type == "connect-failed" and .error.cause == "no-listener"' \
		nfsrdmactl history --json
	assert_match "$(nfsrdmactl history)" "connect-failed to $SERVER:2051 via rdma0.*: no-listener: "

	wait_for 60 grep -q connect-failed /tmp/events
	assert_json "[.[] | select(.id == $id) | .error.cause // .type][:3] ==
		[\"connected\", \"admin\", \"connected\"] and
		last.sequence - first.sequence == length - 1" jq -s . /tmp/events
}

unprivileged() {
	local id command text

	nfs_mount 3
	id=$(only_connection id)
	for command in status "status $id" tune history devices; do
		# shellcheck disable=SC2086 # a command and its argument
		text=$(as_nobody nfsrdmactl $command --json)
		assert_no_match "$text" 'ffff[0-9a-f]{12}|184467[0-9]{14}'
	done
	assert_refused 1 CAP_NET_ADMIN as_nobody nfsrdmactl tune credits=1
	assert_refused 1 CAP_NET_ADMIN as_nobody nfsrdmactl reconnect "$id"
	assert_eq "$(setting credits) $(only_connection counters.reconnects)" '128 0'
}

top_shows_traffic() {
	nfsrdmactl top --count 1 | grep -E "$SERVER:2050 +connected +[1-9][0-9]* +[0-9.]+[KM]iB +[0-9.]+[KM]iB"
}

top_shows_rates() {
	nfs_mount 3
	start_io
	wait_for 60 top_shows_traffic
	finish_io
	assert_match "$(TERM=xterm script -qec 'nfsrdmactl top --count 1' /dev/null)" $'\e\\[H.*1 connection'
	assert_match "$(TERM=xterm script -qec nfsrdmactl /dev/null)" $'\e\\[32mconnected'
	assert_no_match "$(TERM=xterm NO_COLOR=1 script -qec nfsrdmactl /dev/null)" $'\e'
}

nfs_utils() {
	local text

	nfs_mount 3
	write_and_verify 1
	text=$(mountstats --xprt /mnt)
	assert_match "$text" 'Transport protocol: rdma'
	assert_match "$text" "RPC requests: $(only_connection counters.rpcs)$"
	assert_match "$text" 'Read segments: [1-9]'
	assert_match "$(mountstats /mnt)" 'RPC requests sent, [1-9][0-9]* RPC replies received \(0 XIDs'
	text=$(nfsiostat 1 1 /mnt)
	assert_match "$text" "^$SERVER:/export mounted on /mnt"
	assert_match "$(grep -A1 ^write: <<<"$text")" ' 1024\.[0-9]+ '
}

# Two versions of NFS to one address have a connection each.
mounts_by_connection() {
	nfs_mount 3
	nfs_mount 4.2 '' "$SERVER:/export" /mnt-two
	assert_json '[.connections[].mounts] == [["/mnt"], ["/mnt-two"]]' nfsrdmactl status --json
}

all_connected() {
	local host

	# sunrpc opens each of a mount's connections when its turn first comes.
	for host in {101..116}; do
		dd if=/dev/zero of="/mnt-$host/$host" bs=512 count=32 oflag=direct status=none
	done
	json_holds '[.connections[] | select(.state == "connected")] | length == 256' nfsrdmactl status --json
}

many_connections() {
	local host requests

	on_server 'rpc.nfsd 32'
	add_server_addresses {101..116}
	tune_client credits=2 inline=1k
	for host in {101..116}; do
		nfs_mount 3 "nolock,nconnect=16,mounthost=$SERVER" "${SERVER%.*}.$host:/export-tmpfs" "/mnt-$host"
	done
	wait_for 300 all_connected

	strace -o /tmp/trace -e trace=sendmsg,sendto nfsrdmactl status >/tmp/status
	assert_eq "$(grep -cE ' connected .* /mnt-1[01][0-9]$' /tmp/status)" 256
	# For the family, the connections, the listeners and the modules' information.
	requests=$(grep -c ^send /tmp/trace)
	assert_eq "$requests" 4 "the number of netlink requests"
	assert_json '.connections | length == 256' server nfsrdmactl status --json
}

devices_predicts() {
	local real

	nfs_mount 3
	real=$(nfsrdmactl status --json | jq -c '.connections[0] | [.memreg, .sq_depth, .rq_depth, .ird]')
	assert_json ".devices[0] | .name == \"rdma0\" and
		(.ports[0] | .state == \"active\" and .link_layer == \"ethernet\" and .mtu == 4096) and
		[.memreg, (.client[.memreg] | .sq_depth, .rq_depth, .ird)] == $real" nfsrdmactl devices --json
	real=$(server nfsrdmactl status --json | jq -c '.connections | last | [.sq_depth, .rq_depth]')
	assert_json ".devices[0].server | [.sq_depth, .rq_depth] == $real" server nfsrdmactl devices --json
	assert_match "$(nfsrdmactl devices)" '^ +1 +active +ethernet +4096 .* eth0$'
}
