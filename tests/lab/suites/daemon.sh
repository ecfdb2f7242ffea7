# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsrdmad against the real modules.

lab quick
lab full --kernel 6.1
lab full --kernel debug
scenario reload reload
scenario metrics metrics
scenario --full path-metrics path_metrics
scenario --full --timeout 400 fleet-metrics fleet_metrics
scenario --full --reload last-good last_good
scenario --full host-names host_names
scenario killed killed
scenario readahead readahead
scenario --full --reload module-loads module_loads
scenario --full overrun overrun
scenario --full --timeout 600 most-rules most_rules

# journald needs cgroups, which the debug kernel lacks.
lab full
lab full --kernel 6.1
scenario journal journal

CONFIG=/tmp/daemon/nfsrdma.conf
LOG=/tmp/daemon/log
NOTICES=/tmp/daemon/notices
METRICS=http://127.0.0.1:9655/metrics

# launch_daemon LINE...
# With no more privilege than its unit gives it.
launch_daemon() {
	rm -rf /tmp/daemon
	mkdir /tmp/daemon
	printf '%s\n' "$@" >$CONFIG
	socat -u UNIX-RECV:/tmp/daemon/notify - >>$NOTICES &
	wait_for 60 test -S /tmp/daemon/notify
	NOTIFY_SOCKET=/tmp/daemon/notify setpriv --bounding-set=-all,+net_admin \
		nfsrdmad --config $CONFIG --last-good /tmp/daemon/last-good 2>$LOG &
	DAEMON=$!
	defer forget_policy
	defer cat $LOG
}

start_daemon() {
	launch_daemon "$@"
	wait_for 120 grep -q READY=1 $NOTICES
}

# A daemon with no configuration leaves no rule behind.
forget_policy() {
	: >$NOTICES
	nfsrdmad --config /dev/null 2>$NOTICES &
	wait_for 60 grep -qE 'applied|waiting' $NOTICES
	kill $!
	wait $!
}

hang_up() {
	: >$NOTICES
	kill -HUP "$DAEMON"
	wait_for 120 grep -q READY=1 $NOTICES
}

# The name resolves only after the daemon has started, and its retry leaves other tuning alone.
host_names() {
	local spare=${SERVER%.*}.101

	start_daemon "[client $SERVER]" 'remote-addrs = filer-b' 'local-addrs = eth0,eht1'
	assert_match "$(<$LOG)" 'remote-addrs.*filer-b'
	assert_match "$(<$LOG)" eht1
	tune_client credits=7
	defer sed -i /filer-b/d /etc/hosts
	echo "$spare filer-b" >>/etc/hosts
	wait_for 60 grep -q 'resolved 1 name' $LOG
	assert_match "$(nfsrdmactl tune --peer "$SERVER")" "remote-addrs = $spare"
	assert_match "$(nfsrdmactl tune)" 'credits = 7 '
	kill "$DAEMON"
	wait "$DAEMON"
}

reload() {
	start_daemon '[client]' 'credits = 3' "[client $SERVER]" 'inline = 3k'
	nfs_mount 3
	assert_eq "$(only_connection credits) $(only_connection inline_send)" '3 3072'

	# A reload replaces everything, and only saved tuning outlasts it.
	nfsrdmactl tune ird=3
	nfsrdmactl tune --save --config $CONFIG ord=4
	printf '[client]\ncredits = 2\n' >$CONFIG
	hang_up
	assert_json '.rules == [] and (.settings | .ird.source == "built-in" and .ord.value == 4)' \
		nfsrdmactl tune --json
	assert_eq "$(only_connection credits)" 2

	printf '[client]\nird = 2\ncredit = 6\n' >$CONFIG
	hang_up
	assert_match "$(<$LOG)" "$CONFIG:3: unknown key 'credit'; did you mean 'credits'"
	assert_refused 2 "$CONFIG:3:" nfsrdmad --config $CONFIG
	assert_eq "$(setting credits) $(setting ird)" '2 128'

	kill "$DAEMON"
	wait "$DAEMON"
	assert_eq "$(setting credits)" 2
}

scrape_matches() {
	curl -fsS $METRICS >/tmp/metrics && grep -qE "$1" /tmp/metrics
}

metrics() {
	start_daemon '[client]'
	assert_no_match "$(ss -ltnp)" nfsrdmad
	printf '[metrics]\nlisten = 9655\nmax-connections = 2\n' >$CONFIG
	hang_up
	assert_eq "$(ss -ltnp | awk '/nfsrdmad/ { print $4 }')" 127.0.0.1:9655

	nfs_mount 3 nconnect=3
	write_and_verify 1
	scrape_matches '^nfsrdma_endings_total\{role="client",cause="admin"\} 0$'
	nfsrdmactl reconnect "$(nfsrdmactl status --json | jq '.connections[0].id')"
	wait_for 60 scrape_matches '^nfsrdma_endings_total\{role="client",cause="admin"\} 1$'
	promtool check metrics </tmp/metrics
	assert_eq "$(grep -c '^nfsrdma_connection_rpcs_total' /tmp/metrics)" 2
	assert_match "$(</tmp/metrics)" '^nfsrdma_connections_omitted 1$'
	assert_match "$(</tmp/metrics)" "^nfsrdma_mount_rpcs_total\{mountpoint=\"/mnt\",.*\} $(
		nfsrdmactl status --json | jq '[.connections[].counters.rpcs] | add')$"

	: >$CONFIG
	hang_up
	assert_no_match "$(ss -ltnp)" nfsrdmad
}

path_metrics() {
	local spare=${SERVER%.*}.101 labels

	labels="server=\"$SERVER:2050\",local=\"any\",remote=\"$spare\""
	add_server_addresses 101
	start_daemon '[metrics]' 'listen = 9655' "[client $SERVER]" "remote-addrs = $spare"
	nfs_mount 3 nconnect=4
	start_io
	wait_for 60 scrape_matches "^nfsrdma_path_connections\{$labels\} 2$"
	promtool check metrics </tmp/metrics
	assert_match "$(</tmp/metrics)" "^nfsrdma_path_info\{$labels,state=\"up\"\} 1$"
	assert_eq "$(grep -c "^nfsrdma_connection_path_info{$labels," /tmp/metrics)" 2

	drop_input ip saddr "$spare" udp dport 4791
	wait_for 60 scrape_matches "^nfsrdma_path_info\{$labels,state=\"down\"\} 1$"
	wait_for 60 scrape_matches "^nfsrdma_path_connections\{$labels\} 0$"
	finish_io
}

# Leaves the server's metrics in $SCRATCH/server.
scrape_server() {
	printf '[metrics]\nlisten = 9655\n' >/tmp/scraped.conf
	nfsrdmad --config /tmp/scraped.conf 2>/dev/null &
	wait_for 60 curl -fsSo "$SCRATCH/server" $METRICS
	kill $!
	wait $!
}

has_no_connection() {
	json_holds '.connections == []' nfsrdmactl status --json
}

fleet_metrics() {
	local total

	start_daemon '[metrics]' 'listen = 9655'
	nfs_mount 3 nconnect=2
	write_and_verify 1
	nfsrdmactl reconnect "$SERVER"
	wait_for 60 scrape_matches '^nfsrdma_endings_total\{role="client",cause="admin"\} 2$'
	server scrape_server
	assert_match "$(<"$SCRATCH/server")" "^nfsrdma_peer_rpcs_total\{role=\"server\",peer=\"$CLIENT\"\} [1-9]"
	assert_no_match "$(<"$SCRATCH/server")" 'memreg='
	/src/tests/monitoring/check_queries.py /tmp/metrics "$SCRATCH/server"

	total=$(sed -n 's/^nfsrdma_rpcs_total{role="client"} //p' /tmp/metrics)
	nfs_umount
	wait_for 60 has_no_connection
	scrape_matches '^nfsrdma_up 1$'
	assert_ge "$total" 2 "the calls counted"
	assert_match "$(</tmp/metrics)" "^nfsrdma_rpcs_total\{role=\"client\"\} $total$"
}

# As after a reboot with a bad drop-in.
last_good() {
	start_daemon '[client]' 'credits = 3' '[metrics]' 'listen = 9655'
	kill "$DAEMON"
	wait "$DAEMON"
	lab-transport nfsrdma
	mkdir $CONFIG.d
	echo nonsense >$CONFIG.d/bad.conf
	: >$NOTICES
	NOTIFY_SOCKET=/tmp/daemon/notify nfsrdmad --config $CONFIG --last-good /tmp/daemon/last-good 2>$LOG &
	wait_for 120 grep -q READY=1 $NOTICES
	assert_match "$(<$NOTICES)" 'STATUS=Bad configuration'
	assert_eq "$(setting credits)" 3
	scrape_matches '^nfsrdma_config_applied 0$'
}

killed() {
	start_daemon '[client]' 'credits = 3'
	nfs_mount 4.2
	start_io
	await_io
	kill -KILL "$DAEMON"
	assert_status 137 wait "$DAEMON"
	finish_io
	assert_json '.connections[0] | .credits == 3 and .counters.reconnects == 0 and .last_error == null' \
		nfsrdmactl status --json
}

module_loads() {
	lab-transport none
	launch_daemon '[client]' 'credits = 3'
	wait_for 60 grep -q 'STATUS=Waiting' $NOTICES
	assert_no_match "$(<$NOTICES)" READY
	lab-transport nfsrdma
	wait_for 60 grep -q READY=1 $NOTICES
	assert_eq "$(setting credits)" 3

	# New modules get the last good policy if the file has gone bad.
	echo nonsense >>$CONFIG
	lab-transport nfsrdma
	wait_for 60 setting_is credits 3
	nfs_mount 3
	wait_for 60 grep -q "connected to $SERVER:2050" $LOG
}

journal_has() {
	journalctl -o json "$@" | grep . >/tmp/entries
}

journal() {
	mount -t cgroup2 none /sys/fs/cgroup
	defer umount -l /sys/fs/cgroup
	systemd-machine-id-setup
	/lib/systemd/systemd-journald &
	wait_for 60 test -S /run/systemd/journal/socket
	defer rm -rf /run/systemd/journal
	start_daemon '[client]'
	assert_fails nfs_mount 4.2 port=2051,retry=0
	wait_for 60 journal_has NFSRDMA_CAUSE=no-listener NFSRDMA_PEER_PORT=2051
	assert_json ".PRIORITY == \"4\" and .NFSRDMA_EVENT == \"connect-failed\" and
		.NFSRDMA_PEER == \"$SERVER\" and .NFSRDMA_DEVICE == \"rdma0\" and
		.NFSRDMA_REJECT_REASON == \"8\"" tail -1 /tmp/entries
}

# The daemon's event socket is the one that belongs to multicast groups.
has_overrun() {
	for _ in {1..20}; do
		nfsrdmactl tune --now >/dev/null
	done
	awk '$2 == 16 && $4 != "00000000" && $9 > 0 { found = 1 } END { exit !found }' /proc/net/netlink
}

overrun() {
	local id

	start_daemon '[client]'
	nfs_mount 3
	id=$(only_connection id)
	kill -STOP "$DAEMON"
	wait_for 150 has_overrun
	nfsrdmactl reconnect "$id"
	kill -CONT "$DAEMON"
	wait_for 60 grep -q 'fell behind' $LOG

	nfsrdmactl reconnect "$id"
	assert_fails nfs_mount 4.2 port=2051,retry=0 "$SERVER:/export" /mnt-failed
	wait_for 60 grep -q no-listener $LOG
	assert_eq "$(grep -c "id $id: admin" $LOG)" "$(only_connection endings.admin)" "the closes logged"
}

most_rules() {
	local lines=() i

	for ((i = 1; i < 4096; i++)); do
		lines+=("[client 10.0.$((i / 256)).$((i % 256))]" 'remote-addrs = 10.1.0.1-16')
	done
	start_daemon "${lines[@]}" "[client $SERVER]" 'inline = 5k'
	assert_json '.rules | length == 4096' nfsrdmactl tune --json
	assert_refused 2 'more than 4096 peer rules' nfsrdmactl tune --peer 10.2.0.1 credits=1
	nfs_mount 3
	assert_eq "$(only_connection inline_send)" 5120
}

readahead_is() {
	[[ $(<"/sys/class/bdi/$(mountpoint -d /mnt)/read_ahead_kb") == "$1" ]]
}

readahead() {
	nfs_mount 3 rsize=65536
	start_daemon
	wait_for 60 readahead_is 1024
	nfs_umount
	nfs_mount 4.2 nconnect=8
	wait_for 60 readahead_is "$([[ $LAB_KERNEL == 6.1 ]] && echo 16384 || echo 32768)"
	tune_client --peer "$SERVER" readahead=2m
	wait_for 60 readahead_is 2048
	assert_match "$(<$LOG)" '/mnt: read-ahead set to 2MiB'
}
