# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Too little memory, at either end.

lab full --kernel debug
lab full --kernel debug --provider siw
scenario --timeout 900 --reload failing-allocations failing_allocations

lab full --memory 384
lab full --memory 384 --client stock --server stock
lab full --memory 384 --kernel debug
lab full --memory 384 --kernel debug --provider siw
scenario --timeout 3600 three-times-memory three_times_memory

lab quick
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --timeout 400 --reload memory-limit memory_limit

# fail_allocations PERCENT MODULE
# Only allocations made for that module fail, and not those of nfsd or the lab.
fail_allocations() {
	local fault start size

	read -r size start < <(awk -v name="$2" '$1 == name { print $2, $6 }' /proc/modules)
	for fault in /sys/kernel/debug/{failslab,fail_page_alloc}; do
		echo "$start" >"$fault/require-start"
		printf '0x%x' $((start + size)) >"$fault/require-end"
		echo 6 >"$fault/stacktrace-depth"
		echo N >"$fault/ignore-gfp-wait"
		echo 0 >"$fault/verbose"
		echo 1000000 >"$fault/times"
		echo "$1" >"$fault/probability"
	done
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
}

failures_injected() {
	echo $((2000000 - $(</sys/kernel/debug/failslab/times) - $(</sys/kernel/debug/fail_page_alloc/times)))
}

failing_allocations() {
	local i here=nfsrdma_client there=nfsrdma_server

	[[ $LAB_CLIENT != stock ]] || here=rpcrdma
	[[ $LAB_SERVER != stock ]] || there=rpcrdma
	nfs_mount 4.2
	start_io
	defer both fail_allocations 0 sunrpc
	fail_allocations 5 $here
	server fail_allocations 1 $there
	for ((i = 0; i < 12; i++)); do
		fault_disconnect
		await_io
	done
	assert_ge "$(failures_injected)" 5 "the client's number of failed allocations"
	assert_ge "$(server failures_injected)" 5 "the server's number of failed allocations"
	both fail_allocations 0 sunrpc
	finish_io
}

three_times_memory() {
	local kib i

	read -r _ kib _ </proc/meminfo
	echo "the client has $((kib >> 10)) MiB"
	nfs_mount 4.2
	make_data /tmp/source 8
	for ((i = 0; i < 3 * kib; i += 8 << 10)); do
		cat /tmp/source
	done | tee /mnt/large | md5sum >/tmp/sum
	sync /mnt/large
	assert_eq "$(on_server 'md5sum </export/large')" "$(</tmp/sum)"
}

memory_limit() {
	local host

	server nfsrdmactl tune --server memory-limit=1m
	add_server_addresses {101..108}
	nfs_mount 3 nolock
	for host in {101..108}; do
		nfs_mount 3 nolock,retry=0 "${SERVER%.*}.$host:/export" "/mnt-$host" || break
	done
	history_names memory-limit
	server history_names memory-limit
	write_and_verify 2
	assert_json '.connections[0].credits == 1' nfsrdmactl status --json

	server nfsrdmactl tune --server --reset
	nfs_mount 3 nolock "${SERVER%.*}.108:/export" /mnt-108
	write_and_verify 1 /mnt-108
}
