// SPDX-License-Identifier: GPL-2.0
/* What arrives from the server: checking a reply against its call. */

#include "client/call.h"
#include "client/check.h"
#include "client/discovery.h"
#include "client/timing.h"
#include "core/trace.h"

static void take_rdma_error(struct nfsrdma_conn *conn,
			    struct nfsrdma_client_call *call,
			    const struct nfsrdma_header *header)
{
	call->error = -EIO;
	nfsrdma_count(conn, RDMA_ERRORS, 1);
	if (header->error == NFSRDMA_ERR_DROPPED) {
		call->error = -EAGAIN;
	} else if (header->error == NFSRDMA_ERR_VERS) {
		nfsrdma_conn_complain(
			conn, NFSRDMA_CAUSE_PROTOCOL_ERROR, call->xid,
			"the server speaks only RPC-over-RDMA versions %u to %u",
			header->version_low, header->version_high);
	} else if (call->reply_form == NFSRDMA_REPLY_UNBOUNDED) {
		nfsrdma_count(conn, OVERSIZE_CALLS, 1);
		nfsrdma_conn_complain(
			conn, NFSRDMA_CAUSE_MESSAGE_TOO_LONG, call->xid,
			"a reply is too long for this connection; raise inline or use memreg=frwr");
	} else {
		nfsrdma_conn_complain(
			conn, NFSRDMA_CAUSE_PROTOCOL_ERROR, call->xid,
			"the server could not use a call's chunks (ERR_CHUNK)");
	}
}

/*
 * Note what @header says in @call; returns what is wrong with it, if anything.
 * Servers differ in how they return chunks that they did not use, so only the
 * bytes that a reply relies on are checked.
 */
static const char *take_header(struct nfsrdma_conn *conn,
			       struct nfsrdma_client_call *call,
			       const struct nfsrdma_header *header)
{
	bool is_long = header->proc == NFSRDMA_NOMSG;
	const struct nfsrdma_chunk *chunk = NULL;
	u32 i;

	call->body_offset = header->size;
	call->is_long_reply = is_long;
	if (header->proc == NFSRDMA_ERROR) {
		take_rdma_error(conn, call, header);
		return NULL;
	}

	if (header->read_count)
		return "a Read list in a reply";
	if (is_long) {
		if (call->reply_form != NFSRDMA_REPLY_REPLY_CHUNK ||
		    !header->has_reply)
			return "a long reply without a Reply chunk that was offered";
		if (header->reply.length < NFSRDMA_RPC_REPLY_MIN)
			return "a Reply chunk too short to hold a reply";
		chunk = &header->reply;
	} else if (call->reply_form == NFSRDMA_REPLY_WRITE_CHUNK &&
		   header->write_count) {
		chunk = &header->write[0];
	}
	for (i = 0; i < header->write_count; i++)
		if (header->write[i].length && &header->write[i] != chunk)
			return "data in a chunk that was not offered";
	if (!chunk)
		return NULL;
	if (!nfsrdma_chunk_answers(chunk, call->offered, call->offered_count))
		return "a chunk that does not fit the one offered";
	call->chunk_bytes = chunk->length;
	return NULL;
}

/* A resend would get the same reply, so a wrong one fails its call. */
static void judge_reply(struct nfsrdma_conn *conn,
			struct nfsrdma_client_call *call,
			const struct nfsrdma_header *header,
			enum nfsrdma_verdict verdict)
{
	const char *fault;

	call->error = 0;
	call->chunk_bytes = 0;
	fault = verdict ? nfsrdma_verdict_text(verdict) :
			  take_header(conn, call, header);
	if (likely(!fault))
		return;
	call->error = -EIO;
	nfsrdma_count(conn, BAD_MESSAGES, 1);
	nfsrdma_conn_complain(conn, NFSRDMA_CAUSE_PROTOCOL_ERROR, call->xid,
			      "the server sent %s", fault);
}

static struct nfsrdma_region *find_region(struct nfsrdma_client_queue *queue,
					  struct nfsrdma_client_call *call,
					  u32 handle)
{
	struct nfsrdma_region *region;

	if (queue->base.params.negotiated.remote_invalidation)
		list_for_each_entry(region, &call->regions, node)
			if (region->segment.handle == handle)
				return region;
	return NULL;
}

/* Whatever it was, it used a receive, and the connection can go on. */
static void drop(struct nfsrdma_queue *base, struct nfsrdma_buffer *buffer)
{
	nfsrdma_count(base->conn, BAD_MESSAGES, 1);
	nfsrdma_buffer_post(base, buffer);
}

static void take_notice(struct nfsrdma_client_queue *queue,
			struct nfsrdma_buffer *buffer, enum nfsrdma_proc proc)
{
	if (proc == NFSRDMA_ANNOUNCE ?
		    nfsrdma_announcement_receive(queue, buffer) :
		    nfsrdma_report_receive(queue, buffer))
		nfsrdma_buffer_post(&queue->base, buffer);
	else
		drop(&queue->base, buffer);
	nfsrdma_send_noted(queue);
}

/* The regions' state is in doubt, and only closing the queue settles it. */
static void reject(struct nfsrdma_queue *base, u32 xid, const char *fault)
{
	nfsrdma_count(base->conn, BAD_MESSAGES, 1);
	nfsrdma_queue_fail(base, NFSRDMA_CAUSE_PROTOCOL_ERROR,
			   "the server sent %s (XID 0x%08x)", fault, xid);
}

/* Returns false after failing the queue. */
static bool revoke_regions(struct nfsrdma_client_queue *queue,
			   struct nfsrdma_client_call *call,
			   const struct nfsrdma_region *spared)
{
	struct nfsrdma_region *region;
	int err;

	list_for_each_entry(region, &call->regions, node) {
		err = region == spared ? 0 : queue->memreg->revoke(region);
		if (err) {
			nfsrdma_queue_fail_errno(&queue->base,
						 "deregister a region", err);
			return false;
		}
	}
	return true;
}

static void take_reply(struct nfsrdma_client_queue *queue,
		       struct nfsrdma_client_call *call,
		       struct nfsrdma_buffer *buffer,
		       const struct nfsrdma_header *header,
		       enum nfsrdma_verdict verdict, const struct ib_wc *wc)
{
	struct nfsrdma_region *invalidated = NULL;
	struct nfsrdma_queue *base = &queue->base;
	struct nfsrdma_conn *conn = base->conn;
	bool invalidating;

	if (wc->wc_flags & IB_WC_WITH_INVALIDATE) {
		nfsrdma_count(conn, REMOTE_INVALIDATIONS, 1);
		invalidated = find_region(queue, call, wc->ex.invalidate_rkey);
		if (!invalidated) {
			reject(base, header->xid,
			       "an invalidation of another call's key");
			return;
		}
		/* siw and rxe can make the key valid again until its registration retires. */
		if (nfsrdma_has_quirk(
			    base,
			    NFSRDMA_QUIRK_INVALIDATES_EARLY |
				    NFSRDMA_QUIRK_REPLAYS_REGISTRATIONS) &&
		    !nfsrdma_sendq_has_done(base, call->sent_seq))
			invalidated = NULL;
	}
	if (queue->memreg->revoke && !revoke_regions(queue, call, invalidated))
		return;

	judge_reply(conn, call, header, verdict);
	trace_nfsrdma_reply_received(
		conn->id, call->xid,
		verdict ? 0 : buffer->length - header->size, call->chunk_bytes);
	if (call->chunk_bytes) {
		nfsrdma_count(conn, CHUNK_BYTES_RECEIVED, call->chunk_bytes);
		nfsrdma_count(conn, LONG_REPLIES, call->is_long_reply);
	}

	spin_lock(&queue->client->lock);
	/* A grant of zero would stop the connection for good. */
	if (!verdict && queue->grant != max(header->credits, 1U)) {
		queue->grant = max(header->credits, 1U);
		trace_nfsrdma_grant(conn->id, queue->grant);
	}
	queue->has_replied |= call != queue->null_call;
	call->reply = buffer;
	invalidating = call->invalidating ||
		       nfsrdma_call_invalidate(queue, call, invalidated);
	spin_unlock(&queue->client->lock);

	if (!invalidating)
		nfsrdma_call_finish(queue, call);
}

void nfsrdma_reply_receive(struct nfsrdma_queue *base,
			   struct nfsrdma_buffer *buffer,
			   const struct ib_wc *wc)
{
	bool invalidates = wc->wc_flags & IB_WC_WITH_INVALIDATE;
	struct nfsrdma_client_queue *queue = nfsrdma_client_queue_of(base);
	struct nfsrdma_client_call *call = NULL;
	struct nfsrdma_header header;
	enum nfsrdma_verdict verdict = nfsrdma_buffer_decode(buffer, &header);

	if (!verdict && header.proc == NFSRDMA_MSG && !header.is_reply &&
	    !invalidates) {
		nfsrdma_callback_receive(queue, buffer, &header);
		return;
	}

	if (unlikely(verdict == NFSRDMA_HEADER_BAD_PROC) && !invalidates &&
	    (header.proc == NFSRDMA_ANNOUNCE ||
	     header.proc == NFSRDMA_REPORT)) {
		take_notice(queue, buffer, header.proc);
		return;
	}

	/* Only completions retire calls, so this one stays once the lock is dropped. */
	if (verdict != NFSRDMA_HEADER_SHORT && verdict != NFSRDMA_HEADER_DONE) {
		spin_lock(&queue->client->lock);
		call = nfsrdma_call_find(queue, header.xid);
		spin_unlock(&queue->client->lock);
	}

	if (call && !call->reply &&
	    (verdict || header.is_reply || header.proc != NFSRDMA_MSG))
		take_reply(queue, call, buffer, &header, verdict, wc);
	else if (invalidates)
		reject(base, verdict == NFSRDMA_HEADER_SHORT ? 0 : header.xid,
		       "an invalidation that answers no call");
	else if (verdict || !nfsrdma_check_receive(queue, buffer, &header))
		drop(base, buffer);
}
