// SPDX-License-Identifier: GPL-2.0
/*
 * Writing connections, events and rules as netlink attributes. Any user may
 * read them, so no memory key or memory address goes in.
 */

#include <linux/sunrpc/addr.h>
#include <nfsrdma/values.h>

#include "core/control/netlink.h"

static int end_nest(struct sk_buff *skb, struct nlattr *nest, bool failed)
{
	if (failed)
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_u32_if(struct sk_buff *skb, bool present, int type, u32 value)
{
	return present ? nla_put_u32(skb, type, value) : 0;
}

static int put_flag_if(struct sk_buff *skb, bool present, int type)
{
	return present ? nla_put_flag(skb, type) : 0;
}

static int put_text(struct sk_buff *skb, int type, const char *text)
{
	return text && *text ? nla_put_string(skb, type, text) : 0;
}

int nfsrdma_put_address(struct sk_buff *skb, int type,
			const union nfsrdma_address *address)
{
	const u8 *bytes;
	size_t length = nfsrdma_address_bytes(address, &bytes);
	struct nlattr *nest;

	if (address->sa.sa_family == AF_UNSPEC)
		return 0;
	nest = nla_nest_start(skb, type);
	return end_nest(
		skb, nest,
		!nest || nla_put(skb, NFSRDMA_A_ENDPOINT_ADDR, length, bytes) ||
			nla_put_u16(skb, NFSRDMA_A_ENDPOINT_PORT,
				    rpc_get_port(&address->sa)));
}

static int put_error(struct sk_buff *skb, int type,
		     const struct nfsrdma_error *error)
{
	struct nlattr *nest;
	bool failed;

	if (!error->cause)
		return 0;
	nest = nla_nest_start(skb, type);
	failed = !nest ||
		 nla_put_u32(skb, NFSRDMA_A_ERROR_CAUSE, error->cause) ||
		 nla_put_u64_64bit(skb, NFSRDMA_A_ERROR_TIME, error->time,
				   NFSRDMA_A_ERROR_PAD) ||
		 put_text(skb, NFSRDMA_A_ERROR_DETAIL, error->detail) ||
		 put_u32_if(skb, error->errno, NFSRDMA_A_ERROR_ERRNO,
			    error->errno) ||
		 put_u32_if(skb, error->has_cm_event, NFSRDMA_A_ERROR_CM_EVENT,
			    error->cm_event) ||
		 put_u32_if(skb, error->reject_reason,
			    NFSRDMA_A_ERROR_REJECT_REASON,
			    error->reject_reason) ||
		 put_u32_if(skb, error->work, NFSRDMA_A_ERROR_WC_STATUS,
			    error->wc_status) ||
		 put_u32_if(skb, error->work, NFSRDMA_A_ERROR_VENDOR_CODE,
			    error->vendor_code) ||
		 put_text(skb, NFSRDMA_A_ERROR_OPCODE,
			  nfsrdma_work_name(error->work)) ||
		 put_u32_if(skb, error->has_xid, NFSRDMA_A_ERROR_XID,
			    error->xid);
	return end_nest(skb, nest, failed);
}

int nfsrdma_put_event(struct sk_buff *skb, const struct nfsrdma_event *event)
{
	if (nla_put_u64_64bit(skb, NFSRDMA_A_EVENT_SEQ, event->seq,
			      NFSRDMA_A_EVENT_PAD) ||
	    nla_put_u32(skb, NFSRDMA_A_EVENT_TYPE, event->type) ||
	    nla_put_u64_64bit(skb, NFSRDMA_A_EVENT_TIME, event->time,
			      NFSRDMA_A_EVENT_PAD))
		return -EMSGSIZE;
	if (event->type == NFSRDMA_EVENT_POLICY_CHANGED)
		return 0;
	if (nla_put_u32(skb, NFSRDMA_A_EVENT_CONN_ID, event->conn_id) ||
	    nla_put_u32(skb, NFSRDMA_A_EVENT_ROLE, event->role) ||
	    nfsrdma_put_address(skb, NFSRDMA_A_EVENT_LOCAL, &event->local) ||
	    nfsrdma_put_address(skb, NFSRDMA_A_EVENT_PEER, &event->peer) ||
	    put_text(skb, NFSRDMA_A_EVENT_DEVICE, event->device) ||
	    put_error(skb, NFSRDMA_A_EVENT_ERROR, &event->error) ||
	    nla_put_u32(skb, NFSRDMA_A_EVENT_COUNT, event->count))
		return -EMSGSIZE;
	return 0;
}

static int put_limit_by(struct sk_buff *skb, enum nfsrdma_key key, u32 asked,
			u32 got, enum nfsrdma_limiter by)
{
	struct nlattr *nest = nla_nest_start(skb, NFSRDMA_A_CONN_LIMIT);

	return end_nest(skb, nest,
			!nest || nla_put_u32(skb, NFSRDMA_A_LIMIT_KEY, key) ||
				nla_put_u32(skb, NFSRDMA_A_LIMIT_ASKED,
					    asked) ||
				nla_put_u32(skb, NFSRDMA_A_LIMIT_GOT, got) ||
				nla_put_u32(skb, NFSRDMA_A_LIMIT_BY, by));
}

/* A value passes through the adapter's limits first and the peer's next. */
static int put_limit(struct sk_buff *skb, enum nfsrdma_key key, u32 asked,
		     u32 sized, u32 got)
{
	enum nfsrdma_limiter by = NFSRDMA_LIMITER_POLICY;

	if (got < sized)
		by = NFSRDMA_LIMITER_PEER;
	else if (sized < asked)
		by = NFSRDMA_LIMITER_ADAPTER;
	return put_limit_by(skb, key, asked, got, by);
}

static int put_limits(struct sk_buff *skb, struct nfsrdma_conn *conn,
		      const struct nfsrdma_load *load)
{
	const struct nfsrdma_sizing *sizing = &conn->params.sizing;
	const struct nfsrdma_negotiated *negotiated = &conn->params.negotiated;
	const u64 *asked = conn->params.settings.value;
	u32 mr_pages = asked[NFSRDMA_KEY_MR_PAGES] ?:
			       NFSRDMA_PAYLOAD_MAX / PAGE_SIZE + 1;

	if (conn->phase != NFSRDMA_STATE_CONNECTED)
		return 0;
	return put_limit_by(skb, NFSRDMA_KEY_CREDITS,
			    conn->settings.value[NFSRDMA_KEY_CREDITS],
			    load->credits, load->credits_limiter) ||
	       put_limit(skb, NFSRDMA_KEY_INLINE, sizing->inline_asked,
			 sizing->inline_size,
			 min(negotiated->inline_send,
			     negotiated->inline_recv)) ||
	       put_limit(skb, NFSRDMA_KEY_IRD, asked[NFSRDMA_KEY_IRD],
			 sizing->ird, negotiated->ird) ||
	       put_limit(skb, NFSRDMA_KEY_ORD, asked[NFSRDMA_KEY_ORD],
			 sizing->ord, negotiated->ord) ||
	       (conn->role == NFSRDMA_ROLE_CLIENT &&
		sizing->memreg == NFSRDMA_MEMREG_FRWR &&
		put_limit(skb, NFSRDMA_KEY_MR_PAGES, mr_pages, sizing->mr_pages,
			  sizing->mr_pages));
}

static int put_endings(struct sk_buff *skb, struct nfsrdma_conn *conn)
{
	struct nlattr *nest = nla_nest_start(skb, NFSRDMA_A_CONN_ENDINGS);
	bool failed = !nest;
	int cause;

	for (cause = 1; !failed && cause < NFSRDMA_CAUSE_COUNT; cause++)
		failed = put_u32_if(skb, conn->endings[cause], cause,
				    conn->endings[cause]);
	return end_nest(skb, nest, failed);
}

static int put_recorded(struct sk_buff *skb, struct nfsrdma_conn *conn,
			const struct nfsrdma_load *load)
{
	const struct nfsrdma_queue_params *params = &conn->params;
	const struct nfsrdma_negotiated *negotiated = &params->negotiated;
	u32 memreg = params->sizing.credits ?
			     params->sizing.memreg :
			     conn->settings.value[NFSRDMA_KEY_MEMREG];

	lockdep_assert_held(&conn->lock);
	return nla_put_u32(skb, NFSRDMA_A_CONN_STATE, conn->phase) ||
	       nla_put_u64_64bit(
		       skb, NFSRDMA_A_CONN_AGE,
		       jiffies64_to_msecs(jiffies - conn->phase_since),
		       NFSRDMA_A_CONN_PAD) ||
	       nfsrdma_put_address(skb, NFSRDMA_A_CONN_LOCAL, &params->local) ||
	       nfsrdma_put_address(skb, NFSRDMA_A_CONN_PEER, &params->peer) ||
	       put_text(skb, NFSRDMA_A_CONN_DEVICE, params->device) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_MEMREG, memreg) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_INLINE_SEND,
			   negotiated->inline_send) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_INLINE_RECV,
			   negotiated->inline_recv) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_IRD, negotiated->ird) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_ORD, negotiated->ord) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_SQ_DEPTH,
			   params->sizing.sq_depth) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_RQ_DEPTH,
			   params->sizing.rq_depth) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_QUIRKS,
			   params->adapter.quirks |
				   atomic_read(&conn->learnt_quirks)) ||
	       put_flag_if(skb, negotiated->remote_invalidation,
			   NFSRDMA_A_CONN_REMOTE_INVALIDATION) ||
	       put_flag_if(skb, params->has_pool,
			   NFSRDMA_A_CONN_SHARED_RECEIVES) ||
	       nla_put_u32(skb, NFSRDMA_A_CONN_PENDING_KEYS,
			   nfsrdma_conn_pending(conn, &conn->settings)) ||
	       put_limits(skb, conn, load) || put_endings(skb, conn) ||
	       put_error(skb, NFSRDMA_A_CONN_LAST_ERROR, &conn->last_error);
}

static int put_counters(struct sk_buff *skb, int type, const u64 *counters)
{
	struct nlattr *nest = nla_nest_start(skb, type);
	bool failed = !nest;
	int i;

	for (i = 1; !failed && i < NFSRDMA_COUNTER_COUNT; i++)
		failed = nla_put_u64_64bit(skb, i, counters[i],
					   NFSRDMA_COUNTER_PAD);
	return end_nest(skb, nest, failed);
}

static int put_counted(struct sk_buff *skb, struct nfsrdma_conn *conn)
{
	u64 counters[NFSRDMA_COUNTER_COUNT] = {};
	u64 buckets[NFSRDMA_LATENCY_BUCKETS];
	int i;

	for (i = 0; i < NFSRDMA_LATENCY_BUCKETS; i++)
		buckets[i] = atomic64_read(&conn->latency[i]);
	nfsrdma_conn_add_counters(conn, counters);
	return nla_put(skb, NFSRDMA_A_CONN_LATENCY, sizeof(buckets), buckets) ?:
		       put_counters(skb, NFSRDMA_A_CONN_COUNTERS, counters);
}

static int put_path(struct sk_buff *skb, const struct nfsrdma_path_info *path)
{
	struct nlattr *nest = nla_nest_start(skb, NFSRDMA_A_CONN_PATH);
	bool failed =
		!nest ||
		nfsrdma_put_address(skb, NFSRDMA_A_PATH_LOCAL, &path->local) ||
		nfsrdma_put_address(skb, NFSRDMA_A_PATH_REMOTE,
				    &path->remote) ||
		nla_put_u32(skb, NFSRDMA_A_PATH_STATE, path->state) ||
		put_u32_if(skb, path->cause, NFSRDMA_A_PATH_CAUSE,
			   path->cause) ||
		nla_put_u32(skb, NFSRDMA_A_PATH_CONNECTIONS,
			    path->connections) ||
		put_flag_if(skb, path->is_current, NFSRDMA_A_PATH_CURRENT) ||
		put_flag_if(skb, path->is_discovered,
			    NFSRDMA_A_PATH_DISCOVERED);

	return end_nest(skb, nest, failed);
}

static int put_oldest(struct sk_buff *skb, const struct nfsrdma_call_info *call)
{
	struct nlattr *nest;

	if (!call->stage)
		return 0;
	nest = nla_nest_start(skb, NFSRDMA_A_CONN_OLDEST_CALL);
	return end_nest(
		skb, nest,
		!nest || nla_put_u32(skb, NFSRDMA_A_CALL_XID, call->xid) ||
			nla_put_u64_64bit(skb, NFSRDMA_A_CALL_AGE,
					  ktime_to_us(call->age),
					  NFSRDMA_A_CALL_PAD) ||
			put_text(skb, NFSRDMA_A_CALL_OPERATION,
				 call->operation) ||
			nla_put_u32(skb, NFSRDMA_A_CALL_STAGE, call->stage));
}

int nfsrdma_put_conn(struct sk_buff *skb, struct nfsrdma_conn *conn)
{
	struct nfsrdma_load load = {};
	struct nfsrdma_path_info path;
	unsigned int i = 0;
	bool failed;

	conn->ops->get_load(conn, &load);
	if (nla_put_u32(skb, NFSRDMA_A_CONN_ID, conn->id) ||
	    nla_put_u32(skb, NFSRDMA_A_CONN_ROLE, conn->role) ||
	    nfsrdma_put_address(skb, NFSRDMA_A_CONN_TARGET, &conn->target) ||
	    nla_put_u32(skb, NFSRDMA_A_CONN_CREDITS, load.credits) ||
	    nla_put_u32(skb, NFSRDMA_A_CONN_IN_FLIGHT, load.in_flight) ||
	    nla_put_u32(skb, NFSRDMA_A_CONN_MAX_PAYLOAD, load.max_payload) ||
	    put_u32_if(skb, conn->role == NFSRDMA_ROLE_CLIENT,
		       NFSRDMA_A_CONN_SUBSTATE, load.substate) ||
	    put_flag_if(skb, load.draining, NFSRDMA_A_CONN_DRAINING) ||
	    nla_put_u64_64bit(skb, NFSRDMA_A_CONN_MEMORY_BYTES,
			      atomic_long_read(&conn->memory),
			      NFSRDMA_A_CONN_PAD) ||
	    put_flag_if(skb, load.is_unprivileged,
			NFSRDMA_A_CONN_UNPRIVILEGED) ||
	    put_u32_if(skb, load.nfsd_threads, NFSRDMA_A_CONN_NFSD_THREADS,
		       load.nfsd_threads) ||
	    put_u32_if(skb, load.server_cpus, NFSRDMA_A_CONN_SERVER_CPUS,
		       load.server_cpus) ||
	    put_oldest(skb, &load.oldest) || put_counted(skb, conn))
		return -EMSGSIZE;

	spin_lock(&conn->lock);
	failed = put_recorded(skb, conn, &load);
	spin_unlock(&conn->lock);

	while (!failed && conn->ops->get_path &&
	       conn->ops->get_path(conn, i++, &path))
		failed = put_path(skb, &path);
	return failed ? -EMSGSIZE : 0;
}

static int put_peer_u64_if(struct sk_buff *skb, int type, u64 value)
{
	return value ? nla_put_u64_64bit(skb, type, value, NFSRDMA_A_PEER_PAD) :
		       0;
}

/* The namespace's lock keeps the rule from changing. */
static int put_peer_rule(struct sk_buff *skb,
			 const struct nfsrdma_share_rule *rule)
{
	return nla_put_u32(skb, NFSRDMA_A_PEER_WEIGHT, rule->weight) ||
	       put_peer_u64_if(skb, NFSRDMA_A_PEER_MAX_RPCS, rule->max_rpcs) ||
	       put_peer_u64_if(skb, NFSRDMA_A_PEER_MAX_BANDWIDTH,
			       rule->max_bandwidth);
}

int nfsrdma_put_peer(struct sk_buff *skb, const struct nfsrdma_peer *peer)
{
	/* A reader that meets a change gets the old total or the new. */
	u64 throttled = data_race(peer->share.throttled);
	u64 counters[NFSRDMA_COUNTER_COUNT];
	struct nfsrdma_conn *conn;
	u32 in_flight = 0;

	memcpy(counters, peer->closed_totals, sizeof(counters));
	list_for_each_entry(conn, &peer->conns, in_peer) {
		struct nfsrdma_load load = {};

		conn->ops->get_load(conn, &load);
		in_flight += load.in_flight;
		nfsrdma_conn_add_counters(conn, counters);
	}
	if (nfsrdma_put_address(skb, NFSRDMA_A_PEER_ADDRESS, &peer->address) ||
	    nla_put_u32(skb, NFSRDMA_A_PEER_CONNECTIONS, peer->conn_count) ||
	    nla_put_u32(skb, NFSRDMA_A_PEER_IN_FLIGHT, in_flight) ||
	    put_counters(skb, NFSRDMA_A_PEER_COUNTERS, counters) ||
	    nla_put_u64_64bit(skb, NFSRDMA_A_PEER_THROTTLED_US,
			      div_u64(throttled, NSEC_PER_USEC),
			      NFSRDMA_A_PEER_PAD) ||
	    put_flag_if(skb, peer->reserved_count,
			NFSRDMA_A_PEER_RESERVED_PORT) ||
	    (peer->conn_count && put_peer_rule(skb, &peer->share.rule)))
		return -EMSGSIZE;
	return 0;
}

static int put_addr(struct sk_buff *skb, const struct nfsrdma_addr *addr)
{
	u8 subnet[sizeof(addr->ip.bytes) + 1];

	if (!addr->ip.length)
		return nla_put_string(skb, NFSRDMA_A_ADDRS_IFNAME,
				      addr->pattern);
	if (nfsrdma_addr_is_single(addr))
		return nla_put(skb, NFSRDMA_A_ADDRS_ADDR, addr->ip.length,
			       addr->ip.bytes);
	memcpy(subnet, addr->ip.bytes, sizeof(addr->ip.bytes));
	subnet[addr->ip.length] = addr->prefix_length;
	return nla_put(skb, NFSRDMA_A_ADDRS_SUBNET, addr->ip.length + 1,
		       subnet);
}

static int put_addrs(struct sk_buff *skb, int type, u64 value,
		     const struct nfsrdma_addr_list *list)
{
	struct nlattr *nest = nla_nest_start(skb, type);
	bool failed = !nest || put_flag_if(skb, value == NFSRDMA_ADDRS_AUTO,
					   NFSRDMA_A_ADDRS_AUTO);
	unsigned int i;

	for (i = 0; !failed && list && i < list->count; i++)
		failed = put_addr(skb, &list->entries[i]);
	return end_nest(skb, nest, failed);
}

static int put_settings(struct sk_buff *skb,
			const struct nfsrdma_settings *settings,
			const struct nfsrdma_lists *lists)
{
	struct nlattr *nest = nla_nest_start(skb, NFSRDMA_A_RULE_SETTINGS);
	bool failed = !nest;
	int key;

	for (key = 1; !failed && key < NFSRDMA_KEY_COUNT; key++) {
		enum nfsrdma_list list = nfsrdma_list_of(key);

		if (!(settings->mask & BIT(key)))
			continue;
		if (list < NFSRDMA_LISTS)
			failed = put_addrs(skb, key, settings->value[key],
					   lists->of[list]);
		else
			failed = nla_put_u64_64bit(skb, key,
						   settings->value[key],
						   NFSRDMA_KEY_PAD);
	}
	return end_nest(skb, nest, failed);
}

int nfsrdma_put_rule(struct sk_buff *skb, enum nfsrdma_source source,
		     const struct nfsrdma_scope *scope,
		     const struct nfsrdma_settings *settings,
		     const struct nfsrdma_lists *lists)
{
	struct nlattr *nest = nla_nest_start(skb, NFSRDMA_A_POLICY_RULE);
	bool failed = !nest ||
		      nla_put_u32(skb, NFSRDMA_A_RULE_ROLE, scope->role) ||
		      nla_put_u32(skb, NFSRDMA_A_RULE_SOURCE, source);

	if (!failed && scope->addr_length)
		failed = nla_put(skb, NFSRDMA_A_RULE_PREFIX, scope->addr_length,
				 scope->prefix) ||
			 nla_put_u32(skb, NFSRDMA_A_RULE_PREFIX_LEN,
				     scope->prefix_length);
	return end_nest(skb, nest,
			failed || put_settings(skb, settings, lists));
}
