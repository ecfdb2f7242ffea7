# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Layers of policy, changes to live connections, and namespaces.

lab quick
lab full --kernel 6.1
lab full --kernel debug
scenario --full peer-rules peer_rules
scenario whole-or-nothing whole_or_nothing
scenario now now
scenario --full dry-run dry_run
scenario --full reconnect-while-connecting while_connecting reconnect
scenario --full now-while-connecting while_connecting now
scenario namespaces namespaces
scenario --full --reload layers layers

lab quick
scenario --full churn churn 2

lab full --kernel debug
lab full --kernel debug --provider siw
scenario --timeout 1200 long-churn churn 6

peer_rules() {
	local net=${SERVER%.*}

	add_server_addresses 101 201
	tune_client inline=2k
	tune_client --peer "$net.0/25" inline=3k ird=5
	tune_client --peer "$net.101" inline=4k
	tune_server --peer "$CLIENT6" inline=1k
	tune_server --peer 203.0.113.0/24 inline=1k
	nfs_mount 3 nolock
	nfs_mount 3 "nolock,mounthost=$SERVER" "$net.101:/export" /mnt-host
	nfs_mount 3 "nolock,mounthost=$SERVER" "$net.201:/export" /mnt-outside
	nfs_mount 3 nolock "[$SERVER6]:/export" /mnt-ipv6
	assert_json '[.connections[] | [.mounts[0], .inline_send, .ird == 5, .limits.inline.limited_by]] ==
		[["/mnt", 3072, true, "policy"], ["/mnt-host", 4096, true, "policy"],
		 ["/mnt-outside", 2048, false, "policy"], ["/mnt-ipv6", 1024, false, "peer"]]' \
		nfsrdmactl status --json
	assert_json '[.connections[].inline_recv][-4:] == [3072, 4096, 2048, 1024]' \
		server nfsrdmactl status --json
	assert_match "$(nfsrdmactl tune --peer "$net.101")" "^ird = 5 +# set for $net.0/25$"
}

whole_or_nothing() {
	local before

	before=$(nfsrdmactl tune)
	assert_refused 2 'too large' nfsrdmactl tune credits=7 inline=1G
	# Only the kernel can tell that this lacks consent.
	assert_refused 2 'unchanged.*allow-unsafe=yes' nfsrdmactl tune credits=7 memreg=physical
	assert_refused 1 'cannot create' nfsrdmactl tune --save --config /absent/nfsrdma.conf credits=7
	assert_eq "$(nfsrdmactl tune)" "$before"
}

now() {
	local id

	nfs_mount 4.2
	id=$(only_connection id)
	start_io
	assert_json ".pending == [{id: $id, keys: [\"inline\"]}]" tune_client --json inline=8k credits=3
	assert_json '.connections[0] | .credits == 3 and .inline_send == 20480 and
		.counters.reconnects == 0' nfsrdmactl status --json
	assert_json ".pending == [] and .reconnected == [$id]" nfsrdmactl tune --json --now
	await_io
	assert_eq "$(only_connection inline_send)" 8192
	assert_json '.reconnected | length == 1' tune_server --json --now inline=4k
	finish_io
	assert_eq "$(only_connection inline_send) $(only_connection counters.reconnects)" '4096 2'
}

# while_connecting reconnect|now
# The slow attempt has the old settings, and would be the first to be answered.
while_connecting() {
	local id first

	tc qdisc add dev eth0 root netem
	nfs_mount 3
	id=$(only_connection id)
	tune_client reconnect-min=5s
	tc qdisc change dev eth0 root netem delay 3s
	nfsrdmactl reconnect "$id" &
	first=$!
	wait_for 30 json_holds '.connections[0].state == "connecting"' nfsrdmactl status --json
	nfsrdmactl tune inline=8k
	if [[ $1 == now ]]; then nfsrdmactl tune --now; else nfsrdmactl reconnect "$id"; fi
	wait $first
	assert_eq "$(only_connection inline_send)" 8192
}

layers() {
	load_with credits=3 inline=11k ird=11
	nfsrdmactl tune inline=12k ird=12
	nfsrdmactl tune --peer "$SERVER" ird=13
	assert_json '.settings | [.ord, .credits, .inline, .ird | [.source, .value]] ==
		[["built-in", 0], ["module", 3], ["default", 12288], ["peer", 13]]' \
		nfsrdmactl tune --json --peer "$SERVER"
	nfs_mount 3
	assert_json '.connections[0] | [.credits, .inline_send, .ird] == [3, 12288, 13]' \
		nfsrdmactl status --json

	nfsrdmactl tune --peer "$SERVER" --reset
	nfsrdmactl tune --reset inline
	assert_json '.rules == [] and .settings.inline.value == 11264 and .settings.ird.value == 12' \
		nfsrdmactl tune --json
}

other_is_monitoring() {
	ip netns exec other nfsrdmactl tune credits=5 >/dev/null
	[[ -s /tmp/other-events ]]
}

namespaces() {
	local other=(ip netns exec other nfsrdmactl) id

	ip netns add other
	defer ip netns delete other
	tune_client credits=7 ird=7
	"${other[@]}" monitor >/tmp/other-events &
	wait_for 60 other_is_monitoring
	nfs_mount 3
	id=$(only_connection id)
	nfsrdmactl reconnect "$id"

	assert_eq "$(setting credits)" 7
	assert_json '.settings | .credits.value == 5 and .ird.source == "built-in"' "${other[@]}" tune --json
	assert_json '.connections == []' "${other[@]}" status --json
	assert_json '.events == []' "${other[@]}" history --json
	assert_refused 1 'no connection' "${other[@]}" reconnect "$id"
	assert_no_match "$(</tmp/other-events)" "$SERVER"
	assert_json '.listeners == []' server unshare --net nfsrdmactl status --json

	# A container's root may tune its own namespace, but not open the machine's memory.
	unshare --map-root-user --net nfsrdmactl tune credits=9
	assert_refused 1 'first user namespace' unshare --map-root-user --net nfsrdmactl tune allow-unsafe=yes
	assert_refused 1 CAP_NET_ADMIN unshare --map-root-user nfsrdmactl tune credits=9
}

# until_stopped COMMAND...
until_stopped() {
	"$@"
	until [[ -e $SCRATCH/stop ]]; do
		"$@"
	done
}

dump_everything() {
	local command

	for command in status tune history; do
		nfsrdmactl $command >/dev/null
	done
}

mount_and_unmount() {
	nfs_mount 3 nolock,nconnect=2 "[$SERVER6]:/export-tmpfs" /mnt-churn
	ls /mnt-churn
	nfs_umount /mnt-churn
}

churn() {
	local round helper helpers=()

	nfs_mount 4.2
	start_io
	until_stopped dump_everything &
	helpers+=($!)
	server until_stopped dump_everything &
	helpers+=($!)
	until_stopped mount_and_unmount &
	helpers+=($!)
	defer touch "$SCRATCH/stop"
	for ((round = 1; round <= $1; round++)); do
		tune_client --now "credits=$((round * 7 % 40 + 1))" "inline=$((round * 5 % 32 + 1))k" \
			"keepalive=$((round * 100))ms"
		tune_server --now "credits=$((round * 11 % 40 + 1))" "ord=$round"
		await_io
	done
	touch "$SCRATCH/stop"
	for helper in "${helpers[@]}"; do
		wait "$helper"
	done
	finish_io
	assert_json ".connections[] | select(.mounts == [\"/mnt\"]) | .counters.reconnects >= 2 * $1 and
		(.endings | keys) - [\"admin\", \"peer-closed\"] == []" nfsrdmactl status --json
}

dry_run() {
	local id config=/tmp/fleet.conf

	nfs_mount 3
	id=$(only_connection id)
	printf '[client]\ncredits = 64\n' >$config
	assert_json "[.changes[] | [.key, .needs_reconnect, .connections]] ==
		[[\"credits\", false, [$id]], [\"inline\", true, [$id]]]" \
		nfsrdmactl tune --dry-run --now --save --config $config --json credits=8 inline=8k
	assert_eq "$(setting credits) $(only_connection counters.reconnects)" '128 0'
	[[ ! -e $config.d ]] || fail "a dry run wrote"

	# The kernel agrees with what the dry run said.
	tune_client credits=8 inline=8k
	assert_json ".pending == [{id: $id, keys: [\"inline\"]}]" nfsrdmactl tune --json

	assert_refused 0 "90-tune.conf:4, over 64 at $config:2" nfsrdmactl tune --save --config $config credits=8
	assert_refused 2 'reconnect-min=20s is above reconnect-max=10s' nfsrdmactl tune reconnect-min=20s
	assert_refused 0 'matches none' nfsrdmactl tune --dry-run --peer 203.0.113.0/24 credits=1
	assert_refused 0 'only serves' server nfsrdmactl tune --dry-run credits=1
}
