/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The tunables. The number is the attribute type inside a settings nest and
 * the bit in a key mask; add rows at the end.
 */
#ifndef NFSRDMA_KEYS_H
#define NFSRDMA_KEYS_H

enum nfsrdma_key_type {
	NFSRDMA_TYPE_MEMREG, /* enum nfsrdma_memreg */
	NFSRDMA_TYPE_BOOL,
	NFSRDMA_TYPE_COUNT,
	NFSRDMA_TYPE_SIZE, /* bytes */
	NFSRDMA_TYPE_TIME, /* milliseconds */
	NFSRDMA_TYPE_ADDRS, /* a nest of NFSRDMA_A_ADDRS_* */
	NFSRDMA_TYPE_PORTS, /* enum nfsrdma_reserved_port */
	NFSRDMA_TYPE_SHORT_TIME, /* microseconds */
};

#define NFSRDMA_KEYF_CLIENT 0x01 /* a client has it */
#define NFSRDMA_KEYF_SERVER 0x02 /* a server has it */
#define NFSRDMA_KEYF_LIVE 0x04 /* a change reaches open connections */
#define NFSRDMA_KEYF_AUTO 0x08 /* also takes 0, written "auto" */
#define NFSRDMA_KEYF_OFF 0x10 /* also takes 0, written "off" */
#define NFSRDMA_KEYF_GLOBAL 0x20 /* cannot be set for one peer */
#define NFSRDMA_KEYF_BOTH (NFSRDMA_KEYF_CLIENT | NFSRDMA_KEYF_SERVER)

/* The first three are the numbers of the old memory registration strategies. */
enum nfsrdma_memreg {
	NFSRDMA_MEMREG_INLINE = 0,
	NFSRDMA_MEMREG_FRWR = 5,
	NFSRDMA_MEMREG_PHYSICAL = 6,
	NFSRDMA_MEMREG_AUTO = 255,
};

enum nfsrdma_reserved_port {
	NFSRDMA_RESERVED_PORT_AUTO,
	NFSRDMA_RESERVED_PORT_REQUIRED,
	NFSRDMA_RESERVED_PORT_IGNORED,
};

/* Entries in one address list. */
#define NFSRDMA_MAX_ADDRS 64

/* The longest name or pattern in one, which is that of an RDMA device. */
#define NFSRDMA_MAX_NAME 63

/* The default that stands for remote-addrs=auto. */
#define NFSRDMA_ADDRS_AUTO 1

/* X(identifier, number, name, type, flags, min, max, client default, server default, meaning) */
/* clang-format off */
#define NFSRDMA_KEYS(X) \
	X(MEMREG, 1, "memreg", MEMREG, NFSRDMA_KEYF_CLIENT, \
	  0, 255, NFSRDMA_MEMREG_AUTO, 0, \
	  "How memory is opened to the server: auto, frwr, inline or physical") \
	X(ALLOW_UNSAFE, 2, "allow-unsafe", BOOL, NFSRDMA_KEYF_CLIENT, \
	  0, 1, 0, 0, \
	  "Permit memreg=physical, which opens all memory to the server") \
	X(CREDITS, 3, "credits", COUNT, NFSRDMA_KEYF_BOTH | NFSRDMA_KEYF_LIVE, \
	  1, 1024, 128, 128, \
	  "Most RPCs in flight on a connection; a rise beyond its queues waits for the next connect") \
	X(INLINE, 4, "inline", SIZE, NFSRDMA_KEYF_BOTH | NFSRDMA_KEYF_AUTO, \
	  1024, 262144, 0, 65536, \
	  "Largest message sent without chunks, in whole KiB; auto is 20 KiB, or 36 KiB in inline mode, or 64 KiB on a server") \
	X(IRD, 5, "ird", COUNT, NFSRDMA_KEYF_BOTH, \
	  0, 255, 128, 0, \
	  "RDMA Reads the peer may have in flight to this end; at least 1 on a client") \
	X(ORD, 6, "ord", COUNT, NFSRDMA_KEYF_BOTH, \
	  0, 255, 0, 128, \
	  "RDMA Reads this end may have in flight; at least 1 on a server") \
	X(MR_PAGES, 7, "mr-pages", COUNT, NFSRDMA_KEYF_CLIENT | NFSRDMA_KEYF_AUTO, \
	  2, 65536, 0, 0, \
	  "Pages in one memory registration; auto is enough for the largest I/O") \
	X(KEEPALIVE, 8, "keepalive", TIME, NFSRDMA_KEYF_BOTH | NFSRDMA_KEYF_LIVE | NFSRDMA_KEYF_OFF, \
	  100, 3600000, 5000, 10000, \
	  "Silence after which the peer is probed; with RPCs in flight, 250 ms if another path works, and otherwise only if this is set") \
	X(ACK_TIMEOUT, 9, "ack-timeout", TIME, NFSRDMA_KEYF_BOTH | NFSRDMA_KEYF_AUTO, \
	  1, 60000, 0, 0, \
	  "Wait before the adapter resends a packet, rounded up to 4.096 us times a power of two; auto follows the path") \
	X(RETRY_COUNT, 10, "retry-count", COUNT, NFSRDMA_KEYF_CLIENT, \
	  0, 7, 6, 0, \
	  "Resends of a packet before the connection fails, at both ends") \
	X(MEMORY_LIMIT, 11, "memory-limit", SIZE, \
	  NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE | NFSRDMA_KEYF_AUTO | NFSRDMA_KEYF_GLOBAL, \
	  1048576, 1ULL << 46, 0, 0, \
	  "Memory for all of a server's connections; auto is an eighth of RAM") \
	X(RECONNECT_MIN, 12, "reconnect-min", TIME, NFSRDMA_KEYF_CLIENT | NFSRDMA_KEYF_LIVE, \
	  10, 3600000, 500, 0, \
	  "Time between connection attempts or probes early in an outage") \
	X(RECONNECT_MAX, 13, "reconnect-max", TIME, NFSRDMA_KEYF_CLIENT | NFSRDMA_KEYF_LIVE, \
	  10, 3600000, 10000, 0, \
	  "Longest time between connection attempts or probes") \
	X(TOS, 14, "tos", COUNT, NFSRDMA_KEYF_CLIENT, \
	  0, 255, 0, 0, \
	  "Traffic class; 0 leaves the port's default") \
	X(LOCAL_ADDRS, 15, "local-addrs", ADDRS, NFSRDMA_KEYF_CLIENT, \
	  0, 0, 0, 0, \
	  "Addresses, subnets, interfaces or RDMA devices to connect from; a name may have * and ?") \
	X(REMOTE_ADDRS, 16, "remote-addrs", ADDRS, NFSRDMA_KEYF_CLIENT, \
	  0, 0, NFSRDMA_ADDRS_AUTO, 0, \
	  "The server's other addresses: auto learns them from an nfsrdma server, and none uses no other. A list of addresses or host names belongs in a peer rule") \
	X(ALLOW, 17, "allow", BOOL, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE, \
	  0, 1, 0, 1, \
	  "Whether a client may connect; no also closes its connections") \
	X(WEIGHT, 18, "weight", COUNT, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE, \
	  1, 1000, 0, 1, \
	  "A client's share of a busy nfsd, relative to that of the others") \
	X(MAX_RPCS, 19, "max-rpcs", COUNT, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE | NFSRDMA_KEYF_OFF, \
	  1, 10000000, 0, 0, \
	  "Calls a second from one client address, over all its connections") \
	X(MAX_BANDWIDTH, 20, "max-bandwidth", SIZE, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE | NFSRDMA_KEYF_OFF, \
	  131072, 1ULL << 40, 0, 0, \
	  "Bytes a second for one client address, calls and replies together, over all its connections") \
	X(MAX_CONNECTIONS, 21, "max-connections", COUNT, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE | NFSRDMA_KEYF_OFF, \
	  1, 1000000, 0, 1024, \
	  "Connections from one client address beyond which further ones are refused") \
	X(RESERVED_PORT, 22, "reserved-port", PORTS, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE, \
	  0, 2, 0, NFSRDMA_RESERVED_PORT_AUTO, \
	  "Whether secure exports need a port below 1024: required, ignored, or auto for an address that has a connection from one") \
	X(SHARED_RECEIVES, 23, "shared-receives", BOOL, NFSRDMA_KEYF_SERVER, \
	  0, 1, 0, 1, \
	  "Take buffers from a pool for each adapter, if it has shared receive queues") \
	X(POLL, 24, "poll", SHORT_TIME, NFSRDMA_KEYF_BOTH | NFSRDMA_KEYF_OFF, \
	  1, 10000, 0, 0, \
	  "Time to spin on an idle CPU for the next reply or call, before waiting for an interrupt") \
	X(READAHEAD, 25, "readahead", SIZE, NFSRDMA_KEYF_CLIENT | NFSRDMA_KEYF_LIVE | NFSRDMA_KEYF_AUTO, \
	  4096, 1ULL << 30, 0, 0, \
	  "Read-ahead that nfsrdmad gives RDMA mounts; auto suits rsize and nconnect, and leaves a value that others have set") \
	X(WITHHOLD_ADDRS, 26, "withhold-addrs", ADDRS, NFSRDMA_KEYF_SERVER | NFSRDMA_KEYF_LIVE, \
	  0, 0, 0, 0, \
	  "Addresses, subnets, interfaces or RDMA devices that the server does not announce to clients; * is all")

#define NFSRDMA_KEY_ENUM(id, number, ...) NFSRDMA_KEY_##id = (number),

enum nfsrdma_key {
	NFSRDMA_KEY_PAD,
	NFSRDMA_KEYS(NFSRDMA_KEY_ENUM)
	NFSRDMA_KEY_COUNT
};
/* clang-format on */

#endif /* NFSRDMA_KEYS_H */
