# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Our server against a client that uses all of the protocol, and then breaks it.
# "nfsrdma-peer list" names the scenarios in each group.

lab quick
lab full --kernel 6.1
lab full --kernel debug
# First, while the log's rate limit is far off.
scenario named-endings named_endings
scenario --timeout 400 calls beside_neighbour calls
scenario --timeout 400 replies beside_neighbour replies
scenario --timeout 400 connections beside_neighbour connections
scenario --timeout 400 malformed beside_neighbour malformed
scenario --full receives-before-grant receives_before_grant
scenario deferred-read slow_mountd deferred-read
scenario --full dropped-write slow_mountd dropped-write
scenario --full --timeout 900 abuse beside_neighbour abuse

lab full --kernel debug
scenario --timeout 2400 --reload own-receives own_receives

# Small adapters split a chunk into many transfers.
for profile in tiny-queue few-sge one-read; do
	lab full --adapter $profile
done
scenario --timeout 400 small-server small_server

lab full --kernel debug --provider siw
scenario --timeout 1500 iwarp iwarp

# The control: what the peer takes for right is what stock does too.
lab full --server stock
scenario control peer_client inline read-chunk chunk-with{,out}-padding 16-read-segments \
	position-zero{,-16-segments} chunk-then-inline 16-write-segments{,-unspliced} pad-segment \
	reply-chunk invalidation reply-cache

beside_neighbour() {
	neighbour_start
	peer_client "$@"
	neighbour_check
}

own_receives() {
	tune_server shared-receives=no
	beside_neighbour calls replies connections malformed abuse
}

# Userspace has no memory windows on siw, and cannot turn a deaf ear.
iwarp() {
	local names

	mapfile -t names < <(nfsrdma-peer list |
		awk '$1 ~ /^(calls|replies|connections|malformed|abuse)$/ && $2 !~ /^(invalidation|stalled-)/ { print $2 }')
	beside_neighbour "${names[@]}"
}

small_server() {
	echo none >"$ADAPTER/profile"
	server adapter_reset
	peer_client calls replies vanishing-clients
	server assert_adapter_content
}

# Retries would hide a missing receive, but the adapter counts them.
receives_before_grant() {
	local counter=/sys/class/infiniband/rdma0/ports/1/hw_counters before

	echo 0 >$counter/lifespan
	before=$(<$counter/rcvd_rnr_err)
	peer_client full-grant
	assert_eq "$(<$counter/rcvd_rnr_err)" "$before" "the count of Sends that found no receive"
}

server_logged() {
	server kernel_log | grep -E "^nfsrdma: .*: $1: "
}

named_endings() {
	local case

	for case in read-bad-handle:remote-access oversized-send:message-too-long \
		zero-ird:no-read-resources; do
		peer_client "${case%:*}"
		wait_for 30 server_logged "${case#*:}"
	done
}

slow_mountd() {
	local event=svc_defer pid

	[[ $1 == deferred-read ]] || event=svc_drop
	stage_peer_client "$1"
	pid=$!

	defer server resume_mountd
	server stop_mountd sunrpc:$event
	echo >&"${COPROC[1]}"
	wait_for 60 server grep -q " $event: " "$TRACING/trace"
	server resume_mountd
	cat <&7
	wait $pid
}
