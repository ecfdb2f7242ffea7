# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# probe against each server, over each provider, and along each path.

lab quick
lab quick --server stock
lab full --kernel 6.1 --server stock
lab full --kernel debug --provider siw
lab full --kernel debug --provider siw --server stock
scenario every-step every_step
scenario --full failures failures
scenario --full bandwidth bandwidth
scenario --full no-long-reply no_long_reply

lab quick
scenario bad-usage bad_usage
scenario --full --reload traffic-class traffic_class

lab full
lab full --server stock
scenario --full reply-mtu-hole reply_mtu_hole
scenario --full slow-link slow_link

lab quick --rails 2
lab full --rails 2 --server stock
scenario --full --reload each-path each_path

calls_served() {
	on_server cat /proc/net/rpc/nfsd | awk '$1 == "proc3" { print $3 }'
}

every_step() {
	local before inline=65536

	[[ $LAB_SERVER != stock ]] || inline=4096
	before=$(calls_served)
	diagnose 0 nfsrdmactl probe server
	assert_report '.findings | length' 0
	assert_report '[.probes[0].steps[] | select(.passed) | .name] | join(" ")' \
		'route connect negotiate null-call sizes long-call latency long-reply'
	assert_report '.probes[0] | "\(.local) \(.device) \(.port) \(.inline_send) \(.largest_call)"' \
		"$CLIENT rdma0 2050 $inline $inline"
	assert_match "$REPORT" 'accepted on ports 2050 and 20049'
	assert_ge "$(jq '.probes[0].largest_reply' <<<"$REPORT")" 9000 "the longest reply"
	assert_no_match "$REPORT" 'not tested'
	assert_ge $(($(calls_served) - before)) 8 "the NULL calls that reached nfsd"

	assert_match "$(nfsrdmactl probe "[$SERVER6]:/export" --port 20049)" 'long-call +ok'
}

failures() {
	diagnose 1 nfsrdmactl probe "$SERVER" --port 2051
	assert_first error wrong-port
	assert_report '.probes[0].failed_step' connect

	server drop_rdma in
	diagnose 1 nfsrdmactl probe "$SERVER"
	assert_first error rdma-blocked
}

bandwidth() {
	diagnose 0 nfsrdmactl probe --bandwidth "$SERVER"
	assert_report '.probes[0] | [.to_server, .to_client] | map(.bytes_per_second > 0) | all' true
	[[ $LAB_SERVER != stock ]] || assert_report '.probes[0].to_client.lower_bound' true
	assert_match "$(nfsrdmactl probe --bandwidth "$SERVER" | tee /dev/stderr)" 'to-client +ok .*bit/s'
}

# Only our server sends a long reply to a client that it exports nothing to.
no_long_reply() {
	local skipped='long-reply to-client'

	[[ $LAB_SERVER == stock ]] || skipped=''
	on_server 'exportfs -ua && exportfs -f'
	defer on_server 'exportfs -r'
	diagnose 0 nfsrdmactl probe --bandwidth "$SERVER"
	assert_report '[.probes[0].steps[] | select(.skipped) | .name] | join(" ")' "$skipped"
	assert_report '.probes[0].to_server.bytes_per_second > 0' true
	[[ -z $skipped ]] || assert_match "$REPORT" 'not tested: large packets from server to client'
}

reply_mtu_hole() {
	local start

	drop_input meta length gt 1500
	start=$(now_ms)
	doctor_names error path-mtu "$SERVER"
	assert_le $(($(now_ms) - start)) 15000 "doctor's time in ms"
	assert_report '.probes[0].failed_step' long-reply
	assert_match "$REPORT" 'from server to client, replies of [0-9]+ bytes pass'
}

# assert_megabits DIRECTION RATE
assert_megabits() {
	local percent

	percent=$(jq ".probes[0].$1.bytes_per_second * 8 / 10000 / $2 | floor" <<<"$REPORT")
	assert_ge "$percent" 80 "$1, in percent of the link's rate,"
	assert_le "$percent" 105 "$1, in percent of the link's rate,"
}

# The rates differ, so that a mix-up of the directions shows.
slow_link() {
	local start

	tc qdisc add dev eth0 root tbf rate 16mbit burst 32k limit 4m
	server tc qdisc add dev eth0 root tbf rate 8mbit burst 32k limit 4m
	start=$(now_ms)
	diagnose 0 nfsrdmactl probe --bandwidth "$SERVER"
	assert_le $(($(now_ms) - start)) 10000 "the time in ms"
	assert_megabits to_server 16
	assert_megabits to_client 8
}

traffic_class() {
	server drop_input udp dport 4791 ip dscp 26
	diagnose 0 nfsrdmactl probe "$SERVER"
	nfsrdmactl tune tos=104
	diagnose 1 nfsrdmactl probe "$SERVER"
	assert_first error rdma-blocked
}

bad_usage() {
	assert_status 2 nfsrdmactl probe
	assert_status 2 nfsrdmactl probe "$SERVER" --port 65536
	assert_status 2 nfsrdmactl probe "$SERVER:2050"
	assert_status 2 nfsrdmactl doctor no-such-host

	# Without the right to use the adapter, a probe fails and blames no one.
	defer chmod 666 /dev/infiniband/rdma_cm
	chmod 600 /dev/infiniband/rdma_cm
	diagnose 1 setpriv --reuid 1000 --regid 1000 --clear-groups nfsrdmactl probe "$SERVER"
	assert_report '.findings | length' 0
	assert_match "$REPORT" 'could not be tested.*Permission denied'
}

each_path() {
	local paths='[.probes[] | "\(.local) \(.remote) \(.device) \(.failed_step)"] | join(", ")'

	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$SERVER2" local-addrs=eth0,eth1
	diagnose 0 nfsrdmactl probe "$SERVER"
	assert_report "$paths" "$CLIENT $SERVER rdma0 null, $CLIENT2 $SERVER2 rdma1 null"

	nfs_mount 3 nconnect=2
	write_and_verify 2
	wait_for 60 spread_is 1 1
	diagnose 0 nfsrdmactl doctor
	assert_no_warning
	assert_report "$paths" "$CLIENT $SERVER rdma0 null, $CLIENT2 $SERVER2 rdma1 null"
	assert_report '.paths[1] | "\(.remote) \(.state) \(.connections)"' "$SERVER2 up 1"

	port_down 1
	write_and_verify 2
	doctor_names error port-down
	assert_report '.findings[0].device' rdma1
	assert_report '[.probes[].failed_step == null] | tostring' '[true,false]'
	assert_report '.paths[1].state' down
}
