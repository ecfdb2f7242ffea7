# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Verified I/O under each Kerberos flavour, against an MIT KDC in the server.

lab quick
lab full --client stock
lab full --server stock
lab full --kernel 6.1
lab full --slab poisoned
lab full --kernel debug
lab full --kernel debug --client stock
lab full --kernel debug --server stock
lab full --kernel debug --provider siw
scenario --timeout 600 --reload v4.2 flavours 4.2
scenario --timeout 600 --reload --full v3 flavours 3

lab full
lab full --kernel debug
scenario --timeout 600 --reload deep-queue deep_queue 3 1
scenario --timeout 600 --reload deep-queue-nconnect deep_queue 4.2 4
scenario --timeout 600 --reload ciphertext-outlives-fence-v3 ciphertext_outlives_fence 3
scenario --timeout 600 --reload ciphertext-outlives-fence-v4.2 ciphertext_outlives_fence 4.2

flavours() {
	local flavour

	start_kerberos
	defer mount_stats
	for flavour in krb5 krb5i krb5p; do
		gss_mount "$1" "sec=$flavour" server.lab.test:/export-tmpfs/secure
		assert_match "$(</proc/mounts)" " /mnt .*sec=$flavour,"
		fio_verify --name=large --direct=1 --size=1m --bs=1m --name=odd --rw=write \
			--offset=4093 --size=256k --bsrange=61-40007 --bs_unaligned --direct=1
		# Nothing may leave a message that a checksum or a cipher covers.
		if [[ $flavour == krb5 ]]; then
			assert_ge "$(xprt_stat write_chunks)" 1 "the number of Write chunks"
		else
			assert_eq "$(xprt_stat write_chunks)" 0 "the number of Write chunks"
			assert_ge "$(xprt_stat nomsg_calls)" 1 "the number of long calls"
		fi
		rm /mnt/*
		nfs_umount
	done
}

# deep_queue VERSION CONNECTIONS
# Small calls pass large ones, while the client makes their checksums and the busy
# server Reads them. nfsd hangs up on a call that falls 128 sequence numbers behind.
deep_queue() {
	start_kerberos
	on_server 'rpc.nfsd 32'
	gss_mount "$1" "sec=krb5i,nconnect=$2" server.lab.test:/export-tmpfs/secure
	defer on_server 'pkill -x yes'
	on_server 'for i in 1 2; do setsid yes &>/dev/null & done'
	fio --directory=/mnt --thread --clocksource=clock_gettime --direct=1 --ioengine=libaio --size=2m \
		--fallocate=none --time_based --runtime=15 --name=small --rw=randwrite --bs=1k --iodepth=200 \
		--name=large --rw=write --bs=512k --iodepth=2 >/dev/null
	assert_rdma_moved $((1 << 20))
	echo "$(client_counter rpcs) calls, of which $(client_counter rdma_errors) were given back"
	assert_eq "$(xprt_stat connect_count)" "$2" "the number of connections made"
}

# Prints how often a call was encoded again after its Send: once the server could
# no longer reach it, and before then.
encodings_after_send() {
	awk 'match($0, /xid=0x[0-9a-f]+/) { xid = substr($0, RSTART, RLENGTH) }
		/ nfsrdma_call_sent: / { sent[xid] = exposed[xid] = 1 }
		/ nfsrdma_(reply_received|call_abandoned): / { delete exposed[xid] }
		/ cq_free: / { split("", exposed) }
		/ rpcgss_seqno: / && xid in sent { count[xid in exposed]++ }
		END { print count[0] + 0, count[1] + 0 }' "$TRACING/trace"
}

# ciphertext_outlives_fence VERSION
# Encoding a krb5p call again frees the pages of its ciphertext. NFSv3 does that at
# each timeout, and NFSv4 once the transport counts as disconnected. The calls'
# timers are spread out, so that some fire while sunrpc forces a disconnect.
ciphertext_outlives_fence() {
	local i safe early

	start_kerberos
	server install -m 666 /dev/null /export/secret
	gss_mount "$1" "sec=krb5p,timeo=$(($(short_timeo) / 2)),retrans=0" server.lab.test:/export
	exec 7>/mnt/secret
	defer trace_events
	trace_events nfsrdma:nfsrdma_{call_sent,reply_received,call_abandoned} rpcgss:rpcgss_seqno rdma_core:cq_free
	freeze_export
	HELD=()
	for i in {1..6}; do
		dd if=/dev/zero of=/mnt/secret bs=32k count=1 seek="$i" oflag=direct conv=notrunc,nocreat status=none &
		HELD+=($!)
		sleep 0.15
	done
	for i in {1..25}; do
		sleep "0.$((i * 37 % 100))"
		fault_disconnect
	done
	release_held
	exec 7>&-
	read -r safe early < <(encodings_after_send)
	assert_eq "$early" 0 "the number of calls encoded again while the server could read them"
	assert_ge "$safe" 10 "the number of calls encoded again"
}
