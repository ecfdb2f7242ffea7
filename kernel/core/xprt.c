// SPDX-License-Identifier: GPL-2.0
/* The parts of an rpc_xprt that the client and the server's callbacks share. */

#include <linux/dma-mapping.h>
#include <linux/inet.h>
#include <linux/mempool.h>
#include <linux/sunrpc/addr.h>
#include <linux/sunrpc/clnt.h>

#include "core/address.h"
#include "core/xprt.h"

/* Writeback must be able to encode a WRITE when no memory is free. */
#define RESERVE_BUFFERS 8
#define RESERVE_SIZE 2048

#define PORT_TEXT_SIZE sizeof("65535")

static mempool_t reserve;

/* For RPC clients that set no timeout; NFS and nfsd set their own. */
static const struct rpc_timeout default_timeout = {
	.to_initval = 60 * HZ,
	.to_maxval = 60 * HZ,
	.to_retries = 2,
};

/**
 * nfsrdma_xprt_set_port - set the peer's port (rpc_xprt_ops.set_port)
 * @xprt: a transport from nfsrdma_xprt_alloc()
 * @port: in host byte order
 *
 * The port's strings are rewritten in place, so no reader sees them freed.
 *
 * Context: Any. Takes no lock.
 */
void nfsrdma_xprt_set_port(struct rpc_xprt *xprt, unsigned short port)
{
	rpc_set_port((struct sockaddr *)&xprt->addr, port);
	snprintf((char *)xprt->address_strings[RPC_DISPLAY_PORT],
		 PORT_TEXT_SIZE, "%u", port);
	snprintf((char *)xprt->address_strings[RPC_DISPLAY_HEX_PORT],
		 PORT_TEXT_SIZE, "%4x", port);
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_set_port);

static bool name_address(struct rpc_xprt *xprt)
{
	const char **names = xprt->address_strings;
	char text[INET6_ADDRSTRLEN + IPV6_SCOPE_ID_LEN];
	union nfsrdma_address peer;
	const u8 *bytes;
	int i, length;

	nfsrdma_address_set(&peer, &xprt->addr);
	length = nfsrdma_address_bytes(&peer, &bytes);
	rpc_ntop(&peer.sa, text, sizeof(text));

	/* sysfs may replace the address's string, and frees the old one. */
	names[RPC_DISPLAY_ADDR] = kstrdup(text, GFP_KERNEL);
	names[RPC_DISPLAY_HEX_ADDR] =
		kasprintf(GFP_KERNEL, "%*phN", length, bytes);
	names[RPC_DISPLAY_PORT] = kzalloc(PORT_TEXT_SIZE, GFP_KERNEL);
	names[RPC_DISPLAY_HEX_PORT] = kzalloc(PORT_TEXT_SIZE, GFP_KERNEL);
	names[RPC_DISPLAY_PROTO] = kstrdup("rdma", GFP_KERNEL);
	names[RPC_DISPLAY_NETID] = kstrdup(peer.sa.sa_family == AF_INET ?
						   RPCBIND_NETID_RDMA :
						   RPCBIND_NETID_RDMA6,
					   GFP_KERNEL);
	for (i = 0; i < RPC_DISPLAY_MAX; i++)
		if (!names[i])
			return false;
	nfsrdma_xprt_set_port(xprt, rpc_get_port(&peer.sa));
	return true;
}

/**
 * nfsrdma_xprt_alloc - allocate a transport with its address filled in
 * @args: gives the network namespace and the peer's address
 * @size: bytes to allocate, for a structure that begins with the rpc_xprt
 * @ready_slots: RPC slots to allocate now
 * @max_slots: the most RPC slots that the transport may have
 *
 * Also sets the address strings and a default timeout. The caller sets the
 * operations, and frees the transport with nfsrdma_xprt_free().
 *
 * Context: May sleep (GFP_KERNEL).
 * Return: The transport, ERR_PTR(-ENOMEM), or ERR_PTR(-EAFNOSUPPORT) if the
 * address is not a whole IPv4 or IPv6 address.
 */
struct rpc_xprt *nfsrdma_xprt_alloc(const struct xprt_create *args, size_t size,
				    unsigned int ready_slots,
				    unsigned int max_slots)
{
	size_t length = nfsrdma_sockaddr_size(args->dstaddr);
	struct rpc_xprt *xprt;

	if (!length || args->addrlen < length)
		return ERR_PTR(-EAFNOSUPPORT);
	xprt = xprt_alloc(args->net, size, ready_slots, max_slots);
	if (!xprt)
		return ERR_PTR(-ENOMEM);
	memcpy(&xprt->addr, args->dstaddr, length);
	xprt->addrlen = length;
	xprt->timeout = &default_timeout;
	/* What rpcbind version 2 is asked for: a reliable stream. */
	xprt->prot = IPPROTO_TCP;

	if (name_address(xprt))
		return xprt;
	nfsrdma_xprt_free(xprt);
	return ERR_PTR(-ENOMEM);
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_alloc);

/**
 * nfsrdma_xprt_free - free a transport and its address strings
 * @xprt: from nfsrdma_xprt_alloc(), and no longer used by any task
 *
 * Context: May sleep.
 */
void nfsrdma_xprt_free(struct rpc_xprt *xprt)
{
	int i;

	for (i = 0; i < RPC_DISPLAY_MAX; i++)
		kfree(xprt->address_strings[i]);
	xprt_free(xprt);
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_free);

int nfsrdma_xprt_init(void)
{
	return mempool_init_kmalloc_pool(&reserve, RESERVE_BUFFERS,
					 RESERVE_SIZE);
}

void nfsrdma_xprt_exit(void)
{
	mempool_exit(&reserve);
}

/*
 * The call and reply buffers are one allocation. The adapter may write to the
 * reply buffer, so that must share no cache line with the call buffer.
 */
static size_t reply_offset(const struct rpc_rqst *rqst)
{
	return ALIGN(nfsrdma_call_note_offset(rqst) +
			     sizeof(struct nfsrdma_call_note),
		     max_t(size_t, SMP_CACHE_BYTES, dma_get_cache_alignment()));
}

/**
 * nfsrdma_xprt_buf_alloc - allocate RPC buffers (rpc_xprt_ops.buf_alloc)
 * @task: its request gives the sizes, and gets rq_buffer and rq_rbuffer
 *
 * Both buffers are one allocation, which the request owns until
 * nfsrdma_xprt_buf_free(). A small asynchronous RPC falls back on a reserve.
 *
 * Context: May sleep.
 * Return: 0, or -ENOMEM, after which sunrpc tries again.
 */
int nfsrdma_xprt_buf_alloc(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	size_t size = reply_offset(rqst) + rqst->rq_rcvsize;
	gfp_t gfp = rpc_task_gfp_mask();

	/* An asynchronous task may not wait for the reserve; sunrpc delays it. */
	rqst->rq_buffer = kmalloc(max_t(size_t, size, RESERVE_SIZE), gfp);
	if (!rqst->rq_buffer && size <= RESERVE_SIZE && RPC_IS_ASYNC(task))
		rqst->rq_buffer = mempool_alloc(&reserve, GFP_NOWAIT);
	if (!rqst->rq_buffer)
		return -ENOMEM;
	rqst->rq_rbuffer = rqst->rq_buffer + reply_offset(rqst);
	*nfsrdma_call_note(rqst) = (struct nfsrdma_call_note){};
	return 0;
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_buf_alloc);

/**
 * nfsrdma_xprt_buf_free - free RPC buffers (rpc_xprt_ops.buf_free)
 * @task: its request has buffers from nfsrdma_xprt_buf_alloc()
 *
 * The caller must first make sure that the adapter can no longer reach them.
 *
 * Context: Does not sleep.
 */
void nfsrdma_xprt_buf_free(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;

	if (reply_offset(rqst) + rqst->rq_rcvsize <= RESERVE_SIZE)
		mempool_free(rqst->rq_buffer, &reserve);
	else
		kfree(rqst->rq_buffer);
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_buf_free);

/**
 * nfsrdma_xprt_enable_swap - refuse swap files (rpc_xprt_ops.enable_swap)
 * @xprt: unused
 *
 * Reconnecting allocates memory, so swapping over this transport could
 * deadlock.
 *
 * Context: Any.
 * Return: -EOPNOTSUPP.
 */
int nfsrdma_xprt_enable_swap(struct rpc_xprt *xprt)
{
	return -EOPNOTSUPP;
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_enable_swap);

/**
 * nfsrdma_xprt_disable_swap - do nothing (rpc_xprt_ops.disable_swap)
 * @xprt: unused
 *
 * Context: Any.
 */
void nfsrdma_xprt_disable_swap(struct rpc_xprt *xprt)
{
}
EXPORT_SYMBOL_GPL(nfsrdma_xprt_disable_swap);
