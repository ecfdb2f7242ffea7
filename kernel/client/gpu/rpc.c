// SPDX-License-Identifier: GPL-2.0
/* Recognising an RPC on GPU memory, delivering its reply, and failing it. */

#include <nfsrdma/read_reply.h>

#include "client/gpu/rpc.h"
#include "compat/nfs_io.h"

static int refuse(struct rpc_rqst *rqst, enum nfsrdma_cause cause,
		  const char *reason)
{
	struct nfsrdma_conn *conn = &nfsrdma_client_of(rqst->rq_xprt)->conn;

	nfsrdma_count(conn, GPU_FAILED_CALLS, 1);
	nfsrdma_conn_complain(conn, cause, be32_to_cpu(rqst->rq_xid),
			      "I/O on GPU memory failed: %s", reason);
	return -EIO;
}

/* Why sunrpc or NFS would put the CPU to work on the data, if they would. */
static const char *reason_to_copy(const struct rpc_rqst *rqst,
				  const struct nfsrdma_nfs_io *io)
{
	if (nfsrdma_auth_touches_data(rqst->rq_cred->cr_auth))
		return "krb5i and krb5p need the CPU to read the data; mount with sec=krb5 or sec=sys";
	if (io->kind == NFSRDMA_NFS_READ_PLUS)
		return "the CPU has to unpack the reply to a READ_PLUS; mount with vers=4.1";
	return NULL;
}

/**
 * nfsrdma_gpu_buf_alloc - nfsrdma_xprt_buf_alloc(), while GPU memory may be met
 * @task: its call has yet to be encoded
 *
 * Any later, krb5p would have encrypted the placeholders and put other pages in
 * their place. The finding stays with the buffers, so it holds for a resend but is
 * made afresh if NFS restarts the call. If it is GPU memory, call
 * nfsrdma_gpu_release() when they are freed.
 *
 * Context: May sleep.
 * Return: 0, -ENOMEM, or -EIO, which ends @task.
 */
int nfsrdma_gpu_buf_alloc(struct rpc_task *task)
{
	enum nfsrdma_page_kind kind = NFSRDMA_HOST_PAGES;
	struct nfsrdma_nfs_io io = nfsrdma_nfs_io(task);
	struct rpc_rqst *rqst = task->tk_rqstp;
	const char *reason;
	int err;

	if (io.page_count)
		kind = nfsrdma_gpu_claim(io.pages, io.page_count);
	if (likely(kind == NFSRDMA_HOST_PAGES))
		return nfsrdma_xprt_buf_alloc(task);
	if (kind == NFSRDMA_MIXED_PAGES)
		return refuse(rqst, NFSRDMA_CAUSE_GPU_NEEDS_COPY,
			      "one call has both GPU and host memory");

	reason = reason_to_copy(rqst, &io);
	err = reason ? refuse(rqst, NFSRDMA_CAUSE_GPU_NEEDS_COPY, reason) :
		       nfsrdma_xprt_buf_alloc(task);
	if (err)
		nfsrdma_gpu_release();
	else if (io.kind == NFSRDMA_NFS_WRITE)
		nfsrdma_call_note(rqst)->sends_from_gpu = true;
	else
		nfsrdma_call_note(rqst)->receives_to_gpu = true;
	return err;
}

/**
 * nfsrdma_gpu_fail_send - end an RPC on GPU memory that cannot be sent
 * @rqst: the RPC
 * @err: -EMSGSIZE if no chunk can carry the data, or an error of mapping it
 *
 * Context: The sender's.
 */
void nfsrdma_gpu_fail_send(struct rpc_rqst *rqst, int err)
{
	enum nfsrdma_cause cause = NFSRDMA_CAUSE_GPU_MAP_FAILED;
	const char *reason;

	switch (err) {
	case -EMSGSIZE:
		cause = NFSRDMA_CAUSE_GPU_NEEDS_COPY;
		reason =
			"this connection has no chunk for the data; use memreg=frwr";
		break;
	case -ENODEV:
		reason = "nvidia-fs can map it only for a PCI adapter";
		break;
	case -ESHUTDOWN:
		reason = "nvidia-fs has unregistered";
		break;
	case -EFAULT:
		reason = "nvidia-fs refused to map it";
		break;
	default:
		reason = "the adapter could not register it";
	}
	nfsrdma_xprt_fail(rqst->rq_xprt, be32_to_cpu(rqst->rq_xid),
			  refuse(rqst, cause, reason));
}

/**
 * nfsrdma_gpu_deliver - lay out the reply to a READ into GPU memory
 * @call: has a reply that is no RDMA_ERROR
 * @rqst: its receive buffer is reshaped
 *
 * The decoder shifts the pages' contents unless the head ends exactly where the
 * data begins, and reads on into them if the head ends early. A guess will not do,
 * so the reply is parsed. One without data leaves the decoder no pages at all.
 *
 * Context: A completion's.
 * Return: The length of the RPC message, or -EIO.
 */
int nfsrdma_gpu_deliver(const struct nfsrdma_client_call *call,
			struct rpc_rqst *rqst)
{
	struct xdr_buf *xdr = &rqst->rq_rcv_buf;
	struct kvec *head = xdr->head, *tail = xdr->tail;
	u32 length = call->reply->length - call->body_offset;
	/* sunrpc has cut one buffer in two. The last word is for the padding. */
	u32 room = head->iov_len + tail->iov_len;
	u32 copied = min_t(u32, length, room - XDR_UNIT);
	struct nfsrdma_read_data data;
	u32 placed = 0;

	if (WARN_ON_ONCE(head->iov_base + head->iov_len != tail->iov_base))
		return -EIO;
	nfsrdma_buffer_read(call->reply, call->body_offset, head->iov_base,
			    copied);
	if (nfsrdma_read_reply_locate(head->iov_base, copied,
				      rqst->rq_task->tk_client->cl_vers,
				      &data) &&
	    data.length) {
		if (!call->chunk_bytes || length > data.position)
			return refuse(
				rqst, NFSRDMA_CAUSE_GPU_NEEDS_COPY,
				"the server did not answer a READ through its Write chunk alone");
		/* NFS asks again for what the chunk is short of. */
		placed = min3(data.length, call->chunk_bytes, xdr->page_len);
	}

	head->iov_len = copied;
	xdr->page_len = placed;
	tail->iov_base = head->iov_base + copied;
	tail->iov_len = room - copied;
	memset(tail->iov_base, 0, XDR_UNIT);
	nfsrdma_count(&nfsrdma_client_of(rqst->rq_xprt)->conn,
		      GPU_BYTES_RECEIVED, placed);
	return copied + xdr_align_size(placed);
}
