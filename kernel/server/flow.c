// SPDX-License-Identifier: GPL-2.0
/* Flow control: the client's credits, and replies that wait for the send queue. */

#include "core/trace.h"
#include "server/server.h"

void nfsrdma_flow_room(struct nfsrdma_link *link)
{
	struct nfsrdma_server *server = nfsrdma_link_server(link);

	nfsrdma_read_resume(server);
	atomic_inc(&server->room_returns);
	if (wq_has_sleeper(&server->room_wait))
		wake_up_all(&server->room_wait);
	svc_xprt_enqueue(&server->xprt);
}

/* A connection whose replies would have to wait gets no more of nfsd's threads. */
int nfsrdma_flow_has_room(struct svc_xprt *xprt)
{
	struct nfsrdma_server *server;

	if (test_bit(XPT_LISTENER, &xprt->xpt_flags))
		return true;
	server = nfsrdma_server_of(xprt);
	return !atomic_read(&server->room_waiters) &&
	       READ_ONCE(server->link.sendq.room) >=
		       server->link.facts.sizing.max_post;
}

static bool wait_for_room(struct nfsrdma_server *server, int returns,
			  unsigned long since)
{
	unsigned long limit = nfsrdma_watch_stall_limit(&server->link);

	nfsrdma_count(&server->conn, QUEUE_WAITS, 1);
	if (time_after(jiffies, since + limit))
		nfsrdma_link_fail(
			&server->link, NFSRDMA_CAUSE_PEER_SILENT,
			"the client has kept a reply waiting for %lu s",
			limit / HZ);

	/* The watch fails a link whose completions stop altogether. */
	atomic_inc(&server->room_waiters);
	wait_event(server->room_wait,
		   atomic_read(&server->room_returns) != returns ||
			   nfsrdma_link_failed(&server->link));
	if (atomic_dec_and_test(&server->room_waiters))
		svc_xprt_enqueue(&server->xprt);
	return !nfsrdma_link_failed(&server->link);
}

bool nfsrdma_flow_take(struct nfsrdma_server *server, u32 requests)
{
	unsigned long since = jiffies;
	int returns;

	do {
		returns = atomic_read_acquire(&server->room_returns);
		if (nfsrdma_sendq_take(&server->link, requests))
			return true;
	} while (wait_for_room(server, returns, since));
	return false;
}

bool nfsrdma_flow_alloc(struct nfsrdma_server *server,
			struct nfsrdma_send *send, u32 header, u32 body)
{
	unsigned long since = jiffies;
	int returns;

	do {
		returns = atomic_read_acquire(&server->room_returns);
		if (nfsrdma_send_alloc(&server->link, send, header, body))
			return true;
	} while (wait_for_room(server, returns, since));
	return false;
}

static u32 ceiling(struct nfsrdma_server *server,
		   const struct nfsrdma_call *call)
{
	const struct nfsrdma_facts *facts = &server->link.facts;
	u32 policy = nfsrdma_conn_live(&server->conn, NFSRDMA_KEY_CREDITS);
	u32 sized = facts->sizing.credits;
	u32 asked = max(call->header.credits, 1U);

	if (asked < min(policy, sized))
		server->grant_limiter = NFSRDMA_LIMITER_PEER;
	else if (sized < policy &&
		 sized < facts->settings.value[NFSRDMA_KEY_CREDITS])
		server->grant_limiter = NFSRDMA_LIMITER_ADAPTER;
	else
		server->grant_limiter = NFSRDMA_LIMITER_POLICY;
	return min3(policy, sized, asked);
}

/* Receives are posted before the grant that they back. */
static u32 grow(struct nfsrdma_server *server, u32 target)
{
	struct nfsrdma_link *link = &server->link;

	while (link->buffers.count < target + NFSRDMA_SPARE_RECEIVES) {
		if (nfsrdma_conn_pressed(&server->conn,
					 NFSRDMA_PRESSURE_NO_GROWTH) ||
		    server->cannot_grow)
			break;
		/* Do not search fragmented memory again for every reply. */
		if (!nfsrdma_buffer_add(link, NFSRDMA_GFP_TRY)) {
			server->cannot_grow = link->buffers.piece_shift >
					      PAGE_SHIFT;
			break;
		}
	}
	return min(target, link->buffers.count - NFSRDMA_SPARE_RECEIVES);
}

static u32 next_grant(struct nfsrdma_server *server,
		      const struct nfsrdma_call *call)
{
	u32 in_use = atomic_read(&server->calls);
	u32 limit = ceiling(server, call);
	u32 grant = min(server->grant, limit);
	u32 wanted = grant;

	if (nfsrdma_conn_pressed(&server->conn, NFSRDMA_PRESSURE_SHRINK)) {
		server->grant_limiter = NFSRDMA_LIMITER_MEMORY;
		return max(grant / 2, 1U);
	}
	if (grant < limit && 2 * in_use >= grant) {
		wanted = min(2 * grant, limit);
		grant = grow(server, wanted);
	}
	if (grant < limit)
		server->grant_limiter = grant < wanted ?
						NFSRDMA_LIMITER_MEMORY :
						NFSRDMA_LIMITER_DEMAND;
	return grant;
}

/*
 * A posted receive cannot be withdrawn, but one that a call has used need not
 * go back. The reply that carries the lower grant also ends one call, so the
 * client never has more on the way than there are receives.
 */
u32 nfsrdma_flow_answer(struct nfsrdma_server *server,
			struct nfsrdma_call *call)
{
	struct nfsrdma_link *link = &server->link;
	u32 grant = server->grant;

	lockdep_assert_held(&server->send_lock);
	if (!call->verdict)
		grant = next_grant(server, call);
	if (grant != server->grant) {
		server->grant = grant;
		trace_nfsrdma_grant(server->conn.id, grant);
	}

	call->buffer.pinned = false;
	atomic_dec(&server->calls);
	if (link->buffers.count > grant + NFSRDMA_SPARE_RECEIVES)
		nfsrdma_buffer_remove(link, &call->buffer);
	else
		nfsrdma_buffer_post(link, &call->buffer);
	return grant;
}
