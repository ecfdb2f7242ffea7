/* SPDX-License-Identifier: GPL-2.0 */
/* What the client's transport and the server's callback transport share. */
#ifndef NFSRDMA_CORE_XPRT_H
#define NFSRDMA_CORE_XPRT_H

#include <linux/sunrpc/xprt.h>
#include <nfsrdma/ip.h>

/* What the client remembers of an RPC for as long as it has its buffers. */
struct nfsrdma_call_note {
	/* See client/gpu/rpc.c. */
	bool sends_from_gpu;
	bool receives_to_gpu;

	/* The rest is for client/rails.c. */
	bool is_noted;
	unsigned long held_at;
	/* Of the connection that last carried it. */
	struct nfsrdma_ip identity;
	struct nfsrdma_ip source;
	u64 instance;
};

/* It follows the call buffer. */
static inline size_t nfsrdma_call_note_offset(const struct rpc_rqst *rqst)
{
	return ALIGN(rqst->rq_callsize, __alignof__(struct nfsrdma_call_note));
}

static inline struct nfsrdma_call_note *
nfsrdma_call_note(const struct rpc_rqst *rqst)
{
	return rqst->rq_buffer + nfsrdma_call_note_offset(rqst);
}

struct rpc_xprt *nfsrdma_xprt_alloc(const struct xprt_create *args, size_t size,
				    unsigned int ready_slots,
				    unsigned int max_slots);
void nfsrdma_xprt_free(struct rpc_xprt *xprt);
void nfsrdma_xprt_set_port(struct rpc_xprt *xprt, unsigned short port);

int nfsrdma_xprt_init(void);
void nfsrdma_xprt_exit(void);
int nfsrdma_xprt_buf_alloc(struct rpc_task *task);
void nfsrdma_xprt_buf_free(struct rpc_task *task);

int nfsrdma_xprt_enable_swap(struct rpc_xprt *xprt);
void nfsrdma_xprt_disable_swap(struct rpc_xprt *xprt);

#endif /* NFSRDMA_CORE_XPRT_H */
