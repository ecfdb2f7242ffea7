// SPDX-License-Identifier: GPL-2.0
/* Laying a reply out in the buffer that NFS decodes. */

#include "client/call.h"
#include "client/gpu/rpc.h"
#include "core/rdma/scatter.h"

int nfsrdma_reply_populate(struct xdr_buf *xdr, u32 page_bytes)
{
	unsigned int i;

	if (likely(!(xdr->flags & XDRBUF_SPARSE_PAGES)) || !page_bytes)
		return 0;
	/* Whoever asked for sparse pages frees those that are there. */
	for (i = 0; i < DIV_ROUND_UP(xdr->page_base + page_bytes, PAGE_SIZE);
	     i++) {
		if (!xdr->pages[i])
			xdr->pages[i] = alloc_page(GFP_NOIO | __GFP_NOWARN);
		if (!xdr->pages[i])
			return -ENOBUFS;
	}
	return 0;
}

/* The whole message came inline: fill head, pages and tail in turn. */
static int deliver_stream(const struct nfsrdma_client_call *call,
			  struct xdr_buf *xdr)
{
	u32 from = call->body_offset;
	u32 length = min(call->reply->length - from, nfsrdma_xdr_size(xdr));
	u32 head = min_t(u32, length, xdr->head[0].iov_len);
	u32 pages = min(length - head, xdr->page_len);

	if (nfsrdma_reply_populate(xdr, pages))
		return -ENOMEM;
	nfsrdma_buffer_read(call->reply, from, xdr->head[0].iov_base, head);
	if (length == head)
		return length;
	nfsrdma_buffer_read_pages(call->reply, from + head, xdr->pages,
				  xdr->page_base, pages);
	nfsrdma_buffer_read(call->reply, from + head + pages,
			    xdr->tail[0].iov_base, length - head - pages);
	return length;
}

/* The word of the inline message that ends at @position. */
static u32 word_before(const struct nfsrdma_client_call *call, u32 position)
{
	__be32 word;

	nfsrdma_buffer_read(call->reply,
			    call->body_offset + position - XDR_UNIT, &word,
			    XDR_UNIT);
	return be32_to_cpu(word);
}

static bool is_boundary(u32 position)
{
	return position >= NFSRDMA_RPC_REPLY_MIN && !(position % XDR_UNIT);
}

/* Whether the inline message could break off for the chunk after @position. */
static bool has_length_word(const struct nfsrdma_client_call *call,
			    u32 position)
{
	u32 word;

	if (!is_boundary(position))
		return false;
	word = word_before(call, position);
	return word <= call->chunk_bytes &&
	       xdr_align_size(word) == xdr_align_size(call->chunk_bytes);
}

/*
 * How many bytes of the chunk belong at @position. Some servers return a chunk
 * at its offered length, whatever they wrote, and some write less than they
 * read. Then the message ends in a READ's end-of-file flag and a length that
 * differs, or the READ has failed and has no data. NFS asks again for the rest
 * of a READ that is short.
 */
static u32 data_before(const struct nfsrdma_client_call *call, u32 position)
{
	u32 word = word_before(call, position);

	if (has_length_word(call, position))
		return word;
	if (word_before(call, position - XDR_UNIT) > 1)
		return 0;
	return min(word, call->chunk_bytes);
}

/*
 * The data is in the pages already. Nothing on the wire says where in the
 * message it belongs, and the length of the head is only sunrpc's estimate:
 * the data follows its length word, which ends the message in every READ
 * that Linux sends, and otherwise the head. The buffer is reshaped to fit, or the
 * decoder would shift the data.
 */
static int deliver_around_chunk(const struct nfsrdma_client_call *call,
				struct xdr_buf *xdr)
{
	u32 length = call->reply->length - call->body_offset;
	struct kvec *head = xdr->head, *tail = xdr->tail;
	u32 position = min_t(u32, length, head->iov_len);
	u32 data, pad;

	if (has_length_word(call, length) || !has_length_word(call, position))
		position = length;
	if (!is_boundary(position))
		return -EIO;
	data = min(data_before(call, position), xdr->page_len);
	pad = xdr_pad_size(data);

	if (position > head->iov_len) {
		u32 borrowed = position - head->iov_len;

		if (head->iov_base + head->iov_len != tail->iov_base ||
		    borrowed > tail->iov_len)
			return -EIO;
		tail->iov_base += borrowed;
		tail->iov_len -= borrowed;
	}
	if (pad + length - position > tail->iov_len)
		return -EIO;

	head->iov_len = position;
	xdr->page_len = data;
	nfsrdma_buffer_read(call->reply, call->body_offset, head->iov_base,
			    position);
	memset(tail->iov_base, 0, pad);
	nfsrdma_buffer_read(call->reply, call->body_offset + position,
			    tail->iov_base + pad, length - position);
	return length + data + pad;
}

/*
 * The decoder takes any excess of buflen for room after the tail, and sunrpc
 * insists that its two copies of the receive buffer agree.
 */
static void settle_shape(struct rpc_rqst *rqst)
{
	rqst->rq_rcv_buf.buflen = nfsrdma_xdr_size(&rqst->rq_rcv_buf);
	rqst->rq_private_buf.buflen = rqst->rq_rcv_buf.buflen;
	rqst->rq_private_buf.head[0] = rqst->rq_rcv_buf.head[0];
	rqst->rq_private_buf.tail[0] = rqst->rq_rcv_buf.tail[0];
	rqst->rq_private_buf.page_len = rqst->rq_rcv_buf.page_len;
}

int nfsrdma_reply_deliver(struct nfsrdma_client_call *call,
			  struct rpc_rqst *rqst)
{
	struct xdr_buf *xdr = &rqst->rq_rcv_buf;
	int result;

	if (call->error)
		return call->error;
	if (nfsrdma_gpu_receives(rqst)) {
		result = nfsrdma_gpu_deliver(call, rqst);
		settle_shape(rqst);
		return result;
	}
	if (!call->chunk_bytes)
		return deliver_stream(call, xdr);

	if (call->is_long_reply) {
		result = call->chunk_bytes;
		if (*(__be32 *)xdr->head[0].iov_base != rqst->rq_xid)
			result = -EIO;
	} else {
		result = deliver_around_chunk(call, xdr);
		settle_shape(rqst);
	}
	if (result < 0)
		nfsrdma_conn_complain(
			&nfsrdma_client_of(rqst->rq_xprt)->conn,
			NFSRDMA_CAUSE_PROTOCOL_ERROR, call->xid,
			"a reply does not agree with what was written to its chunk");
	return result;
}
