/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink family "nfsrdma". Everything is per network namespace.
 * Reading is unprivileged; changing needs CAP_NET_ADMIN over the namespace.
 * Numbers are ABI: add at the end. A reader ignores attributes it does not
 * know and does without those an older module omits.
 */
#ifndef NFSRDMA_NETLINK_H
#define NFSRDMA_NETLINK_H

#include <nfsrdma/causes.h>
#include <nfsrdma/counters.h>
#include <nfsrdma/keys.h>
#include <nfsrdma/quirks.h>
#include <nfsrdma/substates.h>

#define NFSRDMA_FAMILY_NAME "nfsrdma"
#define NFSRDMA_FAMILY_VERSION 1
#define NFSRDMA_MCGRP_EVENTS "events"

/* Peer rules in one namespace, both roles together. */
#define NFSRDMA_MAX_RULES 4096

/* Clients without a connection whose totals a namespace keeps; the latest stay. */
#define NFSRDMA_MAX_PAST_PEERS 16384

enum nfsrdma_command {
	NFSRDMA_CMD_INFO_GET = 1, /* do: INFO */
	NFSRDMA_CMD_CONN_GET, /* do (CONN_ID) or dump: CONN */
	NFSRDMA_CMD_CONN_RECONNECT, /* do (CONN_ID): drain, then close */
	NFSRDMA_CMD_LISTENER_GET, /* dump: LISTENER */
	NFSRDMA_CMD_POLICY_GET, /* dump: one POLICY_RULE each, weakest first */
	NFSRDMA_CMD_POLICY_SET, /* do: POLICY, applied whole or not at all */
	NFSRDMA_CMD_HISTORY_GET, /* dump: EVENT, endings only, oldest first */
	NFSRDMA_CMD_EVENT, /* multicast: EVENT */
	NFSRDMA_CMD_PEER_GET, /* dump: PEER, for a server's clients */
};

enum nfsrdma_role {
	NFSRDMA_ROLE_CLIENT,
	NFSRDMA_ROLE_SERVER,
};

enum nfsrdma_state {
	NFSRDMA_STATE_CONNECTING,
	NFSRDMA_STATE_CONNECTED,
	NFSRDMA_STATE_CLOSED,
};

/* Layers of policy. For each key the last layer that sets it wins. */
enum nfsrdma_source {
	NFSRDMA_SOURCE_BUILTIN,
	NFSRDMA_SOURCE_MODULE,
	NFSRDMA_SOURCE_DEFAULT,
	NFSRDMA_SOURCE_PEER, /* by rising prefix length */
};

/* What decided a negotiated value. */
enum nfsrdma_limiter {
	NFSRDMA_LIMITER_POLICY,
	NFSRDMA_LIMITER_ADAPTER,
	NFSRDMA_LIMITER_PEER,
	NFSRDMA_LIMITER_DEMAND, /* a server's grant has not had to grow */
	NFSRDMA_LIMITER_MEMORY,
};

enum nfsrdma_event_type {
	NFSRDMA_EVENT_CONNECTED,
	NFSRDMA_EVENT_CLOSED,
	NFSRDMA_EVENT_CONNECT_FAILED,
	NFSRDMA_EVENT_POLICY_CHANGED,
};

enum nfsrdma_path_state {
	NFSRDMA_PATH_UNTRIED,
	NFSRDMA_PATH_UP,
	NFSRDMA_PATH_UNVERIFIED, /* only from the modules of 0.1.0 */
	NFSRDMA_PATH_DOWN,
	NFSRDMA_PATH_SKIPPED, /* it connects, but must not carry the mounts */
};

enum {
	NFSRDMA_A_INFO_PAD = 1,
	NFSRDMA_A_INFO_VERSION, /* string: the module's release */
	NFSRDMA_A_INFO_KEYS, /* u32: mask of the keys it knows */
	NFSRDMA_A_INFO_MEMORY_USED, /* u64: by server connections */
	NFSRDMA_A_INFO_MEMORY_LIMIT, /* u64 */
	NFSRDMA_A_INFO_EVENT_SEQ, /* u64: of the latest event */
};

enum {
	NFSRDMA_A_ENDPOINT_ADDR = 1, /* binary: 4 or 16 bytes */
	NFSRDMA_A_ENDPOINT_PORT, /* u16, host order */
};

/* Evidence that does not apply is absent. */
enum {
	NFSRDMA_A_ERROR_PAD = 1,
	NFSRDMA_A_ERROR_CAUSE, /* u32: enum nfsrdma_cause */
	NFSRDMA_A_ERROR_TIME, /* u64: nanoseconds since the epoch */
	NFSRDMA_A_ERROR_DETAIL, /* string */
	NFSRDMA_A_ERROR_ERRNO, /* u32, positive */
	NFSRDMA_A_ERROR_CM_EVENT, /* u32: enum rdma_cm_event_type */
	NFSRDMA_A_ERROR_REJECT_REASON, /* u32 */
	NFSRDMA_A_ERROR_WC_STATUS, /* u32: enum ib_wc_status */
	NFSRDMA_A_ERROR_VENDOR_CODE, /* u32 */
	NFSRDMA_A_ERROR_OPCODE, /* string: the work that failed */
	NFSRDMA_A_ERROR_XID, /* u32, host order */
};

/* Asked against negotiated, for one key. */
enum {
	NFSRDMA_A_LIMIT_KEY = 1, /* u32: enum nfsrdma_key */
	NFSRDMA_A_LIMIT_ASKED, /* u32, with "auto" resolved */
	NFSRDMA_A_LIMIT_GOT, /* u32 */
	NFSRDMA_A_LIMIT_BY, /* u32: enum nfsrdma_limiter */
};

enum {
	NFSRDMA_A_PATH_LOCAL = 1, /* nest ENDPOINT; absent if routing chooses */
	NFSRDMA_A_PATH_REMOTE, /* nest ENDPOINT */
	NFSRDMA_A_PATH_STATE, /* u32: enum nfsrdma_path_state */
	NFSRDMA_A_PATH_CAUSE, /* u32: why it is down, skipped or avoided */
	NFSRDMA_A_PATH_CONNECTIONS, /* u32: how many use it */
	NFSRDMA_A_PATH_CURRENT, /* flag: this connection does */
	NFSRDMA_A_PATH_DISCOVERED, /* flag: the server announced it */
};

/* Negotiated values are those of the latest connect, and 0 before the first. */
enum {
	NFSRDMA_A_CONN_PAD = 1,
	NFSRDMA_A_CONN_ID, /* u32; a client keeps it across reconnects */
	NFSRDMA_A_CONN_ROLE, /* u32: enum nfsrdma_role */
	NFSRDMA_A_CONN_STATE, /* u32: enum nfsrdma_state */
	NFSRDMA_A_CONN_LOCAL, /* nest ENDPOINT; absent until known */
	NFSRDMA_A_CONN_PEER, /* nest ENDPOINT */
	NFSRDMA_A_CONN_TARGET, /* nest ENDPOINT: a mount's addr=; a client's first address */
	NFSRDMA_A_CONN_DEVICE, /* string; absent until known */
	NFSRDMA_A_CONN_MEMREG, /* u32: enum nfsrdma_memreg; a server's is how it sinks Reads */
	NFSRDMA_A_CONN_CREDITS, /* u32: usable now */
	NFSRDMA_A_CONN_INLINE_SEND, /* u32 */
	NFSRDMA_A_CONN_INLINE_RECV, /* u32 */
	NFSRDMA_A_CONN_IRD, /* u32 */
	NFSRDMA_A_CONN_ORD, /* u32 */
	NFSRDMA_A_CONN_SQ_DEPTH, /* u32 */
	NFSRDMA_A_CONN_RQ_DEPTH, /* u32 */
	NFSRDMA_A_CONN_MAX_PAYLOAD, /* u32 */
	NFSRDMA_A_CONN_REMOTE_INVALIDATION, /* flag */
	NFSRDMA_A_CONN_MEMORY_BYTES, /* u64 */
	NFSRDMA_A_CONN_IN_FLIGHT, /* u32: RPCs */
	NFSRDMA_A_CONN_AGE, /* u64: milliseconds in this state */
	NFSRDMA_A_CONN_LIMIT, /* nest LIMIT, repeated */
	NFSRDMA_A_CONN_PENDING_KEYS, /* u32: mask of changes that wait for a connect */
	NFSRDMA_A_CONN_COUNTERS, /* nest: u64 by enum nfsrdma_counter */
	NFSRDMA_A_CONN_ENDINGS, /* nest: u32 by enum nfsrdma_cause, if not 0 */
	NFSRDMA_A_CONN_LATENCY, /* binary: u64 for each bucket */
	NFSRDMA_A_CONN_LAST_ERROR, /* nest ERROR */
	NFSRDMA_A_CONN_PATH, /* nest PATH, repeated; clients only */
	NFSRDMA_A_CONN_DRAINING, /* flag: a planned reconnect is under way */
	NFSRDMA_A_CONN_SUBSTATE, /* u32: enum nfsrdma_substate; clients only */
	NFSRDMA_A_CONN_QUIRKS, /* u32: mask of enum nfsrdma_quirk */
	NFSRDMA_A_CONN_SHARED_RECEIVES, /* flag: its buffers come from a pool */
	NFSRDMA_A_CONN_UNPRIVILEGED, /* flag: secure exports refuse its calls */
};

/* A client address. The totals include connections that have closed. */
enum {
	NFSRDMA_A_PEER_PAD = 1,
	NFSRDMA_A_PEER_ADDRESS, /* nest ENDPOINT, with port 0 */
	NFSRDMA_A_PEER_CONNECTIONS, /* u32: open now */
	NFSRDMA_A_PEER_IN_FLIGHT, /* u32: RPCs */
	NFSRDMA_A_PEER_COUNTERS, /* nest: u64 by enum nfsrdma_counter */
	NFSRDMA_A_PEER_THROTTLED_US, /* u64: time for which a limit held its calls back */
	NFSRDMA_A_PEER_WEIGHT, /* u32; this and the limits only while it is connected */
	NFSRDMA_A_PEER_MAX_RPCS, /* u64; absent if off */
	NFSRDMA_A_PEER_MAX_BANDWIDTH, /* u64; absent if off */
	NFSRDMA_A_PEER_RESERVED_PORT, /* flag: it has a connection from one */
};

enum {
	NFSRDMA_A_LISTENER_LOCAL = 1, /* nest ENDPOINT */
};

/* Repeated, in order. An empty nest is an empty list. */
enum {
	NFSRDMA_A_ADDRS_ADDR = 1, /* binary: 4 or 16 bytes */
	NFSRDMA_A_ADDRS_IFNAME, /* string: a name or pattern; not in remote-addrs */
	NFSRDMA_A_ADDRS_SUBNET, /* binary: ADDR and a byte of prefix length; likewise */
	NFSRDMA_A_ADDRS_AUTO, /* flag, and no entry; only in remote-addrs */
};

/* A rule without PREFIX holds the role's defaults. An absent key is unchanged. */
enum {
	NFSRDMA_A_RULE_ROLE = 1, /* u32: enum nfsrdma_role */
	NFSRDMA_A_RULE_SOURCE, /* u32: enum nfsrdma_source; replies only */
	NFSRDMA_A_RULE_PREFIX, /* binary: 4 or 16 bytes, host bits zero */
	NFSRDMA_A_RULE_PREFIX_LEN, /* u32 */
	NFSRDMA_A_RULE_SETTINGS, /* nest by enum nfsrdma_key: u64, or nest ADDRS */
	NFSRDMA_A_RULE_UNSET, /* u32: mask of keys to forget first; requests only */
};

enum {
	NFSRDMA_A_POLICY_RULE =
		1, /* nest RULE, repeated; one left empty goes */
	NFSRDMA_A_POLICY_REPLACE, /* flag: start from no rules */
	NFSRDMA_A_POLICY_NOW, /* flag: reconnect what has changes pending, or refuse */
};

enum {
	NFSRDMA_A_EVENT_PAD = 1,
	NFSRDMA_A_EVENT_SEQ, /* u64: rises by one with each event */
	NFSRDMA_A_EVENT_TYPE, /* u32: enum nfsrdma_event_type */
	NFSRDMA_A_EVENT_TIME, /* u64: nanoseconds since the epoch */
	NFSRDMA_A_EVENT_CONN_ID, /* u32; 0 for a refused request */
	NFSRDMA_A_EVENT_ROLE, /* u32: enum nfsrdma_role */
	NFSRDMA_A_EVENT_LOCAL, /* nest ENDPOINT */
	NFSRDMA_A_EVENT_PEER, /* nest ENDPOINT */
	NFSRDMA_A_EVENT_DEVICE, /* string */
	NFSRDMA_A_EVENT_ERROR, /* nest ERROR */
	NFSRDMA_A_EVENT_COUNT, /* u32: like failures that a history entry stands for */
};

#endif /* NFSRDMA_NETLINK_H */
