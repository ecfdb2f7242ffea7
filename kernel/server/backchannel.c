// SPDX-License-Identifier: GPL-2.0
/*
 * The transport on which nfsd calls an NFSv4.1 client back, down the client's
 * own connection (RFC 8167). It has one slot, so it is within any grant.
 *
 * A callback that cannot be carried ends the connection. If only its task
 * failed, nfsd would send it again at once, for as long as the connection lasts.
 *
 * The svc_xprt holds this transport, which holds the server structure but not
 * the svc_xprt, so there is no cycle.
 */

#include <linux/module.h>
#include <linux/sunrpc/sched.h>

#include "core/rdma/scatter.h"
#include "core/xprt.h"
#include "server/post.h"

static struct nfsrdma_server_conn *server_of(struct rpc_xprt *xprt)
{
	return nfsrdma_server_conn_of(xprt->bc_xprt);
}

static u32 copy_reply(const struct nfsrdma_server_call *call,
		      struct xdr_buf *xdr)
{
	const struct nfsrdma_header *header = &call->header;
	u32 length = call->buffer.length - header->size;

	length = min_t(u32, length, xdr->head[0].iov_len);
	nfsrdma_buffer_read(&call->buffer, header->size, xdr->head[0].iov_base,
			    length);
	return length;
}

void nfsrdma_callback_receive(struct nfsrdma_server_conn *sconn,
			      const struct nfsrdma_server_call *call)
{
	/* Pairs with callback_setup(). */
	struct rpc_xprt *xprt = smp_load_acquire(&sconn->xprt.xpt_bc_xprt);
	const struct nfsrdma_header *header = &call->header;
	bool is_usable = header->proc != NFSRDMA_ERROR &&
			 !nfsrdma_header_has_chunks(header);
	struct rpc_rqst *rqst = NULL;

	if (xprt) {
		spin_lock(&xprt->queue_lock);
		rqst = xprt_lookup_rqst(xprt, cpu_to_be32(header->xid));
		if (rqst && is_usable)
			xprt_complete_rqst(rqst->rq_task,
					   copy_reply(call, &rqst->rq_rcv_buf));
		spin_unlock(&xprt->queue_lock);
	}
	if (!rqst)
		nfsrdma_count(&sconn->conn, BAD_MESSAGES, 1);
	else if (!is_usable)
		nfsrdma_queue_fail(
			&sconn->queue, NFSRDMA_CAUSE_PROTOCOL_ERROR,
			"the client refused a callback, or answered it in chunks");
}

static int send_callback(struct nfsrdma_server_conn *sconn,
			 struct rpc_rqst *rqst)
{
	u32 length = nfsrdma_xdr_size(&rqst->rq_snd_buf);
	u32 xid = be32_to_cpu(rqst->rq_xid);
	struct nfsrdma_send send;
	bool has_slots;

	if (NFSRDMA_HEADER_MIN + length >
	    sconn->queue.params.negotiated.inline_send) {
		nfsrdma_queue_fail(&sconn->queue,
				   NFSRDMA_CAUSE_MESSAGE_TOO_LONG,
				   "a callback of %u bytes does not fit inline",
				   length);
		return -ENOTCONN;
	}
	if (!nfsrdma_flow_alloc(sconn, &send, NFSRDMA_HEADER_MIN, length))
		return -ENOTCONN;
	nfsrdma_encode_plain(nfsrdma_send_header(&send), xid,
			     NFSRDMA_BACKCHANNEL_CREDITS);
	nfsrdma_send_append(&send, &rqst->rq_snd_buf, 0, length);
	rqst->rq_xtime = ktime_get();

	/* Wait behind the replies, so as not to take the slots that they wait for. */
	mutex_lock(&sconn->send_lock);
	has_slots = nfsrdma_flow_take(sconn, 1);
	if (has_slots) {
		nfsrdma_count(&sconn->conn, CALLBACKS, 1);
		nfsrdma_sendq_post(&sconn->queue, &send.wr, &send, NULL);
	}
	nfsrdma_post_unlock(sconn);
	return has_slots ? 0 : -ENOTCONN;
}

static int callback_send_request(struct rpc_rqst *rqst)
{
	struct nfsrdma_server_conn *sconn = server_of(rqst->rq_xprt);
	int err = -ENOTCONN;

	if (nfsrdma_queue_get(&sconn->queue)) {
		err = send_callback(sconn, rqst);
		nfsrdma_queue_put(&sconn->queue);
	}
	if (err)
		xprt_disconnect_done(rqst->rq_xprt);
	return err;
}

/* Only the client can make a new connection. */
static void callback_connect(struct rpc_xprt *xprt, struct rpc_task *task)
{
	xprt_clear_connecting(xprt);
	xprt_wake_pending_tasks(xprt, -ECONNREFUSED);
}

static void callback_close(struct rpc_xprt *xprt)
{
	nfsrdma_queue_fail(&server_of(xprt)->queue, NFSRDMA_CAUSE_ADMIN,
			   "nfsd gave up on the connection's backchannel");
	xprt_disconnect_done(xprt);
}

static void callback_destroy(struct rpc_xprt *xprt)
{
	nfsrdma_server_conn_put(server_of(xprt));
	nfsrdma_xprt_free(xprt);
	module_put(THIS_MODULE);
}

static const struct rpc_xprt_ops callback_ops = {
	.reserve_xprt = xprt_reserve_xprt,
	.release_xprt = xprt_release_xprt,
	.alloc_slot = xprt_alloc_slot,
	.free_slot = xprt_free_slot,
	.connect = callback_connect,
	.buf_alloc = nfsrdma_xprt_buf_alloc,
	.buf_free = nfsrdma_xprt_buf_free,
	.send_request = callback_send_request,
	.wait_for_reply_request = xprt_wait_for_reply_request_def,
	.close = callback_close,
	.destroy = callback_destroy,
	.enable_swap = nfsrdma_xprt_enable_swap,
	.disable_swap = nfsrdma_xprt_disable_swap,
	.inject_disconnect = xprt_force_disconnect,
};

static struct rpc_xprt *callback_setup(struct xprt_create *args)
{
	struct nfsrdma_server_conn *sconn;
	struct rpc_xprt *xprt;

	if (!args->bc_xprt ||
	    args->bc_xprt->xpt_class->xcl_owner != THIS_MODULE)
		return ERR_PTR(-EINVAL);
	sconn = nfsrdma_server_conn_of(args->bc_xprt);
	xprt = nfsrdma_xprt_alloc(args, sizeof(*xprt), 1, 1);
	if (IS_ERR(xprt))
		return xprt;

	xprt->ops = &callback_ops;
	xprt->xprt_class = &nfsrdma_callback_class;
	xprt->max_payload =
		sconn->queue.params.negotiated.inline_send - NFSRDMA_HEADER_MIN;
	xprt->bc_xprt = args->bc_xprt;
	xprt_set_bound(xprt);
	xprt_set_connected(xprt);
	kref_get(&sconn->ref);
	__module_get(THIS_MODULE);

	/* Completions may look at once. svc_xprt_free() drops this reference. */
	smp_store_release(&args->bc_xprt->xpt_bc_xprt, xprt_get(xprt));
	return xprt;
}

struct xprt_class nfsrdma_callback_class = {
	.list = LIST_HEAD_INIT(nfsrdma_callback_class.list),
	.name = "rdma backchannel",
	.owner = THIS_MODULE,
	.ident = XPRT_TRANSPORT_BC_RDMA,
	.setup = callback_setup,
	.netid = { "" },
};
