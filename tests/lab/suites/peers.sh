# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a server gives each client address: its share, its limits, and its rights.

lab quick
lab full --kernel 6.1
lab full --kernel 7
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --full --timeout 400 --reload allow allow
scenario --full --timeout 400 --reload max-connections max_connections
scenario --timeout 400 --reload secure-exports secure_exports
scenario --full --timeout 400 --reload deferred-call deferred_call
scenario --full --timeout 400 --reload back-to-stock back_to_stock

# On the debug kernel the CPU is the bottleneck, and neither the disk nor a limit.
lab full
lab full --client stock
lab full --kernel 6.1
lab full --kernel 7
scenario --timeout 400 --reload shares shares
scenario --timeout 400 --reload limits limits
scenario --timeout 400 --reload lease-v4.0 lease 4.0
scenario --timeout 400 --reload lease-v4.2 lease 4.2

lab full
scenario --reload address-header address_header

lab full --kernel debug --provider siw
scenario --timeout 400 --reload taken-ports taken_ports

# peer_field NUMBER FILTER
peer_field() {
	server nfsrdmactl status --peers --json |
		jq -e ".peers[] | select(.address == \"$(client_address "$1")\") | $2"
}

# reads DIRECTORY SIZE DEPTH SECONDS [FIO-OPTION...]
# Prints how many completed in a second.
reads() {
	fio --name=reads --filename="$1/load" --readonly --size=32m --rw=randread --bs="$2" --direct=1 \
		--ioengine=libaio --iodepth="$3" --runtime="$4" --time_based --randseed=$RANDOM \
		--clocksource=clock_gettime --output-format=json "${@:5}" | jq '.jobs[0].read.iops | round'
}

nfsd_times() {
	server nfsrdmactl status --peers --json | jq -r '.peers | sort_by(.address) | map(.counters.nfsd_us) | @sh'
}

# Prints client 2's part of nfsd's time over the next seconds, in percent.
share_of_second() {
	local one two later_one later_two

	read -r one two < <(nfsd_times)
	sleep 6
	read -r later_one later_two < <(nfsd_times)
	echo $((100 * (later_two - two) / (later_one - one + later_two - two)))
}

# assert_within ACTUAL LEAST MOST WHAT
assert_within() {
	echo "$4: $1"
	assert_ge "$1" "$2" "$4"
	assert_le "$1" "$3" "$4"
}

# Sixteen connections with 128 calls, beside one with 32.
shares() {
	add_client_addresses 2
	defer_restore_export
	server prepare_export 100
	mount_as_client 1 3 nconnect=16
	mount_as_client 2 3
	reads /mnt-1 4k 128 300 &>/dev/null &
	reads /mnt-2 4k 32 300 &>/dev/null &
	wait_for 60 json_holds '[.peers[] | select(.in_flight > 24)] | length == 2' \
		server nfsrdmactl status --peers --json
	assert_within "$(share_of_second)" 40 60 "the single connection's percentage"
	tune_server --peer "$(client_address 2)" weight=3
	assert_within "$(share_of_second)" 65 85 "its percentage with weight 3"

	# Most of each call's time is the wait for a thread.
	assert_eq "$(peer_field 1 '.counters | .latency_us > 4 * .nfsd_us')" true "whether the latency has the wait"
	pkill -KILL fio
	wait
	unmount_all
	wait_for 60 peer_field 1 '.connections == 0 and .counters.rpcs > 300' >/dev/null
}

# Calls would time out on this mount if they waited at the server for their turn.
limits() {
	local rule=(--peer "$(client_address 1)") options=nconnect=4,soft,timeo=30,retrans=0

	[[ $LAB_CLIENT == nfsrdma ]] || options=nconnect=4
	add_client_addresses 2
	on_server 'head -c 32M /dev/zero >/export-tmpfs/load'
	mount_as_client 1 3 $options /export-tmpfs
	mount_as_client 2 3 '' /export-tmpfs

	tune_server "${rule[@]}" max-rpcs=40
	assert_within "$(reads /mnt-1 4k 200 10)" 36 44 "reads a second under max-rpcs=40"
	assert_ge "$(reads /mnt-2 4k 8 2)" 100 "another client's reads a second"
	assert_ge "$(peer_field 1 .throttled_us)" 8000000 "the microseconds throttled"

	server nfsrdmactl tune --server "${rule[@]}" max-rpcs=off max-bandwidth=2m
	assert_within "$(reads /mnt-1 64k 32 10)" 29 35 "64 KiB reads a second at 2 MiB/s"
	assert_within "$(reads /mnt-1 16k 32 10)" 115 140 "16 KiB reads a second at 2 MiB/s"
	assert_within "$(fio --name=writes --filename=/mnt-1/load --size=32m --rw=write --bs=256k --direct=1 \
		--ioengine=libaio --iodepth=8 --runtime=10 --time_based --output-format=json |
		jq '.jobs[0].write.bw')" 1843 2252 "KiB written a second at 2 MiB/s"

	server nfsrdmactl tune --server "${rule[@]}" max-bandwidth=off
	assert_ge "$(reads /mnt-1 64k 8 2)" 50 "reads a second without a limit"
	assert_eq "$(xprt_stat connect_count /mnt-1)" 4 "the number of connections made"
}

# set_lease SECONDS
set_lease() {
	lab-nfsd stop
	echo "$1" >/proc/fs/nfsd/nfsv4leasetime
	lab-nfsd start
	end_grace
}

# The longest time for which the server has had no renewal, in the next 45 s.
longest_silence() {
	local end=$((SECONDS + 45))

	while ((SECONDS < end)); do
		sed -n 's/^seconds from last renew: //p' /proc/fs/nfsd/clients/*/info
		sleep 0.5
	done | sort -n | tail -n 1
}

# lease VERSION
# On NFSv4.0 a GETATTR renews nothing, so the RENEW has to get through among them.
lease() {
	local i

	defer server set_lease 90
	server set_lease 20
	nfs_mount "$1"
	exec 7>/mnt/held
	tune_server max-rpcs=4
	for ((i = 0; i < 16; i++)); do
		until [[ -e /tmp/stop ]]; do ask_server; done &
	done
	assert_le "$(server longest_silence)" 19 "the longest time without a renewal"
	assert_json '.peers[0].throttled_us > 30000000' server nfsrdmactl status --peers --json
	server nfsrdmactl tune --server max-rpcs=off
	touch /tmp/stop
	wait
	echo data >&7
	exec 7>&-
}

allow() {
	add_client_addresses 2
	mount_as_client 1 3
	mount_as_client 2 3
	tune_server --peer "$(client_address 2)" allow=yes
	tune_server --peer 198.18.1.0/24 allow=no
	wait_for 30 peer_field 1 '.connections == 0' >/dev/null
	write_and_verify 1 /mnt-1 &
	wait_for 60 history_names not-allowed
	server history_names not-allowed
	write_and_verify 1 /mnt-2
	assert_eq "$(xprt_stat connect_count /mnt-2)" 1 "the allowed client's number of connections made"

	server nfsrdmactl tune --server --peer 198.18.1.0/24 allow=yes
	wait $!
	# Each request that gets past the rule takes an id, even if it is refused later.
	assert_json '[.connections[].id] == [2, 3]' server nfsrdmactl status --json
}

max_connections() {
	add_client_addresses 1
	add_server_addresses 101
	tune_server max-connections=2
	nfs_mount 3 nolock,nconnect=2
	write_and_verify 2
	assert_fails nfs_mount 3 nolock,retry=0 "${SERVER%.*}.101:/export" /mnt-101
	history_names not-allowed
	mount_as_client 1 3 retry=0
	write_and_verify 1 /mnt-1
}

# user_claims_root written|refused
user_claims_root() {
	assert_eq "$(peer_client user-claims-root)" "ok user-claims-root $1"
}

secure_exports() {
	assert_eq "$(peer_client user-binds-reserved-port)" 'ok user-binds-reserved-port refused'
	user_claims_root written

	nfs_mount 3
	user_claims_root refused
	tune_server reserved-port=ignored
	user_claims_root written

	server nfsrdmactl tune --server reserved-port=required
	write_and_verify 1
	nfs_umount
	wait_for 60 server has_no_connections
	user_claims_root refused
}

# A call that nfsd sets aside must not come back with another call's privilege.
deferred_call() {
	tune_server reserved-port=required
	stage_peer_client user-claims-root-deferred
	defer server resume_mountd
	server stop_mountd "sunrpc:svc_defer sunrpc:svc_drop"
	echo >&"${COPROC[1]}"
	wait_for 60 server grep -qE ' svc_(defer|drop): ' "$TRACING/trace"
	server resume_mountd
	assert_eq "$(cat <&7)" 'ok user-claims-root-deferred refused'
}

# The server never hears that the connection from a reserved port has gone, as after a crash.
back_to_stock() {
	tune_server keepalive=off
	nfs_mount 3
	write_and_verify 1
	drop_rdma both
	nfs_umount
	lab-transport stock
	LAB_CLIENT=stock
	assert_json '.connections | length == 1' server nfsrdmactl status --json
	heal_network
	nfs_mount 3 retry=0
	write_and_verify 1
}

# The first shows that such requests arrive, and what docs/reliability.md says is open.
address_header() {
	assert_eq "$(peer_client user-forges-port)" 'ok user-forges-port accepted'
	assert_eq "$(peer_client user-forges-address)" 'ok user-forges-address rejected'
	server history_names not-allowed
}

# On iWARP the ports are TCP's. Some of them are taken already.
taken_ports() {
	python3 -c 'import contextlib, socket, time
held = []
for port in range(665, 793):
    with contextlib.suppress(OSError):
        held.append(socket.create_server(("", port)))
assert len(held) > 100
print(flush=True)
time.sleep(300)' >/tmp/taken &
	wait_for 60 test -s /tmp/taken
	tune_server reserved-port=required
	nfs_mount 3 nolock,nconnect=4,retry=0
	write_and_verify 4
}
