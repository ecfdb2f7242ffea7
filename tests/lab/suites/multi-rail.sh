# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One mount over two rails.

lab quick --rails 2
lab full --rails 2 --server stock
scenario --timeout 400 --reload cut-v4.2 cuts 4.2 1 1
scenario --timeout 400 --reload --full cut-first-v4.2 cuts 4.2 0 1
scenario --timeout 400 --reload --full cut-v3 cuts 3 1 1
scenario --timeout 400 --reload --full cut-first-v3 cuts 3 0 1
scenario --timeout 400 --reload --full device-deleted device_deleted
scenario --reload --full dead-at-mount dead_at_mount
scenario --reload --full traffic-class traffic_class

lab full --rails 2 --kernel debug
scenario --timeout 3600 --reload fifty-cuts cuts 4.2 1 50

mount_both_rails() {
	tune_both_rails
	nfs_mount "$1" nconnect=4
}

sent_on() {
	cat "/sys/class/net/eth$1/statistics/tx_bytes"
}

assert_even_load() {
	local first second

	first=$(sent_on 0) second=$(sent_on 1)
	fio_verify --direct=1 --ioengine=libaio --iodepth=4 --bs=32k --size=2m
	first=$(($(sent_on 0) - first)) second=$(($(sent_on 1) - second))
	assert_ge $((first + second)) $((2 << 20)) "the number of bytes sent"
	assert_ge $((100 * first / (first + second))) 40 "the first rail's share"
	assert_le $((100 * first / (first + second))) 60 "the first rail's share"
}

# cuts VERSION RAIL COUNT
cuts() {
	local state=up i healed

	mount_both_rails "$1"
	start_io
	wait_for 60 spread_is 2 2
	finish_io
	assert_even_load
	[[ $LAB_SERVER != stock ]] || state=unverified
	assert_json ".connections[0].paths | map(.state) == [\"up\", \"$state\"]" nfsrdmactl status --json

	for ((i = 0; i < $3; i++)); do
		start_io
		drop_rdma both "$2"
		wait_for 60 spread_is $(($2 ? 4 : 0)) $(($2 ? 0 : 4))
		# The rail comes back under load one time in five, and otherwise at rest.
		((!(i % 5))) || finish_io
		nft flush ruleset
		healed=$(now_ms)
		wait_for 90 spread_is 2 2
		echo "the rail was back in use $(($(now_ms) - healed)) ms after it returned"
		((i % 5)) || finish_io
	done
	[[ $1 != 3 ]] || return 0
	(($2)) || await_new_backchannel
	delegation_recall
}

has_bound_again() {
	mount_stats | awk '$1 == "BIND_CONN_TO_SESSION:" && $2 { bound = 1 } END { exit !bound }'
}

# The backchannel was on the first rail. Stock finds that connection dead only by
# losing a callback on it, and only a reply can tell the client.
await_new_backchannel() {
	start_io
	if [[ $LAB_SERVER == stock ]]; then
		wait_for 60 open_with_delegation
		assert_status 124 on_server "timeout 1 sh -c 'echo >/export/$FILE'"
		exec 7<&-
	fi
	wait_for 60 has_bound_again
	finish_io
}

device_deleted() {
	mount_both_rails 4.2
	start_io
	wait_for 60 spread_is 2 2
	lab-rdma delete 1
	wait_for 60 spread_is 4 0
	await_io
	lab-rdma add 1
	wait_for 90 spread_is 2 2
	finish_io
}

dead_at_mount() {
	drop_rdma both 1
	mount_both_rails 3
	write_and_verify 8
	wait_for 60 spread_is 4 0
	assert_json '.connections[0].paths[1].state == "down"' nfsrdmactl status --json
}

packets_of_class() {
	nft list counter inet class "$1" | awk '$1 == "packets" { print $2 }'
}

traffic_class() {
	nft -f - <<-EOF
		table inet class {
			counter sent {}
			counter received {}
			chain out { type filter hook postrouting priority 0; udp dport 4791 ip dscp 26 counter name sent; }
			chain in { type filter hook input priority 0; udp dport 4791 ip dscp 26 counter name received; }
		}
	EOF
	nfsrdmactl tune --peer "$SERVER/32" tos=104
	nfs_mount 3
	write_and_verify 1
	assert_ge "$(packets_of_class sent)" 256 "the number of marked packets sent"
	assert_ge "$(packets_of_class received)" 256 "the number of marked packets received"
}
