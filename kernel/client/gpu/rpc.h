/* SPDX-License-Identifier: GPL-2.0 */
/*
 * READs and WRITEs on GPU memory. Their pages are placeholders, which the CPU must
 * neither read nor write: the data moves in a chunk, or the RPC fails.
 */
#ifndef NFSRDMA_CLIENT_GPU_RPC_H
#define NFSRDMA_CLIENT_GPU_RPC_H

#include "client/call.h"
#include "client/gpu/table.h"

/* These two are for a request that has its buffers, and is no callback. */
static __always_inline bool nfsrdma_gpu_sends(const struct rpc_rqst *rqst)
{
	return nfsrdma_gpu_in_use() && nfsrdma_call_note(rqst)->sends_from_gpu;
}

static __always_inline bool nfsrdma_gpu_receives(const struct rpc_rqst *rqst)
{
	return nfsrdma_gpu_in_use() && nfsrdma_call_note(rqst)->receives_to_gpu;
}

/* rpc.c */
int nfsrdma_gpu_buf_alloc(struct rpc_task *task);
void nfsrdma_gpu_fail_send(struct rpc_rqst *rqst, int err);
int nfsrdma_gpu_deliver(const struct nfsrdma_client_call *call,
			struct rpc_rqst *rqst);

/* steer.c */
void nfsrdma_gpu_steer(struct rpc_task *task);

#endif /* NFSRDMA_CLIENT_GPU_RPC_H */
