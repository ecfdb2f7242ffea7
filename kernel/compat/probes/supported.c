// SPDX-License-Identifier: GPL-2.0
/* What there is no shim for. The build stops if this does not compile. */
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/xprt.h>
#include <net/genetlink.h>
#include <rdma/rdma_cm.h>

static_assert(sizeof_field(struct svc_xprt_ops, xpo_release_ctxt));
static_assert(sizeof_field(struct rpc_rqst, rq_minortimeo));
static_assert(sizeof_field(struct genl_ops, maxattr));
static_assert(RPC_TASK_MOVEABLE);

/* Before sunrpc offered this to transports, it made the call itself. */
static_assert(__same_type(svc_xprt_received, void(struct svc_xprt *)));
