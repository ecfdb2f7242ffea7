// SPDX-License-Identifier: GPL-2.0
/* How a link fails and how it is taken down. */

#include <linux/sched/mm.h>

#include "core/link.h"
#include "core/trace.h"

/* Hardware that is being removed may never complete anything again. */
#define DRAIN_TIMEOUT (5 * HZ)

/* A flush can outrun the event that says why the queue pair stopped. */
#define REASON_TIMEOUT (HZ / 4)

static void record(struct nfsrdma_link *link, const struct nfsrdma_error *error,
		   bool final)
{
	unsigned long flags;

	/* Closing takes the lock too, so the link outlasts all that is done here. */
	spin_lock_irqsave(&link->error_lock, flags);
	if (!link->failed || (final && !link->error_final)) {
		link->error = *error;
		WRITE_ONCE(link->error_final, final);
		smp_mb(); /* wake_up_var() looks for the waiter without a lock */
		wake_up_var(&link->error_final);
	}
	if (!link->failed) {
		WRITE_ONCE(link->failed, true);
		link->ops->failed(link);
	}
	spin_unlock_irqrestore(&link->error_lock, flags);
}

void nfsrdma_link_fail_with(struct nfsrdma_link *link,
			    const struct nfsrdma_error *error)
{
	record(link, error, true);
}
EXPORT_SYMBOL_GPL(nfsrdma_link_fail_with);

void nfsrdma_link_fail(struct nfsrdma_link *link, enum nfsrdma_cause cause,
		       const char *format, ...)
{
	struct nfsrdma_error error;
	va_list args;

	va_start(args, format);
	nfsrdma_error_vset(&error, cause, format, args);
	va_end(args);
	record(link, &error, true);
}
EXPORT_SYMBOL_GPL(nfsrdma_link_fail);

void nfsrdma_link_fail_errno(struct nfsrdma_link *link, const char *action,
			     int err)
{
	struct nfsrdma_error error;

	nfsrdma_error_from_errno(&error, action, err);
	record(link, &error, true);
}
EXPORT_SYMBOL_GPL(nfsrdma_link_fail_errno);

void nfsrdma_link_fail_wc(struct nfsrdma_link *link, const struct ib_wc *wc,
			  enum nfsrdma_work work)
{
	bool is_flush = wc->status == IB_WC_WR_FLUSH_ERR;
	struct nfsrdma_error error;

	if (is_flush && nfsrdma_link_failed(link))
		return;
	if (is_flush)
		nfsrdma_error_set(
			&error, NFSRDMA_CAUSE_ADAPTER_ERROR,
			"the queue pair stopped, and the adapter did not say why");
	else
		nfsrdma_error_from_wc(&error, wc, work);
	record(link, &error, !is_flush);
}

/* Some providers refuse work once the peer has gone, rather than flush it. */
void nfsrdma_link_fail_post(struct nfsrdma_link *link, int err)
{
	struct nfsrdma_error error;

	if (nfsrdma_link_failed(link))
		return;
	if (err != -ENOTCONN)
		nfsrdma_count(link->conn, FAILED_POSTS, 1);
	nfsrdma_error_set(&error,
			  err == -ENOMEM ? NFSRDMA_CAUSE_QUEUE_OVERFLOW :
					   NFSRDMA_CAUSE_ADAPTER_ERROR,
			  "the adapter refused a work request (error %d)", err);
	error.errno = -err;
	record(link, &error, err == -ENOMEM);
}

/* Always 0: the id is destroyed by closing, never by the CM. */
int nfsrdma_link_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nfsrdma_link *link = id->context;
	struct nfsrdma_error error;
	unsigned int flags;

	trace_nfsrdma_cm_event(link->conn->id, event->event, event->status);
	if (nfsrdma_error_from_cm(&error, id, event,
				  READ_ONCE(link->connected))) {
		record(link, &error, true);
	} else if (link->ops->cm_event && nfsrdma_link_enter(link)) {
		flags = memalloc_noio_save();
		link->ops->cm_event(link, event);
		memalloc_noio_restore(flags);
		nfsrdma_link_leave(link);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(nfsrdma_link_cm_handler);

static void drain_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nfsrdma_link *link = cq->cq_context;

	if (atomic_dec_and_test(&link->drains_left))
		complete(&link->drained);
}

void nfsrdma_link_init(struct nfsrdma_link *link, struct nfsrdma_conn *conn,
		       const struct nfsrdma_link_ops *ops)
{
	link->ops = ops;
	link->conn = conn;
	atomic_set(&link->gate, 1);
	spin_lock_init(&link->error_lock);
	link->drain_cqe.done = drain_done;
	init_completion(&link->drained);
	nfsrdma_conn_begin_facts(conn, &link->facts);
	nfsrdma_sendq_init(link);
	nfsrdma_buffers_init(link);
	nfsrdma_watch_init(link);
}
EXPORT_SYMBOL_GPL(nfsrdma_link_init);

const struct nfsrdma_error *nfsrdma_link_settle_error(struct nfsrdma_link *link)
{
	WARN_ON_ONCE(!nfsrdma_link_failed(link));
	wait_var_event_timeout(&link->error_final, READ_ONCE(link->error_final),
			       REASON_TIMEOUT);
	spin_lock_irq(&link->error_lock);
	link->error_final = true;
	spin_unlock_irq(&link->error_lock);
	return &link->error;
}
EXPORT_SYMBOL_GPL(nfsrdma_link_settle_error);

/*
 * Like ib_drain_qp(), but with a time limit, and silent when a provider
 * refuses the markers, as siw does while it is closing by itself.
 */
static void drain(struct nfsrdma_link *link)
{
	struct ib_recv_wr recv = { .wr_cqe = &link->drain_cqe };
	struct ib_rdma_wr send = {
		.wr.wr_cqe = &link->drain_cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
		.wr.send_flags = IB_SEND_SIGNALED,
	};

	atomic_set(&link->drains_left, 3);
	if (ib_post_send(link->qp, &send.wr, NULL))
		atomic_dec(&link->drains_left);
	if (ib_post_recv(link->qp, &recv, NULL))
		atomic_dec(&link->drains_left);
	if (!atomic_dec_and_test(&link->drains_left))
		wait_for_completion_timeout(&link->drained, DRAIN_TIMEOUT);
}

static void stop_queue_pair(struct nfsrdma_link *link)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	/* Fails, to no harm, on an id that never connected. */
	rdma_disconnect(link->id);
	if (!ib_modify_qp(link->qp, &attr, IB_QP_STATE) && link->connected)
		drain(link);
}

/*
 * Who could still reach the link, and why they cannot once this returns:
 *  - the owner's threads and the watch: outside the gate, and the watch is
 *    cancelled after it can no longer be rescheduled;
 *  - queue pair events and completions: their objects are destroyed, and only
 *    then the buffers that a completion points into;
 *  - CM events: rdma_destroy_id() waits for the handler. It comes last because
 *    a device that is being removed waits for it.
 */
void nfsrdma_link_close(struct nfsrdma_link *link)
{
	unsigned int flags = memalloc_noio_save();

	nfsrdma_link_settle_error(link);
	nfsrdma_link_leave(link);
	wait_var_event(&link->gate, !atomic_read_acquire(&link->gate));
	cancel_delayed_work_sync(&link->watch.work);

	if (link->qp)
		stop_queue_pair(link);
	if (link->ops->stopped)
		link->ops->stopped(link);
	if (link->qp)
		rdma_destroy_qp(link->id);
	if (link->cq)
		ib_free_cq(link->cq);
	if (link->ops->destroyed)
		link->ops->destroyed(link);

	nfsrdma_sendq_destroy(link);
	nfsrdma_buffers_destroy(link);
	nfsrdma_link_charge(link, -link->charged);
	if (link->pd)
		ib_dealloc_pd(link->pd);
	if (link->id)
		rdma_destroy_id(link->id);
	memalloc_noio_restore(flags);
}
EXPORT_SYMBOL_GPL(nfsrdma_link_close);
