# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What makes I/O fast, counted and not timed: windows, batches, and pages that are used again.

lab quick
lab full --kernel 6.1
lab full --kernel debug
scenario --full long-link long_link
scenario small-calls-pass small_calls_pass
scenario --full --reload held-replies-closed held_replies_closed
scenario --full pages-kept pages_kept

lab quick
lab full --kernel 6.1
lab full --kernel debug
lab full --kernel debug --provider siw
scenario --full --timeout 400 poll poll

lab quick --adapter mlx5
scenario --full doorbells doorbells

# The 32 MiB are /mnt/stream.
mount_stream() {
	server make_data /export-tmpfs/stream 32
	defer on_server 'rm /export-tmpfs/stream'
	defer unmount_all
	nfs_mount 3 "nolock,noacl${1:+,$1}" "$SERVER:/export-tmpfs"
}

# stream FIO-OPTION...
stream() {
	fio --name=stream --filename=/mnt/stream --thread --clocksource=clock_gettime --direct=1 \
		--ioengine=libaio --output-format=terse "$@" >/dev/null
}

# The server answers at once, so it never has many calls; they are all on the wire.
long_link() {
	mount_stream rsize=32768
	tc qdisc add dev eth0 root netem delay 200ms limit 20000
	stream --rw=read --bs=4k --iodepth=32 --size=1m
	assert_ge "$(only_connection credits)" 32 "the grant"

	# With one registration for each round trip, so many would take a minute.
	timeout 30 dd if=/mnt/stream of=/dev/null bs=10M count=1 iflag=direct status=none
}

# completed OPERATION
completed() {
	mount_stats | awk -v operation="$1:" '$1 == operation { print $2 }'
}

has_completed() {
	(($(completed "$1") >= $2))
}

# limit_link RATE
# Deleting the limit would drop packets, and soft-RoCE then fails its queue pair.
limit_link() {
	both tc qdisc replace dev eth0 root handle 1: tbf rate "$1" burst 64k limit 40m
}

# The trace shows how many replies of the stream came between a GETATTR and its own.
small_calls_pass() {
	local rw ahead job

	mount_stream
	defer trace_events
	trace_events sunrpc:rpc_request sunrpc:rpc_stats_latency
	for rw in read write; do
		limit_link 32mbit
		stream --rw=$rw --bs=512k --iodepth=24 --size=22m &
		job=$!
		wait_for 120 has_completed ${rw^^} 12
		: >"$TRACING/trace"
		stat --cached=never /mnt >/dev/null
		! has_completed ${rw^^} 44 || fail "the stream ended before the stat"
		ahead=$(awk -v operation=${rw^^} '/GETATTR/ { seen++ } seen == 1 && /rpc_stats_latency/ &&
			index($0, operation) { ahead++ } END { if (seen < 2) exit 1; print ahead + 0 }' "$TRACING/trace")
		limit_link 1gbit
		wait $job
		assert_le "$ahead" 6 "the number of ${rw^^}s ahead of a GETATTR"
	done
}

# Replies that wait for the window are freed with their connection, and sent again.
held_replies_closed() {
	local expected job

	mount_stream
	expected=$(on_server 'md5sum </export-tmpfs/stream')
	limit_link 32mbit
	dd if=/mnt/stream of=/tmp/stream bs=32M iflag=direct status=none &
	job=$!
	wait_for 120 has_completed READ 3
	fault_disconnect
	limit_link 1gbit
	wait $job
	assert_eq "$(md5sum </tmp/stream)" "$expected" "the checksum"
	assert_eq "$(xprt_stat connect_count)" 2 "the number of connections made"
	rm /tmp/stream
}

# What nfsd's threads free they must allocate again, in bulk, which no tracepoint shows.
pages_kept() {
	local rw pages

	mount_stream
	defer server trace_events
	for rw in read write; do
		stream --rw=$rw --bs=1m --size=4m
		server trace_events kmem:mm_page_free
		stream --rw=$rw --bs=1m --size=4m
		pages=$(on_server "grep -c '^ *nfsd-' $TRACING/trace || :")
		server trace_events
		assert_le "$pages" 256 "the number of pages that nfsd freed to $rw 1,024"
	done
}

# The RDMA core does not poll a completion queue that is "DIRECT".
assert_polls() {
	assert_match "$(rdma resource show cq)" 'poll-ctx DIRECT.*nfsrdma'
}

poll() {
	tune_client poll=300us
	tune_server poll=1ms
	nfs_mount 4.2
	both assert_polls
	start_io
	await_io
	fault_disconnect
	await_io
	fault_nfsd_restart
	server end_grace
	finish_io
}

assert_batched() {
	assert_le "$(adapter_counter recv_doorbells)" $(($(adapter_counter receives) / 6)) \
		"the $LAB_ROLE's number of receive doorbells"
}

doorbells() {
	mount_stream
	stream --rw=write --bs=4k --size=256k
	both adapter_reset
	stream --rw=read --bs=4k --size=1m
	both assert_batched
	assert_ge "$(adapter_counter send_inline)" 256 "the number of READ calls that went inline"

	stream --rw=write --bs=1m --size=4m
	server adapter_reset
	stream --rw=write --bs=1m --size=8m
	assert_ge "$(server adapter_counter send_inline)" 8 "the number of WRITE replies that went inline"
	both assert_adapter_content
}
