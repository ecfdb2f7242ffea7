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

lab quick
scenario bad-usage bad_usage
scenario --full --reload traffic-class traffic_class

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
		'route connect negotiate null-call sizes long-call latency'
	assert_report '.probes[0] | "\(.local) \(.device) \(.port) \(.inline_send) \(.largest_call)"' \
		"$CLIENT rdma0 2050 $inline $inline"
	assert_match "$REPORT" 'accepted on ports 2050 and 20049'
	assert_match "$REPORT" 'not tested: large packets from server to client'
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
