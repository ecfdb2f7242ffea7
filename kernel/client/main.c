// SPDX-License-Identifier: GPL-2.0
/* The client module: the transport class behind the netids rdma and rdma6. */

#include <linux/module.h>
#include <linux/sunrpc/addr.h>
#include <linux/sunrpc/bc_xprt.h>
#include <linux/sunrpc/clnt.h>

#include "client/call.h"
#include "client/gpu/rpc.h"
#include "client/known.h"
#include "client/timeout.h"

#define READY_SLOTS 32
#define IDLE_TIMEOUT (300 * HZ)

static struct xprt_class client_class;

static void client_connect(struct rpc_xprt *xprt, struct rpc_task *task)
{
	struct nfsrdma_client *client = nfsrdma_client_of(xprt);

	spin_lock(&client->lock);
	client->wanted_softly = RPC_IS_SOFTCONN(task);
	spin_unlock(&client->lock);
	nfsrdma_client_ask(client, NFSRDMA_ON_WANTED);
}

/* The worker does the rest, and tells sunrpc when the memory is safe. */
static void client_close(struct rpc_xprt *xprt)
{
	struct nfsrdma_client *client = nfsrdma_client_of(xprt);
	struct nfsrdma_client_queue *queue;

	spin_lock(&client->lock);
	queue = client->queue;
	if (queue && !queue->in_flight &&
	    time_after(jiffies, queue->last_sent + IDLE_TIMEOUT - HZ))
		nfsrdma_queue_fail(&queue->base, NFSRDMA_CAUSE_IDLE,
				   "unused for %u s; the next RPC reconnects",
				   IDLE_TIMEOUT / HZ);
	else if (queue)
		nfsrdma_queue_fail(&queue->base, NFSRDMA_CAUSE_ADMIN,
				   "the RPC layer asked for a new connection");
	spin_unlock(&client->lock);

	/* Tasks that saw the close coming wait to be told that it has happened. */
	if (!queue)
		xprt_wake_pending_tasks(xprt, -EAGAIN);
}

static int client_reserve(struct rpc_xprt *xprt, struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	bool is_callback = rqst && bc_prealloc(rqst);

	if (unlikely(is_callback))
		nfsrdma_callback_make_way(rqst);
	if (xprt_reserve_xprt(xprt, task))
		return 1;
	if (rqst && !is_callback)
		nfsrdma_timeout_await_send(task);
	return 0;
}

static void client_alloc_slot(struct rpc_xprt *xprt, struct rpc_task *task)
{
	if (nfsrdma_gpu_in_use()) {
		nfsrdma_gpu_steer(task);
		xprt = task->tk_xprt;
	}
	xprt_alloc_slot(xprt, task);
}

static int client_buf_alloc(struct rpc_task *task)
{
	if (unlikely(!xprt_connected(task->tk_rqstp->rq_xprt)))
		nfsrdma_timeout_start(task);
	if (nfsrdma_gpu_in_use())
		return nfsrdma_gpu_buf_alloc(task);
	return nfsrdma_xprt_buf_alloc(task);
}

static void client_buf_free(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;

	nfsrdma_call_fence(nfsrdma_client_of(rqst->rq_xprt), rqst, false);
	if (nfsrdma_gpu_sends(rqst) || nfsrdma_gpu_receives(rqst))
		nfsrdma_gpu_release();
	nfsrdma_xprt_buf_free(task);
}

static void client_destroy(struct rpc_xprt *xprt)
{
	struct nfsrdma_client *client = nfsrdma_client_of(xprt);

	nfsrdma_conn_unregister(&client->conn);
	nfsrdma_worker_stop(client);
	WARN_ON_ONCE(atomic_long_read(&client->conn.memory));
	nfsrdma_xprt_free(xprt);
	module_put(THIS_MODULE);
}

static const struct rpc_xprt_ops client_ops = {
	.reserve_xprt = client_reserve,
	.release_xprt = xprt_release_xprt,
	.alloc_slot = client_alloc_slot,
	.free_slot = xprt_free_slot,
	.rpcbind = rpcb_getport_async,
	.set_port = nfsrdma_xprt_set_port,
	.connect = client_connect,
	.buf_alloc = client_buf_alloc,
	.buf_free = client_buf_free,
	.send_request = nfsrdma_send_request,
	.wait_for_reply_request = nfsrdma_timeout_await_reply,
	.close = client_close,
	.destroy = client_destroy,
	.print_stats = nfsrdma_print_stats,
	.enable_swap = nfsrdma_xprt_enable_swap,
	.disable_swap = nfsrdma_xprt_disable_swap,
	.inject_disconnect = xprt_force_disconnect,
	.bc_setup = nfsrdma_callback_setup,
	.bc_destroy = nfsrdma_callback_withdraw,
	.bc_maxpayload = nfsrdma_callback_max_payload,
	.bc_num_slots = nfsrdma_callback_slots,
	.bc_free_rqst = nfsrdma_callback_free,
};

static struct rpc_xprt *client_setup(struct xprt_create *args)
{
	struct nfsrdma_client *client;
	struct rpc_xprt *xprt;
	int err;

	xprt = nfsrdma_xprt_alloc(args, sizeof(*client), READY_SLOTS,
				  READY_SLOTS);
	if (IS_ERR(xprt))
		return xprt;
	xprt->ops = &client_ops;
	xprt->xprt_class = &client_class;
	xprt->bind_timeout = 60 * HZ;
	xprt->idle_timeout = IDLE_TIMEOUT;
	if (rpc_get_port(args->dstaddr))
		xprt_set_bound(xprt);

	client = nfsrdma_client_of(xprt);
	spin_lock_init(&client->lock);
	init_waitqueue_head(&client->fenced);
	INIT_LIST_HEAD(&client->blocked);
	client->replied_at = jiffies - MAX_JIFFY_OFFSET;
	client->timed_out_at = client->replied_at;
	client->closed_at = client->replied_at;
	client->replayed_at = client->replied_at;
	client->awaited_at = client->replied_at;
	client->node = numa_node_id();
	err = nfsrdma_worker_init(client, args->net);
	if (err)
		goto free_xprt;
	/* NFS reads this after its first RPC, by when a connect has settled it. */
	xprt->max_payload = nfsrdma_group_payload(client->group) ?:
				    NFSRDMA_PAYLOAD_MAX;

	err = nfsrdma_conn_register(&client->conn, args->net,
				    NFSRDMA_ROLE_CLIENT, args->dstaddr,
				    &nfsrdma_client_conn_ops);
	if (err)
		goto leave_group;
	nfsrdma_timeout_size_slots(client);
	/* The first attempt may depend on it: on a device's name, or a known server. */
	nfsrdma_ports_await(client->group->ports);
	__module_get(THIS_MODULE);
	return xprt;

leave_group:
	nfsrdma_group_leave(client->group, &client->machine);
	nfsrdma_group_put(client->group);
free_xprt:
	nfsrdma_xprt_free(xprt);
	return ERR_PTR(err);
}

static struct xprt_class client_class = {
	.list = LIST_HEAD_INIT(client_class.list),
	.name = "rdma",
	.owner = THIS_MODULE,
	.ident = XPRT_TRANSPORT_RDMA,
	.setup = client_setup,
	.netid = { "rdma", "rdma6", "" },
};

static int register_class(void)
{
	int err = nfsrdma_known_servers_init();

	if (err)
		return err;
	err = xprt_register_transport(&client_class);
	if (err)
		nfsrdma_known_servers_exit();
	return err;
}

static int __init nfsrdma_client_init(void)
{
	int err;

	nfsrdma_request_wq =
		alloc_workqueue("nfsrdma-request", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!nfsrdma_request_wq)
		return -ENOMEM;
	err = nfsrdma_gpu_init();
	if (!err) {
		err = register_class();
		if (err)
			nfsrdma_gpu_exit();
	}
	if (err)
		destroy_workqueue(nfsrdma_request_wq);
	if (err == -EEXIST) {
		pr_err("stock-loaded: rpcrdma.ko holds the RDMA transport's name; run 'nfsrdmactl activate'\n");
		return -EBUSY; /* modprobe takes -EEXIST for success */
	}
	return err;
}

static void __exit nfsrdma_client_exit(void)
{
	xprt_unregister_transport(&client_class);
	/* The work that closes a blocked attempt lets its client go before it returns. */
	destroy_workqueue(nfsrdma_request_wq);
	nfsrdma_known_servers_exit();
	nfsrdma_gpu_exit();
}

module_init(nfsrdma_client_init);
module_exit(nfsrdma_client_exit);

MODULE_DESCRIPTION("NFS over RDMA: the client transport");
MODULE_LICENSE("GPL");
MODULE_VERSION(NFSRDMA_VERSION);
