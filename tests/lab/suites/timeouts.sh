# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Calls that are slow, queued, dropped or resent cost no more than they must.

lab quick --cpus 2
lab full --kernel 6.1
lab full --kernel 7
lab full --kernel debug
scenario --reload backlog-after-outage backlog_after_outage
scenario deep-queue deep_queue
scenario --full --timeout 400 always-late always_late
scenario --full one-slow-credit one_slow_credit
scenario dropped-v4.2 dropped 4.2
for version in 3 4.0 4.1; do
	scenario --full dropped-v$version dropped $version
done
scenario --full dropped-by-nfsd-v3 dropped_by_nfsd 3
scenario --full dropped-by-nfsd-v4.2 dropped_by_nfsd 4.2
scenario --full --reload gone-v3 gone 3
scenario --full --reload gone-v4.2 gone 4.2
scenario pause pause
scenario --timeout 400 slow-calls-v3 slow_calls 3
scenario --timeout 400 --full slow-calls-v4.0 slow_calls 4.0
scenario --timeout 400 --full --reload own-closes own_closes

lab full --server stock
lab full --kernel debug --server stock
scenario --timeout 400 dropped-duplicates slow_calls 3

connections_made() {
	xprt_stat connect_count
}

# The writes wait for longer than their major timeout, and are not overdue when sent.
backlog_after_outage() {
	local timeo writer

	timeo=$(short_timeo)
	make_data /tmp/backlog 6
	nfs_mount 3 "nolock,timeo=$timeo,retrans=1,wsize=32768" "$SERVER:/export-tmpfs"
	# A close waits for the writes, so no other process may have the file open.
	mkfifo /tmp/go
	(read -r </tmp/go && exec dd if=/tmp/backlog bs=1M conv=fsync status=none) >/mnt/backlog &
	writer=$!
	exec 7>/tmp/go
	on_server 'lab-nfsd stop'
	echo >&7
	sleep $((timeo * 4 / 10))
	on_server 'lab-nfsd start'
	wait_for 100 eval "! kill -0 $writer 2>/dev/null"
	wait $writer
	assert_eq "$(on_server 'md5sum </export-tmpfs/backlog')" "$(md5sum </tmp/backlog)"
	assert_le "$(connections_made)" 4 "the number of connections made"
	assert_rdma_moved $((6 << 20))
}

# read_at_once COUNT
# Prints how many of the reads failed.
read_at_once() {
	fio --name=queue --filename=/mnt/queue --readonly --thread --clocksource=clock_gettime \
		--direct=1 --ioengine=libaio --rw=read --bs=512 --size=$(($1 * 512)) --iodepth="$1" \
		--continue_on_error=all --output-format=json --output=/tmp/fio.json &>/dev/null || :
	sed -n '/^{/,$p' /tmp/fio.json | jq -e '.jobs[0].total_err'
}

# The server answers steadily, but each call waits several times timeo for its turn.
deep_queue() {
	local timeo

	timeo=$(short_timeo)
	server truncate -s 1M /export/queue
	peer_start
	peer_tell grant 128
	peer_mount "soft,timeo=$timeo,retrans=0"
	peer_tell pace "$timeo"
	assert_eq "$(read_at_once 300)" 0 "the number of reads that failed"
	assert_ge "$(peer_saw most_outstanding)" 100 "the most calls in flight"
	assert_eq "$(connections_made)" 1 "the number of connections made"
}

# Every reply takes longer than timeo, and a resend starts the wait afresh.
always_late() {
	local timeo

	timeo=$(($(short_timeo) / 2))
	peer_start
	peer_mount "timeo=$timeo,retrans=0,noac"
	peer_tell pace $((timeo * 150))
	timeout -s KILL 200 stat /mnt >/dev/null
	peer_tell pace 0
	history_names rpc-timeout
}

# The NULL calls that ask for a larger grant leave the only credit to others in between.
one_slow_credit() {
	peer_start
	peer_tell grant 1
	peer_mount noac
	peer_tell pace 1500
	timeout -s KILL 60 stat /mnt /mnt >/dev/null
	peer_tell pace 0
	assert_eq "$(connections_made)" 1 "the number of connections made"
}

# dropped VERSION
# The server keeps the connection, and never answers one call.
dropped() {
	local options

	options=timeo=$(short_timeo)
	peer_start
	if [[ $1 == 3 ]]; then peer_mount "$options"; else nfs_mount "$1" "$options" "$CLIENT:/export"; fi
	peer_tell drop 1
	timeout -s KILL 60 mkdir /mnt/made
	on_server 'test -d /export/made'
	assert_eq "$(peer_saw faults)" 1 "the number of calls dropped"
	assert_eq "$(peer_saw violations)" 0 "the number of calls that broke the RFCs"
	history_names rpc-timeout
}

# dropped_by_nfsd VERSION
# nfsd cannot set aside a call that has pages. It drops the call, and hangs up.
dropped_by_nfsd() {
	local writer

	make_data /tmp/data 1
	nfs_mount "$1"
	exec 7>/mnt/data
	defer server resume_mountd
	server stop_mountd sunrpc:svc_drop
	dd if=/tmp/data bs=1M oflag=direct status=none >&7 &
	writer=$!
	wait_for 60 server grep -q ' svc_drop: ' "$TRACING/trace"
	server resume_mountd
	wait $writer
	exec 7>&-
	assert_eq "$(on_server 'md5sum </export/data')" "$(md5sum </tmp/data)"
	assert_fails history_names dies-on-first-rpc
}

# gone VERSION
# A soft mount still gives up, on a silent server and on one that refuses.
gone() {
	local made

	nfs_mount "$1" "soft,timeo=$(short_timeo),retrans=1,noac"
	drop_rdma both
	assert_status 1 timeout -s KILL 70 stat /mnt/silent
	heal_network
	wait_for 60 ask_server
	made=$(connections_made)
	on_server 'lab-nfsd stop'
	assert_status 1 timeout -s KILL 70 stat /mnt/refused
	on_server 'lab-nfsd start'
	wait_for 60 ask_server
	assert_ge "$(connections_made)" $((made + 1)) "the number of connections made"
}

# A call waits for nfsd while the fabric passes nothing, for longer than the adapter retries.
pause() {
	nfs_mount 3 nolock
	hold_writes 1
	fault_partition both 6
	release_held
	assert_eq "$(connections_made)" 1 "the number of connections made"
}

# slow_calls VERSION
# More resent calls than the first grant are still running in nfsd. Both mounts
# share the connection. A stock server drops the resent ones, which then time out.
# From NFSv4.1 on, NFS itself waits for the slow calls before it uses a new connection.
slow_calls() {
	local options=noac made i

	[[ $LAB_SERVER != stock ]] || options+=,timeo=$((8 * $(short_timeo)))
	nfs_mount "$1" $options
	nfs_mount "$1" $options "$SERVER:/export-tmpfs" /mnt-other
	assert_json '.connections | length == 1' nfsrdmactl status --json
	hold_writes 6
	made=$(connections_made)
	fault_disconnect
	wait_for 60 has_connected_more_than "$made"
	wait_for 60 has_in_flight 6
	for i in {1..5}; do
		timeout -s KILL "$(short_timeo)" mkdir "/mnt-other/$i"
	done
	assert_eq "$(connections_made)" $((made + 1)) "the connections made while the calls are slow"
	release_held
	[[ $LAB_SERVER == stock ]] || assert_eq "$(connections_made)" $((made + 1)) "the connections made in all"
}

# Each connection ends without a reply, by our own choice. One pause would be a minute.
own_closes() {
	local made

	nfs_mount 3 "nolock,timeo=$(short_timeo),retrans=0"
	nfsrdmactl tune reconnect-min=80s reconnect-max=80s
	hold_writes 1
	made=$(connections_made)
	wait_for 55 has_connected_more_than $((made + 3))
	release_held
	history_names rpc-timeout
	assert_fails history_names dies-on-first-rpc
}
