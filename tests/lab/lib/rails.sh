# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A client in a lab with two rails.

tune_both_rails() {
	nfsrdmactl tune --peer "$SERVER/32" "remote-addrs=$SERVER2" local-addrs=eth0,eth1 >/dev/null
}

mount_listed_rails() {
	tune_both_rails
	nfs_mount "$1" nconnect=4
}

# Only a stock server's addresses need listing.
mount_both_rails() {
	[[ $LAB_SERVER != stock ]] || tune_both_rails
	nfs_mount "$1" nconnect=4
}

# paths_are LIST
# Each path as "REMOTE STATE CONNECTIONS", with commas between.
paths_are() {
	json_holds "[.connections[0].paths[] | \"\(.remote | sub(\":2050$\"; \"\")) \(.state) \(.connections)\"] |
		join(\", \") == \"$1\"" nfsrdmactl status --json
}

assert_skipped_as() {
	assert_json ".connections[0].paths[1].cause == \"$1\"" nfsrdmactl status --json
	assert_match "$(nfsrdmactl status)" "skipped: $1 +0$"
	history_names "$1"
}

# export_to CLIENT(OPTIONS)...
# Who may use /export, until the scenario ends.
export_to() {
	local clients=("${@//(/(no_root_squash,no_subtree_check,fsid=1,}")

	defer on_server 'cp /src/scripts/guest/exports /etc/exports && exportfs -ra'
	on_server "sed -i 's|^/export\s.*|/export ${clients[*]}|' /etc/exports && exportfs -ra"
}

reply_cache_hits() {
	on_server "sed -n 's/^cache hits: *//p' /proc/fs/nfsd/reply_cache_stats"
}

# lose_reply_to_rename [VERSION]
# Process $RENAME makes a RENAME that runs on the server. Its reply is lost with the first rail.
lose_reply_to_rename() {
	nfs_mount "${1:-3}" actimeo=600
	wait_for 60 paths_are "$SERVER up 1, $SERVER2 up 0"
	mkdir /mnt/{first,old}
	mv /mnt/{first,second}
	stat /mnt/old >/dev/null
	CACHE_HITS=$(reply_cache_hits)
	# Python starts first, or a keepalive could find the cut before the call is sent.
	rm -f /tmp/rename.go
	mkfifo /tmp/rename.go
	python3 -c 'import os; open("/tmp/rename.go").read(); os.rename("/mnt/old", "/mnt/new")' &
	# shellcheck disable=SC2034 # for the caller
	RENAME=$!
	drop_rdma in 0 >/tmp/rename.go
}

assert_rename_was_cached() {
	on_server 'test -d /export/new'
	assert_eq "$(reply_cache_hits)" $((CACHE_HITS + 1)) "the number of replies from the cache"
}

# ensure_device RAIL
ensure_device() {
	[[ -e /sys/class/infiniband/rdma$1 ]] || lab-rdma add "$1"
}

# lose_rail cut|device|server-device RAIL
lose_rail() {
	[[ $1 == cut ]] || defer both ensure_device "$2"
	case $1 in
	cut) drop_rdma both "$2" ;;
	device) lab-rdma delete "$2" ;;
	server-device) server lab-rdma delete "$2" ;;
	esac
}

# restore_rail cut|device|server-device RAIL
restore_rail() {
	case $1 in
	cut) nft flush ruleset ;;
	device) lab-rdma add "$2" ;;
	server-device) server lab-rdma add "$2" ;;
	esac
}

# has_left_rail RAIL
# All four connections are on the other one.
has_left_rail() {
	spread_is $(($1 ? 4 : 0)) $(($1 ? 0 : 4))
}

# spread_is FIRST SECOND
spread_is() {
	local state device table
	local -A count=([rdma0]=0 [rdma1]=0)

	table=$(nfsrdmactl status)
	while read -r _ _ state device _; do
		[[ $state != connected ]] || count[$device]=$((count[$device] + 1))
	done <<<"$table"
	((count[rdma0] == $1 && count[rdma1] == $2))
}

# limit_rails RATE
limit_rails() {
	local rail

	for rail in 0 1; do
		tc qdisc add dev eth$rail root tbf rate "$1" burst 32k limit 4m
	done
}
