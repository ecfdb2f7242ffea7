# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A client in a lab with two rails.

tune_both_rails() {
	nfsrdmactl tune --peer "$SERVER/32" "remote-addrs=$SERVER2" local-addrs=eth0,eth1 >/dev/null
}

mount_both_rails() {
	tune_both_rails
	nfs_mount "$1" nconnect=4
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
