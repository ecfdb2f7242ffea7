// SPDX-License-Identifier: GPL-2.0
/* From a Receive completion to the arguments of an nfsd thread. */

#include "compat/sunrpc.h"
#include "core/trace.h"
#include "server/duplicate.h"
#include "server/gss.h"
#include "server/ready.h"
#include "server/sink.h"
#include "server/splice.h"
#include "server/timing.h"

static u32 segments_of(const struct nfsrdma_header *header)
{
	u32 i, count = 0;

	for (i = 0; i < header->write_count; i++)
		count += header->write[i].count;
	return count;
}

static void count(struct nfsrdma_conn *conn,
		  const struct nfsrdma_server_call *call)
{
	const struct nfsrdma_header *header = &call->header;

	trace_nfsrdma_call_received(conn->id, header->xid,
				    call->buffer.length - header->size,
				    call->layout.read_bytes);
	nfsrdma_count(conn, RPCS, 1);
	nfsrdma_count(conn, BYTES_RECEIVED, call->layout.length);
	if (!nfsrdma_header_has_chunks(header)) {
		nfsrdma_count(conn, INLINE_RPCS, 1);
		return;
	}
	nfsrdma_count(conn, CHUNKED_RPCS, 1);
	nfsrdma_count(conn, LONG_CALLS, header->proc == NFSRDMA_NOMSG);
	nfsrdma_count(conn, CHUNK_BYTES_RECEIVED, call->layout.read_bytes);
	nfsrdma_count(conn, READ_SEGMENTS, header->read_count);
	nfsrdma_count(conn, WRITE_SEGMENTS, segments_of(header));
	nfsrdma_count(conn, REPLY_SEGMENTS,
		      header->has_reply ? header->reply.count : 0);
}

/* Consumes any message that gets no answer. False for a call. */
static bool take_other(struct nfsrdma_server_conn *sconn,
		       struct nfsrdma_server_call *call)
{
	const struct nfsrdma_header *header = &call->header;

	/* An error is never answered with another, even if it is malformed. */
	if (call->verdict == NFSRDMA_HEADER_SHORT ||
	    call->verdict == NFSRDMA_HEADER_DONE ||
	    (call->verdict == NFSRDMA_HEADER_BAD_PROC &&
	     header->proc == NFSRDMA_ERROR))
		nfsrdma_count(&sconn->conn, BAD_MESSAGES, 1);
	else if (call->verdict == NFSRDMA_HEADER_BAD_PROC &&
		 header->proc == NFSRDMA_NOTED &&
		 atomic_read(&sconn->awaits_noted))
		atomic_set(&sconn->awaits_noted, false);
	else if (!call->verdict &&
		 (header->is_reply || header->proc == NFSRDMA_ERROR))
		nfsrdma_callback_receive(sconn, call);
	else
		return false;
	nfsrdma_buffer_post(&sconn->queue, &call->buffer);
	return true;
}

/* For a call without Read chunks. */
static bool has_flavor(const struct nfsrdma_server_call *call, u32 flavor)
{
	__be32 word;

	if (call->layout.length <= NFSRDMA_FLAVOR_WORD * XDR_UNIT + XDR_UNIT)
		return false;
	nfsrdma_buffer_read(&call->buffer,
			    call->header.size + NFSRDMA_FLAVOR_WORD * XDR_UNIT,
			    &word, XDR_UNIT);
	return be32_to_cpu(word) == flavor;
}

/* Under krb5i and krb5p a READ has a Reply chunk, since Write chunks are forbidden. */
static void classify(struct nfsrdma_server_call *call)
{
	const struct nfsrdma_header *header = &call->header;
	u64 results = header->write_count ? header->write[0].length : 0;

	call->is_kerberos = !header->read_count &&
			    has_flavor(call, RPC_AUTH_GSS);
	if (call->is_kerberos && header->has_reply)
		results += header->reply.length;
	call->has_bulk_reply = !header->read_count &&
			       results >= NFSRDMA_BULK_BYTES;
}

/* Kerberos calls keep their order behind those that wait for Reads; see gss.c. */
static void admit(struct nfsrdma_server_conn *sconn,
		  struct nfsrdma_server_call *call)
{
	if (call->header.read_count || call->is_kerberos)
		nfsrdma_read_queue(sconn, call);
	else
		nfsrdma_call_ready(sconn, call);
}

void nfsrdma_calls_release(struct work_struct *work)
{
	struct nfsrdma_server_conn *sconn =
		container_of(work, struct nfsrdma_server_conn, release_work);
	struct nfsrdma_server_call *call, *next;
	LIST_HEAD(calls);

	if (!nfsrdma_queue_get(&sconn->queue))
		return;
	spin_lock(&sconn->lock);
	list_splice_init(&sconn->released, &calls);
	spin_unlock(&sconn->lock);
	list_for_each_entry_safe(call, next, &calls, node) {
		list_del(&call->node);
		admit(sconn, call);
	}
	nfsrdma_queue_put(&sconn->queue);
}

void nfsrdma_call_receive(struct nfsrdma_queue *queue,
			  struct nfsrdma_buffer *buffer, const struct ib_wc *wc)
{
	struct nfsrdma_server_call *call =
		container_of(buffer, struct nfsrdma_server_call, buffer);
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of_queue(queue);

	/* The only keys here are rdma_rw's, and it does not expect to lose them. */
	if (unlikely(wc->wc_flags & IB_WC_WITH_INVALIDATE)) {
		nfsrdma_queue_fail(
			queue, NFSRDMA_CAUSE_PROTOCOL_ERROR,
			"the client invalidated one of the server's keys");
		return;
	}
	call->verdict = nfsrdma_buffer_decode(buffer, &call->header);
	if (take_other(sconn, call))
		return;

	/* The client sends it again after the close, and nfsd sees it only then. */
	if (unlikely(nfsrdma_queue_draining(queue) ||
		     nfsrdma_queue_failed(queue))) {
		if (queue->pool)
			nfsrdma_buffer_post(queue, buffer);
		return;
	}

	if (!call->verdict)
		call->verdict = nfsrdma_layout_init(
			&call->layout, &call->header,
			buffer->length - call->header.size, sconn->max_call);
	call->sconn = sconn;
	call->was_dropped = false;
	call->has_bulk_reply = false;
	call->payload_count = 0;
	call->arrived = ktime_get();
	if (!nfsrdma_grant_covers(sconn, atomic_inc_return(&sconn->calls)))
		return;
	nfsrdma_timing_arrived(call);
	nfsrdma_keepalive_busy(queue);

	/* A bad call goes to a thread too, because the answer may have to wait. */
	if (unlikely(call->verdict)) {
		nfsrdma_call_ready(sconn, call);
		return;
	}
	count(&sconn->conn, call);
	classify(call);
	if (!nfsrdma_duplicate_hold(call))
		admit(sconn, call);
}

/*
 * Whether nfsd can take a call's data straight from the receive. It only reads
 * such a call, whereas sunrpc's Kerberos code rewrites one, and relies on a
 * head that is shorter than a page only if nothing follows.
 */
static bool may_stay_in_place(const struct nfsrdma_server_call *call)
{
	return call->layout.length > PAGE_SIZE &&
	       call->buffer.fragment_shift == PAGE_SHIFT &&
	       !nfsrdma_header_has_chunks(&call->header) &&
	       has_flavor(call, RPC_AUTH_UNIX);
}

static void lend_receive(struct nfsrdma_server_call *call, struct xdr_buf *arg)
{
	unsigned int i;

	for (i = 0; i < call->buffer.fragments; i++)
		call->fragment_pages[i] = virt_to_page(call->buffer.data[i]);
	arg->head[0].iov_base = call->buffer.data[0] + call->header.size;
	arg->head[0].iov_len = PAGE_SIZE - call->header.size;
	arg->pages = call->fragment_pages + 1;
}

/* The message lies in whole pages in one piece, as it would over TCP. */
static void fill_pages(struct nfsrdma_server_conn *sconn,
		       struct nfsrdma_server_call *call, struct svc_rqst *rqstp)
{
	struct page **pages = rqstp->rq_pages;
	struct xdr_buf *arg = &rqstp->rq_arg;

	if (call->header.read_count)
		pages = nfsrdma_read_hand_over(sconn, call);
	else
		nfsrdma_buffer_read_pages(&call->buffer, call->header.size,
					  pages, 0, call->layout.length);
	arg->head[0].iov_base = page_address(pages[0]);
	arg->head[0].iov_len = min_t(u32, call->layout.length, PAGE_SIZE);
	arg->pages = pages + 1;
}

static void build_arguments(struct nfsrdma_server_conn *sconn,
			    struct nfsrdma_server_call *call,
			    struct svc_rqst *rqstp)
{
	u32 length = call->layout.length;
	struct xdr_buf *arg = &rqstp->rq_arg;

	if (may_stay_in_place(call))
		lend_receive(call, arg);
	else
		fill_pages(sconn, call, rqstp);
	arg->page_base = 0;
	arg->page_len = length - arg->head[0].iov_len;
	arg->tail[0].iov_len = 0;
	arg->len = length;
	nfsrdma_svc_place_reply(rqstp, DIV_ROUND_UP(length, PAGE_SIZE));
}

/* A long call's own XID and direction arrive only with its Reads. */
static bool matches_header(const struct nfsrdma_server_call *call,
			   const struct xdr_buf *arg)
{
	const __be32 *words = arg->head[0].iov_base;

	return be32_to_cpu(words[0]) == call->header.xid &&
	       words[1] == rpc_call;
}

/* nfsd asks no reserved port of these. */
static bool is_kerberos(const struct xdr_buf *arg)
{
	const __be32 *words = arg->head[0].iov_base;

	return arg->head[0].iov_len > NFSRDMA_FLAVOR_WORD * XDR_UNIT &&
	       words[NFSRDMA_FLAVOR_WORD] == cpu_to_be32(RPC_AUTH_GSS);
}

void nfsrdma_set_secure(struct svc_rqst *rqstp)
{
	struct nfsrdma_server_conn *sconn =
		nfsrdma_server_conn_of(rqstp->rq_xprt);

	assign_bit(RQ_SECURE, &rqstp->rq_flags,
		   READ_ONCE(sconn->is_privileged));
}

/* A duplicate that arrived before nfsd took its original must not wait with a sink. */
static void hold_late(struct nfsrdma_server_conn *sconn,
		      struct nfsrdma_server_call *call)
{
	if (call->header.read_count)
		nfsrdma_read_undo(sconn, call);
	if (!nfsrdma_duplicate_hold(call))
		admit(sconn, call);
}

static int take_call(struct nfsrdma_server_conn *sconn,
		     struct nfsrdma_server_call *call, struct svc_rqst *rqstp)
{
	if (unlikely(call->was_dropped)) {
		nfsrdma_reply_error(sconn, call, NFSRDMA_ERR_DROPPED);
		return 0;
	}
	if (!call->verdict) {
		if (unlikely(!nfsrdma_original_begin(call))) {
			hold_late(sconn, call);
			return 0;
		}
		build_arguments(sconn, call, rqstp);
		if (!matches_header(call, &rqstp->rq_arg)) {
			nfsrdma_original_end(call);
			nfsrdma_sink_take_back(call);
			call->verdict = NFSRDMA_HEADER_BAD_BODY;
		}
	}
	if (unlikely(call->verdict)) {
		nfsrdma_count(&sconn->conn, BAD_MESSAGES, 1);
		nfsrdma_conn_complain(&sconn->conn,
				      NFSRDMA_CAUSE_PROTOCOL_ERROR,
				      call->header.xid, "the client sent %s",
				      nfsrdma_verdict_text(call->verdict));
		nfsrdma_reply_error(sconn, call,
				    call->verdict ==
						    NFSRDMA_HEADER_BAD_VERSION ?
					    NFSRDMA_ERR_VERS :
					    NFSRDMA_ERR_CHUNK);
		return 0;
	}

	if (unlikely(!nfsrdma_gss_begin(call, rqstp)) &&
	    sconn->queue.params.peer_offer.takes_dropped) {
		nfsrdma_original_end(call);
		nfsrdma_sink_take_back(call);
		nfsrdma_reply_error(sconn, call, NFSRDMA_ERR_DROPPED);
		return 0;
	}

	call->buffer.pinned = true;
	rqstp->rq_xprt_ctxt = call;
	rqstp->rq_prot = IPPROTO_MAX;
	svc_xprt_copy_addrs(rqstp, &sconn->xprt);
	nfsrdma_set_secure(rqstp);
	if (!test_bit(RQ_SECURE, &rqstp->rq_flags) &&
	    !is_kerberos(&rqstp->rq_arg) &&
	    nfsrdma_svc_prevent_deferral(&rqstp->rq_arg))
		nfsrdma_svc_place_reply(rqstp, 2);
	call->saved_pages = nfsrdma_splice_save(call, rqstp);
	return rqstp->rq_arg.len;
}

int nfsrdma_recvfrom(struct svc_rqst *rqstp)
{
	struct nfsrdma_server_conn *sconn =
		nfsrdma_server_conn_of(rqstp->rq_xprt);
	struct nfsrdma_server_call *call = nfsrdma_call_take_ready(rqstp);
	int length;

	svc_xprt_received(&sconn->xprt);
	if (!call)
		return 0;
	length = take_call(sconn, call, rqstp);
	nfsrdma_queue_put(&sconn->queue);
	return length;
}

/*
 * A reply takes the call out of rq_xprt_ctxt, so one that comes here has been
 * dropped. Our own client is told so by an nfsd thread. Any other has lost the
 * credit, which may be its last, and sends the call again only on a new
 * connection. Until it is answered, the call stays pinned.
 */
void nfsrdma_release_call(struct svc_xprt *xprt, void *context)
{
	struct nfsrdma_server_call *call = context;
	struct nfsrdma_server_conn *sconn;

	if (likely(!call))
		return;
	sconn = nfsrdma_server_conn_of(xprt);
	nfsrdma_count(&sconn->conn, ABANDONED_CALLS, 1);
	trace_nfsrdma_call_abandoned(sconn->conn.id, call->header.xid);
	nfsrdma_gss_end(call, false);
	nfsrdma_original_end(call);
	nfsrdma_sink_take_back(call);
	nfsrdma_splice_forget(call->saved_pages);

	if (sconn->queue.params.peer_offer.takes_dropped &&
	    nfsrdma_queue_get(&sconn->queue)) {
		call->was_dropped = true;
		nfsrdma_call_ready(sconn, call);
		nfsrdma_queue_put(&sconn->queue);
		return;
	}
	nfsrdma_queue_fail(
		&sconn->queue, NFSRDMA_CAUSE_CALL_DROPPED,
		"nfsd dropped XID 0x%08x without a reply; closing so that the client resends it",
		call->header.xid);
}
