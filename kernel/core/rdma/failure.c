// SPDX-License-Identifier: GPL-2.0
/* How a queue fails, and keeps its first error. */

#include <linux/sched/mm.h>

#include "core/rdma/queue.h"
#include "core/trace.h"

/*
 * A flushed completion or a refused call can come before the event that says
 * why. This is how long to wait for that event.
 */
#define REASON_TIMEOUT (HZ / 4)

static void record(struct nfsrdma_queue *queue,
		   const struct nfsrdma_error *error, bool final)
{
	/* Of two provisional errors, a refused call says more than a flush. */
	bool says_more = final || error->errno;
	unsigned long flags;

	/*
	 * Closing takes this lock too, so the queue cannot be freed before
	 * ops->failed() has returned.
	 */
	spin_lock_irqsave(&queue->error_lock, flags);
	if (!queue->failed || (says_more && !queue->error_final)) {
		queue->error = *error;
		WRITE_ONCE(queue->error_final, final);
		smp_mb(); /* wake_up_var() looks for the waiter without a lock */
		wake_up_var(&queue->error_final);
	}
	if (!queue->failed) {
		WRITE_ONCE(queue->failed, true);
		queue->ops->failed(queue);
	}
	spin_unlock_irqrestore(&queue->error_lock, flags);
}

/**
 * nfsrdma_queue_fail_with - fail a queue, so that its owner closes it
 * @queue: need only stay allocated; the caller needs no reference
 * @error: why; copied
 *
 * The first failure calls ops->failed(). The first error is kept, unless it was
 * provisional (a flush or a refused call that does not tell the reason) and has
 * not been settled yet.
 *
 * Context: Any. Takes @queue->error_lock with interrupts off.
 */
void nfsrdma_queue_fail_with(struct nfsrdma_queue *queue,
			     const struct nfsrdma_error *error)
{
	record(queue, error, true);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_fail_with);

/**
 * nfsrdma_queue_fail - fail a queue with a cause and its description
 * @queue: the queue to fail
 * @cause: what went wrong
 * @format: printf format of the description
 * @...: arguments for @format
 *
 * Context: Any; see nfsrdma_queue_fail_with().
 */
void nfsrdma_queue_fail(struct nfsrdma_queue *queue, enum nfsrdma_cause cause,
			const char *format, ...)
{
	struct nfsrdma_error error;
	va_list args;

	va_start(args, format);
	nfsrdma_error_vset(&error, cause, format, args);
	va_end(args);
	record(queue, &error, true);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_fail);

/**
 * nfsrdma_queue_fail_errno - fail a queue because a call returned an error
 * @queue: the queue to fail
 * @action: completes the description "could not ..."
 * @err: the negative errno, which decides the cause
 *
 * Context: Any; see nfsrdma_queue_fail_with().
 */
void nfsrdma_queue_fail_errno(struct nfsrdma_queue *queue, const char *action,
			      int err)
{
	bool is_request = queue->conn->role == NFSRDMA_ROLE_SERVER &&
			  !READ_ONCE(queue->connected);
	struct nfsrdma_error error;

	nfsrdma_error_from_errno(&error, action, err);
	/*
	 * The CM returns -EINVAL for a request that its client has just
	 * withdrawn, before it delivers the event that says so.
	 */
	record(queue, &error, !is_request || err != -EINVAL);
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_fail_errno);

void nfsrdma_queue_fail_wc(struct nfsrdma_queue *queue, const struct ib_wc *wc,
			   enum nfsrdma_work work)
{
	bool is_flush = wc->status == IB_WC_WR_FLUSH_ERR;
	struct nfsrdma_error error;

	if (is_flush && nfsrdma_queue_failed(queue))
		return;
	if (is_flush)
		nfsrdma_error_set(
			&error, NFSRDMA_CAUSE_ADAPTER_ERROR,
			"the queue pair stopped, and the adapter did not say why");
	else
		nfsrdma_error_from_wc(&error, wc, work);
	record(queue, &error, !is_flush);
}

/* Some providers refuse work once the peer has gone, rather than flush it. */
void nfsrdma_queue_fail_post(struct nfsrdma_queue *queue, int err)
{
	struct nfsrdma_error error;

	if (nfsrdma_queue_failed(queue))
		return;
	if (err != -ENOTCONN)
		nfsrdma_count(queue->conn, FAILED_POSTS, 1);
	nfsrdma_error_set(&error,
			  err == -ENOMEM ? NFSRDMA_CAUSE_QUEUE_OVERFLOW :
					   NFSRDMA_CAUSE_ADAPTER_ERROR,
			  "the adapter refused a work request (error %d)", err);
	error.errno = -err;
	record(queue, &error, err == -ENOMEM);
}

/**
 * nfsrdma_queue_cm_handler - handle an RDMA CM event for a queue
 * @id: a cm_id whose context is the queue
 * @event: the event
 *
 * An event that ends the connection fails the queue. Any other goes to
 * ops->cm_event(), under memalloc_noio_save(), unless the queue has failed.
 *
 * Context: Called by the CM with @id's handler mutex held. May sleep.
 * Return: Always 0: nfsrdma_queue_close() destroys @id, never the CM.
 */
int nfsrdma_queue_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nfsrdma_queue *queue = id->context;
	struct nfsrdma_error error;
	unsigned int flags;

	trace_nfsrdma_cm_event(queue->conn->id, event->event, event->status);
	if (nfsrdma_error_from_cm(&error, id, event,
				  READ_ONCE(queue->connected))) {
		record(queue, &error, true);
	} else if (queue->ops->cm_event && nfsrdma_queue_get(queue)) {
		flags = memalloc_noio_save();
		queue->ops->cm_event(queue, event);
		memalloc_noio_restore(flags);
		nfsrdma_queue_put(queue);
	}
	return 0;
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_cm_handler);

/**
 * nfsrdma_queue_settle_error - make a failed queue's error final
 * @queue: has failed
 *
 * If the error is provisional, waits up to REASON_TIMEOUT for a better one.
 *
 * Context: May sleep. Takes @queue->error_lock.
 * Return: The error, which is part of @queue and lasts as long.
 */
const struct nfsrdma_error *
nfsrdma_queue_settle_error(struct nfsrdma_queue *queue)
{
	WARN_ON_ONCE(!nfsrdma_queue_failed(queue));
	wait_var_event_timeout(&queue->error_final,
			       READ_ONCE(queue->error_final), REASON_TIMEOUT);
	spin_lock_irq(&queue->error_lock);
	queue->error_final = true;
	spin_unlock_irq(&queue->error_lock);
	return &queue->error;
}
EXPORT_SYMBOL_GPL(nfsrdma_queue_settle_error);
