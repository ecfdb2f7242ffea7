// SPDX-License-Identifier: GPL-2.0
/*
 * The transport on which nfsd calls an NFSv4.1 client back, down the client's
 * own connection (RFC 8167). It has one slot, so it is within any grant.
 *
 * The svc_xprt holds this transport, which holds the server structure but not
 * the svc_xprt, so there is no cycle.
 */

#include <linux/module.h>
#include <linux/sunrpc/sched.h>

#include "core/scatter.h"
#include "core/xprt.h"
#include "server/server.h"

static struct nfsrdma_server *server_of(struct rpc_xprt *xprt)
{
	return nfsrdma_server_of(xprt->bc_xprt);
}

static int copy_reply(const struct nfsrdma_call *call, struct xdr_buf *xdr)
{
	const struct nfsrdma_header *header = &call->header;
	u32 length = call->buffer.length - header->size;

	if (header->proc == NFSRDMA_ERROR || nfsrdma_header_has_chunks(header))
		return -EIO;
	length = min_t(u32, length, xdr->head[0].iov_len);
	nfsrdma_buffer_read(&call->buffer, header->size, xdr->head[0].iov_base,
			    length);
	return length;
}

void nfsrdma_callback_receive(struct nfsrdma_server *server,
			      const struct nfsrdma_call *call)
{
	/* Pairs with callback_setup(). */
	struct rpc_xprt *xprt = smp_load_acquire(&server->xprt.xpt_bc_xprt);
	struct rpc_rqst *rqst = NULL;

	if (xprt) {
		spin_lock(&xprt->queue_lock);
		rqst = xprt_lookup_rqst(xprt, cpu_to_be32(call->header.xid));
		if (rqst)
			nfsrdma_xprt_complete(
				rqst, copy_reply(call, &rqst->rq_rcv_buf));
		spin_unlock(&xprt->queue_lock);
	}
	if (!rqst)
		nfsrdma_count(&server->conn, BAD_MESSAGES, 1);
}

static int send_callback(struct nfsrdma_server *server, struct rpc_rqst *rqst)
{
	u32 length = nfsrdma_xdr_size(&rqst->rq_snd_buf);
	u32 xid = be32_to_cpu(rqst->rq_xid);
	struct nfsrdma_send send;
	bool has_room;

	if (NFSRDMA_HEADER_MIN + length >
	    server->link.facts.terms.inline_send) {
		nfsrdma_conn_complain(
			&server->conn, NFSRDMA_CAUSE_MESSAGE_TOO_LONG, xid,
			"a callback of %u bytes does not fit inline", length);
		nfsrdma_xprt_fail(rqst->rq_xprt, xid, -EIO);
		return 0;
	}
	if (!nfsrdma_flow_alloc(server, &send, NFSRDMA_HEADER_MIN, length))
		return -ENOTCONN;
	nfsrdma_encode_plain(nfsrdma_send_header(&send), xid,
			     NFSRDMA_BACKCHANNEL_CREDITS);
	nfsrdma_send_append(&send, &rqst->rq_snd_buf, 0, length);
	rqst->rq_xtime = ktime_get();

	/* In turn with the replies, lest it take the room that they wait for. */
	mutex_lock(&server->send_lock);
	has_room = nfsrdma_flow_take(server, 1);
	if (has_room) {
		nfsrdma_count(&server->conn, CALLBACKS, 1);
		nfsrdma_sendq_post(&server->link, &send.wr, &send, NULL);
	}
	mutex_unlock(&server->send_lock);
	return has_room ? 0 : -ENOTCONN;
}

static int callback_send_request(struct rpc_rqst *rqst)
{
	struct nfsrdma_server *server = server_of(rqst->rq_xprt);
	int err = -ENOTCONN;

	if (nfsrdma_link_enter(&server->link)) {
		err = send_callback(server, rqst);
		nfsrdma_link_leave(&server->link);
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
	nfsrdma_link_fail(&server_of(xprt)->link, NFSRDMA_CAUSE_ADMIN,
			  "nfsd gave up on the connection's backchannel");
	xprt_disconnect_done(xprt);
}

static void callback_destroy(struct rpc_xprt *xprt)
{
	nfsrdma_server_put(server_of(xprt));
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
	struct nfsrdma_server *server;
	struct rpc_xprt *xprt;

	if (!args->bc_xprt || args->bc_xprt->xpt_class != &nfsrdma_server_class)
		return ERR_PTR(-EINVAL);
	server = nfsrdma_server_of(args->bc_xprt);
	xprt = nfsrdma_xprt_alloc(args, sizeof(*xprt), 1, 1);
	if (IS_ERR(xprt))
		return xprt;

	xprt->ops = &callback_ops;
	xprt->xprt_class = &nfsrdma_callback_class;
	xprt->max_payload =
		server->link.facts.terms.inline_send - NFSRDMA_HEADER_MIN;
	xprt->bc_xprt = args->bc_xprt;
	xprt_set_bound(xprt);
	xprt_set_connected(xprt);
	kref_get(&server->ref);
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
