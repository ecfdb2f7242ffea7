# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A client in a lab with two rails.

tune_both_rails() {
	nfsrdmactl tune --peer "$SERVER/32" "remote-addrs=$SERVER2" local-addrs=eth0,eth1 >/dev/null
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
