// SPDX-License-Identifier: GPL-2.0
/* A server connection's beginning and end, and how the core sees it. */

#include <linux/module.h>

#include "server/duplicate.h"
#include "server/identity.h"
#include "server/post.h"
#include "server/ready.h"
#include "server/sink.h"
#include "server/timing.h"
#include "server/transfer.h"

/* Connections beyond these get smaller queues. */
#define ROOMY_CONNECTIONS 64

static struct nfsrdma_server_conn *conn_server(struct nfsrdma_conn *conn)
{
	return container_of(conn, struct nfsrdma_server_conn, conn);
}

static void get_load(struct nfsrdma_conn *conn, struct nfsrdma_load *load)
{
	struct nfsrdma_server_conn *sconn = conn_server(conn);

	load->credits = READ_ONCE(sconn->grant);
	load->credits_limiter = READ_ONCE(sconn->grant_limiter);
	load->in_flight = atomic_read(&sconn->calls);
	load->max_payload = NFSRDMA_PAYLOAD_MAX;
	load->draining = nfsrdma_queue_draining(&sconn->queue);
	load->is_unprivileged = !sconn->is_privileged;
	nfsrdma_timing_describe(sconn, load);
}

/* Other clients fall back on chunks when the inline size shrinks. */
static bool can_carry(struct nfsrdma_conn *conn,
		      const struct nfsrdma_queue_params *params,
		      const struct nfsrdma_sizing *sizing)
{
	u32 agreed = min(params->negotiated.inline_send,
			 params->negotiated.inline_recv);

	return !params->peer_offer.inline_only ||
	       nfsrdma_inline_payload(sizing->inline_size) >=
		       nfsrdma_inline_payload(agreed);
}

static void while_open(struct nfsrdma_conn *conn,
		       void (*action)(struct nfsrdma_queue *))
{
	struct nfsrdma_queue *queue = &conn_server(conn)->queue;

	if (READ_ONCE(conn->phase) == NFSRDMA_STATE_CONNECTED &&
	    nfsrdma_queue_get(queue)) {
		action(queue);
		nfsrdma_queue_put(queue);
	}
}

static void retuned(struct nfsrdma_conn *conn)
{
	nfsrdma_peer_retune(conn_server(conn));
	while_open(conn, nfsrdma_keepalive_wake);
}

static void reconnect(struct nfsrdma_conn *conn)
{
	while_open(conn, nfsrdma_keepalive_drain);
}

static const struct nfsrdma_conn_ops conn_ops = {
	.get_load = get_load,
	.can_carry = can_carry,
	.retuned = retuned,
	.reconnect = reconnect,
};

static void queue_slots_freed(struct nfsrdma_queue *queue)
{
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of_queue(queue);

	nfsrdma_read_resume(sconn);
	nfsrdma_flow_slots_freed(sconn);
	nfsrdma_post_held(sconn);
	nfsrdma_ready_resume(sconn);
}

static unsigned int queue_in_flight(struct nfsrdma_queue *queue)
{
	u32 completions;

	/* A reply is in flight until its RDMA Writes have been delivered. */
	return atomic_read(&nfsrdma_server_conn_of_queue(queue)->calls) +
	       nfsrdma_sendq_awaits(queue, &completions);
}

static bool queue_tick(struct nfsrdma_queue *queue)
{
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of_queue(queue);
	bool must_announce = nfsrdma_notice_tick(sconn);

	nfsrdma_identity_tick(sconn);
	nfsrdma_peer_tick(sconn);
	nfsrdma_ready_resume(sconn);
	nfsrdma_read_tick(sconn);
	return nfsrdma_idle_tick(sconn) || must_announce;
}

static void queue_failed(struct nfsrdma_queue *queue)
{
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of_queue(queue);

	wake_up_all(&sconn->slot_wait);
	queue_work(nfsrdma_wq, &sconn->close_work);
}

/* rdma_rw needs the queue pair to undo a transfer. */
static void queue_stopped(struct nfsrdma_queue *queue)
{
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of_queue(queue);

	nfsrdma_duplicates_withdraw(sconn);
	nfsrdma_posts_free(sconn);
	nfsrdma_transfers_free(sconn, &sconn->reads);
	nfsrdma_transfers_free(sconn, &sconn->staged);
}

static void queue_destroyed(struct nfsrdma_queue *queue)
{
	nfsrdma_read_destroy(nfsrdma_server_conn_of_queue(queue));
}

static const struct nfsrdma_queue_ops queue_ops = {
	.buffer_size = sizeof(struct nfsrdma_server_call),
	.receive = nfsrdma_call_receive,
	.slots_freed = queue_slots_freed,
	.in_flight = queue_in_flight,
	.tick = queue_tick,
	.failed = queue_failed,
	.stopped = queue_stopped,
	.destroyed = queue_destroyed,
};

/* nfsd's detach waits for this, so the svc_xprt and its service outlast it. */
static void close_server(struct work_struct *work)
{
	struct nfsrdma_server_conn *sconn =
		container_of(work, struct nfsrdma_server_conn, close_work);
	struct nfsrdma_queue *queue = &sconn->queue;

	nfsrdma_queue_close(queue);
	nfsrdma_peer_leave(sconn);
	nfsrdma_conn_unregister(&sconn->conn);
	if (!queue->params.adapter.is_crowded)
		atomic_dec(&sconn->conn.state->roomy_connections);
	WARN_ON_ONCE(atomic_long_read(&sconn->conn.memory));

	if (queue->connected) {
		nfsrdma_conn_ended(&sconn->conn, &queue->params, &queue->error);
		svc_xprt_deferred_close(&sconn->xprt);
		return;
	}
	/* It was rejected, so nfsd never heard of it. The put drops the module. */
	nfsrdma_conn_not_opened(&sconn->conn, &queue->params, &queue->error);
	svc_xprt_put(&sconn->xprt);
}

struct nfsrdma_server_conn *
nfsrdma_server_conn_alloc(struct svc_xprt *listener,
			  const struct sockaddr *peer)
{
	struct nfsrdma_server_conn *sconn = kzalloc(sizeof(*sconn), GFP_KERNEL);

	if (!sconn)
		return NULL;
	kref_init(&sconn->ref);
	INIT_WORK(&sconn->close_work, close_server);
	INIT_WORK(&sconn->release_work, nfsrdma_calls_release);
	sconn->reported_at = jiffies;
	sconn->max_call = min_t(u32, listener->xpt_server->sv_max_mesg,
				NFSRDMA_PAYLOAD_MAX + PAGE_SIZE);
	spin_lock_init(&sconn->lock);
	INIT_LIST_HEAD(&sconn->ready);
	INIT_LIST_HEAD(&sconn->ready_bulk);
	INIT_LIST_HEAD(&sconn->unanswered);
	INIT_LIST_HEAD(&sconn->released);
	INIT_LIST_HEAD(&sconn->writes);
	INIT_LIST_HEAD(&sconn->held);
	nfsrdma_pacing_init(&sconn->write_pacing);
	nfsrdma_sinks_init(sconn);
	mutex_init(&sconn->send_lock);
	init_waitqueue_head(&sconn->slot_wait);
	mutex_init(&sconn->read_lock);
	INIT_LIST_HEAD(&sconn->to_read);
	INIT_LIST_HEAD(&sconn->reading);
	INIT_LIST_HEAD(&sconn->staged);
	INIT_LIST_HEAD(&sconn->reads);
	nfsrdma_pacing_init(&sconn->read_pacing);

	if (nfsrdma_conn_register(&sconn->conn, listener->xpt_net,
				  NFSRDMA_ROLE_SERVER, peer, &conn_ops)) {
		kfree(sconn);
		return NULL;
	}
	nfsrdma_queue_init(&sconn->queue, &sconn->conn, &queue_ops);
	sconn->queue.params.adapter.is_crowded = !atomic_add_unless(
		&sconn->conn.state->roomy_connections, 1, ROOMY_CONNECTIONS);

	/* It starts busy, so nothing is queued to nfsd before it is accepted. */
	svc_xprt_init(listener->xpt_net, listener->xpt_class, &sconn->xprt,
		      listener->xpt_server);
	set_bit(XPT_CONG_CTRL, &sconn->xprt.xpt_flags);
	set_bit(XPT_CACHE_AUTH, &sconn->xprt.xpt_flags);
	return sconn;
}

void nfsrdma_server_conn_detach(struct svc_xprt *xprt)
{
	struct nfsrdma_server_conn *sconn = nfsrdma_server_conn_of(xprt);

	if (test_bit(XPT_OLD, &xprt->xpt_flags))
		nfsrdma_queue_fail(
			&sconn->queue, NFSRDMA_CAUSE_IDLE,
			"nfsd closed a connection that was not being used");
	else
		nfsrdma_queue_fail(&sconn->queue, NFSRDMA_CAUSE_ADMIN,
				   "nfsd closed the connection");
	flush_work(&sconn->close_work);
}
