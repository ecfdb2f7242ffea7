# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A client in a lab with two rails.

tune_both_rails() {
	nfsrdmactl tune --peer "$SERVER/32" "remote-addrs=$SERVER2" local-addrs=eth0,eth1 >/dev/null
}

# spread_is FIRST SECOND
spread_is() {
	json_holds "[.connections[] | select(.state == \"connected\") | .device] |
		[map(select(. == \"rdma0\")), map(select(. == \"rdma1\"))] | map(length) == [$1, $2]" \
		nfsrdmactl status --json
}

# limit_rails RATE
limit_rails() {
	local rail

	for rail in 0 1; do
		tc qdisc add dev eth$rail root tbf rate "$1" burst 32k limit 4m
	done
}
