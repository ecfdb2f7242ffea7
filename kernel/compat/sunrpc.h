/* SPDX-License-Identifier: GPL-2.0 */
/* Where sunrpc differs from one kernel to the next. */
#ifndef NFSRDMA_COMPAT_SUNRPC_H
#define NFSRDMA_COMPAT_SUNRPC_H

#include <linux/pagemap.h> /* older kernels declare release_pages() here */
#include <linux/sunrpc/bc_xprt.h>
#include <linux/sunrpc/stats.h>
#include <linux/sunrpc/svc.h>

/*
 * For a call without RQ_SECURE. Newer kernels would bring it back from a deferral
 * with the flag of its new thread's last call. They defer none that has pages, so
 * a call of one page gets a word of padding in a second. Returns whether it did.
 */
static inline bool nfsrdma_svc_prevent_deferral(struct xdr_buf *arg)
{
#ifdef HAVE_SVC_SECURE_PORT
	return false;
#else
	if (arg->page_len)
		return false;
	memset(page_address(arg->pages[0]), 0, XDR_UNIT);
	arg->page_len = XDR_UNIT;
	arg->len += XDR_UNIT;
	return true;
#endif
}

/* Nor must a deferred call of another client inherit the lack of the flag. */
static inline void nfsrdma_svc_end_call(struct svc_rqst *rqstp)
{
	if (unlikely(!test_bit(RQ_SECURE, &rqstp->rq_flags)))
		set_bit(RQ_SECURE, &rqstp->rq_flags);
}

/* Older kernels ask the transport again, also about deferred calls. */
#ifdef HAVE_SVC_SECURE_PORT
#define NFSRDMA_SVC_SECURE_PORT(function) .xpo_secure_port = function,
#else
#define NFSRDMA_SVC_SECURE_PORT(function)
#endif

/* A count that rises by one with each call over TCP, and wraps. */
static inline u32 nfsrdma_svc_tcp_calls(const struct svc_serv *serv)
{
	/* sunrpc counts without a lock, and an estimate will do. */
	return serv->sv_stats ? data_race(serv->sv_stats->nettcpcnt) : 0;
}

/* sunrpc waits less long for its caches while no other thread is idle. */
static inline bool nfsrdma_svc_has_idle_thread(const struct svc_rqst *rqstp)
{
	return rqstp->rq_chandle.thread_wait > HZ;
}

/* Where call and reply share one array, the reply begins after the call. */
static inline void nfsrdma_svc_place_reply(struct svc_rqst *rqstp,
					   unsigned int call_pages)
{
#ifndef HAVE_SVC_REPLY_PAGES
	rqstp->rq_respages = &rqstp->rq_pages[call_pages];
	rqstp->rq_next_page = rqstp->rq_respages + 1;
#endif
}

/* sunrpc releases the pages that a splice replaces in batches. */
static inline void nfsrdma_svc_release_replaced(struct svc_rqst *rqstp)
{
#ifdef HAVE_SVC_FOLIO_BATCH
	folio_batch_release(&rqstp->rq_fbatch);
#elif defined(HAVE_SVC_PAGEVEC)
	pagevec_release(&rqstp->rq_pvec);
#endif
}

/*
 * Hand @rqst to the callback service, with a reference to its transport.
 * Returns false if there is no such service.
 */
static inline bool nfsrdma_queue_callback(struct rpc_rqst *rqst)
{
	struct rpc_xprt *xprt = rqst->rq_xprt;
	struct svc_serv *serv = xprt->bc_serv;

	/* Kernels that withdraw the service do it under this lock. */
	lockdep_assert_held(&xprt->bc_pa_lock);
	if (!serv || !xprt_get(xprt))
		return false;

	set_bit(RPC_BC_PA_IN_USE, &rqst->rq_bc_pa_state);
#ifdef HAVE_CALLBACK_LWQ
	lwq_enqueue(&rqst->rq_bc_list, &serv->sv_cb_list);
#else
	spin_lock(&serv->sv_cb_lock);
	list_add_tail(&rqst->rq_bc_list, &serv->sv_cb_list);
	spin_unlock(&serv->sv_cb_lock);
#endif
#ifdef HAVE_CALLBACK_WAITQ
	wake_up(&serv->sv_cb_waitq);
#else
	svc_pool_wake_idle_thread(&serv->sv_pools[0]);
#endif
	return true;
}

#endif /* NFSRDMA_COMPAT_SUNRPC_H */
