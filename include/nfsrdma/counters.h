/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Per-connection counters. A client's run on across reconnects. The number is
 * the attribute type inside NFSRDMA_A_CONN_COUNTERS; add rows at the end.
 */
#ifndef NFSRDMA_COUNTERS_H
#define NFSRDMA_COUNTERS_H

/* X(identifier, number, name, meaning) */
/* clang-format off */
#define NFSRDMA_COUNTERS(X) \
	X(RPCS, 1, "rpcs", "Calls sent by a client or received by a server") \
	X(RECONNECTS, 2, "reconnects", "Connections made after the first") \
	X(BYTES_SENT, 3, "bytes_sent", "RPC bytes sent, inline and in chunks") \
	X(BYTES_RECEIVED, 4, "bytes_received", "RPC bytes received, inline and in chunks") \
	X(INLINE_RPCS, 5, "inline_rpcs", "Calls with no chunk") \
	X(CHUNKED_RPCS, 6, "chunked_rpcs", "Calls with at least one chunk") \
	X(LONG_CALLS, 7, "long_calls", "Calls carried in a position-zero Read chunk") \
	X(LONG_REPLIES, 8, "long_replies", "Replies carried in a Reply chunk") \
	X(READ_SEGMENTS, 9, "read_segments", "Segments offered in Read chunks") \
	X(WRITE_SEGMENTS, 10, "write_segments", "Segments offered in Write chunks") \
	X(REPLY_SEGMENTS, 11, "reply_segments", "Segments offered in Reply chunks") \
	X(CHUNK_BYTES_SENT, 12, "chunk_bytes_sent", "Bytes sent in chunks") \
	X(CHUNK_BYTES_RECEIVED, 13, "chunk_bytes_received", "Bytes received in chunks") \
	X(REGISTRATIONS, 14, "registrations", "Memory regions fast-registered for the peer") \
	X(REMOTE_INVALIDATIONS, 15, "remote_invalidations", "Regions invalidated by a Send With Invalidate") \
	X(LOCAL_INVALIDATIONS, 16, "local_invalidations", "Regions invalidated by a local work request") \
	X(REGIONS_ALLOCATED, 17, "regions_allocated", "Memory regions allocated") \
	X(CREDIT_WAITS, 18, "credit_waits", "Times a call waited for a credit") \
	X(QUEUE_WAITS, 19, "queue_waits", "Times a post waited for send-queue space, a buffer or a region") \
	X(FAILED_POSTS, 20, "failed_posts", "Work requests that the adapter refused on a live connection") \
	X(ABANDONED_CALLS, 21, "abandoned_calls", "Calls given up on a signal or timeout, or dropped by nfsd") \
	X(OVERSIZE_CALLS, 22, "oversize_calls", "Calls failed because they or their replies did not fit") \
	X(BAD_MESSAGES, 23, "bad_messages", "Malformed or unexpected messages received") \
	X(RDMA_ERRORS, 24, "rdma_errors", "RDMA_ERROR replies sent or received") \
	X(CALLBACKS, 25, "callbacks", "Calls on the NFSv4.1 backchannel") \
	X(KEEPALIVES, 26, "keepalives", "Keepalive probes sent") \
	X(LATENCY_US, 27, "latency_us", "Sum of the latencies in the histogram, in microseconds") \
	X(NFSD_US, 28, "nfsd_us", "Time that nfsd's threads have spent on the calls") \
	X(SPLIT_RPCS, 29, "split_rpcs", "Calls that the times from network_us to server_us, and nfsd_us, are sums over") \
	X(CREDIT_WAIT_US, 30, "credit_wait_us", "Time that a client's calls waited to be sent: for a slot, a credit or a connection") \
	X(NETWORK_US, 31, "network_us", "Time on the network; on a server, only the wait for the link and for RDMA Writes") \
	X(READS_US, 32, "reads_us", "Time until the server had fetched the calls' Read chunks") \
	X(LIMIT_WAIT_US, 33, "limit_wait_us", "Time that max-rpcs or max-bandwidth held the calls back") \
	X(THREAD_WAIT_US, 34, "thread_wait_us", "Time that the calls waited for an nfsd thread") \
	X(STORAGE_US, 35, "storage_us", "The part of nfsd_us in calls for which the thread had to sleep") \
	X(SERVER_US, 36, "server_us", "Time in a server that does not report its parts") \
	X(GPU_BYTES_SENT, 37, "gpu_bytes_sent", "Bytes that a client sent straight from GPU memory") \
	X(GPU_BYTES_RECEIVED, 38, "gpu_bytes_received", "Bytes that a client received straight into GPU memory") \
	X(GPU_FAILED_CALLS, 39, "gpu_failed_calls", "Calls failed because their GPU memory could not be reached directly") \
	X(GPU_MOVED_CALLS, 40, "gpu_moved_calls", "Calls handed to a connection whose adapter is nearer to their GPU")

#define NFSRDMA_COUNTER_ENUM(id, number, ...) NFSRDMA_COUNTER_##id = (number),

enum nfsrdma_counter {
	NFSRDMA_COUNTER_PAD,
	NFSRDMA_COUNTERS(NFSRDMA_COUNTER_ENUM)
	NFSRDMA_COUNTER_COUNT
};
/* clang-format on */

/*
 * Bucket i of the latency histogram counts RPCs that took less than 2^i
 * microseconds and are in no earlier bucket. The last bucket has no bound.
 */
#define NFSRDMA_LATENCY_BUCKETS 24

#endif /* NFSRDMA_COUNTERS_H */
