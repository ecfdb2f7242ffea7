// SPDX-License-Identifier: GPL-2.0
/* Waking an RPC task with its reply or with an error. */

#include "client/client.h"
#include "compat/rpc_private.h"

/**
 * nfsrdma_xprt_complete - wake an RPC task with its reply, or end it
 * @rqst: a request that xprt_lookup_rqst() has found
 * @result: the length of the reply in rq_rcv_buf, or a negative errno
 *
 * Unless @rqst is pinned, its task may free it once the lock is dropped.
 *
 * Context: The caller holds the transport's queue_lock.
 */
void nfsrdma_xprt_complete(struct rpc_rqst *rqst, int result)
{
	lockdep_assert_held(&rqst->rq_xprt->queue_lock);
	if (unlikely(result < 0))
		nfsrdma_rqst_fail(rqst, result);
	else
		xprt_complete_rqst(rqst->rq_task, result);
}

/**
 * nfsrdma_xprt_fail - end the RPC task that has a given XID
 * @xprt: the task's transport
 * @xid: in host byte order
 * @err: the negative errno that the task ends with
 *
 * The task may be sending or waiting for its reply. Nothing is ended if no
 * request in sunrpc's receive queue has @xid.
 *
 * Context: Process context; does not sleep. Takes @xprt's queue_lock.
 */
void nfsrdma_xprt_fail(struct rpc_xprt *xprt, u32 xid, int err)
{
	struct rpc_rqst *rqst;

	spin_lock(&xprt->queue_lock);
	rqst = xprt_lookup_rqst(xprt, cpu_to_be32(xid));
	if (rqst) {
		/* A call that was never sent has no round trip for mountstats. */
		if (nfsrdma_rqst_is_unsent(rqst))
			rqst->rq_rtt = 0;
		nfsrdma_xprt_complete(rqst, err);
	}
	spin_unlock(&xprt->queue_lock);
}
