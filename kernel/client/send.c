// SPDX-License-Identifier: GPL-2.0
/*
 * Sending a call: choosing its chunks, and posting it with its registrations.
 *
 * sunrpc may hand us one task's request in another's context, and gives any
 * error to the one that is sending. So errors here mean only "not now", and a
 * request that can never be sent is ended through nfsrdma_xprt_fail().
 */

#include <linux/sunrpc/bc_xprt.h>

#include "client/call.h"
#include "client/gpu/rpc.h"
#include "client/rails.h"
#include "compat/rpc_private.h"
#include "core/rdma/scatter.h"
#include "core/trace.h"

/* After a reply that did not raise the grant, other calls have it for this long. */
#define NULL_CALL_INTERVAL HZ

struct plan {
	struct nfsrdma_client_queue *queue;
	struct nfsrdma_client_call *call;
	struct rpc_rqst *rqst;
	unsigned int regions;

	enum nfsrdma_proc proc;
	u32 position;
	u32 read_count;
	u32 read_bytes;
	struct nfsrdma_segment reads[NFSRDMA_CHUNK_SEGMENTS];

	/* What goes inline: the message without the bytes in [gap, gap_end). */
	u32 length;
	u32 gap;
	u32 gap_end;
};

/* Map up to @limit segments; returns the bytes that they cover, or an error. */
static int map_chunk(struct plan *plan, const struct xdr_buf *xdr, u32 offset,
		     u32 length, enum dma_data_direction direction,
		     struct nfsrdma_segment *segments, u32 *count, u32 limit)
{
	bool has_gpu_pages = direction == DMA_TO_DEVICE ?
				     nfsrdma_gpu_sends(plan->rqst) :
				     nfsrdma_gpu_receives(plan->rqst);
	struct nfsrdma_region *region;
	u32 done = 0;

	for (*count = 0; done < length && *count < limit; ++*count) {
		region = nfsrdma_region_map(plan->queue, &plan->call->regions,
					    xdr, offset + done, length - done,
					    direction, has_gpu_pages);
		if (IS_ERR(region))
			return PTR_ERR(region);
		segments[*count] = region->segment;
		done += region->segment.length;
		plan->regions++;
	}
	return done;
}

static bool may_reduce(const struct rpc_rqst *rqst, const struct xdr_buf *xdr,
		       unsigned int flag)
{
	return xdr->flags & flag && xdr->page_len &&
	       !nfsrdma_auth_touches_data(rqst->rq_cred->cr_auth);
}

/*
 * NFS-Ganesha, which sends no private data, pads inline READ data wrongly. At
 * its threshold of 1 KiB, few READs would fit inline anyway.
 */
static bool needs_write_chunk(const struct plan *plan)
{
	return unlikely(!plan->queue->server_gave_sizes) &&
	       plan->queue->memreg->describe &&
	       may_reduce(plan->rqst, &plan->rqst->rq_rcv_buf, XDRBUF_READ);
}

/*
 * A chunk that is too short for the largest reply is still offered: GETACL
 * reserves far more than it needs, and the server says if it was not enough.
 */
static int plan_reply(struct plan *plan)
{
	const struct nfsrdma_queue_params *params = &plan->queue->base.params;
	u32 limit = params->sizing.chunk_segments;
	struct xdr_buf *xdr = &plan->rqst->rq_rcv_buf;
	u32 offset = 0, length = nfsrdma_xdr_size(xdr);
	struct nfsrdma_client_call *call = plan->call;
	int err;

	call->offered_count = 0;
	call->reply_form = NFSRDMA_REPLY_INLINE;
	if (NFSRDMA_HEADER_MIN + length <= params->negotiated.inline_recv &&
	    !needs_write_chunk(plan) && !nfsrdma_gpu_receives(plan->rqst))
		return 0;
	call->reply_form = NFSRDMA_REPLY_UNBOUNDED;
	if (!plan->queue->memreg->describe)
		return nfsrdma_gpu_receives(plan->rqst) ? -EMSGSIZE : 0;

	call->reply_form = NFSRDMA_REPLY_REPLY_CHUNK;
	if (may_reduce(plan->rqst, xdr, XDRBUF_READ) &&
	    NFSRDMA_HEADER_MIN + NFSRDMA_CHUNK_START_SIZE +
			    limit * NFSRDMA_SEGMENT_SIZE + length -
			    xdr->page_len <=
		    params->negotiated.inline_recv) {
		call->reply_form = NFSRDMA_REPLY_WRITE_CHUNK;
		offset = xdr->head[0].iov_len;
		length = xdr->page_len;
		/* Some servers write the data's padding too. It begins the tail. */
		if (!params->peer_offer.is_nfsrdma)
			length += min_t(u32, xdr_pad_size(length),
					xdr->tail[0].iov_len);
	} else if (nfsrdma_gpu_receives(plan->rqst)) {
		return -EMSGSIZE;
	}
	err = nfsrdma_reply_populate(xdr, xdr->page_len);
	if (!err)
		err = map_chunk(plan, xdr, offset, length, DMA_FROM_DEVICE,
				call->offered, &call->offered_count, limit);
	return min(err, 0);
}

static u32 header_size(const struct plan *plan, u32 reads)
{
	const struct nfsrdma_client_call *call = plan->call;
	u32 size = NFSRDMA_HEADER_MIN + reads * NFSRDMA_READ_ENTRY_SIZE +
		   call->offered_count * NFSRDMA_SEGMENT_SIZE;

	/* A Reply chunk takes the place of the word that says there is none. */
	if (call->reply_form == NFSRDMA_REPLY_WRITE_CHUNK)
		return size + NFSRDMA_CHUNK_START_SIZE;
	if (call->reply_form == NFSRDMA_REPLY_REPLY_CHUNK)
		return size + NFSRDMA_CHUNK_START_SIZE - XDR_UNIT;
	return size;
}

static int plan_call(struct plan *plan)
{
	const struct nfsrdma_queue_params *params = &plan->queue->base.params;
	u32 limit = min_t(u32, params->sizing.rpc_regions - plan->regions,
			  NFSRDMA_CHUNK_SEGMENTS);
	const struct xdr_buf *xdr = &plan->rqst->rq_snd_buf;
	u32 pad = xdr_pad_size(xdr->page_len);
	int mapped;

	plan->length = nfsrdma_xdr_size(xdr);
	plan->proc = NFSRDMA_MSG;
	if (header_size(plan, 0) + plan->length <=
		    params->negotiated.inline_send &&
	    !nfsrdma_gpu_sends(plan->rqst))
		return 0;
	if (!plan->queue->memreg->describe)
		return -EMSGSIZE;

	if (may_reduce(plan->rqst, xdr, XDRBUF_WRITE) &&
	    xdr->tail[0].iov_len >= pad &&
	    header_size(plan, limit) + plan->length - xdr->page_len <=
		    params->negotiated.inline_send) {
		/* The data's padding begins the tail, and travels in neither. */
		plan->position = xdr->head[0].iov_len;
		plan->read_bytes = xdr->page_len;
		plan->gap = plan->position;
		plan->gap_end = plan->gap + xdr->page_len + pad;
	} else {
		plan->proc = NFSRDMA_NOMSG;
		plan->read_bytes = plan->length;
		plan->gap_end = plan->length;
	}
	mapped = map_chunk(plan, xdr, plan->position, plan->read_bytes,
			   DMA_TO_DEVICE, plan->reads, &plan->read_count,
			   limit);
	if (mapped < 0)
		return mapped;
	return mapped < plan->read_bytes ? -EMSGSIZE : 0;
}

static void encode(const struct plan *plan, struct nfsrdma_send *send, u32 size)
{
	const struct xdr_buf *xdr = &plan->rqst->rq_snd_buf;
	const struct nfsrdma_client_call *call = plan->call;
	struct nfsrdma_encoder enc;
	u32 i;

	nfsrdma_encode_begin(&enc, nfsrdma_send_header(send), size, call->xid,
			     nfsrdma_credits_asked(plan->queue), plan->proc);
	for (i = 0; i < plan->read_count; i++)
		nfsrdma_encode_read(&enc, plan->position, &plan->reads[i]);
	nfsrdma_encode_end_list(&enc);
	if (call->reply_form == NFSRDMA_REPLY_WRITE_CHUNK)
		nfsrdma_encode_chunk(&enc, call->offered, call->offered_count);
	nfsrdma_encode_end_list(&enc);
	if (call->reply_form == NFSRDMA_REPLY_REPLY_CHUNK)
		nfsrdma_encode_chunk(&enc, call->offered, call->offered_count);
	else
		nfsrdma_encode_end_list(&enc);
	WARN_ON_ONCE(enc.length != size);

	nfsrdma_send_append(send, xdr, 0, plan->gap);
	nfsrdma_send_append(send, xdr, plan->gap_end,
			    plan->length - plan->gap_end);
}

static void count(const struct plan *plan, u32 inline_bytes)
{
	struct nfsrdma_conn *conn = plan->queue->base.conn;
	const struct nfsrdma_client_call *call = plan->call;

	trace_nfsrdma_call_sent(conn->id, call->xid, inline_bytes,
				plan->read_bytes);
	nfsrdma_count(conn, RPCS, 1);
	nfsrdma_count(conn, BYTES_SENT, plan->length);
	if (!plan->regions) {
		nfsrdma_count(conn, INLINE_RPCS, 1);
		return;
	}
	nfsrdma_count(conn, CHUNKED_RPCS, 1);
	nfsrdma_count(conn, REGISTRATIONS, call->held_slots);
	nfsrdma_count(conn, READ_SEGMENTS, plan->read_count);
	nfsrdma_count(conn, CHUNK_BYTES_SENT, plan->read_bytes);
	if (nfsrdma_gpu_sends(plan->rqst))
		nfsrdma_count(conn, GPU_BYTES_SENT,
			      plan->rqst->rq_snd_buf.page_len);
	if (plan->proc == NFSRDMA_NOMSG)
		nfsrdma_count(conn, LONG_CALLS, 1);
	if (call->reply_form == NFSRDMA_REPLY_WRITE_CHUNK)
		nfsrdma_count(conn, WRITE_SEGMENTS, call->offered_count);
	else
		nfsrdma_count(conn, REPLY_SEGMENTS, call->offered_count);
}

static int post(struct plan *plan)
{
	u32 body = plan->length - (plan->gap_end - plan->gap);
	u32 header = header_size(plan, plan->read_count);
	struct nfsrdma_client_queue *queue = plan->queue;
	struct nfsrdma_queue *base = &queue->base;
	struct nfsrdma_client_call *call = plan->call;
	struct nfsrdma_frwr_order order =
		nfsrdma_frwr_order(queue, &call->regions);
	struct nfsrdma_region *region;
	struct nfsrdma_send send;
	struct ib_send_wr *chain = &send.wr;
	bool barrier;
	u32 slots;

	if (order.wait)
		return -EAGAIN;

	/* Reserve the invalidations' slots now: a completion cannot wait for them. */
	call->held_slots = plan->regions * queue->memreg->requests;
	slots = 1 + 2 * call->held_slots;
	barrier = order.barrier && slots < base->params.sizing.max_post;
	slots += barrier;
	if (!nfsrdma_send_take(base, &send, slots, header, body))
		return -EAGAIN;
	encode(plan, &send, header);
	if (queue->memreg->reg)
		list_for_each_entry(region, &call->regions, node)
			chain = queue->memreg->reg(region, chain);
	if (barrier)
		chain = nfsrdma_frwr_barrier(queue, chain);
	count(plan, body);
	call->sent_at = ktime_get();
	plan->rqst->rq_xtime = call->sent_at;
	if (!RPC_WAS_SENT(plan->rqst->rq_task))
		nfsrdma_count(base->conn, CREDIT_WAIT_US,
			      ktime_us_delta(call->sent_at,
					     plan->rqst->rq_task->tk_start));
	if (unlikely(READ_ONCE(queue->times_next_send))) {
		WRITE_ONCE(queue->times_next_send, false);
		order.signalled = true;
	}
	plan->rqst->rq_xmit_bytes_sent += plan->length;

	/* As one step, or a forged reply could invalidate MRs before they are registered. */
	spin_lock(&queue->client->lock);
	nfsrdma_call_insert(queue, call);
	call->sent_seq = nfsrdma_sendq_post(
		base, chain, &send,
		order.signalled ? nfsrdma_send_signalled(&send) : NULL);
	spin_unlock(&queue->client->lock);
	nfsrdma_keepalive_busy(base);
	return 0;
}

/*
 * Only a reply can raise the grant, and a new connection has one credit. If
 * slow calls took the last credit, or resent calls that nfsd drops because it
 * is still running them, every other call would wait behind them. So while the
 * grant may still grow, the last credit goes to a NULL call first. That of a
 * task with RPC_TASK_SOFTCONN is a mount's ping, or as quick.
 */
static bool needs_null_call(const struct nfsrdma_client_queue *queue,
			    const struct rpc_task *task)
{
	lockdep_assert_held(&queue->client->lock);
	return queue->in_flight + 1 == queue->grant &&
	       queue->grant < nfsrdma_credits_asked(queue) &&
	       !queue->null_call && !RPC_IS_SOFTCONN(task) &&
	       (queue->null_grant != queue->grant ||
		jiffies - queue->null_answered >= NULL_CALL_INTERVAL);
}

/* Procedure 0 of the program that @rqst is for, with AUTH_NULL. */
static void encode_null_call(struct nfsrdma_client_queue *queue, void *buffer,
			     u32 xid, const struct rpc_rqst *rqst)
{
	const struct rpc_clnt *clnt = rqst->rq_task->tk_client;
	__be32 *words = buffer + NFSRDMA_HEADER_MIN;

	nfsrdma_encode_plain(buffer, xid, nfsrdma_credits_asked(queue));
	memset(words, 0, NFSRDMA_NULL_CALL_SIZE);
	words[0] = cpu_to_be32(xid);
	words[1] = rpc_call;
	words[2] = cpu_to_be32(RPC_VERSION);
	words[3] = cpu_to_be32(clnt->cl_prog);
	words[4] = cpu_to_be32(clnt->cl_vers);
}

/* Returns false, and sends nothing, if memory or the send queue is short. */
static bool send_null_call(struct nfsrdma_client_queue *queue,
			   const struct rpc_rqst *rqst)
{
	struct nfsrdma_client_call *call = nfsrdma_call_alloc(queue);
	struct nfsrdma_queue *base = &queue->base;
	struct nfsrdma_send send;

	if (!call)
		return false;
	if (!nfsrdma_send_take(base, &send, 1, NFSRDMA_HEADER_MIN,
			       NFSRDMA_NULL_CALL_SIZE)) {
		nfsrdma_call_discard(queue, call);
		return false;
	}
	call->xid = nfsrdma_xprt_take_xid(rqst->rq_xprt);
	call->rqst = NULL;
	call->tries = 0;
	call->timeo = nfsrdma_rqst_timeo(rqst);
	call->connects_softly = false;
	call->held_slots = 0;
	call->reply_form = NFSRDMA_REPLY_INLINE;
	encode_null_call(queue, nfsrdma_send_header(&send), call->xid, rqst);
	nfsrdma_count(base->conn, RPCS, 1);
	nfsrdma_count(base->conn, INLINE_RPCS, 1);
	nfsrdma_count(base->conn, BYTES_SENT, NFSRDMA_NULL_CALL_SIZE);
	trace_nfsrdma_call_sent(base->conn->id, call->xid,
				NFSRDMA_NULL_CALL_SIZE, 0);

	spin_lock(&queue->client->lock);
	queue->null_call = call;
	queue->null_grant = queue->grant;
	nfsrdma_call_insert(queue, call);
	call->sent_seq = nfsrdma_sendq_post(base, &send.wr, &send, NULL);
	spin_unlock(&queue->client->lock);
	nfsrdma_keepalive_busy(base);
	return true;
}

static int check_credit(struct nfsrdma_client_queue *queue,
			struct rpc_rqst *rqst)
{
	struct nfsrdma_queue *base = &queue->base;
	const struct nfsrdma_client_call *earlier;
	bool null_first = false;
	int err = -EAGAIN;

	spin_lock(&queue->client->lock);
	earlier = nfsrdma_call_find(queue, be32_to_cpu(rqst->rq_xid));
	if (unlikely(earlier)) {
		nfsrdma_call_overdue(queue, earlier, nfsrdma_rqst_timeo(rqst));
	} else if (queue->in_flight >= nfsrdma_credits_usable(queue)) {
		nfsrdma_count(base->conn, CREDIT_WAITS, 1);
	} else if (!nfsrdma_queue_draining(base)) {
		null_first = needs_null_call(queue, rqst->rq_task);
		err = 0;
	}
	spin_unlock(&queue->client->lock);

	if (unlikely(null_first) && send_null_call(queue, rqst))
		return -EAGAIN;
	return err;
}

static int send_call(struct nfsrdma_client_queue *queue, struct rpc_rqst *rqst)
{
	struct plan plan = { .queue = queue, .rqst = rqst };
	struct nfsrdma_conn *conn = queue->base.conn;
	u32 xid = be32_to_cpu(rqst->rq_xid);
	int err;

	if (nfsrdma_task_pending_error(rqst->rq_task))
		return 0;
	switch (nfsrdma_clear_call(queue, rqst)) {
	case NFSRDMA_CLEARED:
		break;
	case NFSRDMA_AWAITS_WORKER:
		return -EAGAIN;
	case NFSRDMA_IN_DOUBT:
		nfsrdma_rqst_put_off(rqst);
		return 0;
	}
	err = check_credit(queue, rqst);
	if (err)
		return err;

	/* A queue has memory for one call, so a reply will end this wait. */
	plan.call = nfsrdma_call_alloc(queue);
	err = -EAGAIN;
	if (plan.call) {
		plan.call->xid = xid;
		plan.call->rqst = rqst;
		plan.call->tries = rqst->rq_ntrans;
		plan.call->connects_softly = RPC_IS_SOFTCONN(rqst->rq_task);
		err = plan_reply(&plan) ?: plan_call(&plan) ?: post(&plan);
		if (likely(!err))
			return 0;
		nfsrdma_call_discard(queue, plan.call);
	}

	if (err == -EAGAIN)
		nfsrdma_count(conn, QUEUE_WAITS, 1);
	if (err == -EAGAIN || err == -ENOBUFS)
		return err;
	if (nfsrdma_gpu_sends(rqst) || nfsrdma_gpu_receives(rqst)) {
		nfsrdma_gpu_fail_send(rqst, err);
		return 0;
	}
	if (err == -EMSGSIZE) {
		nfsrdma_count(conn, OVERSIZE_CALLS, 1);
		nfsrdma_conn_complain(
			conn, NFSRDMA_CAUSE_MESSAGE_TOO_LONG, xid,
			"a call of %u bytes is too long for this connection; raise inline or use memreg=frwr",
			plan.length);
	} else {
		nfsrdma_conn_complain(
			conn, NFSRDMA_CAUSE_LOCAL_PROTECTION, xid,
			"the adapter could not register a call's memory");
	}
	nfsrdma_xprt_fail(rqst->rq_xprt, xid, -EIO);
	return 0;
}

/* Make tasks queue until something is released, unless that has just happened. */
static void turn_away(struct nfsrdma_client *client, int releases)
{
	xprt_wait_for_buffer_space(&client->xprt);
	smp_mb(); /* pairs with nfsrdma_client_released() */
	if (atomic_read(&client->releases) != releases)
		xprt_write_space(&client->xprt);
}

int nfsrdma_send_request(struct rpc_rqst *rqst)
{
	struct nfsrdma_client *client = nfsrdma_client_of(rqst->rq_xprt);
	int releases = atomic_read_acquire(&client->releases);
	struct nfsrdma_client_queue *queue = nfsrdma_client_queue_get(client);
	int err = PTR_ERR_OR_ZERO(queue);

	if (!err) {
		err = bc_prealloc(rqst) ? nfsrdma_callback_reply(queue, rqst) :
					  send_call(queue, rqst);
		nfsrdma_queue_put(&queue->base);
	}
	if (err == -EAGAIN)
		turn_away(client, releases);
	return err;
}
