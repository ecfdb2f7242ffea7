/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fields of rpc_rqst, rpc_task and rpc_xprt that sunrpc has no function for.
 * A change to their meaning does not show in a compile probe, so read this
 * file against each new kernel.
 */
#ifndef NFSRDMA_COMPAT_RPC_PRIVATE_H
#define NFSRDMA_COMPAT_RPC_PRIVATE_H

#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/xprt.h>

/* The mount's timeo, in jiffies. */
static inline unsigned long nfsrdma_rqst_timeo(const struct rpc_rqst *rqst)
{
	return rqst->rq_task->tk_client->cl_timeout->to_initval;
}

/* Let at least @length pass from @start, if that is recent, to the major timeout. */
static inline void nfsrdma_rqst_postpone(struct rpc_rqst *rqst,
					 unsigned long start,
					 unsigned long length)
{
	if (jiffies - start < length &&
	    time_after(start + length, rqst->rq_majortimeo))
		rqst->rq_majortimeo = start + length;
}

/* Count both timeouts from @start, unless they already began later. */
static inline void nfsrdma_rqst_restart(struct rpc_rqst *rqst,
					unsigned long start)
{
	nfsrdma_rqst_postpone(rqst, start,
			      rqst->rq_task->tk_client->cl_timeout->to_maxval);
	if (jiffies - start < rqst->rq_timeout &&
	    time_after(start + rqst->rq_timeout, rqst->rq_minortimeo))
		rqst->rq_minortimeo = start + rqst->rq_timeout;
}

/* sunrpc's deadline for a reply that is awaited from @start, but at least timeo. */
static inline unsigned long nfsrdma_rqst_deadline(const struct rpc_rqst *rqst,
						  unsigned long start)
{
	long left = min_t(long, rqst->rq_timeout, rqst->rq_majortimeo - start);

	return start + max_t(long, left, nfsrdma_rqst_timeo(rqst));
}

static inline bool nfsrdma_rqst_expired(const struct rpc_rqst *rqst)
{
	return time_after_eq(jiffies, rqst->rq_majortimeo);
}

/*
 * No reply is due to a request that has no time of transmission: the server
 * has given it back, or sunrpc has withdrawn it for a new GSS sequence number.
 */
static inline bool nfsrdma_rqst_is_unsent(const struct rpc_rqst *rqst)
{
	return !rqst->rq_xtime;
}

static inline void nfsrdma_rqst_unsend(struct rpc_rqst *rqst)
{
	lockdep_assert_held(&rqst->rq_xprt->queue_lock);
	rqst->rq_xtime = 0;
	rpc_wake_up_queued_task(&rqst->rq_xprt->pending, rqst->rq_task);
}

/* For the sender: let @rqst pass for sent, and come back to be sent again. */
static inline void nfsrdma_rqst_put_off(struct rpc_rqst *rqst)
{
	spin_lock(&rqst->rq_xprt->queue_lock);
	nfsrdma_rqst_unsend(rqst);
	spin_unlock(&rqst->rq_xprt->queue_lock);
}

/* NFSv4 encodes a call again only if its connection seems to have ended. */
static inline void nfsrdma_rqst_forget_connection(struct rpc_rqst *rqst)
{
	rqst->rq_connect_cookie = READ_ONCE(rqst->rq_xprt->connect_cookie) - 1;
}

/* For the running @task, which sunrpc has just queued without a callback. */
static inline void nfsrdma_task_on_wake(struct rpc_task *task,
					rpc_action callback)
{
	task->tk_callback = callback;
}

/*
 * End the task of @rqst with @err, whatever it was about to do. Older kernels do
 * not look at tk_rpc_status, and would send the call again at once. There the
 * request stays in the receive queue, so that its task comes to wait for a reply,
 * and the transport ends it with nfsrdma_task_exit_if_failed().
 */
static inline void nfsrdma_rqst_fail(struct rpc_rqst *rqst, int err)
{
	lockdep_assert_held(&rqst->rq_xprt->queue_lock);
	cmpxchg(&rqst->rq_task->tk_rpc_status, 0, err);
#ifdef HAVE_RPC_STATUS_ENDS_TASK
	xprt_complete_rqst(rqst->rq_task, 0);
#else
	rpc_wake_up_queued_task(&rqst->rq_xprt->pending, rqst->rq_task);
#endif
}

/* The error that the transport has yet to end @task with, or 0. */
static inline int nfsrdma_task_pending_error(const struct rpc_task *task)
{
#ifdef HAVE_RPC_STATUS_ENDS_TASK
	return 0;
#else
	return READ_ONCE(task->tk_rpc_status);
#endif
}

/* For the running @task. Returns whether it will now exit. */
static inline bool nfsrdma_task_exit_if_failed(struct rpc_task *task)
{
	int err = nfsrdma_task_pending_error(task);

	if (err)
		rpc_exit(task, err);
	return err;
}

/*
 * Whether a call that an earlier connection carried still waits for a credit. One
 * that is just leaving may pass for such a call.
 */
static inline bool nfsrdma_xprt_has_resends(struct rpc_xprt *xprt)
{
	struct rpc_rqst *first, *rqst;
	bool found = false;

	/* The queue has the first call of each owner, and that has the others. */
	spin_lock(&xprt->queue_lock);
	list_for_each_entry(first, &xprt->xmit_queue, rq_xmit) {
		found |= RPC_WAS_SENT(first->rq_task);
		list_for_each_entry(rqst, &first->rq_xmit2, rq_xmit2)
			found |= RPC_WAS_SENT(rqst->rq_task);
	}
	spin_unlock(&xprt->queue_lock);
	return found;
}

/* How many tasks have chosen @xprt. */
static inline long nfsrdma_xprt_tasks(const struct rpc_xprt *xprt)
{
	return atomic_long_read(&xprt->queuelen);
}

/*
 * For a task that asks for a slot. Older kernels wake one task of the backlog for
 * each free slot, so if that task left, the others could sleep for ever.
 */
static inline bool nfsrdma_task_may_move(const struct rpc_task *task)
{
	return !(task->tk_flags & RPC_TASK_NO_ROUND_ROBIN) &&
	       !test_bit(XPRT_CONGESTED, &task->tk_xprt->state);
}

/* @xprt is another of the task's client. The caller's reference goes to @task. */
static inline void nfsrdma_task_move(struct rpc_task *task,
				     struct rpc_xprt *xprt)
{
	struct rpc_xprt *former = task->tk_xprt;

	atomic_long_inc(&xprt->queuelen);
	task->tk_xprt = xprt;
	atomic_long_dec(&former->queuelen);
	xprt_put(former);
}

/* An XID that no request of @xprt has. */
static inline u32 nfsrdma_xprt_take_xid(struct rpc_xprt *xprt)
{
	__be32 xid;

	spin_lock(&xprt->reserve_lock);
	xid = (__force __be32)xprt->xid++;
	spin_unlock(&xprt->reserve_lock);
	return be32_to_cpu(xid);
}

/* Slots are allocated on demand, but only by tasks that are not in the backlog. */
static inline void nfsrdma_xprt_set_slots(struct rpc_xprt *xprt,
					  unsigned int slots)
{
	bool grows;

	spin_lock(&xprt->reserve_lock);
	grows = slots > xprt->max_reqs;
	xprt->max_reqs = slots;
	spin_unlock(&xprt->reserve_lock);
	if (grows)
		rpc_wake_up(&xprt->backlog);
}

#endif /* NFSRDMA_COMPAT_RPC_PRIVATE_H */
