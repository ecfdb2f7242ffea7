# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Swapping transports with activate and deactivate, and what the tools say without ours.

lab quick
lab full --kernel 6.1
lab full --kernel debug
scenario --reload round-trip round_trip
scenario --full --reload server server_round_trip
scenario --full --reload nothing-loaded nothing_loaded
scenario --full --reload failed-load failed_load
scenario --full --reload holders holders
scenario --full --reload --timeout 400 upgrade upgrade
scenario --full --reload modprobe-remove modprobe_remove

loaded() {
	awk '$1 ~ /^(nfsrdma_(core|client|server)|rpcrdma)$/ { print $1 }' /proc/modules | sort | xargs
}

OURS='nfsrdma_client nfsrdma_core nfsrdma_server'

round_trip() {
	nfs_mount 3
	assert_refused 1 "the mount of $SERVER:/export on /mnt$" nfsrdmactl deactivate
	assert_eq "$(loaded)" 'nfsrdma_client nfsrdma_core'
	nfs_umount
	assert_refused 1 'only root' as_nobody nfsrdmactl deactivate

	assert_json '.transport == "stock" and .changed' nfsrdmactl deactivate --json
	assert_eq "$(loaded)" rpcrdma
	assert_refused 3 "stock-loaded.*'nfsrdmactl activate'" nfsrdmactl status
	nfs_mount 3
	LAB_CLIENT=stock write_and_verify 1
	assert_refused 1 ' on /mnt$' nfsrdmactl activate
	assert_eq "$(loaded)" rpcrdma
	nfs_umount

	nfsrdmactl activate
	assert_eq "$(loaded)" "$OURS"
	assert_json '.changed == false' nfsrdmactl activate --json
	nfs_mount 3
	write_and_verify 1
}

server_round_trip() {
	local command

	for command in deactivate:rpcrdma "activate:$OURS"; do
		assert_refused 1 "listener on RDMA port 20049" server nfsrdmactl "${command%:*}"
		server lab-nfsd stop
		server nfsrdmactl "${command%:*}"
		server lab-nfsd start
		assert_eq "$(server loaded)" "${command#*:}"
		nfs_mount 3
		write_and_verify 1
		nfs_umount
	done
}

nothing_loaded() {
	local command

	lab-transport none
	for command in status tune history monitor top 'reconnect 1'; do
		# shellcheck disable=SC2086 # a command and its argument
		assert_refused 3 'module-missing' nfsrdmactl $command
	done
	assert_json '.devices[0].memreg == "frwr"' nfsrdmactl devices --json
	assert_eq "$(loaded)" ''
	nfsrdmactl activate
	assert_eq "$(loaded)" "$OURS"
}

failed_load() {
	nfsrdmactl deactivate
	echo 'options nfsrdma_core credits=lots' >/etc/modprobe.d/broken.conf
	defer rm /etc/modprobe.d/broken.conf
	assert_refused 1 'cannot load nfsrdma_core.*before is in place' nfsrdmactl activate
	assert_eq "$(loaded)" rpcrdma
}

holders() {
	local pid

	nfs_mount 3
	unshare --mount sleep 600 &
	pid=$!
	wait_for 30 grep -qx sleep /proc/$pid/comm
	nfs_umount
	assert_refused 1 "on /mnt in the namespace mnt:\[[0-9]+\] of sleep \(PID $pid\)$" nfsrdmactl deactivate
	kill $pid
	wait $pid || true

	nfs_mount 3
	env --chdir /mnt sleep 600 &
	pid=$!
	wait_for 30 grep -qx sleep /proc/$pid/comm
	assert_refused 1 "on /mnt, in use by sleep \(PID $pid\)$" nfsrdmactl deactivate
	umount -l /mnt
	assert_refused 1 "'umount -l' detached, in use by sleep \(PID $pid\)$" nfsrdmactl deactivate
}

# The directory is made anew each time the module loads.
module_identity() {
	stat -c %i /sys/module/nfsrdma_core
}

upgrade() {
	local before threads

	nfs_mount 3
	assert_refused 1 "the mount of $SERVER:/export on /mnt$" nfsrdmactl upgrade --force
	tune_server --peer 203.0.113.0/24 allow=no
	before=$(server module_identity)
	threads=$(server cat /proc/fs/nfsd/threads)
	assert_json '.changed == false' server nfsrdmactl upgrade --json
	assert_eq "$(server module_identity)" "$before"

	start_io
	await_io
	assert_json '.changed and .nfsd_restarted' server nfsrdmactl upgrade --force --json
	finish_io
	[[ $(server module_identity) != "$before" ]] || fail "the modules were not loaded again"
	assert_eq "$(server cat /proc/fs/nfsd/threads)" "$threads"
	assert_json '[.listeners[].port] | unique == [2050, 20049]' server nfsrdmactl status --json
	assert_eq "$(server setting allow --server --peer 203.0.113.1)" no
}

removed_by() {
	modprobe -r "$1" && [[ -z $(loaded) ]]
}

modprobe_remove() {
	local name

	nfs_mount 3
	assert_fails modprobe -r rpcrdma
	write_and_verify 1
	nfs_umount
	for name in rpcrdma rpcrdma6 xprtrdma svcrdma; do
		nfsrdmactl activate
		wait_for 30 removed_by $name
		assert_no_match "$(ls /sys/module/rdma_cm/holders 2>&1)" nfsrdma
	done
	modprobe -r rpcrdma
	nfsrdmactl deactivate
	removed_by xprtrdma
}
