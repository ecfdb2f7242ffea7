// SPDX-License-Identifier: GPL-2.0
/* Initialising and closing a queue. */

#include <linux/sched/mm.h>

#include "compat/rxe.h"
#include "core/rdma/pool.h"
#include "core/rdma/queue.h"

/* Hardware that is being removed may never complete anything again. */
#define DRAIN_TIMEOUT (5 * HZ)

/* Older Soft-RoCE never says that a queue pair has taken its last receive. */
#define LAST_RECEIVE_TIMEOUT (HZ / 10)

static void drain_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nfsrdma_queue *queue = cq->cq_context;

	if (atomic_dec_and_test(&queue->drains_left))
		complete(&queue->drained);
}

/**
 * nfsrdma_queue_init - start a queue with its connection's present settings
 * @queue: zeroed
 * @conn: a registered connection, which must outlast the closing of @queue
 * @ops: the owner's callbacks
 *
 * From here on, the owner must fail @queue and call nfsrdma_queue_close()
 * before it frees it.
 *
 * Context: Process context; does not sleep. Takes @conn->lock.
 */
void nfsrdma_queue_init(struct nfsrdma_queue *queue, struct nfsrdma_conn *conn,
			const struct nfsrdma_queue_ops *ops)
{
	queue->ops = ops;
	queue->conn = conn;
	atomic_set(&queue->refs, 1);
	spin_lock_init(&queue->error_lock);
	queue->drain_cqe.done = drain_done;
	init_completion(&queue->drained);
	init_completion(&queue->left_pool);
	queue->params.epoch =
		nfsrdma_conn_get_settings(conn, &queue->params.settings, NULL);
	nfsrdma_sendq_init(queue);
	nfsrdma_buffers_init(queue);
	nfsrdma_keepalive_init(queue);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_init);

/*
 * Like ib_drain_qp(), but with a time limit, and silent when a provider refuses
 * the two work requests that mark the end, as siw does while it is closing by
 * itself. With a pool, the send queue's marker stands for the receives too,
 * since both complete on one queue.
 */
static void drain(struct nfsrdma_queue *queue)
{
	struct ib_recv_wr recv = { .wr_cqe = &queue->drain_cqe };
	struct ib_rdma_wr send = {
		.wr.wr_cqe = &queue->drain_cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
		.wr.send_flags = IB_SEND_SIGNALED,
	};

	if (queue->pool)
		wait_for_completion_timeout(&queue->left_pool,
					    LAST_RECEIVE_TIMEOUT);
	atomic_set(&queue->drains_left, 3);
	if (ib_post_send(queue->qp, &send.wr, NULL))
		atomic_dec(&queue->drains_left);
	if (queue->pool || ib_post_recv(queue->qp, &recv, NULL))
		atomic_dec(&queue->drains_left);
	if (!atomic_dec_and_test(&queue->drains_left))
		wait_for_completion_timeout(&queue->drained, DRAIN_TIMEOUT);
}

static void stop_queue_pair(struct nfsrdma_queue *queue)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	/* Fails, to no harm, on an id that never connected. */
	rdma_disconnect(queue->id);
	if (!ib_modify_qp(queue->qp, &attr, IB_QP_STATE) && queue->connected)
		drain(queue);
}

/**
 * nfsrdma_queue_close - disconnect a failed queue and free its resources
 * @queue: has failed; the caller holds no reference from nfsrdma_queue_get()
 *
 * Call this once. Afterwards @queue->error is final, and the owner frees @queue
 * itself and, with nfsrdma_buffers_free_pinned(), any pinned buffers.
 *
 * Who could still reach the queue, and why they cannot once this returns:
 *  - the owner's threads and the keepalive timer: they hold no reference, and
 *    the timer is cancelled after it can no longer be rescheduled;
 *  - queue pair events and completions: their objects are destroyed, and only
 *    then the buffers that a completion points into;
 *  - CM events: rdma_destroy_id() waits for the handler. It comes last because
 *    a device that is being removed waits for it.
 *
 * Context: Sleeps until all references are dropped and the queue pair has
 * drained; starts no I/O. Not from the queue's callbacks, which it waits for.
 */
void nfsrdma_queue_close(struct nfsrdma_queue *queue)
{
	unsigned int flags = memalloc_noio_save();

	nfsrdma_queue_settle_error(queue);
	nfsrdma_queue_put(queue);
	wait_var_event(&queue->refs, !atomic_read_acquire(&queue->refs));
	cancel_delayed_work_sync(&queue->keepalive.work);

	if (queue->qp)
		stop_queue_pair(queue);
	if (queue->ops->stopped)
		queue->ops->stopped(queue);
	if (queue->qp) {
		nfsrdma_rxe_let_packets_leave(queue->qp);
		rdma_destroy_qp(queue->id);
	}
	if (queue->cq)
		nfsrdma_cq_destroy(queue);
	if (queue->ops->destroyed)
		queue->ops->destroyed(queue);

	nfsrdma_sendq_destroy(queue);
	nfsrdma_buffers_destroy(queue);
	nfsrdma_queue_charge(queue, -queue->charged);
	if (queue->pool)
		nfsrdma_pool_put(queue->pool);
	else if (queue->pd)
		ib_dealloc_pd(queue->pd);
	if (queue->id)
		rdma_destroy_id(queue->id);
	memalloc_noio_restore(flags);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_close);
