// SPDX-License-Identifier: GPL-2.0
/* A byte-order mistake, which "make lint" requires sparse to find. */

#include <linux/module.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/xprt.h>
#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

u32 canary_xid(const struct rpc_rqst *rqst);

u32 canary_xid(const struct rpc_rqst *rqst)
{
	return rqst->rq_xid;
}

MODULE_DESCRIPTION("Shows that sparse works; never loaded");
MODULE_LICENSE("GPL");
