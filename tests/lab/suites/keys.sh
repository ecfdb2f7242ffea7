# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each key changes what goes on the wire, as Wireshark's decoder sees it.

lab quick
scenario --full --then check_connect connect-parameters connect_parameters
scenario --then check_inline inline inline
scenario --then check_credits credits credits

lab full
lab full --kernel 6.1
scenario --then check_memreg memreg memreg
scenario --then check_mr_pages mr-pages mr_pages
scenario --then check_keepalive keepalive keepalive
scenario --then check_ack_timeout ack-timeout ack_timeout
scenario --then check_reconnect --reload reconnect-delays reconnect_delays
scenario --then check_addresses addresses addresses
scenario memory-limit memory_limit

# One mount that writes a block of the given size.
write_block() {
	nfs_mount 3 nolock
	dd if=/dev/zero of=/mnt/block bs="$1" count="${2:-1}" oflag=direct status=none
	nfs_umount
}

# The RDMA Read requests that have data to fetch.
READS='infiniband.bth.opcode == 12 && infiniband.reth.dmalen > 0'

connect_parameters() {
	tune_client ird=9 ord=4 retry-count=3 tos=104
	tune_server ird=2 ord=5
	record tuned write_block 1k
}

check_connect() {
	assert_eq "$(fields tuned infiniband.cm.req infiniband.cm.req.{responderres,initdepth,retrcount} |
		sort -u)" '0x09 0x04 0x03' "the client's ird, ord and retry count"
	assert_eq "$(fields tuned infiniband.cm.rep infiniband.cm.rep.{respres,initdepth} | sort -u)" \
		'0x02 0x05' "the server's ird and ord"
	assert_eq "$(fields tuned rpcordma ip.dsfield.dscp | sort -u)" 26 "the DSCP of calls and replies"
}

inline() {
	tune_client inline=48k
	record large write_block 32k
	tune_server inline=8k
	record server-small write_block 16k
	server nfsrdmactl tune --server --reset
	nfsrdmactl tune inline=8k
	record client-small write_block 16k
}

check_inline() {
	assert_eq "$(fields large "$READS" infiniband.reth.dmalen)" '' "the Reads for a write that fits"
	assert_eq "$(fields server-small "$READS" infiniband.reth.dmalen)" 16384
	assert_eq "$(fields client-small "$READS" infiniband.reth.dmalen)" 16384
}

# Asks for 32 small writes at once.
write_burst() {
	dd if=/dev/zero of=/mnt/burst bs=32k count=2 oflag=direct status=none
}

# Both changes reach a connection that is open.
credits() {
	nfs_mount 3 nolock,wsize=1024
	record free write_burst
	tune_client credits=2
	record client write_burst
	nfsrdmactl tune --reset
	tune_server credits=3
	write_burst
	record server write_burst
	assert_eq "$(only_connection counters.reconnects)" 0
}

most_in_flight() {
	local near

	read -r near _ <"$SCRATCH/addresses"
	fields "$1" 'infiniband.bth.opcode in {4, 23}' ip.src infiniband.bth.psn |
		awk -v client="$near" '!seen[$0]++ { open += $1 == client ? 1 : -1 }
			open > most { most = open } END { print most + 0 }'
}

check_credits() {
	assert_ge "$(most_in_flight free)" 4 "the calls in flight by default"
	assert_eq "$(most_in_flight client)" 2 "the calls in flight with the client's limit"
	assert_eq "$(most_in_flight server)" 3 "the calls in flight with the server's limit"
}

memreg() {
	tune_client memreg=frwr
	record frwr write_block 32k 4
	nfsrdmactl tune memreg=inline
	record inline write_block 32k 4
	assert_refused 2 allow-unsafe nfsrdmactl tune memreg=physical
	nfsrdmactl tune memreg=physical allow-unsafe=yes
	record physical write_block 32k 4
	nfs_mount 3
	assert_match "$(nfsrdmactl status)" unsafe-memreg
}

check_memreg() {
	assert_eq "$(fields frwr "$READS" infiniband.reth.r_key | sort -u | wc -l)" 4 "the keys under frwr"
	assert_eq "$(fields inline "$READS" infiniband.reth.r_key)" '' "the keys in inline mode"
	assert_eq "$(fields physical "$READS" infiniband.reth.r_key | sort -u | wc -l)" 1 "the keys under physical"
}

mr_pages() {
	record whole write_block 256k
	tune_client mr-pages=32
	record halves write_block 256k
}

check_mr_pages() {
	assert_eq "$(fields whole "$READS" infiniband.reth.r_key | sort -u | wc -l)" 1
	assert_eq "$(fields halves "$READS" infiniband.reth.r_key | sort -u | wc -l)" 2
}

# await_probes [server]
await_probes() {
	local before

	before=$("$@" only_connection counters.keepalives)
	wait_for 20 json_holds ".connections | last | .counters.keepalives >= $before + 8" \
		"$@" nfsrdmactl status --json
}

# Eight probes at the default interval would take longer than await_probes waits.
keepalive() {
	nfs_mount 3 nolock
	tune_server keepalive=off
	tune_client keepalive=100ms
	record client await_probes
	nfsrdmactl tune keepalive=off
	server nfsrdmactl tune --server keepalive=100ms
	record server await_probes server
}

check_keepalive() {
	local probes='infiniband.bth.opcode == 10 && infiniband.reth.dmalen == 0'

	assert_ge "$(fields client "$probes && ip.src == CLIENT" frame.number | wc -l)" 7
	assert_eq "$(fields client "$probes && ip.src == SERVER" frame.number)" ''
	assert_ge "$(fields server "$probes && ip.src == SERVER" frame.number | wc -l)" 7
	assert_eq "$(fields server "$probes && ip.src == CLIENT" frame.number)" ''
}

lose_the_connection() {
	server drop_rdma in
	wait_for 120 json_holds '.connections[0].state != "connected"' nfsrdmactl status --json
	wait_for 120 json_holds 'all(.connections[]; .state != "connected")' server nfsrdmactl status --json
}

# The server hears nothing, so each end resends its probe until it gives up.
ack_timeout() {
	tune_client ack-timeout=1s retry-count=2 keepalive=100ms
	tune_server ack-timeout=2s keepalive=100ms
	nfs_mount 3 nolock
	record silence lose_the_connection
	heal_network
}

# The seconds between lines, in milliseconds and rising order.
gaps() {
	awk 'NR > 1 { printf "%d\n", ($1 - last) * 1000 } { last = $1 }' | sort -n
}

check_ack_timeout() {
	local end psn gaps

	for end in CLIENT:1000 SERVER:2000; do
		local probes="infiniband.bth.opcode == 10 && ip.src == ${end%:*}"

		psn=$(fields silence "$probes" infiniband.bth.psn | tail -1)
		mapfile -t gaps < <(fields silence "$probes && infiniband.bth.psn == $psn" frame.time_relative | gaps)
		assert_eq ${#gaps[@]} 2 "the resends by the ${end%:*}"
		assert_ge "${gaps[-1]}" "${end#*:}" "the wait of the ${end%:*} before a resend"
	done
}

await_attempts() {
	local failures='[.events[] | select(.type == "connect-failed") | .count] | add // 0' before

	before=$(nfsrdmactl history --json | jq "$failures")
	wait_for 120 json_holds "($failures) >= $before + $1" nfsrdmactl history --json
}

reconnect_delays() {
	nfs_mount 3 nolock
	tune_client reconnect-min=2s
	server lab-nfsd stop
	stat -f /mnt &
	await_attempts 1
	record slow await_attempts 3
	nfsrdmactl tune --reset reconnect-min reconnect-max=50ms
	record fast await_attempts 10
	server lab-nfsd start
	wait $!
}

check_reconnect() {
	local gaps

	mapfile -t gaps < <(fields slow infiniband.cm.req frame.time_relative | gaps)
	assert_ge "${gaps[0]}" 1000 "the shortest pause with reconnect-min=2s"
	mapfile -t gaps < <(fields fast infiniband.cm.req frame.time_relative | gaps)
	assert_le "${gaps[0]}" 240 "the shortest pause with reconnect-max=50ms"
}

write_on_two_connections() {
	nfs_mount 3 nolock,nconnect=2
	dd if=/dev/zero of=/mnt/block bs=512 count=8 oflag=direct status=none
	assert_match "$(nfsrdmactl status)" "^$SERVER:2050 +${SERVER%.*}.102 +${SERVER%.*}.101 +up +1$"
	nfs_umount
}

addresses() {
	local net=${SERVER%.*}

	add_server_addresses 101
	ip address add "$net.102/24" dev eth0
	defer ip address delete "$net.102/24" dev eth0
	tune_client --peer "$SERVER" "local-addrs=$net.102" "remote-addrs=$net.101"
	record paths write_on_two_connections
}

check_addresses() {
	local far

	read -r _ far <"$SCRATCH/addresses"
	assert_eq "$(fields paths 'nfs.procedure_v3 == 7 && rpc.msgtyp == 0' ip.src ip.dst | sort -u | xargs)" \
		"${far%.*}.102 $far ${far%.*}.102 ${far%.*}.101" "the paths that writes took"
}

server_memory() {
	server nfsrdmactl status --json | jq '[.connections[].memory_bytes] | add'
}

# Receive buffers are what a server's connection grows by, unless it shares a pool's.
memory_limit() {
	local limit=$((2 << 20))

	tune_client inline=64k
	tune_server memory-limit=$limit shared-receives=no
	nfs_mount 3 nolock,wsize=32768
	fio_verify --direct=1 --bs=4m --size=8m
	assert_le "$(server_memory)" $limit "the server's memory"

	server nfsrdmactl tune --server --reset memory-limit
	fio_verify --direct=1 --bs=4m --size=8m
	assert_ge "$(server_memory)" $((limit + 1)) "the server's memory without the limit"
}
