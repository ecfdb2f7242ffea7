# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Mounts that work badly. Each cause is staged for real, and doctor must name it first.

lab full
lab full --server stock
scenario --reload saturated saturated
scenario slow-storage slow_storage
scenario slow-link-reads slow_link server randread
scenario slow-link-writes slow_link client randwrite
scenario settings settings
scenario --reload reconnects reconnects
scenario --reload corrected corrected
scenario --reload cm-stopped cm_stopped
scenario bad-config bad_config

lab full
lab full --server stock
lab full --kernel debug
scenario --reload call-stuck call_stuck

# A stock server does not tell these from slow storage.
lab full
lab full --kernel debug
scenario --reload too-few-threads too_few_threads
scenario throttled throttled

# start_load PATTERN SIZE DEPTH [FIO-OPTION...]
start_load() {
	fio --name=load --filename=/mnt/load --size=32m --ioengine=libaio --direct=1 --time_based \
		--runtime=300 --rw="$1" --bs="$2" --iodepth="$3" "${@:4}" >/dev/null &
	defer stop_load
	wait_for 60 has_in_flight 1
	sleep 2
}

stop_load() {
	pkill -KILL -x fio || true
	wait_for 120 has_no_load
}

has_no_load() {
	! pgrep -x fio
}

# mount_with_file VERSION [OPTIONS]
mount_with_file() {
	on_server 'head -c 32M /dev/zero >/export/load && chmod 666 /export/load'
	nfs_mount "$@"
}

# both_name SEVERITY CAUSE
both_name() {
	doctor_names "$1" "$2" /mnt
	[[ $LAB_SERVER != stock ]] || return 0
	diagnose "$([[ $1 == error ]] && echo 1 || echo 0)" server nfsrdmactl doctor
	assert_first "$1" "$2"
}

saturated() {
	local load

	mount_with_file 4.2
	diagnose 0 nfsrdmactl doctor /mnt
	assert_no_warning
	for load in 'randread 4k 64' 'randread 1m 8' 'randwrite 1m 8'; do
		# shellcheck disable=SC2086 # three words
		start_load $load
		diagnose 0 nfsrdmactl doctor /mnt/load
		assert_no_warning
		assert_report '.checks | any(.topic == "time" and (.text | test("a call: [0-9]+%")))' true
		if [[ $LAB_SERVER != stock ]]; then
			diagnose 0 server nfsrdmactl doctor
			assert_no_warning
		fi
		stop_load
	done
	assert_json '.connections[0] | (.split_us | del(.storage, .credit) | add) * .counters.split_rpcs /
		.counters.latency_us | . > 0.8 and . < 1.2' nfsrdmactl status /mnt --json
	assert_status 2 nfsrdmactl doctor /tmp
}

slow_storage() {
	defer_restore_export
	server prepare_export 40
	nfs_mount 3
	start_load randread 4k 32
	both_name warning slow-storage
	assert_json '.connections[0] | .oldest_call.operation == "READ" and
		(.split_us | .storage + .server > 100000 and .network < 50000)' nfsrdmactl top --count 1 --interval 3 --json
}

# slow_link client|server PATTERN
slow_link() {
	local limit='tc qdisc add dev eth0 root tbf rate 8mbit burst 32k limit 4m'

	mount_with_file 3
	if [[ $1 == server ]]; then
		defer on_server 'tc qdisc delete dev eth0 root'
		on_server "$limit"
	else
		defer tc qdisc delete dev eth0 root
		$limit
	fi
	start_load "$2" 128k 8
	both_name warning slow-link
}

too_few_threads() {
	defer on_server 'lab-nfsd restart'
	on_server 'rpc.nfsd 1'
	mount_with_file 3
	start_load randwrite 4k 32 --sync=1
	both_name warning too-few-threads
	assert_match "$REPORT" '1 thread on'
}

throttled() {
	mount_with_file 3
	tune_server max-rpcs=40
	start_load randread 4k 8
	both_name warning throttled
}

call_stuck() {
	nfs_mount 3 nolock,noac
	hold_writes 1
	sleep 10
	stat /mnt
	both_name error call-stuck
	assert_match "$REPORT" 'no reply to WRITE'
	[[ $LAB_SERVER == stock ]] || assert_match "$(nfsrdmactl status /mnt)" 'oldest call +WRITE .*running in nfsd'
	release_held
	diagnose 0 nfsrdmactl doctor /mnt
	assert_no_warning
}

settings() {
	mount_with_file 3 rsize=8192
	start_load read 1m 1
	doctor_names warning slow-setting /mnt
	assert_match "$REPORT" 'rsize=8192'
	stop_load
	nfs_umount

	nfs_mount 4.2
	echo 128 >"/sys/class/bdi/$(mountpoint -d /mnt)/read_ahead_kb"
	start_load read 128k 1 --direct=0 --ioengine=psync
	doctor_names warning slow-setting /mnt
	assert_match "$REPORT" 'read-ahead of 128'
	stop_load

	nfs_mount 4.2 nconnect=4 "$SERVER:/export-tmpfs" /mnt-other
	doctor_names warning slow-setting /mnt-other
	assert_match "$REPORT" 'nconnect=4 was ignored'
}

reconnects() {
	nfs_mount 3 noac
	for _ in 1 2 3; do
		fault_nfsd_restart
		stat /mnt
	done
	diagnose 0 nfsrdmactl doctor /mnt
	assert_report '.findings | any(.severity == "warning" and (.summary | test("keeps being remade")))' true
}

# A mistyped address is a fault only until the right one has been mounted.
corrected() {
	assert_fails nfs_mount 4.2 retry=0,soft,timeo=20,retrans=1 "${SERVER%.*}.77:/export"
	diagnose 1 nfsrdmactl doctor
	nfs_mount 4.2
	diagnose 0 nfsrdmactl doctor
	assert_no_warning
}

cm_has_stopped() {
	[[ $(rdma resource show qp type GSI) == *'state ERR'* ]]
}

# The request is sent again after its address has gone.
cm_stopped() {
	local spare=${CLIENT%.*}.102

	defer revive_connection_manager
	defer nft flush ruleset
	drop_rdma in
	ip address add "$spare/24" dev eth0
	timeout 60 rping -c -I "$spare" -a "$SERVER" -p 2051 &
	sleep 2
	ip address delete "$spare/24" dev eth0
	wait_for 60 cm_has_stopped
	nft flush ruleset
	doctor_names error cm-stopped "$SERVER"
	assert_report '.findings | map(.cause) | index("rdma-blocked")' null
}

bad_config() {
	local file=/etc/nfsrdma.conf.d/50-site.conf

	defer rm -f $file
	mkdir -p ${file%/*}
	printf '[client]\ncredts = 64\n' >$file
	doctor_names error bad-config
	assert_match "$REPORT" "$file:2"

	printf '[client]\ncredits = 64\n' >$file
	doctor_names warning bad-config
	assert_match "$REPORT" 'differ from what runs'
	tune_client credits=64
	diagnose 0 nfsrdmactl doctor
	assert_report '.findings | map(.cause) | index("bad-config")' null

	chmod 600 $file
	diagnose 0 as_nobody nfsrdmactl doctor
	assert_report '.findings | any(.cause == "bad-config" and (.summary | test("cannot be read")))' true
}
