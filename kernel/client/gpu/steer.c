// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the connection for I/O on GPU memory. sunrpc deals tasks out to a
 * mount's connections in turn, but until a task has a slot it has no tie to one.
 */

#include "client/gpu/rpc.h"
#include "compat/nfs_io.h"
#include "compat/rpc_private.h"

#define UNRANKED_MEMORY (60 * HZ)

struct search {
	const struct rpc_xprt_ops *ops;
	unsigned int gpu;
	unsigned int rank; /* the best so far */
	struct rpc_xprt *best; /* with a reference; NULL for the task's own */
};

/* nvidia-fs logs every question about an adapter that came after it was loaded. */
static unsigned int rank_of(struct nfsrdma_client_queue *queue,
			    unsigned int gpu)
{
	unsigned long unranked_at = READ_ONCE(queue->unranked_at);
	unsigned int rank;

	if (!queue->memreg->describe ||
	    (unranked_at && jiffies - unranked_at < UNRANKED_MEMORY))
		return NFSRDMA_GPU_UNKNOWN;
	rank = nfsrdma_gpu_rank(queue->base.device, gpu);
	if (rank == NFSRDMA_GPU_UNKNOWN)
		WRITE_ONCE(queue->unranked_at, jiffies);
	return rank;
}

/* Returns false if @xprt has no open queue. */
static bool get_rank(struct rpc_xprt *xprt, unsigned int gpu,
		     unsigned int *rank)
{
	struct nfsrdma_client_queue *queue =
		nfsrdma_client_queue_get(nfsrdma_client_of(xprt));

	if (IS_ERR(queue))
		return false;
	*rank = rank_of(queue, gpu);
	nfsrdma_queue_put(&queue->base);
	return true;
}

static int consider(struct rpc_clnt *clnt, struct rpc_xprt *xprt, void *context)
{
	struct search *search = context;
	unsigned int rank;

	if (xprt->ops != search->ops || !get_rank(xprt, search->gpu, &rank))
		return 0;
	if (rank < search->rank ||
	    (rank == search->rank && search->best &&
	     nfsrdma_xprt_tasks(xprt) < nfsrdma_xprt_tasks(search->best))) {
		xprt_put(search->best);
		search->best = xprt_get(xprt);
		search->rank = rank;
	}
	return 0;
}

/**
 * nfsrdma_gpu_steer - move a task to the connection that is nearest to its GPU
 * @task: has no slot yet; its tk_xprt may change
 *
 * A task stays with a connection that is closed, since nothing else may ask that
 * one to reconnect.
 *
 * Context: May sleep.
 */
void nfsrdma_gpu_steer(struct rpc_task *task)
{
	struct nfsrdma_nfs_io io = nfsrdma_nfs_io(task);
	struct search search = { .ops = task->tk_xprt->ops };

	if (!io.page_count)
		return;
	search.gpu = nfsrdma_gpu_of(io.pages[0]);
	if (likely(search.gpu == NFSRDMA_GPU_UNKNOWN) ||
	    !nfsrdma_task_may_move(task) ||
	    !get_rank(task->tk_xprt, search.gpu, &search.rank))
		return;
	rpc_clnt_iterate_for_each_xprt(task->tk_client, consider, &search);
	if (!search.best)
		return;
	nfsrdma_count(&nfsrdma_client_of(task->tk_xprt)->conn, GPU_MOVED_CALLS,
		      1);
	nfsrdma_task_move(task, search.best);
}
