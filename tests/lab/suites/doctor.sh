# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each cause is staged for real, and doctor must name it first. The scenarios
# reload the modules, so that none starts with the history of another.

lab quick
lab full --kernel 6.1
scenario healthy healthy
scenario tcp-in-use tcp_in_use
scenario --full stale-module stale_module
scenario --full --reload unsafe-memreg unsafe_memreg
scenario --reload no-rdma-route no_rdma_route
scenario --full --reload wrong-port-and-no-listener wrong_port_and_no_listener
scenario --reload dies-on-first-rpc dies_on_first_rpc
scenario --reload module-missing-and-stock-loaded module_missing_and_stock_loaded
scenario path-mtu path_mtu
scenario --full --reload remote-access remote_access
scenario --full --reload no-frwr no_frwr
scenario --full --reload rdma-blocked rdma_blocked
scenario --full --reload peer-silent peer_silent
scenario --full --reload memory-limit memory_limit
scenario --full link-errors link_errors
scenario --full --reload port-down own_port_down

logged() {
	kernel_log | grep -qE "^nfsrdma: .*: $1: "
}

# mount_fails_with CAUSE [PORT [SERVER]]
# The mount fails, and leaves one line with its cause, which explain reads back.
mount_fails_with() {
	dmesg -C
	assert_fails mount -t nfs -o "vers=4.2,rdma,port=${2:-2050},retry=0,soft,timeo=20,retrans=1" \
		"${3:-$SERVER}:/export" /mnt
	wait_for 30 logged "$1"
	assert_eq "$(kernel_log | grep '^nfsrdma: ' | grep -vc ': connected: ')" 1 \
		"the number of failures in: $(kernel_log)"
	diagnose 1 nfsrdmactl explain <(dmesg)
	assert_first error "$1"
}

machine_state() {
	nfsrdmactl tune --json
	nfsrdmactl history --json
	cut -d ' ' -f 1 /proc/modules
	cat /proc/mounts
}

healthy() {
	local before

	nfs_mount 4.2
	write_and_verify 1
	before=$(machine_state)
	diagnose 0 nfsrdmactl doctor
	assert_no_warning
	assert_report '.probes | map("\(.server) \(.port) \(.failed_step)") | join(",")' "$SERVER 2050 null"
	assert_eq "$(machine_state)" "$before" "the machine after doctor"

	diagnose 0 setpriv --reuid 1000 --regid 1000 --clear-groups nfsrdmactl doctor server
	assert_no_warning
	assert_report '.probes[0].steps[-1] | "\(.name) \(.passed)"' 'long-reply true'

	diagnose 0 server nfsrdmactl doctor
	assert_no_warning
	assert_report '.checks[] | select(.topic == "nfsd") | .text' 'listens on RDMA port 2050 and 20049'
}

# The second mount shares the first one's connection.
tcp_in_use() {
	mkdir -p /mnt-tcp
	mount -t nfs -o vers=4.2,tcp "$SERVER:/export-tmpfs" /mnt-tcp
	diagnose 0 nfsrdmactl doctor
	assert_no_warning
	nfs_mount 4.2
	assert_match "$(grep ' /mnt ' /proc/mounts)" proto=tcp
	doctor_names error tcp-in-use
}

stale_module() {
	local file version

	file=$(modinfo -n nfsrdma_client)
	version=$(</sys/module/nfsrdma_client/version)
	cp "$file" /tmp/nfsrdma_client.ko
	defer mv /tmp/nfsrdma_client.ko "$file"
	LC_ALL=C sed -i "s/version=$version/version=9${version:1}/" "$file"
	defer rm /etc/sysctl.d/rdma.conf
	echo 'sunrpc.rdma_slot_table_entries = 64' >/etc/sysctl.d/rdma.conf
	doctor_names warning stale-module
	assert_match "$REPORT" "is 9${version:1}"
	assert_report '.findings[1].cause' stale-sysctl
}

unsafe_memreg() {
	nfsrdmactl tune memreg=physical allow-unsafe=yes
	nfs_mount 4.2
	doctor_names warning unsafe-memreg
	assert_match "$REPORT" 'uses the global key'
}

no_rdma_route() {
	defer ip link delete plain0
	ip link add plain0 type dummy
	ip address add 203.0.113.2/24 dev plain0
	ip link set plain0 up
	mount_fails_with no-rdma-route 2050 203.0.113.1
	doctor_names error no-rdma-route
	assert_match "$REPORT" 'leaves by plain0'
}

wrong_port_and_no_listener() {
	on_server 'lab-nfsd stop && rpc.nfsd --rdma=20049 2'
	mount_fails_with no-listener
	doctor_names error wrong-port
	assert_report '.findings[0].consequences[0].cause' no-listener
	assert_match "$REPORT" 'Mount with port=20049'

	on_server 'lab-nfsd stop && rpc.nfsd 2'
	doctor_names error no-listener "$SERVER"
	defer on_server 'rm /etc/nfs.conf.d/rdma.conf'
	on_server 'mkdir -p /etc/nfs.conf.d && printf "[nfsd]\nrdma=y\n" >/etc/nfs.conf.d/rdma.conf'
	diagnose 1 server nfsrdmactl doctor
	assert_first error no-listener
}

listens_on() {
	on_server 'rdma resource show cm_id' | grep -q "LISTEN.*:$1\b"
}

# rping accepts a connection, and has no room for an RPC.
dies_on_first_rpc() {
	on_server "rping -s -P -p 2051 &>/dev/null & echo \$! >$SCRATCH/rping"
	defer on_server "kill \$(<$SCRATCH/rping)"
	wait_for 30 listens_on 2051
	mount_fails_with dies-on-first-rpc 2051
	doctor_names error dies-on-first-rpc
	assert_report '.probes[0].failed_step' null-call
}

module_missing_and_stock_loaded() {
	lab-transport none
	doctor_names warning module-missing "$SERVER"
	assert_report '.probes[0].failed_step' null
	assert_fails test -d /sys/module/nfsrdma_core

	lab-transport stock
	nfs_mount 4.2
	doctor_names warning stock-loaded
	assert_match "$REPORT" 'no file in modprobe.d'
	assert_report '.probes[0].failed_step' null
}

path_mtu() {
	server drop_input meta length gt 1500
	doctor_names error path-mtu "$SERVER"
	assert_report '.probes[0] | "\(.failed_step) \(.largest_call)"' 'sizes 1024'
}

# The client names memory with a key that it never registered.
remote_access() {
	nfsrdma-peer client "$SERVER" write-bad-handle
	wait_for 30 server logged remote-access
	diagnose 0 server nfsrdmactl doctor
	assert_first warning remote-access
	assert_report '.findings[0].peer' "$CLIENT"
}

rdma_blocked() {
	local start

	server drop_rdma in
	mount_fails_with rdma-blocked
	start=$(now_ms)
	doctor_names error rdma-blocked
	assert_le $(($(now_ms) - start)) 15000 "doctor's time in ms"
}

peer_silent() {
	nfsrdmactl tune keepalive=500ms
	nfs_mount 4.2
	server drop_input
	wait_for 60 logged peer-silent
	doctor_names error peer-silent
	assert_match "$REPORT" 'peer-silent: keepalive failed'

	heal_network
	write_and_verify 1
	doctor_names warning peer-silent
}

probe_is_refused() {
	! nfsrdmactl probe "$SERVER" --port 2050
}

memory_limit() {
	nfs_mount 3 nconnect=16,soft,timeo=20
	on_server 'nfsrdmactl tune --server memory-limit=1M'
	touch /mnt/{1..32} &
	wait_for 60 probe_is_refused
	doctor_names error memory-limit
}

link_errors_reported() {
	[[ $(nfsrdmactl doctor --json | jq '.findings | any(.cause == "link-errors")') == true ]]
}

# A gap in the server's RDMA Writes is counted by the client's port. Lost Read responses are not.
link_errors() {
	server truncate -s 2M /export/file
	nfs_mount 4.2
	server tc qdisc add dev eth0 root netem loss 2%
	until [[ -e /tmp/stop ]]; do dd if=/mnt/file of=/dev/null bs=256k iflag=direct status=none; done &
	wait_for 60 link_errors_reported
	# A call that is killed while it waits for a resend would still be in flight in the next scenario.
	heal_network
	touch /tmp/stop
	wait $!
}

own_port_down() {
	port_down 0
	doctor_names error port-down "$SERVER"
	# Soft-RoCE also stops its CM if that has a message to send meanwhile.
	assert_report '[.findings[] | select(.cause != "cm-stopped")] | length' 1
}

no_frwr() {
	lab-transport nfsrdma no-frwr
	nfs_mount 4.2
	doctor_names warning no-frwr
	diagnose 0 nfsrdmactl explain <(ibv_devinfo -v)
	assert_first warning no-frwr
	assert_match "$(grep ' /mnt ' /proc/mounts)" wsize=32768
	assert_match "$REPORT" 'inline mode, with I/O up to 32KiB'
	nfs_umount

	nfsrdmactl tune memreg=frwr
	mount_fails_with no-frwr
	doctor_names error no-frwr
}
