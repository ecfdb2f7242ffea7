# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which paths a rule makes, which of them a mount uses, and how they are shown.

lab quick --rails 2
lab full --rails 2 --kernel debug
scenario --full --timeout 400 --reload wrong-server wrong_server
scenario --timeout 400 --reload --full restart-on-one-rail restart_on_one_rail
scenario --timeout 400 --reload --full restart-after-failover restart_after_failover
scenario --timeout 600 --reload --full restart-after-backoff restart_after_backoff
scenario --reload --full standby-takes-over standby_takes_over
scenario --reload --full dead-standby dead_standby
scenario --reload --full distant-standby distant_standby
scenario --reload --full two-ports two_ports
scenario --reload --full small-payload small_payload
scenario --reload --full range range
scenario --timeout 400 --reload --full full-table full_table
scenario --timeout 400 --reload --full ipv6 ipv6
scenario --reload --full source-kept source_kept local-addrs=eth0,eth1
scenario --reload --full routed-source-kept source_kept
scenario --timeout 400 --reload --full dead-paths-take-turns dead_paths_take_turns
scenario --timeout 400 --reload --full address-returns address_returns
scenario --timeout 400 --reload --full slow-call-stays slow_call_stays
scenario --timeout 400 --reload --full resends-stay resends_stay
scenario --timeout 400 --reload --full now-while-moving now_while_moving
scenario --timeout 400 --reload --full tuned-while-connecting tuned_while_connecting
scenario --timeout 400 --reload --full second-attempt-stays second_attempt_stays
scenario --timeout 400 --reload --full shown shown

# Private data: RFC 8797's part, and ours.
OFFER=f6ab0e1801010303
OTHER_ID=6e667372000000000123456789abcdef

peer_was_dialled() {
	(($(peer_saw connections)))
}

# The listed address serves the same files, first with another id and then with none.
wrong_server() {
	local data

	peer_start
	peer_tell private-data $OFFER$OTHER_ID
	# With one usable path, a call that awaits its reply has no keepalive unless that is set.
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$CLIENT" keepalive=5s
	nfs_mount 3 nconnect=2
	start_io
	wait_for 60 paths_are "$SERVER up 2, $CLIENT skipped 0"
	assert_skipped_as wrong-server

	# Nor is it believed when it is the only one to answer.
	drop_rdma both
	wait_for 60 paths_are "$SERVER down 0, $CLIENT skipped 0"
	for data in $OFFER$OTHER_ID $OFFER; do
		assert_eq "$(peer_saw calls)" 0 "the number of calls to the wrong server"
		peer_tell private-data "$data"
		peer_tell forget
		wait_for 60 peer_was_dialled
	done
	heal_network
	finish_io
	assert_eq "$(peer_saw calls)" 0 "the number of calls to the wrong server"
}

# New modules have a new id, and only the second rail is there to give it.
restart_on_one_rail() {
	mount_listed_rails 3
	start_io
	wait_for 60 spread_is 2 2
	lose_rail cut 0
	wait_for 60 has_left_rail 0
	on_server 'lab-transport nfsrdma'
	await_io
	wait_for 60 paths_are "$SERVER down 0, $SERVER2 up 4"
	restore_rail cut 0
	wait_for 90 paths_are "$SERVER up 2, $SERVER2 up 2"
	finish_io
}

# One connection has no cause to move back. A trial shows that the first rail has
# returned, so the second is not believed when it gives a new id.
restart_after_failover() {
	tune_both_rails
	nfs_mount 3
	lose_rail cut 0
	write_and_verify 1
	restore_rail cut 0
	wait_for 60 paths_are "$SERVER up 0, $SERVER2 up 1"
	on_server 'lab-transport nfsrdma'
	write_and_verify 1
	assert_eq "$(only_connection peer)" "$SERVER:2050"
}

# The paths take turns, and by the second rail's turn the first has not been tried for 30 s.
restart_after_backoff() {
	tune_both_rails
	nfs_mount 3
	start_io
	wait_for 60 paths_are "$SERVER up 1, $SERVER2 up 0"
	lose_rail device 0
	wait_for 60 spread_is 0 1
	nfsrdmactl tune reconnect-min=45s reconnect-max=45s
	on_server 'lab-transport nfsrdma'
	await_io 240
	finish_io
}

# Nothing is being sent, so only a keepalive can find the cut before timeo does.
standby_takes_over() {
	tune_both_rails
	nfs_mount 3 timeo=6000
	wait_for 60 paths_are "$SERVER up 1, $SERVER2 up 0"
	hold_writes 1
	lose_rail cut 0
	wait_for 30 paths_are "$SERVER down 0, $SERVER2 up 1"
	release_held
}

# With nowhere to go, the connection is as patient as on one path.
dead_standby() {
	lose_rail cut 1
	tune_both_rails
	nfs_mount 3 timeo=6000
	wait_for 60 paths_are "$SERVER up 1, $SERVER2 down 0"
	hold_writes 1
	drop_input udp dport 4791
	sleep 6
	nft delete table inet diagnosis
	release_held
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
}

# An attempt on the second rail takes longer than reconnect-min, and is still waited for.
distant_standby() {
	tc qdisc add dev eth1 root netem delay 700ms
	tune_both_rails
	nfs_mount 3 noac
	lose_rail cut 0
	timeout -s KILL 90 stat /mnt >/dev/null
	wait_for 30 paths_are "$SERVER down 0, $SERVER2 up 1"
	assert_json "all(.events[]; .type != \"connect-failed\" or .peer != \"$SERVER2:2050\")" nfsrdmactl history --json
}

# Two servers, with two ids, at one address.
two_ports() {
	peer_start
	peer_tell private-data $OFFER$OTHER_ID
	peer_mount
	peer_start 2051
	nfs_mount 3 "nolock,mounthost=$SERVER,mountproto=tcp,port=2051" "$CLIENT:/export-tmpfs" /mnt-other
	write_and_verify 1
	write_and_verify 1 /mnt-other
	assert_eq "$(xprt_stat connect_count) $(xprt_stat connect_count /mnt-other)" '1 1' \
		"the connections that each mount has made"
}

# With no registration, the inline size is the I/O size.
small_payload() {
	nfsrdmactl tune memreg=inline
	server nfsrdmactl tune --server --peer "$CLIENT2" inline=4k
	mount_listed_rails 3
	start_io
	wait_for 60 paths_are "$SERVER up 4, $SERVER2 skipped 0"
	assert_skipped_as payload-too-small

	server nfsrdmactl tune --server --peer "$CLIENT2" --reset
	wait_for 90 paths_are "$SERVER up 2, $SERVER2 up 2"
	finish_io
}

range() {
	local net=${SERVER%.*}

	add_server_addresses 101 102 103
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$net.101-103"
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 paths_are "$SERVER up 1, $net.101 up 1, $net.102 up 1, $net.103 up 1"
	finish_io
}

# Rules come and go until the client remembers all the paths that it can.
full_table() {
	local net=${SERVER%.*} list

	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$SERVER2"
	nfs_mount 3 nconnect=2
	start_io
	wait_for 60 spread_is 1 1
	finish_io
	for list in "$net".{101-163,171-233}",$SERVER2" "$SERVER2" "$net.241-242,$SERVER2"; do
		nfsrdmactl tune --peer "$SERVER" "remote-addrs=$list"
		wait_for 60 json_holds ".connections[0].paths[1].remote == \"${list%-*}:2050\"" nfsrdmactl status --json
		assert_json '.connections[0].paths[-1] | .state == "up" and .connections == 1' nfsrdmactl status --json
	done
}

ipv6() {
	nfsrdmactl tune --peer "$SERVER6" "remote-addrs=$SERVER2_6" "local-addrs=eth0,$CLIENT2_6"
	nfs_mount 4.2 nconnect=4 "[$SERVER6]:/export"
	start_io
	wait_for 60 paths_are "[$SERVER6] up 2, [$SERVER2_6] up 2"
	spread_is 2 2
	lose_rail cut 0
	wait_for 60 paths_are "[$SERVER6] down 0, [$SERVER2_6] up 4"
	finish_io
}

# source_kept [SETTING]
# The other rail is listed first, so it would win a tie, and a race with a slow attempt.
source_kept() {
	local spare=${SERVER%.*}.101

	add_server_addresses 101
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$SERVER2,$spare" reconnect-min=5s "$@"
	nfs_mount 3
	start_io
	await_io
	drop_input ip saddr "$SERVER" udp dport 4791
	wait_for 60 paths_are "$SERVER down 0, $SERVER2 up 0, $spare up 1"
	assert_match "$(only_connection local)" "^$CLIENT:"
	finish_io
}

# The two that stay dead are listed before the one that returns.
dead_paths_take_turns() {
	local net=${SERVER%.*}

	add_server_addresses 101 102
	drop_input ip saddr "{ $net.101, $net.102 }" udp dport 4791
	drop_rdma both 1
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$net.101,$net.102,$SERVER2"
	nfs_mount 3 nconnect=4
	start_io
	wait_for 90 paths_are "$SERVER up 4, $net.101 down 0, $net.102 down 0, $SERVER2 down 0"
	nft delete table inet lab
	wait_for 90 paths_are "$SERVER up 2, $net.101 down 0, $net.102 down 0, $SERVER2 up 2"
	finish_io
}

# As when the server's restart takes the carrier away, and a network manager the address.
address_returns() {
	mount_listed_rails 3
	start_io
	wait_for 60 spread_is 2 2
	lose_rail cut 0
	wait_for 60 has_left_rail 0
	defer ip address replace "$CLIENT2/24" dev eth1
	lose_rail device 1
	ip address delete "$CLIENT2/24" dev eth1
	wait_for 60 json_holds "all(.connections[0].paths[]; .local | startswith(\"$CLIENT\"))" \
		nfsrdmactl status --json
	on_server 'lab-transport nfsrdma'
	ip address add "$CLIENT2/24" dev eth1
	restore_rail device 1
	finish_io
}

# hold_mkdirs COUNT
# Each of two connections on the first rail gets that many, which fail if they run twice.
hold_mkdirs() {
	local i

	# On the debug kernel they are held for longer than the default timeout.
	nfs_mount 3 nconnect=2,timeo=6000
	on_server 'mkdir /export/{1..8}'
	stat /mnt/{1..8} >/dev/null
	wait_for 60 spread_is 2 0
	freeze_export
	HELD=()
	for i in {1..8}; do
		mkdir "/mnt/$i/new" &
		HELD+=($!)
		wait_for 30 json_holds "[.connections[].in_flight] | add == $i" nfsrdmactl status --json
		! json_holds "all(.connections[]; .in_flight >= $1)" nfsrdmactl status --json || return 0
	done
	fail "a connection has fewer than $1 calls"
}

# The rail returns while each connection has a call that the frozen export holds.
slow_call_stays() {
	local made i

	lose_rail cut 1
	tune_both_rails
	hold_mkdirs 1
	made=$(xprt_stat connect_count)
	restore_rail cut 1
	wait_for 60 paths_are "$SERVER up 2, $SERVER2 up 0"
	sleep 12
	assert_eq "$(xprt_stat connect_count)" "$made" "the number of connections made"

	# Nor does an ordered reconnect take them to a waiting move, where each would run again.
	wait_for 60 json_holds 'any(.connections[]; .draining)' nfsrdmactl status --json
	for i in $(nfsrdmactl status --json | jq '.connections[].id'); do
		nfsrdmactl reconnect "$i"
	done
	wait_for 60 has_connected_more_than $((made + 1))
	release_held
	wait_for 60 spread_is 1 1
}

# A new connection has one credit. A move connects while its other resends wait for more.
resends_stay() {
	# Adding it later could lose a packet, which soft-RoCE takes for an adapter error.
	tc qdisc add dev eth0 root netem
	nfsrdmactl tune remote-addrs=none
	hold_mkdirs 2
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$SERVER2" reconnect-min=5s
	tc qdisc change dev eth0 root netem delay 500ms
	fault_disconnect
	release_held
	wait_for 60 spread_is 1 1
}

is_connecting_on_second_rail() {
	[[ $(rdma resource show cm_id) == *" CONNECT "*"dst-addr $SERVER2:"* ]]
}

# The open connections have the right settings, and a move under way has others.
now_while_moving() {
	tc qdisc add dev eth1 root netem
	lose_rail cut 1
	tune_both_rails
	tune_client inline=4k
	nfs_mount 3 nconnect=2
	start_io
	wait_for 60 paths_are "$SERVER up 2, $SERVER2 down 0"
	finish_io
	nfsrdmactl tune inline=8k
	wait_for 60 eval '! is_connecting_on_second_rail'
	tc qdisc change dev eth1 root netem delay 2s
	restore_rail cut 1
	wait_for 60 is_connecting_on_second_rail
	nfsrdmactl tune --now inline=4k
	wait_for 60 spread_is 1 1
	assert_json 'all(.connections[]; .inline_send == 4096)' nfsrdmactl status --json
}

# Leaves an attempt waiting on the cut first rail. Tuning lets a second start long before it is due.
hurry_second_attempt() {
	nfsrdmactl tune --peer "$SERVER" "remote-addrs=$SERVER2" reconnect-min=60s reconnect-max=60s
	nfs_mount 3
	lose_rail cut 0
	nfsrdmactl reconnect "$(only_connection id)" &
	wait_for 30 json_holds '.connections[0].state == "connecting"' nfsrdmactl status --json
	nfsrdmactl tune --peer "$SERVER" reconnect-max=61s
}

# The first attempt loses before its time is up, which says nothing of its path.
tuned_while_connecting() {
	hurry_second_attempt
	ask_server
	paths_are "$SERVER up 0, $SERVER2 up 1"
}

# The first attempt fails while the second is under way. A third would be a minute later.
second_attempt_stays() {
	tc qdisc add dev eth1 root netem
	ping -c 1 "$SERVER2" >/dev/null # so that ARP is not delayed
	tc qdisc change dev eth1 root netem delay 3s
	hurry_second_attempt
	ask_server &
	wait_for 30 is_connecting_on_second_rail
	tc qdisc change dev eth1 root netem delay 0 # for what follows the request
	lose_rail device 0
	wait_for 30 paths_are "$SERVER down 0, $SERVER2 up 1"
	wait $!
}

# top_shows REGEX...
# On the debug kernel, one second is too short for the I/O to use each path both ways.
top_shows() {
	local screen pattern

	screen=$(nfsrdmactl top --count 1 --interval 5)
	for pattern; do
		grep -qE "$pattern" <<<"$screen" || return
	done
}

shown() {
	local busy='[0-9.]+[KM]iB +[0-9.]+[KM]iB' first="$CLIENT +$SERVER" second="$CLIENT2 +$SERVER2"

	mount_listed_rails 3
	start_io
	wait_for 60 spread_is 2 2
	wait_for 120 top_shows "$first:2050 +up +2 +$busy" "$second:2050 +up +2 +$busy"
	assert_match "$(nfsrdmactl status)" "$second +up +2$"
	assert_match "$(nfsrdmactl doctor)" "$SERVER2 from $CLIENT2 .*: up; connections 2"

	lose_rail cut 1
	wait_for 60 has_left_rail 1
	wait_for 120 top_shows "$first:2050 +up +4 +$busy" "$second:2050 +down: [a-z-]+ +0 +0 ?B +0 ?B"
	assert_match "$(nfsrdmactl status)" "$second +down: [a-z-]+ +0$"
	assert_match "$(nfsrdmactl doctor || :)" "$SERVER2 from $CLIENT2 .*: down \("
	finish_io
}
