// SPDX-License-Identifier: GPL-2.0
/*
 * Replies. Results that nfsd marks go to the call's Write chunks; the rest
 * goes inline if it fits, and to the Reply chunk if not. The Writes and the
 * Send share one post when the send queue is deep enough.
 */

#include <linux/highmem.h>

#include "compat/sunrpc.h"
#include "core/rdma/scatter.h"
#include "core/trace.h"
#include "server/duplicate.h"
#include "server/gss.h"
#include "server/post.h"
#include "server/ready.h"
#include "server/sink.h"
#include "server/splice.h"
#include "server/timing.h"
#include "server/transfer.h"

#define FILLER_MAX SZ_256K

struct reply {
	struct nfsrdma_server_conn *sconn;
	struct nfsrdma_server_call *call;
	const struct xdr_buf *xdr;
	u32 length;

	/* By Write chunk; one of no length leaves its chunk unused. */
	struct nfsrdma_payload moved[NFSRDMA_MAX_WRITE_CHUNKS];
	u32 moved_bytes;
	u32 reduced; /* the length without them and their padding */
	bool is_long;
	u32 filler; /* see plan_filler() */

	struct nfsrdma_batch batch;
};

/* Where the next bytes go in a chunk. */
struct cursor {
	const struct nfsrdma_chunk *chunk;
	u32 index;
	struct nfsrdma_segment segment;
};

int nfsrdma_result_payload(struct svc_rqst *rqstp, unsigned int offset,
			   unsigned int length)
{
	struct nfsrdma_server_call *call = rqstp->rq_xprt_ctxt;

	if (call && call->payload_count < call->header.write_count)
		call->payloads[call->payload_count++] =
			(struct nfsrdma_payload){ offset, length };
	return 0;
}

static bool is_length_word(const struct reply *reply, u32 offset, u32 length)
{
	struct nfsrdma_run run;
	__be32 word;
	u32 done;

	if (offset > reply->length ||
	    XDR_UNIT + (u64)xdr_align_size(length) > reply->length - offset)
		return false;
	for (done = 0; done < XDR_UNIT; done += run.length) {
		run = nfsrdma_xdr_run(reply->xdr, offset + done,
				      XDR_UNIT - done);
		memcpy_from_page((char *)&word + done, run.page, run.offset,
				 run.length);
	}
	return be32_to_cpu(word) == length;
}

/*
 * A mark counts only where the finished reply has that opaque: nfsd may have
 * cut the result off since, or Kerberos wrapped it. NFSv4's READLINK marks the
 * length word instead of the data.
 */
static bool locate(const struct reply *reply, struct nfsrdma_payload *payload,
		   u32 start)
{
	if (payload->offset < start + XDR_UNIT || !payload->length)
		return false;
	if (is_length_word(reply, payload->offset - XDR_UNIT, payload->length))
		return true;
	payload->offset += XDR_UNIT;
	return is_length_word(reply, payload->offset - XDR_UNIT,
			      payload->length);
}

static void encode_header(const struct reply *reply,
			  struct nfsrdma_encoder *enc, void *buffer, u32 size)
{
	const struct nfsrdma_header *header = &reply->call->header;
	u32 i;

	nfsrdma_encode_begin(enc, buffer, size, header->xid, 0,
			     reply->is_long ? NFSRDMA_NOMSG : NFSRDMA_MSG);
	nfsrdma_encode_end_list(enc);
	for (i = 0; i < header->write_count; i++)
		nfsrdma_encode_echo(enc, &header->write[i],
				    reply->filler ?: reply->moved[i].length);
	nfsrdma_encode_end_list(enc);
	if (header->has_reply)
		nfsrdma_encode_echo(enc, &header->reply,
				    reply->is_long ? reply->reduced : 0);
	else
		nfsrdma_encode_end_list(enc);
}

/* The reply echoes every chunk but the Read list. */
static u32 header_size(const struct nfsrdma_header *call)
{
	return call->size - call->read_count * NFSRDMA_READ_ENTRY_SIZE;
}

/*
 * "nfsrdmactl probe" offers a Write chunk with a NULL call, which has no use for
 * one. It gets that filled with zeros, to test the link without a file.
 */
static void plan_filler(struct reply *reply)
{
	const struct nfsrdma_server_call *call = reply->call;

	if (likely(call->layout.length > NFSRDMA_NULL_CALL_SIZE) ||
	    call->header.write_count != 1 ||
	    !reply->sconn->queue.params.peer_offer.is_nfsrdma)
		return;
	reply->filler = min_t(u32, call->header.write[0].length, FILLER_MAX);
}

/* Returns false if the reply does not fit what the client offered. */
static bool plan(struct reply *reply)
{
	u32 threshold = reply->sconn->queue.params.negotiated.inline_send;
	const struct nfsrdma_server_call *call = reply->call;
	const struct nfsrdma_header *header = &call->header;
	u32 i, start = 0;

	plan_filler(reply);
	reply->reduced = reply->length;
	for (i = 0; i < call->payload_count; i++) {
		struct nfsrdma_payload payload = call->payloads[i];

		if (!header->write[i].count || !locate(reply, &payload, start))
			continue;
		if (payload.length > header->write[i].length)
			return false;
		reply->moved[i] = payload;
		reply->moved_bytes += payload.length;
		reply->reduced -= xdr_align_size(payload.length);
		start = payload.offset + xdr_align_size(payload.length);
	}

	reply->is_long = header_size(header) + reply->reduced > threshold;
	return !reply->is_long ||
	       (header->has_reply && header_size(header) <= threshold &&
		reply->reduced <= header->reply.length);
}

/* Returns 0 once a transfer that failed with @err is worth another try. */
static int make_room(struct reply *reply, int err)
{
	if (err != -EAGAIN && err != -ENOBUFS)
		return err;
	if (!list_empty(&reply->batch.transfers))
		return nfsrdma_post_writes(reply->sconn, &reply->batch) ?
			       0 :
			       -ENOTCONN;
	if (err == -EAGAIN)
		return -ENOBUFS;
	return nfsrdma_flow_await_mapping(reply->sconn) ? 0 : -ENOTCONN;
}

/* plan() has checked that the chunk is long enough. */
static int write_range(struct reply *reply, struct cursor *cursor,
		       const struct xdr_buf *xdr, u32 offset, u32 length)
{
	u32 budget = reply->sconn->queue.params.sizing.max_post - 1;
	struct nfsrdma_transfer *transfer;
	struct nfsrdma_segment target;
	int err;

	while (length) {
		while (!cursor->segment.length)
			nfsrdma_chunk_segment(cursor->chunk, cursor->index++,
					      &cursor->segment);
		target = cursor->segment;
		target.length = min(target.length, length);

		transfer = nfsrdma_transfer_build(
			reply->sconn, xdr, offset, &target, DMA_TO_DEVICE,
			budget - reply->batch.requests);
		if (IS_ERR(transfer)) {
			err = make_room(reply, PTR_ERR(transfer));
			if (err)
				return err;
			continue;
		}
		list_add_tail(&transfer->node, &reply->batch.transfers);
		reply->batch.requests += transfer->requests;
		reply->batch.bytes += transfer->length;
		cursor->segment.offset += transfer->length;
		cursor->segment.length -= transfer->length;
		offset += transfer->length;
		length -= transfer->length;
	}
	return 0;
}

/* The @index'th stretch between moved results; false past the last. */
static bool kept_range(const struct reply *reply, u32 *index,
		       struct nfsrdma_payload *range)
{
	u32 count = reply->call->header.write_count;

	if (*index > count)
		return false;
	range->offset = 0;
	if (*index)
		range->offset = reply->moved[*index - 1].offset +
				xdr_align_size(reply->moved[*index - 1].length);
	while (*index < count && !reply->moved[*index].length)
		++*index;
	range->length =
		(*index < count ? reply->moved[*index].offset : reply->length) -
		range->offset;
	++*index;
	return true;
}

static noinline_for_stack int write_filler(struct reply *reply)
{
	struct cursor cursor = { .chunk = &reply->call->header.write[0] };
	struct page *pages[DIV_ROUND_UP(FILLER_MAX, PAGE_SIZE)];
	const struct xdr_buf zeros = { .pages = pages,
				       .page_len = reply->filler };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pages); i++)
		pages[i] = ZERO_PAGE(0);
	return write_range(reply, &cursor, &zeros, 0, reply->filler);
}

static int write_chunks(struct reply *reply)
{
	const struct nfsrdma_header *header = &reply->call->header;
	struct nfsrdma_payload range;
	struct cursor cursor;
	int err = unlikely(reply->filler) ? write_filler(reply) : 0;
	u32 i;

	for (i = 0; !err && i < header->write_count; i++) {
		cursor = (struct cursor){ .chunk = &header->write[i] };
		err = write_range(reply, &cursor, reply->xdr,
				  reply->moved[i].offset,
				  reply->moved[i].length);
	}
	cursor = (struct cursor){ .chunk = &header->reply };
	for (i = 0; !err && reply->is_long && kept_range(reply, &i, &range);)
		err = write_range(reply, &cursor, reply->xdr, range.offset,
				  range.length);
	return err;
}

/* One key, which the client promised by its R bit is this call's alone. */
static bool pick_handle(const struct nfsrdma_header *header, u32 *handle)
{
	struct nfsrdma_segment segment;

	if (header->write_count && header->write[0].count)
		nfsrdma_chunk_segment(&header->write[0], 0, &segment);
	else if (header->has_reply && header->reply.count)
		nfsrdma_chunk_segment(&header->reply, 0, &segment);
	else if (header->read_count)
		nfsrdma_read_entry(header, 0, &segment);
	else
		return false;
	*handle = segment.handle;
	return true;
}

void nfsrdma_reply_error(struct nfsrdma_server_conn *sconn,
			 struct nfsrdma_server_call *call,
			 enum nfsrdma_errcode error)
{
	struct nfsrdma_batch none = { LIST_HEAD_INIT(none.transfers) };
	u32 size = error == NFSRDMA_ERR_VERS ? NFSRDMA_HEADER_MIN :
					       NFSRDMA_ERR_CHUNK_SIZE;
	struct nfsrdma_send send;

	if (!nfsrdma_flow_alloc(sconn, &send, size, 0))
		return;
	nfsrdma_encode_error(nfsrdma_send_header(&send), call->header.xid,
			     call->header.version, 0, error);
	nfsrdma_count(&sconn->conn, RDMA_ERRORS, 1);
	nfsrdma_post_reply(call, &none, &send);
}

static void count(const struct reply *reply, u32 body, bool invalidates)
{
	struct nfsrdma_conn *conn = &reply->sconn->conn;
	u32 chunk_bytes = reply->moved_bytes + reply->reduced - body;

	trace_nfsrdma_reply_sent(conn->id, reply->call->header.xid, body,
				 chunk_bytes);
	nfsrdma_count(conn, BYTES_SENT, reply->length);
	if (chunk_bytes) {
		nfsrdma_count(conn, CHUNK_BYTES_SENT, chunk_bytes);
		nfsrdma_count(conn, LONG_REPLIES, reply->is_long);
	}
	if (invalidates)
		nfsrdma_count(conn, REMOTE_INVALIDATIONS, 1);
}

static int send_reply(struct reply *reply)
{
	const struct nfsrdma_header *header = &reply->call->header;
	u32 i, body = reply->is_long ? 0 : reply->reduced;
	struct nfsrdma_server_conn *sconn = reply->sconn;
	struct nfsrdma_payload range;
	struct nfsrdma_encoder enc;
	struct nfsrdma_send send;
	int err = write_chunks(reply);

	if (err)
		return err;
	if (!nfsrdma_flow_alloc(sconn, &send, header_size(header), body))
		return -ENOTCONN;
	encode_header(reply, &enc, nfsrdma_send_header(&send),
		      header_size(header));
	WARN_ON_ONCE(enc.length != enc.size);
	for (i = 0; body && kept_range(reply, &i, &range);)
		nfsrdma_send_append(&send, reply->xdr, range.offset,
				    range.length);

	if (sconn->queue.params.negotiated.remote_invalidation &&
	    pick_handle(header, &send.wr.ex.invalidate_rkey))
		send.wr.opcode = IB_WR_SEND_WITH_INV;
	count(reply, body, send.wr.opcode == IB_WR_SEND_WITH_INV);
	return nfsrdma_post_reply(reply->call, &reply->batch, &send) ?
		       0 :
		       -ENOTCONN;
}

/* Either the call is answered or the queue fails, which frees it with the rest. */
static int answer(struct nfsrdma_server_call *call, struct svc_rqst *rqstp)
{
	struct nfsrdma_server_conn *sconn = call->sconn;
	struct reply reply = {
		.sconn = sconn,
		.call = call,
		.xdr = &rqstp->rq_res,
		.length = nfsrdma_xdr_size(&rqstp->rq_res),
		.batch.transfers = LIST_HEAD_INIT(reply.batch.transfers),
	};
	struct nfsrdma_share_charge charge = call->charge;
	struct nfsrdma_waits waits = call->waits;
	u32 call_length = call->layout.length;
	ktime_t now, arrived = call->arrived, done = ktime_get();
	int err = 0;

	/* A wait for the link from here on is none for the storage. */
	waits.sleeps = current->nvcsw - waits.sleeps;
	waits.nfsd = done - waits.nfsd;
	WRITE_ONCE(call->stage, NFSRDMA_STAGE_LINK);
	if (likely(plan(&reply))) {
		err = send_reply(&reply);
	} else {
		nfsrdma_count(&sconn->conn, OVERSIZE_CALLS, 1);
		nfsrdma_conn_complain(
			&sconn->conn, NFSRDMA_CAUSE_MESSAGE_TOO_LONG,
			reply.call->header.xid,
			"a reply of %u bytes does not fit what the client offered",
			reply.length);
		nfsrdma_reply_error(sconn, reply.call, NFSRDMA_ERR_CHUNK);
	}
	if (unlikely(err)) {
		if (!nfsrdma_queue_failed(&sconn->queue))
			nfsrdma_queue_fail_errno(&sconn->queue, "send a reply",
						 err);
		nfsrdma_transfers_free(sconn, &reply.batch.transfers);
	}
	now = ktime_get();
	nfsrdma_conn_count_latency(&sconn->conn, ktime_sub(now, arrived));
	waits.link += ktime_sub(now, done);
	nfsrdma_timing_count(sconn, &waits);
	if (likely(!err))
		nfsrdma_notice_replied(sconn);
	nfsrdma_ready_settle(sconn, &charge, ktime_sub(now, rqstp->rq_stime),
			     call_length + reply.length + reply.filler);
	return err ?: reply.length;
}

int nfsrdma_sendto(struct svc_rqst *rqstp)
{
	struct nfsrdma_queue *queue =
		&nfsrdma_server_conn_of(rqstp->rq_xprt)->queue;
	struct nfsrdma_server_call *call = rqstp->rq_xprt_ctxt;
	struct nfsrdma_saved_pages *saved;
	int result = -ENOTCONN;

	nfsrdma_svc_end_call(rqstp);
	rqstp->rq_xprt_ctxt = NULL;
	if (WARN_ON_ONCE(!call))
		return result;
	nfsrdma_gss_end(call, rqstp->rq_auth_stat != rpc_auth_ok);
	nfsrdma_original_end(call);
	nfsrdma_sink_take_back(call);
	saved = call->saved_pages;

	if (nfsrdma_queue_get(queue)) {
		result = answer(call, rqstp);
		nfsrdma_queue_put(queue);
	}
	nfsrdma_splice_restore(saved, rqstp);
	return result;
}
