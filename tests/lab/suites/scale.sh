# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Many connections to one server.

lab full
scenario --timeout 400 --reload unloaded-memory unloaded_memory

lab full
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --timeout 1800 --reload linear-growth linear_growth

unloaded_memory() {
	local ours stock

	ours=$(connection_kib)
	run_deferred
	use_transports stock stock
	stock=$(connection_kib)
	echo "KiB in the client and the server: nfsrdma $ours, stock $stock"
	assert_le "${ours#* }" "${stock#* }" "the server's KiB for a connection"
}

# Fills KIB and MILLISECONDS with the cost of each connection that the mounts add.
add_connections() {
	local before began count=$(($1 * ($# - 1)))

	before=$(server used_kib)
	began=$(now_ms)
	mount_connections "$@"
	MILLISECONDS=$((($(now_ms) - began) / count))
	KIB=$((($(server used_kib) - before) / count))
	echo "$count more connections: $MILLISECONDS ms and $KIB KiB each"
}

linear_growth() {
	local first host

	on_server 'rpc.nfsd 32'
	add_server_addresses {101..118}
	mount_connections 7 101
	add_connections 9 102 103
	first=$KIB
	add_connections 16 {104..115}
	add_connections 13 116 117 118
	assert_le $KIB $((first * 5 / 4)) "the KiB for each of the last connections"

	for host in {101..118}; do
		write_and_verify 1 "/mnt-$host"
	done
	assert_json '.connections | length == 256 and all(.state == "connected" and .counters.rpcs > 0)' \
		server nfsrdmactl status --json
}
