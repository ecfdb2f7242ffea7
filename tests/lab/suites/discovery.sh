# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two rails between nfsrdma ends, with no settings. multi-rail.sh has the loss of either.

lab quick --rails 2
lab full --rails 2 --kernel debug
scenario --timeout 400 --reload one-identity-v3 one_identity 3
scenario --timeout 400 --reload --full one-identity-v4.2 one_identity 4.2
scenario --timeout 400 --reload --full one-identity-ipv6 one_identity_ipv6
scenario --reload --full rename-runs-once rename_runs_once
scenario --reload --full rules-of-both-addresses rules_of_both_addresses
scenario --timeout 400 --reload --full follows-changes follows_changes
scenario --reload --full turned-off turned_off
scenario --reload --full mount-while-down mount_while_down
scenario --timeout 400 --reload --full restart restart
scenario --timeout 400 --reload --full stop-keeps-rails stop_keeps_rails
scenario --timeout 400 --reload --full restart-on-one-rail restart_on_one_rail
scenario --timeout 400 --reload --full restart-on-refused-rail restart_on_refused_rail
scenario --timeout 400 --reload --full service-address-moves service_address_moves
scenario --timeout 400 --reload --full rerouted rerouted
scenario --timeout 400 --reload --full standby-dies standby_dies
scenario --timeout 400 --reload --full by-speed by_speed
scenario --timeout 400 --reload --full lossy-rail lossy_rail
scenario --timeout 400 --reload --full session-trunking session_trunking
scenario --timeout 400 --reload --full false-addresses false_addresses
scenario --reload --full false-identity false_identity
scenario --timeout 400 --reload --full kinds-of-entry kinds_of_entry
scenario --timeout 400 --reload --full mistyped-entry mistyped_entry

assert_one_peer() {
	assert_json ".peers | map(select(.connections > 0) | \"\(.address) \(.connections)\") == [\"$1 4\"]" \
		server nfsrdmactl status --peers --json
}

# one_identity VERSION
one_identity() {
	export_to "$CLIENT(rw)"
	nfs_mount "$1" nconnect=4
	start_io
	wait_for 60 spread_is 2 2
	finish_io
	assert_json '.connections[0].paths | map(.discovered) == [false, true]' nfsrdmactl status --json
	assert_one_peer "$CLIENT"
	diagnose 0 nfsrdmactl doctor
	assert_no_warning
}

one_identity_ipv6() {
	export_to "$CLIENT6(rw)"
	nfs_mount 4.2 nconnect=4 "[$SERVER6]:/export"
	start_io
	wait_for 60 paths_are "[$SERVER6] up 2, [$SERVER2_6] up 2"
	finish_io
	assert_one_peer "$CLIENT6"
}

rename_runs_once() {
	lose_reply_to_rename
	wait "$RENAME"
	paths_are "$SERVER down 0, $SERVER2 up 1"
	assert_rename_was_cached
}

# A rail has the limits of the client, and either address can shut it out.
rules_of_both_addresses() {
	tune_server --peer "$CLIENT" max-connections=3
	nfs_mount 3 nconnect=2
	start_io
	wait_for 60 spread_is 1 1
	tune_server --peer "$CLIENT2" allow=no
	wait_for 60 paths_are "$SERVER up 2, $SERVER2 down 0"
	finish_io
	server nfsrdmactl tune --server --peer "$CLIENT" max-connections=2
	server nfsrdmactl tune --server --peer "$CLIENT2" allow=yes
	wait_for 60 json_holds "any(.events[]; .error.detail // \"\" | test(\"2 connections of max\"))" \
		server nfsrdmactl history --json
}

follows_changes() {
	local address

	for address in eth1 'rdma1*' "${SERVER2%.*}.0/24"; do
		tune_server "withhold-addrs=$address"
		[[ -e /mnt/background ]] || { nfs_mount 3 nconnect=4 && start_io; }
		wait_for 60 paths_are "$SERVER up 4"
		server nfsrdmactl tune --server --reset
		wait_for 60 paths_are "$SERVER up 2, $SERVER2 up 2"
	done

	# The new address is on the port that already has a path, so it counts only once that goes.
	address=${SERVER2%.*}.101
	defer on_server "ip address delete $address/24 dev eth1"
	defer unmount_all
	on_server "ip address add $address/24 dev eth1"
	server nfsrdmactl tune --server "withhold-addrs=$SERVER2"
	wait_for 60 paths_are "$SERVER up 2, $address up 2"
	finish_io
}

turned_off() {
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 spread_is 2 2
	tune_client remote-addrs=none
	wait_for 60 paths_are "$SERVER up 4"
	finish_io
}

# NFSv4 needs no other service of the mounted address.
mount_while_down() {
	export_to "$CLIENT(rw)"
	nfs_mount 4.2
	wait_for 60 paths_are "$SERVER up 1, $SERVER2 up 0"
	nfs_umount
	wait_for 60 json_holds '.connections == []' nfsrdmactl status --json
	lose_rail cut 0
	nfs_mount 4.2 retry=0
	write_and_verify 1
	spread_is 0 1
}

restart() {
	export_to "$CLIENT(rw)"
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 spread_is 2 2
	on_server 'lab-transport nfsrdma'
	await_io
	wait_for 60 paths_are "$SERVER up 2, $SERVER2 up 2"
	finish_io
	assert_one_peer "$CLIENT"
	assert_fails history_names 'wrong-server|not-exported'
}

# nfsd closes its listeners and then its connections, newest first. So 48 newer ones
# leave the busy ones time to announce that nothing listens.
stop_keeps_rails() {
	local host

	nfs_mount 3 nconnect=4
	wait_for 60 spread_is 2 2
	add_server_addresses 101 102 103
	nfsrdmactl tune --peer "${SERVER%.*}.96/27" remote-addrs=none
	for host in 101 102 103; do
		mount_connections 16 $host
	done
	start_io
	on_server 'lab-nfsd stop'
	defer on_server 'lab-nfsd restart'
	wait_for 60 json_holds "[.connections[0].paths[].state] == [\"down\", \"down\"]" \
		nfsrdmactl status --json
	on_server 'lab-nfsd start'
	finish_io
}

restart_without_first_rail() {
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 spread_is 2 2
	lose_rail cut 0
	wait_for 60 has_left_rail 0
	on_server 'lab-transport nfsrdma'
}

finish_on_both_rails() {
	restore_rail cut 0
	wait_for 90 paths_are "$SERVER up 2, $SERVER2 up 2"
	finish_io
	wait_for 60 json_holds "all(.connections[]; .target | startswith(\"$CLIENT:\"))" \
		server nfsrdmactl status --json
}

# The new modules know no key, so the second rail connects as itself until the first returns.
restart_on_one_rail() {
	restart_without_first_rail
	await_io
	wait_for 60 paths_are "$SERVER down 0, $SERVER2 up 4"
	finish_on_both_rails
}

# As itself it could only read, so I/O waits as it would with stock.
restart_on_refused_rail() {
	export_to "$CLIENT(rw)" '*(ro)'
	restart_without_first_rail
	wait_for 90 history_names not-exported
	finish_on_both_rails
}

# A cluster takes the address away and then the export, and later brings both back.
service_address_moves() {
	local service=${SERVER%.*}.101

	add_server_addresses 101
	nfs_mount 3 nconnect=4 "$service:/export"
	start_io
	wait_for 60 spread_is 2 2
	on_server "ip address delete $service/24 dev eth0"
	export_to '203.0.113.1(rw)'
	wait_for 60 history_names wrong-server
	wait_for 30 spread_is 0 0
	export_to '*(rw)'
	on_server "ip address add $service/24 dev eth0"
	server revive_connection_manager
	finish_io
}

# Routing takes the mounted address by the second rail, where the server answers for it too.
rerouted() {
	export_to "$CLIENT(rw)"
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 spread_is 2 2
	defer on_server "ip address delete $SERVER/32 dev eth1; ip route delete $CLIENT2/32"
	defer ip route delete "$SERVER/32"
	defer unmount_all
	on_server "ip address add $SERVER/32 dev eth1; ip route add $CLIENT2/32 dev eth1"
	ip route add "$SERVER/32" dev eth1 src "$CLIENT2"
	lose_rail device 0
	wait_for 90 json_holds "any(.connections[]; .state == \"connected\" and .peer == \"$SERVER:2050\" and
		(.local | startswith(\"$CLIENT2\")))" nfsrdmactl status --json
	finish_io
	assert_one_peer "$CLIENT"
}

standby_dies() {
	nfs_mount 3
	wait_for 60 paths_are "$SERVER up 1, $SERVER2 up 0"
	assert_match "$(nfsrdmactl status)" '2 working rails and 1 connection; nconnect=2'
	assert_match "$(nfsrdmactl doctor)" 'nconnect=2'
	lose_rail cut 1
	wait_for 90 paths_are "$SERVER up 1, $SERVER2 down 0"
	restore_rail cut 1
	wait_for 90 paths_are "$SERVER up 1, $SERVER2 up 0"
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
}

# set_speeds FIRST SECOND
set_speeds() {
	ethtool -s eth0 speed "$1" duplex full
	ethtool -s eth1 speed "$2" duplex full
}

# The client's own ports are alike, so only the announcement can tell it.
by_speed() {
	defer both set_speeds 1000 1000
	set_speeds 100000 100000
	server set_speeds 10000 40000
	both lab-transport nfsrdma
	nfs_mount 3 nconnect=5
	start_io
	wait_for 60 spread_is 1 4
	finish_io
}

# Without the timer for a failover, the connections outlive the losses.
lossy_rail() {
	tune_client ack-timeout=30ms retry-count=7
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 spread_is 2 2
	nft -f - <<-EOF
		add table inet lab
		add chain inet lab in { type filter hook input priority 0; }
		add rule inet lab in iifname eth1 udp dport 4791 numgen random mod 100 < 2 drop
	EOF
	wait_for 90 json_holds '.connections[0].paths[1] | .state == "up" and .cause == "link-errors"' \
		nfsrdmactl status --json
	wait_for 60 spread_is 4 0
	assert_match "$(nfsrdmactl status)" 'up: link-errors +0$'
	restore_rail cut 1
	wait_for 120 spread_is 2 2
	finish_io
}

# NFS adds the second address to the first mount's session. Each transport has both paths.
session_trunking() {
	nfs_mount 4.2 max_connect=2
	nfs_mount 4.2 max_connect=2 "$SERVER2:/export" /mnt-other
	start_io
	wait_for 60 json_holds "[.connections[] | select(.state == \"connected\") |
		\"\(.target) \(.paths | map(.state))\"] | sort == [
		\"$SERVER:2050 [\\\"up\\\",\\\"up\\\"]\", \"$SERVER2:2050 [\\\"up\\\",\\\"up\\\"]\"]" \
		nfsrdmactl status --json
	assert_eq "$(mount_stats | grep -c xprt:)" 2 "the number of transports in the session"
	lose_rail cut 1
	wait_for 60 spread_is 2 0
	finish_io
}

# announced ADDRESS PORT-ID
# One entry of an announcement: a RoCE port of 100 Gb/s.
announced() {
	# shellcheck disable=SC2086 # to split the address
	printf '%02x%02x%02x%02x%024x%08x%08x%08x' ${1//./ } 0 "$2" 100000 2
}

# announce COUNT ENTRIES
announce() {
	peer_tell send "$(printf '%08x%08x%08x6e667372%024x%08x%s' 0 1 0 0 "$1" "$2")"
}

# The mounted server is the peer. It announces a real server, a distant address and too much.
false_addresses() {
	local key=0123456789abcdef0123456789abcdef

	peer_start
	peer_tell private-data "f6ab0e18010103036e667372100000000123456789abcdef${key}0000000000000000"
	peer_mount
	start_io
	await_io
	announce 33 "$(for _ in {1..33}; do announced "$SERVER" 1; done)"
	announce 2 "$(announced "$SERVER" 1)"
	wait_for 60 json_holds '.connections[0].counters.bad_messages == 2' nfsrdmactl status --json
	paths_are "$CLIENT up 1"

	announce 3 "$(announced "$SERVER" 1 && announced 203.0.113.1 2 && announced "$SERVER2" 3)"
	wait_for 90 paths_are "$CLIENT up 1, $SERVER skipped 0, $SERVER2 skipped 0"
	assert_json '.connections[0].paths[1:] | all(.cause == "wrong-server")' nfsrdmactl status --json
	finish_io
	assert_json '.peers | length == 2 and all(.counters.rpcs == 0)' server nfsrdmactl status --peers --json
}

false_identity() {
	nfs_mount 3
	tune_client remote-addrs=none
	write_and_verify 1
	assert_eq "$(nfsrdma-peer client "$SERVER2" claims-another-address <<<"$CLIENT2 $CLIENT")" \
		'ok claims-another-address ignored'
	assert_json ".peers[] | select(.address == \"$CLIENT2\") | .counters.rpcs >= 4" \
		server nfsrdmactl status --peers --json
}

kinds_of_entry() {
	local list

	nfs_mount 3 nconnect=4
	start_io
	for list in 'eth*' rdma0,rdma1 "${CLIENT%.*}.0/24,rdma?"; do
		tune_client --now local-addrs=rdma0
		wait_for 60 paths_are "$SERVER up 4"
		nfsrdmactl tune --now "local-addrs=$list"
		assert_eq "$(setting local-addrs)" "$list"
		wait_for 60 paths_are "$SERVER up 2, $SERVER2 up 2"
	done

	defer sed -i /rail2/d /etc/hosts
	echo "$SERVER2 rail2.lab.test" >>/etc/hosts
	assert_refused 2 "remote-addrs.*'rail3.invalid'" nfsrdmactl tune --peer "$SERVER" remote-addrs=rail3.invalid
	tune_client --peer "$SERVER" --now --save --config /tmp/named.conf remote-addrs=rail2.lab.test
	assert_match "$(cat /tmp/named.conf.d/*)" 'remote-addrs = rail2.lab.test'
	assert_eq "$(setting remote-addrs --peer "$SERVER")" "$SERVER2"
	finish_io
}

mistyped_entry() {
	assert_match "$(tune_client --peer "$SERVER" "remote-addrs=$SERVER2" local-addrs=eth0,eht1 2>&1)" \
		"'eht1' matches no address.*did you mean eth1"
	nfs_mount 3 nconnect=2
	write_and_verify 1
	doctor_names error bad-config
	assert_report '.findings | map(select(.severity != "info") | .summary | test("eht1")) | tostring' '[true]'
}
