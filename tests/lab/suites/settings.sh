# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No setting leaves a mount without a way to connect, now or at its next reconnect.

lab quick
lab full --kernel debug
scenario --reload refused-addresses refused_addresses
scenario --full refused-payload refused_payload
scenario --full --reload refused-at-server refused_at_server
scenario --reload falls-back-from-memreg falls_back memreg=inline
scenario --full --reload falls-back-from-name falls_back local-addrs=rdma7
scenario --full --reload falls-back-from-route falls_back local-addrs=lo
scenario --full --reload falls-back-now falls_back_now
scenario --full --reload outage-is-no-refusal outage_is_no_refusal

assert_undisturbed() {
	write_and_verify 1
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
}

refused_addresses() {
	local case

	nfs_mount 3
	for case in 'rdma00:did you mean rdma0' 'eth00:did you mean eth0' '203.0.113.7:its RDMA interfaces are eth0'; do
		assert_refused 1 "${case#*:}" nfsrdmactl tune --peer "$SERVER" --now "local-addrs=${case%%:*}"
	done
	assert_json '.rules == []' nfsrdmactl tune --json
	assert_undisturbed
}

refused_payload() {
	nfs_mount 3
	assert_refused 1 'unchanged: a mount relies.*use memreg=auto' \
		nfsrdmactl tune --now --save --config /tmp/refused.conf memreg=inline
	assert_eq "$(setting memreg)" auto
	assert_eq "$(ls -A /tmp/refused.conf.d)" '' "what was saved"
	assert_undisturbed
}

# The client cannot fall back from a change at the other end.
refused_at_server() {
	nfsrdmactl tune memreg=inline
	nfs_mount 3
	assert_refused 1 "relies on this server's inline size" server nfsrdmactl tune --server inline=4k
	assert_undisturbed
}

# falls_back SETTING
# The setting waits for the next connect, and then cannot make one.
falls_back() {
	nfs_mount 3 nconnect=2
	write_and_verify 1
	nfsrdmactl tune "$1"
	fault_disconnect
	timeout -s KILL 60 mkdir /mnt/{1,2}
	write_and_verify 1
	assert_match "$(kernel_log)" "bad-config: connected with the previous settings, since the new ${1%=*} "
	doctor_names warning bad-config

	nfsrdmactl tune --reset "${1%=*}"
	assert_json '.pending == []' nfsrdmactl tune --json --now
	write_and_verify 1
}

# The machine has that address, so only an attempt shows that it leads nowhere.
falls_back_now() {
	nfs_mount 3
	assert_refused 1 'could not use it: bad-config' nfsrdmactl tune --now local-addrs=lo
	write_and_verify 1
}

# A good setting first meets a cut path. Each connection's attempts alternate on their own.
outage_is_no_refusal() {
	nfs_mount 3 nconnect=4,noac
	stat /mnt /mnt /mnt /mnt >/dev/null
	nfsrdmactl tune tos=104
	drop_rdma both
	nfsrdmactl tune --now || : # it cannot finish
	sleep 8
	heal_network
	stat /mnt /mnt /mnt /mnt >/dev/null
	assert_json '.pending == []' nfsrdmactl tune --json
	assert_fails history_names bad-config
}
