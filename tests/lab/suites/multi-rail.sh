# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One mount over two rails, and the loss of either.

lab quick --rails 2
lab full --rails 2 --server stock
lab full --rails 2 --kernel debug
scenario --timeout 400 --reload cut-v4.2 losses cut 4.2 1
scenario --timeout 400 --reload --full cut-first-v4.2 losses cut 4.2 0
scenario --timeout 400 --reload --full cut-v3 losses cut 3 1
scenario --timeout 400 --reload --full cut-first-v3 losses cut 3 0
for how in device server-device; do
	for version in 3 4.2; do
		scenario --timeout 400 --reload --full $how-v$version losses $how $version 1
		scenario --timeout 400 --reload --full $how-first-v$version losses $how $version 0
	done
done
scenario --reload --full dead-at-mount dead_at_mount
scenario --reload --full --then check_traffic_class traffic-class traffic_class

lab full --rails 2
lab full --rails 2 --kernel debug
scenario --timeout 400 --reload flapping flapping

lab full --rails 2 --kernel debug
scenario --timeout 900 --reload unlike-adapters unlike_adapters
scenario --timeout 3600 --reload fifty-cuts losses cut 4.2 1 50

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

# losses HOW VERSION RAIL [COUNT]
losses() {
	local how=$1 version=$2 rail=$3 i healed

	mount_both_rails "$version"
	start_io
	wait_for 60 spread_is 2 2
	finish_io
	assert_even_load
	paths_are "$SERVER up 2, $SERVER2 up 2"

	for ((i = 0; i < ${4:-1}; i++)); do
		start_io
		lose_rail "$how" "$rail"
		wait_for 60 has_left_rail "$rail"
		# The rail comes back under load one time in five, and otherwise at rest.
		((!(i % 5))) || finish_io
		restore_rail "$how" "$rail"
		healed=$(now_ms)
		wait_for 90 spread_is 2 2
		echo "the rail was back in use $(($(now_ms) - healed)) ms after it returned"
		((i % 5)) || finish_io
	done
	[[ $version != 3 ]] || return 0
	# The first connection has the backchannel, and so has not moved back.
	assert_json ".connections | min_by(.id).device == \"rdma$((!rail))\"" nfsrdmactl status --json
	((rail)) || await_new_backchannel "$how"
	delegation_recall
}

has_bound_again() {
	mount_stats | awk '$1 == "BIND_CONN_TO_SESSION:" && $2 { bound = 1 } END { exit !bound }'
}

# await_new_backchannel HOW
# The backchannel was on the first rail. Stock finds that it was cut only by
# losing a callback on it, and only a reply can tell the client.
await_new_backchannel() {
	start_io
	if [[ $LAB_SERVER == stock && $1 == cut ]]; then
		wait_for 60 open_with_delegation
		assert_status 124 on_server "timeout 1 sh -c 'echo >/export/$FILE'"
		exec 7<&-
	fi
	wait_for 60 has_bound_again
	finish_io
}

# The rail is whole again at once each time, so only its rest keeps connections away.
flapping() {
	local rest lost made

	mount_both_rails 3
	start_io
	wait_for 60 spread_is 2 2
	for rest in 4000 8000 16000; do
		made=$(xprt_stat connect_count)
		lost=$(now_ms)
		lose_rail device 1
		restore_rail device 1
		# Two connections leave, and come back.
		wait_for 90 has_connected_more_than $((made + 3))
		wait_for 90 spread_is 2 2
		assert_ge $(($(now_ms) - lost)) $rest "the time in ms for which the rail rested"
	done
	finish_io
}

# second_rail_provider rxe|siw
second_rail_provider() {
	modprobe siw
	lab-rdma delete 1
	LAB_PROVIDER=$1 lab-rdma add 1
}

# Soft-iWARP registers fewer pages at a time than soft-RoCE, so it needs a longer send queue.
unlike_adapters() {
	local rail

	defer both second_rail_provider rxe
	both second_rail_provider siw
	mount_both_rails 3
	start_io
	wait_for 120 spread_is 2 2
	assert_json '.connections | group_by(.device) | map(map(.sq_depth) | unique) |
		map(length) == [1, 1] and .[0] != .[1]' nfsrdmactl status --json
	for rail in 0 1; do
		lose_rail device $rail
		wait_for 120 has_left_rail $rail
		write_and_verify 4
		LAB_PROVIDER=$( ((rail)) && echo siw || echo rxe) restore_rail device $rail
		wait_for 120 spread_is 2 2
	done
	finish_io
}

dead_at_mount() {
	drop_rdma both 1
	mount_both_rails 3
	write_and_verify 8
	wait_for 60 spread_is 4 0
	wait_for 60 json_holds '.connections[0].paths[1].state == "down"' nfsrdmactl status --json
}

traffic_class() {
	nfsrdmactl tune --peer "$SERVER/32" tos=104 remote-addrs=none
	nfs_mount 3
	record marked write_and_verify 1
}

check_traffic_class() {
	local sender classes

	for sender in CLIENT SERVER; do
		classes=$(fields marked "ip.src == $sender" ip.dsfield.dscp)
		assert_ge "$(wc -l <<<"$classes")" 256 "the number of packets from the $sender"
		assert_eq "$(sort -u <<<"$classes")" 26 "the $sender's DSCP"
	done
}
