/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Why a connection ended or cannot start: one vocabulary for the kernel log,
 * netlink and the tools. Numbers and names are ABI; add rows at the end.
 */
#ifndef NFSRDMA_CAUSES_H
#define NFSRDMA_CAUSES_H

/* X(identifier, number, name, is a fault, meaning) */
/* clang-format off */
#define NFSRDMA_CAUSES(X) \
	X(MODULE_MISSING, 1, "module-missing", 1, "no RDMA transport for NFS is loaded") \
	X(STOCK_LOADED, 2, "stock-loaded", 1, "rpcrdma.ko holds the transport name") \
	X(SYMBOL_MISMATCH, 3, "symbol-mismatch", 1, "the modules were built against another RDMA stack") \
	X(STALE_MODULE, 4, "stale-module", 1, "the loaded version is not the installed one") \
	X(STALE_SYSCTL, 5, "stale-sysctl", 1, "a sysctl of rpcrdma.ko is configured and has no effect") \
	X(NO_RDMA_ROUTE, 6, "no-rdma-route", 1, "the route leaves by an interface with no RDMA device") \
	X(PORT_DOWN, 7, "port-down", 1, "the RDMA port is not active") \
	X(NO_LISTENER, 8, "no-listener", 1, "the server rejected the connection") \
	X(WRONG_PORT, 9, "wrong-port", 1, "the server listens on the other well-known port") \
	X(RDMA_BLOCKED, 10, "rdma-blocked", 1, "RDMA gets no answer") \
	X(PATH_MTU, 11, "path-mtu", 1, "small messages pass and large ones do not") \
	X(NO_FRWR, 12, "no-frwr", 1, "the adapter cannot fast-register memory") \
	X(UNSAFE_MEMREG, 13, "unsafe-memreg", 1, "all memory is exposed to the server") \
	X(QUEUE_OVERFLOW, 14, "queue-overflow", 1, "a work or completion queue overflowed") \
	X(RECEIVER_NOT_READY, 15, "receiver-not-ready", 1, "the peer had no receive posted") \
	X(RETRY_EXCEEDED, 16, "retry-exceeded", 1, "the peer stopped acknowledging") \
	X(REMOTE_ACCESS, 17, "remote-access", 1, "an RDMA Read or Write named memory that was not open to it") \
	X(LOCAL_PROTECTION, 18, "local-protection", 1, "the adapter refused a local buffer or key") \
	X(MESSAGE_TOO_LONG, 19, "message-too-long", 1, "a message did not fit the space offered for it") \
	X(PROTOCOL_ERROR, 20, "protocol-error", 1, "the peer broke the RPC-over-RDMA protocol") \
	X(DIES_ON_FIRST_RPC, 21, "dies-on-first-rpc", 1, "the connection opens and the first RPC ends it") \
	X(PEER_CLOSED, 22, "peer-closed", 0, "the peer closed the connection") \
	X(PEER_SILENT, 23, "peer-silent", 1, "the peer did not answer a keepalive") \
	X(DEVICE_REMOVED, 24, "device-removed", 1, "the adapter went away") \
	X(IDLE, 25, "idle", 0, "the connection was unused") \
	X(ADMIN, 26, "admin", 0, "closed on request") \
	X(LINK_ERRORS, 27, "link-errors", 1, "port error counters are rising") \
	X(TCP_IN_USE, 28, "tcp-in-use", 1, "a mount that asked for RDMA runs on TCP") \
	X(ADAPTER_LIMITS, 29, "adapter-limits", 1, "the adapter cannot hold one minimal RPC") \
	X(ADAPTER_ERROR, 30, "adapter-error", 1, "the adapter or its driver failed an operation") \
	X(NO_READ_RESOURCES, 31, "no-read-resources", 1, "the client accepts no RDMA Reads") \
	X(PAYLOAD_TOO_SMALL, 32, "payload-too-small", 1, "the connection cannot carry the I/O size that a mount relies on") \
	X(MEMORY_LIMIT, 33, "memory-limit", 1, "the server is at its memory limit") \
	X(OUT_OF_MEMORY, 34, "out-of-memory", 1, "an allocation failed") \
	X(RPC_TIMEOUT, 35, "rpc-timeout", 1, "an RPC timed out and can only be resent on a new connection") \
	X(CALL_DROPPED, 36, "call-dropped", 0, "nfsd dropped a call, so the client must resend it") \
	X(WRONG_SERVER, 37, "wrong-server", 1, "a listed or announced address belongs to another server") \
	X(BAD_CONFIG, 38, "bad-config", 1, "the configuration was refused, cannot be read, differs from what runs, or names what this host lacks") \
	X(NOT_ALLOWED, 39, "not-allowed", 1, "a rule on the server shuts this client out") \
	X(NOT_EXPORTED, 40, "not-exported", 1, "an export does not admit a rail's address as it admits the first") \
	X(CALL_IN_DOUBT, 41, "call-in-doubt", 1, "a call that must not run twice was lost with its rail") \
	X(SLOW_STORAGE, 42, "slow-storage", 1, "nfsd waits for the storage") \
	X(TOO_FEW_THREADS, 43, "too-few-threads", 1, "calls wait for an nfsd thread") \
	X(SLOW_LINK, 44, "slow-link", 1, "the network carries far less than the port can") \
	X(THROTTLED, 45, "throttled", 1, "a limit on the server holds this client's calls back") \
	X(CALL_STUCK, 46, "call-stuck", 1, "a call has had no reply for a long time") \
	X(SLOW_SETTING, 47, "slow-setting", 1, "a setting holds the mount back") \
	X(CM_STOPPED, 48, "cm-stopped", 1, "the device's connection manager has stopped") \
	X(GPU_NEEDS_COPY, 49, "gpu-needs-copy", 1, "I/O on GPU memory would need the CPU to copy the data") \
	X(GPU_MAP_FAILED, 50, "gpu-map-failed", 1, "GPU memory could not be mapped for the adapter") \
	X(GPU_NOT_DIRECT, 51, "gpu-not-direct", 1, "nvidia-fs is loaded, but cannot use the transport")

#define NFSRDMA_CAUSE_ENUM(id, number, ...) NFSRDMA_CAUSE_##id = (number),

enum nfsrdma_cause {
	NFSRDMA_CAUSE_NONE,
	NFSRDMA_CAUSES(NFSRDMA_CAUSE_ENUM)
	NFSRDMA_CAUSE_COUNT
};
/* clang-format on */

#endif /* NFSRDMA_CAUSES_H */
