# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs in the client of suites/packages.sh, after lib/assert.sh and lib/nfs.sh,
# with a function's name and the version as arguments.
set -eu -o pipefail

VERSION=$2
export LAB_CLIENT=nfsrdma

in_both() {
	on_server "$1" &
	eval "$1"
	wait $!
}

# Leaves both machines with no transport module loaded.
unload_transports() {
	nfs_umount
	in_both 'systemctl stop nfsrdmad nfs-server nfs-mountd'
	# shellcheck disable=SC2016 # each guest expands it
	in_both 'for module in nfsrdma_{client,server,core} rpcrdma; do
			while [[ -d /sys/module/$module ]] && ! rmmod $module; do sleep 1; done
		done'
}

# assert_autoloads CLIENT-MODULE SERVER-MODULE
assert_autoloads() {
	local loaded="lsmod | grep -oE '^(nfsrdma_(client|server)|rpcrdma)'"

	# Not rpc.nfsd by hand: starting mountd starts this unit too, and the two would race.
	on_server 'systemctl start nfs-server'
	mount -o rdma,port=2050,vers=3,nolock "$SERVER:/export" /mnt
	assert_eq "$(eval "$loaded")" "$1" "the client's transport"
	assert_eq "$(on_server "$loaded")" "$2" "the server's transport"
	write_and_verify 4
}

# /mnt runs on this version, with the tuning of /etc/nfsrdma.conf.
assert_tuned_mount() {
	assert_eq "$(</sys/module/nfsrdma_client/version)" "$VERSION"
	assert_match "$(nfsrdmactl --version)" "$VERSION"
	write_and_verify 4
	assert_eq "$(nfsrdmactl status --json | jq -c '[.connections[] |
		select(.role == "client" and .state == "connected") | .limits.credits.asked]')" \
		'[24]' "the tuned credits"
}

after_boot() {
	[[ -z $(ls /src) ]] || fail "the guest has a checkout"
	in_both 'systemctl is-active rdma-load-modules@rdma nfsrdmad'
	on_server 'test -d /sys/module/nfsrdma_server -a ! -d /sys/module/rpcrdma'
	assert_tuned_mount

	unload_transports
	assert_autoloads nfsrdma_client nfsrdma_server

	# The shutdown has a mount with unwritten data to deal with.
	nfs_umount
	systemctl start nfsrdmad mnt.mount
	make_data /mnt/unwritten 4
	echo checks passed >/dev/kmsg
}

stock_returns() {
	local output

	LAB_CLIENT=stock

	# A kernel that DKMS skips, so that modprobe.d names absent modules. The stand-in for
	# one that is not supported has an svc_xprt.h that declares nothing.
	unload_transports
	in_both "dkms remove nfsrdma/$VERSION -k $(uname -r) && test -e /lib/modprobe.d/nfsrdma.conf"
	output=$(KCPPFLAGS=-DSUNRPC_SVC_XPRT_H /etc/kernel/postinst.d/dkms "$(uname -r)" 2>&1)
	assert_match "$output" '^nfsrdma: kernel .* is not supported'
	assert_autoloads rpcrdma rpcrdma

	in_both 'dpkg --purge nfsrdma-dkms'
	assert_eq "$(dkms status; find /lib/modules /lib/modprobe.d /usr/src -name 'nfsrdma*')" '' \
		"what the package left"
	unload_transports
	assert_autoloads rpcrdma rpcrdma
}

# The steps of docs/installing.md, on a client that has booted with stock. DKMS compiles here.
make_install() {
	LAB_CLIENT=stock write_and_verify 4
	make -C /root/nfsrdma install
	assert_match "$(dkms status)" "^nfsrdma/$VERSION, $(uname -r), .*: installed$"
	nfs_umount
	systemctl stop nfs-server
	nfsrdmactl activate
	systemctl enable --now nfsrdmad
	mount /mnt
	assert_tuned_mount

	nfs_umount
	nfsrdmactl deactivate
	systemctl disable --now nfsrdmad
	make -C /root/nfsrdma uninstall
	assert_eq "$(dkms status; find /lib/modules /etc/modprobe.d /usr/{local,src} ! -type d -name 'nfsrdma*')" \
		'' "what make uninstall left"
	mount /mnt
	LAB_CLIENT=stock write_and_verify 4
}

"$1"
