# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The scriptable peer of tests/peer, and a well-behaved mount to run beside it.

# peer_client SCENARIO-OR-GROUP...
peer_client() {
	nfsrdma-peer client "$SERVER" "$@"
}

# stage_peer_client SCENARIO
# Starts it, and returns when it waits for a line on ${COPROC[1]}. Its outcome comes on descriptor 7.
stage_peer_client() {
	local line

	coproc peer_client "$1"
	exec 7<&"${COPROC[0]}"
	read -r -u 7 line
	assert_eq "$line" ready
}

# peer_start [PORT]
# The peer's server runs in the client guest, and passes calls on to the server's nfsd, or $NFSD's.
# In a session of its own it outlasts the last unmount, and ends with its input.
peer_start() {
	local line

	mkfifo /tmp/peer.{in,out}.$$
	setsid nfsrdma-peer server "$CLIENT" "${NFSD:-$SERVER}" --port "${1:-2050}" </tmp/peer.in.$$ >/tmp/peer.out.$$ &
	exec {PEER_IN}>/tmp/peer.in.$$ {PEER_OUT}</tmp/peer.out.$$
	rm /tmp/peer.{in,out}.$$
	read -r -t 60 -u "$PEER_OUT" line
	assert_eq "$line" ready
}

# peer_ask COMMAND [ARGUMENT]
peer_ask() {
	local line

	echo "$*" >&"$PEER_IN"
	read -r -t 90 -u "$PEER_OUT" line || fail "the peer does not answer '$*'"
	echo "$line"
}

# peer_tell COMMAND [ARGUMENT]
peer_tell() {
	assert_eq "$(peer_ask "$@")" ok "the peer's answer to '$*'"
}

# peer_saw NAME
peer_saw() {
	[[ " $(peer_ask report)" =~ \ $1=([0-9]+) ]] || fail "the peer does not report $1"
	echo "${BASH_REMATCH[1]}"
}

# peer_mount [OPTIONS]
peer_mount() {
	nfs_mount 3 "nolock,mounthost=$SERVER,mountproto=tcp${1:+,$1}" "$CLIENT:/export"
}

neighbour_loop() {
	local stopping=''

	make_data /tmp/neighbour 1
	until [[ $stopping ]]; do
		[[ ! -e $SCRATCH/neighbour.stop ]] || stopping=yes
		dd if=/tmp/neighbour of=/mnt-neighbour/file bs=50001 count=1 oflag=direct status=none
		dd if=/mnt-neighbour/file bs=64k iflag=direct status=none | cmp -n 50001 - /tmp/neighbour
		[[ $stopping ]] || sleep 1
	done
}

# Keeps verified I/O going on a mount of its own until neighbour_check.
neighbour_start() {
	nfs_mount 3 '' "$SERVER:/export-tmpfs" /mnt-neighbour
	neighbour_loop &
	NEIGHBOUR=$!
}

neighbour_check() {
	touch "$SCRATCH/neighbour.stop"
	wait "$NEIGHBOUR" || fail "the well-behaved mount's I/O failed"
	assert_rdma_moved 100000 /mnt-neighbour
	assert_eq "$(xprt_stat connect_count /mnt-neighbour)" 1 "the well-behaved mount's connections"
}
