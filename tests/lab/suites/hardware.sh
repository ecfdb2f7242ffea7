# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What real adapters do and soft ones do not, as tests/adapter imitates it.

for profile in bounce mlx5 no-local-invalidate; do
	lab quick --adapter $profile
	lab full --adapter $profile --kernel 6.1
	lab full --adapter $profile --kernel debug
done
lab full --adapter mlx5 --server stock
lab full --adapter no-local-invalidate --server stock
# Behind bounce buffers, the stock server of 6.12 corrupts data, with its own client too.
lab full --adapter bounce --kernel 6.1 --server stock
lab full --adapter bounce --kernel debug --provider siw
lab full --adapter cxgb4 --kernel debug --provider siw
lab full --adapter cxgb4 --kernel debug --provider siw --server stock
scenario --timeout 400 v3 verified_io 3
scenario --timeout 400 --full v4.2 verified_io 4.2
scenario --timeout 400 --full --reload largest-v3 largest 3
scenario --timeout 400 --full --reload largest-v4.2 largest 4.2

# Stock is the check on the profiles. Its client needs LOCAL_INV, so only its server meets hns.
lab full --adapter mlx5 --client stock
lab full --adapter mlx5 --client stock --server stock
lab full --adapter bounce --client stock
lab full --adapter bounce --kernel 6.1 --client stock --server stock
lab full --adapter cxgb4 --kernel debug --provider siw --client stock
scenario --timeout 400 control-v3 verified_io 3
scenario --timeout 400 control-v4.2 verified_io 4.2

lab quick --adapter bounce
lab full --adapter bounce --kernel debug
lab full --adapter bounce --kernel debug --provider siw
scenario --timeout 400 bounce-buffers-run-out bounce_buffers_run_out

lab quick --adapter mlx5
scenario --reload send-queue-bytes send_queue_bytes

lab full --adapter mlx5
lab full --adapter mlx5 --kernel debug
scenario withdrawn-while-built withdrawn_while_built

lab full --adapter cxgb4 --kernel debug --provider siw
scenario --reload iwarp-quirks iwarp_quirks

lab full
lab full --kernel debug
scenario --reload stale-connection stale_connection
scenario --reload bond-fails-over bond_fails_over
scenario localhost mount_localhost

has_quirk() {
	json_holds "any(.connections[].quirks[]; . == \"$1\")" nfsrdmactl status --json
}

# A long listing needs a Reply chunk of a head, pages and a tail.
list_long_directory() {
	on_server 'mkdir /export/long && seq -f /export/long/%0100g 300 | xargs touch'
	find /mnt/long -mindepth 1 -printf '%f\n' | sort | cmp - <(seq -f %0100g 300)
}

# The memory of these starts and ends inside a page.
unaligned_direct_io() {
	fio_verify --direct=1 --iomem_align=8 --bsrange=20001-300007 --bs_unaligned --size=1m
}

# verified_io VERSION
verified_io() {
	both adapter_reset
	nfs_mount "$1" retry=0
	mixed_verified_io
	# Behind bounce buffers, stock's client fails these, and its server hangs up on them.
	[[ $LAB_ADAPTER == bounce && $LAB_CLIENT$LAB_SERVER == *stock* ]] || unaligned_direct_io
	list_long_directory
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	assert_eq "$(adapter_counter refused_posts) $(server adapter_counter refused_posts)" '0 0' \
		"the numbers of refused posts"
	[[ $LAB_CLIENT == nfsrdma ]] || return 0
	case $LAB_ADAPTER in
	bounce) has_quirk bounce-buffers ;;
	mlx5)
		has_quirk gap-regions
		(($(only_connection inline_recv) > 65536)) ||
			assert_ge "$(adapter_counter gapped_regions)" 1 "the number of regions with a gap"
		;;
	no-local-invalidate) has_quirk no-local-invalidate ;;
	esac
}

# largest VERSION
largest() {
	nfsrdmactl tune credits=1024 inline=256k
	[[ $LAB_SERVER == stock ]] || server nfsrdmactl tune --server credits=1024 inline=256k
	verified_io "$1"
}

# leave_bounce_buffers KIB|all
leave_bounce_buffers() {
	echo "$1" >"$ADAPTER/bounce_left"
}

bounce_buffers_in_use() {
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	cat /sys/kernel/debug/swiotlb/io_tlb_used
}

bounce_buffers_are() {
	(($(bounce_buffers_in_use) == $1 && $(server bounce_buffers_in_use) == $2))
}

# The server has room for less than one WRITE, and the client for two.
bounce_buffers_run_out() {
	local in_client in_server

	wait_for 60 json_holds '.connections == []' server nfsrdmactl status --json
	in_client=$(bounce_buffers_in_use) in_server=$(server bounce_buffers_in_use)
	nfs_mount 3
	defer both leave_bounce_buffers all
	leave_bounce_buffers 2816
	server leave_bounce_buffers 704
	fio_verify --direct=1 --ioengine=libaio --iodepth=4 --bs=1m --size=4m
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	assert_match "$(kernel_log)" 'swiotlb buffer is full'
	assert_match "$(server kernel_log)" 'swiotlb buffer is full'

	both leave_bounce_buffers all
	nfs_umount
	wait_for 60 bounce_buffers_are "$in_client" "$in_server"
}

send_queue_bytes() {
	nfsrdmactl tune credits=512 inline=64k
	nfs_mount 3 retry=0
	write_and_verify 1
	has_quirk smaller-queues
	assert_ge "$(only_connection rq_depth)" 200 "the depth of the receive queue"
}

iwarp_quirks() {
	assert_match "$(ibv_devinfo -d rdma0)" PORT_INIT
	nfsrdmactl tune keepalive=250ms
	nfs_mount 3 retry=0
	wait_for 30 json_holds '.connections[0].counters.keepalives > 3' nfsrdmactl status --json
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
	has_quirk smaller-queues
	assert_ge "$(only_connection sq_depth)" 512 "the depth of the send queue"
	nfsrdmactl doctor
}

# A new device numbers its queue pairs as the old one did, as after a reboot.
renew_device() {
	lab-rdma delete
	lab-rdma add
}

# netem delivers each request together with its withdrawal. The CM takes that in while
# the server waits for the adapter, and then refuses a queue pair for the request.
withdrawn_while_built() {
	nfs_mount 3
	tc qdisc add dev eth0 root netem slot 3s 3s
	for _ in {1..16}; do
		assert_fails timeout 1 rping -c -a "$SERVER" -p 2050
	done
	tc qdisc delete dev eth0 root
	server wait_for 30 history_names 'peer-closed|adapter-error'
	write_and_verify 1
	assert_json 'any(.. | .cause? == "adapter-error"; .) | not' server nfsrdmactl history --json
}

stale_connection() {
	server nfsrdmactl tune --server keepalive=off
	renew_device
	nfs_mount 3 nconnect=2
	write_and_verify 1
	drop_rdma both
	nfs_umount
	renew_device
	heal_network
	assert_json '.connections | length == 2' server nfsrdmactl status --json
	nfs_mount 3 retry=0
	write_and_verify 1
	assert_json '.connections | length <= 2' server nfsrdmactl status --json
}

BOND=198.18.0.1

listener_id() {
	rdma -j resource show cm_id | jq -er ".[] | select(.state == \"LISTEN\" and .\"src-addr\" == \"$BOND:2050\") | .\"cm-idn\""
}

listener_has_changed() {
	local id

	id=$(listener_id) && [[ $id != "$1" ]]
}

remove_bond() {
	lab-nfsd stop
	rdma link delete rdma-bond
	ip -batch - <<<$'link delete bond\nlink delete left\nlink delete right'
}

# Soft-RoCE sits on the bond itself, where even the old listener would still hear.
fail_bond_over() {
	local id

	modprobe bonding max_bonds=0
	modprobe dummy numdummies=0
	ip -batch - <<-EOF
		link add bond type bond mode active-backup fail_over_mac active
		link add left master bond type dummy
		link add right master bond type dummy
		address add $BOND/24 dev bond
		link set bond up
	EOF
	rdma link add rdma-bond type rxe netdev bond
	lab-nfsd stop
	python3 /src/tests/lab/programs/nfsd_listen.py $BOND 2050
	echo 2 >/proc/fs/nfsd/threads
	id=$(listener_id)
	ip link set bond type bond active_slave right
	wait_for 30 listener_has_changed "$id"
	sleep 3
	assert_match "$(nfsrdmactl status)" "$BOND:2050"
	nfsrdmactl probe $BOND
}

bond_fails_over() {
	defer server remove_bond
	server fail_bond_over
}

mount_localhost() {
	assert_fails nfs_mount 4.2 retry=0 localhost:/export
	history_names no-rdma-route
	assert_fails history_names device-removed
}
