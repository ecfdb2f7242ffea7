# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Verified I/O on a hard mount outlives each fault, with no error and no lost byte.

lab full
lab full --kernel debug
lab full --kernel debug --provider siw
lab full --client stock --server stock
scenario --timeout 3600 --reload many-disconnects disconnects 500

lab quick --cpus 2
lab full --kernel 6.1
lab full --kernel debug
lab full --kernel debug --provider siw
lab full --client stock --server stock
scenario --reload nfsd-restart survives 3 fault_nfsd_restart
scenario device-busy survives 4.2 fault_device
scenario --full server-device-busy survives 3 fault_server_device
scenario --full --reload nfsd-restart-v4 survives 4.2 fault_nfsd_restart
scenario --full device-idle device_idle
scenario --full --reload device-connecting device_connecting
scenario --full partition-in survives 3 fault_partition in
scenario --full partition-out survives 4.2 fault_partition out
scenario --full address survives 3 fault_address
scenario --full server-address survives 4.2 fault_server_address
scenario --full partition-both survives 3 fault_partition both
scenario --full --timeout 400 loss loss
scenario disconnects disconnects 10
# Last, because stock's module does not unload after it.
scenario --full --timeout 600 --reload server-reset server_reset

lab quick --cpus 2
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --full --reload slow-server slow_server
scenario --full --reload unmount-while-cut unmount_while_cut
scenario --reload partition partition 3
scenario --reload mistyped-address mistyped_address
scenario --full --reload long-partition partition 25
scenario --full --timeout 400 --reload back-off back_off
scenario --full --reload silent-server silent_server
scenario --full --reload silent-client silent_client

lab full --kernel debug --provider siw
scenario unanswered-attempts unanswered_attempts

# survives VERSION FAULT...
survives() {
	nfs_mount "$1"
	start_io
	await_io
	"${@:2}"
	finish_io
}

device_idle() {
	nfs_mount 3
	write_and_verify 1
	both fault_device
	write_and_verify 1
	assert_ge "$(xprt_stat connect_count)" 2 "the number of connections made"
}

# sunrpc takes any text for an address, and leaves the transport with none.
mistyped_address() {
	local address

	nfs_mount 3 nolock,soft,timeo=100,retrans=1
	for address in server.example "$SERVER"; do
		echo "$address" >/sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/dstaddr
		write_and_verify 1
	done
	assert_eq "$(xprt_stat connect_count)" 3 "the number of connections made"
}

device_connecting() {
	nfs_mount 3
	start_io
	await_io
	drop_rdma both
	on_server 'lab-nfsd restart'
	sleep 3
	both fault_device
	heal_network
	finish_io
}

# What was acknowledged before the reset is on the disk after it.
server_reset() {
	nfs_mount 3
	make_data /tmp/before 4
	dd if=/tmp/before of=/mnt/before bs=1M conv=fsync status=none
	start_io
	await_io
	reset_server
	finish_io
	assert_eq "$(on_server 'md5sum </export/before')" "$(md5sum </tmp/before)"
}

# On soft-iWARP a keepalive completes when TCP takes it, so it is TCP that gives up,
# by default after 15 minutes. The provider reports that as a disconnect.
expect_silence() {
	SILENCE=peer-silent
	[[ $LAB_PROVIDER == siw ]] || return 0
	SILENCE+='|peer-closed'
	defer both sysctl -q "net.ipv4.tcp_retries2=$(sysctl -n net.ipv4.tcp_retries2)"
	both sysctl -q net.ipv4.tcp_retries2=4
}

# partition SECONDS
# A client that had begun to back off, or waited for the CM to resend, would take
# 4 s or more to resume. The debug kernel needs about that long to connect at all.
partition() {
	local healed resumed limit=3500

	[[ $LAB_KERNEL != debug ]] || limit=15000

	expect_silence
	nfs_mount 3 noac
	start_io
	await_io
	drop_rdma both
	# If all its Sends had been acknowledged, the client would have nothing to resend.
	stat /mnt >/dev/null &
	wait_for 30 history_names "retry-exceeded|$SILENCE"
	sleep "$1"
	nft flush ruleset
	healed=$(now_ms)
	stat /mnt >/dev/null
	resumed=$(($(now_ms) - healed))
	echo "resumed $resumed ms after the path returned"
	assert_le $resumed $limit "the time in ms to resume"
	finish_io
	assert_le "$(kernel_log | grep -c 'nfsrdma: ')" 6 "the number of log lines"
}

# Prints the milliseconds between the traced connection attempts.
attempt_gaps() {
	awk '/nfsrdma_cm_event/ {
		match($0, /[0-9]+\.[0-9]+:/)
		now = substr($0, RSTART, RLENGTH - 1)
		if (last) printf "%d\n", (now - last) * 1000
		last = now
	}' /sys/kernel/tracing/trace
}

has_long_gaps() {
	(($(attempt_gaps | awk '$1 > 2500' | wc -l) >= $1))
}

# A busy machine makes a gap longer, so only jitter explains one under reconnect-max.
back_off() {
	local event=/sys/kernel/tracing/events/nfsrdma/nfsrdma_cm_event gaps

	nfsrdmactl tune reconnect-max=4s
	nfs_mount 3
	start_io
	await_io
	: >/sys/kernel/tracing/trace
	echo 'event == 0' >$event/filter # RDMA_CM_EVENT_ADDR_RESOLVED
	echo 1 >$event/enable
	on_server 'lab-nfsd stop'
	wait_for 200 has_long_gaps 15
	echo 0 >$event/enable
	on_server 'lab-nfsd start'
	echo "ms between attempts: $(attempt_gaps | xargs)"
	gaps=$(attempt_gaps | tail -n 14 | sort -n)
	assert_ge "${gaps%%$'\n'*}" 2500 "the shortest of the last gaps"
	assert_le "${gaps%%$'\n'*}" 3800 "the shortest of the last gaps"
	finish_io
}

# Each RDMA Read is one packet: soft-RoCE fails the queue pair when it resumes a longer one.
loss() {
	[[ $LAB_CLIENT == stock ]] || tune_client inline=4k
	nfs_mount 4.2
	both tc qdisc add dev eth0 root netem delay 1ms loss 2% reorder 2%
	fio_verify --direct=1 --ioengine=libaio --iodepth=8 --size=2m --bs=4k --filename=lossy
	assert_eq "$(dd if=/mnt/lossy bs=64k iflag=direct status=none | md5sum)" \
		"$(on_server 'md5sum </export/lossy')"
	echo "$(xprt_stat connect_count) connections made"
	# The control is of the data alone.
	[[ $LAB_CLIENT != stock ]] || return 0
	# Soft-RoCE's resend of a registration ends the first, and the client then avoids that.
	assert_le "$(xprt_stat connect_count)" 2 "the number of connections made"
}

# disconnects COUNT
# The loop starts no program: on the debug kernel that costs more than a reconnect.
disconnects() {
	local seed=${LAB_SEED:-$RANDOM} made=0 goal writer='' silence

	echo "LAB_SEED=$seed"
	RANDOM=$seed
	nfs_mount 4.2
	start_io
	goal=$(($(xprt_stat connect_count) + $1))
	exec {silence}<> <(:)
	while ((made < goal)); do
		# A writer that finds the transport locked is never woken by sunrpc.
		[[ -z $writer ]] || kill -KILL "$writer" 2>/dev/null || :
		echo "$SERVER" >/sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/dstaddr &
		writer=$!
		disown "$writer" 2>/dev/null || : # unless it has ended already
		read -r -t "0.$((RANDOM % 9))$((RANDOM % 9 + 1))" -u $silence || :
		[[ $(</proc/self/mountstats) =~ xprt:.rdma\ [0-9]+\ [0-9]+\ ([0-9]+) ]]
		made=${BASH_REMATCH[1]}
	done
	finish_io
	echo "$(wc -l </tmp/background.rounds) rounds of I/O"
}

# Every credit is held by a write that the frozen export will not finish.
# A keepalive that is set goes out while calls wait, too.
hold_all_credits() {
	nfsrdmactl tune credits=2 keepalive=250ms
	nfs_mount 3
	hold_writes 3 2
}

silent_server() {
	expect_silence
	hold_all_credits
	drop_rdma both
	wait_for 30 history_names "$SILENCE"
	heal_network
	release_held
}

slow_server() {
	hold_all_credits
	wait_for 60 json_holds '.connections[0].counters.keepalives > 40' nfsrdmactl status --json
	release_held
	assert_eq "$(xprt_stat connect_count)" 1 "the number of connections made"
}

silent_client() {
	expect_silence
	server nfsrdmactl tune --server keepalive=1s
	nfs_mount 3
	# The server announces its addresses after the first call. That Send must not meet the cut.
	sleep 3
	drop_rdma both
	server wait_for 30 history_names "$SILENCE"
	assert_json '.connections == []' server nfsrdmactl status --json
}

unmount_while_cut() {
	nfs_mount 3 noac
	drop_rdma both
	assert_fails timeout -s KILL 4 stat /mnt/absent
	umount -cf /mnt
	wait_for 30 json_holds '.connections == []' nfsrdmactl status --json
	wait_for 30 rmmod nfsrdma_client
	modprobe nfsrdma_client
}

has_unanswered_attempts() {
	(($(ss -Htn state syn-sent dport = :2050 | wc -l) >= 4))
}

# Each attempt blocks in TCP for two minutes. A worker that waited would count as hung.
unanswered_attempts() {
	nfs_mount 3
	start_io
	await_io
	drop_rdma both
	fault_disconnect
	wait_for 60 has_unanswered_attempts
	assert_no_match "$(cat /proc/[0-9]*/stack 2>/dev/null || :)" nfsrdma_queue_close
	heal_network
	finish_io
}
