# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Many connections to one server.

lab full
scenario --timeout 400 --reload unloaded-memory unloaded_memory

lab full
lab full --kernel debug
lab full --kernel debug --provider siw
lab full --client stock --server stock
scenario --timeout 1800 --reload linear-growth linear_growth

lab full
lab full --server stock
scenario --timeout 900 --reload storm storm

lab full --cpus 1
scenario --timeout 3000 --reload two-thousand two_thousand

unloaded_memory() {
	local ours stock

	ours=$(connection_kib)
	run_deferred
	use_transports stock stock
	stock=$(connection_kib)
	echo "KiB in the client and the server: nfsrdma $ours, stock $stock"
	assert_le "${ours#* }" "${stock#* }" "the server's KiB for a connection"
}

# sunrpc closes a connection that is idle for five minutes, and a scenario may need longer.
keep_in_use() {
	local dir i

	((SECONDS >= ${NEXT_USE:-0})) || return 0
	NEXT_USE=$((SECONDS + 120))
	while read -r dir; do
		for ((i = 0; i < 16; i++)); do
			echo "$dir"
		done
	done < <(findmnt -nt nfs -o TARGET) | xargs stat -f >/dev/null
}

# add_connections COUNT HOST-NUMBER...
# Fills KIB with the cost of each connection that the mounts add.
add_connections() {
	local before began host spent=0 count=$(($1 * ($# - 1)))

	before=$(server used_kib)
	for host in "${@:2}"; do
		began=$(now_ms)
		mount_connections "$1" "$host"
		spent=$((spent + $(now_ms) - began))
		keep_in_use
	done
	KIB=$((($(server used_kib) - before) / count))
	echo "$count more connections: $((spent / count)) ms and $KIB KiB each"
}

linear_growth() {
	local first host

	# Emulated, that kernel would spend all its time on keepalives, and answer too late.
	if [[ $LAB_KERNEL == debug ]]; then
		nfsrdmactl tune keepalive=60s ack-timeout=2s
		server nfsrdmactl tune --server keepalive=60s ack-timeout=2s
	fi
	on_server 'rpc.nfsd 32'
	add_server_addresses {101..118}
	mount_connections 7 101
	add_connections 9 102 103
	first=$KIB
	add_connections 16 {104..115}
	add_connections 13 116 117 118
	assert_le $KIB $((first * 5 / 4)) "the KiB for each of the last connections"

	head -c 128k /dev/urandom >/tmp/source
	for host in {101..118}; do
		dd if=/tmp/source of="/mnt-$host/data" bs=128k oflag=direct status=none
		dd if="/mnt-$host/data" bs=128k iflag=direct status=none | cmp - /tmp/source
		rm "/mnt-$host/data"
		keep_in_use
	done
	assert_eq "$(server rdma resource show qp type RC | grep -c 'state RTS')" 256 \
		"the number of the server's queue pairs"
	[[ $LAB_SERVER != stock ]] || return 0
	assert_json '.connections | length == 256 and all(.state == "connected" and .counters.rpcs > 0)' \
		server nfsrdmactl status --json
}

# Each of the mount's 16 connections gets one inline and one chunked I/O each way.
use_connections() {
	local size

	for size in 12k 40k; do
		dd if=/tmp/source of="/mnt-$1/$1" bs=$size count=16 oflag=direct conv=notrunc status=none
		dd if="/mnt-$1/$1" bs=$size count=16 iflag=direct status=none |
			cmp -n $((16 * ${size%k} << 10)) - /tmp/source
	done
	rm "/mnt-$1/$1"
}

# add_clients FIRST LAST
# Sets TOOK, in ms for each connection.
add_clients() {
	local number began spent=0

	for ((number = $1; number <= $2; number++)); do
		began=$(now_ms)
		mount_as_client $number 3 nconnect=16 /export-tmpfs
		use_connections $number
		spent=$((spent + $(now_ms) - began))
		keep_in_use
	done
	TOOK=$((spent / 16 / ($2 - $1 + 1)))
	echo "up to $((16 * $2)) connections: $TOOK ms each, with its I/O"
}

# In the server.
show_times() {
	local TIMEFORMAT command

	for command in status 'status --json' 'status --peers'; do
		TIMEFORMAT="$command: %R s"
		# shellcheck disable=SC2086 # several words
		time nfsrdmactl $command >/dev/null
	done
	printf '[metrics]\nlisten = 9655\n' >/tmp/metrics.conf
	timeout 60 nfsrdmad --config /tmp/metrics.conf &>/dev/null &
	wait_for 30 curl -sf -o /dev/null 127.0.0.1:9655/metrics
	TIMEFORMAT='a scrape: %R s'
	time curl -sf -o /dev/null 127.0.0.1:9655/metrics
	kill $!
}

two_thousand() {
	local before first_took kib

	# The client's own memory, and two emulated CPUs' worth of keepalives, are not under test.
	nfsrdmactl tune credits=8 keepalive=10m
	# Each mount stands for a client, so it must keep to its own address.
	nfsrdmactl tune remote-addrs=none
	server nfsrdmactl tune --server keepalive=10m
	on_server 'rpc.nfsd 32'
	make_data /tmp/source 1
	add_client_addresses 125
	add_clients 1 4
	sleep 5
	before=$(server used_kib)
	add_clients 5 24
	first_took=$TOOK
	add_clients 25 105
	add_clients 106 125
	assert_le $TOOK $((2 * first_took)) "the ms for each of the last connections"
	kib=$((($(server used_kib) - before) / (2000 - 64)))
	echo "$kib KiB in the server for each connection beyond the first 64"
	assert_le $kib 128 "the server's KiB for a connection"

	assert_json '[.connections[] | select(.counters | .chunk_bytes_sent > 0 and .chunk_bytes_received > 0)]
		| length == 2000' server nfsrdmactl status --json
	server show_times
}

# 192 connections return to a server that is slower at accepting than they are at asking.
storm() {
	local event=$TRACING/events/nfsrdma/nfsrdma_cm_event dir i callers=() began attempts

	on_server 'rpc.nfsd 32'
	add_server_addresses {101..112}
	mount_connections 16 {101..112}
	on_server 'for i in {1..8}; do setsid timeout 800 sha1sum /dev/zero &>/dev/null & done'
	defer on_server 'pkill sha1sum'

	drop_rdma both
	on_server 'lab-nfsd stop'
	for dir in /mnt-1{01..12}; do
		for ((i = 0; i < 16; i++)); do
			stat -f "$dir" >/dev/null &
			callers+=($!)
		done
	done
	sleep 20
	on_server 'lab-nfsd start 32'
	trace_events nfsrdma:nfsrdma_cm_event
	echo 'event == 2' >"$event/filter" # RDMA_CM_EVENT_ROUTE_RESOLVED
	began=$(now_ms)
	heal_network
	for i in "${callers[@]}"; do
		wait "$i"
	done
	attempts=$(grep -c nfsrdma_cm_event "$TRACING/trace")
	echo "back in $(($(now_ms) - began)) ms, after $attempts attempts"
	assert_le "$attempts" 240 "the number of attempts for 192 connections"
}
